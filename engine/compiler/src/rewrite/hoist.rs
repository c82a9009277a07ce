//! Moves out of a loop the checks, reads and work that are the same in every iteration.
//!
//! A loop may be empty, and then they must not run: a check is weakened to pass in that case, and
//! anything else goes behind a branch. Simplification removes either when the count is known to be
//! positive. Nothing that can fail overtakes something else that can.

use std::mem;

use itertools::{Itertools, izip};
use rustc_hash::FxHashSet;

use super::nature::{self, COSTLY, Roots};
use crate::ir::{Atom, BinaryOp, Body, Builder, Op, Stmt, Substitution, Var};

pub fn checks(builder: &mut Builder, function: &mut Body) -> bool {
    for_counted_loops(builder, function, hoist_checks)
}

/// What is costly, and what that needs. A light `build` stays, to be fused.
pub fn work(builder: &mut Builder, function: &mut Body) -> bool {
    let is_costly = |op: &Op| element_cost(op) >= COSTLY;
    let roots = Roots::new(function);
    for_counted_loops(builder, function, |builder, stmt, count| {
        hoist_values(builder, stmt, count, &roots, is_costly)
    })
}

pub fn everything(builder: &mut Builder, function: &mut Body) -> bool {
    let roots = Roots::new(function);
    let is_wanted = |op: &Op| element_cost(op) > 0;
    for_counted_loops(builder, function, |builder, stmt, count| {
        hoist_values(builder, stmt, count, &roots, is_wanted)
    })
}

/// What computing one scalar of the result costs. For zeros, that's no more than copying them.
fn element_cost(op: &Op) -> usize {
    match op {
        Op::Build { element, .. } => element.stmts.iter().map(|stmt| element_cost(&stmt.op)).sum(),
        Op::Constant(_) => 0,
        Op::Literal(_) => 1,
        _ => nature::cost(op),
    }
}

/// What `hoist` emits goes ahead of the loop.
fn for_counted_loops(
    builder: &mut Builder,
    function: &mut Body,
    mut hoist: impl FnMut(&mut Builder, &mut Stmt, Atom),
) -> bool {
    nature::inside_out(function, &mut |body| {
        if !body.stmts.iter().any(|stmt| nature::repeats(&stmt.op)) {
            return false;
        }
        let size = body.stmts.len();
        builder.begin();
        for mut stmt in mem::take(&mut body.stmts) {
            if let Some((count, _)) = nature::counted(&stmt.op) {
                builder.site = stmt.site.clone();
                hoist(builder, &mut stmt, count);
            }
            builder.push(stmt);
        }
        body.stmts = builder.end(Vec::new(), Vec::new()).stmts;
        body.stmts.len() > size
    })
}

/// For each statement, whether `movable` allows it and it could run before the loop.
fn invariant(body: &Body, movable: impl Fn(&Stmt) -> bool) -> Vec<bool> {
    let mut varying: FxHashSet<Var> = body.params.iter().copied().collect();
    let mut may_have_failed = false;
    let mask = body.stmts.iter().map(|stmt| {
        let can_fail = nature::can_fail(&stmt.op);
        let mut moves =
            movable(stmt) && !nature::has_probe(&stmt.op) && !(can_fail && may_have_failed);
        if moves {
            stmt.for_each_use(&mut |var| {
                moves &= !varying.contains(&var) && !var.ty.is_accumulator()
            });
        }
        if !moves {
            varying.extend(&stmt.results);
            may_have_failed |= can_fail;
        }
        moves
    });
    mask.collect()
}

fn extract(body: &mut Body, mask: Vec<bool>) -> Vec<Stmt> {
    let mut mask = mask.into_iter();
    body.stmts.extract_if(.., |_| mask.next() == Some(true)).collect()
}

fn hoist_checks(builder: &mut Builder, stmt: &mut Stmt, count: Atom) {
    let body = nature::first_body(&mut stmt.op);
    let is_check = |stmt: &Stmt| matches!(stmt.op, Op::Assert { .. });
    if !body.stmts.iter().any(is_check) {
        return;
    }
    for mut check in extract(body, invariant(body, is_check)) {
        if let Op::Assert { condition, .. } = &mut check.op {
            let is_empty = builder.binary(BinaryOp::Le, count, Atom::i64(0));
            *condition = builder.binary(BinaryOp::Or, is_empty, *condition);
        }
        check.after.extend(&stmt.after);
        builder.push(check);
    }
}

fn hoist_values(
    builder: &mut Builder,
    stmt: &mut Stmt,
    count: Atom,
    roots: &Roots,
    is_wanted: impl Fn(&Op) -> bool,
) {
    // An array that each iteration updates must be a new one each time. A view costs nothing.
    let consumed = roots.consumed(std::slice::from_ref(stmt));
    let body = nature::first_body(&mut stmt.op);
    let mut mask = invariant(body, |stmt| {
        !matches!(stmt.op, Op::Open(_) | Op::Opaque(_) | Op::Assert { .. })
            && nature::viewed(stmt).is_none()
            && !stmt.results.iter().any(|result| consumed.contains(result))
    });
    let mut needed = FxHashSet::default();
    let mut overtakes = false;
    for (stmt, moves) in izip!(&body.stmts, &mut mask).rev().filter(|(_, moves)| **moves) {
        let can_fail = nature::can_fail(&stmt.op);
        *moves = is_wanted(&stmt.op)
            || stmt.results.iter().any(|var| needed.contains(var))
            || can_fail && overtakes;
        if *moves {
            stmt.for_each_use(&mut |var| _ = needed.insert(var));
            overtakes |= can_fail;
        }
    }
    let hoisted = extract(body, mask);
    if !hoisted.is_empty() {
        run_unless_empty(builder, hoisted, count, &stmt.after);
    }
}

fn run_unless_empty(builder: &mut Builder, mut stmts: Vec<Stmt>, count: Atom, after: &[Var]) {
    let results = stmts.iter().flat_map(|stmt| stmt.results.iter().copied()).collect_vec();
    let mut names = Substitution::default();
    stmts.iter_mut().for_each(|stmt| builder.rename(stmt, &mut names));
    let then =
        Body { params: Vec::new(), stmts, results: results.iter().map(|var| names[var]).collect() };
    let otherwise = builder
        .body([], |builder, _| results.iter().map(|var| builder.placeholder(var.ty)).collect());
    let op = Op::Branch {
        condition: builder.binary(BinaryOp::Lt, Atom::i64(0), count),
        then,
        otherwise,
    };
    builder.push(Stmt { results, op, after: after.to_vec(), site: builder.site.clone() });
}
