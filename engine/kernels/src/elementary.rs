//! `exp`, `log`, `tanh`, `sin` and `cos` as straight-line code, for ordinary arguments. The C library
//! takes the others: NaN, infinities, huge angles, and what is or would give a subnormal.
//!
//! Everything is inlined, so that it's compiled for the features of the kernel that uses it.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI, LN_2, LOG2_E};

use crate::machine::Machine;
use crate::machine::Operation::{self, *};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    Exp,
    Log,
    Tanh,
    Sin,
    Cos,
}

/// Past this, `tanh` rounds to one.
const TANH_LIMIT: f64 = 20.0;
const MOST_TERMS: usize = 12;

/// `1 / n!`, for `n` from `first` by `step`, and with signs that alternate if `step` is two.
const fn taylor(first: usize, step: usize, sign: f64) -> [f64; MOST_TERMS] {
    let (mut terms, mut factorial, mut n) = ([0.0; MOST_TERMS], 1.0, 1);
    while n < first + step * MOST_TERMS {
        factorial *= n as f64;
        if n >= first && (n - first).is_multiple_of(step) {
            let at = (n - first) / step;
            terms[at] = (if step == 2 && at % 2 == 1 { -sign } else { sign }) / factorial;
        }
        n += 1;
    }
    terms
}

const EXP_SERIES: [f64; MOST_TERMS] = taylor(2, 1, 1.0);
const SIN_SERIES: [f64; MOST_TERMS] = taylor(3, 2, -1.0);
const COS_SERIES: [f64; MOST_TERMS] = taylor(4, 2, 1.0);
const LOG_SERIES: [f64; MOST_TERMS] = {
    let (mut terms, mut at) = ([0.0; MOST_TERMS], 0);
    while at < MOST_TERMS {
        terms[at] = 2.0 / (2 * at + 3) as f64;
        at += 1;
    }
    terms
};

impl Function {
    /// Whether [`Function::of_ordinary`] is right for `x`.
    #[inline(always)]
    pub fn is_ordinary<M: Machine>(self, m: &mut M, x: M::Float) -> M::Mask {
        let format = m.format();
        match self {
            Function::Exp => {
                // Masks and far points make it common for `exp` to vanish.
                let (vanishes, zero) = (m.exp_vanishes(x), m.number(0.0));
                let x = m.select(vanishes, zero, x);
                m.is_within(x, (format.bias - 2.0) * LN_2)
            }
            Function::Log => {
                let (low, high) = (m.number(format.least_normal), m.number(f64::INFINITY));
                let (above, below) = (m.less(low, x), m.less(x, high));
                m.both(above, below)
            }
            Function::Tanh => m.is_within(x, f64::INFINITY),
            Function::Sin | Function::Cos => m.is_within(x, format.largest_angle),
        }
    }

    #[inline(always)]
    pub fn of_ordinary<M: Machine>(self, m: &mut M, x: M::Float) -> M::Float {
        match self {
            Function::Exp => m.exp(x),
            Function::Log => m.log(x),
            Function::Tanh => {
                let size = m.abs(x);
                let size = m.tanh(size);
                m.times_sign(size, x)
            }
            Function::Sin => {
                let size = m.abs(x);
                let sine = m.wave(size, 0.0);
                m.times_sign(sine, x)
            }
            Function::Cos => {
                let size = m.abs(x);
                m.wave(size, 1.0)
            }
        }
    }

    /// The C library's value.
    pub(crate) fn of_any(self, x: f64) -> f64 {
        match self {
            Function::Exp => x.exp(),
            Function::Log => x.ln(),
            Function::Tanh => x.tanh(),
            Function::Sin => x.sin(),
            Function::Cos => x.cos(),
        }
    }
}

impl<M: Machine> Methods for M {}

trait Methods: Machine {
    #[inline(always)]
    fn exp(&mut self, x: Self::Float) -> Self::Float {
        let (power, high, small) = self.split_exp(x);
        let excess = self.apply(Add, high, small);
        let usual = self.fma(power, excess, power);
        let (vanishes, zero) = (self.exp_vanishes(x), self.number(0.0));
        self.select(vanishes, zero, usual)
    }

    #[inline(always)]
    fn exp_vanishes(&mut self, x: Self::Float) -> Self::Mask {
        let format = self.format();
        let limit = self.number(-(format.bias + f64::from(format.fraction_bits) + 1.0) * LN_2);
        self.less(x, limit)
    }

