//! The elementary functions as straight-line code, for ordinary arguments. The C library takes the
//! others: NaN, infinities, huge angles, and most of what is or would give a subnormal.
//!
//! Everything is inlined, so that it's compiled for the features of the kernel that uses it.

mod arcs;
mod error_function;
mod exponentials;
mod fits;
mod gamma;
mod logarithms;
mod number;
mod powers;
mod series;
mod sum;
mod waves;

use std::f64::consts::LN_2;

use self::number::{Condition, Number};
use crate::function::for_each_function;
use crate::{Function, Machine};

impl Function {
    /// Whether [`Function::of_ordinary`] is right for these arguments.
    pub fn is_ordinary<M: Machine>(self, m: &mut M, arguments: [M::Float; 2]) -> M::Mask {
        for_each_function!(is_ordinary, M)[self as usize](m, arguments)
    }

    /// A function of one argument ignores the second.
    pub fn of_ordinary<M: Machine>(self, m: &mut M, arguments: [M::Float; 2]) -> M::Float {
        for_each_function!(of_ordinary, M)[self as usize](m, arguments)
    }
}

/// `F` is the function's discriminant. Were it no constant, each kernel would have every function
/// inlined and optimised before the others were dropped, and take many times as long to compile.
#[inline(always)]
pub(crate) fn is_ordinary<M: Machine, const F: usize>(m: &mut M, [a, b]: [M::Float; 2]) -> M::Mask {
    let x = Number::new(m, a);
    let (y, format) = (x.beside(b), x.format());
    let condition = match const { Function::ALL[F] } {
        // Masks and far points make it common for `exp` to vanish.
        Function::Exp => x.exp_vanishes() | x.abs().less((format.bias - 2.0) * LN_2),
        Function::Sinh | Function::Cosh => x.abs().less((format.bias - 3.0) * LN_2),
        Function::Log | Function::Log2 | Function::Log10 => x.is_finite_above_subnormals(),
        Function::Log1p => x.greater(-1.0) & x.less(f64::INFINITY),
        Function::Tanh | Function::Atan | Function::Erf | Function::Erfc => {
            x.abs().less(f64::INFINITY)
        }
        Function::Sin | Function::Cos | Function::Tan => x.abs().less(format.largest_angle),
        Function::Asin | Function::Acos => x.abs().less(1.0 + 1.0 / format.whole()),
        Function::Pow => {
            let base = y.is_whole().select(x.abs(), x);
            (base.is_finite_above_subnormals() | x.equal(0.0)) & y.abs().less(format.whole() / 2.0)
        }
        Function::Atan2 | Function::Hypot => {
            let size = x.abs() + y.abs();
            (size * 0.5).is_finite_above_subnormals() | size.equal(0.0)
        }
        Function::Cbrt => x.abs().is_finite_above_subnormals() | x.equal(0.0),
        Function::Asinh => x.abs().less(format.largest_to_square),
        Function::Acosh => x.greater(1.0 - 0.5 / format.whole()) & x.less(format.largest_to_square),
        Function::Atanh => x.abs().less(1.0),
        Function::LogGamma => x.greater(format.least_normal) & x.less(format.largest_to_square),
    };
    condition.0.value
}

#[inline(always)]
pub(crate) fn of_ordinary<M: Machine, const F: usize>(
    m: &mut M,
    [a, b]: [M::Float; 2],
) -> M::Float {
    let x = Number::new(m, a);
    let y = x.beside(b);
    let result = match const { Function::ALL[F] } {
        Function::Exp => x.exp(),
        Function::Log => x.log(),
        Function::Tanh => x.abs().tanh().times_sign(x),
        Function::Sin => x.abs().wave(0.0).times_sign(x),
        Function::Cos => x.abs().wave(1.0),
        Function::Pow => x.pow(y),
        Function::Tan => x.abs().tan().times_sign(x),
        Function::Atan => x.abs().atan().times_sign(x),
        Function::Atan2 => x.abs().atan2(y).times_sign(x),
        Function::Log2 => x.log2(),
        Function::Log10 => x.log10(),
        Function::Log1p => x.log1p(),
        Function::Asin => x.abs().asin().times_sign(x),
        Function::Acos => x.acos(),
        Function::Sinh => x.abs().sinh().times_sign(x),
        Function::Cosh => x.abs().cosh(),
        Function::Erf => x.abs().erf().times_sign(x),
        Function::Erfc => x.erfc(),
        Function::Hypot => x.hypot(y),
        Function::Cbrt => x.abs().cbrt().times_sign(x),
        Function::Asinh => x.abs().asinh().times_sign(x),
        Function::Acosh => x.acosh(),
        Function::Atanh => x.abs().atanh().times_sign(x),
        Function::LogGamma => x.log_gamma(),
    };
    result.value
}

impl<'m, M: Machine> Number<'m, M> {
    #[inline(always)]
    fn is_finite_above_subnormals(self) -> Condition<'m, M> {
        self.greater(self.format().least_normal) & self.less(f64::INFINITY)
    }
}
