//! Scalar operations, as `ir::arithmetic` defines them. Those that `lanes` packs work on vectors too,
//! so a loop's body and its tail can't disagree.
//!
//! An `f16` is held as its bits, since Cranelift can't compute with one; the runtime does.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::immediates::{Ieee32, Ieee64};
use cranelift_codegen::ir::types::{F32, F64, I8, I8X16, I16, I16X8, I32, I64};
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Type, Value};

use super::elementary::elementary;
use super::emitter::Emitter;
use crate::ir::{BinaryOp, Op, Prim, Scalar, UnaryOp};
use crate::runtime::scalar as library;

pub fn machine_type(prim: Prim) -> Type {
    match prim {
        Prim::Bool | Prim::I8 | Prim::U8 => I8,
        Prim::I16 | Prim::U16 | Prim::F16 => I16,
        Prim::I32 | Prim::U32 => I32,
        Prim::I64 | Prim::U64 => I64,
        Prim::F32 => F32,
        Prim::F64 => F64,
    }
}

/// Whether an operation on scalars calls the runtime.
pub fn calls_library(op: &Op) -> bool {
    use BinaryOp::*;
    use UnaryOp::*;
    match *op {
        Op::Unary(_, a) | Op::Binary(_, a, _) | Op::Fma(a, ..) | Op::Convert(_, a)
            if a.ty().prim() == Prim::F16 =>
        {
            true
        }
        Op::Convert(to, _) => to == Prim::F16,
        Op::Unary(Neg | Abs | Sign | Floor | Ceil | Trunc | Round | Sqrt, _) => false,
        Op::Unary(_, a) | Op::Binary(Mod, a, _) => a.ty().prim().is_float(),
        Op::Binary(op, ..) => matches!(op, Pow | Atan2 | Hypot | NextAfter | Ldexp),
        _ => false,
    }
}

impl Emitter<'_, '_> {
    pub fn constant(&mut self, scalar: Scalar) -> Value {
        match machine_type(scalar.prim()) {
            F32 => self.ins().f32const(Ieee32::with_bits(scalar.bits() as u32)),
            F64 => self.ins().f64const(Ieee64::with_bits(scalar.bits())),
            ty => self.ins().iconst(ty, scalar.bits() as i64),
        }
    }

    /// These bits in each lane of a scalar or vector type.
    pub fn bits_as(&mut self, ty: Type, bits: u64) -> Value {
        if ty.is_vector() {
            let lane = &bits.to_le_bytes()[..ty.lane_type().bytes() as usize];
            let bytes = lane.repeat(ty.lane_count() as usize);
            let constant = self.builder.func.dfg.constants.insert(bytes.into());
            return self.ins().vconst(ty, constant);
        }
        match ty {
            F32 => self.constant(Scalar::from_bits(Prim::F32, bits)),
            F64 => self.constant(Scalar::from_bits(Prim::F64, bits)),
            _ => self.ins().iconst(ty, (bits & u64::MAX >> (64 - ty.bits())) as i64),
        }
    }

    /// A number of the same float type as `model`.
    pub fn float_like(&mut self, model: Value, number: f64) -> Value {
        let ty = self.type_of(model);
        let prim = if ty.lane_type() == F32 { Prim::F32 } else { Prim::F64 };
        self.bits_as(ty, Scalar::from_f64(prim, number).bits())
    }

    pub fn bitcast(&mut self, to: Type, value: Value) -> Value {
        let flags = MemFlagsData::new().with_endianness(cranelift_codegen::ir::Endianness::Little);
        if self.type_of(value) == to { value } else { self.ins().bitcast(to, flags, value) }
    }

