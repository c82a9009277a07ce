//! Takes matrix products out of loop nests, for a tuned kernel to compute and for differentiation to
//! treat as a whole. The loops stay, and read their sums from the product.
//!
//! A product may be far larger than anything that the nest stored. Then the outer loop is first
//! split into blocks of rows, and each block has a product of its own.

mod nests;
mod pattern;

use std::mem;

use itertools::{Itertools, izip};
use pattern::{Product, Read};

use super::nature::{self, copy};
use crate::ir::BinaryOp::{Add, Div, Lt, Max, Min, Mul};
use crate::ir::{Atom, Axis, Body, Builder, Op, Stmt, Substitution, Type, Var, View};

/// A block has as many rows as fill this many elements, within these limits.
const BLOCK_ELEMENTS: i64 = 1 << 18;
const BLOCK_ROWS: (i64, i64) = (8, 256);

pub fn find(builder: &mut Builder, function: &mut Body) -> bool {
    nature::inside_out(function, &mut |body| {
        if !body.stmts.iter().any(|stmt| nature::elementwise(&stmt.op).is_some()) {
            return false;
        }
        let mut changed = false;
        builder.begin();
        for mut stmt in mem::take(&mut body.stmts) {
            builder.site = stmt.site.clone();
            changed |= nests::take_outer_products(builder, &mut stmt);
            let batched = || nests::find_batch(&stmt).map(|batch| batch.columns);
            match pattern::find(&stmt).map(|product| product.columns).or_else(batched) {
                Some(columns) => changed |= split(builder, stmt, columns),
                None => builder.push(stmt),
            }
        }
        body.stmts = builder.end(Vec::new(), Vec::new()).stmts;
        changed
    })
}

pub fn has_product(stmt: &Stmt) -> bool {
    pattern::find(stmt).is_some()
}

/// Emits the loop, and tells whether it could take the products out.
fn split(builder: &mut Builder, stmt: Stmt, columns: Atom) -> bool {
    let values = match &stmt.op {
        op if nature::has_probe(op) => None,
        Op::Build { shapes, .. } if shapes.iter().flatten().contains(&columns) => {
            take_products(builder, stmt);
            return true;
        }
        // Blocks of a build overlap, which would repeat an effect.
        Op::Build { .. } if stmt.free_vars().iter().any(|var| var.ty.is_accumulator()) => None,
        Op::Build { .. } => Some(build_in_blocks(builder, &stmt, columns)),
        _ => reduce_in_blocks(builder, &stmt, columns),
    };
    let Some(values) = values else {
        builder.push(stmt);
        return false;
    };
    izip!(&stmt.results, values)
        .for_each(|(&result, value)| builder.push(copy(&stmt, result, value)));
    true
}

/// The rows in a block, and the number of blocks.
fn blocks(builder: &mut Builder, extent: Atom, columns: Atom) -> (Atom, Atom) {
    let rows = builder.binary(Div, Atom::i64(BLOCK_ELEMENTS), columns);
    let rows = builder.binary(Max, rows, Atom::i64(BLOCK_ROWS.0));
    let rows = builder.binary(Min, rows, Atom::i64(BLOCK_ROWS.1));
    (rows, divide_up(builder, extent, rows))
}

pub fn divide_up(builder: &mut Builder, a: Atom, b: Atom) -> Atom {
    let last = builder.sub(a, Atom::i64(1));
    let quotient = builder.binary(Div, last, b);
    builder.add(quotient, Atom::i64(1))
}

/// Emits `op`, which is a copy of `like`, for `rows` indices from `first`.
fn block(builder: &mut Builder, like: &Stmt, op: Op, first: Atom, rows: Atom) -> Vec<Atom> {
    let mut stmt =
        Stmt { results: like.results.clone(), op, after: Vec::new(), site: like.site.clone() };
    builder.rename(&mut stmt, &mut Substitution::default());
    let (Op::Build { extent, element, .. } | Op::Reduce { extent, element, .. }) = &mut stmt.op
    else {
        unreachable!("a product is in a build or a reduce")
    };
    *extent = rows;
    let offset = builder.fresh(Type::I64);
    let index = mem::replace(&mut element.params[0], offset);
    let op = Op::Binary(Add, first, offset.into());
    element
        .stmts
        .insert(0, Stmt { results: vec![index], op, after: Vec::new(), site: like.site.clone() });
    let results = stmt.results.iter().map(|&result| result.into()).collect();
    take_products(builder, stmt);
    results
}

/// Each block starts from the identities, so this needs operations that have them.
fn reduce_in_blocks(builder: &mut Builder, stmt: &Stmt, columns: Atom) -> Option<Vec<Atom>> {
    let Op::Reduce { extent, element, start, combine, order } = stmt.op.clone() else {
        return None;
    };
    let identities = nature::identities(&combine)?;
    let inner = Op::Reduce { extent, element, start: identities, combine: combine.clone(), order };
    let (rows, count) = blocks(builder, extent, columns);
    let element = builder.body([Type::I64], |builder, index| {
        let first = builder.mul(index[0], rows);
        let left = builder.sub(extent, first);
        let rows = builder.binary(Min, rows, left);
        block(builder, stmt, inner, first, rows)
    });
    Some(
        builder
            .emit_after(Op::Reduce { extent: count, element, start, combine, order }, &stmt.after),
    )
}

