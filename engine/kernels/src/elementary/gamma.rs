//! The logarithm of the gamma function. The limits and constants here are those that `fit.py` fits for.

use super::fits;
use super::number::Number;
use super::sum::Sum;
use crate::Machine;

// Each is the nearest double, and what that leaves out.
/// One less Euler's constant.
const SLOPE_AT_TWO: [f64; 2] = [0.42278433509846713, 4.942915152430645e-18];
/// `(log 2π - 1) / 2`.
const STIRLING_OFFSET: [f64; 2] = [0.4189385332046727, 1.6728209650585413e-17];

impl<M: Machine> Number<'_, M> {
    /// Of a positive number. Stirling's formula takes those from 2.5, and `Γ(x + 1) = x Γ(x)` brings
    /// the others to within a half of two. Both ways end in `factor * scale + offset`.
    #[inline(always)]
    pub fn log_gamma(self) -> Self {
        let [two_steps, one_step, is_near] = [self.less(0.5), self.less(1.5), self.less(2.5)];
        let steps = two_steps.select(self.fma(self, self), one_step.select(self, 1.0));
        let log = is_near.select(steps, self).unrounded_log();

        let z = self - two_steps.select(0.0, one_step.select(1.0, 2.0));
        let Sum { high: slope, low: slope_low } = self.long_constant(SLOPE_AT_TWO);
        let near = slope.plus_product(z, z.polynomial(&fits::NEAR_LOG_GAMMA)).plus_low(slope_low);

        let reciprocal = 1.0 / self;
        let series = reciprocal * (reciprocal * reciprocal).polynomial(&fits::STIRLING);
        let far = self.long_constant(STIRLING_OFFSET).plus_low(series);

        let factor = is_near.select(z, self - 0.5);
        let scale = Sum::select(is_near, near, Sum { high: log.high - 1.0, low: log.low });
        let offset = Sum::select(is_near, Sum { high: -log.high, low: -log.low }, far);
        let product = factor.exact_product(scale.high);
        let low = factor.fma(scale.low, product.low) + offset.low;
        product.high.exact_sum(offset.high).plus_low(low).rounded()
    }

    #[inline(always)]
    fn long_constant(self, parts: [f64; 2]) -> Sum<Self> {
        let [high, low] = self.format().split(parts, 0);
        Sum { high: self.constant(high), low: self.constant(low) }
    }
}
