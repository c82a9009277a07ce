//! Integer division, rounded down or toward zero. The machine's own traps on a divisor of 0, and of -1
//! with the lowest dividend. For both, the quotient here is the product, and the remainder 0.

use cranelift_codegen::ir::{InstBuilder, Value};

use super::emitter::Emitter;
use super::place::Val;
use super::scalar::machine_type;
use crate::ir::{BinaryOp, Prim, Scalar};

impl Emitter<'_, '_> {
    pub fn divide(&mut self, op: BinaryOp, prim: Prim, a: Value, b: Value) -> Value {
        let divisor = self.known(b).map(|bits| Scalar::from_bits(prim, bits as u64).to_i128());
        match divisor {
            Some(power @ 1..) if power.count_ones() == 1 && op == BinaryOp::Div => {
                let count = self.word(power.ilog2().into());
                self.binary(BinaryOp::Shr, prim, a, count)
            }
            Some(power @ 1..) if power.count_ones() == 1 && op == BinaryOp::Mod => {
                self.ins().band_imm_u(a, (power - 1) as i64)
            }
            Some(1..) => self.divide_by_positive(op, prim, a, b),
            Some(_) => self.divide_by_other(op, prim, a, b),
            None => {
                let zero = self.bits_as(machine_type(prim), 0);
                let is_positive = self.binary(BinaryOp::Lt, prim, zero, b);
                let results = self.choose(is_positive, |e, is_positive| {
                    vec![Val::Scalar(match is_positive {
                        true => e.divide_by_positive(op, prim, a, b),
                        false => e.divide_by_other(op, prim, a, b),
                    })]
                });
                results[0].scalar()
            }
        }
    }

    fn divide_by_positive(&mut self, op: BinaryOp, prim: Prim, a: Value, b: Value) -> Value {
        use BinaryOp::*;
        match (op, prim.is_signed()) {
            (Div | Quot, false) => self.ins().udiv(a, b),
            (_, false) => self.ins().urem(a, b),
            (Quot, true) => self.ins().sdiv(a, b),
            (Rem, true) => self.ins().srem(a, b),
            // Rounding down commutes with the complement, which makes a negative dividend natural.
            _ => {
                let sign = self.ins().sshr_imm_u(a, i64::from(prim.bits() - 1));
                let natural = self.ins().bxor(a, sign);
                if op == Div {
                    let quotient = self.ins().udiv(natural, b);
                    return self.ins().bxor(quotient, sign);
                }
                let remainder = self.ins().urem(natural, b);
                let (signed, turn) = (self.ins().bxor(remainder, sign), self.ins().band(b, sign));
                self.ins().iadd(signed, turn)
            }
        }
    }

    /// By zero or a negative number.
    fn divide_by_other(&mut self, op: BinaryOp, prim: Prim, a: Value, b: Value) -> Value {
        use BinaryOp::*;
        let [zero, one, minus_one] =
            [0, 1, u64::MAX].map(|it| self.bits_as(machine_type(prim), it));
        if !prim.is_signed() {
            return zero;
        }
        let is_safe = self.binary(Lt, prim, b, minus_one);
        let safe = self.ins().select(is_safe, b, one);
        let (quotient, product) = (self.ins().sdiv(a, safe), self.ins().imul(a, b));
        let whole = self.ins().imul(quotient, safe);
        let remainder = self.ins().isub(a, whole);
        let quotient = self.ins().select(is_safe, quotient, product);
        // A remainder against the divisor's sign means that the quotient was rounded up.
        let was_rounded_up = self.binary(Lt, prim, zero, remainder);
        let (result, correction) = match op {
            Quot => return quotient,
            Rem => return remainder,
            Div => (quotient, minus_one),
            _ => (remainder, b),
        };
        let correction = self.ins().select(was_rounded_up, correction, zero);
        self.ins().iadd(result, correction)
    }
}
