//! Floats with their exponents kept apart, so that no product or sum leaves their range.

use crate::ir::BinaryOp::{And, Eq, Max, Min, Shl, Shr};
use crate::ir::{Atom, Builder, Op, Prim, UnaryOp};

/// `mantissa · 2^exponent`, an `f64` and an `i64`. The mantissa alone has a slope.
#[derive(Clone, Copy)]
pub struct Scaled {
    pub mantissa: Atom,
    pub exponent: Atom,
}

/// The layout of an `f64`.
const FRACTION_BITS: i64 = 52;
const EXPONENT_MASK: i64 = 0x7ff;
const BIAS: i64 = 1023;
/// Two to this power and its reciprocal are both normal.
const LARGEST_POWER: i64 = 1022;

impl Scaled {
    pub fn new(builder: &mut Builder, number: Atom) -> Scaled {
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

    pub fn of_element(builder: &mut Builder, numbers: Atom, index: Atom) -> Scaled {
        let number = builder.index(numbers, &[index]);
        Scaled::new(builder, number)
    }

    /// From an array of mantissas and one of exponents.
    pub fn read(builder: &mut Builder, parts: &[Atom], index: Atom) -> Scaled {
        let [mantissa, exponent] = [0, 1].map(|part| builder.index(parts[part], &[index]));
        Scaled { mantissa, exponent }
    }

    pub fn plus(self, builder: &mut Builder, other: Scaled) -> Scaled {
        // The exponent of a zero says nothing of its size.
        let [first, second] = [(self, other), (other, self)].map(|(own, other)| {
            let is_zero = builder.binary(Eq, own.mantissa, Atom::number(Prim::F64, 0.0));
            builder.select(is_zero, other.exponent, own.exponent)
        });
        let common = builder.binary(Max, first, second);
        let [a, b] = [self, other].map(|term| {
            let shift = builder.sub(term.exponent, common);
            let shift = clamped(builder, shift, LARGEST_POWER);
            times_power_of_two(builder, term.mantissa, shift)
        });
        Scaled { mantissa: builder.add(a, b), exponent: common }.normalised(builder)
    }

    pub fn times(self, builder: &mut Builder, other: Scaled) -> Scaled {
        self.loosely_times(builder, other).normalised(builder)
    }

    /// Its mantissa strays further from one with each such product.
    pub fn loosely_times(self, builder: &mut Builder, other: Scaled) -> Scaled {
        let mantissa = builder.mul(self.mantissa, other.mantissa);
        Scaled { mantissa, exponent: builder.add(self.exponent, other.exponent) }
    }

    fn normalised(self, builder: &mut Builder) -> Scaled {
        let Scaled { mantissa, exponent: carry } = Scaled::new(builder, self.mantissa);
        Scaled { mantissa, exponent: builder.add(self.exponent, carry) }
    }

    pub fn to_float(self, builder: &mut Builder, prim: Prim) -> Atom {
        let exponent = clamped(builder, self.exponent, 2 * LARGEST_POWER);
        let half = builder.binary(Shr, exponent, Atom::i64(1));
        let rest = builder.sub(exponent, half);
        let halfway = times_power_of_two(builder, self.mantissa, half);
        let number = times_power_of_two(builder, halfway, rest);
        builder.convert(prim, number)
    }

    pub fn parts(self) -> Vec<Atom> {
        vec![self.mantissa, self.exponent]
    }
}

fn times_power_of_two(builder: &mut Builder, number: Atom, exponent: Atom) -> Atom {
    let biased = builder.add(exponent, Atom::i64(BIAS));
    let bits = builder.binary(Shl, biased, Atom::i64(FRACTION_BITS));
    let power = builder.value(Op::Bitcast(Prim::F64, bits));
    builder.mul(number, power)
}

fn clamped(builder: &mut Builder, exponent: Atom, most: i64) -> Atom {
    let exponent = builder.binary(Min, exponent, Atom::i64(most));
    builder.binary(Max, exponent, Atom::i64(-most))
}
