//! Moves work into the one arm of a branch that needs it.
//!
//! A lazy value that can't fail is put where it was bound, so that loops and later uses share it.
//! If only one arm turns out to use it, the other would pay for it.

use compiler::ir::{Body, FunctionId, Op, Stmt, Var};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Lowerer;

/// A flat chain of conditionals would otherwise nest as deep as it is long.
const MAX_DEPTH: usize = 64;

/// An arm of the branch that is this statement of the body.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Arm {
    stmt: usize,
    arm: usize,
}

/// Where a variable is used.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Arm(Arm),
    Body,
}

struct Sinker<'a> {
    /// The functions that can fail. What can fail stays where it is.
    fallible: &'a FxHashSet<FunctionId>,
}

impl Lowerer<'_> {
    pub(super) fn sink(&self, body: &mut Body) {
        Sinker { fallible: &self.outlines.fallible }.within(body, MAX_DEPTH);
    }
}

impl Sinker<'_> {
    fn within(&self, body: &mut Body, depth: usize) {
        let Some(depth) = depth.checked_sub(1) else { return };
        if body.stmts.iter().any(|stmt| matches!(stmt.op, Op::Branch { .. })) {
            self.move_into_arms(body);
        }
        for nested in body.stmts.iter_mut().flat_map(|stmt| stmt.op.bodies_mut()) {
            self.within(nested, depth);
        }
    }

    fn move_into_arms(&self, body: &mut Body) {
        let mut uses = Uses::of_results_in(body);
        body.results
            .iter()
            .filter_map(|atom| atom.as_var())
            .for_each(|var| uses.add(var, Place::Body));
        let mut placed = FxHashMap::<Arm, Vec<Stmt>>::default();
        let mut kept = Vec::new();
        for (position, stmt) in std::mem::take(&mut body.stmts).into_iter().enumerate().rev() {
            let place = if can_fail(&stmt, self.fallible) {
                Some(Place::Body)
            } else {
                uses.place_for(&stmt)
            };
            match place {
                None => {}
                Some(Place::Arm(arm)) => {
                    stmt.for_each_use(&mut |var| uses.add(var, Place::Arm(arm)));
                    placed.entry(arm).or_default().push(stmt);
                }
                Some(Place::Body) => {
                    uses.add_kept(&stmt, position);
                    kept.push((position, stmt));
                }
            }
        }
        for (position, mut stmt) in kept.into_iter().rev() {
            for (arm, nested) in stmt.op.bodies_mut().enumerate() {
                let moved = placed.remove(&Arm { stmt: position, arm }).unwrap_or_default();
                nested.stmts.splice(0..0, moved.into_iter().rev());
            }
            body.stmts.push(stmt);
        }
    }
}

fn can_fail(stmt: &Stmt, fallible: &FxHashSet<FunctionId>) -> bool {
    let mut can_fail = false;
    stmt.for_each_stmt(&mut |stmt| {
        can_fail |= match &stmt.op {
            Op::Call { function, .. } => fallible.contains(function),
            op => matches!(op, Op::Assert { .. } | Op::Probe { .. }),
        }
    });
    can_fail
}

/// Where each result of a body's own statements is used, if anywhere so far.
struct Uses(FxHashMap<Var, Option<Place>>);

impl Uses {
    fn of_results_in(body: &Body) -> Uses {
        Uses(body.stmts.iter().flat_map(|stmt| &stmt.results).map(|&var| (var, None)).collect())
    }

    fn add(&mut self, var: Var, place: Place) {
        match self.0.get_mut(&var) {
            Some(Some(known)) => *known = known.join(place),
            Some(unused) => *unused = Some(place),
            None => {}
        }
    }

    fn add_kept(&mut self, stmt: &Stmt, position: usize) {
        let Op::Branch { condition, .. } = stmt.op else {
            return stmt.for_each_use(&mut |var| self.add(var, Place::Body));
        };
        for var in stmt.after.iter().copied().chain(condition.as_var()) {
            self.add(var, Place::Body);
        }
        for (arm, body) in stmt.op.bodies().enumerate() {
            let place = Place::Arm(Arm { stmt: position, arm });
            body.for_each_use(&mut |var| self.add(var, place));
        }
    }

    /// `None` if nothing uses it.
    fn place_for(&self, stmt: &Stmt) -> Option<Place> {
        stmt.results.iter().filter_map(|var| *self.0.get(var)?).reduce(Place::join)
    }
}

impl Place {
    fn join(self, other: Place) -> Place {
        if self == other { self } else { Place::Body }
    }
}
