//! The checks that follow inference: each reads one definition's HIR and types.

mod consumption;
mod coverage;
mod entry;
mod literals;
mod recursion;
mod unused;

use rustc_hash::FxHashSet;

use super::hir::{self, BindingId, Body, DefId, Function, Root, Spans};
use super::infer::{self, Inference};
use super::ty::Unique;
use crate::{Db, Diagnostic};

/// Only a definition with something to report reads its spans, so the rest survive any edit elsewhere.
#[salsa::tracked(returns(clone))]
pub fn diagnostics(db: &dyn Db, def: DefId) -> Vec<Diagnostic> {
    let cx = Context::new(db, def);
    let passes = [
        consumption::check,
        coverage::check,
        entry::check,
        literals::check,
        recursion::check,
        unused::check,
    ];
    passes.into_iter().flat_map(|check| check(cx)).collect()
}

/// The parts of a function's result that alias nothing its caller can still see.
pub fn inferred_unique(db: &dyn Db, def: DefId) -> Unique {
    consumption::analyse(db, def).unique.clone()
}

/// The variables that an update, a call or a loop consumes, directly or through an alias.
pub fn consumed(db: &dyn Db, def: DefId) -> &FxHashSet<BindingId> {
    &consumption::analyse(db, def).consumed
}

/// What every check reads.
#[derive(Clone, Copy)]
struct Context<'db> {
    db: &'db dyn Db,
    def: DefId,
    body: &'db Body,
    types: &'db Inference,
}

impl<'db> Context<'db> {
    fn new(db: &'db dyn Db, def: DefId) -> Self {
        Self { db, def, body: hir::body(db, def), types: infer::infer(db, def) }
    }

    fn spans(self) -> Spans<'db> {
        hir::spans(self.db, self.def)
    }

    fn text(self) -> &'db str {
        self.def.file(self.db).text(self.db)
    }

    /// The definition's own function, unless it's a type or a spec.
    fn root(self) -> Option<&'db Function> {
        match &self.body.root {
            Root::Value { function, .. } => Some(function),
            Root::ValueSpec { .. } | Root::Type { .. } => None,
        }
    }
}
