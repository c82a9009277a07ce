//! What the code around a hole asks of its type, before any number there takes a default.

use itertools::Itertools;

use super::solver::{Class, Solver};
use crate::data::Wanted;
use crate::futhark::hir::{ExprId, Name, Prim};
use crate::futhark::infer::Definition;
use crate::futhark::ty::{Ty, is_tuple};

pub(in crate::futhark::infer) fn wanted(at: Definition<'_>) -> Vec<(ExprId, Wanted)> {
    let checker = super::unsettled(at, None);
    let types = at.body.given.keys().filter_map(|&hole| Some((hole, checker.out.exprs.get(hole)?)));
    let small = types.filter(|(_, ty)| !checker.solver.is_too_large(ty));
    small.map(|(hole, ty)| (hole, checker.solver.wanted(ty))).collect()
}

impl Solver {
    fn wanted(&self, ty: &Ty) -> Wanted {
        let field = |name: &Name, ty: &Ty| (name.to_string(), self.wanted(ty));
        let ty = self.head(ty);
        match (&ty, self.state(&ty).map(|open| &open.class)) {
            (Ty::Prim(prim), _) => Wanted::Scalar(vec![prim.name()]),
            (Ty::Array(_, element), _) => Wanted::Array(self.wanted(element).into()),
            (Ty::Record(fields), _) if is_tuple(fields.iter().map(|it| &it.0)) => {
                Wanted::Tuple(fields.iter().map(|it| self.wanted(&it.1)).collect())
            }
            (Ty::Record(fields), _) => {
                let fields = fields.iter().map(|(name, ty)| field(name, ty)).collect();
                Wanted::Record { fields, is_open: false }
            }
            (_, Some(Class::Fields(fields))) => {
                let fields = fields.iter().map(|(name, ty)| field(name, ty)).collect();
                Wanted::Record { fields, is_open: true }
            }
            (_, Some(Class::Prims(prims))) => {
                let widest_first = [Prim::F64, Prim::I64].iter().chain(Prim::ALL).unique();
                let allowed = widest_first.filter(|&&prim| prims.contains(prim));
                Wanted::Scalar(allowed.map(|prim| prim.name()).collect())
            }
            _ => Wanted::Any,
        }
    }
}
