//! The operations that the elementary functions are written in, so that one text serves both the
//! kernels here and the vector code that the JIT emits.

use std::f64::consts::{FRAC_PI_2, LN_2};

use crate::versions::Compiled;

/// Computes with floats of one format, or emits code that will.
pub trait Machine {
    type Float: Copy;
    type Mask: Copy;

    fn format(&self) -> &'static Format;
    fn with_bits(&mut self, bits: u64) -> Self::Float;
    fn apply(&mut self, operation: Operation, a: Self::Float, b: Self::Float) -> Self::Float;
    /// `a * b + c`, rounded once.
    fn fma(&mut self, a: Self::Float, b: Self::Float, c: Self::Float) -> Self::Float;
    fn sqrt(&mut self, a: Self::Float) -> Self::Float;
    /// Moves the bits to the left or, by a negative count, to the right.
    fn shift(&mut self, a: Self::Float, count: i32) -> Self::Float;
    fn less(&mut self, a: Self::Float, b: Self::Float) -> Self::Mask;
    fn equal(&mut self, a: Self::Float, b: Self::Float) -> Self::Mask;
    fn both(&mut self, a: Self::Mask, b: Self::Mask) -> Self::Mask;
    fn either(&mut self, a: Self::Mask, b: Self::Mask) -> Self::Mask;
    fn select(&mut self, mask: Self::Mask, yes: Self::Float, no: Self::Float) -> Self::Float;
}

/// The last four treat their operands as integers.
#[derive(Clone, Copy)]
pub enum Operation {
    Add,
    Sub,
    Mul,
    Div,
    AddBits,
    And,
    Or,
    Xor,
}

/// What the methods need to know of a float type.
pub struct Format {
    pub(crate) width: i32,
    pub(crate) fraction_bits: i32,
    pub(crate) bias: f64,
    pub(crate) least_normal: f64,
    /// `ln 2` as a sum, whose first part times any exponent is exact.
    pub(crate) ln_2: [f64; 2],
    /// `π / 2` as a sum, which is precise enough to reduce angles up to `largest_angle`.
    pub(crate) half_pi: [f64; 3],
    pub(crate) largest_angle: f64,
    pub(crate) largest_to_square: f64,
}

impl Format {
    /// Two to the power of `fraction_bits`.
    #[inline(always)]
    pub(crate) fn whole(&self) -> f64 {
        (1u64 << self.fraction_bits) as f64
    }

    /// Adding this rounds to an integer, which is then in the low bits.
    #[inline(always)]
    pub(crate) fn rounder(&self) -> f64 {
        1.5 * self.whole()
    }

    #[inline(always)]
    pub(crate) fn bits(&self, number: f64) -> u64 {
        self.choose((number as f32).to_word(), number.to_word())
    }

    #[inline(always)]
    pub(crate) fn choose<T>(&self, single: T, double: T) -> T {
        if self.width == 32 { single } else { double }
    }

    /// Two to the power of minus this is a quarter of the least subnormal.
    #[inline(always)]
    pub(crate) fn exponent_range(&self) -> f64 {
        self.bias + f64::from(self.fraction_bits) + 1.0
    }

    /// A sum as a float of this format, whose last `spare_bits` are zero, and what is left.
    #[inline(always)]
    pub(crate) fn split(&self, [high, low]: [f64; 2], spare_bits: i32) -> [f64; 2] {
        let dropped = 52 - self.fraction_bits + spare_bits;
        let short = f64::from_bits(high.to_bits() >> dropped << dropped);
        [short, high - short + low]
    }
}

/// `f32` or `f64`.
pub trait Real: Copy + PartialOrd + Into<f64> + Compiled {
    const FORMAT: &'static Format;

    fn nearest(number: f64) -> Self;
    fn from_word(bits: u64) -> Self;
    fn to_word(self) -> u64;
    fn apply(self, operation: Operation, other: Self) -> Self;
    fn fma(self, times: Self, plus: Self) -> Self;
    fn sqrt(self) -> Self;
    fn shift(self, count: i32) -> Self;
}

macro_rules! real {
    ($float:ty, $format:expr) => {
        impl Real for $float {
            const FORMAT: &'static Format = &$format;

            #[inline(always)]
            fn nearest(number: f64) -> Self {
                number as _
            }

            #[inline(always)]
            fn from_word(bits: u64) -> Self {
                Self::from_bits(bits as _)
            }

            #[inline(always)]
            fn to_word(self) -> u64 {
                self.to_bits() as _
            }

            #[inline(always)]
            fn apply(self, operation: Operation, other: Self) -> Self {
                let (a, b) = (self.to_bits(), other.to_bits());
                match operation {
                    Operation::Add => self + other,
                    Operation::Sub => self - other,
                    Operation::Mul => self * other,
                    Operation::Div => self / other,
                    Operation::AddBits => Self::from_bits(a.wrapping_add(b)),
                    Operation::And => Self::from_bits(a & b),
                    Operation::Or => Self::from_bits(a | b),
                    Operation::Xor => Self::from_bits(a ^ b),
                }
            }

            #[inline(always)]
            fn fma(self, times: Self, plus: Self) -> Self {
                self.mul_add(times, plus)
            }

            #[inline(always)]
            fn sqrt(self) -> Self {
                self.sqrt()
            }

            #[inline(always)]
            fn shift(self, count: i32) -> Self {
                let bits = self.to_bits();
                Self::from_bits(if count < 0 { bits >> -count } else { bits << count })
            }
        }
    };
}

real!(
    f32,
    Format {
        width: 32,
        fraction_bits: 23,
        bias: 127.0,
        least_normal: f32::MIN_POSITIVE as f64,
        ln_2: [0.693145751953125, LN_2 - 0.693145751953125],
        half_pi: [FRAC_PI_2, -4.371138828673793e-8, -1.7151245100058819e-15],
        largest_angle: 3e4,
        largest_to_square: 1e19,
    }
);

real!(
    f64,
    Format {
        width: 64,
        fraction_bits: 52,
        bias: 1023.0,
        least_normal: f64::MIN_POSITIVE,
        ln_2: [0.6931471803691238, 1.9082149292705877e-10],
        half_pi: [FRAC_PI_2, 6.123233995736766e-17, -1.4973849048591698e-33],
        largest_angle: 1e8,
        largest_to_square: 1e154,
    }
);
