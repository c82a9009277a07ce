//! The slopes of a product of many floats. Each is the product of the other factors, which a float
//! may hold though the whole product, or a part of it, overflows or underflows.

use super::reverse::{Field, field};
use crate::ir::BinaryOp::{And, Eq, Lt, Max, Min, Shl, Shr};
use crate::ir::{Atom, Body, Builder, Op, Order, Prim, Type, UnaryOp};

/// Whether it multiplies floats together, and does nothing else.
pub fn is_product(op: &Op) -> bool {
    matches!(op, Op::Reduce { start, combine, .. }
        if matches!(start[..], [only] if only.ty().prim().is_float())
            && combine.stmts.len() == 1
            && field(combine, 0) == Some(Field::Product))
}

/// Whether a product is far from both ends of its type's range, which no `f16` is.
pub(super) fn is_moderate(builder: &mut Builder, product: Atom) -> Atom {
    let prim = product.ty().prim();
    let most = match prim {
        Prim::F64 => 1e280,
        Prim::F32 => 1e30,
        _ => return Atom::bool(false),
    };
    let size = builder.unary(UnaryOp::Abs, product);
    let conditions = [
        builder.binary(Lt, Atom::number(prim, 1.0 / most), size),
        builder.binary(Lt, size, Atom::number(prim, most)),
    ];
    builder.all(conditions)
}

/// An array of the start value and then the items.
pub(super) fn factors(builder: &mut Builder, start: Atom, items: Atom) -> Atom {
    let first = builder.value(Op::Literal(vec![start]));
    builder.value(Op::Concat(vec![first, items]))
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
        let [before, after] = [(&before, index), (&after, from_end)].map(|(parts, at)| Scaled {
            mantissa: builder.index(parts[0], &[at]),
            exponent: builder.index(parts[1], &[at]),
        });
        let weight = weight(builder, index);
        let share = Scaled::new(builder, weight).times(builder, before).times(builder, after);
        vec![share.to_float(builder, factors.ty().prim())]
    })[0]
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
    let combine: Body =
        builder.body([Type::Scalar(Prim::F64), Type::I64].repeat(2), |builder, parts| {
            let [a, b] = [0, 2].map(|at| Scaled { mantissa: parts[at], exponent: parts[at + 1] });
            a.times(builder, b).parts()
        });
    let (extent, start) =
        (builder.extent(factors, 0), vec![Atom::number(Prim::F64, 1.0), Atom::i64(0)]);
    builder.emit(Op::Scan { extent, element, start, combine, order: Order::Associative })
}

/// `mantissa · 2^exponent`, an `f64` and an `i64`. The mantissa alone has a slope.
#[derive(Clone, Copy)]
struct Scaled {
    mantissa: Atom,
    exponent: Atom,
}

/// The layout of an `f64`.
const FRACTION_BITS: i64 = 52;
const EXPONENT_MASK: i64 = 0x7ff;
const BIAS: i64 = 1023;
/// Two to this power and its reciprocal are both normal.
const LARGEST_POWER: i64 = 1022;

impl Scaled {
    fn new(builder: &mut Builder, number: Atom) -> Scaled {
        let number = builder.convert(Prim::F64, number);
        let bits = builder.value(Op::Bitcast(Prim::I64, number));
        let biased = builder.binary(Shr, bits, Atom::i64(FRACTION_BITS));
        let biased = builder.binary(And, biased, Atom::i64(EXPONENT_MASK));
        let exponent = builder.sub(biased, Atom::i64(BIAS));
        let exponent = builder.binary(Min, exponent, Atom::i64(LARGEST_POWER));
        // A further derivative at a zero factor would be scaled out of range.
        let is_zero = builder.binary(Eq, number, Atom::number(Prim::F64, 0.0));
        let exponent = builder.select(is_zero, Atom::i64(0), exponent);
        let down = builder.unary(UnaryOp::Neg, exponent);
        Scaled { mantissa: times_power_of_two(builder, number, down), exponent }
    }

    fn times(self, builder: &mut Builder, other: Scaled) -> Scaled {
        let product = builder.mul(self.mantissa, other.mantissa);
        let Scaled { mantissa, exponent: carry } = Scaled::new(builder, product);
        let exponent = builder.add(self.exponent, other.exponent);
        Scaled { mantissa, exponent: builder.add(exponent, carry) }
    }

    fn to_float(self, builder: &mut Builder, prim: Prim) -> Atom {
        let exponent = builder.binary(Min, self.exponent, Atom::i64(2 * LARGEST_POWER));
        let exponent = builder.binary(Max, exponent, Atom::i64(-2 * LARGEST_POWER));
        let half = builder.binary(Shr, exponent, Atom::i64(1));
        let rest = builder.sub(exponent, half);
        let halfway = times_power_of_two(builder, self.mantissa, half);
        let number = times_power_of_two(builder, halfway, rest);
        builder.convert(prim, number)
    }

    fn parts(self) -> Vec<Atom> {
        vec![self.mantissa, self.exponent]
    }
}

fn times_power_of_two(builder: &mut Builder, number: Atom, exponent: Atom) -> Atom {
    let biased = builder.add(exponent, Atom::i64(BIAS));
    let bits = builder.binary(Shl, biased, Atom::i64(FRACTION_BITS));
    let power = builder.value(Op::Bitcast(Prim::F64, bits));
    builder.mul(number, power)
}
