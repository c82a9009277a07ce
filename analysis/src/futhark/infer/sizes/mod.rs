//! The second pass: the sizes in every type of one definition, and how each gets its value.

mod arithmetic;
mod branches;
mod calls;
mod causality;
mod exprs;
mod fixes;
mod functions;
mod hide;
mod loops;
mod messages;
mod paths;
mod roots;
mod solver;
mod terms;
mod unify;

pub(super) use roots::sizes_fit;
use rustc_hash::FxHashMap;
use solver::{SizeSlot, Solver, Time};

use super::naming::Namer;
use super::problem::{Place, Problem};
use super::reason::Reason;
use super::tables::{Bound, Inference};
use super::types::Skeletons;
use super::written::{self, Context};
use super::{Definition, Trial};
use crate::futhark::hir::{BindingId, ExprId, Name, TypeExprId};
use crate::futhark::ty::{Fold, Origin, Scheme, Size, Ty, Var};

/// A recursive definition is checked against its own last signature until that stops changing,
/// which takes more rounds than this only if the recursion has no way out.
const ROUNDS: usize = 6;

struct Checker<'a> {
    at: Definition<'a>,
    trial: Option<&'a Trial>,
    skeletons: &'a Skeletons,
    /// What recursive calls take the definition to be. At first, they're free.
    assumed: Option<&'a Scheme>,
    solver: Solver,
    out: Inference,
    /// When the innermost function body or loop body began.
    scope: Time,
    /// What each `let`-bound integer is, for explaining a mismatch.
    definitions: FxHashMap<BindingId, Size>,
    /// Worded at the end, when inferred size parameters have their names.
    mismatches: Vec<messages::Mismatch>,
    namer: Namer,
}

pub(super) fn infer(at: Definition<'_>, skeletons: &Skeletons, trial: Option<&Trial>) -> Inference {
    if skeletons.is_abandoned {
        return Inference::new(skeletons.problems.clone());
    }
    let run = |assumed: Option<&Scheme>| {
        let checker = Checker {
            at,
            trial,
            skeletons,
            assumed,
            solver: Solver::new(skeletons.type_variables as usize, skeletons.tainted),
            out: Inference::new(skeletons.problems.clone()),
            scope: 0,
            definitions: FxHashMap::default(),
            mismatches: Vec::new(),
            namer: Namer::new(at),
        };
        checker.root()
    };
    let mut inference = run(None);
    for _ in (1..ROUNDS).filter(|_| at.body.is_recursive) {
        let assumed = inference.scheme.canonical();
        inference = run(Some(&assumed));
        if inference.scheme.canonical() == assumed {
            break;
        }
    }
    inference
}

impl Checker<'_> {
    fn skeleton(&self, expr: ExprId) -> Ty {
        self.skeletons.exprs.get(expr).cloned().unwrap_or(Ty::Error)
    }

    /// Whether the sizes agree. If they don't, that will be reported.
    fn agree(&mut self, place: Place, expected: &Ty, found: &Ty, reason: Reason) -> bool {
        let repaired = self.as_repaired(place, found);
        let found = repaired.as_ref().unwrap_or(found);
        let Err(clash) = self.solver.unify(expected, found) else { return true };
        let (expected, found) = (self.solver.ty(expected), self.solver.ty(found));
        self.mismatches.push(messages::Mismatch { place, expected, found, reason, clash });
        self.solver.tainted = true;
        false
    }

    fn conform(&mut self, expr: ExprId, expected: &Ty, found: &Ty, reason: Reason) -> bool {
        self.agree(Place::Expr(self.at.tail(expr)), expected, found, reason)
    }

    fn report(&mut self, problem: Problem) {
        self.solver.tainted = true;
        self.out.problems.push(problem);
    }

    /// A size that is known only once `maker` has run, and is named after it.
    fn unknown(&mut self, maker: ExprId) -> Var {
        let siblings =
            self.out.bound(maker).iter().filter(|bound| !matches!(bound, Bound::Value(_))).count();
        self.unknown_named(
            format!("<{}>{}", self.at.phrase(maker), "'".repeat(siblings)).into(),
            maker,
        )
    }

    fn unknown_named(&mut self, name: Name, maker: ExprId) -> Var {
        let slot = SizeSlot::Unknown { maker, born: self.solver.tick(), scope: self.scope };
        self.solver.variable(name, slot)
    }

    /// An unknown size of the value of `expr`.
    fn unknown_shape(&mut self, expr: ExprId) -> Size {
        let var = self.unknown(expr);
        self.record(expr, Bound::Shape(var.clone()));
        Size::var(var).with_origin(Some(Origin::Made(expr)))
    }

    fn record(&mut self, expr: ExprId, bound: Bound) {
        self.out.bound.entry(expr).or_default().push(bound);
    }

    /// A written type, whose blanks are to be inferred.
    fn written(&mut self, id: TypeExprId) -> Ty {
        let written = written::translate(self, id);
        self.out.written.insert(id, written.unique.clone());
        written::fill_blanks(&written, || self.solver.open_size())
    }
}

impl<'a> Context<'a> for Checker<'a> {
    fn definition(&self) -> Definition<'a> {
        self.at
    }

    fn written_size(&mut self, expr: ExprId) -> Option<Size> {
        if self.infer(expr) == Ty::I64 { self.term(expr) } else { Some(Size::any()) }
    }

    fn fresh(&mut self, name: &Name) -> Var {
        self.solver.rigid(&if name.is_empty() { "k".into() } else { name.clone() })
    }

    fn declare(&mut self, binding: BindingId, ty: Ty) {
        self.solver.enter_scope(binding);
        self.out.bindings.insert(binding, ty);
    }

    /// The first pass has reported it.
    fn malformed(&mut self, _: Problem) {}
}
