//! Arithmetic, logic and comparison.

use compiler::ir::{Atom, BinaryOp, FailureKind, Prim, Type, UnaryOp};
use syntax::apple::Builtin;

use super::{Data, Lowerer, Result};

/// A literal power up to this is multiplied out.
const MAX_UNROLLED_POWER: u64 = 64;

impl Lowerer<'_> {
    /// `None` if this isn't a builtin of one scalar.
    pub(super) fn unary(&mut self, builtin: Builtin, a: Atom) -> Option<Atom> {
        let op = match builtin {
            Builtin::Exponential => UnaryOp::Exp,
            Builtin::Log => UnaryOp::Log,
            Builtin::Sqrt => UnaryOp::Sqrt,
            Builtin::Sin => UnaryOp::Sin,
            Builtin::Cos => UnaryOp::Cos,
            Builtin::Tan => UnaryOp::Tan,
            Builtin::Negate => UnaryOp::Neg,
            Builtin::Abs => UnaryOp::Abs,
            Builtin::Not => UnaryOp::Not,
            Builtin::Reciprocal => return Some(self.reciprocal(a)),
            Builtin::ToFloat => return Some(self.b.convert(Prim::F64, a)),
            Builtin::Floor => {
                let whole = self.b.unary(UnaryOp::Floor, a);
                return Some(self.b.convert(Prim::I64, whole));
            }
            Builtin::Even | Builtin::Odd => {
                let bit = self.b.binary(BinaryOp::And, a, Atom::i64(1));
                return Some(self.b.binary(
                    BinaryOp::Eq,
                    bit,
                    Atom::i64((builtin == Builtin::Odd).into()),
                ));
            }
            _ => return None,
        };
        Some(self.b.unary(op, a))
    }

    /// `None` if this isn't a builtin of two scalars.
    pub(super) fn binary(&mut self, builtin: Builtin, a: Atom, b: Atom) -> Option<Atom> {
        let op = match builtin {
            Builtin::Add => BinaryOp::Add,
            Builtin::Subtract => BinaryOp::Sub,
            Builtin::Multiply => BinaryOp::Mul,
            Builtin::Divide => BinaryOp::Div,
            Builtin::Power => BinaryOp::Pow,
            Builtin::Max => BinaryOp::Max,
            Builtin::Min => BinaryOp::Min,
            Builtin::Less => BinaryOp::Lt,
            Builtin::AtMost => BinaryOp::Le,
            Builtin::And => BinaryOp::And,
            Builtin::Or => BinaryOp::Or,
            Builtin::Xor => BinaryOp::Xor,
            Builtin::ShiftLeft => BinaryOp::Shl,
            Builtin::ShiftRight => BinaryOp::Shr,
            Builtin::Greater => return Some(self.b.binary(BinaryOp::Lt, b, a)),
            Builtin::AtLeast => return Some(self.b.binary(BinaryOp::Le, b, a)),
            Builtin::Quotient => return Some(self.divide(BinaryOp::Quot, a, b)),
            Builtin::Remainder => return Some(self.divide(BinaryOp::Rem, a, b)),
            Builtin::IntegerPower => return Some(self.power(a, b)),
            _ => return None,
        };
        Some(self.b.binary(op, a, b))
    }

    fn reciprocal(&mut self, a: Atom) -> Atom {
        self.b.binary(BinaryOp::Div, Atom::number(Prim::F64, 1.0), a)
    }

    fn divide(&mut self, op: BinaryOp, a: Atom, divisor: Atom) -> Atom {
        let nonzero = self.b.binary(BinaryOp::Ne, divisor, Atom::i64(0));
        let proofs =
            self.check(FailureKind::DivisionByZero, nonzero, "{} is divided by zero", &[a]);
        let result = self.b.binary(op, a, divisor);
        self.b.guarded(result, &proofs)
    }

    fn power(&mut self, base: Atom, exponent: Atom) -> Atom {
        let prim = base.ty().prim();
        let small = exponent
            .as_const()
            .map(|n| n.to_i64())
            .filter(|n| n.unsigned_abs() <= MAX_UNROLLED_POWER);
        match small {
            Some(n @ 1..) => self.by_squaring(base, n),
            Some(n @ ..=-1) if prim.is_float() => {
                let inverse = self.by_squaring(base, -n);
                self.reciprocal(inverse)
            }
            Some(_) => Atom::number(prim, 1.0),
            None => {
                let rounded = self.b.convert(prim, exponent);
                let power = self.b.binary(BinaryOp::Pow, base, rounded);
                if prim.is_float() { self.with_lost_sign(power, base, exponent) } else { power }
            }
        }
    }

    /// As a float, every large exponent is even. This gives an odd power back the sign of its base.
    fn with_lost_sign(&mut self, power: Atom, base: Atom, exponent: Atom) -> Atom {
        let b = &mut self.b;
        let (size, last_bit) =
            (b.unary(UnaryOp::Abs, exponent), b.binary(BinaryOp::And, exponent, Atom::i64(1)));
        let conditions = [
            b.binary(BinaryOp::Lt, Atom::i64(1 << f64::MANTISSA_DIGITS), size),
            b.binary(BinaryOp::Eq, last_bit, Atom::i64(1)),
        ];
        let (is_lost, one) = (b.all(conditions), Atom::number(Prim::F64, 1.0));
        let sign = b.binary(BinaryOp::CopySign, one, base);
        let factor = b.select(is_lost, sign, one);
        b.mul(power, factor)
    }

    fn by_squaring(&mut self, base: Atom, exponent: i64) -> Atom {
        if exponent == 1 {
            return base;
        }
        let half = self.by_squaring(base, exponent / 2);
        let even = self.b.mul(half, half);
        if exponent % 2 == 0 { even } else { self.b.mul(even, base) }
    }

    /// Whether two values have the same shape and the same elements.
    pub(super) fn equal(&mut self, a: &Data, b: &Data) -> Result<Atom> {
        let mut conditions = Vec::new();
        for (a, b) in a.leaves.iter().zip(&b.leaves) {
            let extents = a.shape.iter().zip(&b.shape).filter(|(m, n)| m != n);
            let agree: Vec<Atom> =
                extents.map(|(&m, &n)| self.b.binary(BinaryOp::Eq, m, n)).collect();
            let same_shape = self.b.all(agree);
            let same = self.branch(same_shape, |this, holds| match holds {
                true => this.equal_elements(a.atom, b.atom, &a.shape),
                false => Ok(Atom::bool(false).into()),
            })?;
            conditions.push(same.atom());
        }
        Ok(self.b.all(conditions))
    }

    fn equal_elements(&mut self, a: Atom, b: Atom, shape: &[Atom]) -> Result<Data> {
        let Some((&extent, inner)) = shape.split_first() else {
            return Ok(self.b.binary(BinaryOp::Eq, a, b).into());
        };
        let both = self.combine_by(BinaryOp::And, Type::BOOL);
        self.reduce(extent, &Atom::bool(true).into(), both, |this, i| {
            let [a, b] = [a, b].map(|array| this.b.index(array, &[i]));
            this.equal_elements(a, b, inner)
        })
    }
}
