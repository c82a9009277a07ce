//! Scalar operations, as `ir::arithmetic` defines them. Each works on vectors too, so a loop's lanes and
//! its tail can't disagree. A vector of booleans is a mask of any width.
//!
//! An `f16` is held as its bits, and the runtime computes with it.

mod convert;
mod division;
mod elementary;
mod library;

use super::planner::Planner;
use crate::ir::{self, Atom, BinaryOp, Prim, Scalar, UnaryOp};
use crate::machine::{Op, Type, Value};

impl Planner<'_, '_> {
    /// An operation on scalars alone, applied to these in place of its operands.
    pub fn arithmetic(&mut self, op: &ir::Op, operands: &[Value]) -> Value {
        let a = operands[0];
        match *op {
            _ if let Some(function) = op.elementary() => self.elementary(function, operands),
            _ if op.calls_library() => self.library_call(op, operands),
            ir::Op::Unary(op, x) if x.ty().prim().is_float() => self.float_unary(op, a),
            ir::Op::Unary(op, x) => self.integer_unary(op, x.ty().prim(), a),
            ir::Op::Binary(op, x, _) => match x.ty().prim() {
                Prim::Bool => self.boolean_binary(op, a, operands[1]),
                Prim::F32 | Prim::F64 => self.float_binary(op, a, operands[1]),
                prim => self.integer_binary(op, prim, a, operands[1]),
            },
            ir::Op::Fma(..) => self.fma([a, operands[1], operands[2]]),
            ir::Op::Convert(to, x) => self.converted(to, x.ty().prim(), a),
            ir::Op::Bitcast(to, _) => self.convert(Op::Bitcast, Type::of(to), a),
            ir::Op::Select(_, x, _) => {
                self.choose_value(x.ty().prim(), a, operands[1], operands[2])
            }
            _ => unreachable!("{op:?} isn't arithmetic"),
        }
    }

    pub fn apply(&mut self, op: BinaryOp, prim: Prim, a: Value, b: Value) -> Value {
        let model = Atom::Const(Scalar::zero(prim));
        self.arithmetic(&ir::Op::Binary(op, model, model), &[a, b])
    }

    pub fn choose_value(&mut self, prim: Prim, condition: Value, yes: Value, no: Value) -> Value {
        let model = [yes, no, condition].into_iter().find(|value| value.ty.is_vector());
        let [yes, no] = match model.filter(|_| prim == Prim::Bool) {
            Some(model) => [yes, no].map(|condition| self.mask(condition, model.ty)),
            None => [yes, no],
        };
        self.select(condition, yes, no)
    }

    /// What has been taken from a vector of this type, as a value of that type.
    pub fn truth_of_lane(&mut self, prim: Prim, part: Value) -> Value {
        if prim == Prim::Bool && !part.ty.is_vector() { self.with(Op::Ne, part, 0) } else { part }
    }

    /// A value as memory holds it, where true is a byte of 1.
    pub fn stored(&mut self, prim: Prim, value: Value) -> Value {
        if prim != Prim::Bool || !value.ty.is_vector() {
            return value;
        }
        let bytes = self.resize(value, 1, true);
        self.with(Op::And, bytes, 1)
    }

    /// Undoes `stored`.
    pub fn loaded(&mut self, prim: Prim, value: Value) -> Value {
        if prim == Prim::Bool && value.ty.is_vector() { self.unary(Op::Neg, value) } else { value }
    }

    fn float_unary(&mut self, op: UnaryOp, a: Value) -> Value {
        let op = match op {
            UnaryOp::Neg => Op::Neg,
            UnaryOp::Abs => Op::Abs,
            UnaryOp::Floor => Op::Floor,
            UnaryOp::Ceil => Op::Ceil,
            UnaryOp::Trunc => Op::Trunc,
            UnaryOp::Round => Op::Round,
            UnaryOp::Sqrt => Op::Sqrt,
            UnaryOp::Sign => {
                let zero = a.ty.float(0.0);
                let (is_negative, is_positive) =
                    (self.binary(Op::Lt, a, zero), self.binary(Op::Lt, zero, a));
                // Adding zero makes `-0.0` positive, and keeps NaN.
                let rest = self.add(a, zero);
                let rest = self.select(is_negative, a.ty.float(-1.0), rest);
                return self.select(is_positive, a.ty.float(1.0), rest);
            }
            _ => unreachable!("{op:?} is in the library"),
        };
        self.unary(op, a)
    }

    fn integer_unary(&mut self, op: UnaryOp, prim: Prim, a: Value) -> Value {
        match op {
            UnaryOp::Neg => self.unary(Op::Neg, a),
            UnaryOp::Abs if prim.is_signed() => self.unary(Op::Abs, a),
            UnaryOp::Abs => a,
            UnaryOp::Sign if prim.is_signed() => {
                let capped = self.with(Op::Min, a, 1);
                self.with(Op::Max, capped, -1)
            }
            UnaryOp::Sign => self.with(Op::UMin, a, 1),
            UnaryOp::Not if prim == Prim::Bool => self.not(a),
            UnaryOp::Not => self.unary(Op::Not, a),
            UnaryOp::PopCount => self.unary(Op::PopCount, a),
            UnaryOp::LeadingZeros => self.unary(Op::LeadingZeros, a),
            UnaryOp::TrailingZeros => self.unary(Op::TrailingZeros, a),
            _ => unreachable!("{op:?} of an integer"),
        }
    }

