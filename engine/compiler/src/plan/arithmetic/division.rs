//! Integer division, rounded down or toward zero. It comes down to dividing natural numbers, which for a
//! constant divisor of any width is a multiplication.

use super::convert::ANCHOR;
use crate::ir::{BinaryOp, Prim, Scalar};
use crate::machine::{Control, Op, Type, Value};
use crate::plan::planner::Planner;

/// Few numbers are multiples of one this large, so a branch for them is foreseen.
const SELDOM_DIVIDES: i128 = 100;

impl Planner<'_, '_> {
    pub(super) fn divide(&mut self, op: BinaryOp, prim: Prim, a: Value, b: Value) -> Value {
        let rarely = |p: &mut Self| p.divide_by_any(op, prim, a, b);
        match b.bits().map(|bits| Scalar::from_bits(prim, bits).to_i128()) {
            Some(power @ 1..) if power.count_ones() == 1 && op == BinaryOp::Div => self.with(
                if prim.is_signed() { Op::Shr } else { Op::UShr },
                a,
                power.ilog2().into(),
            ),
            Some(power @ 1..) if power.count_ones() == 1 && op == BinaryOp::Mod => {
                self.with(Op::And, a, (power - 1) as i64)
            }
            Some(divisor @ SELDOM_DIVIDES..)
                if op == BinaryOp::Mod && prim == Prim::I64 && !a.ty.is_vector() =>
            {
                self.modulus_of_long(a, divisor as u128)
            }
            Some(1..) => self.divide_by_positive(op, prim, a, b),
            Some(_) => rarely(self),
            None => {
                let is_positive = self.apply(BinaryOp::Lt, prim, b.ty.int(0), b);
                let is_usual = self.all(is_positive);
                self.either(
                    is_usual,
                    |p| vec![p.divide_by_positive(op, prim, a, b)],
                    |p| vec![rarely(p)],
                )[0]
            }
        }
    }

    /// A hash or a generator waits for this on every step, and here nothing waits for the sign. The reciprocal
    /// rounds a negative quotient down too, by one too many only if it's whole.
    fn modulus_of_long(&mut self, a: Value, divisor: u128) -> Value {
        let (reciprocal, shift) = exact_reciprocal(divisor, 64, 63).expect("a spare bit is enough");
        let mut high = self.high_product(true, a, a.ty.with_bits(reciprocal));
        if reciprocal.cast_signed() < 0 {
            high = self.add(high, a);
        }
        let quotient = self.with(Op::Shr, high, shift.into());
        let whole = self.with(Op::Mul, quotient, divisor as i64);
        let rest = self.sub(a, whole);
        let is_right = self.with(Op::Ne, rest, divisor as i64);
        self.unless(is_right, &[rest], |_| vec![Value::word(0)])[0]
    }

    /// A divisor of zero gives zero. There is no call, around which the usual case would lose its registers.
    fn divide_by_any(&mut self, op: BinaryOp, prim: Prim, a: Value, b: Value) -> Value {
        use BinaryOp::*;
        let zero = a.ty.int(0);
        let is_zero = self.with(Op::Eq, b, 0);
        let b = self.select(is_zero, b.ty.int(1), b);
        let size = |p: &mut Self, x: Value| if prim.is_signed() { p.unary(Op::Abs, x) } else { x };
        let (dividend, divisor) = (size(self, a), size(self, b));
        let mut quotient = self.binary(Op::UDiv, dividend, divisor);
        if prim.is_signed() {
            let signs = self.binary(Op::Xor, a, b);
            let (is_negative, negated) =
                (self.with(Op::Lt, signs, 0), self.unary(Op::Neg, quotient));
            quotient = self.select(is_negative, negated, quotient);
            if matches!(op, Div | Mod) {
                let (whole, lower) =
                    (self.apply(Mul, prim, quotient, b), self.with(Op::Add, quotient, -1));
                let is_inexact = self.binary(Op::Ne, whole, a);
                let was_rounded_up = self.and(is_negative, is_inexact);
                quotient = self.select(was_rounded_up, lower, quotient);
            }
        }
        let whole = self.apply(Mul, prim, quotient, b);
        let result = if matches!(op, Div | Quot) { quotient } else { self.sub(a, whole) };
        self.select(is_zero, zero, result)
    }

