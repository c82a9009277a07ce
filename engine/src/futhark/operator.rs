//! The overloaded operators, and the prelude's other operations on scalars.

use analysis::futhark::hir::Operator;
use compiler::ir::{self, Atom, BinaryOp, FailureKind, Op, Order, Prim, Scalar, UnaryOp};

use super::context::{Lowerer, Result};
use super::value::Value;

impl Lowerer<'_> {
    pub fn unary(&mut self, op: UnaryOp, operand: &Value) -> Result<Value> {
        let operand = self.as_scalar(operand)?;
        Ok(Value::Leaf(self.ir.unary(op, operand)))
    }

    pub fn operator(&mut self, operator: Operator, left: &Value, right: &Value) -> Result<Value> {
        let (op, left, right) = match operator {
            Operator::Equal => return self.equal(left, right).map(Value::Leaf),
            Operator::NotEqual if !matches!(left, Value::Leaf(_)) => {
                let equal = self.equal(left, right)?;
                return Ok(Value::Leaf(self.ir.unary(UnaryOp::Not, equal)));
            }
            Operator::NotEqual => (BinaryOp::Ne, left, right),
            Operator::Less => (BinaryOp::Lt, left, right),
            Operator::LessEqual => (BinaryOp::Le, left, right),
            Operator::Greater => (BinaryOp::Lt, right, left),
            Operator::GreaterEqual => (BinaryOp::Le, right, left),
            Operator::Add => (BinaryOp::Add, left, right),
            Operator::Subtract => (BinaryOp::Sub, left, right),
            Operator::Multiply => (BinaryOp::Mul, left, right),
            Operator::Power => (BinaryOp::Pow, left, right),
            Operator::Divide => (BinaryOp::Div, left, right),
            Operator::Modulo => (BinaryOp::Mod, left, right),
            Operator::Quotient => (BinaryOp::Quot, left, right),
            Operator::Remainder => (BinaryOp::Rem, left, right),
            Operator::ShiftLeft => (BinaryOp::Shl, left, right),
            Operator::ShiftRight => (BinaryOp::Shr, left, right),
            Operator::BitAnd | Operator::And => (BinaryOp::And, left, right),
            Operator::BitOr | Operator::Or => (BinaryOp::Or, left, right),
            Operator::BitXor => (BinaryOp::Xor, left, right),
        };
        let (a, b) = (self.as_scalar(left)?, self.as_scalar(right)?);
        Ok(Value::Leaf(match self.precondition(operator, a, b) {
            Some(proof) => self.ir.value_after(Op::Binary(op, a, b), &[proof]),
            None if matches!(op, BinaryOp::Shl | BinaryOp::Shr) => self.shift(op, a, b),
            None => self.ir.binary(op, a, b),
        }))
    }

    /// A count of the width or more moves every bit out, and so does a negative one. The IR's own
    /// shifts take it modulo the width.
    fn shift(&mut self, op: BinaryOp, x: Atom, count: Atom) -> Atom {
        let prim = x.ty().prim();
        let unsigned = integer(prim.bits(), false);
        let last_bit = Scalar::from_i64(unsigned, i64::from(prim.bits()) - 1).into();
        let distance = self.ir.convert(unsigned, count);
        if op == BinaryOp::Shr && prim.is_signed() {
            let distance = self.ir.binary(BinaryOp::Min, distance, last_bit);
            let count = self.ir.convert(prim, distance);
            return self.ir.binary(op, x, count);
        }
        let keeps_bits = self.ir.binary(BinaryOp::Le, distance, last_bit);
        let shifted = self.ir.binary(op, x, count);
        self.ir.select(keeps_bits, shifted, Scalar::zero(prim).into())
    }

    fn precondition(&mut self, operator: Operator, a: Atom, b: Atom) -> Option<ir::Var> {
        use Operator::{Divide, Modulo, Power, Quotient, Remainder};
        let prim = b.ty().prim();
        let zero = Scalar::zero(prim).into();
        let (condition, kind, fault) = match operator {
            Divide | Modulo | Quotient | Remainder if prim.is_integer() => (
                self.ir.binary(BinaryOp::Ne, b, zero),
                FailureKind::DivisionByZero,
                "division by zero",
            ),
            Power if prim.is_signed() => (
                self.ir.binary(BinaryOp::Le, zero, b),
                FailureKind::NegativeExponent,
                "negative exponent",
            ),
            _ => return None,
        };
        self.require(kind, condition, &format!("{fault} in {{}} {} {{}}", operator.name()), &[a, b])
    }

    /// Unused payloads are all zeros, so sums compare as the records that they are.
    fn equal(&mut self, left: &Value, right: &Value) -> Result<Atom> {
        match (left, right) {
            (Value::Leaf(a), Value::Leaf(b)) => Ok(self.ir.binary(BinaryOp::Eq, *a, *b)),
            (Value::Record(a), Value::Record(b)) => {
                let fields = a.iter().zip(&**b).map(|(a, b)| self.equal(&a.1, &b.1));
                let fields = fields.collect::<Result<Vec<_>>>()?;
                Ok(self.ir.all(fields))
            }
            (Value::Array(length, _), Value::Array(other, _)) => {
                let is_as_long = self.equal_lengths(*length, *other);
                let equal = self.branch(
                    is_as_long,
                    |this| this.equal_elements(*length, left, right),
                    |_| Ok(Value::Leaf(Atom::bool(false))),
                )?;
                self.as_scalar(&equal)
            }
            _ => Err(self.unexpected("values that can't be compared")),
        }
    }

    fn equal_elements(&mut self, extent: Atom, left: &Value, right: &Value) -> Result<Value> {
        let (element, _) = self.indexed(|this, index| {
            let (a, b) = (this.element(left, index)?, this.element(right, index)?);
            this.equal(&a, &b).map(Value::Leaf)
        })?;
        let combine = self.ir.body([ir::Type::BOOL; 2], |ir, both| vec![ir.all(both.to_vec())]);
        let (start, order) = (vec![Atom::bool(true)], Order::Commutative);
        Ok(Value::Leaf(self.ir.value(Op::Reduce { extent, element, start, combine, order })))
    }

    /// The intrinsic of this name, if it's one on scalars.
    pub fn scalar_intrinsic(&mut self, name: &str, args: &[Atom], result: Prim) -> Option<Atom> {
        Some(match (name, args) {
            ("convert", &[x]) => self.convert(x, result),
            ("reinterpret", &[Atom::Const(x)]) => Scalar::from_bits(result, x.bits()).into(),
            ("reinterpret", &[x]) => self.ir.value(Op::Bitcast(result, x)),
            ("fma", &[a, b, c]) => self.ir.value(Op::Fma(a, b, c)),
            ("mul_hi", &[a, b]) => self.ir.binary(BinaryOp::MulHigh, a, b),
            (">>" | ">>>", &[x, count]) => {
                let shifted_as = integer(result.bits(), name == ">>");
                let [x, count] = [x, count].map(|it| self.ir.convert(shifted_as, it));
                let shifted = self.shift(BinaryOp::Shr, x, count);
                self.ir.convert(result, shifted)
            }
            (_, &[a, b]) => self.ir.binary(BinaryOp::from_name(name)?, a, b),
            (_, &[x]) => {
                let op = match name {
                    "sgn" => UnaryOp::Sign,
                    "popc" => UnaryOp::PopCount,
                    _ => UnaryOp::from_name(name)?,
                };
                // The bit counts are `i32` for every operand type.
                let value = self.ir.unary(op, x);
                self.ir.convert(result, value)
            }
            _ => return None,
        })
    }

    /// As C converts: only a signed type extends the sign of another, and a float goes to a short or
    /// unsigned integer through a wider signed one, so that `u32.f32 (-1)` wraps.
    fn convert(&mut self, x: Atom, to: Prim) -> Atom {
        let from = x.ty().prim();
        let through = match to {
            Prim::I8 | Prim::I16 | Prim::U8 | Prim::U16 if from.is_float() => Prim::I32,
            Prim::U32 | Prim::U64 if from.is_float() => Prim::I64,
            _ if from.is_signed() && to.is_unsigned() && to.bits() > from.bits() => {
                integer(from.bits(), false)
            }
            _ => from,
        };
        let between = self.ir.convert(through, x);
        let converted = self.ir.convert(to, between);
        if !(from.is_float() && to == Prim::U64) {
            return converted;
        }
        // No signed type is wider.
        let is_negative = self.ir.binary(BinaryOp::Lt, x, Scalar::zero(from).into());
        let direct = self.ir.convert(to, x);
        self.ir.select(is_negative, converted, direct)
    }
}

fn integer(bits: u32, is_signed: bool) -> Prim {
    let fits =
        |prim: &Prim| prim.is_integer() && prim.bits() == bits && prim.is_signed() == is_signed;
    Prim::ALL.into_iter().find(fits).expect("each width has both kinds of integer")
}