    fn boolean_binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        use BinaryOp::*;
        let a = if matches!(op, Eq | Lt | Le) { self.not(a) } else { a };
        match op {
            And => self.range_test(a, b).unwrap_or_else(|| self.and(a, b)),
            Lt => self.and(a, b),
            Or | Le => self.logic(Op::Or, a, b),
            Xor | Ne | Eq => self.logic(Op::Xor, a, b),
            _ => unreachable!("{op:?} of booleans"),
        }
    }

    /// `0 <= x && x < n`, as one unsigned comparison. It's in every bounds check.
    fn range_test(&mut self, a: Value, b: Value) -> Option<Value> {
        let (Op::Le, &[zero, x]) = self.definition(a)? else { return None };
        let (Op::Lt, &[same_x, n]) = self.definition(b)? else { return None };
        let is_cheaper = !x.ty.is_vector() || self.target.is_wide();
        (x == same_x && !x.ty.is_float() && zero.known() == Some(0) && is_cheaper).then(|| {
            let bound = self.binary(Op::Max, n, zero);
            self.binary(Op::ULt, x, bound)
        })
    }

    fn float_binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        let op = match op {
            BinaryOp::Add => Op::Add,
            BinaryOp::Sub => Op::Sub,
            BinaryOp::Mul => Op::Mul,
            BinaryOp::Div => match exact_reciprocal(b) {
                Some(reciprocal) => return self.mul(a, reciprocal),
                None => Op::Div,
            },
            BinaryOp::Eq => Op::Eq,
            BinaryOp::Ne => Op::Ne,
            BinaryOp::Lt => Op::Lt,
            BinaryOp::Le => Op::Le,
            BinaryOp::Min | BinaryOp::Max => {
                let best = self.binary(if op == BinaryOp::Min { Op::Min } else { Op::Max }, a, b);
                if float_of(a).is_some_and(|a| !a.is_nan()) {
                    return best;
                }
                let is_missing = self.binary(Op::Ne, a, a);
                return self.select(is_missing, b, best);
            }
            BinaryOp::CopySign => {
                let (size, sign) =
                    (self.unary(Op::Abs, a), self.binary(Op::And, b, b.ty.float(-0.0)));
                return self.binary(Op::Or, size, sign);
            }
            _ => unreachable!("{op:?} is in the library"),
        };
        self.binary(op, a, b)
    }

    fn integer_binary(&mut self, op: BinaryOp, prim: Prim, a: Value, b: Value) -> Value {
        use BinaryOp::*;
        let by_sign = |signed, unsigned| if prim.is_signed() { signed } else { unsigned };
        let op = match op {
            Div | Mod | Quot | Rem => return self.divide(op, prim, a, b),
            MulHigh => return self.high_product(prim.is_signed(), a, b),
            Shl => return self.shift(Op::Shl, a, b),
            Shr => return self.shift(by_sign(Op::Shr, Op::UShr), a, b),
            Mul if prim.bytes() == 1 && (a.ty.is_vector() || b.ty.is_vector()) => {
                let [a, b] = [a, b].map(|factor| self.resize(factor, 2, false));
                let product = self.mul(a, b);
                return self.resize(product, 1, false);
            }
            Add => Op::Add,
            Sub => Op::Sub,
            Mul => Op::Mul,
            Min => by_sign(Op::Min, Op::UMin),
            Max => by_sign(Op::Max, Op::UMax),
            And => Op::And,
            Or => Op::Or,
            Xor => Op::Xor,
            Eq => Op::Eq,
            Ne => Op::Ne,
            Lt => by_sign(Op::Lt, Op::ULt),
            Le => by_sign(Op::Le, Op::ULe),
            _ => unreachable!("{op:?} is in the library"),
        };
        self.binary(op, a, b)
    }

    fn shift(&mut self, op: Op, a: Value, count: Value) -> Value {
        let count = self.with(Op::And, count, i64::from(a.ty.bits()) - 1);
        self.binary(op, a, count)
    }

    /// The upper half of the full product.
    fn high_product(&mut self, signed: bool, a: Value, b: Value) -> Value {
        let width = a.ty.width();
        if width == 8 {
            return self.binary(if signed { Op::MulHigh } else { Op::UMulHigh }, a, b);
        }
        let [a, b] = [a, b].map(|factor| self.resize(factor, 2 * width, signed));
        let product = self.mul(a, b);
        let high = self.with(Op::UShr, product, 8 * width as i64);
        self.resize(high, width, false)
    }
}

fn float_of(constant: Value) -> Option<f64> {
    let prim = if constant.ty.width() == 4 { Prim::F32 } else { Prim::F64 };
    Some(Scalar::from_bits(prim, constant.bits()?).to_f64())
}

/// Dividing by a modest power of two gives what multiplying by this does.
fn exact_reciprocal(divisor: Value) -> Option<Value> {
    let number = float_of(divisor).filter(|number| (1e-30..1e30).contains(&number.abs()))?;
    (number.to_bits() << 12 == 0).then(|| divisor.ty.float(number.recip()))
}
