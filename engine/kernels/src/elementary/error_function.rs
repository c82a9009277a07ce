//! `erf` and `erfc`. The limits and constants here are those that `fit.py` fits for.

use super::fits;
use super::number::Number;
use crate::Machine;

impl<M: Machine> Number<'_, M> {
    /// Of a number without a sign.
    #[inline(always)]
    pub fn erf(self) -> Self {
        // From there on, it rounds to one.
        let a = self.at_most(self.format().choose(4.0, 6.0));
        let near = a.fma((a * a).polynomial(&fits::NEAR_ERF), a);
        let far = 1.0 - (-a).fma(a, (a - 1.0).polynomial(&fits::FAR_ERF)).normal_exp();
        a.less(1.0).select(near, far)
    }

    #[inline(always)]
    pub fn erfc(self) -> Self {
        // From there on, it rounds to zero.
        let a = self.abs().at_most(self.format().choose(10.25, 27.5));
        let exponent = a.exact_product(-a);
        let reduced = exponent.high.reduce_by_ln_2(Some(exponent.low));
        let bell = reduced.mantissa();

        let v = a.widened().over(a.exact_sum(self.constant(3.0)));
        let (curve, offset) =
            ((v.high - 0.5 + v.low).polynomial(&fits::ERFC), self.constant(0.625));
        let ratio = offset.plus_product(v.rounded(), curve).over(a.exact_sum(offset));
        let low = bell.low.fma(ratio.high, bell.rounded() * ratio.low);
        let tail = reduced.scale(bell.high.fma(ratio.high, low));
        self.less(0.0).select(2.0 - tail, tail)
    }
}
