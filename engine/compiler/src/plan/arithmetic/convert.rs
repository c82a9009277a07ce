//! Conversions between number types.

use crate::ir::{BinaryOp, Prim, Scalar};
use crate::machine::{Control, Op, Type, Value};
use crate::plan::planner::Planner;

/// With a small natural number in its low bits, this is that much greater.
pub const ANCHOR: f64 = (1u64 << 52) as f64;

impl Planner<'_, '_> {
    pub(super) fn converted(&mut self, to: Prim, from: Prim, a: Value) -> Value {
        let ty = Type::of(to);
        match (from, to) {
            _ if from == to => a,
            (_, Prim::Bool) => self.apply(BinaryOp::Ne, from, a, Scalar::zero(from).into()),
            (Prim::Bool, _) if a.ty.is_vector() => {
                let mask = self.resize(a, ty.width(), true);
                let bits = self.with(Op::And, mask, Scalar::from_i64(to, 1).bits() as i64);
                self.convert(Op::Bitcast, ty, bits)
            }
            (Prim::F32, Prim::F64) => self.convert(Op::Extend, ty, a),
            (Prim::F64, Prim::F32) => self.convert(Op::Narrow, ty, a),
            (Prim::F32 | Prim::F64, _) => self.truncate(to, a),
            (_, Prim::F32 | Prim::F64) => self.float_of_integer(ty, from.is_signed(), a),
            _ => self.resize(a, ty.width(), from.is_signed()),
        }
    }

    fn float_of_integer(&mut self, to: Type, signed: bool, a: Value) -> Value {
        let is_natural = |(op, args): (Op, &[Value])| match op {
            Op::UShr => args[1].known().is_some_and(|count| count > 0),
            Op::And => args[1].known().is_some_and(|mask| mask >= 0),
            _ => false,
        };
        let signed = signed || self.definition(a).is_some_and(is_natural);
        match (a.ty.width(), self.definition(a)) {
            (_, Some((Op::UExtend, &[narrow]))) if a.ty.width() == 8 => {
                self.float_of_integer(to, false, narrow)
            }
            (8, Some((Op::Extend, &[narrow]))) if signed => self.float_of_integer(to, true, narrow),
            (1 | 2, _) => {
                let word = self.resize(a, 4, signed);
                self.convert(Op::ToFloat, to, word)
            }
            _ if signed => self.convert(Op::ToFloat, to, a),
            (4, _) if !a.ty.is_vector() => {
                let long = self.resize(a, 8, false);
                self.convert(Op::ToFloat, to, long)
            }
            (4, _) if to == Type::F64 => self.double_of_small(a),
            _ => self.convert(Op::UToFloat, to, a),
        }
    }

    /// Of a natural number below 2⁵².
    pub(super) fn double_of_small(&mut self, a: Value) -> Value {
        let long = self.resize(a, 8, false);
        let bits = self.with(Op::Or, long, ANCHOR.to_bits() as i64);
        let shifted = self.convert(Op::Bitcast, Type::F64, bits);
        self.sub(shifted, Type::F64.float(ANCHOR))
    }

    /// Saturates, but gives 0 for NaN and the infinities.
    fn truncate(&mut self, to: Prim, a: Value) -> Value {
        let (lowest, highest) = (Scalar::lowest(to), Scalar::highest(to));
        let wide = Type::integer(if to.bytes() < 4 || to == Prim::I32 { 4 } else { 8 });
        // Both bounds are powers of two, or zero.
        let [low, high] = [lowest.to_i128(), highest.to_i128() + 1].map(|it| a.ty.float(it as f64));
        let (above, below) = (self.binary(Op::Le, low, a), self.binary(Op::Lt, a, high));
        let is_inside = self.and(above, below);
        let op = if to == Prim::U64 { Op::UToInt } else { Op::ToInt };
        let beyond = |p: &mut Self| {
            let (size, is_positive) = (p.unary(Op::Abs, a), p.binary(Op::Lt, a.ty.float(0.0), a));
            let is_finite = p.binary(Op::Lt, size, a.ty.float(f64::INFINITY));
            let [most, least] = [highest, lowest].map(|bound| wide.int(bound.to_i64()));
            let bound = p.select(is_positive, most, least);
            p.select(is_finite, bound, wide.int(0))
        };
        let is_usual = self.all(is_inside);
        let whole = self.either(
            is_usual,
            |p| vec![p.convert(op, wide, a)],
            |p| {
                let safe = p.select(is_inside, a, a.ty.float(0.0));
                let (inside, outside) = (p.convert(op, wide, safe), beyond(p));
                vec![p.select(is_inside, inside, outside)]
            },
        );
        self.resize(whole[0], to.bytes(), false)
    }
}
