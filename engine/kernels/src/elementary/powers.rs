//! `pow`, and the roots `cbrt` and `hypot`. Each is within half a unit in the last place before its
//! last rounding, so a result that the format can hold comes out exactly.

use std::f64::consts::LN_2;

use super::fits;
use super::number::{Condition, Number};
use crate::Machine;

const CBRT_2: f64 = 1.2599210498948732;

impl<'m, M: Machine> Number<'m, M> {
    #[inline(always)]
    pub fn pow(self, y: Self) -> Self {
        let (format, log) = (self.format(), self.abs().long_log());
        let product = y.exact_product(log.high);
        let reduced = product.high.reduce_by_ln_2(Some(y.fma(log.low, product.low)));
        let size = reduced.scale(reduced.mantissa().rounded());

        // For `0 ** 0` this is NaN, which isn't far, and `size` is one.
        let exponent = self.equal(0.0).select(y * f64::NEG_INFINITY, product.high);
        let is_far = exponent.abs().greater((format.exponent_range() + 1.0) * LN_2);
        let size = is_far.select(exponent.less(0.0).select(0.0, f64::INFINITY), size);

        let sign_if_odd = (y + format.rounder()).shift(format.width - 1);
        let sign = y.is_whole().select(self & sign_if_odd, 0.0);
        y.equal(2.0).select(self * self, size | sign)
    }

    /// Only for sizes at which a float can still hold a half.
    #[inline(always)]
    pub fn is_whole(self) -> Condition<'m, M> {
        let rounder = self.format().rounder();
        (self + rounder - rounder).equal(self)
    }

    /// Of a number without a sign. One step of Halley's method triples the bits of a guess.
    #[inline(always)]
    pub fn cbrt(self) -> Self {
        let (k, f) = self.split_exponent();
        let (biased, third) = k.nearest_multiple(1.0 / 3.0, self.format().bias);
        let left = third.fma(-3.0, k);
        let x = (f + 1.0) * left.small_power_of(2.0);
        let guess = f.polynomial(&fits::CBRT) * left.small_power_of(CBRT_2);
        let square = guess.exact_product(guess);
        let residue = (-guess).fma(square.low, (-guess).fma(square.high, x));
        let root = guess.fma(residue / residue.fma(-2.0, x * 3.0), guess);
        self.equal(0.0).select(0.0, root * biased.power_of_two())
    }

    /// `base` to the power of -1, 0 or 1, by the parabola through those points.
    #[inline(always)]
    fn small_power_of(self, base: f64) -> Self {
        self.fma((base + 1.0 / base) / 2.0 - 1.0, (base - 1.0 / base) / 2.0).fma(self, 1.0)
    }

    #[inline(always)]
    pub fn hypot(self, other: Self) -> Self {
        let (small, large) = self.abs().sorted(other.abs());
        let (power, scale) = large.at_least(self.format().least_normal).binade();
        let (small, large) = (small * scale, large * scale);
        let (a, b) = (large.exact_product(large), small.exact_product(small));
        a.high.plus_smaller(b.high).plus_low(a.low + b.low).root().rounded() * 0.5 * power
    }

    #[inline(always)]
    pub fn sorted(self, other: Self) -> (Self, Self) {
        let is_less = self.less(other);
        (is_less.select(self, other), is_less.select(other, self))
    }

    /// The power of two at or below a normal number, and two over that power.
    #[inline(always)]
    pub fn binade(self) -> (Self, Self) {
        let power = self & f64::INFINITY;
        (power, power ^ f64::INFINITY)
    }
}
