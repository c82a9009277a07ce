//! Fields and indices, as they're read, updated or made into sections.

use super::Checker;
use super::exprs::array_of;
use super::solver::{Class, Prims};
use crate::futhark::hir::{ExprId, Name, Step, Subscript};
use crate::futhark::infer::Trial;
use crate::futhark::infer::problem::Place;
use crate::futhark::infer::reason::Reason;
use crate::futhark::ty::Ty;

impl Checker<'_> {
    pub(super) fn field(&mut self, expr: ExprId, record: &Ty, name: &Name) -> Ty {
        let name = match self.trial {
            Some(Trial::Rename(renamed, old, new)) if *renamed == expr && old == name => new,
            _ => name,
        };
        let record = self.solver.head(record);
        if let Some(field) = record.field(name) {
            return field.clone();
        }
        if record == Ty::Error {
            return Ty::Error;
        }
        let field = self.solver.open(Class::Any, Place::Expr(expr));
        let wanted = self
            .solver
            .open(Class::Fields([(name.clone(), field.clone())].into()), Place::Expr(expr));
        if self.solver.unify(&wanted, &record).is_ok() {
            return field;
        }
        self.report(self.no_field(Place::Expr(expr), &record, name));
        Ty::Error
    }

    pub(super) fn index(&mut self, expr: ExprId, array: &Ty, indices: &[Subscript]) -> Ty {
        let mut kept = 0;
        for index in indices {
            match *index {
                Subscript::At(at) => drop(self.among(at, Prims::SIGNED, "an index")),
                Subscript::Slice { start, end, stride } => {
                    kept += 1;
                    for bound in [start, end, stride].into_iter().flatten() {
                        self.check(bound, &Ty::I64, Reason::Role("a bound of a slice"));
                    }
                }
            }
        }
        let element = self.element(Place::Expr(expr));
        let of_rank = |rank| (0..rank).fold(element.clone(), |ty, _| array_of(ty));
        if self.solver.unify(&of_rank(indices.len()), array).is_err() {
            self.report(self.not_indexable(expr, array, indices.len()));
            return Ty::Error;
        }
        if self.solver.resolve(array).shape().1 == &Ty::Error { Ty::Error } else { of_rank(kept) }
    }

    fn path(&mut self, expr: ExprId, start: &Ty, path: &[Step]) -> Ty {
        path.iter().fold(start.clone(), |ty, step| match step {
            Step::Field(name) => self.field(expr, &ty, name),
            Step::Index(indices) => self.index(expr, &ty, indices),
        })
    }

    pub(super) fn path_section(&mut self, expr: ExprId, path: &[Step], hint: Option<&Ty>) -> Ty {
        let param = self.solver.open(Class::Any, Place::Expr(expr));
        if let Some(hint) = hint {
            self.follow_hint(hint, &param);
        }
        let result = self.path(expr, &param, path);
        Ty::function(param, result)
    }

    pub(super) fn update(
        &mut self,
        expr: ExprId,
        target: ExprId,
        path: &[Step],
        value: ExprId,
    ) -> Ty {
        let ty = self.infer(target);
        let part = self.path(expr, &ty, path);
        if self.check(value, &part, Reason::Update(target)) { ty } else { Ty::Error }
    }
}