    /// A power of two, and two terms with `exp x = power (1 + high + small)`.
    #[inline(always)]
    fn split_exp(&mut self, x: Self::Float) -> (Self::Float, Self::Float, Self::Float) {
        let format = self.format();
        let (biased, k) = self.nearest_multiple(x, LOG2_E, format.bias);
        let (high, low) =
            (self.times_plus(k, -format.ln_2[0], x), self.with(Mul, k, -format.ln_2[1]));
        let r = self.apply(Add, high, low);
        let (series, square) =
            (self.polynomial(r, &EXP_SERIES, format.exp_terms), self.apply(Mul, r, r));
        (self.shift(biased, format.fraction_bits), high, self.fma(square, series, low))
    }

    /// `e / (e + 2)`, where `e = exp 2x - 1` is found without cancellation. A step of Newton's method
    /// then takes out the rounding of the quotient and of its divisor.
    #[inline(always)]
    fn tanh(&mut self, x: Self::Float) -> Self::Float {
        let (limit, half) = (self.number(TANH_LIMIT), self.number(0.5));
        let is_below = self.less(x, limit);
        let x = self.select(is_below, x, limit);
        let twice = self.apply(Add, x, x);
        let (power, high, small) = self.split_exp(twice);
        let less_one = self.with(Add, power, -1.0);
        let large = self.fma(power, high, less_one);
        let e = self.fma(power, small, large);
        let divisor = self.with(Add, e, 2.0);
        let q = self.apply(Div, e, divisor);
        // `(1 - q) / 2` is the divisor's reciprocal, and `e (1 - q) / 2 - q` half the residue.
        let reciprocal = self.times_plus(q, -0.5, half);
        let (minus_q, near) = (self.with(Mul, q, -1.0), self.times_plus(q, -2.0, e));
        let residue = self.fma(minus_q, e, near);
        let (is_small, far) = (self.less(q, half), self.fma(e, reciprocal, minus_q));
        let far = self.apply(Add, far, far);
        let residue = self.select(is_small, residue, far);
        self.fma(residue, reciprocal, q)
    }

    /// With a mantissa of `1 + f`, and `s = f / (2 + f)`, `log(1 + f) = 2 atanh(s) = f - s (f - tail)`,
    /// where `tail` is the series `2s²/3 + 2s⁴/5 + …`. As `s f = f²/2 - s f²/2`, the large terms
    /// need no `s`, and its rounding does no harm.
    #[inline(always)]
    fn log(&mut self, x: Self::Float) -> Self::Float {
        let (format, (k, mantissa)) = (self.format(), self.split_log(x));
        let (f, divisor) = (self.with(Add, mantissa, -1.0), self.with(Add, mantissa, 1.0));
        let s = self.apply(Div, f, divisor);
        let (square, half) = (self.apply(Mul, s, s), self.with(Mul, f, 0.5));
        let series = self.polynomial(square, &LOG_SERIES, format.log_terms);
        let half_square = self.apply(Mul, half, f);
        let (small, low) =
            (self.fma(series, square, half_square), self.with(Mul, k, format.ln_2[1]));
        let small = self.fma(s, small, low);
        let loss = self.apply(Sub, half_square, small);
        let rest = self.apply(Sub, f, loss);
        self.times_plus(k, format.ln_2[0], rest)
    }

    /// An integer `k` and a mantissa between `√½` and `√2`.
    #[inline(always)]
    fn split_log(&mut self, x: Self::Float) -> (Self::Float, Self::Float) {
        let format = self.format();
        let carry = self.with_bits(format.bits(1.0) - format.bits(FRAC_1_SQRT_2));
        let (bits, mask) =
            (self.apply(AddBits, x, carry), self.with_bits((1 << format.fraction_bits) - 1));
        let (exponent, fraction) =
            (self.shift(bits, -format.fraction_bits), self.apply(And, bits, mask));
        let exponent = self.with(Or, exponent, format.whole());
        let k = self.with(Sub, exponent, format.whole() + format.bias);
        (k, self.with(AddBits, fraction, FRAC_1_SQRT_2))
    }

