//! Type inference for one definition, in two passes: types without sizes, then sizes.

mod limits;
mod naming;
mod phrase;
mod problem;
mod reason;
mod repair;
mod sizes;
mod tables;
mod types;
mod versions;
mod written;

use reason::Reason;
use repair::Trial;
pub use tables::{Bound, Inference};
use versions::Leniency;
pub use versions::explained;

use super::flow;
use super::hir::{self, Body, DefId, Liftedness, Root, TypeParam};
use super::modules::Global;
use super::ty::{Arrow, Param, Scheme, Size, Ty, TypeDef, Unique, Var};
use crate::{Db, Diagnostic};

/// Each fix that is tried checks the definition again, so only so many are.
const MAX_TRIALS: usize = 16;

/// The type of everything in a definition.
#[salsa::tracked]
pub fn infer(db: &dyn Db, def: DefId) -> Inference {
    versions::infer(Definition::new(db, def))
}

/// What uses of a value or a spec see. While it stays the same, they aren't checked again.
#[salsa::tracked]
pub fn signature(db: &dyn Db, def: DefId) -> Scheme {
    let damage = hir::damage(db, def);
    let has_written_type = matches!(&hir::body(db, def).root, Root::Value { function, .. } if function.result.is_some());
    if damage.in_heading || damage.any() && !has_written_type {
        return Scheme::error();
    }
    // Old code gets one error, at its cause, and none where it's used.
    let older = infer(db, def).has_errors().then(|| versions::older(db, def)).flatten();
    let mut scheme = older.map_or(infer(db, def), |it| &it.inference).scheme.canonical();
    if let Root::Value { function, .. } = &hir::body(db, def).root
        && function.result.is_none()
    {
        scheme.ty =
            with_unique_result(&scheme.ty, function.params.len(), flow::inferred_unique(db, def));
    }
    scheme
}

fn with_unique_result(ty: &Ty, params: usize, unique: Unique) -> Ty {
    match (ty, params) {
        (Ty::Function(arrow), 1) => Arrow { unique, ..Arrow::clone(arrow) }.into(),
        (Ty::Function(arrow), 2..) => Arrow {
            result: with_unique_result(&arrow.result, params - 1, unique),
            ..Arrow::clone(arrow)
        }
        .into(),
        _ => ty.clone(),
    }
}

/// What an abbreviation, a type spec or a refinement means.
#[salsa::tracked]
pub fn type_definition(db: &dyn Db, def: DefId) -> TypeDef {
    if hir::damage(db, def).any() {
        return TypeDef::error();
    }
    let Root::Type { definition, .. } = hir::body(db, def).root else { return TypeDef::error() };
    let inference = infer(db, def);
    TypeDef {
        liftedness: inference.liftedness,
        scheme: inference.scheme.canonical(),
        is_abstract: definition.is_none(),
    }
}

pub fn diagnostics(db: &dyn Db, def: DefId) -> Vec<Diagnostic> {
    let inference = infer(db, def);
    let at = Definition { leniency: inference.leniency, ..Definition::new(db, def) };
    let mut trials = 0..MAX_TRIALS;
    let mut helps = |trial: &Trial| {
        trials.next().is_some()
            && run(at, Some(trial)).errors().count() < inference.errors().count()
    };
    // A size that is bound twice is reported as that, and not as unused too.
    let has_faults = hir::spans(db, def).faults().next().is_some();
    let problems =
        inference.problems.iter().filter(|problem| !has_faults || problem.code != "unused-size");
    problems.map(|problem| problem.render(db, def, &mut helps)).collect()
}

/// What the code around each typed hole asks of it.
pub(super) fn wanted(db: &dyn Db, def: DefId) -> Vec<(hir::ExprId, crate::data::Wanted)> {
    types::wanted(Definition { leniency: infer(db, def).leniency, ..Definition::new(db, def) })
}

/// Whether a value of the `general` scheme can be used as one of the `specific`.
pub fn instance_of(general: &Scheme, specific: &Scheme) -> bool {
    types::type_args(general, specific)
        .is_some_and(|types| sizes::sizes_fit(general, &types, specific))
}

/// Whether two abbreviations take the same parameters, and make the same type of them.
pub fn same_definition(a: &TypeDef, b: &TypeDef) -> bool {
    let (a, b) = (as_function(&a.scheme), as_function(&b.scheme));
    instance_of(&a, &b) && instance_of(&b, &a)
}

/// An abbreviation as the type of a function from its parameters, which pins them in their order.
fn as_function(scheme: &Scheme) -> Scheme {
    let witness = |param: &Param| match param {
        Param::Type(var, liftedness) => Ty::Param(var.clone(), *liftedness),
        Param::Size(var) => Ty::array(Size::var(var.clone()), Ty::tuple([])),
    };
    let lifted = |param: &Param| match param {
        Param::Type(var, _) => Param::Type(var.clone(), Liftedness::Lifted),
        Param::Size(_) => param.clone(),
    };
    let (param, exists) = (Ty::tuple(scheme.params.iter().map(witness)), scheme.exists.clone());
    let arrow = Arrow {
        name: None,
        param,
        consumes: false,
        exists,
        result: scheme.ty.clone(),
        unique: Unique::No,
    };
    Scheme {
        params: scheme.params.iter().map(lifted).collect(),
        exists: Vec::new(),
        ty: arrow.into(),
    }
}

fn run(at: Definition<'_>, trial: Option<&Trial>) -> Inference {
    Inference { leniency: at.leniency, ..sizes::infer(at, &types::infer(at, trial), trial) }
}

/// The definition being checked.
#[derive(Clone, Copy)]
struct Definition<'a> {
    db: &'a dyn Db,
    def: DefId,
    body: &'a Body,
    leniency: Leniency,
}

impl<'a> Definition<'a> {
    fn new(db: &'a dyn Db, def: DefId) -> Self {
        Self { db, def, body: hir::body(db, def), leniency: Leniency::None }
    }

    /// What a function that has no text says of an argument that doesn't fit.
    fn complaint(self, reason: Reason) -> Option<&'a str> {
        let Reason::Argument { function, index, .. } = reason else { return None };
        Some(self.body.given.get(&function)?.complaints.get(index)?)
    }

    fn is_itself(self, global: Global) -> bool {
        global.def(self.db) == self.def
    }

    fn params(self, params: &[TypeParam]) -> Vec<Param> {
        let param = |param: &TypeParam| match *param {
            TypeParam::Size(binding) => Param::Size(Var::local(self.body, binding)),
            TypeParam::Type(binding, liftedness) => {
                Param::Type(Var::local(self.body, binding), liftedness)
            }
        };
        params.iter().map(param).collect()
    }
}
