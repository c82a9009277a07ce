//! The slopes of a product of a few factors, in straight code that keeps a map's lanes.

use itertools::{Itertools, izip};

use super::moderate_bound;
use super::scaled::Scaled;
use crate::ir::BinaryOp::{And, Eq, Lt, Or};
use crate::ir::{Atom, Builder, Op, UnaryOp};

/// The product of so many mantissas can't leave the range of an `f64`.
const MOST_FACTORS: i64 = 9;

/// The indices of a product's items, if they are known to be few.
pub fn few_indices(extent: Atom) -> Option<impl Iterator<Item = Atom>> {
    let count = extent.as_const()?.to_i64();
    (1..=MOST_FACTORS).contains(&count).then(|| (0..count).map(Atom::i64))
}

/// For each factor, its weight times the product of the others.
pub fn few_slopes(builder: &mut Builder, factors: &[Atom], weights: &[Atom]) -> Vec<Atom> {
    let prim = factors[0].ty().prim();
    let most = moderate_bound(prim).map_or(1.0, |it| it.powf(1.0 / (factors.len() - 1) as f64));
    let is_tame = factors.iter().map(|&factor| {
        let size = builder.unary(UnaryOp::Abs, factor);
        let [zero, least, most] = [0.0, 1.0 / most, most].map(|it| Atom::number(prim, it));
        let (is_zero, is_above) =
            (builder.binary(Eq, factor, zero), builder.binary(Lt, least, size));
        let (is_clear, is_below) =
            (builder.binary(Or, is_zero, is_above), builder.binary(Lt, size, most));
        builder.binary(And, is_clear, is_below)
    });
    let is_tame = is_tame.collect_vec();
    let condition = builder.all(is_tame);
    let then = builder.body([], |builder, _| {
        let slopes = others(builder, factors, Builder::mul);
        izip!(weights, slopes).map(|(&weight, slope)| builder.mul(weight, slope)).collect()
    });
    let otherwise = builder.body([], |builder, _| {
        let factors = factors.iter().map(|&factor| Scaled::new(builder, factor)).collect_vec();
        let slopes = others(builder, &factors, |builder, a, b| a.loosely_times(builder, b));
        let share = |(&weight, slope)| {
            Scaled::new(builder, weight).times(builder, slope).to_float(builder, prim)
        };
        izip!(weights, slopes).map(share).collect()
    });
    builder.emit(Op::Branch { condition, then, otherwise })
}

/// For each of two or more factors, the product of the others.
fn others<T: Copy>(
    builder: &mut Builder,
    factors: &[T],
    times: impl Fn(&mut Builder, T, T) -> T,
) -> Vec<T> {
    let mut join =
        |parts: [Option<T>; 2]| parts.into_iter().flatten().reduce(|a, b| times(builder, a, b));
    let (mut products, mut before, mut after) = (Vec::new(), None, None);
    for &factor in factors {
        products.push(before);
        before = join([before, Some(factor)]);
    }
    for (product, &factor) in izip!(&mut products, factors).rev() {
        *product = join([*product, after]);
        after = join([Some(factor), after]);
    }
    products.into_iter().flatten().collect()
}
