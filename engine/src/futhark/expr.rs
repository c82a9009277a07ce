//! The walk over expressions.

use analysis::futhark::hir::{self, Attribute, Expr, ExprId, Literal, Operator, Statement};
use analysis::futhark::ty::{Ty, VarId};
use compiler::ir::{Array, Atom, Failure, FailureKind, Op, Prim, Scalar, UnaryOp};

use super::closure::Callee;
use super::context::{Key, Lowerer, Result, Slot};
use super::select::{Step, Subscript};
use super::shape::tag_constant;
use super::types::{Extent, Type};
use super::value::{self, Value, constructor_field, numbered};

/// The most characters of a condition that the message of its `assert` quotes.
const QUOTED: usize = 80;

/// The most variables that it shows.
const SHOWN: usize = 6;

impl<'db> Lowerer<'db> {
    pub fn expr(&mut self, expr: ExprId) -> Result<Value> {
        self.steps += 1;
        self.at(expr, |this| {
            this.before_expr(expr);
            let value = analysis::with_stack(|| this.evaluate(expr))?;
            this.record_sizes(expr, &value);
            this.after_expr(expr, &value);
            Ok(value)
        })
    }

    pub fn scalar(&mut self, expr: ExprId) -> Result<Atom> {
        let value = self.expr(expr)?;
        self.as_scalar(&value)
    }

    fn exprs(&mut self, exprs: &[ExprId]) -> Result<Vec<Value>> {
        exprs.iter().map(|&expr| self.expr(expr)).collect()
    }

    fn evaluate(&mut self, expr: ExprId) -> Result<Value> {
        let code = self.code();
        match &code.body[expr] {
            Expr::Missing => Err(self.unexpected("an unreported error")),
            Expr::Hole => self.given(expr).map_or_else(|| self.hole(expr), Ok),
            Expr::Literal(literal) => self.literal(expr, *literal),
            Expr::String(bytes) => Ok(self.string(bytes)),
            Expr::Local(name) => {
                let value = self.variable(VarId::Local(*name))?;
                Ok(self.instantiate_local(VarId::Local(*name), value, code.types.args(expr)))
            }
            Expr::Global(global) => self.global(*global, code.types.args(expr)),
            Expr::Builtin(operator) => Ok(self.closure(Callee::Operator(*operator))),
            Expr::Tuple(parts) => self.exprs(parts).map(Value::tuple),
            Expr::Record(fields) => {
                let fields = value::try_map_fields(fields, |&field| self.expr(field))?;
                Ok(Value::record(fields.iter().cloned()))
            }
            Expr::Array(items) => self.array_literal(expr, items),
            Expr::Range { start, second, end, kind } => {
                let start = self.scalar(*start)?;
                let (second, end) = (self.optional(*second)?, self.scalar(*end)?);
                Ok(self.range(start, second, end, *kind))
            }
            Expr::Constructor { name, payload } => {
                let (parts, ty) = (self.exprs(payload)?, self.type_of(expr));
                self.constructor(name, parts, ty)
            }
            Expr::Apply { function, args } => self.application(*function, args),
            Expr::Binary { operator, left, right } => self.infix(*operator, *left, *right),
            Expr::Negate(operand) => self.prefix(UnaryOp::Neg, *operand),
            Expr::Not(operand) => self.prefix(UnaryOp::Not, *operand),
            Expr::Section { operator, left, right } => self.section(*operator, *left, *right),
            Expr::PathSection(path) => {
                let steps = self.steps(path)?;
                Ok(self.closure(Callee::Path(steps.into())))
            }
            Expr::Field { record, name } => {
                let record = self.expr(*record)?;
                self.field(&record, name)
            }
            Expr::Index { array, indices } => {
                let array = self.expr(*array)?;
                let subscripts = self.subscripts(indices)?;
                self.select(&array, &subscripts)
            }
            Expr::Update { target, path, value } => {
                let (steps, value) = (self.steps(path)?, self.expr(*value)?);
                let target = self.expr(*target)?;
                self.update(&target, &steps, &value)
            }
            Expr::Lambda(function) => Ok(self.local_function(function)),
            Expr::Let { statements, body } => {
                statements.iter().try_for_each(|statement| self.statement(statement))?;
                self.expr(*body)
            }
            Expr::If { condition, then, otherwise } => {
                let condition = self.scalar(*condition)?;
                self.branch(condition, |this| this.expr(*then), |this| this.expr(*otherwise))
            }
            Expr::Match { scrutinee, cases } => self.cases(*scrutinee, cases),
            Expr::Loop { pat, initial, form, body } => {
                self.repeat(expr, *pat, *initial, *form, *body)
            }
            Expr::Ascribe { expr, .. } => self.expr(*expr),
            Expr::Coerce { expr: operand, .. } => {
                let value = self.expr(*operand)?;
                let ty = self.type_of(expr);
                let message = "a value of shape {found} can't be coerced to {wanted}";
                self.coerce(&value, &ty, message, &mut Vec::new())
            }
            Expr::Assert { condition, body } => self.assertion(*condition, *body),
            Expr::Attributed { attribute, expr } => self.attributed(attribute, *expr),
        }
    }