    /// For vectors, the condition is a mask with lanes of the same width.
    pub fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        let ty = self.type_of(then);
        if !ty.is_vector() {
            return self.ins().select(condition, then, otherwise);
        }
        let mask = self.bitcast(ty, condition);
        self.ins().bitselect(mask, then, otherwise)
    }

    /// An operation on scalars alone, applied to these in place of its operands.
    pub fn arithmetic(&mut self, op: &Op, operands: &[Value]) -> Value {
        let a = operands[0];
        match *op {
            _ if calls_library(op) => self.library_call(op, operands),
            Op::Unary(op, x) if x.ty().prim().is_float() => self.float_unary(op, a),
            Op::Unary(op, x) => self.integer_unary(op, x.ty().prim(), a),
            Op::Binary(op, x, _) => self.binary(op, x.ty().prim(), a, operands[1]),
            Op::Fma(..) => self.ins().fma(a, operands[1], operands[2]),
            Op::Convert(to, x) => self.convert(to, x.ty().prim(), a),
            Op::Bitcast(to, _) => {
                let lanes = self.type_of(a).lane_count();
                self.bitcast(machine_type(to).by(lanes).expect("the width is the same"), a)
            }
            Op::Select(..) => self.select(a, operands[1], operands[2]),
            _ => unreachable!("{op:?} isn't arithmetic"),
        }
    }

    fn library_call(&mut self, op: &Op, operands: &[Value]) -> Value {
        use BinaryOp::{Atan2, Hypot, Mod, Pow};
        let code = |atom: crate::ir::Atom| atom.ty().prim() as usize;
        let (function, codes): (*const (), _) = match *op {
            Op::Unary(_, a) if let Some(function) = elementary(op) => {
                (kernels::scalar_kernel(function, a.ty().prim().bytes()) as _, Vec::new())
            }
            Op::Binary(op @ (Pow | Mod | Atan2 | Hypot), a, _) if a.ty().prim() == Prim::F64 => {
                (library::binary_f64 as _, vec![op as usize])
            }
            Op::Binary(op @ (Pow | Mod | Atan2 | Hypot), a, _) if a.ty().prim() == Prim::F32 => {
                (library::binary_f32 as _, vec![op as usize])
            }
            Op::Unary(op, a) if a.ty().prim() == Prim::F32 => {
                (library::unary_f32 as _, vec![op as usize])
            }
            Op::Unary(op, a) if a.ty().prim() == Prim::F64 => {
                (library::unary_f64 as _, vec![op as usize])
            }
            Op::Unary(op, a) => (library::unary as _, vec![op as usize, code(a)]),
            Op::Binary(op, a, _) => (library::binary as _, vec![op as usize, code(a)]),
            Op::Fma(a, ..) => (library::fma as _, vec![code(a)]),
            Op::Convert(to, a) => (library::convert as _, vec![to as usize, code(a)]),
            _ => unreachable!("{op:?} needs no library"),
        };
        let result = op.result_types().expect("it's no call")[0].prim();
        self.call_with_bits(function, &codes, operands, result)
    }

    fn call_with_bits(
        &mut self,
        function: *const (),
        codes: &[usize],
        operands: &[Value],
        result: Prim,
    ) -> Value {
        let mut words: Vec<Value> = codes.iter().map(|&code| self.word(code as i64)).collect();
        for &operand in operands {
            let bits = self.bitcast(self.type_of(operand).as_int(), operand);
            words.push(self.resize(I64, false, bits));
        }
        let (bits, ty) = (self.call(function, &words), machine_type(result));
        let bits = self.resize(ty.as_int(), false, bits);
        self.bitcast(ty, bits)
    }

    pub fn resize(&mut self, to: Type, signed: bool, value: Value) -> Value {
        match self.type_of(value).lane_bits().cmp(&to.bits()) {
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => self.ins().ireduce(to, value),
            std::cmp::Ordering::Less if signed => self.ins().sextend(to, value),
            std::cmp::Ordering::Less => self.ins().uextend(to, value),
        }
    }

    fn float_unary(&mut self, op: UnaryOp, a: Value) -> Value {
        match op {
            UnaryOp::Neg => self.ins().fneg(a),
            UnaryOp::Abs => self.ins().fabs(a),
            UnaryOp::Floor => self.ins().floor(a),
            UnaryOp::Ceil => self.ins().ceil(a),
            UnaryOp::Trunc => self.ins().trunc(a),
            UnaryOp::Round => self.ins().nearest(a),
            UnaryOp::Sqrt => self.ins().sqrt(a),
            UnaryOp::Sign => {
                // Adding zero makes `-0.0` positive, and keeps NaN.
                let zero = self.float_like(a, 0.0);
                let rest = self.ins().fadd(a, zero);
                let rest = self.replace_if(FloatCC::LessThan, (a, 0.0), -1.0, rest);
                self.replace_if(FloatCC::GreaterThan, (a, 0.0), 1.0, rest)
            }
            _ => unreachable!("{op:?} is in the library"),
        }
    }

    /// `number` where `x` compares so with `bound`, and elsewhere `rest`.
    fn replace_if(
        &mut self,
        comparison: FloatCC,
        (x, bound): (Value, f64),
        number: f64,
        rest: Value,
    ) -> Value {
        let (bound, number) = (self.float_like(x, bound), self.float_like(x, number));
        let holds = self.ins().fcmp(comparison, x, bound);
        self.select(holds, number, rest)
    }

    fn integer_unary(&mut self, op: UnaryOp, prim: Prim, a: Value) -> Value {
        let ty = self.type_of(a);
        match op {
            UnaryOp::Neg => self.ins().ineg(a),
            UnaryOp::Abs if prim.is_signed() => self.ins().iabs(a),
            UnaryOp::Abs => a,
            UnaryOp::Sign => {
                let [one, minus_one] = [1, u64::MAX].map(|bits| self.bits_as(ty, bits));
                let capped = self.binary(BinaryOp::Min, prim, a, one);
                if prim.is_signed() { self.ins().smax(capped, minus_one) } else { capped }
            }
            UnaryOp::Not if prim == Prim::Bool && !ty.is_vector() => self.ins().bxor_imm_u(a, 1),
            UnaryOp::Not => self.ins().bnot(a),
            UnaryOp::PopCount => self.ins().popcnt(a),
            UnaryOp::LeadingZeros => self.ins().clz(a),
            UnaryOp::TrailingZeros => self.ins().ctz(a),
            _ => unreachable!("{op:?} of an integer"),
        }
    }

    /// Any but those that `calls_library` names for every float type.
    pub fn binary(&mut self, op: BinaryOp, prim: Prim, a: Value, b: Value) -> Value {
        match prim {
            Prim::F16 => {
                let result = if op.is_comparison() { Prim::Bool } else { prim };
                let codes = [op as usize, prim as usize];
                self.call_with_bits(library::binary as _, &codes, &[a, b], result)
            }
            Prim::F32 | Prim::F64 => self.float_binary(op, a, b),
            _ => self.integer_binary(op, prim, a, b),
        }
    }

    fn float_binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        match op {
            BinaryOp::Add => self.ins().fadd(a, b),
            BinaryOp::Sub => self.ins().fsub(a, b),
            BinaryOp::Mul => self.ins().fmul(a, b),
            BinaryOp::Div => self.ins().fdiv(a, b),
            BinaryOp::Min | BinaryOp::Max => {
                // The inner choice is the machine's own minimum or maximum, which keeps `a` on NaN.
                let (low, high) = if op == BinaryOp::Min { (b, a) } else { (a, b) };
                let better = self.ins().fcmp(FloatCC::LessThan, low, high);
                let best = self.select(better, b, a);
                let missing = self.ins().fcmp(FloatCC::Unordered, a, a);
                self.select(missing, b, best)
            }
            BinaryOp::CopySign => {
                let sign = self.float_like(a, -0.0);
                let (size, sign) = (self.ins().fabs(a), self.ins().band(b, sign));
                self.ins().bor(size, sign)
            }
            BinaryOp::Eq => self.ins().fcmp(FloatCC::Equal, a, b),
            BinaryOp::Ne => self.ins().fcmp(FloatCC::NotEqual, a, b),
            BinaryOp::Lt => self.ins().fcmp(FloatCC::LessThan, a, b),
            BinaryOp::Le => self.ins().fcmp(FloatCC::LessThanOrEqual, a, b),
            _ => unreachable!("{op:?} is in the library"),
        }
    }

    fn integer_binary(&mut self, op: BinaryOp, prim: Prim, a: Value, b: Value) -> Value {
        use BinaryOp::*;
        match (op, prim.is_signed()) {
            (Add, _) => self.ins().iadd(a, b),
            (Sub, _) => self.ins().isub(a, b),
            (Mul, _) if self.type_of(a) == I8X16 => self.multiply_bytes(a, b),
            (Mul, _) => self.ins().imul(a, b),
            (Div | Mod | Quot | Rem, _) => self.divide(op, prim, a, b),
            (Min, true) => self.ins().smin(a, b),
            (Min, false) => self.ins().umin(a, b),
            (Max, true) => self.ins().smax(a, b),
            (Max, false) => self.ins().umax(a, b),
            (And, _) => self.range_test(a, b).unwrap_or_else(|| self.ins().band(a, b)),
            (Or, _) => self.ins().bor(a, b),
            (Xor, _) => self.ins().bxor(a, b),
            (Shl, _) => self.ins().ishl(a, b),
            (Shr, true) => self.ins().sshr(a, b),
            (Shr, false) => self.ins().ushr(a, b),
            (MulHigh, true) => self.ins().smulhi(a, b),
            (MulHigh, false) => self.ins().umulhi(a, b),
            (Eq, _) => self.ins().icmp(IntCC::Equal, a, b),
            (Ne, _) => self.ins().icmp(IntCC::NotEqual, a, b),
            (Lt, true) => self.ins().icmp(IntCC::SignedLessThan, a, b),
            (Lt, false) => self.ins().icmp(IntCC::UnsignedLessThan, a, b),
            (Le, true) => self.ins().icmp(IntCC::SignedLessThanOrEqual, a, b),
            (Le, false) => self.ins().icmp(IntCC::UnsignedLessThanOrEqual, a, b),
            _ => unreachable!("{op:?} is in the library"),
        }
    }

    /// No instruction multiplies vectors of bytes, so the even and the odd ones go as 16-bit lanes.
    fn multiply_bytes(&mut self, a: Value, b: Value) -> Value {
        let [a, b] = [a, b].map(|bytes| self.bitcast(I16X8, bytes));
        let (low_bytes, eight) = (self.bits_as(I16X8, 0xff), self.word(8));
        let (high_a, high_b) = (self.ins().ushr(a, eight), self.ins().ushr(b, eight));
        let (even, odd) = (self.ins().imul(a, b), self.ins().imul(high_a, high_b));
        let (even, odd) = (self.ins().band(even, low_bytes), self.ins().ishl(odd, eight));
        let both = self.ins().bor(even, odd);
        self.bitcast(I8X16, both)
    }

    /// `0 <= x && x < n`, as one unsigned comparison. It's in every bounds check.
    fn range_test(&mut self, a: Value, b: Value) -> Option<Value> {
        let (IntCC::SignedLessThanOrEqual, [zero, x]) = self.comparison(a)? else { return None };
        let (IntCC::SignedLessThan, [same_x, n]) = self.comparison(b)? else { return None };
        (x == same_x && self.known(zero) == Some(0)).then(|| {
            let bound = self.ins().smax(n, zero);
            self.ins().icmp(IntCC::UnsignedLessThan, x, bound)
        })
    }

    fn convert(&mut self, to: Prim, from: Prim, a: Value) -> Value {
        let ty = machine_type(to);
        match (from, to) {
            _ if from == to => a,
            (_, Prim::Bool) => {
                let zero = self.constant(Scalar::zero(from));
                self.binary(BinaryOp::Ne, from, a, zero)
            }
            (Prim::F32, Prim::F64) => self.ins().fpromote(ty, a),
            (Prim::F64, Prim::F32) => self.ins().fdemote(ty, a),
            (Prim::F32 | Prim::F64, _) => self.truncate(to, a),
            (Prim::U64, Prim::F32 | Prim::F64) => self.ins().fcvt_from_uint(ty, a),
            (_, Prim::F32 | Prim::F64) => {
                let wide = self.resize(I64, from.is_signed(), a);
                self.ins().fcvt_from_sint(ty, wide)
            }
            _ => self.resize(ty, from.is_signed(), a),
        }
    }

    /// Saturates, but gives 0 for NaN and the infinities.
    fn truncate(&mut self, to: Prim, a: Value) -> Value {
        let mut wide = match to {
            Prim::U64 => self.ins().fcvt_to_uint_sat(I64, a),
            _ => self.ins().fcvt_to_sint_sat(I64, a),
        };
        if to.bits() < 64 {
            let [low, high] =
                [Scalar::lowest(to), Scalar::highest(to)].map(|s| self.word(s.to_i64()));
            wide = self.ins().smax(wide, low);
            wide = self.ins().smin(wide, high);
        }
        let (size, infinity) = (self.ins().fabs(a), self.float_like(a, f64::INFINITY));
        let (finite, zero) = (self.ins().fcmp(FloatCC::LessThan, size, infinity), self.word(0));
        let wide = self.ins().select(finite, wide, zero);
        self.resize(machine_type(to), false, wide)
    }
}
