//! The slopes of a product of many floats. Each is the product of the other factors, which a float
//! may hold though the whole product, or a part of it, overflows or underflows.

mod few;
mod scaled;

pub(super) use few::{few_indices, few_slopes};
use scaled::Scaled;

use super::reverse::{Field, field, summed};
use crate::ir::BinaryOp::{Eq, Lt, Max, Min};
use crate::ir::{Atom, Body, Builder, Op, Order, Prim, Type, UnaryOp};

/// Whether it's a reduction or a scan that multiplies floats together, and does nothing else.
pub fn is_product(op: &Op) -> bool {
    matches!(op, Op::Reduce { start, combine, .. } | Op::Scan { start, combine, .. }
        if matches!(start[..], [only] if only.ty().prim().is_float())
            && combine.stmts.len() == 1
            && field(combine, 0) == Some(Field::Product))
}

/// Whether a product is far from both ends of its type's range, which no `f16` is.
pub(super) fn is_moderate(builder: &mut Builder, product: Atom) -> Atom {
    let prim = product.ty().prim();
    let Some(most) = moderate_bound(prim) else { return Atom::bool(false) };
    let size = builder.unary(UnaryOp::Abs, product);
    let conditions = [
        builder.binary(Lt, Atom::number(prim, 1.0 / most), size),
        builder.binary(Lt, size, Atom::number(prim, most)),
    ];
    builder.all(conditions)
}

fn moderate_bound(prim: Prim) -> Option<f64> {
    match prim {
        Prim::F64 => Some(1e280),
        Prim::F32 => Some(1e30),
        _ => None,
    }
}

/// An array of the start value and then the items.
pub(super) fn factors(builder: &mut Builder, start: Atom, items: Atom) -> Atom {
    let first = builder.value(Op::Literal(vec![start]));
    builder.value(Op::Concat(vec![first, items]))
}

/// What belongs to the `count` items, of an array that has something for each of the [factors].
pub(super) fn after_the_start(builder: &mut Builder, array: Atom, count: Atom) -> Atom {
    builder.build(count, vec![Vec::new()], |builder, index| {
        let index = builder.add(index, Atom::i64(1));
        vec![builder.index(array, &[index])]
    })[0]
}

/// For each factor, its weight times the product of the others.
pub(super) fn weighted_slopes(
    builder: &mut Builder,
    factors: Atom,
    weight: impl Fn(&mut Builder, Atom) -> Atom,
) -> Atom {
    let extent = builder.extent(factors, 0);
    let last = builder.sub(extent, Atom::i64(1));
    let before = running_products(builder, factors, |_, position| position);
    let after = running_products(builder, factors, |builder, position| builder.sub(last, position));
    builder.build(extent, vec![Vec::new()], |builder, index| {
        let from_end = builder.sub(last, index);
        let [before, after] = [(&before, index), (&after, from_end)]
            .map(|(parts, at)| Scaled::read(builder, parts, at));
        let weight = weight(builder, index);
        let share = Scaled::new(builder, weight).times(builder, before).times(builder, after);
        vec![share.to_float(builder, factors.ty().prim())]
    })[0]
}

/// These slopes if all are finite, and otherwise what `carefully` gives.
pub(super) fn unless_overflowed(
    builder: &mut Builder,
    slopes: Atom,
    carefully: impl FnOnce(&mut Builder) -> Atom,
) -> Atom {
    let (extent, zero) = (builder.extent(slopes, 0), Atom::number(slopes.ty().prim(), 0.0));
    let zero_if_finite = builder.body([Type::I64], |builder, index| {
        let slope = builder.index(slopes, index);
        vec![builder.mul(slope, zero)]
    });
    let sum = summed(builder, extent, zero_if_finite);
    let sum = builder.value(sum);
    let condition = builder.binary(Eq, sum, zero);
    let then = Body { results: vec![slopes], ..Body::default() };
    let otherwise = builder.body([], |builder, _| vec![carefully(builder)]);
    builder.value(Op::Branch { condition, then, otherwise })
}

