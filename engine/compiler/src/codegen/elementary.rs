//! `exp`, `log`, `tanh`, `sin` and `cos`: a call for one float, and inline code for a vector.
//!
//! Both follow the method of the `kernels` crate, as its blocks do, so computing a value again gives
//! the same bits wherever that is done.

use cranelift_codegen::ir::condcodes::FloatCC;
use cranelift_codegen::ir::types::F32;
use cranelift_codegen::ir::{InstBuilder, Type, Value};
use kernels::{Format, Function, Machine, Operation, Real};

use super::emitter::Emitter;
use crate::ir::{Op, Prim, UnaryOp};

/// The function that an operation applies to an `f32` or an `f64`, if it's one of these.
pub fn elementary(op: &Op) -> Option<Function> {
    let Op::Unary(op, a) = *op else { return None };
    let function = match op {
        UnaryOp::Exp => Function::Exp,
        UnaryOp::Log => Function::Log,
        UnaryOp::Tanh => Function::Tanh,
        UnaryOp::Sin => Function::Sin,
        UnaryOp::Cos => Function::Cos,
        _ => return None,
    };
    (a.ty().prim() != Prim::F16).then_some(function)
}

/// Emits the methods' operations on vectors of one type.
pub struct Vectors<'e, 'f, 'p> {
    pub e: &'e mut Emitter<'f, 'p>,
    pub ty: Type,
}

impl Machine for Vectors<'_, '_, '_> {
    type Float = Value;
    type Mask = Value;

    fn format(&self) -> &'static Format {
        if self.ty.lane_type() == F32 { f32::FORMAT } else { f64::FORMAT }
    }

    fn with_bits(&mut self, bits: u64) -> Value {
        self.e.bits_as(self.ty, bits)
    }

    fn apply(&mut self, operation: Operation, a: Value, b: Value) -> Value {
        match operation {
            Operation::Add => self.e.ins().fadd(a, b),
            Operation::Sub => self.e.ins().fsub(a, b),
            Operation::Mul => self.e.ins().fmul(a, b),
            Operation::Div => self.e.ins().fdiv(a, b),
            Operation::And => self.e.ins().band(a, b),
            Operation::Or => self.e.ins().bor(a, b),
            Operation::Xor => self.e.ins().bxor(a, b),
            Operation::AddBits => {
                let [a, b] = [a, b].map(|float| self.e.bitcast(self.ty.as_int(), float));
                let sum = self.e.ins().iadd(a, b);
                self.e.bitcast(self.ty, sum)
            }
        }
    }

    fn fma(&mut self, a: Value, b: Value, c: Value) -> Value {
        self.e.ins().fma(a, b, c)
    }

    fn shift(&mut self, a: Value, count: i32) -> Value {
        let bits = self.e.bitcast(self.ty.as_int(), a);
        let bits = match i64::from(count) {
            count @ 0.. => self.e.ins().ishl_imm_u(bits, count),
            count => self.e.ins().ushr_imm_u(bits, -count),
        };
        self.e.bitcast(self.ty, bits)
    }

    fn less(&mut self, a: Value, b: Value) -> Value {
        self.e.ins().fcmp(FloatCC::LessThan, a, b)
    }

    fn both(&mut self, a: Value, b: Value) -> Value {
        self.e.ins().band(a, b)
    }

    fn select(&mut self, mask: Value, yes: Value, no: Value) -> Value {
        self.e.select(mask, yes, no)
    }
}
