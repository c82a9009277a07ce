//! What only the runtime can compute, one lane at a time.

use itertools::{Itertools, izip};

use crate::ir::{self, BinaryOp, Prim};
use crate::machine::{Op, Routine, Type, Value};
use crate::plan::planner::Planner;

impl Planner<'_, '_> {
    pub(super) fn library_call(&mut self, op: &ir::Op, operands: &[Value]) -> Value {
        let prims = op.operands().iter().map(|atom| atom.ty().prim()).collect_vec();
        let result = op.result_types().expect("it's no call")[0].prim();
        let name = match op {
            ir::Op::Unary(op, _) => op.name(),
            ir::Op::Binary(op, ..) => op.name(),
            ir::Op::Fma(..) => "fma",
            _ => "convert",
        };
        self.remark_on_nearest(|remark| _ = remark.calls.insert((name, prims[0].name())));

        let operands =
            izip!(&prims, operands).map(|(&prim, &it)| self.stored(prim, it)).collect_vec();
        let results = self.lane_by_lane(&operands, |b, operands| match *op {
            ir::Op::Binary(BinaryOp::Mod, ..) if matches!(result, Prim::F32 | Prim::F64) => {
                let resize = |b: &mut crate::machine::Builder, op, ty, value: Value| {
                    if value.ty == ty { value } else { b.convert(op, ty, value) }
                };
                let doubles =
                    operands.iter().map(|&it| resize(b, Op::Extend, Type::F64, it)).collect_vec();
                let remainder = b.ask(Routine::FLOAT_MOD, &doubles);
                resize(b, Op::Narrow, Type::of(result), remainder)
            }
            ir::Op::Binary(BinaryOp::Pow, ..) if result.is_integer() => {
                let exponent =
                    if result.is_signed() { b.with(Op::Max, operands[1], 0) } else { operands[1] };
                let words = [operands[0], exponent].map(|it| b.resize(it, 8, false));
                let power = b.ask(Routine::POWER, &words);
                b.resize(power, result.bytes(), false)
            }
            _ => {
                let (routine, codes) = match *op {
                    ir::Op::Unary(op, _) => (Routine::UNARY, vec![op as i64]),
                    ir::Op::Binary(op, ..) => (Routine::BINARY, vec![op as i64]),
                    ir::Op::Convert(to, _) => (Routine::CONVERT, vec![to as i64]),
                    _ => (Routine::FMA, Vec::new()),
                };
                let mut words =
                    codes.into_iter().chain([prims[0] as i64]).map(Value::word).collect_vec();
                for &operand in operands {
                    let bits = b.convert(Op::Bitcast, operand.ty.as_integers(), operand);
                    words.push(b.resize(bits, 8, false));
                }
                let bits = b.ask(routine, &words);
                let bits = b.resize(bits, result.bytes(), false);
                b.convert(Op::Bitcast, Type::of(result), bits)
            }
        });
        self.loaded(result, results)
    }
}
