//! Holds a small array in a loop's state as its elements, where each step would make it afresh: a point
//! that moves, or a product of 3 × 3 matrices. The steps then allocate nothing, and can run in lanes.

use std::mem;

use itertools::{Itertools, izip};

use super::nature::{self, copy};
use super::simplify::Invariants;
use crate::ir::{Atom, Body, Builder, LoopForm, Op, Stmt, Type, Var};

/// The extents of a field that is taken apart; none for one that stays as it is.
type Shape<'a> = &'a [usize];

pub fn take_apart(builder: &mut Builder, function: &mut Body, invariants: &Invariants) -> bool {
    nature::inside_out(function, &mut |body| {
        if !body.stmts.iter().any(|stmt| shapes(stmt, invariants).is_some()) {
            return false;
        }
        builder.begin();
        for stmt in mem::take(&mut body.stmts) {
            match shapes(&stmt, invariants) {
                Some(shapes) => with_scalar_state(builder, &stmt, &shapes),
                None => builder.push(stmt),
            }
        }
        body.stmts = builder.end(Vec::new(), Vec::new()).stmts;
        true
    })
}

/// One for each field, unless all would stay.
fn shapes<'a>(stmt: &Stmt, invariants: &'a Invariants) -> Option<Vec<Shape<'a>>> {
    let (Op::Loop { body: step, .. } | Op::Reduce { combine: step, .. }) = &stmt.op else {
        return None;
    };
    let shapes = izip!(&stmt.results, &step.results).map(|(&result, &next)| {
        invariants.small_shape(result).filter(|_| is_literal(step, next)).unwrap_or_default()
    });
    Some(shapes.collect_vec()).filter(|shapes| shapes.iter().any(|shape| !shape.is_empty()))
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
