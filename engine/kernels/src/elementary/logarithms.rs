//! Logarithms, and the inverse hyperbolic functions. The odd ones take arguments without a sign.
//!
//! With a mantissa of `1 + f`, and `u = f / (1 + f/2)`, `log(1 + f) = 2 atanh(u/2) = u + u³/12 + …`.

use std::f64::consts::{FRAC_1_SQRT_2, LOG2_E, LOG10_2, LOG10_E};

use super::fits;
use super::number::Number;
use super::sum::Sum;
use crate::Machine;

// Each is the nearest double, and what that leaves out.
const LONG_LOG2_E: [f64; 2] = [LOG2_E, 2.0355273740931033e-17];
const LONG_LOG10_E: [f64; 2] = [LOG10_E, 1.098319650216765e-17];
const LONG_LOG10_2: [f64; 2] = [LOG10_2, -2.8037281277851704e-18];
const TWELFTH: [f64; 2] = [1.0 / 12.0, 4.625929269271485e-18];

impl<M: Machine> Number<'_, M> {
    /// As `u = f - f²/2 + u f²/4`, the large terms need no `u`, and its rounding does no harm.
    #[inline(always)]
    pub fn log(self) -> Self {
        let ([ln_2, ln_2_low], (k, f)) = (self.format().ln_2, self.split_exponent());
        let (u, half_square) = (f / f.fma(0.5, 1.0), f * 0.5 * f);
        let square = u * u;
        let small = square.fma(square.polynomial(&fits::LOG), half_square * 0.5);
        k.fma(ln_2, f - (half_square - u.fma(small, k * ln_2_low)))
    }

    #[inline(always)]
    pub fn log2(self) -> Self {
        let (k, log) = self.split_log();
        log.times_plus(LONG_LOG2_E, k).rounded()
    }

    #[inline(always)]
    pub fn log10(self) -> Self {
        let (format, (k, log)) = (self.format(), self.split_log());
        let [high, low] = format.split(LONG_LOG10_2, format.width - format.fraction_bits);
        let sum = log.times_plus(LONG_LOG10_E, k * high);
        sum.high + k.fma(low, sum.low)
    }

    #[inline(always)]
    pub fn log1p(self) -> Self {
        // The sum loses the sign of a zero.
        self.exact_sum(self.constant(1.0)).log() | (self & -0.0)
    }

    #[inline(always)]
    pub fn asinh(self) -> Self {
        let root = self.root_of_square_plus(1.0);
        self.unless_tiny(root.high.plus_smaller(self).plus_low(root.low).log())
    }

    #[inline(always)]
    pub fn acosh(self) -> Self {
        let root = self.root_of_square_plus(-1.0);
        self.plus_smaller(root.high).plus_low(root.low).log()
    }

    #[inline(always)]
    pub fn atanh(self) -> Self {
        let one = self.constant(1.0);
        self.unless_tiny(one.plus_smaller(self).over(one.plus_smaller(-self)).log() * 0.5)
    }

    /// With a few bits to spare.
    #[inline(always)]
    pub fn unrounded_log(self) -> Sum<Self> {
        let ([ln_2, ln_2_low], (k, log)) = (self.format().ln_2, self.split_log());
        (k * ln_2).plus_smaller(log.high).plus_low(k.fma(ln_2_low, log.low))
    }

    /// With as many more bits as an exponent has, which `pow` needs.
    #[inline(always)]
    pub fn long_log(self) -> Sum<Self> {
        let (format, (k, f)) = (self.format(), self.split_exponent());
        let Sum { high: u, low: u_low } = f.atanh_argument();
        let square = u.exact_product(u);
        let (z, cube) = (square.high, square.high.exact_product(u));
        let [twelfth, twelfth_low] = format.split(TWELFTH, 0);
        let factor = self.constant(twelfth).plus_product(z, z.polynomial(&fits::LONG_LOG));
        let log = u.plus_product(cube.high, factor.high);

        // The slope at `u` is `1 / (1 - u²/4)`.
        let low = u_low.fma(z.fma(z.fma(1.0 / 16.0, 0.25), 1.0), k * format.ln_2[1]);
        let low = square.low.fma(u, cube.low).fma(factor.high, low);
        let low = cube.high.fma(factor.low + twelfth_low, low);
        (k * format.ln_2[0]).plus_smaller(log.high).plus_low(low + log.low)
    }

    /// An integer `k` and a fraction `f`, where `self = 2ᵏ (1 + f)` and `√½ ≤ 1 + f < √2`.
    #[inline(always)]
    pub fn split_exponent(self) -> (Self, Self) {
        let format = self.format();
        let bits = self.add_bits(self.with_bits(format.bits(1.0) - format.bits(FRAC_1_SQRT_2)));
        let exponent = bits.shift(-format.fraction_bits) | format.whole();
        let fraction = bits & self.with_bits((1 << format.fraction_bits) - 1);
        (exponent - (format.whole() + format.bias), fraction.add_bits(FRAC_1_SQRT_2) - 1.0)
    }

    /// `k`, and `log(1 + f)` with a few bits to spare.
    #[inline(always)]
    fn split_log(self) -> (Self, Sum<Self>) {
        let (k, f) = self.split_exponent();
        let u = f.atanh_argument();
        let square = u.high * u.high;
        (k, Sum { high: u.high, low: (square * u.high).fma(square.polynomial(&fits::LOG), u.low) })
    }

    /// `u`, from `f`.
    #[inline(always)]
    fn atanh_argument(self) -> Sum<Self> {
        let reciprocal = 1.0 / self.fma(0.5, 1.0);
        let high = self * reciprocal;
        Sum { high, low: high.fma(self * -0.5, self - high) * reciprocal }
    }

    #[inline(always)]
    fn root_of_square_plus(self, addend: f64) -> Sum<Self> {
        let square = self.exact_product(self);
        square.high.exact_sum(self.constant(addend)).plus_low(square.low).root()
    }

    /// For a function that is `x + O(x³)`.
    #[inline(always)]
    fn unless_tiny(self, usual: Self) -> Self {
        self.less(self.format().choose(1e-4, 1e-9)).select(self, usual)
    }
}

impl<'m, M: Machine> Sum<Number<'m, M>> {
    #[inline(always)]
    fn log(self) -> Number<'m, M> {
        self.high.unrounded_log().plus_low(self.low / self.high).rounded()
    }

    #[inline(always)]
    fn times_plus(self, factor: [f64; 2], larger: Number<'m, M>) -> Self {
        let [high, low] = larger.format().split(factor, 0);
        larger.plus_product(self.high, high).plus_low(self.low.fma(high, self.high * low))
    }
}
