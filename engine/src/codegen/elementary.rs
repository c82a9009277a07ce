//! `exp`, `log` and `tanh` as straight-line code, for scalars and vectors alike.
//!
//! Every use goes through these, in a loop or not, so that computing a value again gives the same
//! bits. `exp` and `log` are within one unit in the last place, and `tanh` within three.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use cranelift_codegen::ir::condcodes::FloatCC;
use cranelift_codegen::ir::types::F32;
use cranelift_codegen::ir::{InstBuilder, Value};

use super::emitter::Emitter;
use crate::ir::{BinaryOp, Prim, Scalar, UnaryOp};

/// What the methods need to know of a float type.
struct Format {
    prim: Prim,
    fraction_bits: i32,
    bias: f64,
    /// `ln 2` as a sum, whose first part times any exponent is exact.
    ln_2: [f64; 2],
    /// Past this, `exp` has overflowed, or underflowed to zero.
    exp_limit: f64,
    /// How many terms of each series reach the last bit.
    exp_terms: u32,
    log_terms: u32,
}

const SINGLE: Format = Format {
    prim: Prim::F32,
    fraction_bits: 23,
    bias: 127.0,
    ln_2: [0.693145751953125, LN_2 - 0.693145751953125],
    exp_limit: 105.0,
    exp_terms: 6,
    log_terms: 4,
};

const DOUBLE: Format = Format {
    prim: Prim::F64,
    fraction_bits: 52,
    bias: 1023.0,
    ln_2: [0.6931471803691238, 1.9082149292705877e-10],
    exp_limit: 746.0,
    exp_terms: 12,
    log_terms: 10,
};

impl Format {
    /// Adding this rounds to an integer, which is then in the low bits.
    fn rounder(&self) -> f64 {
        1.5 * 2f64.powi(self.fraction_bits)
    }

    fn bits(&self, number: f64) -> u64 {
        Scalar::from_f64(self.prim, number).bits()
    }
}

impl Emitter<'_, '_> {
    /// Whether `x` is one for which `exp` or `log` has no special case, and nothing subnormal.
    pub fn is_ordinary(&mut self, op: UnaryOp, x: Value) -> Value {
        let bias = self.format(x).bias;
        if op == UnaryOp::Exp {
            let (size, limit) = (self.ins().fabs(x), self.float_like(x, (bias - 2.0) * LN_2));
            return self.ins().fcmp(FloatCC::LessThan, size, limit);
        }
        let [low, high] =
            [2f64.powf(1.0 - bias), f64::INFINITY].map(|bound| self.float_like(x, bound));
        let above = self.ins().fcmp(FloatCC::LessThanOrEqual, low, x);
        let below = self.ins().fcmp(FloatCC::LessThan, x, high);
        self.ins().band(above, below)
    }

    /// The same bits as `exp` or `log` gives, with less work.
    pub fn of_ordinary(&mut self, op: UnaryOp, x: Value) -> Value {
        if op == UnaryOp::Log {
            let (k, mantissa) = self.split_log(x);
            return self.log_of_parts(k, mantissa);
        }
        let (k, excess) = self.split_exp(x);
        let (near_one, power) = (self.plus(excess, 1.0), self.power_of_two(k));
        self.ins().fmul(near_one, power)
    }

    pub fn exp(&mut self, x: Value) -> Value {
        let limit = self.format(x).exp_limit;
        let x = self.at_most(x, limit);
        let low = self.float_like(x, -limit);
        let below = self.ins().fcmp(FloatCC::LessThan, x, low);
        let x = self.select(below, low, x);
        let (k, excess) = self.split_exp(x);
        let near_one = self.plus(excess, 1.0);
        // In two steps, since `2^k` may be out of range when the result isn't.
        let half = self.nearest_multiple(k, 0.5);
        let rest = self.ins().fsub(k, half);
        [half, rest].into_iter().fold(near_one, |product, k| {
            let power = self.power_of_two(k);
            self.ins().fmul(product, power)
        })
    }

    /// `e / (e + 2)`, where `e = exp(2|x|) - 1` is found without cancellation.
    pub fn tanh(&mut self, x: Value) -> Value {
        let size = self.ins().fabs(x);
        let size = self.at_most(size, 20.0);
        let twice = self.ins().fadd(size, size);
        let (k, excess) = self.split_exp(twice);
        let power = self.power_of_two(k);
        let less_one = self.plus(power, -1.0);
        let e = self.ins().fma(power, excess, less_one);
        let divisor = self.plus(e, 2.0);
        let size = self.ins().fdiv(e, divisor);
        self.binary(BinaryOp::CopySign, self.format(x).prim, size, x)
    }

    pub fn log(&mut self, x: Value) -> Value {
        let format = self.format(x);
        let least_normal = self.float_like(x, 2f64.powf(1.0 - format.bias));
        let subnormal = self.ins().fcmp(FloatCC::LessThan, x, least_normal);
        let scaled = self.times(x, 2f64.powi(format.fraction_bits));
        let normal = self.select(subnormal, scaled, x);
        let (k, mantissa) = self.split_log(normal);
        let unscaled = self.plus(k, -f64::from(format.fraction_bits));
        let k = self.select(subnormal, unscaled, k);
        let usual = self.log_of_parts(k, mantissa);

        let infinity = self.float_like(x, f64::INFINITY);
        let finite = self.ins().fcmp(FloatCC::LessThan, x, infinity);
        let result = self.select(finite, usual, x);
        let result = self.replace_if(FloatCC::LessThanOrEqual, (x, 0.0), f64::NEG_INFINITY, result);
        self.replace_if(FloatCC::LessThan, (x, 0.0), f64::NAN, result)
    }

