//! A number or boolean of any primitive type.

use std::fmt;

use half::f16;

use super::Prim;

/// Compares by bits, so a NaN equals itself.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Scalar {
    prim: Prim,
    /// Zero above the type's width.
    bits: u64,
}

impl Scalar {
    /// Keeps the low bits.
    pub fn from_bits(prim: Prim, bits: u64) -> Scalar {
        let width = if prim == Prim::Bool { 1 } else { prim.bits() };
        Scalar { prim, bits: bits & (u64::MAX >> (64 - width)) }
    }

    pub fn zero(prim: Prim) -> Scalar {
        Scalar { prim, bits: 0 }
    }

    pub fn from_bool(value: bool) -> Scalar {
        Scalar { prim: Prim::Bool, bits: value.into() }
    }

    pub fn from_i64(prim: Prim, value: i64) -> Scalar {
        Scalar::from_i128(prim, value.into())
    }

    /// Wraps for an integer type, and rounds for a float.
    pub fn from_i128(prim: Prim, value: i128) -> Scalar {
        match prim {
            Prim::Bool => Scalar::from_bool(value != 0),
            Prim::F32 => Scalar::from_bits(prim, (value as f32).to_bits().into()),
            Prim::F16 | Prim::F64 => Scalar::from_f64(prim, value as f64),
            _ => Scalar::from_bits(prim, value as u64),
        }
    }

    /// For an integer type, truncates and saturates, but NaN and the infinities give 0.
    pub fn from_f64(prim: Prim, value: f64) -> Scalar {
        let bits = match prim {
            Prim::Bool => (value != 0.0).into(),
            Prim::F16 => f16::from_f32(round_to_odd(value)).to_bits().into(),
            Prim::F32 => (value as f32).to_bits().into(),
            Prim::F64 => value.to_bits(),
            _ if !value.is_finite() => 0,
            _ => (value as i128).clamp(Self::lowest(prim).to_i128(), Self::highest(prim).to_i128())
                as u64,
        };
        Scalar::from_bits(prim, bits)
    }

    /// The identity of `max`.
    pub fn lowest(prim: Prim) -> Scalar {
        match prim {
            _ if prim.is_float() => Scalar::from_f64(prim, f64::NEG_INFINITY),
            _ if prim.is_signed() => Scalar::from_bits(prim, 1 << (prim.bits() - 1)),
            _ => Scalar::zero(prim),
        }
    }

    /// The identity of `min`.
    pub fn highest(prim: Prim) -> Scalar {
        match prim.is_float() {
            true => Scalar::from_f64(prim, f64::INFINITY),
            false => Scalar::from_bits(prim, !Scalar::lowest(prim).bits),
        }
    }

    pub fn prim(self) -> Prim {
        self.prim
    }

    pub fn bits(self) -> u64 {
        self.bits
    }

    /// Anything but zero is true, NaN included.
    pub fn to_bool(self) -> bool {
        self.to_f64() != 0.0
    }

    pub fn to_i64(self) -> i64 {
        self.to_i128() as i64
    }

    /// Exact for every integer type.
    pub fn to_i128(self) -> i128 {
        let unused = 64 - self.prim.bits();
        match self.prim {
            prim if prim.is_float() => self.to_f64() as i128,
            prim if prim.is_signed() => (((self.bits << unused) as i64) >> unused).into(),
            _ => self.bits.into(),
        }
    }

    /// Exact for every float type.
    pub fn to_f64(self) -> f64 {
        match self.prim {
            Prim::F16 => f16::from_bits(self.bits as u16).to_f64(),
            Prim::F32 => f32::from_bits(self.bits as u32).into(),
            Prim::F64 => f64::from_bits(self.bits),
            _ => self.to_i128() as f64,
        }
    }

    /// The same number in another type. A signed integer extends its sign, whatever the target.
    pub fn convert(self, to: Prim) -> Scalar {
        match self.prim.is_float() {
            true => Scalar::from_f64(to, self.to_f64()),
            false => Scalar::from_i128(to, self.to_i128()),
        }
    }
}

/// The neighbouring `f32` whose last bit is set, unless one is exact. Rounding that to `f16` is the
/// same as rounding once, whereas the nearest `f32` may be a tie that `value` wasn't.
fn round_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    if !nearest.is_finite() || f64::from(nearest) == value {
        return nearest;
    }
    let toward_zero = nearest.to_bits() - u32::from(f64::from(nearest).abs() > value.abs());
    f32::from_bits(toward_zero | 1)
}

impl fmt::Display for Scalar {
    /// The shortest digits that read back, with no suffix: `-3`, `2.0`, `1e-7`, `inf`, `NaN`, `true`.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.prim {
            Prim::Bool => write!(f, "{}", self.to_bool()),
            Prim::F16 | Prim::F32 => write!(f, "{:?}", self.to_f64() as f32),
            Prim::F64 => write!(f, "{:?}", self.to_f64()),
            _ => write!(f, "{}", self.to_i128()),
        }
    }
}

impl fmt::Debug for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}{}", if self.prim == Prim::Bool { "" } else { self.prim.name() })
    }
}
