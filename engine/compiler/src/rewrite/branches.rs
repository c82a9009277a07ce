//! Moves work into the arms of branches: a test of which arm was taken, and what only one arm needs.

use std::mem;

use itertools::{Itertools, izip};
use rustc_hash::FxHashMap;

use super::nature;
use crate::ir::{Atom, Body, Builder, Op, Scalar, Stmt, Substitution, Var};

/// The most statements between two branches that are joined, and the most that joining may repeat.
const REPEATED: usize = 16;
/// Less work than this isn't worth putting behind a condition, which lanes pay for.
const WORTH_SKIPPING: usize = 8;
/// How deep work sinks, so that a long `else if` chain stays linear.
const DEEPEST: usize = 16;

/// Puts a branch in both arms of an earlier one, if an arm decides it. That is how a `match` on a
/// sum that was just made comes to pass on no payload that isn't there.
pub fn thread(builder: &mut Builder, function: &mut Body) -> bool {
    nature::inside_out(function, &mut |body| {
        if body.stmts.iter().filter(|stmt| is_branch(stmt)).count() < 2 {
            return false;
        }
        let size = body.stmts.len();
        // Where the last branch is, if only a little arithmetic has followed it.
        let mut open = None;
        for stmt in mem::take(&mut body.stmts) {
            let (position, is_second) = (body.stmts.len(), is_branch(&stmt));
            let is_slight = stmt.op.is_arithmetic() || matches!(stmt.op, Op::Copy(_));
            body.stmts.push(stmt);
            open = match open.filter(|first| position - first <= REPEATED) {
                Some(first) if is_second && decides(&body.stmts[first..]) => {
                    let joined = join(builder, body.stmts.split_off(first));
                    body.stmts.push(joined);
                    None
                }
                _ if is_second => Some(position),
                first => first.filter(|_| is_slight),
            };
        }
        body.stmts.len() < size
    })
}

fn is_branch(stmt: &Stmt) -> bool {
    matches!(stmt.op, Op::Branch { .. })
}

/// Whether the first of these statements tells enough of the last for little of that to be repeated.
fn decides(stmts: &[Stmt]) -> bool {
    let [first, between @ .., second] = stmts else { return false };
    let (Op::Branch { condition: earlier, .. }, Op::Branch { condition, then, otherwise }) =
        (&first.op, &second.op)
    else {
        return false;
    };
    let outcomes = izip!(first.op.bodies(), [true, false]).map(|(arm, holds)| {
        let results = izip!(&first.results, &arm.results);
        let mut known: FxHashMap<Atom, Scalar> =
            results.filter_map(|(&var, value)| Some((var.into(), value.as_const()?))).collect();
        known.insert(*earlier, Scalar::from_bool(holds));
        for stmt in between {
            let value = |atom: Atom| atom.as_const().or_else(|| known.get(&atom).copied());
            let result = match stmt.op {
                Op::Unary(op, a) => value(a).map(|a| op.apply(a)),
                Op::Binary(op, a, b) => value(a).zip(value(b)).map(|(a, b)| op.apply(a, b)),
                _ => None,
            };
            known.extend(result.map(|result| (stmt.results[0].into(), result)));
        }
        known.get(condition).map(|it| it.to_bool())
    });
    match outcomes.collect_vec()[..] {
        [Some(a), Some(b)] if a != b => true,
        [Some(holds), _] | [_, Some(holds)] => {
            nature::size(if holds { then } else { otherwise }) <= REPEATED
        }
        _ => false,
    }
}

/// One branch that gives the results of all these statements.
fn join(builder: &mut Builder, mut stmts: Vec<Stmt>) -> Stmt {
    let results = stmts.iter().flat_map(|stmt| stmt.results.iter().copied()).collect_vec();
    let mut first = stmts.remove(0);
    for arm in first.op.bodies_mut() {
        let mut names: Substitution =
            izip!(first.results.iter().copied(), mem::take(&mut arm.results)).collect();
        for mut stmt in stmts.iter().cloned() {
            builder.rename(&mut stmt, &mut names);
            arm.stmts.push(stmt);
        }
        arm.results = results.iter().map(|result| names[result]).collect();
    }
    Stmt { results, ..first }
}

