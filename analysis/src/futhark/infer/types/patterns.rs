//! The types of patterns, and of the names that they bind.

use super::Checker;
use super::solver::Class;
use crate::futhark::hir::{ExprId, Pat, PatId};
use crate::futhark::infer::problem::Place;
use crate::futhark::infer::reason::Reason;
use crate::futhark::infer::written::Context;
use crate::futhark::ty::{Ty, tuple_field};
use crate::with_stack;

impl Checker<'_> {
    /// The type of a parameter.
    pub(super) fn pattern(&mut self, pat: PatId) -> Ty {
        let ty = self.solver.open(Class::Any, Place::Pat(pat));
        self.destructure(pat, &ty, None);
        self.out.pats[pat].clone()
    }

    pub(super) fn bind(&mut self, pat: PatId, ty: &Ty, value: ExprId) {
        let value = self.at.tail(value);
        let Pat::Ascribe { pat: inner, ty: written } = self.at.body[pat] else {
            return self.destructure(pat, ty, Some(value));
        };
        // With an annotation on the whole pattern, it's the value that is at fault.
        let declared = self.written(written);
        self.conform(value, &declared, ty, Reason::Annotation(written));
        self.destructure(inner, &declared, None);
        self.out.pats.insert(pat, declared);
    }

    fn destructure(&mut self, pat: PatId, ty: &Ty, value: Option<ExprId>) {
        let place = Place::Pat(pat);
        let mut parts = Vec::new();
        let mut part = |this: &mut Self, pat: PatId| {
            let ty = this.solver.open(Class::Any, Place::Pat(pat));
            parts.push((pat, ty.clone()));
            ty
        };
        let form = match &self.at.body[pat] {
            Pat::Missing => Ty::Error,
            Pat::Wildcard => ty.clone(),
            Pat::Bind(binding) => {
                self.declare(*binding, ty.clone());
                ty.clone()
            }
            Pat::Literal(literal) => self.literal(*literal, place),
            Pat::Tuple(pats) => Ty::record(
                pats.iter().enumerate().map(|(i, pat)| (tuple_field(i), part(self, *pat))),
            ),
            Pat::Record(fields) => {
                Ty::record(fields.iter().map(|(name, pat)| (name.clone(), part(self, *pat))))
            }
            Pat::Constructor { name, payload } => {
                let payload = payload.iter().map(|pat| part(self, *pat)).collect();
                self.solver.open(Class::Constructors([(name.clone(), payload)].into()), place)
            }
            Pat::Ascribe { pat, ty } => {
                let declared = self.written(*ty);
                parts.push((*pat, declared.clone()));
                declared
            }
        };
        let fits = self.agree(place, ty, &form, Reason::Pattern(value))
            && self.solver.head(ty) != Ty::Error;
        for (pat, ty) in parts {
            if !fits {
                self.poison(&ty);
            }
            with_stack(|| self.destructure(pat, &ty, None));
        }
        self.out.pats.insert(
            pat,
            if fits || matches!(self.at.body[pat], Pat::Ascribe { .. }) { form } else { Ty::Error },
        );
    }
}
