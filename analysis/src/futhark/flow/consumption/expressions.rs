//! What each kind of expression aliases and consumes.

use rustc_hash::FxHashMap;

use super::graph::Source;
use super::problem::{Problem, User};
use super::{Checker, Value};
use crate::futhark::hir::{Expr, ExprId, PatId, Statement, Step, Subscript};
use crate::futhark::modules::Global;
use crate::futhark::ty::{Ty, tuple_field};
use crate::with_stack;

impl Checker<'_> {
    pub(super) fn expr(&mut self, id: ExprId) -> Value {
        let value = with_stack(|| self.evaluate(id));
        if self.cx.types.expr(id).is_scalars() { Value::Scalar } else { value }
    }

    fn evaluate(&mut self, id: ExprId) -> Value {
        let ty = self.cx.types.expr(id);
        match &self.cx.body[id] {
            Expr::Missing | Expr::Hole | Expr::Literal(_) | Expr::String(_) | Expr::Builtin(_) => {
                self.fresh(ty, [])
            }
            Expr::Negate(operand) | Expr::Not(operand) => self.fresh(ty, [*operand]),
            Expr::Array(elements) => self.fresh(ty, elements.iter().copied()),
            &Expr::Range { start, second, end, .. } => {
                self.fresh(ty, [Some(start), second, Some(end)].into_iter().flatten())
            }
            Expr::PathSection(path) => self.fresh(ty, path_operands(path)),
            &Expr::Local(binding) => self.use_variable(binding, id),
            // A constant whose size depends on its use is computed anew at each.
            Expr::Global(_)
                if !self.cx.types.args(id).is_empty() && !ty.free_sizes().is_empty() =>
            {
                self.fresh(ty, [])
            }
            &Expr::Global(global) => self.global(global, ty),
            Expr::Tuple(parts) => {
                let fields = parts.iter().enumerate();
                Value::Record(
                    fields.map(|(index, &part)| (tuple_field(index), self.expr(part))).collect(),
                )
            }
            Expr::Record(fields) => Value::record(
                fields.iter().map(|(name, field)| (name.clone(), self.expr(*field))).collect(),
            ),
            Expr::Constructor { payload, .. } => self.holding(ty, payload.iter().copied()),
            &Expr::Section { operator, left, right } => {
                self.holding(ty, [Some(operator), left, right].into_iter().flatten())
            }
            Expr::Field { record, name } => self.expr(*record).take_field(name),
            Expr::Index { array, indices } => {
                let element = self.holding(ty, [*array]);
                self.evaluate_all(indices.iter().flat_map(subscript_operands));
                element
            }
            Expr::Update { target, path, value } => self.update(ty, *target, path, *value),
            Expr::Apply { function, args } => self.call(id, *function, args, (0..args.len()).rev()),
            &Expr::Binary { operator, left, right } => {
                self.call(id, operator, &[left, right], 0..2)
            }
            Expr::Lambda(function) => self.closure(function),
            Expr::Let { statements, body } => self.scoped(|this| {
                statements.iter().for_each(|statement| this.statement(statement));
                this.expr(*body)
            }),
            &Expr::If { condition, then, otherwise } => {
                self.expr(condition);
                self.branches(&Value::Scalar, [(None, then), (None, otherwise)])
            }
            Expr::Match { scrutinee, cases } => {
                let value = self.expr(*scrutinee);
                self.branches(&value, cases.iter().map(|case| (Some(case.pat), case.body)))
            }
            &Expr::Loop { pat, initial, form, body } => self.repeat(id, pat, initial, form, body),
            &Expr::Assert { condition, body } => {
                self.expr(condition);
                self.expr(body)
            }
            Expr::Ascribe { expr, .. }
            | Expr::Coerce { expr, .. }
            | Expr::Attributed { expr, .. } => self.expr(*expr),
        }
    }

    /// A new value, made once the operands have been evaluated.
    fn fresh(&mut self, ty: &Ty, operands: impl IntoIterator<Item = ExprId>) -> Value {
        self.evaluate_all(operands);
        Value::of_type(ty, None)
    }

    fn evaluate_all(&mut self, operands: impl IntoIterator<Item = ExprId>) {
        operands.into_iter().for_each(|operand| _ = self.expr(operand));
    }

    /// A value that aliases all of its operands.
    fn holding(&mut self, ty: &Ty, operands: impl IntoIterator<Item = ExprId>) -> Value {
        let operands = operands.into_iter();
        let sets: Vec<_> =
            operands.map(|operand| self.expr(operand).aliases(&mut self.graph)).collect();
        Value::of_type(ty, self.graph.union(sets))
    }

    /// Only arrays alias a global. So `m.zero`, of an abstract type, can be returned from a function.
    fn global(&mut self, global: Global, ty: &Ty) -> Value {
        match ty {
            Ty::Record(fields) if !ty.is_scalars() => Value::Record(
                fields.iter().map(|(name, ty)| (name.clone(), self.global(global, ty))).collect(),
            ),
            Ty::Array(..) | Ty::Sum(_) if ty.any(&mut |ty| matches!(ty, Ty::Array(..))) => {
                let source = self.state.globals.entry(global);
                Value::Data(Some(
                    *source.or_insert_with(|| self.graph.source(Source::Global(global))),
                ))
            }
            _ => Value::of_type(ty, None),
        }
    }

    fn update(&mut self, ty: &Ty, target: ExprId, path: &[Step], value: ExprId) -> Value {
        let fields = path.iter().map(|step| match step {
            Step::Field(name) => Some(name),
            Step::Index(_) => None,
        });
        if let Some(fields) = fields.collect::<Option<Vec<_>>>() {
            let (mut record, new) = (self.expr(target), self.expr(value));
            if let Some(field) =
                fields.iter().try_fold(&mut record, |part, name| part.field_mut(name))
            {
                *field = new;
            }
            return record;
        }
        self.evaluate_all(path_operands(path));
        let new = self.expr(value).aliases(&mut self.graph);
        let old = self.expr(target).aliases(&mut self.graph);
        let was_consumed = self.graph.consumption(new).is_some();
        if self.consume(old, target)
            && let Some(consumption) = self.graph.consumption(new).filter(|_| !was_consumed)
        {
            self.blame(consumption, value, new, User::UpdateValue);
        }
        Value::of_type(ty, None)
    }

    fn statement(&mut self, statement: &Statement) {
        match statement {
            &Statement::Value { pat, value, .. } => {
                let value = self.operand(value);
                self.bind_pattern(pat, value);
            }
            Statement::Function { name, function } => {
                let closure = self.closure(function);
                self.declare(*name, closure, None);
            }
        }
    }

    /// A value that is bound or passed on. If it holds a function, making it mustn't consume.
    pub(super) fn operand(&mut self, id: ExprId) -> Value {
        let before = self.state.last_consumed;
        let value = self.expr(id);
        if let Some(site) = self.state.last_consumed.filter(|&site| Some(site) != before)
            && self.cx.types.expr(id).any_but_scalars(&mut |ty| matches!(ty, Ty::Function(_)))
            && self.state.blamed.insert(site)
        {
            self.state.problems.push(Problem::FunctionConsumes { function: id, site });
        }
        value
    }

    /// Whatever any branch consumes is consumed afterwards, and the result no longer aliases it.
    fn branches(
        &mut self,
        scrutinee: &Value,
        branches: impl IntoIterator<Item = (Option<PatId>, ExprId)>,
    ) -> Value {
        let (mut result, mut consumed) = (Value::Scalar, Vec::new());
        for (pat, body) in branches {
            let checkpoint = self.graph.checkpoint();
            let value = self.scoped(|this| {
                pat.into_iter().for_each(|pat| this.bind_pattern(pat, scrutinee.clone()));
                this.expr(body)
            });
            let value = self.surviving(value);
            consumed.extend(self.graph.roll_back(checkpoint));
            result = result.join(value, &mut self.graph);
        }
        consumed.into_iter().for_each(|consumption| self.graph.consume(consumption));
        self.surviving(result)
    }

    fn surviving(&mut self, value: Value) -> Value {
        let mut done = FxHashMap::default();
        value.map(&mut |aliases| self.graph.surviving(aliases?, &mut done))
    }
}

fn path_operands(path: &[Step]) -> impl Iterator<Item = ExprId> {
    let subscripts = path.iter().flat_map(|step| match step {
        Step::Field(_) => &[],
        Step::Index(subscripts) => subscripts.as_slice(),
    });
    subscripts.flat_map(subscript_operands)
}

fn subscript_operands(subscript: &Subscript) -> impl Iterator<Item = ExprId> {
    let operands = match *subscript {
        Subscript::At(index) => [Some(index), None, None],
        Subscript::Slice { start, end, stride } => [start, end, stride],
    };
    operands.into_iter().flatten()
}