/// The position of a branch, and one of its arms.
type Arm = (usize, usize);

/// Computes in an arm what nothing else needs.
pub fn sink(function: &mut Body) -> bool {
    sink_in(function, DEEPEST)
}

fn sink_in(body: &mut Body, depth: usize) -> bool {
    let changed = body.stmts.iter().any(is_branch) && sink_here(body);
    let nested = body.stmts.iter_mut().flat_map(|stmt| stmt.op.bodies_mut()).filter(|_| depth > 0);
    nested.fold(changed, |changed, nested| sink_in(nested, depth - 1) | changed)
}

fn sink_here(body: &mut Body) -> bool {
    let homes = homes(body);
    let mut costs: FxHashMap<Arm, usize> = FxHashMap::default();
    for (stmt, arm) in izip!(&body.stmts, &homes).filter_map(|(stmt, arm)| Some((stmt, (*arm)?))) {
        *costs.entry(arm).or_default() += nature::cost(&stmt.op);
    }
    let size = body.stmts.len();
    let mut sunk: FxHashMap<Arm, Vec<Stmt>> = FxHashMap::default();
    for (position, mut stmt, home) in izip!(0.., mem::take(&mut body.stmts), homes) {
        for (side, arm) in stmt.op.bodies_mut().enumerate() {
            arm.stmts.splice(..0, sunk.remove(&(position, side)).into_iter().flatten());
        }
        match home.filter(|arm| costs[arm] >= WORTH_SKIPPING) {
            Some(arm) => sunk.entry(arm).or_default().push(stmt),
            None => body.stmts.push(stmt),
        }
    }
    body.stmts.len() < size
}

/// For each statement, the one arm that needs it, if it may wait until then.
fn homes(body: &Body) -> Vec<Option<Arm>> {
    let mut users: FxHashMap<Var, Option<Arm>> = FxHashMap::default();
    users.extend(body.results.iter().filter_map(|result| Some((result.as_var()?, None))));
    let (mut homes, mut next_update) = (vec![None; body.stmts.len()], usize::MAX);
    for (position, stmt) in body.stmts.iter().enumerate().rev() {
        let wanted = stmt.results.iter().filter_map(|result| users.get(result).copied());
        let home = { wanted }.all_equal_value().ok().flatten().filter(|arm| {
            stmt.op.is_arithmetic() || (arm.0 <= next_update && may_be_skipped(stmt))
        });
        let mut note = |var: Var, arm: Option<Arm>| {
            users.entry(var).and_modify(|it| *it = it.filter(|_| *it == arm)).or_insert(arm);
        };
        if let (None, Op::Branch { condition, .. }) = (home, &stmt.op) {
            stmt.after.iter().copied().chain(condition.as_var()).for_each(|var| note(var, None));
            for (side, arm) in stmt.op.bodies().enumerate() {
                arm.for_each_use(&mut |var| note(var, Some((position, side))));
            }
        } else {
            stmt.for_each_use(&mut |var| note(var, home));
        }
        stmt.for_each_stmt(&mut |inner| {
            nature::for_each_consumed(&inner.op, &mut |_| next_update = position);
        });
        homes[position] = home;
    }
    homes
}

fn may_be_skipped(stmt: &Stmt) -> bool {
    let mut is_pure = !nature::can_fail(&stmt.op)
        && !nature::has_probe(&stmt.op)
        && !matches!(stmt.op, Op::Opaque(_) | Op::Open(_) | Op::Assert { .. });
    stmt.for_each_use(&mut |var| is_pure &= !var.ty.is_accumulator());
    is_pure
}
