//! Staged evaluation of expressions and calls.

use analysis::heh::hir::{Expr, ExprId};
use analysis::with_stack;
use compiler::ir::Atom;

use super::Lowering;
use super::staged::{BEYOND, Natural, Scope, Staged};
use crate::heh::value::Value;

impl Lowering<'_> {
    pub(super) fn expr(&mut self, id: ExprId, scope: &Scope) -> Option<Staged> {
        self.count_expression()?;
        with_stack(|| self.counted(id, scope))
    }

    fn counted(&mut self, id: ExprId, scope: &Scope) -> Option<Staged> {
        let hir = &self.program.hir;
        match hir[id] {
            Expr::Broken(_) | Expr::Filter { .. } => None,
            Expr::Ordinal(ref ordinal) => Some(Staged::known(Value::Ordinal(ordinal.clone()))),
            Expr::Boolean(truth) => Some(Staged::Boolean(Atom::bool(truth))),
            Expr::Name(binding) => scope.get(self.program, binding),
            Expr::Array(ref items) => {
                let items =
                    items.iter().map(|&item| self.expr(item, scope)).collect::<Option<Vec<_>>>()?;
                self.literal(&items)
            }
            Expr::Shape(array) => {
                let shape = self.expr(array, scope)?.shape()?;
                shape.iter().all(|extent| extent.high < BEYOND).then(|| Staged::vector(shape))
            }
            Expr::IsLimit(operand) => {
                self.natural(operand, scope).map(|_| Staged::Boolean(Atom::bool(false)))
            }
            Expr::Binary { operator, left, right } => {
                let (left, right) = (self.natural(left, scope)?, self.natural(right, scope)?);
                self.operate(operator, left, right)
            }
            Expr::Select { array, index } => {
                let (array, index) = (self.expr(array, scope)?, self.entries(index, scope)?);
                self.select(&array, &index)
            }
            Expr::If { condition, then, otherwise } => {
                let Staged::Boolean(condition) = self.expr(condition, scope)? else { return None };
                self.branch(condition, &mut |this, holds| {
                    this.expr(if holds { then } else { otherwise }, scope)
                })
            }
            Expr::Letrec { binding, value, body } => {
                (!hir.mentions(value, binding)).then_some(())?;
                match self.expr(value, scope)? {
                    Staged::Known(Value::Pending(_)) => None,
                    value => self.expr(body, &scope.with(binding, value)),
                }
            }
            Expr::Lambda(_) => Some(Staged::Lambda(id, scope.clone())),
            Expr::Apply { function, ref arguments } => {
                let function = self.expr(function, scope)?;
                arguments.iter().try_fold(function, |function, &argument| {
                    let argument = self.expr(argument, scope)?;
                    self.apply(&function, argument)
                })
            }
            Expr::Imap(ref source) => self.imap(id, source, scope),
            Expr::Reduce { function, start, array } => {
                let (function, start) = (self.expr(function, scope)?, self.expr(start, scope)?);
                let array = self.expr(array, scope)?;
                self.fold(&function, start, &array)
            }
        }
    }

    fn natural(&mut self, id: ExprId, scope: &Scope) -> Option<Natural> {
        match self.expr(id, scope)? {
            Staged::Natural(natural) => Some(natural),
            _ => None,
        }
    }

    /// Those of an index, a shape or a bound.
    pub(super) fn entries(&mut self, id: ExprId, scope: &Scope) -> Option<Vec<Natural>> {
        let vector = self.expr(id, scope)?;
        let items = self.items(&vector).filter(|items| items.shape.len() == 1)?;
        let entry = |scalar: &Staged| match scalar {
            Staged::Natural(natural) => Some(*natural),
            _ => None,
        };
        items.scalars.iter().map(entry).collect()
    }

    pub(super) fn apply(&mut self, function: &Staged, argument: Staged) -> Option<Staged> {
        let (expr, scope) = self.opened(function)?;
        let Expr::Lambda(lambda) = &self.program.hir[expr] else { return None };
        self.nested(|this| this.expr(lambda.body, &scope.with(lambda.parameter, argument)))
    }

    /// The lambda that a function's next argument meets, and what that lambda sees.
    pub(super) fn opened(&self, function: &Staged) -> Option<(ExprId, Scope)> {
        let (closure, arguments) = match function {
            Staged::Lambda(expr, scope) => return Some((*expr, scope.clone())),
            Staged::Known(Value::Closure(closure)) => (closure, &[][..]),
            Staged::Known(Value::Partial(partial)) => (&partial.closure, &partial.arguments[..]),
            _ => return None,
        };
        let outermost = self.program.code.routines[closure.routine as usize].expr;
        let start = (outermost, Scope::of(Value::Closure(closure.clone())));
        arguments.iter().try_fold(start, |(expr, scope), argument| {
            let Expr::Lambda(lambda) = &self.program.hir[expr] else { return None };
            Some((lambda.body, scope.with(lambda.parameter, Staged::known(argument.clone()))))
        })
    }
}
