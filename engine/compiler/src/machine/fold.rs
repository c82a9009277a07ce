//! What the builder works out at once, since what is planned next depends on which values are known.

use super::{Builder, Op, Type, Value};

impl Builder {
    pub(super) fn fold(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        let a = args[0];
        match op {
            Op::Splat => Some(ty.with_bits(a.bits()?)),
            Op::Pack => self.fold_pack(ty, args),
            Op::Part => self.fold_part(ty, a, args[1].immediate() as usize),
            Op::Select if args[1] == args[2] => Some(args[1]),
            Op::Select => Some(args[if a.bits()? != 0 { 1 } else { 2 }]),
            Op::Bitcast if a.ty == ty => Some(a),
            Op::Bitcast => match self.definition(a) {
                Some((Op::Bitcast, &[source])) => Some(self.compute(op, ty, &[source])),
                _ => Some(ty.with_bits(a.bits()?)),
            },
            Op::Any => Some(Value::bool(a.bits()? != 0)),
            _ if a.ty.is_float() || ty.is_float() => None,
            Op::Extend | Op::Narrow if let Some(number) = a.known() => Some(ty.int(number)),
            Op::UExtend => Some(ty.with_bits(a.bits()?)),
            Op::Narrow => match self.definition(a)? {
                (Op::Extend | Op::UExtend, &[source]) if source.ty == ty => Some(source),
                _ => None,
            },
            Op::Neg => Some(ty.int(a.known()?.wrapping_neg())),
            Op::Not => match self.definition(a) {
                Some((Op::Not, &[source])) => Some(source),
                _ => Some(ty.with_bits(!a.bits()?)),
            },
            Op::LoadInput => None,
            _ => self.fold_binary(op, ty, a, *args.get(1)?),
        }
    }

    fn fold_binary(&mut self, op: Op, ty: Type, a: Value, b: Value) -> Option<Value> {
        use Op::*;
        let truth = |holds: bool| ty.int(if ty.is_vector() { -1 } else { 1 } * i64::from(holds));
        let is_true = |number: i64| number == -1 || (ty == Type::BOOL && number == 1);
        Some(match (op, a.known(), b.known()) {
            (Add, Some(x), Some(y)) => ty.int(x.wrapping_add(y)),
            (Sub, Some(x), Some(y)) => ty.int(x.wrapping_sub(y)),
            (Mul, Some(x), Some(y)) => ty.int(x.wrapping_mul(y)),
            (And, Some(x), Some(y)) => ty.int(x & y),
            (Or, Some(x), Some(y)) => ty.int(x | y),
            (Xor, Some(x), Some(y)) => ty.int(x ^ y),
            (Min, Some(x), Some(y)) => ty.int(x.min(y)),
            (Max, Some(x), Some(y)) => ty.int(x.max(y)),
            (UMin, Some(_), Some(_)) => ty.with_bits(a.bits()?.min(b.bits()?)),
            (Shl, Some(x), Some(y)) => ty.int(x << y),
            (Eq, Some(x), Some(y)) => truth(x == y),
            (Ne, Some(x), Some(y)) => truth(x != y),
            (Lt, Some(x), Some(y)) => truth(x < y),
            (Le, Some(x), Some(y)) => truth(x <= y),
            (ULt, Some(_), Some(_)) => truth(a.bits() < b.bits()),
            (ULe, Some(_), Some(_)) => truth(a.bits() <= b.bits()),
            (Eq | Le | ULe, ..) if a == b => truth(true),
            (Ne | Lt | ULt, ..) if a == b => truth(false),
            (Sub, ..) if a == b => ty.int(0),
            (And | Or, ..) if a == b => a,
            (Add | Mul | And | Or | Xor, Some(_), None) => self.compute(op, ty, &[b, a]),
            (Add | Sub | Or | Xor | Shl | Shr | UShr, _, Some(0)) | (Mul, _, Some(1)) => a,
            (Mul | And, _, Some(0)) => b,
            (And, _, Some(-1)) => a,
            (And, _, Some(y)) if is_true(y) && self.is_condition(a) => a,
            (Sub, _, Some(y)) => self.with(Add, a, y.wrapping_neg()),
            (Mul, _, Some(y @ 2..)) if ty.is_vector() && y.count_ones() == 1 => {
                self.with(Shl, a, y.ilog2().into())
            }
            (Add | Xor, _, Some(_)) => match self.definition(a)? {
                (inner, &[source, more]) if inner == op && more.known().is_some() => {
                    let both = self.binary(op, more, b);
                    self.binary(op, source, both)
                }
                _ => return None,
            },
            // A constant is left outermost in an address, where it can become an offset.
            (Mul, _, Some(_)) if ty == Type::WORD => match self.definition(a)? {
                (Add, &[source, more]) if more.known().is_some() => {
                    let (scaled, more) = (self.mul(source, b), self.mul(more, b));
                    self.add(scaled, more)
                }
                _ => return None,
            },
            _ => return None,
        })
    }

    /// Whether a byte is sure to be 0 or 1.
    fn is_condition(&self, value: Value) -> bool {
        self.definition(value).is_some_and(|(op, _)| op.is_comparison())
    }

    fn fold_pack(&mut self, ty: Type, pieces: &[Value]) -> Option<Value> {
        if pieces.len() == 1 {
            return Some(pieces[0]);
        }
        if pieces.iter().all(|&piece| piece == pieces[0]) {
            return match pieces[0].bits() {
                Some(bits) => Some(ty.with_bits(bits)),
                None if pieces[0].ty.is_vector() => None,
                None => Some(self.splat(pieces[0], ty.count())),
            };
        }
        let (Op::Part, &[whole, _]) = self.definition(pieces[0])? else { return None };
        let is_in_place = |(at, &piece): (usize, &Value)| {
            let first = Value::word((at * piece.ty.count()) as i64);
            self.definition(piece) == Some((Op::Part, &[whole, first]))
        };
        (whole.ty == ty && pieces.iter().enumerate().all(is_in_place)).then_some(whole)
    }

    fn fold_part(&mut self, ty: Type, vector: Value, first: usize) -> Option<Value> {
        if let Some(bits) = vector.bits() {
            return Some(ty.with_bits(bits));
        }
        if ty == vector.ty {
            return Some(vector);
        }
        let (op, args) = self.definition(vector)?;
        let (a, each) = (args[0], args[0].ty.count());
        Some(match op {
            Op::Splat => self.splat(a, ty.count()),
            Op::Pack if each >= ty.count() => {
                self.part(args[first / each], first % each, ty.count())
            }
            Op::Pack => {
                let pieces = args[first / each..][..ty.count() / each].to_vec();
                self.pack(&pieces)
            }
            Op::Part => self.part(a, args[1].immediate() as usize + first, ty.count()),
            Op::Extend | Op::UExtend if !ty.is_vector() => {
                let lane = self.part(a, first, 1);
                self.convert(op, ty, lane)
            }
            _ => return None,
        })
    }
}