/// The blocks are of one size, so the last starts early enough to end with the array.
fn build_in_blocks(builder: &mut Builder, stmt: &Stmt, columns: Atom) -> Vec<Atom> {
    let Op::Build { extent, shapes, .. } = &stmt.op else {
        unreachable!("the caller matched a build")
    };
    let extent = builder.guarded(*extent, &stmt.after);
    let (_, count) = blocks(builder, extent, columns);
    let rows = divide_up(builder, extent, count);
    let last = builder.sub(extent, rows);
    let block_shapes = shapes.iter().map(|shape| [&[rows], &shape[..]].concat()).collect();
    let blocks = builder.build(count, block_shapes, |builder, index| {
        let first = builder.mul(index, rows);
        let first = builder.binary(Min, first, last);
        block(builder, stmt, stmt.op.clone(), first, rows)
    });
    let flat = blocks.into_iter().map(|blocks| builder.value(Op::Flatten(blocks))).collect_vec();
    let padded = builder.mul(count, rows);
    let overlap = builder.sub(padded, extent);
    builder.build(extent, shapes.clone(), |builder, index| {
        let (is_early, late) = (builder.binary(Lt, index, last), builder.add(index, overlap));
        let position = builder.select(is_early, index, late);
        flat.iter().map(|&array| builder.index(array, &[position])).collect()
    })
}

/// Emits each product in the loop, and then the loop.
fn take_products(builder: &mut Builder, mut stmt: Stmt) {
    while let Some(mut product) = pattern::find(&stmt) {
        let (rows, _) = nature::counted(&stmt.op).expect("a product is in a loop");
        let [i, j, k] = product.indices;
        if let Some(length) = product.row_length {
            product.left.array = separate_rows(builder, &mut stmt, product.left.array, length);
            product.left.indices.insert(0, i.into());
        }
        let left =
            matrix(builder, &product, &product.left, [(i, rows), (k, product.terms)], &stmt.after);
        let right = matrix(
            builder,
            &product,
            &product.right,
            [(k, product.terms), (j, product.columns)],
            &stmt.after,
        );
        let array = builder.value(Op::Contract { left, right });

        let middle = &mut nature::first_body(&mut stmt.op).stmts[product.positions.0];
        let stmts = &mut nature::first_body(&mut middle.op).stmts;
        let sum = &mut stmts[product.positions.1];
        let Op::Reduce { start, .. } = &sum.op else { unreachable!("a product ends in a sum") };
        let entry = builder.fresh(start[0].ty());
        // The product's own sums start from zero.
        let is_zero = start[0].as_const().is_some_and(|start| start.bits() == 0);
        sum.op =
            if is_zero { Op::Copy(entry.into()) } else { Op::Binary(Add, start[0], entry.into()) };
        let read = Stmt {
            op: Op::Index { array, indices: vec![i.into(), j.into()] },
            ..copy(sum, entry, array)
        };
        stmts.insert(product.positions.1, read);
    }
    while let Some(batch) = nests::find_batch(&stmt) {
        batch.take(builder, &mut stmt);
    }
    builder.push(stmt);
}

/// Builds every iteration's `row` ahead of the loop, which then only reads it. Pruning drops from
/// each of the two loops what only the other needs.
fn separate_rows(builder: &mut Builder, stmt: &mut Stmt, row: Var, length: Atom) -> Var {
    let (extent, index) = nature::counted(&stmt.op).expect("a product is in a loop");
    let stmts = &mut nature::first_body(&mut stmt.op).stmts;
    let position =
        stmts.iter().position(|stmt| stmt.results == [row]).expect("the loop builds the row");
    let prefix =
        Body { params: vec![index], stmts: stmts[..=position].to_vec(), results: vec![row.into()] };
    let element = builder.body([Type::I64], |builder, index| builder.inline(&prefix, index));
    let array =
        builder.value_after(Op::Build { extent, shapes: vec![vec![length]], element }, &stmt.after);
    stmts[position].op = Op::Index { array, indices: vec![index.into()] };
    array.as_var().expect("an array is a variable")
}

/// The view of what a read reaches as two indices run.
fn matrix(
    builder: &mut Builder,
    product: &Product,
    read: &Read,
    axes: [(Var, Atom); 2],
    after: &[Var],
) -> Atom {
    let body = Body {
        params: product.indices.to_vec(),
        stmts: product.arithmetic.clone(),
        results: read.indices.clone(),
    };
    let origin = builder.inline(&body, &[Atom::i64(0); 3]);
    let axes = axes.map(|(index, extent)| Axis {
        extent,
        steps: (0..).zip(slopes(builder, &body, index)).collect(),
    });
    builder.value_after(
        Op::View { array: read.array.into(), view: View { origin, axes: axes.into() } },
        after,
    )
}

/// How much each result of an affine body grows with one of its parameters.
fn slopes(builder: &mut Builder, body: &Body, index: Var) -> Vec<Atom> {
    let mut slopes = Substitution::from_iter([(index, Atom::i64(1))]);
    let slope =
        |slopes: &Substitution, atom: Atom| atom.as_var().and_then(|var| slopes.get(&var).copied());
    for stmt in &body.stmts {
        let Op::Binary(op, a, b) = stmt.op else { unreachable!("affine arithmetic is binary") };
        let (a, b) = match (slope(&slopes, a), slope(&slopes, b)) {
            (None, None) => continue,
            (da, db) if op == Mul => (da.unwrap_or(a), db.unwrap_or(b)),
            (da, db) => (da.unwrap_or(Atom::i64(0)), db.unwrap_or(Atom::i64(0))),
        };
        slopes.insert(stmt.results[0], builder.binary(op, a, b));
    }
    body.results.iter().map(|&result| slope(&slopes, result).unwrap_or(Atom::i64(0))).collect()
}
