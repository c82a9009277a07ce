//! Moves work into the one arm of a branch that needs it.
//!
//! A lazy value that can't fail is put where it was bound, so that loops and later uses share it.
//! If only one arm turns out to use it, the other would pay for it, and a derivative would multiply
//! its slope, which may be infinite there, by zero. For that reason, code that is to be
//! differentiated also copies work that several arms need into each of them.

use compiler::ir::{Body, FunctionId, Op, Stmt, Substitution, Var};
use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Lowerer;

/// A flat chain of conditionals would otherwise nest as deep as it is long.
const MAX_DEPTH: usize = 64;

/// How many statements may be copied, in all.
pub(super) const MOST_COPIES: usize = 2000;

/// An arm of the branch that is this statement of the body.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Arm {
    stmt: usize,
    arm: usize,
}

/// Where a variable is used.
#[derive(Clone)]
enum Place {
    Arms(IndexSet<Arm>),
    Body,
}

struct Sinker<'a> {
    /// The functions that can fail. What can fail stays where it is.
    fallible: &'a FxHashSet<FunctionId>,
    spare_copies: &'a mut usize,
}

impl Lowerer<'_> {
    pub(super) fn sink(&mut self, body: &mut Body) {
        let before = self.spare_copies;
        Sinker { fallible: &self.outlines.fallible, spare_copies: &mut self.spare_copies }
            .within(body, MAX_DEPTH);
        if self.spare_copies < before {
            // The copies need names of their own.
            self.b.begin();
            let results = self.b.inline_with(body, &mut Substitution::default());
            *body = self.b.end(std::mem::take(&mut body.params), results);
        }
    }
}

impl Sinker<'_> {
    fn within(&mut self, body: &mut Body, depth: usize) {
        let Some(depth) = depth.checked_sub(1) else { return };
        if body.stmts.iter().any(|stmt| matches!(stmt.op, Op::Branch { .. })) {
            self.move_into_arms(body);
        }
        for nested in body.stmts.iter_mut().flat_map(|stmt| stmt.op.bodies_mut()) {
            self.within(nested, depth);
        }
    }

    fn move_into_arms(&mut self, body: &mut Body) {
        let mut uses = Uses::of_results_in(body);
        body.results
            .iter()
            .filter_map(|atom| atom.as_var())
            .for_each(|var| uses.add(var, &Place::Body));
        let mut placed = FxHashMap::<Arm, Vec<Stmt>>::default();
        let mut kept = Vec::new();
        for (position, stmt) in std::mem::take(&mut body.stmts).into_iter().enumerate().rev() {
            let place = if can_fail(&stmt, self.fallible) {
                Some(Place::Body)
            } else {
                uses.place_for(&stmt)
            };
            match &place {
                None => {}
                Some(place @ Place::Arms(arms)) if self.affords(&stmt, arms.len() - 1) => {
                    stmt.for_each_use(&mut |var| uses.add(var, place));
                    // The last arm has the statement itself, which may hold all the deeper ones.
                    for (&arm, stmt) in arms.iter().zip(std::iter::repeat_n(stmt, arms.len())) {
                        placed.entry(arm).or_default().push(stmt);
                    }
                }
                Some(_) => {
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

    /// A call isn't copied, as a chain of functions that each did so would take exponential time.
    fn affords(&mut self, stmt: &Stmt, copies: usize) -> bool {
        let mut size = 0;
        stmt.for_each_stmt(&mut |inner| {
            size += if matches!(inner.op, Op::Call { .. }) { MOST_COPIES + 1 } else { 1 }
        });
        self.spare_copies.checked_sub(size * copies).map(|left| *self.spare_copies = left).is_some()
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

    fn add(&mut self, var: Var, place: &Place) {
        match self.0.get_mut(&var) {
            Some(Some(known)) => known.join(place),
            Some(unused) => *unused = Some(place.clone()),
            None => {}
        }
    }

    fn add_kept(&mut self, stmt: &Stmt, position: usize) {
        let Op::Branch { condition, .. } = stmt.op else {
            return stmt.for_each_use(&mut |var| self.add(var, &Place::Body));
        };
        for var in stmt.after.iter().copied().chain(condition.as_var()) {
            self.add(var, &Place::Body);
        }
        for (arm, body) in stmt.op.bodies().enumerate() {
            let place = Place::Arms([Arm { stmt: position, arm }].into());
            body.for_each_use(&mut |var| self.add(var, &place));
        }
    }

    /// `None` if nothing uses it.
    fn place_for(&self, stmt: &Stmt) -> Option<Place> {
        let mut places = stmt.results.iter().filter_map(|var| self.0.get(var)?.as_ref());
        let mut place = places.next()?.clone();
        places.for_each(|other| place.join(other));
        Some(place)
    }
}

impl Place {
    /// What both arms of a branch need is needed anyway.
    fn join(&mut self, other: &Place) {
        let opposite = |it: &Arm| Arm { arm: 1 - it.arm, ..*it };
        match (&mut *self, other) {
            (Place::Arms(own), Place::Arms(more))
                if !more.iter().any(|it| own.contains(&opposite(it))) =>
            {
                own.extend(more)
            }
            _ => *self = Place::Body,
        }
    }
}
