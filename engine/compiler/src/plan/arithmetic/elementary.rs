//! `exp`, `**` and the like: a call for one float, and for a vector a call or inline code.
//!
//! All follow the one method in the `kernels` crate, so a value has the same bits wherever it's computed.

use kernels::{Format, Function, LANES, Machine, Operation, Real};

use crate::machine::{Builder, Control, Lane, Op, Routine, Type, Value};
use crate::plan::planner::Planner;

impl Planner<'_, '_> {
    pub(super) fn elementary(&mut self, function: Function, operands: &[Value]) -> Value {
        let lanes = operands.iter().map(|operand| operand.ty.count()).max().unwrap_or(1);
        let args = [operands[0], operands[operands.len() - 1]].map(|arg| self.splat(arg, lanes));
        let ty = args[0].ty;
        if lanes == 1 {
            return self.ask(Routine::elementary(function, ty), &args);
        }
        self.remark_on_nearest(|remark| _ = remark.wide_functions.insert(function.name()));
        if !self.inlines_functions {
            return self.in_a_block(function, args);
        }
        let is_ordinary = function.is_ordinary(&mut Vectors { b: self, ty }, args);
        let is_usual = self.all(is_ordinary);
        let inline = |p: &mut Self| vec![function.of_ordinary(&mut Vectors { b: p, ty }, args)];
        self.either(is_usual, inline, |p| vec![p.in_a_block(function, args)])[0]
    }

    fn in_a_block(&mut self, function: Function, args: [Value; 2]) -> Value {
        let ty = args[0].ty;
        let count = ty.count().max(LANES);
        let bytes = (count * ty.width()).next_multiple_of(64);
        let first = self.scratch(2 * bytes / 8);
        let second = self.with(Op::Add, first, ((function.arity() - 1) * bytes) as i64);
        for (address, arg) in [first, second].into_iter().zip(args).take(function.arity()) {
            let mut pieces = vec![ty.float(function.harmless()); count / ty.count()];
            pieces[0] = arg;
            let padded = self.pack(&pieces);
            self.store(address, 0, padded);
        }
        self.call(Routine::elementary(function, ty), &[first, second, Value::word(count as i64)]);
        self.load(ty, first, 0)
    }
}

/// Emits the methods' operations on vectors of one type.
struct Vectors<'b> {
    b: &'b mut Builder,
    ty: Type,
}

impl Vectors<'_> {
    fn on_bits(&mut self, op: Op, a: Value, b: Value) -> Value {
        let [a, b] = [a, b].map(|it| self.b.convert(Op::Bitcast, self.ty.as_integers(), it));
        let bits = self.b.binary(op, a, b);
        self.b.convert(Op::Bitcast, self.ty, bits)
    }
}

impl Machine for Vectors<'_> {
    type Float = Value;
    type Mask = Value;

    fn format(&self) -> &'static Format {
        if self.ty.lane == Lane::F32 { f32::FORMAT } else { f64::FORMAT }
    }

    fn with_bits(&mut self, bits: u64) -> Value {
        self.ty.with_bits(bits)
    }

    fn apply(&mut self, operation: Operation, a: Value, b: Value) -> Value {
        let op = match operation {
            Operation::Add => Op::Add,
            Operation::Sub => Op::Sub,
            Operation::Mul => Op::Mul,
            Operation::Div => Op::Div,
            Operation::And => Op::And,
            Operation::Or => Op::Or,
            Operation::Xor => Op::Xor,
            Operation::AddBits => return self.on_bits(Op::Add, a, b),
        };
        self.b.binary(op, a, b)
    }

    fn fma(&mut self, a: Value, b: Value, c: Value) -> Value {
        self.b.fma([a, b, c])
    }

    fn sqrt(&mut self, a: Value) -> Value {
        self.b.unary(Op::Sqrt, a)
    }

    fn shift(&mut self, a: Value, count: i32) -> Value {
        let op = if count < 0 { Op::UShr } else { Op::Shl };
        self.on_bits(op, a, self.ty.with_bits(count.unsigned_abs().into()))
    }

    fn less(&mut self, a: Value, b: Value) -> Value {
        self.b.binary(Op::Lt, a, b)
    }

    fn equal(&mut self, a: Value, b: Value) -> Value {
        self.b.binary(Op::Eq, a, b)
    }

    fn both(&mut self, a: Value, b: Value) -> Value {
        self.b.and(a, b)
    }

    fn either(&mut self, a: Value, b: Value) -> Value {
        self.b.logic(Op::Or, a, b)
    }

    fn select(&mut self, mask: Value, yes: Value, no: Value) -> Value {
        self.b.select(mask, yes, no)
    }
}
