//! Sizes are values, so whatever needs one must come after what computes it. This walks the
//! definition in the order of evaluation, and finds the first size that is needed too early, or
//! that nothing ever decides.

use indexmap::IndexSet;

use super::Checker;
use super::terms::operands;
use crate::futhark::hir::{Expr, ExprId, Function, LoopForm, Root, Statement, Step};
use crate::futhark::infer::problem::{Place, Problem};
use crate::futhark::infer::tables::Bound;
use crate::futhark::ty::{Arg, Ty, Var, VarId};
use crate::with_stack;

struct Walk<'a> {
    checker: &'a Checker<'a>,
    known: IndexSet<VarId>,
}

type Outcome = Result<(), Box<Problem>>;

impl Checker<'_> {
    pub(super) fn check_causality(&mut self) {
        let Root::Value { function, .. } = &self.at.body.root else { return };
        if let Err(problem) = (Walk { checker: self, known: IndexSet::new() }).function(function) {
            self.report(*problem);
        }
    }
}

impl Walk<'_> {
    fn function(&mut self, function: &Function) -> Outcome {
        function
            .params
            .iter()
            .try_for_each(|pat| self.need_type(Place::Pat(*pat), self.checker.out.pat(*pat)))?;
        self.apart([function.body])
    }

    /// Visits what may not run, or may run many times, so that its sizes aren't known after it.
    fn apart(&mut self, exprs: impl IntoIterator<Item = ExprId>) -> Outcome {
        let before = self.known.len();
        self.all(exprs)?;
        self.known.truncate(before);
        Ok(())
    }

    fn all(&mut self, exprs: impl IntoIterator<Item = ExprId>) -> Outcome {
        exprs.into_iter().try_for_each(|expr| self.expr(expr))
    }

    fn expr(&mut self, expr: ExprId) -> Outcome {
        with_stack(|| self.node(expr))?;
        self.known.extend(self.checker.out.bound(expr).iter().filter_map(|bound| match bound {
            Bound::Value(size) => size.as_var().map(|var| var.id),
            Bound::Shape(var) | Bound::Hidden(var, _) => Some(var.id),
        }));
        Ok(())
    }

    fn node(&mut self, expr: ExprId) -> Outcome {
        let out = &self.checker.out;
        let own_type = |this: &Self| this.need_type(Place::Expr(expr), out.expr(expr));
        match &self.checker.at.body[expr] {
            Expr::Missing | Expr::Literal(_) | Expr::String(_) | Expr::Builtin(_) => Ok(()),
            Expr::Local(_) | Expr::Global(_) => {
                out.args(expr).iter().try_for_each(|arg| match arg {
                    Arg::Type(ty) => self.need(Place::Expr(expr), ty.free_sizes()),
                    Arg::Size(size) => self.need(Place::Expr(expr), size.vars()),
                })
            }
            Expr::Hole if self.checker.at.body.given.contains_key(&expr) => Ok(()),
            Expr::Hole => own_type(self),
            Expr::Array(parts) if parts.is_empty() => own_type(self),
            Expr::Array(parts) | Expr::Tuple(parts) => self.all(parts.iter().copied()),
            Expr::Record(fields) => self.all(fields.iter().map(|field| field.1)),
            Expr::Range { start, second, end, .. } => {
                self.all([Some(*start), *second, Some(*end)].into_iter().flatten())
            }
            Expr::Constructor { payload, .. } => {
                self.all(payload.iter().copied()).and_then(|()| own_type(self))
            }
            Expr::Apply { function, args } => {
                self.all(args.iter().rev().chain([function]).copied())
            }
            Expr::Binary { operator, left, right } => self.all([*left, *right, *operator]),
            Expr::Section { operator, left, right } => {
                self.all([Some(*operator), *left, *right].into_iter().flatten())
            }
            Expr::PathSection(path) => own_type(self).and_then(|()| self.all(path_operands(path))),
            Expr::Negate(inner)
            | Expr::Not(inner)
            | Expr::Field { record: inner, .. }
            | Expr::Ascribe { expr: inner, .. }
            | Expr::Coerce { expr: inner, .. }
            | Expr::Attributed { expr: inner, .. } => self.expr(*inner),
            Expr::Index { array, indices } => {
                self.all(std::iter::once(*array).chain(operands(indices)))
            }
            Expr::Update { target, path, value } => {
                self.all(path_operands(path).chain([*value, *target]))
            }
            Expr::Lambda(function) => self.function(function),
            Expr::Let { statements, body } => {
                statements.iter().try_for_each(|statement| match statement {
                    Statement::Value { value, .. } => self.expr(*value),
                    Statement::Function { function, .. } => self.function(function),
                })?;
                self.expr(*body)
            }
            Expr::If { condition, then, otherwise } => {
                self.expr(*condition)?;
                self.apart([*then]).and_then(|()| self.apart([*otherwise]))
            }
            Expr::Match { scrutinee, cases } => {
                self.expr(*scrutinee)?;
                match cases.as_slice() {
                    [only] => self.expr(only.body),
                    _ => cases.iter().try_for_each(|case| self.apart([case.body])),
                }
            }
            Expr::Loop { initial, form, body, .. } => {
                let (LoopForm::For { bound: head, .. }
                | LoopForm::ForIn { array: head, .. }
                | LoopForm::While { condition: head }) = form;
                self.expr(*initial)?;
                self.known.extend(out.loop_sizes(expr).iter().map(|var| var.id));
                self.expr(*head).and_then(|()| self.apart([*body]))
            }
            Expr::Assert { condition, body } => self.all([*condition, *body]),
        }
    }

    fn need_type(&self, place: Place, ty: &Ty) -> Outcome {
        self.need(place, ty.free_sizes())
    }

    fn need(&self, place: Place, vars: Vec<Var>) -> Outcome {
        let solver = &self.checker.solver;
        for var in vars {
            if solver.open_since(&var).is_some() {
                return Err(self.checker.ambiguous(place).into());
            }
            if let Some(maker) = solver.maker(&var).filter(|_| !self.known.contains(&var.id)) {
                return Err(self.checker.too_early(place, &var, maker).into());
            }
        }
        Ok(())
    }
}

fn path_operands(path: &[Step]) -> impl Iterator<Item = ExprId> {
    path.iter()
        .flat_map(|step| operands(if let Step::Index(indices) = step { indices } else { &[] }))
}
