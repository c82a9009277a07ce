//! Moves work into the one arm of a branch that needs it.
//!
//! A lazy value that can't fail is put where it was bound, so that loops and later uses share it.
//! If only one arm turns out to use it, the other would pay for it, and a derivative would multiply
//! its slope, which may be infinite there, by zero.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Body, FunctionId, Op, Stmt, Var};

/// A flat chain of conditionals would otherwise nest as deep as it is long.
const MAX_DEPTH: usize = 64;

/// Where a variable is used.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Place {
    /// Only in this arm of the branch that is this statement of the body.
    Arm {
        stmt: usize,
        arm: usize,
    },
    Body,
}

/// `fallible` holds the functions that can fail. What can fail stays where it is.
pub(super) fn sink(body: &mut Body, fallible: &FxHashSet<FunctionId>) {
    sink_within(body, fallible, MAX_DEPTH);
}

fn sink_within(body: &mut Body, fallible: &FxHashSet<FunctionId>, depth: usize) {
    let Some(depth) = depth.checked_sub(1) else { return };
    if body.stmts.iter().any(|stmt| matches!(stmt.op, Op::Branch { .. })) {
        move_into_arms(body, fallible);
    }
    for nested in body.stmts.iter_mut().flat_map(|stmt| stmt.op.bodies_mut()) {
        sink_within(nested, fallible, depth);
    }
}

fn move_into_arms(body: &mut Body, fallible: &FxHashSet<FunctionId>) {
    let mut uses = Uses::default();
    body.results.iter().filter_map(|atom| atom.as_var()).for_each(|var| uses.add(var, Place::Body));
    let mut placed = FxHashMap::<Place, Vec<Stmt>>::default();
    let mut kept = Vec::new();
    for (position, stmt) in std::mem::take(&mut body.stmts).into_iter().enumerate().rev() {
        match if can_fail(&stmt, fallible) { Some(Place::Body) } else { uses.place_for(&stmt) } {
            None => {}
            Some(Place::Body) => {
                uses.add_kept(&stmt, position);
                kept.push((position, stmt));
            }
            Some(arm) => {
                stmt.for_each_use(&mut |var| uses.add(var, arm));
                placed.entry(arm).or_default().push(stmt);
            }
        }
    }
    for (position, mut stmt) in kept.into_iter().rev() {
        for (arm, nested) in stmt.op.bodies_mut().enumerate() {
            let moved = placed.remove(&Place::Arm { stmt: position, arm }).unwrap_or_default();
            nested.stmts.splice(0..0, moved.into_iter().rev());
        }
        body.stmts.push(stmt);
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

#[derive(Default)]
struct Uses(FxHashMap<Var, Place>);

impl Uses {
    fn add(&mut self, var: Var, place: Place) {
        self.0.entry(var).and_modify(|known| *known = known.joined(place)).or_insert(place);
    }

    fn add_kept(&mut self, stmt: &Stmt, position: usize) {
        let Op::Branch { condition, .. } = stmt.op else {
            return stmt.for_each_use(&mut |var| self.add(var, Place::Body));
        };
        for var in stmt.after.iter().copied().chain(condition.as_var()) {
            self.add(var, Place::Body);
        }
        for (arm, body) in stmt.op.bodies().enumerate() {
            body.for_each_use(&mut |var| self.add(var, Place::Arm { stmt: position, arm }));
        }
    }

    /// `None` if nothing uses it.
    fn place_for(&self, stmt: &Stmt) -> Option<Place> {
        stmt.results.iter().filter_map(|var| self.0.get(var).copied()).reduce(Place::joined)
    }
}

impl Place {
    fn joined(self, other: Place) -> Place {
        if self == other { self } else { Place::Body }
    }
}