    /// The sine of `x` and so many more quarter turns.
    #[inline(always)]
    fn wave(&mut self, x: Self::Float, quarters: f64) -> Self::Float {
        let format = self.format();
        let (quadrant, k) = self.nearest_multiple(x, FRAC_2_PI, quarters);
        // What is left of the angle is `r + low`.
        let exact = self.times_plus(k, -format.half_pi[0], x);
        let second = self.with(Mul, k, format.half_pi[1]);
        let r = self.apply(Sub, exact, second);
        let taken = self.apply(Sub, exact, r);
        let (lost, rounding) =
            (self.apply(Sub, taken, second), self.times_plus(k, -format.half_pi[1], second));
        let low = self.apply(Add, lost, rounding);
        let low = self.times_plus(k, -format.half_pi[2], low);
        let (sine, cosine) = self.sine_and_cosine(r, low);

        let (odd, zero) = (self.shift(quadrant, format.width - 1), self.number(0.0));
        let odd = self.with(Or, odd, 1.0);
        let is_odd = self.less(odd, zero);
        let (value, half_turns) =
            (self.select(is_odd, cosine, sine), self.shift(quadrant, format.width - 2));
        self.times_sign(value, half_turns)
    }

    /// Of `r + low`, which is within an eighth of a turn.
    #[inline(always)]
    fn sine_and_cosine(&mut self, r: Self::Float, low: Self::Float) -> (Self::Float, Self::Float) {
        let (terms, square) = (self.format().wave_terms, self.apply(Mul, r, r));
        let (series, cube) =
            (self.polynomial(square, &SIN_SERIES, terms), self.apply(Mul, square, r));
        let small = self.fma(series, cube, low);
        let sine = self.apply(Add, r, small);

        let (series, half) = (self.polynomial(square, &COS_SERIES, terms), self.with(Mul, r, -0.5));
        let (minus_low, one) = (self.with(Mul, low, -1.0), self.number(1.0));
        let small = self.fma(series, cube, minus_low);
        let slope = self.apply(Add, half, small);
        (sine, self.fma(slope, r, one))
    }

    /// By Horner's rule in `x²`, for the odd and even terms apart, which halves the chain of waits.
    /// The count is even.
    #[inline(always)]
    fn polynomial(&mut self, x: Self::Float, terms: &[f64], count: usize) -> Self::Float {
        let square = self.apply(Mul, x, x);
        let (mut even, mut odd) = (self.number(terms[count - 2]), self.number(terms[count - 1]));
        for pair in (0..count / 2 - 1).rev() {
            let (low, high) = (self.number(terms[2 * pair]), self.number(terms[2 * pair + 1]));
            (even, odd) = (self.fma(even, square, low), self.fma(odd, square, high));
        }
        self.fma(odd, x, even)
    }

    /// The integer nearest to `x * factor`: plus `offset` in the low bits of a float, and as a float.
    #[inline(always)]
    fn nearest_multiple(
        &mut self,
        x: Self::Float,
        factor: f64,
        offset: f64,
    ) -> (Self::Float, Self::Float) {
        let rounder = self.number(self.format().rounder() + offset);
        let rounded = self.times_plus(x, factor, rounder);
        (rounded, self.apply(Sub, rounded, rounder))
    }

    #[inline(always)]
    fn is_within(&mut self, x: Self::Float, limit: f64) -> Self::Mask {
        let (size, limit) = (self.abs(x), self.number(limit));
        self.less(size, limit)
    }

    #[inline(always)]
    fn abs(&mut self, x: Self::Float) -> Self::Float {
        let mask = self.with_bits(self.format().bits(-0.0) - 1);
        self.apply(And, x, mask)
    }

    #[inline(always)]
    fn times_sign(&mut self, x: Self::Float, signed: Self::Float) -> Self::Float {
        let sign = self.with(And, signed, -0.0);
        self.apply(Xor, x, sign)
    }

    #[inline(always)]
    fn number(&mut self, number: f64) -> Self::Float {
        self.with_bits(self.format().bits(number))
    }

    #[inline(always)]
    fn with(&mut self, operation: Operation, x: Self::Float, number: f64) -> Self::Float {
        let number = self.number(number);
        self.apply(operation, x, number)
    }

    #[inline(always)]
    fn times_plus(&mut self, x: Self::Float, number: f64, addend: Self::Float) -> Self::Float {
        let number = self.number(number);
        self.fma(x, number, addend)
    }
}
