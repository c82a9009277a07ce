//! The list of the elementary functions.

use crate::{Real, scalar_kernel};

macro_rules! functions {
    ($($function:ident $name:literal $library:expr,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Function {
            $($function,)*
        }

        impl Function {
            /// In the order of their discriminants.
            pub const ALL: &[Function] = &[$(Function::$function,)*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Function::$function => $name,)*
                }
            }

            /// The C library's value. Where Rust has no binding to it, `libm` stands in.
            #[cold]
            #[inline(never)]
            pub(crate) fn of_any<T: Real>(self, [a, b]: [T; 2]) -> T {
                let library: fn(f64, f64) -> f64 = match self {
                    $(Function::$function => $library,)*
                };
                T::nearest(library(a.into(), b.into()))
            }
        }

        /// An array of `$kernel::<N>`, for the discriminant `N` of each function.
        macro_rules! for_each_function {
            ($kernel:ident, $type:ty) => { [$($kernel::<$type, { Function::$function as usize }>,)*] };
            ($kernel:ident) => { [$($kernel::<{ Function::$function as usize }>,)*] };
        }
        pub(crate) use for_each_function;
    };
}

functions! {
    Exp "exp" |x, _| x.exp(),
    Log "log" |x, _| x.ln(),
    Tanh "tanh" |x, _| x.tanh(),
    Sin "sin" |x, _| x.sin(),
    Cos "cos" |x, _| x.cos(),
    Pow "pow" f64::powf,
    Tan "tan" |x, _| x.tan(),
    Atan "atan" |x, _| x.atan(),
    Atan2 "atan2" f64::atan2,
    Log2 "log2" |x, _| x.log2(),
    Log10 "log10" |x, _| x.log10(),
    Log1p "log1p" |x, _| x.ln_1p(),
    Asin "asin" |x, _| x.asin(),
    Acos "acos" |x, _| x.acos(),
    Sinh "sinh" |x, _| x.sinh(),
    Cosh "cosh" |x, _| x.cosh(),
    Erf "erf" |x, _| libm::erf(x),
    Erfc "erfc" |x, _| libm::erfc(x),
    Hypot "hypot" f64::hypot,
    Cbrt "cbrt" |x, _| libm::cbrt(x),
    Asinh "asinh" |x, _| libm::asinh(x),
    Acosh "acosh" |x, _| if x < 1.0 { f64::NAN } else { libm::acosh(x) },
    Atanh "atanh" |x, _| libm::atanh(x),
    LogGamma "lgamma" |x, _| libm::lgamma(x),
}

impl Function {
    #[inline(always)]
    pub fn arity(self) -> usize {
        if matches!(self, Function::Pow | Function::Atan2 | Function::Hypot) { 2 } else { 1 }
    }

    /// An ordinary argument, for lanes whose result nobody wants.
    pub fn harmless(self) -> f64 {
        if self == Function::Acosh { 1.5 } else { 0.5 }
    }

    /// A function of one argument ignores `b`.
    pub fn apply<T: Real>(self, a: T, b: T) -> T {
        // SAFETY: the kernel was chosen for this processor.
        unsafe { scalar_kernel(self)(a, b) }
    }
}
