//! `if` and `match`. Where the branches' sizes differ, the result's is unknown.

use super::Checker;
use super::solver::Time;
use crate::futhark::hir::{Case, ExprId};
use crate::futhark::infer::tables::Bound;
use crate::futhark::infer::types::same_form;
use crate::futhark::ty::{Arg, Fold, Head, Size, Substitution, Ty};
use crate::with_stack;

/// One merging of two branches.
struct Join {
    expr: ExprId,
    /// When the branches began.
    start: Time,
    /// Branches that differ in the same way in two places share one unknown size.
    unknowns: Vec<(Size, Size, Size)>,
}

impl Checker<'_> {
    pub(super) fn conditional(
        &mut self,
        expr: ExprId,
        condition: ExprId,
        then: ExprId,
        otherwise: ExprId,
    ) -> Ty {
        self.infer(condition);
        let start = self.solver.tick();
        let types = vec![self.infer(then), self.infer(otherwise)];
        self.merge(expr, start, types)
    }

    pub(super) fn cases(&mut self, expr: ExprId, scrutinee: ExprId, cases: &[Case]) -> Ty {
        let value = self.infer(scrutinee);
        let start = self.solver.tick();
        let mut case = |case: &Case| {
            self.bind(case.pat, &value, None, &mut Substitution::default());
            let ty = self.infer(case.body);
            self.leave(&ty, &self.at.body.bindings_of(case.pat), case.body)
        };
        let types = cases.iter().map(&mut case).collect();
        self.merge(expr, start, types)
    }

    fn merge(&mut self, expr: ExprId, start: Time, types: Vec<Ty>) -> Ty {
        let join =
            |a: Ty, b: Ty| self.join(&a, &b, &mut Join { expr, start, unknowns: Vec::new() });
        let ty = types.into_iter().reduce(join).unwrap_or(Ty::Error);
        // Of the unknown sizes made along the way, the value has only the last.
        if let Some(bound) = self.out.bound.get_mut(&expr) {
            let free = ty.free_sizes();
            bound.retain(|bound| matches!(bound, Bound::Shape(var) if free.contains(var)));
        }
        ty
    }

    fn join(&mut self, a: &Ty, b: &Ty, join: &mut Join) -> Ty {
        let (a, b) = (self.solver.head(a), self.solver.head(b));
        for (open, other) in [(&a, &b), (&b, &a)] {
            if let Ty::Open(index) = open
                && !self.solver.is_too_late(other, *index)
                && self.solver.unify(open, other).is_ok()
            {
                return other.clone();
            }
        }
        let (a, b) = (self.solver.form(&a), self.solver.form(&b));
        if !same_form(&a, &b) {
            return Ty::Error;
        }
        let part =
            |this: &mut Self, a: &Ty, b: &Ty, join: &mut Join| with_stack(|| this.join(a, b, join));
        match (&a, &b) {
            (Ty::Array(m, a), Ty::Array(n, b)) => {
                Ty::array(self.join_sizes(m, n, join), part(self, a, b, join))
            }
            (plain @ Ty::Record(_), _) if plain.is_scalars() => plain.clone(),
            (Ty::Record(a), Ty::Record(b)) => Ty::Record(
                a.iter()
                    .zip(b.iter())
                    .map(|(a, b)| (a.0.clone(), part(self, &a.1, &b.1, join)))
                    .collect(),
            ),
            (Ty::Sum(a), Ty::Sum(b)) => {
                let mut payload = |a: &[Ty], b: &[Ty]| {
                    a.iter().zip(b).map(|(a, b)| part(self, a, b, join)).collect()
                };
                Ty::Sum(
                    a.iter()
                        .zip(b.iter())
                        .map(|(a, b)| (a.0.clone(), payload(&a.1, &b.1)))
                        .collect(),
                )
            }
            (Ty::Abstract(name, liftedness, a), Ty::Abstract(_, _, b)) => {
                let args = a.iter().zip(b.iter()).map(|pair| match pair {
                    (Arg::Type(a), Arg::Type(b)) => Arg::Type(part(self, a, b, join)),
                    (Arg::Size(a), Arg::Size(b)) => Arg::Size(self.join_sizes(a, b, join)),
                    (a, _) => a.clone(),
                });
                Ty::Abstract(*name, *liftedness, args.collect())
            }
            _ => a,
        }
    }

    fn join_sizes(&mut self, a: &Size, b: &Size, join: &mut Join) -> Size {
        let (a, b) = (self.solver.size(a), self.solver.size(b));
        if a == b || *a.head() == Head::Any {
            return a;
        }
        // Nothing else could ever settle a size that is open and belongs to one branch alone.
        let is_loose = |size: &Size| {
            size.as_var()
                .and_then(|var| self.solver.open_since(var))
                .is_some_and(|since| since > join.start)
        };
        if *b.head() == Head::Any
            || (is_loose(&a) || is_loose(&b)) && self.solver.equate_sizes(&a, &b, &[]).is_ok()
        {
            return b;
        }
        if let Some((.., unknown)) = join.unknowns.iter().find(|(x, y, _)| (x, y) == (&a, &b)) {
            return unknown.clone();
        }
        let unknown = self.unknown_shape(join.expr);
        join.unknowns.push((a, b, unknown.clone()));
        unknown
    }
}
