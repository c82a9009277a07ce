//! The scalar operations and their meaning. All are total, so any of them may be hoisted.

use kernels::Function;

use super::{Prim, Scalar};

macro_rules! named_operations {
    ($(#[$doc:meta])* $name:ident { $($(#[$note:meta])* $variant:ident $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name { $($(#[$note])* $variant,)* }

        impl $name {
            pub const ALL: &[$name] = &[$($name::$variant,)*];

            pub fn name(self) -> &'static str {
                match self { $($name::$variant => $text,)* }
            }

            pub fn from_name(name: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|op| op.name() == name)
            }
        }
    };
}

pub(crate) use named_operations;

named_operations! {
    /// The result has the operand's type.
    UnaryOp {
        Neg "neg", Abs "abs", Sign "sign",
        Not "not", PopCount "popcount", LeadingZeros "clz", TrailingZeros "ctz",
        Floor "floor", Ceil "ceil", Trunc "trunc",
        /// To even on ties.
        Round "round",
        Sqrt "sqrt", Cbrt "cbrt", Exp "exp", Log "log", Log2 "log2", Log10 "log10", Log1p "log1p",
        Sin "sin", Cos "cos", Tan "tan", Asin "asin", Acos "acos", Atan "atan",
        Sinh "sinh", Cosh "cosh", Tanh "tanh", Asinh "asinh", Acosh "acosh", Atanh "atanh",
        Gamma "gamma", LogGamma "lgamma", Erf "erf", Erfc "erfc",
    }
}

named_operations! {
    /// Both operands have one type, but for `Ldexp`. Integers wrap, and a zero divisor gives 0.
    BinaryOp {
        Add "add", Sub "sub", Mul "mul",
        /// Integers round down.
        Div "div",
        /// With the divisor's sign for integers, and the dividend's for floats.
        Mod "mod",
        /// Integer division toward zero.
        Quot "quot",
        Rem "rem",
        /// A negative integer exponent gives 1.
        Pow "pow",
        /// Of a NaN and a number, the number. Of two zeros, the first.
        Min "min",
        Max "max",
        And "and", Or "or", Xor "xor",
        /// Shifts take their count modulo the width.
        Shl "shl",
        /// Arithmetic on signed types, and logical on unsigned ones.
        Shr "shr",
        /// The upper half of the full product.
        MulHigh "mulhi",
        Atan2 "atan2", Hypot "hypot", CopySign "copysign", NextAfter "nextafter",
        /// A float and an `i32` exponent.
        Ldexp "ldexp",
        Eq "eq", Ne "ne", Lt "lt", Le "le",
    }
}

impl UnaryOp {
    pub fn accepts(self, prim: Prim) -> bool {
        use UnaryOp::*;
        match self {
            Neg | Abs | Sign => prim != Prim::Bool,
            Not => !prim.is_float(),
            PopCount | LeadingZeros | TrailingZeros => prim.is_integer(),
            _ => prim.is_float(),
        }
    }

    pub fn apply(self, a: Scalar) -> Scalar {
        use UnaryOp::*;
        let prim = a.prim();
        if let Some(function) = self.elementary() {
            return by_kernel(function, a, a);
        }
        if prim.is_float() {
            return Scalar::from_f64(prim, self.on_a_float(a.to_f64()));
        }
        let result = match self {
            Neg => -a.to_i128(),
            Abs => a.to_i128().abs(),
            Sign => a.to_i128().signum(),
            PopCount => a.bits().count_ones().into(),
            LeadingZeros => (a.bits().leading_zeros() - (64 - prim.bits())).into(),
            TrailingZeros => a.bits().trailing_zeros().min(prim.bits()).into(),
            _ => !a.to_i128(),
        };
        Scalar::from_bits(prim, result as u64)
    }

    /// Narrower floats are computed as `f64` and rounded.
    fn on_a_float(self, x: f64) -> f64 {
        use UnaryOp::*;
        match self {
            Neg => -x,
            Abs => x.abs(),
            Sign if x == 0.0 => 0.0,
            Sign => x.signum(),
            Floor => x.floor(),
            Ceil => x.ceil(),
            Trunc => x.trunc(),
            Round => x.round_ties_even(),
            Sqrt => x.sqrt(),
            Gamma => libm::tgamma(x),
            _ => unreachable!("{self:?} of a float"),
        }
    }
}

impl BinaryOp {
    pub fn accepts(self, prim: Prim) -> bool {
        use BinaryOp::*;
        match self {
            Eq | Ne | Lt | Le => true,
            Add | Sub | Mul | Div | Mod | Pow | Min | Max => prim != Prim::Bool,
            And | Or | Xor => !prim.is_float(),
            Quot | Rem | Shl | Shr | MulHigh => prim.is_integer(),
            Atan2 | Hypot | CopySign | NextAfter | Ldexp => prim.is_float(),
        }
    }

    pub fn is_comparison(self) -> bool {
        matches!(self, BinaryOp::Eq | BinaryOp::Ne | BinaryOp::Lt | BinaryOp::Le)
    }

