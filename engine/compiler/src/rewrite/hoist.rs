//! Moves out of a loop the checks, reads and work that are the same in every iteration.
//!
//! A loop may be empty, and then they must not run: a check is weakened to pass in that case, and
//! anything else goes behind a branch. Simplification removes either when the count is known to be
//! positive. Nothing that can fail overtakes something else that can.

use std::mem;

use itertools::{Itertools, izip};
use rustc_hash::FxHashSet;

use super::nature::{self, COSTLY, Roots};
use crate::ir::{Atom, BinaryOp, Body, Builder, LoopForm, Op, Stmt, Substitution, UnaryOp, Var};

pub fn checks(builder: &mut Builder, function: &mut Body) -> bool {
    for_loops(builder, function, hoist_checks)
}

/// What is costly, and what that needs. A light `build` stays, to be fused.
pub fn work(builder: &mut Builder, function: &mut Body) -> bool {
    let roots = Roots::new(function);
    for_loops(builder, function, |builder, stmt| hoist_values(builder, stmt, &roots, COSTLY))
}

pub fn everything(builder: &mut Builder, function: &mut Body) -> bool {
    let roots = Roots::new(function);
    for_loops(builder, function, |builder, stmt| hoist_values(builder, stmt, &roots, 1))
}

/// What `hoist` emits goes ahead of the loop.
fn for_loops(
    builder: &mut Builder,
    function: &mut Body,
    mut hoist: impl FnMut(&mut Builder, &mut Stmt),
) -> bool {
    nature::inside_out(function, &mut |body| {
        if !body.stmts.iter().any(|stmt| nature::repeats(&stmt.op)) {
            return false;
        }
        let size = body.stmts.len();
        builder.begin();
        for mut stmt in mem::take(&mut body.stmts) {
            hoist_from_test(builder, &mut stmt);
            if can_foresee(&stmt.op) {
                builder.site = stmt.site.clone();
                hoist(builder, &mut stmt);
            }
            builder.push(stmt);
        }
        body.stmts = builder.end(Vec::new(), Vec::new()).stmts;
        body.stmts.len() > size
    })
}

/// A `while` loop's test runs at least once, so what is invariant there needs no guard.
fn hoist_from_test(builder: &mut Builder, stmt: &mut Stmt) {
    let Op::Loop { form: LoopForm::While(test), .. } = &mut stmt.op else { return };
    for mut moved in
        extract(test, invariant(test, |it| !matches!(it.op, Op::Open(_) | Op::Opaque(_))))
    {
        moved.after.extend(&stmt.after);
        builder.push(moved);
    }
}

/// Whether it's a loop, of which it's cheap and safe to ask whether it will run.
fn can_foresee(op: &Op) -> bool {
    match op {
        Op::Loop { form: LoopForm::While(test), .. } => {
            test.stmts.iter().all(|it| it.op.is_arithmetic() || matches!(it.op, Op::Extent { .. }))
        }
        _ => nature::repeats(op),
    }
}

fn will_run(builder: &mut Builder, op: &Op) -> Atom {
    if let Op::Loop { start, form: LoopForm::While(test), .. } = op {
        return builder.inline(test, start)[0];
    }
    let (count, _) = nature::counted(op).expect("every other loop is counted");
    builder.binary(BinaryOp::Lt, Atom::i64(0), count)
}

fn step(op: &mut Op) -> &mut Body {
    match op {
        Op::Loop { body, .. } => body,
        _ => nature::first_body(op),
    }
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

fn hoist_checks(builder: &mut Builder, stmt: &mut Stmt) {
    let body = step(&mut stmt.op);
    let is_check = |stmt: &Stmt| matches!(stmt.op, Op::Assert { .. });
    if !body.stmts.iter().any(is_check) {
        return;
    }
    for mut check in extract(body, invariant(body, is_check)) {
        if let Op::Assert { condition, .. } = &mut check.op {
            let runs = will_run(builder, &stmt.op);
            let is_empty = builder.unary(UnaryOp::Not, runs);
            *condition = builder.binary(BinaryOp::Or, is_empty, *condition);
        }
        check.after.extend(&stmt.after);
        builder.push(check);
    }
}

/// Moves what costs at least `least` for each scalar, and all that it needs.
fn hoist_values(builder: &mut Builder, stmt: &mut Stmt, roots: &Roots, least: usize) {
    let consumed = roots.consumed(std::slice::from_ref(stmt));
    let is_wanted = |stmt: &Stmt| match nature::element_cost(&stmt.op) {
        _ if nature::viewed(stmt).is_some() => roots.may_copy(&stmt.op),
        // Each iteration will copy an array that it updates, so making it must cost more than that.
        cost if stmt.results.iter().any(|result| consumed.contains(result)) => {
            nature::repeats(&stmt.op) && cost >= COSTLY
        }
        cost => cost >= least,
    };
    let body = step(&mut stmt.op);
    let mut mask =
        invariant(body, |stmt| !matches!(stmt.op, Op::Open(_) | Op::Opaque(_) | Op::Assert { .. }));
    let mut needed = FxHashSet::default();
    let mut overtakes = false;
    for (stmt, moves) in izip!(&body.stmts, &mut mask).rev().filter(|(_, moves)| **moves) {
        let can_fail = nature::can_fail(&stmt.op);
        *moves = is_wanted(stmt)
            || stmt.results.iter().any(|var| needed.contains(var))
            || can_fail && overtakes;
        if *moves {
            stmt.for_each_use(&mut |var| _ = needed.insert(var));
            overtakes |= can_fail;
        }
    }
    let hoisted = extract(body, mask);
    if !hoisted.is_empty() {
        let runs = will_run(builder, &stmt.op);
        run_if(builder, runs, hoisted, &stmt.after);
    }
}

fn run_if(builder: &mut Builder, condition: Atom, mut stmts: Vec<Stmt>, after: &[Var]) {
    let results = stmts.iter().flat_map(|stmt| stmt.results.iter().copied()).collect_vec();
    let otherwise = builder.body([], |builder, _| {
        let fields =
            stmts.iter().flat_map(|stmt| (0..stmt.results.len()).map(move |at| (stmt, at)));
        fields.map(|(stmt, field)| stand_in(builder, stmt, field)).collect()
    });
    let mut names = Substitution::default();
    stmts.iter_mut().for_each(|stmt| builder.rename(stmt, &mut names));
    let then =
        Body { params: Vec::new(), stmts, results: results.iter().map(|var| names[var]).collect() };
    let op = Op::Branch { condition, then, otherwise };
    builder.push(Stmt { results, op, after: after.to_vec(), site: builder.site.clone() });
}

/// For a result that isn't computed. A small array keeps its shape, so that it's still known as one.
fn stand_in(builder: &mut Builder, stmt: &Stmt, field: usize) -> Atom {
    let ty = stmt.results[field].ty;
    match nature::small_build(&stmt.op, field) {
        Some(shape) => builder.zeros(ty.prim(), &shape),
        None => builder.placeholder(ty),
    }
}
