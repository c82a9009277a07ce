//! The machine IR: a small SSA of blocks, with vectors of any length, memory and typed calls.
//!
//! Every decision has been made by the time that a program is in this form, and a back end only spells
//! its instructions. No instruction traps, provided that its own comment's condition holds.

mod blend;
mod builder;
mod clean;
mod control;
mod cost;
mod fold;
mod routine;
mod split;
mod target;
#[cfg(test)]
pub(crate) mod tests;
mod text;
mod verify;

pub use blend::Blends;
pub use builder::Builder;
pub use control::{Carried, Control, GUESSED_ROUNDS, Range};
pub use cost::Mark;
pub use routine::Routine;
use smallvec::SmallVec;
pub use split::split;
pub use target::Target;
pub use text::parse;
pub use verify::verify;

use crate::ir::{Prim, Scalar, named_operations};

/// Functions call each other by their positions.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Module {
    pub functions: Vec<Function>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Function {
    pub results: Vec<Type>,
    /// The bytes of each area of its stack. One of 64 or more is aligned to 64, and the rest to 16.
    pub slots: Vec<u32>,
    /// The first has the function's parameters. A value is defined in an earlier one than it's used in.
    pub blocks: Vec<Block>,
    /// Above every value's number.
    pub value_count: u32,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Block {
    pub params: Vec<Value>,
    pub insts: Vec<Inst>,
    pub exit: Exit,
    pub is_cold: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BlockId(pub u32);

pub type Values = SmallVec<[Value; 3]>;

#[derive(Clone, Debug, PartialEq)]
pub struct Inst {
    pub results: SmallVec<[Value; 1]>,
    pub action: Action,
    pub args: Values,
    /// The number of the statement that it's for or, in a finished plan, of one of its [`Blends`].
    pub site: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    Op(Op),
    Call(u32),
    Routine(Routine),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Exit {
    /// Of a block that is still being built.
    #[default]
    Open,
    Jump(Edge),
    /// The first edge if a scalar integer isn't zero.
    Branch(Value, [Edge; 2]),
    Return(Vec<Value>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Edge {
    pub block: BlockId,
    pub args: Vec<Value>,
}

named_operations! {
    /// Integers are signed unless the name starts with `U`, and they wrap.
    ///
    /// A scalar comparison gives an `i8` that is 0 or 1. That of vectors gives a mask: integers of the
    /// operands' width, each with all its bits set or none.
    Op {
        Add "add", Sub "sub", Mul "mul", Neg "neg", Abs "abs",
        /// Of floats.
        Div "div",
        /// The divisor isn't zero.
        UDiv "udiv", URem "urem",
        MulHigh "mulhi", UMulHigh "umulhi",
        /// Of floats, the first unless the second is less, or greater.
        Min "min", Max "max", UMin "umin", UMax "umax",
        And "and", Or "or", Xor "xor", Not "not",
        /// The count is below the width. A vector's may be a scalar.
        Shl "shl", Shr "shr", UShr "ushr",
        PopCount "popcount", LeadingZeros "clz", TrailingZeros "ctz",
        Sqrt "sqrt", Floor "floor", Ceil "ceil", Trunc "trunc", Round "round", Fma "fma",
        Eq "eq", Ne "ne", Lt "lt", Le "le", ULt "ult", ULe "ule",
        /// The condition is a scalar, or a mask of the others' width.
        Select "select",
        /// Between integers or between floats. A vector's width doubles or halves.
        Extend "extend", UExtend "uextend", Narrow "narrow",
        /// From integers of 32 or 64 bits.
        ToFloat "tofloat", UToFloat "utofloat",
        /// Toward zero, to integers of 32 or 64 bits that can hold the result.
        ToInt "toint", UToInt "utoint",
        /// Keeps the width and the number of lanes.
        Bitcast "bitcast",
        Splat "splat",
        /// Joins scalars, or vectors of one length.
        Pack "pack",
        /// The lanes from a constant one on.
        Part "part",
        /// Whether any lane of a mask is set.
        Any "any",
        /// The address of the area of the stack with a constant number.
        Slot "slot",
        /// From an address plus a constant.
        Load "load",
        /// Likewise, of memory that nothing writes while the function runs. It may be done as early as
        /// its address is known.
        LoadInput "load_input",
        /// From an address plus each lane of a vector of words, where the target [has it](Target::gathers).
        Gather "gather",
        /// An address, a constant, and a value.
        Store "store",
    }
}

named_operations! {
    Lane { I8 "i8", I16 "i16", I32 "i32", I64 "i64", F32 "f32", F64 "f64", }
}

/// A scalar has one lane, and a vector any greater power of two up to 32.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    pub lane: Lane,
    pub lanes: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value {
    pub ty: Type,
    pub source: Source,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    Defined(u32),
    /// These bits in every lane.
    Constant(u64),
}

impl Type {
    pub const BOOL: Type = Type { lane: Lane::I8, lanes: 1 };
    pub const I32: Type = Type { lane: Lane::I32, lanes: 1 };
    /// Addresses, extents and indices.
    pub const WORD: Type = Type { lane: Lane::I64, lanes: 1 };
    pub const F32: Type = Type { lane: Lane::F32, lanes: 1 };
    pub const F64: Type = Type { lane: Lane::F64, lanes: 1 };

    /// An `f16` is held as its bits.
    pub fn of(prim: Prim) -> Type {
        match prim {
            Prim::F32 => Type::F32,
            Prim::F64 => Type::F64,
            _ => Type::integer(prim.bytes()),
        }
    }

    pub fn integer(bytes: usize) -> Type {
        Type { lane: Lane::ALL[bytes.ilog2() as usize], lanes: 1 }
    }

    pub fn is_float(self) -> bool {
        matches!(self.lane, Lane::F32 | Lane::F64)
    }

    pub fn is_vector(self) -> bool {
        self.lanes > 1
    }

    pub fn count(self) -> usize {
        self.lanes.into()
    }

    /// The bytes of one lane.
    pub fn width(self) -> usize {
        [1, 2, 4, 8, 4, 8][self.lane as usize]
    }

    pub fn bits(self) -> u32 {
        8 * self.width() as u32
    }

    pub fn bytes(self) -> usize {
        self.width() * self.count()
    }

    pub fn by(self, lanes: usize) -> Type {
        Type { lanes: lanes as u8, ..self }
    }

    /// As many integers, of this many bytes.
    pub fn integers(self, width: usize) -> Type {
        Type::integer(width).by(self.count())
    }

    pub fn as_integers(self) -> Type {
        self.integers(self.width())
    }

    /// What comparing two of these gives.
    pub fn truth(self) -> Type {
        if self.is_vector() { self.as_integers() } else { Type::BOOL }
    }

    /// The constant with the low end of these bits in each lane.
    pub fn with_bits(self, bits: u64) -> Value {
        Value { ty: self, source: Source::Constant(bits & u64::MAX >> (64 - self.bits())) }
    }

    pub fn int(self, number: i64) -> Value {
        self.with_bits(number as u64)
    }

    pub fn float(self, number: f64) -> Value {
        let prim = if self.lane == Lane::F32 { Prim::F32 } else { Prim::F64 };
        self.with_bits(Scalar::from_f64(prim, number).bits())
    }
}

impl Value {
    pub fn word(word: i64) -> Value {
        Type::WORD.int(word)
    }

    pub fn bool(holds: bool) -> Value {
        Type::BOOL.int(holds.into())
    }

    pub fn bits(self) -> Option<u64> {
        match self.source {
            Source::Constant(bits) => Some(bits),
            Source::Defined(_) => None,
        }
    }

    /// A constant, as a signed integer.
    pub fn known(self) -> Option<i64> {
        let spare = 64 - self.ty.bits();
        self.bits().map(|bits| (bits << spare) as i64 >> spare)
    }

    pub fn number(self) -> Option<usize> {
        match self.source {
            Source::Defined(number) => Some(number as usize),
            Source::Constant(_) => None,
        }
    }

    /// An operand that the verifier holds to be a constant.
    pub fn immediate(self) -> i64 {
        self.known().expect("this operand is a constant")
    }
}

impl From<Scalar> for Value {
    fn from(scalar: Scalar) -> Value {
        Type::of(scalar.prim()).with_bits(scalar.bits())
    }
}

impl Op {
    pub fn is_comparison(self) -> bool {
        matches!(self, Op::Eq | Op::Ne | Op::Lt | Op::Le | Op::ULt | Op::ULe)
    }

    pub fn is_shift(self) -> bool {
        matches!(self, Op::Shl | Op::Shr | Op::UShr)
    }

    pub fn is_conversion(self) -> bool {
        use Op::*;
        matches!(self, Extend | UExtend | Narrow | ToFloat | UToFloat | ToInt | UToInt | Bitcast)
    }
}

impl Action {
    /// Whether it gives the same each time, and so can be shared, or moved to where it's needed.
    pub fn is_pure(self) -> bool {
        !matches!(
            self,
            Action::Op(Op::Load | Op::Gather | Op::Store) | Action::Call(_) | Action::Routine(_)
        )
    }

    /// Whether it must be done even if nothing needs its results.
    pub fn has_effect(self) -> bool {
        match self {
            Action::Op(op) => op == Op::Store,
            Action::Call(_) => true,
            Action::Routine(routine) => !routine.is_arithmetic(),
        }
    }
}

impl Exit {
    pub fn edges(&self) -> &[Edge] {
        match self {
            Exit::Jump(edge) => std::slice::from_ref(edge),
            Exit::Branch(_, edges) => edges,
            Exit::Open | Exit::Return(_) => &[],
        }
    }

    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Exit::Jump(edge) => std::slice::from_mut(edge),
            Exit::Branch(_, edges) => edges,
            Exit::Open | Exit::Return(_) => &mut [],
        }
    }

    /// What it uses, besides its edges' arguments.
    pub fn operands(&self) -> &[Value] {
        match self {
            Exit::Branch(condition, _) => std::slice::from_ref(condition),
            Exit::Return(values) => values,
            Exit::Open | Exit::Jump(_) => &[],
        }
    }

    pub fn uses(&self) -> impl Iterator<Item = &Value> {
        self.operands().iter().chain(self.edges().iter().flat_map(|edge| &edge.args))
    }
}

impl Function {
    pub fn params(&self) -> impl Iterator<Item = Type> {
        self.blocks[0].params.iter().map(|param| param.ty)
    }

    pub fn block(&self, id: BlockId) -> &Block {
        &self.blocks[id.0 as usize]
    }

    pub fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.blocks.iter().flat_map(|block| &block.insts)
    }

    pub fn size(&self) -> usize {
        self.blocks.iter().map(|block| 1 + block.insts.len()).sum()
    }
}

impl Module {
    /// These functions, and all that they call.
    pub fn reached_from(&self, roots: &[u32]) -> Vec<u32> {
        let mut reached: indexmap::IndexSet<u32> = roots.iter().copied().collect();
        let mut next = 0;
        while let Some(&function) = reached.get_index(next) {
            for inst in self.functions[function as usize].insts() {
                if let Action::Call(callee) = inst.action {
                    reached.insert(callee);
                }
            }
            next += 1;
        }
        reached.into_iter().collect()
    }
}
