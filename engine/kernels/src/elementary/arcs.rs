//! The inverse circular functions. The odd ones take arguments without a sign.
//!
//! Each is some eighths of a turn, plus an odd polynomial in a number no larger than a half.

use std::f64::consts::FRAC_PI_4;

use super::fits;
use super::number::Number;
use super::sum::Sum;
use crate::Machine;

/// The nearest double, and what that leaves out.
const EIGHTH_TURN: [f64; 2] = [FRAC_PI_4, 3.061616997868383e-17];

impl<M: Machine> Number<'_, M> {
    #[inline(always)]
    pub fn atan(self) -> Self {
        let (small, large) = self.sorted(self.constant(1.0));
        let (eighths, arc) = small.first_octant(large);
        let is_steep = self.greater(1.0);
        arc.times(is_steep.select(-1.0, 1.0)).turned(is_steep.select(2.0 - eighths, eighths))
    }

    #[inline(always)]
    pub fn atan2(self, x: Self) -> Self {
        let (small, large) = x.abs().sorted(self);
        let large = large.at_least(self.format().least_normal);
        let (_, scale) = large.binade();
        let (eighths, arc) = (small * scale).first_octant(large * scale);
        let is_steep = x.abs().less(self);
        // The angle from the upright axis, which the sign of `x` mirrors.
        let lean = is_steep.select(-eighths, eighths - 2.0).times_sign(x);
        arc.times(is_steep.select(-1.0, 1.0).times_sign(x)).turned(lean + 2.0)
    }

    /// The angle whose tangent is `self / large`, as eighths of a turn and the rest.
    #[inline(always)]
    fn first_octant(self, large: Self) -> (Self, Sum<Self>) {
        // Turning back by an eighth takes the tangent `t` to `(t - 1) / (t + 1)`.
        let eighths = large.less(self + self).select(1.0, 0.0);
        let above = (-eighths).fma(large, self);
        let Sum { high: t, low } = above.widened().over(large.plus_smaller(eighths * self));
        let square = t * t;
        let low = square.fma(t.fma(square.polynomial(&fits::ATAN), -low), low);
        (eighths, Sum { high: t, low })
    }

    #[inline(always)]
    pub fn asin(self) -> Self {
        let is_small = self.less(0.5);
        self.reduced_asin().times(is_small.select(1.0, -2.0)).turned(is_small.select(0.0, 2.0))
    }

    #[inline(always)]
    pub fn acos(self) -> Self {
        let (is_small, arc) = (self.abs().less(0.5), self.abs().reduced_asin());
        let eighths = is_small.select(2.0, self.less(0.0).select(4.0, 0.0));
        arc.times(is_small.select(-1.0, 2.0).times_sign(self)).turned(eighths)
    }

    /// `asin x` below a half, and from there `acos x / 2`, which is `asin √((1 - x) / 2)`.
    #[inline(always)]
    fn reduced_asin(self) -> Sum<Self> {
        let (is_small, folded) = (self.less(0.5), self.fma(-0.5, 0.5));
        let square = is_small.select(self * self, folded);
        let t = Sum::select(is_small, self.widened(), folded.widened().root());
        Sum { high: t.high, low: (square * t.high).fma(square.polynomial(&fits::ASIN), t.low) }
    }
}

impl<'m, M: Machine> Sum<Number<'m, M>> {
    /// By a factor that rounds nothing.
    #[inline(always)]
    fn times(self, factor: Number<'m, M>) -> Self {
        Sum { high: self.high * factor, low: self.low * factor }
    }

    /// Plus up to four eighths of a turn.
    #[inline(always)]
    fn turned(self, eighths: Number<'m, M>) -> Number<'m, M> {
        let [high, low] = eighths.format().split(EIGHTH_TURN, 2);
        (eighths * high).plus_smaller(self.high).plus_low(eighths.fma(low, self.low)).rounded()
    }
}
