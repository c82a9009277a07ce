//! Walks the HIR: names, blocks, closures and their application.

use std::rc::Rc;

use analysis::apple::Instance;
use analysis::apple::hir::{BindingId, Expr, ExprId, Mode, Pattern, Primitive};
use analysis::apple::ty::Ty;
use analysis::with_stack;
use compiler::ir::{Atom, BinaryOp, FailureKind, Op, Prim, Scalar, Var};
use la_arena::Idx;
use rustc_hash::FxHashMap;
use syntax::apple::Builtin;

use super::choice::Choice;
use super::value::Closure;
use super::{Data, Lazy, Lowerer, Result, Value};
use crate::request::site_at;

pub(super) type Env = Idx<Frame>;

/// The names of one block or call.
#[derive(Default)]
pub(super) struct Frame {
    pub parent: Option<Env>,
    instance: Rc<Instance>,
    pub slots: FxHashMap<BindingId, Lazy>,
    /// The instances of its `⇐` bindings that draw no random numbers, and so can be shared.
    specialised: FxHashMap<(BindingId, Rc<Instance>), Lazy>,
}

impl Lowerer<'_> {
    pub(super) fn eval(&mut self, expr: ExprId, env: Env) -> Result<Value> {
        self.step()?;
        let value = with_stack(|| self.form(expr, env))?;
        self.mark_value(expr, env, &value)?;
        self.note_lengths(expr, &value);
        Ok(match self.wanted.get(&expr) {
            Some(probe) => self.probe(probe.clone(), value),
            None => value,
        })
    }

    fn form(&mut self, expr: ExprId, env: Env) -> Result<Value> {
        let scalar = |scalar: Scalar| Ok(Data::from(Atom::Const(scalar)).into());
        let closure = |arity| {
            Ok(Value::Function(Closure {
                code: expr,
                env,
                arity,
                args: Vec::new(),
                after: Vec::new(),
            }))
        };
        match self.hir.expr(expr) {
            Expr::Integer(value) => {
                scalar(Scalar::from_i64(number_type(&self.type_of(expr, env)), *value))
            }
            Expr::Float(value) => scalar(Scalar::from_f64(Prim::F64, *value)),
            Expr::Boolean(value) => scalar(Scalar::from_bool(*value)),
            Expr::Local(binding) => self.local(expr, *binding, env),
            Expr::Primitive(Primitive { builtin: Builtin::Identity, .. }) => {
                self.blame(expr);
                self.identity(&self.type_of(expr, env)).map(Value::Data)
            }
            Expr::Primitive(primitive) => closure(arity(primitive)),
            Expr::Lambda { .. } => closure(self.lambdas(expr).count()),
            Expr::Apply { function, args } => self.application(expr, *function, args, env),
            Expr::If { condition, then, otherwise } => {
                let condition = self.delay(*condition, env);
                let arms = [*then, *otherwise].map(|arm| self.delay(arm, env));
                self.choose(Choice { expr, condition, arms }, &self.type_of(expr, env))
            }
            Expr::Block { bindings, body } => self.block(bindings, *body, env),
            Expr::Annotated { expr, .. } => self.eval(*expr, env),
            Expr::Tuple(fields) => self.tuple(fields, env),
            Expr::Array(items) => {
                let items =
                    items.iter().map(|&item| self.eval(item, env)).collect::<Result<Vec<_>>>()?;
                self.blame(expr);
                let items =
                    items.into_iter().map(|item| self.data(item)).collect::<Result<Vec<_>>>()?;
                self.literal(&items).map(Value::Data)
            }
            Expr::Given(_) => Ok(self.given[&expr].clone().into()),
            Expr::Broken(_) => {
                self.blame(expr);
                Err(self.refusal("this can't be run until the errors around it are mended"))
            }
        }
    }

    pub(super) fn type_of(&self, expr: ExprId, env: Env) -> Ty {
        self.types.in_instance(expr, &self.frames[env].instance)
    }

    pub(super) fn frame_in(&mut self, parent: Env) -> Env {
        let instance = self.frames[parent].instance.clone();
        self.frames.alloc(Frame { parent: Some(parent), instance, ..Frame::default() })
    }

    fn find(&self, binding: BindingId, env: Env) -> (Env, Lazy) {
        let mut frames = std::iter::successors(Some(env), |&frame| self.frames[frame].parent);
        let found =
            frames.find_map(|frame| Some((frame, *self.frames[frame].slots.get(&binding)?)));
        found.expect("names are resolved")
    }

    fn local(&mut self, usage: ExprId, binding: BindingId, env: Env) -> Result<Value> {
        let (owner, lazy) = self.find(binding, env);
        let Some((Mode::Polymorphic, value)) = self.hir.bindings[binding].definition else {
            return self.force(lazy);
        };
        let instance = Rc::new(self.types.instance(
            usage,
            &self.frames[owner].instance,
            &self.frames[env].instance,
        ));
        let key = (binding, instance.clone());
        if let Some(&known) = self.frames[owner].specialised.get(&key) {
            return self.force(known);
        }
        let inner = self.frames.alloc(Frame { parent: Some(owner), instance, ..Frame::default() });
        if self.hir.bindings[binding].draws {
            return self
                .drawing_from(self.context.stream.at(usage), |this| this.eval(value, inner));
        }
        let specialised = self.suspend_like(lazy, value, inner);
        self.frames[owner].specialised.insert(key, specialised);
        self.force(specialised)
    }

    /// Binds a name lazily, and gives its mode.
    pub(super) fn define(&mut self, binding: BindingId, env: Env) -> (Mode, Lazy) {
        let (mode, value) =
            self.hir.bindings[binding].definition.expect("only parameters lack a definition");
        let lazy = if mode == Mode::Polymorphic {
            self.suspend(value, env)
        } else {
            self.delay(value, env)
        };
        self.frames[env].slots.insert(binding, lazy);
        (mode, lazy)
    }

    fn delay(&mut self, expr: ExprId, env: Env) -> Lazy {
        match *self.hir.expr(expr) {
            Expr::Local(binding)
                if !self.wanted.contains_key(&expr)
                    && !self.is_marked(expr)
                    && !matches!(
                        self.hir.bindings[binding].definition,
                        Some((Mode::Polymorphic, _))
                    ) =>
            {
                self.find(binding, env).1
            }
            _ => self.suspend(expr, env),
        }
    }

    fn block(&mut self, bindings: &[BindingId], body: ExprId, outer: Env) -> Result<Value> {
        let env = self.frame_in(outer);
        let mut proofs = Vec::new();
        for &binding in bindings {
            let (Mode::Strict, lazy) = self.define(binding, env) else { continue };
            let could_fail = std::mem::take(&mut self.scopes.top().effects.can_fail);
            if let Value::Data(data) = self.force(lazy)?
                && self.scopes.top().effects.can_fail
            {
                proofs.push(self.keep_alive(&data)?);
            }
            self.scopes.top().effects.can_fail |= could_fail;
        }
        let value = self.eval(body, env)?;
        self.after(value, &proofs)
    }

    /// The same value, from which no data can be had before the checks have passed.
    fn after(&mut self, value: Value, proofs: &[Var]) -> Result<Value> {
        Ok(match value {
            _ if proofs.is_empty() => value,
            Value::Data(data) => self.guarded(&data, proofs).into(),
            Value::Function(mut closure) => {
                closure.after.push(self.b.guarded(Atom::bool(true), proofs));
                Value::Function(closure)
            }
            Value::Choice(choice, result) => {
                let condition = self.force(choice.condition)?;
                let condition = self.after(condition, proofs)?;
                Value::Choice(Choice { condition: self.ready(condition), ..choice }, result)
            }
            Value::Tuple(fields) => Value::Tuple(
                fields.iter().map(|it| self.after(it.clone(), proofs)).collect::<Result<_>>()?,
            ),
        })
    }

    /// A check that passes, but only once this value has been computed. The IR drops what is unused,
    /// and with it the failure that `⟜` promises.
    fn keep_alive(&mut self, data: &Data) -> Result<Var> {
        let hidden =
            data.with_atoms(data.leaves.iter().map(|leaf| self.b.value(Op::Opaque(leaf.atom))));
        let witness = self.equal(data, &hidden)?;
        let again = self.b.value(Op::Opaque(witness));
        let same = self.b.binary(BinaryOp::Eq, witness, again);
        Ok(self.b.assert(FailureKind::Other, same, Vec::new()))
    }

    fn tuple(&mut self, fields: &[ExprId], env: Env) -> Result<Value> {
        let fields =
            fields.iter().map(|&field| self.eval(field, env)).collect::<Result<Vec<_>>>()?;
        let data = fields
            .iter()
            .map(|field| if let Value::Data(data) = field { Some(data.clone()) } else { None });
        Ok(data
            .collect::<Option<_>>()
            .map_or_else(|| Value::Tuple(fields.into()), |fields| Data::tuple(fields).into()))
    }

    pub(super) fn field(&self, tuple: &Value, index: usize) -> Result<Value> {
        let field = match tuple {
            Value::Data(data) => data.field(index).map(Value::Data),
            Value::Tuple(fields) => fields.get(index).cloned(),
            Value::Function(_) | Value::Choice(..) => None,
        };
        field.ok_or_else(|| self.ill_typed())
    }

    fn application(
        &mut self,
        expr: ExprId,
        function: ExprId,
        args: &[ExprId],
        env: Env,
    ) -> Result<Value> {
        let value = self.eval(function, env)?;
        let args: Vec<Lazy> = args.iter().map(|&arg| self.delay(arg, env)).collect();
        let caller = self.context.caller.clone();
        if matches!(self.hir.expr(function), Expr::Local(_)) {
            self.blame(function);
            self.context.caller = site_at(self.hir.span(function), &caller);
        }
        let stream = self.context.stream.at(expr);
        let calls = self.before_call(expr, env);
        let result = self.drawing_from(stream, |this| this.apply(value, &args));
        (self.context.caller, self.context.calls) = (caller, calls);
        if result.is_ok() && !matches!(self.hir.expr(function), Expr::Primitive(_)) {
            self.mark_stack(expr, env)?;
        }
        result
    }

    pub(super) fn apply(&mut self, mut value: Value, mut args: &[Lazy]) -> Result<Value> {
        while let [first, rest @ ..] = args {
            if let Value::Choice(choice, result) = value {
                (value, args) = (self.apply_choice(choice, &result, *first)?, rest);
                continue;
            }
            let Value::Function(mut closure) = value else { return Err(self.ill_typed()) };
            let (taken, rest) = args.split_at(args.len().min(closure.arity - closure.args.len()));
            closure.args.extend(taken);
            args = rest;
            value = match closure.args.len() == closure.arity {
                true => self.call(&closure)?,
                false => Value::Function(closure),
            };
        }
        Ok(value)
    }

    /// Applies a builtin's function operand to values.
    pub(super) fn invoke(
        &mut self,
        function: &Value,
        args: impl IntoIterator<Item = Data>,
    ) -> Result<Data> {
        let args: Vec<Lazy> = args.into_iter().map(|arg| self.ready(arg.into())).collect();
        let result = self.apply(function.clone(), &args)?;
        self.data(result)
    }

    fn call(&mut self, &Closure { code, env, ref args, ref after, .. }: &Closure) -> Result<Value> {
        self.step()?;
        let saved = (self.current, self.b.site.clone());
        let stream = self.context.stream.for_call();
        let run = |this: &mut Self| match this.hir.expr(code) {
            Expr::Primitive(Primitive { builtin: Builtin::Compose, .. }) => {
                this.shared(code, env, args, &Self::compose)
            }
            Expr::Primitive(primitive) => this.primitive(primitive, code, env, args),
            _ => this.shared(code, env, args, &|this, args| this.enter(code, env, args)),
        };
        let result = with_stack(|| self.drawing_from(stream, run));
        (self.current, self.b.site) = saved;
        let proofs: Vec<Var> = after
            .iter()
            .flat_map(|&passed| self.check(FailureKind::Other, passed, "", &[]))
            .collect();
        self.after(result?, &proofs)
    }

    fn compose(&mut self, args: &[Lazy]) -> Result<Value> {
        let inner = self.suspend_call(args[1], args[2]);
        let outer = self.force(args[0])?;
        self.apply(outer, &[inner])
    }

    /// A lambda and those directly inside it, as the pattern and body of each.
    fn lambdas(&self, expr: ExprId) -> impl Iterator<Item = (&Pattern, ExprId)> {
        let parts = |expr| match self.hir.expr(expr) {
            Expr::Lambda { param, body } => Some((param, *body)),
            _ => None,
        };
        std::iter::successors(parts(expr), move |&(_, body)| parts(body))
    }

    fn enter(&mut self, mut code: ExprId, outer: Env, args: &[Lazy]) -> Result<Value> {
        let env = self.frame_in(outer);
        for &arg in args {
            let Expr::Lambda { param, body } = self.hir.expr(code) else {
                return Err(self.ill_typed());
            };
            match param {
                Pattern::Name(binding) => self.frames[env].slots.extend([(*binding, arg)]),
                Pattern::Fields(bindings) => {
                    let tuple = self.force(arg)?;
                    for (index, &binding) in bindings.iter().enumerate() {
                        let field = self.ready(self.field(&tuple, index)?);
                        self.frames[env].slots.insert(binding, field);
                    }
                }
            }
            code = *body;
        }
        self.mark_stack(code, env)?;
        self.eval(code, env)
    }

    fn primitive(
        &mut self,
        primitive: &Primitive,
        code: ExprId,
        env: Env,
        args: &[Lazy],
    ) -> Result<Value> {
        let values = args.iter().map(|&arg| self.force(arg)).collect::<Result<Vec<_>>>()?;
        self.blame(code);
        if primitive.builtin == Builtin::Field {
            return self.field(&values[0], primitive.numbers[0] as usize - 1);
        }
        let mut data = Vec::new();
        let mut function = None;
        for (position, value) in values.into_iter().enumerate() {
            match function_position(primitive.builtin) == Some(position) {
                true => function = Some(value),
                false => data.push(self.data(value)?),
            }
        }
        let result = match function {
            Some(function) => self.higher_order(primitive, &function, &data),
            None if primitive.builtin == Builtin::Random => {
                self.random(&data, &self.type_of(code, env))
            }
            None => self.first_order(primitive.builtin, &data),
        }?;
        self.within_rank_limit(result).map(Value::Data)
    }
}

/// A number whose type the program leaves open is an integer.
pub(super) fn number_type(ty: &Ty) -> Prim {
    if *ty == Ty::Float { Prim::F64 } else { Prim::I64 }
}

fn function_position(builtin: Builtin) -> Option<usize> {
    use Builtin::*;
    match builtin {
        Map | Zip | Fold | FoldFrom | FoldRight | FoldAll | Scan | ScanFrom | Successive
        | Iterate | Filter | Indices | Find | OuterProduct | Windows | Convolve | Rank => Some(0),
        Generate => Some(1),
        Recurrence => Some(2),
        _ => None,
    }
}

fn arity(primitive: &Primitive) -> usize {
    use Builtin::*;
    use syntax::apple::Form;
    match (primitive.builtin, primitive.builtin.form()) {
        (Rank, _) => 1 + primitive.cells.len(),
        (Recurrence, _) => 4,
        (Compose | Range | Linspace | Generate | OuterProduct, _) => 3,
        (Replicate | Random, _) | (_, Form::Infix(_)) => 2,
        (_, Form::Adverb(operands)) => 1 + operands,
        _ => 1,
    }
}