    pub fn statement(&mut self, statement: &'db Statement) -> Result<()> {
        match statement {
            Statement::Value { sizes, pat, value } => {
                let value = self.expr(*value)?;
                self.bind_pattern(*pat, &value)?;
                self.after_let(*pat);
                for &name in sizes {
                    if let Some(size) = self.code().types.let_size(name) {
                        let extent = Extent::Deferred(size.clone(), self.scope);
                        self.assume(&vec![(VarId::Local(name), Slot::Size(extent))]);
                    }
                }
            }
            Statement::Function { name, function } => {
                let closure = self.local_function(function);
                self.set(Key::Var(VarId::Local(*name)), Slot::Value(closure));
            }
        }
        Ok(())
    }

    fn literal(&mut self, expr: ExprId, literal: Literal) -> Result<Value> {
        match self.type_of(expr) {
            Type::Leaf(prim) => Ok(Value::Leaf(constant(literal, prim))),
            _ => Err(self.unexpected("a literal without a primitive type")),
        }
    }

    fn string(&mut self, bytes: &[u8]) -> Value {
        let mut array = Array::zeros(Prim::U8, vec![bytes.len()]);
        array.bytes_mut().copy_from_slice(bytes);
        Value::array(Atom::i64(bytes.len() as i64), Value::Leaf(self.constant_array(array)))
    }

    fn array_literal(&mut self, expr: ExprId, items: &[ExprId]) -> Result<Value> {
        if items.is_empty() {
            let ty = self.type_of(expr);
            return self.blank(&ty);
        }
        let items = self.exprs(items)?;
        self.array_of(&items)
    }

    pub fn constructor(&mut self, name: &str, parts: Vec<Value>, ty: Type) -> Result<Value> {
        let payload = Value::Record(numbered(parts).into());
        let Type::Record(types) = ty else {
            return Err(self.unexpected("a constructor without a sum type"));
        };
        let chosen = value::position(&types, &constructor_field(name))
            .ok_or_else(|| self.unexpected("a constructor that its type lacks"))?;
        let mut fields = Vec::with_capacity(types.len());
        for (index, (name, ty)) in types.iter().enumerate() {
            let field = match index {
                0 => Value::Leaf(tag_constant(chosen - 1)),
                _ if index == chosen => payload.clone(),
                _ => self.blank(ty)?,
            };
            fields.push((name.clone(), field));
        }
        Ok(Value::Record(fields.into()))
    }

    /// Last to first, so that a later argument is read before an earlier one is consumed. Functions
    /// come after data, whose sizes their types may mention.
    pub fn arguments(&mut self, args: &[ExprId]) -> Result<Vec<Value>> {
        let types = self.code().types;
        let mut order: Vec<usize> = (0..args.len()).rev().collect();
        order.sort_by_key(|&index| matches!(types.expr(args[index]), Ty::Function(_)));
        let mut values = vec![None; args.len()];
        for index in order {
            values[index] = Some(self.expr(args[index])?);
        }
        Ok(values.into_iter().flatten().collect())
    }

    fn application(&mut self, function: ExprId, args: &[ExprId]) -> Result<Value> {
        let args = self.arguments(args)?;
        let function = self.expr(function)?;
        self.apply(&function, &args)
    }

    fn infix(&mut self, operator: ExprId, left: ExprId, right: ExprId) -> Result<Value> {
        let known = |value: bool| move |_: &mut Self| Ok(Value::Leaf(Atom::bool(value)));
        match self.code().body[operator] {
            Expr::Builtin(Operator::And) => {
                let left = self.scalar(left)?;
                self.branch(left, |this| this.expr(right), known(false))
            }
            Expr::Builtin(Operator::Or) => {
                let left = self.scalar(left)?;
                self.branch(left, known(true), |this| this.expr(right))
            }
            Expr::Builtin(operator) => {
                let (left, right) = (self.expr(left)?, self.expr(right)?);
                self.operator(operator, &left, &right)
            }
            _ => self.application(operator, &[left, right]),
        }
    }

    fn prefix(&mut self, op: UnaryOp, operand: ExprId) -> Result<Value> {
        let operand = self.expr(operand)?;
        self.unary(op, &operand)
    }

    fn section(
        &mut self,
        operator: ExprId,
        left: Option<ExprId>,
        right: Option<ExprId>,
    ) -> Result<Value> {
        let Some(right) = right else { return self.application(operator, left.as_slice()) };
        let right = self.expr(right)?;
        let operator = self.expr(operator)?;
        Ok(self.closure(Callee::RightSection(operator, right)))
    }