/// The tangent of each running product of the factors, given theirs.
pub(super) fn running_tangents(builder: &mut Builder, factors: Atom, tangents: Atom) -> Atom {
    let extent = builder.extent(factors, 0);
    let before = running_products(builder, factors, |_, position| position);
    let sums = recurrence(builder, extent, |builder, index| {
        let [factor, tangent] =
            [factors, tangents].map(|it| Scaled::of_element(builder, it, index));
        [factor, Scaled::read(builder, &before, index).times(builder, tangent)]
    });
    builder.build(extent, vec![Vec::new()], |builder, index| {
        vec![Scaled::read(builder, &sums, index).to_float(builder, factors.ty().prim())]
    })[0]
}

/// The adjoint of each factor, given those of the running products.
pub(super) fn running_adjoints(builder: &mut Builder, factors: Atom, seeds: Atom) -> Atom {
    let extent = builder.extent(factors, 0);
    let last = builder.sub(extent, Atom::i64(1));
    let before = running_products(builder, factors, |_, position| position);
    let later = recurrence(builder, extent, |builder, done| {
        let index = builder.sub(last, done);
        let next = builder.add(index, Atom::i64(1));
        let (is_last, next) = (builder.binary(Eq, index, last), builder.binary(Min, next, last));
        let factor = builder.index(factors, &[next]);
        let factor = builder.select(is_last, Atom::number(factor.ty().prim(), 1.0), factor);
        [Scaled::new(builder, factor), Scaled::of_element(builder, seeds, index)]
    });
    builder.build(extent, vec![Vec::new()], |builder, index| {
        let from_end = builder.sub(last, index);
        let later = Scaled::read(builder, &later, from_end);
        let share = Scaled::read(builder, &before, index).times(builder, later);
        vec![share.to_float(builder, factors.ty().prim())]
    })[0]
}

/// From zero, the states that each step multiplies by its first number and adds its second to.
fn recurrence(
    builder: &mut Builder,
    extent: Atom,
    step: impl Fn(&mut Builder, Atom) -> [Scaled; 2],
) -> Vec<Atom> {
    let element = builder.body([Type::I64], |_, index| index.to_vec());
    let combine =
        builder.body([Type::Scalar(Prim::F64), Type::I64, Type::I64], |builder, params| {
            let [factor, term] = step(builder, params[2]);
            let state = Scaled { mantissa: params[0], exponent: params[1] };
            factor.times(builder, state).plus(builder, term).parts()
        });
    let start = vec![Atom::number(Prim::F64, 0.0), Atom::i64(0)];
    builder.emit(Op::Scan { extent, element, start, combine, order: Order::Sequential })
}

/// The mantissas and the exponents of the product of the first 0, 1, 2, … factors, in some order.
fn running_products(
    builder: &mut Builder,
    factors: Atom,
    index_at: impl Fn(&mut Builder, Atom) -> Atom,
) -> Vec<Atom> {
    let element = builder.body([Type::I64], |builder, count| {
        let is_empty = builder.binary(Eq, count[0], Atom::i64(0));
        let position = builder.sub(count[0], Atom::i64(1));
        let position = builder.binary(Max, position, Atom::i64(0));
        let index = index_at(builder, position);
        let factor = builder.index(factors, &[index]);
        let factor = builder.select(is_empty, Atom::number(factor.ty().prim(), 1.0), factor);
        Scaled::new(builder, factor).parts()
    });
    let combine = builder.body([Type::Scalar(Prim::F64), Type::I64].repeat(2), |builder, parts| {
        let [a, b] = [0, 2].map(|at| Scaled { mantissa: parts[at], exponent: parts[at + 1] });
        a.times(builder, b).parts()
    });
    let (extent, start) =
        (builder.extent(factors, 0), vec![Atom::number(Prim::F64, 1.0), Atom::i64(0)]);
    builder.emit(Op::Scan { extent, element, start, combine, order: Order::Associative })
}
