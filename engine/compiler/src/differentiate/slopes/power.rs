//! The slopes of `x ** y`. Where a power is too large or too small for a float, its product with the
//! other factor may not be, so that factor goes between two square roots of the power.

use super::Maths;
use crate::ir::BinaryOp::{CopySign, Eq, Le, Lt, Or, Pow};
use crate::ir::{Atom, Prim, UnaryOp};

impl Maths<'_> {
    /// `y · x ** (y - 1)`.
    pub(super) fn power_in_base(&mut self, x: Atom, y: Atom, result: Atom) -> Atom {
        let (zero, one) = (self.number(0.0), self.number(1.0));
        let flat = [self.builder.binary(Eq, x, zero), self.builder.binary(Lt, y, one)];
        let flat = self.builder.all(flat);
        let (base, lower) = (self.harmless_if(flat, x), self.builder.sub(y, one));
        let is_modest = y.as_const().is_some_and(|y| (0.5..=16.0).contains(&y.to_f64().abs()));
        let slope = if is_modest || !self.prim.is_float() {
            let power = self.builder.binary(Pow, base, lower);
            self.mul(y, power)
        } else {
            let estimate = self.div(result, base);
            // Subtracting one from a huge exponent does nothing, and the sign would be wrong.
            let (is_outside, is_huge) =
                (self.is_out_of_range(estimate), self.builder.binary(Eq, lower, y));
            let is_split = self.builder.binary(Or, is_outside, is_huge);
            let (size, half) = (self.apply(UnaryOp::Abs, base), self.times(0.5, lower));
            let base = self.builder.select(is_split, size, base);
            let exponent = self.builder.select(is_split, half, lower);
            let power = self.builder.binary(Pow, base, exponent);
            let sign = self.builder.binary(CopySign, one, estimate);
            let signed = self.mul(sign, power);
            let (first, rest) = (self.mul(y, power), self.builder.select(is_split, signed, one));
            self.mul(first, rest)
        };
        self.builder.select(flat, zero, slope)
    }

    /// `x ** y · log x`.
    pub(super) fn power_in_exponent(&mut self, x: Atom, y: Atom, result: Atom) -> Atom {
        let zero = self.number(0.0);
        let flat = self.builder.binary(Le, x, zero);
        let base = self.harmless_if(flat, x);
        let log = self.apply(UnaryOp::Log, base);
        let is_split = self.is_out_of_range(result);
        let half = self.times(0.5, y);
        let exponent = self.mul(half, log);
        let exponent = self.builder.select(is_split, exponent, zero);
        let root = self.apply(UnaryOp::Exp, exponent);
        let power = self.builder.select(is_split, root, result);
        let first = self.mul(power, log);
        let slope = self.mul(first, root);
        self.builder.select(flat, zero, slope)
    }

    /// Whether it has overflowed, or lost digits to underflow.
    fn is_out_of_range(&mut self, x: Atom) -> Atom {
        let least =
            if self.prim == Prim::F32 { f32::MIN_POSITIVE.into() } else { f64::MIN_POSITIVE };
        let size = self.apply(UnaryOp::Abs, x);
        let is_tiny = self.builder.binary(Lt, size, self.number(least));
        let is_infinite = self.builder.binary(Eq, size, self.number(f64::INFINITY));
        self.builder.binary(Or, is_tiny, is_infinite)
    }
}