    fn optional(&mut self, expr: Option<ExprId>) -> Result<Option<Atom>> {
        expr.map(|expr| self.scalar(expr)).transpose()
    }

    fn steps(&mut self, path: &[hir::Step]) -> Result<Vec<Step>> {
        let step = |step: &hir::Step| match step {
            hir::Step::Field(name) => Ok(Step::Field(name.clone())),
            hir::Step::Index(subscripts) => self.subscripts(subscripts).map(Step::Index),
        };
        path.iter().map(step).collect()
    }

    fn subscripts(&mut self, subscripts: &[hir::Subscript]) -> Result<Vec<Subscript>> {
        let subscript = |subscript: &hir::Subscript| match *subscript {
            hir::Subscript::At(index) => self.scalar(index).map(Subscript::At),
            hir::Subscript::Slice { start, end, stride } => Ok(Subscript::Slice {
                start: self.optional(start)?,
                end: self.optional(end)?,
                stride: self.optional(stride)?,
            }),
        };
        subscripts.iter().map(subscript).collect()
    }

    fn hole(&mut self, expr: ExprId) -> Result<Value> {
        if let Some(value) = self.kept_value(expr)? {
            return Ok(value);
        }
        let message = "evaluation reached a hole";
        let proof = self.ir.check(FailureKind::Hole, Atom::bool(false), message, &[]);
        let ty = self.type_of(expr);
        let blank = self.blank(&ty).map_err(|_| self.error("failed-check", message))?;
        Ok(self.guard(&blank, &[proof]))
    }

    fn assertion(&mut self, condition: ExprId, body: ExprId) -> Result<Value> {
        if self.is_unsafe {
            return self.expr(body);
        }
        let holds = self.scalar(condition)?;
        let (message, values) = self.complaint(condition);
        let proof = self.require(FailureKind::Assertion, holds, &message, &values);
        let value = self.expr(body)?;
        Ok(self.guard(&value, proof.as_slice()))
    }

    /// Quotes a false condition, and shows the scalar variables that it mentions.
    fn complaint(&mut self, condition: ExprId) -> (String, Vec<Atom>) {
        let code = self.code();
        let mut message = String::from("the assertion is false");
        if let Some(span) = code.spans.map(|spans| spans.expr(condition)) {
            let words: Vec<&str> = span.file.text(self.db)[span.range].split_whitespace().collect();
            let quoted = words.join(" ").replace("{}", "()");
            if quoted.chars().count() <= QUOTED {
                message = format!("the assertion `{}` is false", Failure::detail(&quoted));
            }
        }
        let mut values = Vec::new();
        for name in operands(code.body, condition) {
            if let Ok(Value::Leaf(atom)) = self.variable(VarId::Local(name)) {
                let joint = if values.is_empty() { ", with" } else { "," };
                message += &format!("{joint} {} = {{}}", code.body[name].name);
                values.push(atom);
            }
        }
        (message, values)
    }

    fn attributed(&mut self, attribute: &Attribute, expr: ExprId) -> Result<Value> {
        let was_unsafe = self.is_unsafe;
        self.is_unsafe |= attribute.name == "unsafe";
        if attribute.name == "stripmine" && self.is_loop(expr) {
            self.strip_levels = attribute.args.first().and_then(|levels| levels.name.parse().ok());
        }
        if attribute.name == "break" {
            self.mark_break();
        }
        let value = self.expr(expr);
        self.is_unsafe = was_unsafe;
        let value = value?;
        if attribute.name == "trace" {
            let tag = attribute.args.first().map_or("", |tag| &tag.name);
            self.trace(tag, &value, self.code().types.expr(expr));
        }
        Ok(if attribute.name == "opaque" { self.opaque(&value) } else { value })
    }

    pub fn opaque(&mut self, value: &Value) -> Value {
        value.map_leaves(&mut |leaf| self.ir.value(Op::Opaque(leaf)))
    }
}

/// The first few local names that a condition's operators and calls are applied to.
fn operands(body: &hir::Body, condition: ExprId) -> Vec<hir::BindingId> {
    let (mut names, mut pending) = (Vec::new(), vec![condition]);
    while let Some(expr) = pending.pop().filter(|_| names.len() < SHOWN) {
        match &body[expr] {
            Expr::Local(name) if !names.contains(name) => names.push(*name),
            Expr::Binary { left, right, .. } => pending.extend([right, left]),
            Expr::Not(operand) | Expr::Negate(operand) => pending.push(*operand),
            Expr::Apply { args, .. } => pending.extend(args.iter().rev()),
            _ => {}
        }
    }
    names
}

pub fn constant(literal: Literal, prim: Prim) -> Atom {
    Atom::Const(match literal {
        Literal::Bool(value) => Scalar::from_bool(value),
        Literal::Int { value, .. } => Scalar::from_i128(prim, value),
        Literal::Float { bits, .. } => Scalar::from_f64(prim, f64::from_bits(bits)),
    })
}
