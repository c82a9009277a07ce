//! Cuts a reduction by an operator of the program's own into short runs of elements.
//!
//! Associativity lets each run be folded by itself, so several can go in lanes, and no step waits for the last of
//! another run. Doing this here, and not in planning, gives every tier the same grouping.

use std::mem;

use super::nature;
use crate::ir::{Atom, BinaryOp, Body, Builder, Op, Order, Stmt, Type};

const RUN: i64 = 16;
/// A reduction that is known to be shorter gains nothing.
const SHORTEST: i64 = 64 * RUN;

/// Inside an array operation, the lanes are better spent on that.
pub fn cut(builder: &mut Builder, body: &mut Body) -> bool {
    let mut changed = false;
    builder.begin();
    for mut stmt in mem::take(&mut body.stmts) {
        if matches!(stmt.op, Op::Branch { .. } | Op::Loop { .. }) {
            stmt.op.bodies_mut().for_each(|inner| changed |= cut(builder, inner));
        } else if gains(&stmt) {
            cut_one(builder, &mut stmt);
            changed = true;
        }
        builder.push(stmt);
    }
    body.stmts = builder.end(Vec::new(), Vec::new()).stmts;
    changed
}

/// Costly elements have lanes as they are. So has a search, which would often find better in a new run.
fn gains(stmt: &Stmt) -> bool {
    let Op::Reduce { extent, combine, order, .. } = &stmt.op else { return false };
    *order != Order::Sequential
        && nature::light_reduction(stmt).is_some_and(|it| it <= 4 * nature::body_cost(combine))
        && !combine.only_chooses()
        && !nature::contains(combine, |op| matches!(op, Op::Assert { .. }))
        && extent.as_const().is_none_or(|extent| extent.to_i64() >= SHORTEST)
}

/// Emits the reduction of the whole runs, and leaves the statement the elements after them.
fn cut_one(builder: &mut Builder, stmt: &mut Stmt) {
    let Op::Reduce { extent, element, start, combine, order } = stmt.op.clone() else {
        unreachable!("only a reduction gains")
    };
    let operator = |builder: &mut Builder| {
        let types = combine.params.iter().map(|param| param.ty);
        builder.body(types, |builder, args| builder.inline(&combine, args))
    };
    let in_order = |builder: &mut Builder, start: Vec<Atom>, from: Atom, extent: Atom| {
        let element = builder.body([Type::I64], |builder, index| {
            let index = builder.binary(BinaryOp::Add, from, index[0]);
            builder.inline(&element, &[index])
        });
        Op::Reduce { extent, element, start, combine: operator(builder), order: Order::Sequential }
    };
    builder.site = stmt.site.clone();
    let runs = builder.binary(BinaryOp::Shr, extent, Atom::i64(RUN.ilog2().into()));
    let run = builder.body([Type::I64], |builder, number| {
        let from = builder.binary(BinaryOp::Mul, number[0], Atom::i64(RUN));
        let first = builder.inline(&element, &[from]);
        let second = builder.binary(BinaryOp::Add, from, Atom::i64(1));
        let rest = in_order(builder, first, second, Atom::i64(RUN - 1));
        builder.emit(rest)
    });
    let results = builder.fresh_all(start.iter().map(|first| first.ty()));
    let so_far = results.iter().map(|&result| result.into()).collect();
    let op = Op::Reduce { extent: runs, element: run, start, combine: operator(builder), order };
    builder.push(Stmt { results, op, after: stmt.after.clone(), site: stmt.site.clone() });
    let done = builder.binary(BinaryOp::Mul, runs, Atom::i64(RUN));
    let left = builder.binary(BinaryOp::And, extent, Atom::i64(RUN - 1));
    stmt.op = in_order(builder, so_far, done, left);
}
