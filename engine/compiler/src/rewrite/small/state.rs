//! Holds a small array as its elements in a loop's state and a branch's results, where each step or
//! arm would make it afresh: a point that moves, or a product of 3 × 3 matrices.

use std::cell::LazyCell;
use std::mem;

use itertools::{Itertools, izip};
use rustc_hash::FxHashMap;

use super::webs::Webs;
use crate::ir::{Atom, Body, Builder, LoopForm, Op, Stmt, Type, Var};
use crate::rewrite::nature::{self, copy};
use crate::rewrite::simplify::Invariants;

/// The extents of a field that is taken apart; none for one that stays as it is.
type Shape<'a> = &'a [usize];

pub fn take_apart(builder: &mut Builder, function: &mut Body, invariants: &Invariants) -> bool {
    let mut plans = FxHashMap::default();
    let of_scalars =
        LazyCell::new(|| Webs::new(function, |index| index.as_var().is_none()).of_scalars());
    function.for_each_stmt(&mut |stmt| {
        let makers = match &stmt.op {
            Op::Loop { body: step, .. } | Op::Reduce { combine: step, .. } => [step; 2],
            Op::Branch { then, otherwise, .. } => [then, otherwise],
            _ => return,
        };
        let shape = |(field, &result): (usize, &Var)| {
            invariants.small_shape(result).filter(|_| {
                makers.iter().any(|maker| is_literal(maker, maker.results[field]))
                    || of_scalars.contains(&result)
            })
        };
        let shapes = stmt.results.iter().enumerate().map(shape).map(Option::unwrap_or_default);
        let shapes = shapes.collect_vec();
        if shapes.iter().any(|shape| !shape.is_empty()) {
            plans.insert(stmt.results[0], shapes);
        }
    });
    drop(of_scalars);
    let plan = |stmt: &Stmt| plans.get(stmt.results.first()?);
    !plans.is_empty()
        && nature::inside_out(function, &mut |body| {
            if !body.stmts.iter().any(|stmt| plan(stmt).is_some()) {
                return false;
            }
            builder.begin();
            for stmt in mem::take(&mut body.stmts) {
                match plan(&stmt) {
                    Some(shapes) => with_scalar_state(builder, &stmt, shapes),
                    None => builder.push(stmt),
                }
            }
            body.stmts = builder.end(Vec::new(), Vec::new()).stmts;
            true
        })
}

fn is_literal(body: &Body, array: Atom) -> bool {
    let array = array.as_var().map(|array| [array]);
    let maker = body.stmts.iter().rfind(|stmt| array.is_some_and(|array| stmt.results == array));
    maker.is_some_and(|maker| match &maker.op {
        Op::Literal(_) => true,
        Op::Copy(source) => is_literal(body, *source),
        _ => false,
    })
}

fn with_scalar_state(builder: &mut Builder, stmt: &Stmt, shapes: &[Shape<'_>]) {
    builder.site = stmt.site.clone();
    let op = match &stmt.op {
        Op::Loop { start, form, body } => Op::Loop {
            start: elements(builder, start, shapes, &stmt.after),
            form: match form {
                LoopForm::While(test) => LoopForm::While(adapted(builder, test, shapes, &[])),
                LoopForm::For(count) => LoopForm::For(*count),
            },
            body: adapted(builder, body, shapes, shapes),
        },
        Op::Reduce { extent, element, start, combine, order } => Op::Reduce {
            extent: *extent,
            element: adapted(builder, element, &[], shapes),
            start: elements(builder, start, shapes, &stmt.after),
            combine: adapted(builder, combine, &shapes.repeat(2), shapes),
            order: *order,
        },
        Op::Branch { condition, then, otherwise } => Op::Branch {
            condition: *condition,
            then: adapted(builder, then, &[], shapes),
            otherwise: adapted(builder, otherwise, &[], shapes),
        },
        _ => unreachable!("only those have shapes"),
    };
    let last = builder.emit_after(op, &stmt.after);
    for (&result, value) in izip!(&stmt.results, assembled(builder, &last, shapes)) {
        builder.push(copy(stmt, result, value));
    }
}

/// The body, with its leading parameters and results taken apart.
fn adapted(
    builder: &mut Builder,
    body: &Body,
    params: &[Shape<'_>],
    results: &[Shape<'_>],
) -> Body {
    let types = izip!(&body.params, padded(params)).flat_map(|(param, shape)| match shape {
        [] => vec![param.ty],
        _ => vec![Type::Scalar(param.ty.prim()); shape.iter().product()],
    });
    builder.body(types.collect_vec(), |builder, scalars| {
        let args = assembled(builder, scalars, params);
        let values = builder.inline(body, &args);
        elements(builder, &values, results, &[])
    })
}

fn padded<'a>(shapes: &[Shape<'a>]) -> impl Iterator<Item = Shape<'a>> {
    shapes.iter().copied().chain(std::iter::repeat(&[][..]))
}

fn elements(
    builder: &mut Builder,
    values: &[Atom],
    shapes: &[Shape<'_>],
    after: &[Var],
) -> Vec<Atom> {
    let mut scalars = Vec::new();
    for (&array, shape) in izip!(values, padded(shapes)) {
        let axes = shape.iter().map(|&extent| (0..extent as i64).map(Atom::i64));
        scalars.extend(axes.multi_cartesian_product().map(|indices| match indices[..] {
            [] => array,
            _ => builder.value_after(Op::Index { array, indices }, after),
        }));
    }
    scalars
}

/// Undoes `elements`.
fn assembled(builder: &mut Builder, mut scalars: &[Atom], shapes: &[Shape<'_>]) -> Vec<Atom> {
    let mut values = Vec::new();
    for shape in shapes {
        let (own, rest) = scalars.split_at(shape.iter().product());
        let rows = shape.iter().rev().fold(own.to_vec(), |items, &extent| {
            items.chunks(extent).map(|row| builder.value(Op::Literal(row.to_vec()))).collect()
        });
        values.extend(rows);
        scalars = rest;
    }
    [&values, scalars].concat()
}
