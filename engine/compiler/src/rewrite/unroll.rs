//! Writes out short loops of constant extent inside other loops, such as those over a stencil's
//! window or a point's coordinates. The loop around them becomes innermost, and so can use lanes.

use std::mem;

use itertools::{Itertools, izip};

use super::nature::{self, copy};
use crate::differentiate::is_product;
use crate::ir::{Atom, Body, Builder, LoopForm, Op, Stmt};

const LONGEST: i64 = 9;
/// The most statements that a loop may become.
const LARGEST: usize = 160;

/// While the program `is_differentiable`, a product stays whole: its rule keeps the slopes in range.
pub fn unroll(builder: &mut Builder, function: &mut Body, is_differentiable: bool) -> bool {
    unroll_body(builder, function, false, is_differentiable)
}

fn unroll_body(
    builder: &mut Builder,
    body: &mut Body,
    is_repeated: bool,
    is_differentiable: bool,
) -> bool {
    let mut changed = false;
    builder.begin();
    for mut stmt in mem::take(&mut body.stmts) {
        let is_inner_repeated = is_repeated || nature::repeats(&stmt.op);
        let nested = stmt
            .op
            .bodies_mut()
            .map(|body| unroll_body(builder, body, is_inner_repeated, is_differentiable));
        let nested_changed = nested.fold(false, |a, b| a | b);
        let stays = is_differentiable && is_product(&stmt.op);
        // A body that has just grown is measured once it has been simplified.
        match short_count(&stmt.op).filter(|_| is_repeated && !nested_changed && !stays) {
            Some(count) => {
                write_out(builder, stmt, count);
                changed = true;
            }
            None => builder.push(stmt),
        }
        changed |= nested_changed;
    }
    body.stmts = builder.end(Vec::new(), Vec::new()).stmts;
    changed
}

fn short_count(op: &Op) -> Option<i64> {
    let count = nature::counted(op)?.0.as_const()?.to_i64();
    let is_short = matches!(op, Op::Build { .. } | Op::Reduce { .. } | Op::Loop { .. })
        && (1..=LONGEST).contains(&count)
        && op.bodies().all(|body| !nature::contains(body, nature::repeats))
        && op.bodies().map(nature::size).sum::<usize>() * count as usize <= LARGEST;
    is_short.then_some(count)
}

fn write_out(builder: &mut Builder, mut stmt: Stmt, count: i64) {
    builder.site = stmt.site.clone();
    for inner in stmt.op.bodies_mut().flat_map(|body| &mut body.stmts) {
        inner.after.extend(&stmt.after);
    }
    let indices = (0..count).map(Atom::i64);
    let values = match &stmt.op {
        Op::Build { element, .. } => {
            let rows = indices.map(|index| builder.inline(element, &[index])).collect_vec();
            let literal =
                |field| Op::Literal(rows.iter().map(|row: &Vec<Atom>| row[field]).collect());
            (0..stmt.results.len())
                .map(|field| builder.value_after(literal(field), &stmt.after))
                .collect()
        }
        Op::Reduce { element, start, combine, .. } => {
            indices.fold(start.clone(), |state, index| {
                let elements = builder.inline(element, &[index]);
                builder.inline(combine, &[state, elements].concat())
            })
        }
        Op::Loop { start, form: LoopForm::For(_), body } => indices
            .fold(start.clone(), |state, index| {
                builder.inline(body, &[state, vec![index]].concat())
            }),
        _ => unreachable!("no other loop is short"),
    };
    izip!(&stmt.results, values)
        .for_each(|(&result, value)| builder.push(copy(&stmt, result, value)));
}
