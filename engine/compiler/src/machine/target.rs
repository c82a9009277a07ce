//! What a back end can do to a vector in one go, and about what each instruction costs there.

use super::{Action, Inst, Lane, Op, Type, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// Cranelift's vectors of 128 bits.
    Narrow,
    /// A C compiler's, of this many bytes.
    Wide(usize),
}

impl Target {
    /// The widest vectors that this processor has.
    pub fn widest() -> Target {
        #[cfg(target_arch = "x86_64")]
        {
            use std::is_x86_feature_detected as has;
            let has_v3 =
                has!("avx2") && has!("fma") && has!("bmi2") && has!("lzcnt") && has!("movbe");
            if has_v3
                && has!("avx512bw")
                && has!("avx512dq")
                && has!("avx512vl")
                && has!("avx512cd")
            {
                return Target::Wide(64);
            }
            if has_v3 {
                return Target::Wide(32);
            }
        }
        Target::Wide(16)
    }

    pub fn vector_bytes(self) -> usize {
        match self {
            Target::Narrow => 16,
            Target::Wide(bytes) => bytes,
        }
    }

    pub fn is_wide(self) -> bool {
        self.vector_bytes() > 16
    }

    /// How many lanes of a value go in one register.
    pub fn lanes_in_a_register(self, ty: Type) -> usize {
        ty.count().min(self.vector_bytes() / ty.width())
    }

    /// Whether it reads such a vector from scattered places in one go.
    pub fn gathers(self, ty: Type) -> bool {
        self == Target::Wide(64) && ty.width() >= 4 && ty.count() >= 8
    }

    /// Whether it has this operation with a vector as its result.
    pub(super) fn has(self, op: Op, result: Type, args: &[Value]) -> bool {
        use Lane::*;
        let lanes = (args[0].ty.lane, result.lane);
        match op {
            Op::UDiv | Op::URem | Op::MulHigh | Op::UMulHigh => false,
            Op::PopCount | Op::LeadingZeros | Op::TrailingZeros => false,
            _ if self == Target::Wide(64) => true,
            Op::ToFloat => lanes != (I64, F32),
            Op::UToFloat => lanes == (I32, F32),
            Op::ToInt => lanes == (F32, I32) || (self.is_wide() && lanes == (F64, I32)),
            Op::UToInt => false,
            _ if self.is_wide() => true,
            Op::Mul => result.lane != I8,
            _ => !(op.is_shift() && args[1].ty.is_vector()),
        }
    }

    /// In simple scalar operations, of which a processor does about four at a time.
    pub(super) fn cost(self, inst: &Inst) -> f32 {
        let op = match inst.action {
            Action::Op(op) => op,
            Action::Call(_) => return 60.0,
            Action::Routine(routine) => return routine.cost(&inst.args),
        };
        let types = || inst.results.iter().chain(&inst.args).map(|value| value.ty);
        let widest = types().max_by_key(|ty| (ty.is_vector(), ty.bytes())).unwrap_or(Type::WORD);
        let is_float = types().any(Type::is_float);
        if !widest.is_vector() {
            return match op {
                Op::Slot | Op::Narrow => 0.0,
                Op::Div | Op::Sqrt => 2.0 * widest.width() as f32,
                Op::UDiv | Op::URem => 30.0,
                // Cranelift makes a branch of it.
                Op::Select if is_float => 4.0,
                Op::Mul | Op::MulHigh | Op::UMulHigh | Op::Store => 1.5,
                _ => 1.0 + 0.5 * f32::from(is_float),
            };
        }
        let registers = widest.bytes().div_ceil(self.vector_bytes()) as f32;
        let is_awkward = widest.lane == Lane::I64 && self != Target::Wide(64);
        match op {
            Op::Bitcast => 0.0,
            Op::Part if inst.results[0].ty.is_vector() => 0.5,
            Op::Part => 2.0,
            Op::Pack => 1.5 * inst.args.len() as f32,
            Op::Gather => 4.0 * widest.count() as f32,
            Op::Splat => 1.5,
            Op::Any => 5.0 + registers,
            Op::Div | Op::Sqrt => 2.0 * widest.width() as f32 * registers,
            Op::ToFloat if inst.args[0].ty.lane == Lane::I64 && !self.is_wide() => 7.0 * registers,
            Op::Mul | Op::Min | Op::Max | Op::UMin | Op::UMax | Op::ULt | Op::ULe | Op::Shr
                if is_awkward =>
            {
                3.5 * registers
            }
            Op::Store => 2.0 * registers,
            _ => 1.4 * registers,
        }
    }
}

/// The cycles from an instruction's operands to its result.
pub(super) fn latency(inst: &Inst) -> f32 {
    let is_float = inst.args[0].ty.is_float();
    match inst.action {
        Action::Op(Op::Div | Op::Sqrt | Op::UDiv | Op::URem) => 14.0,
        Action::Op(Op::Load | Op::LoadInput) => 6.0,
        Action::Op(Op::Gather) => 16.0,
        Action::Op(Op::Mul | Op::Fma | Op::MulHigh | Op::UMulHigh | Op::Pack | Op::Part) => 3.0,
        Action::Op(Op::Bitcast | Op::Splat) => 0.0,
        Action::Op(_) => 1.0 + 1.5 * f32::from(is_float),
        Action::Call(_) | Action::Routine(_) => 50.0,
    }
}
