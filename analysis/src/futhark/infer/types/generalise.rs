//! Under Futhark 0.25, the types that a local function leaves open become its parameters.

use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::Checker;
use super::solver::Class;
use crate::futhark::hir::Liftedness;
use crate::futhark::infer::naming::Namer;
use crate::futhark::ty::{Param, Ty, Var, VarId};

impl Checker<'_> {
    /// Takes the function's type, and how many open types there were before it.
    pub(super) fn generalise(&mut self, ty: &Ty, earlier: usize) -> Vec<Param> {
        // A later use may still settle a record or a sum, and with it the types of its parts.
        let mut held = FxHashSet::default();
        for open in self.solver.since(earlier).filter_map(|ty| self.solver.state(&ty)) {
            held.extend(open.class.parts().into_iter().flat_map(|part| self.open_parts(part)));
        }
        let free =
            self.open_parts(ty).into_iter().filter(|it| !held.contains(it)).filter_map(|ty| {
                let open = self.solver.state(&ty)?;
                let is_free = matches!(open.class, Class::Any) && !open.needs_equality;
                (is_free && open.depth > self.solver.depth).then_some((ty, open.limit))
            });
        let free: Vec<_> = free.collect();
        let mut namer = self.namer.take();
        let param = |(ty, limit): (Ty, Liftedness)| {
            let var = self
                .type_variable(namer.get_or_insert_with(|| Namer::new(self.at)), &["t", "u", "w"]);
            self.solver.force(&ty, Ty::Param(var.clone(), limit));
            Param::Type(var, limit)
        };
        let params = free.into_iter().map(param).collect();
        self.namer = namer;
        params
    }

    /// An inferred type parameter, of the definition or of a local function.
    pub(super) fn type_variable(&mut self, namer: &mut Namer, letters: &[&str]) -> Var {
        self.out.type_variables += 1;
        Var { id: VarId::Fresh(self.out.type_variables - 1), name: namer.take(letters) }
    }

    pub(super) fn open_parts(&self, ty: &Ty) -> IndexSet<Ty> {
        let mut parts = IndexSet::new();
        self.solver.resolve(ty).any(&mut |part| {
            parts.extend(matches!(part, Ty::Open(_)).then(|| part.clone()));
            false
        });
        parts
    }
}
