//! `sin`, `cos` and `tan`, of angles without a sign.

use std::f64::consts::FRAC_2_PI;

use super::number::Number;
use super::series;
use super::sum::Sum;
use crate::Machine;

impl<M: Machine> Number<'_, M> {
    /// The sine of this angle and so many more quarter turns.
    #[inline(always)]
    pub fn wave(self, quarters: f64) -> Self {
        let (width, (quadrant, rest)) = (self.format().width, self.reduce_angle(quarters));
        let (sine, cosine) = rest.sine_and_cosine();
        let is_odd = quadrant.shift(width - 1).has_sign_bit();
        is_odd.select(cosine.high, sine.high).times_sign(quadrant.shift(width - 2))
    }

    #[inline(always)]
    pub fn tan(self) -> Self {
        let (quadrant, rest) = self.reduce_angle(0.0);
        let (sine, cosine) = rest.sine_and_cosine();
        let sign_if_odd = quadrant.shift(self.format().width - 1);
        let is_odd = sign_if_odd.has_sign_bit();
        let (above, below) = (Sum::select(is_odd, cosine, sine), Sum::select(is_odd, sine, cosine));
        above.over(below).rounded() ^ sign_if_odd
    }

    /// The nearest count of quarter turns, plus `quarters`, in the low bits; and the angle left.
    #[inline(always)]
    fn reduce_angle(self, quarters: f64) -> (Self, Sum<Self>) {
        let half_pi = self.format().half_pi;
        let (quadrant, k) = self.nearest_multiple(FRAC_2_PI, quarters);
        let (exact, second) = (k.fma(-half_pi[0], self), k * half_pi[1]);
        let high = exact - second;
        let low = (exact - high - second) + k.fma(-half_pi[1], second);
        (quadrant, Sum { high, low: k.fma(-half_pi[2], low) })
    }
}

impl<M: Machine> Sum<Number<'_, M>> {
    /// Of an angle within an eighth of a turn.
    #[inline(always)]
    fn sine_and_cosine(self) -> (Self, Self) {
        let Sum { high: r, low } = self;
        let square = r * r;
        let cube = square * r;
        let sine = r.plus_smaller(square.polynomial(&series::SIN).fma(cube, low));
        let slope = r.fma(-0.5, square.polynomial(&series::COS).fma(cube, -low));
        (sine, r.constant(1.0).plus_product(slope, r))
    }
}