    fn divide_by_positive(&mut self, op: BinaryOp, prim: Prim, a: Value, b: Value) -> Value {
        use BinaryOp::*;
        let is_by_instruction = b.bits().is_none() && !a.ty.is_vector() && !b.ty.is_vector();
        // Modular arithmetic waits for each remainder. An index is signed, and shares its quotient with `/`.
        if is_by_instruction && matches!(op, Mod | Rem) && !prim.is_signed() {
            return self.binary(Op::URem, a, b);
        }
        let quotient = match prim.is_signed() {
            false => self.natural_quotient(a, b, a.ty.bits()),
            true => {
                let sign = self.with(Op::Shr, a, i64::from(prim.bits() - 1));
                // Rounding down commutes with the complement, and rounding toward zero with negation.
                let flip = |p: &mut Self, x: Value| {
                    let complement = p.binary(Op::Xor, x, sign);
                    if matches!(op, Div | Mod) { complement } else { p.sub(complement, sign) }
                };
                let natural = flip(self, a);
                let quotient = self.natural_quotient(
                    natural,
                    b,
                    a.ty.bits() - u32::from(matches!(op, Div | Mod)),
                );
                flip(self, quotient)
            }
        };
        if matches!(op, Div | Quot) {
            return quotient;
        }
        let whole = self.apply(Mul, prim, quotient, b);
        self.sub(a, whole)
    }

    /// The dividend has at most this many bits.
    fn natural_quotient(&mut self, a: Value, b: Value, bits: u32) -> Value {
        let Some(divisor) = b.bits().map(u128::from) else {
            return self.quotient_by_variable(a, b);
        };
        let (width, log) = (a.ty.bits(), divisor.next_power_of_two().ilog2());
        if divisor.is_power_of_two() {
            return self.with(Op::UShr, a, log.into());
        }
        if let Some((reciprocal, shift)) = exact_reciprocal(divisor, width, bits) {
            let high = self.high_product(false, a, b.ty.with_bits(reciprocal));
            return self.with(Op::UShr, high, shift.into());
        }
        // It needs one more bit, whose share of the product is added without overflow.
        let reciprocal = (((1u128 << log) - divisor) << width) / divisor + 1;
        let high = self.high_product(false, a, b.ty.with_bits(reciprocal as u64));
        let rest = self.sub(a, high);
        let half = self.with(Op::UShr, rest, 1);
        let sum = self.add(half, high);
        self.with(Op::UShr, sum, i64::from(log) - 1)
    }

    fn quotient_by_variable(&mut self, a: Value, b: Value) -> Value {
        if !a.ty.is_vector() && !b.ty.is_vector() {
            return self.binary(Op::UDiv, a, b);
        }
        if a.ty.width() < 8 {
            return self.quotient_in_floats(a, b);
        }
        let both = self.binary(Op::Or, a, b);
        let high = self.with(Op::UShr, both, 32);
        let is_short = self.with(Op::Eq, high, 0);
        let is_usual = self.all(is_short);
        let in_floats = |p: &mut Self| vec![p.quotient_in_floats(a, b)];
        self.either(is_usual, in_floats, |p| vec![p.binary(Op::UDiv, a, b)])[0]
    }

    /// Of natural numbers below 2³², for which no `f64` quotient rounds up to a whole number.
    fn quotient_in_floats(&mut self, a: Value, b: Value) -> Value {
        let [x, y] = [a, b].map(|natural| self.double_of_small(natural));
        let quotient = self.binary(Op::Div, x, y);
        let whole = self.unary(Op::Floor, quotient);
        let shifted = self.add(whole, Type::F64.float(ANCHOR));
        let bits = self.convert(Op::Bitcast, Type::WORD, shifted);
        let long = self.with(Op::Xor, bits, ANCHOR.to_bits() as i64);
        self.resize(long, a.ty.width(), false)
    }
}

/// A rounded-up reciprocal of this width, and the shift that follows it. It's exact if its excess, times any
/// dividend of so many bits, stays below the next unit.
fn exact_reciprocal(divisor: u128, width: u32, bits: u32) -> Option<(u64, u32)> {
    (0..divisor.next_power_of_two().ilog2()).find_map(|shift| {
        let reciprocal = (1u128 << (width + shift)) / divisor + 1;
        let excess = reciprocal * divisor - (1 << (width + shift));
        (excess <= 1 << (width + shift - bits)).then_some((reciprocal as u64, shift))
    })
}
