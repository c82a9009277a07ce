//! Turns a reduction or a histogram that adds whole arrays into additions to one accumulator, so
//! that no array is made for each partial sum, and the rows that are added can be fused.

use std::mem;

use itertools::Itertools;

use super::nature::{self, for_each};
use super::simplify::Invariants;
use crate::ir::{Atom, BinaryOp, Body, Builder, Op, Stmt, Type, Var};

pub fn accumulate(builder: &mut Builder, function: &mut Body, invariants: &Invariants) -> bool {
    nature::inside_out(function, &mut |body| {
        if !body.stmts.iter().any(|stmt| summed_shape(stmt, invariants).is_some()) {
            return false;
        }
        builder.begin();
        for mut stmt in mem::take(&mut body.stmts) {
            if let Some(shape) = summed_shape(&stmt, invariants) {
                builder.site = stmt.site.clone();
                stmt.op = Op::Close(add_rows(builder, &mut stmt, &shape));
            }
            builder.push(stmt);
        }
        body.stmts = builder.end(Vec::new(), Vec::new()).stmts;
        true
    })
}

/// The shape of the arrays that the statement adds, if that's all that it does with them.
fn summed_shape(stmt: &Stmt, invariants: &Invariants) -> Option<Vec<Atom>> {
    let combine = match (&stmt.op, &stmt.results[..]) {
        (Op::Reduce { combine, .. }, &[sum]) if invariants.keeps_shape(sum) => combine,
        (Op::Scatter { combine: Some(combine), .. }, [_]) => combine,
        _ => return None,
    };
    let (mut body, mut shape, mut at) = (combine, Vec::new(), Vec::new());
    let gives = |body: &Body, stmt: &Stmt| {
        stmt.after.is_empty() && body.results == [stmt.results[0].into()]
    };
    while let [build @ Stmt { op: Op::Build { extent, element, .. }, .. }] = &body.stmts[..]
        && gives(body, build)
    {
        shape.push(*extent);
        at.push(Atom::Var(element.params[0]));
        body = element;
    }
    let ([first, second, sum], &[state, row]) = (&body.stmts[..], &combine.params[..]) else {
        return None;
    };
    let reads = |stmt: &Stmt, array: Var| {
        stmt.after.is_empty() && stmt.op == Op::Index { array: array.into(), indices: at.clone() }
    };
    let Op::Binary(BinaryOp::Add, a, b) = sum.op else { return None };
    let is_sum = (reads(first, state) && reads(second, row)
        || reads(first, row) && reads(second, state))
        && [a, b].iter().all_unique()
        && [first, second].iter().all(|read| [a, b].contains(&read.results[0].into()));
    (is_sum && gives(body, sum)).then_some(shape)
}

/// Emits the additions, and gives the accumulator.
fn add_rows(builder: &mut Builder, stmt: &mut Stmt, shape: &[Atom]) -> Atom {
    let (Op::Reduce { extent, element, start: targets, .. }
    | Op::Scatter { extent, element, targets, .. }) = &stmt.op
    else {
        unreachable!("a sum is a reduction or a histogram")
    };
    let accumulator = builder.value_after(Op::Open(targets[0]), &stmt.after);
    let element = builder.body([Type::I64], |builder, index| {
        let mut bin = builder.inline(element, index);
        let row = bin.pop().expect("an element ends with its value");
        let checks = bin.iter().enumerate().map(|(axis, &index)| {
            let extent = builder.extent(accumulator, axis);
            builder.in_bounds(index, extent)
        });
        let checks = checks.collect_vec();
        let condition = builder.all(checks);
        let then = add_row(builder, accumulator, &bin, row, shape, &[]);
        builder.emit(Op::Branch { condition, then, otherwise: Body::default() })
    });
    builder.emit_after(for_each(*extent, element), &stmt.after);
    accumulator
}

/// The body that adds `row[at]` to `accumulator[bin, at]`. It takes the last of `at`, if any.
fn add_row(
    builder: &mut Builder,
    accumulator: Atom,
    bin: &[Atom],
    row: Atom,
    shape: &[Atom],
    at: &[Var],
) -> Body {
    builder.begin();
    if let Some(&extent) = shape.get(at.len()) {
        let at = [at, &[builder.fresh(Type::I64)]].concat();
        let element = add_row(builder, accumulator, bin, row, shape, &at);
        builder.emit(for_each(extent, element));
    } else {
        let at = at.iter().map(|&index| Atom::Var(index)).collect_vec();
        let value = builder.index(row, &at);
        builder.emit(Op::Accumulate { accumulator, indices: [bin, &at].concat(), value });
    }
    builder.end(at.last().into_iter().copied().collect(), Vec::new())
}
