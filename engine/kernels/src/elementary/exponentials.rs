//! `exp` and the hyperbolic functions. The latter take arguments without a sign.

use std::f64::consts::{LN_2, LOG2_E};

use super::number::{Condition, Number};
use super::series;
use super::sum::Sum;
use crate::Machine;

/// Past this, `tanh` rounds to one.
const TANH_LIMIT: f64 = 20.0;

/// An argument as `k ln 2 + rest`.
#[derive(Clone, Copy)]
pub struct Reduced<N> {
    k: N,
    /// Has the biased exponent of `2ᵏ` in its low bits.
    biased: N,
    rest: Sum<N>,
}

impl<'m, M: Machine> Number<'m, M> {
    #[inline(always)]
    pub fn exp(self) -> Self {
        self.exp_vanishes().select(0.0, self.normal_exp())
    }

    #[inline(always)]
    pub fn exp_vanishes(self) -> Condition<'m, M> {
        self.less(-self.format().exponent_range() * LN_2)
    }

    /// Where the result is normal.
    #[inline(always)]
    pub fn normal_exp(self) -> Self {
        let reduced = self.reduce_by_ln_2(None);
        let power = reduced.biased.power_of_two();
        power.fma(reduced.excess().rounded(), power)
    }

    /// Of `self + low`.
    #[inline(always)]
    pub fn reduce_by_ln_2(self, low: Option<Self>) -> Reduced<Self> {
        let format = self.format();
        let (biased, k) = self.nearest_multiple(LOG2_E, format.bias);
        let low = match low {
            Some(low) => k.fma(-format.ln_2[1], low),
            None => k * -format.ln_2[1],
        };
        Reduced { k, biased, rest: Sum { high: k.fma(-format.ln_2[0], self), low } }
    }

    /// `e / (e + 2)`, where `e = exp 2x - 1` is found without cancellation. A step of Newton's method
    /// then takes out the rounding of the quotient and of its divisor.
    #[inline(always)]
    pub fn tanh(self) -> Self {
        let x = self.at_most(TANH_LIMIT);
        let reduced = (x + x).reduce_by_ln_2(None);
        let (power, excess) = (reduced.biased.power_of_two(), reduced.excess());
        let Sum { high: e, low } =
            power.fma(excess.high, power - 1.0).plus_product(power, excess.low);
        let reciprocal = 1.0 / (e + 2.0);
        let q = e * reciprocal;
        // Two ways to `e - q (e + 2)`, each with an exact difference on its side of a half.
        let (near, far) = ((-q).fma(e, q.fma(-2.0, e)), e.fma(1.0 - q, q * -2.0));
        low.fma(1.0 - q, q.less(0.5).select(near, far)).fma(reciprocal, q)
    }

    #[inline(always)]
    pub fn sinh(self) -> Self {
        self.hyperbolic(-1.0)
    }

    #[inline(always)]
    pub fn cosh(self) -> Self {
        self.hyperbolic(1.0)
    }

    /// `(exp x + sign exp -x) / 2`. By the addition formulas, it is `value cosh r + slope sinh r`,
    /// with the value and slope at `k ln 2`.
    #[inline(always)]
    fn hyperbolic(self, sign: f64) -> Self {
        let (format, Reduced { k, biased, rest }) = (self.format(), self.reduce_by_ln_2(None));
        let rising = (biased - 1.0).power_of_two();
        let falling = (format.rounder() + format.bias - 1.0 - k).power_of_two();
        let (value, slope) = (rising.plus_product(falling, sign), falling.fma(-sign, rising));

        let (r, terms) = (rest.rounded(), format.choose(series::EXP.single, series::EXP.double));
        let square = r * r;
        let even = square * square.every_other(terms);
        let odd = (square * r).fma(square.every_other(&terms[1..]), rest.low);
        let linear = value.high.plus_product(slope, rest.high);
        linear.high + value.high.fma(even, slope.fma(odd, linear.low + value.low))
    }
}

impl<'m, M: Machine> Reduced<Number<'m, M>> {
    /// `exp rest - 1`.
    #[inline(always)]
    fn excess(self) -> Sum<Number<'m, M>> {
        let r = self.rest.rounded();
        Sum { high: self.rest.high, low: (r * r).fma(r.polynomial(&series::EXP), self.rest.low) }
    }

    /// `exp rest`, to a third of a unit in the last place.
    #[inline(always)]
    pub fn mantissa(self) -> Sum<Number<'m, M>> {
        let excess = self.excess();
        self.k.constant(1.0).plus_smaller(excess.high).plus_low(excess.low)
    }

    /// `2ᵏ x`, in two steps, so that it may overflow or be subnormal.
    #[inline(always)]
    pub fn scale(self, x: Number<'m, M>) -> Number<'m, M> {
        let (biased, half) = self.k.nearest_multiple(0.5, x.format().bias);
        x * biased.power_of_two() * (self.biased - half).power_of_two()
    }
}