    /// The neutral element of the operations that are commutative and associative.
    pub fn identity(self, prim: Prim) -> Option<Scalar> {
        match self {
            BinaryOp::Add | BinaryOp::Or | BinaryOp::Xor => Some(Scalar::zero(prim)),
            BinaryOp::Mul => Some(Scalar::from_i64(prim, 1)),
            BinaryOp::And => Some(Scalar::from_bits(prim, u64::MAX)),
            BinaryOp::Min => Some(Scalar::highest(prim)),
            BinaryOp::Max => Some(Scalar::lowest(prim)),
            _ => None,
        }
    }

    /// As [`Self::identity`], but it leaves every value as it is: even `-0.0`, and even NaN.
    pub fn neutral(self, prim: Prim) -> Option<Scalar> {
        match self {
            BinaryOp::Add if prim.is_float() => Some(Scalar::from_f64(prim, -0.0)),
            BinaryOp::Min | BinaryOp::Max if prim.is_float() => {
                Some(Scalar::from_f64(prim, f64::NAN))
            }
            _ => self.identity(prim),
        }
    }

    pub fn apply(self, a: Scalar, b: Scalar) -> Scalar {
        let prim = a.prim();
        match self {
            _ if self.is_comparison() && prim.is_float() => self.compare(a.to_f64(), b.to_f64()),
            _ if self.is_comparison() => self.compare(a.to_i128(), b.to_i128()),
            BinaryOp::NextAfter => next_after(a, b),
            _ if let Some(function) = self.elementary().filter(|_| prim.is_float()) => {
                by_kernel(function, a, b)
            }
            _ if prim.is_float() => Scalar::from_f64(prim, self.on_floats(a.to_f64(), b.to_f64())),
            _ => Scalar::from_bits(prim, self.on_integers(prim, a.to_i128(), b.to_i128()) as u64),
        }
    }

    fn compare<T: PartialOrd>(self, a: T, b: T) -> Scalar {
        Scalar::from_bool(match self {
            BinaryOp::Eq => a == b,
            BinaryOp::Ne => a != b,
            BinaryOp::Lt => a < b,
            _ => a <= b,
        })
    }

    pub fn on_floats(self, a: f64, b: f64) -> f64 {
        use BinaryOp::*;
        match self {
            Add => a + b,
            Sub => a - b,
            Mul => a * b,
            Div => a / b,
            Mod => a % b,
            Min if b < a || a.is_nan() => b,
            Max if b > a || a.is_nan() => b,
            Min | Max => a,
            CopySign => a.copysign(b),
            Ldexp => libm::ldexp(a, b as i32),
            _ => unreachable!("{self:?} of floats"),
        }
    }

    fn on_integers(self, prim: Prim, a: i128, b: i128) -> i128 {
        use BinaryOp::*;
        let count = b as u32 % prim.bits();
        let rounds_down = || a % b != 0 && (a < 0) != (b < 0);
        match self {
            Add => a + b,
            Sub => a - b,
            Mul => a.wrapping_mul(b),
            Div | Mod | Quot | Rem if b == 0 => 0,
            Div => a / b - i128::from(rounds_down()),
            Mod => a % b + if rounds_down() { b } else { 0 },
            Quot => a / b,
            Rem => a % b,
            Pow => wrapping_power(a as u64, b.max(0) as u64).into(),
            Min => a.min(b),
            Max => a.max(b),
            And => a & b,
            Or => a | b,
            Xor => a ^ b,
            Shl => a << count,
            Shr => a >> count,
            MulHigh => a.wrapping_mul(b) >> prim.bits(),
            _ => unreachable!("{self:?} of integers"),
        }
    }
}

/// As generated code computes it, so that folding a constant changes no bits. An `f16` is rounded from `f64`.
fn by_kernel(function: Function, a: Scalar, b: Scalar) -> Scalar {
    let (prim, a, b) = (a.prim(), a.to_f64(), b.to_f64());
    let single = || function.apply(a as f32, b as f32).into();
    Scalar::from_f64(prim, if prim == Prim::F32 { single() } else { function.apply(a, b) })
}

pub(crate) fn wrapping_power(base: u64, exponent: u64) -> u64 {
    (0..u64::BITS - exponent.leading_zeros()).rev().fold(1, |power: u64, bit| {
        power.wrapping_mul(power).wrapping_mul(if exponent >> bit & 1 == 1 { base } else { 1 })
    })
}

/// Steps in the bits, since `f16` has no library function for it.
fn next_after(from: Scalar, toward: Scalar) -> Scalar {
    let (prim, x, y) = (from.prim(), from.to_f64(), toward.to_f64());
    if x.is_nan() || y.is_nan() || x == y {
        return if x.is_nan() { from } else { toward };
    }
    if x == 0.0 {
        return Scalar::from_bits(prim, 1 | u64::from(y < 0.0) << (prim.bits() - 1));
    }
    let away_from_zero = (y > x) == (x > 0.0);
    Scalar::from_bits(prim, if away_from_zero { from.bits() + 1 } else { from.bits() - 1 })
}

impl Scalar {
    pub fn fma(self, times: Scalar, plus: Scalar) -> Scalar {
        let [a, b, c] = [self, times, plus].map(Scalar::to_f64);
        let result = match self.prim() {
            Prim::F32 => (a as f32).mul_add(b as f32, c as f32).into(),
            _ => a.mul_add(b, c),
        };
        Scalar::from_f64(self.prim(), result)
    }
}