    /// With a mantissa of `1 + f`, and `s = f / (2 + f)`, `log(1 + f) = 2 atanh(s) = f - s (f - tail)`,
    /// where `tail` is the series `2s²/3 + 2s⁴/5 + …`. As `s f = f²/2 - s f²/2`, the large terms
    /// need no `s`, and its rounding does no harm.
    fn log_of_parts(&mut self, k: Value, mantissa: Value) -> Value {
        let format = self.format(k);
        let (f, divisor) = (self.plus(mantissa, -1.0), self.plus(mantissa, 1.0));
        let s = self.ins().fdiv(f, divisor);
        let (square, half) = (self.ins().fmul(s, s), self.times(f, 0.5));
        let terms: Vec<f64> = (1..=format.log_terms).map(|n| 2.0 / f64::from(2 * n + 1)).collect();
        let (series, half_square) = (self.polynomial(square, &terms), self.ins().fmul(half, f));
        let small = self.ins().fma(series, square, half_square);
        let low = self.times(k, format.ln_2[1]);
        let small = self.ins().fma(s, small, low);
        let loss = self.ins().fsub(half_square, small);
        let rest = self.ins().fsub(f, loss);
        self.times_plus(k, format.ln_2[0], rest)
    }

    /// An integer `k` and a small `excess`, with `exp(x) = 2^k (1 + excess)`.
    fn split_exp(&mut self, x: Value) -> (Value, Value) {
        let format = self.format(x);
        let k = self.nearest_multiple(x, LOG2_E);
        let (high, low) = (self.times_plus(k, -format.ln_2[0], x), self.times(k, -format.ln_2[1]));
        let r = self.ins().fadd(high, low);
        let factorial = |n: u32| (1..=n).map(f64::from).product::<f64>();
        let terms: Vec<f64> = (0..format.exp_terms).map(|n| 1.0 / factorial(n + 2)).collect();
        let (series, square) = (self.polynomial(r, &terms), self.ins().fmul(r, r));
        let small = self.ins().fma(square, series, low);
        (k, self.ins().fadd(high, small))
    }

    /// An integer `k` and a mantissa between `√½` and `√2`, for a positive, normal `x`.
    fn split_log(&mut self, x: Value) -> (Value, Value) {
        let (format, ty) = (self.format(x), self.type_of(x));
        let (shift, whole) = (format.fraction_bits, 2f64.powi(format.fraction_bits));
        let offset = self.float_like(x, whole + format.bias);
        let root = format.bits(FRAC_1_SQRT_2);
        let [carry, fraction, root, whole] =
            [format.bits(1.0) - root, (1 << shift) - 1, root, format.bits(whole)]
                .map(|bits| self.bits_as(ty.as_int(), bits));
        let bits = self.bitcast(ty.as_int(), x);
        let bits = self.ins().iadd(bits, carry);
        let exponent = self.ins().ushr_imm_u(bits, i64::from(shift));
        let (exponent, fraction) =
            (self.ins().bor(exponent, whole), self.ins().band(bits, fraction));
        let (exponent, mantissa) = (self.bitcast(ty, exponent), self.ins().iadd(fraction, root));
        (self.ins().fsub(exponent, offset), self.bitcast(ty, mantissa))
    }

    /// By Estrin's scheme, since Cranelift doesn't interleave, and a long chain would stall the core.
    fn polynomial(&mut self, mut x: Value, terms: &[f64]) -> Value {
        let mut terms: Vec<Value> = terms.iter().map(|&term| self.float_like(x, term)).collect();
        while terms.len() > 1 {
            let pair = |pair: &[Value]| {
                pair.get(1).map_or(pair[0], |&high| self.ins().fma(high, x, pair[0]))
            };
            terms = terms.chunks(2).map(pair).collect();
            x = self.ins().fmul(x, x);
        }
        terms[0]
    }

    /// The integer nearest to `x * factor`.
    fn nearest_multiple(&mut self, x: Value, factor: f64) -> Value {
        let rounder = self.float_like(x, self.format(x).rounder());
        let rounded = self.times_plus(x, factor, rounder);
        self.ins().fsub(rounded, rounder)
    }

    fn power_of_two(&mut self, k: Value) -> Value {
        let (format, ty) = (self.format(k), self.type_of(k));
        let biased = self.plus(k, format.rounder() + format.bias);
        let bits = self.bitcast(ty.as_int(), biased);
        let bits = self.ins().ishl_imm_u(bits, i64::from(format.fraction_bits));
        self.bitcast(ty, bits)
    }

    /// Keeps NaN.
    fn at_most(&mut self, x: Value, limit: f64) -> Value {
        let limit = self.float_like(x, limit);
        let above = self.ins().fcmp(FloatCC::LessThan, limit, x);
        self.select(above, limit, x)
    }

    fn plus(&mut self, x: Value, number: f64) -> Value {
        let number = self.float_like(x, number);
        self.ins().fadd(x, number)
    }

    fn times(&mut self, x: Value, number: f64) -> Value {
        let number = self.float_like(x, number);
        self.ins().fmul(x, number)
    }

    fn times_plus(&mut self, x: Value, number: f64, addend: Value) -> Value {
        let number = self.float_like(x, number);
        self.ins().fma(x, number, addend)
    }

    fn format(&self, x: Value) -> &'static Format {
        if self.type_of(x).lane_type() == F32 { &SINGLE } else { &DOUBLE }
    }
}
