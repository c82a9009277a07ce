//! The types of IR values.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Prim {
    Bool,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F16,
    F32,
    F64,
}

/// The rank of an array or accumulator is at least 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Type {
    Scalar(Prim),
    Array(Prim, u8),
    /// A write-only array. It may be captured, viewed, partly indexed and passed to a call.
    Accumulator(Prim, u8),
    /// A counted reference to a tuple. It has rank 1, as it's kept alive and released as an array is,
    /// but it has no elements, and no array holds boxes.
    Box,
    /// The result of an `assert`. It's only ever listed in a statement's `after`.
    Proof,
}

impl Prim {
    pub const ALL: [Prim; 12] = {
        use Prim::*;
        [Bool, I8, I16, I32, I64, U8, U16, U32, U64, F16, F32, F64]
    };

    pub fn name(self) -> &'static str {
        ["bool", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f16", "f32", "f64"]
            [self as usize]
    }

    pub fn from_name(name: &str) -> Option<Prim> {
        Prim::ALL.into_iter().find(|prim| prim.name() == name)
    }

    /// The size of an array element. A boolean is one byte, 0 or 1.
    pub fn bytes(self) -> usize {
        match self {
            Prim::Bool | Prim::I8 | Prim::U8 => 1,
            Prim::I16 | Prim::U16 | Prim::F16 => 2,
            Prim::I32 | Prim::U32 | Prim::F32 => 4,
            Prim::I64 | Prim::U64 | Prim::F64 => 8,
        }
    }

    pub fn bits(self) -> u32 {
        8 * self.bytes() as u32
    }

    pub fn is_float(self) -> bool {
        matches!(self, Prim::F16 | Prim::F32 | Prim::F64)
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Prim::I8 | Prim::I16 | Prim::I32 | Prim::I64)
    }

    pub fn is_unsigned(self) -> bool {
        matches!(self, Prim::U8 | Prim::U16 | Prim::U32 | Prim::U64)
    }

    pub fn is_integer(self) -> bool {
        self.is_signed() || self.is_unsigned()
    }
}

impl Type {
    pub const BOOL: Type = Type::Scalar(Prim::Bool);
    pub const I64: Type = Type::Scalar(Prim::I64);

    /// A scalar for rank 0, and otherwise an array.
    pub fn new(prim: Prim, rank: usize) -> Type {
        match u8::try_from(rank).expect("lowering bounds the rank") {
            0 => Type::Scalar(prim),
            rank => Type::Array(prim, rank),
        }
    }

    pub fn prim(self) -> Prim {
        match self {
            Type::Scalar(prim) | Type::Array(prim, _) | Type::Accumulator(prim, _) => prim,
            Type::Box | Type::Proof => Prim::Bool,
        }
    }

    pub fn rank(self) -> usize {
        match self {
            Type::Array(_, rank) | Type::Accumulator(_, rank) => rank.into(),
            Type::Box => 1,
            Type::Scalar(_) | Type::Proof => 0,
        }
    }

    /// The same element type at another rank. An accumulator stays one, unless the rank is 0.
    pub fn with_rank(self, rank: usize) -> Type {
        match (self, Type::new(self.prim(), rank)) {
            (Type::Accumulator(..), Type::Array(prim, rank)) => Type::Accumulator(prim, rank),
            (_, ty) => ty,
        }
    }

    /// The type of an array of these.
    pub fn stacked(self) -> Type {
        self.with_rank(self.rank() + 1)
    }

    pub fn is_accumulator(self) -> bool {
        matches!(self, Type::Accumulator(..))
    }
}

impl fmt::Display for Prim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Box => f.write_str("box"),
            Type::Proof => f.write_str("proof"),
            Type::Accumulator(prim, _) => write!(f, "acc{}{prim}", "[]".repeat(self.rank())),
            _ => write!(f, "{}{}", "[]".repeat(self.rank()), self.prim()),
        }
    }
}
