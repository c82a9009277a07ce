//! Keeping a value's lengths true: across IR bodies, under checks, and in values made from a type.

use std::rc::Rc;

use compiler::ir::{self, Atom, BinaryOp, Failure, FailureKind, Scalar, Var};
use itertools::Itertools;

use super::closure::Callee;
use super::context::{Lowerer, Result};
use super::types::{TAG_PRIM, Type};
use super::value::{Value, is_sum, map_fields, try_map_fields};

/// The most dimensions that an array may have, counting those of arrays in its elements.
pub const MAX_RANK: usize = 250;

impl Lowerer<'_> {
    pub fn check_rank(&self, rank: usize) -> Result<()> {
        match rank <= MAX_RANK {
            true => Ok(()),
            false => {
                Err(self.error("limit", format!("an array has at most {MAX_RANK} dimensions")))
            }
        }
    }

    /// Variables for the leaves of a value like this one, which has the same lengths.
    pub fn parameter_like(&mut self, value: &Value, params: &mut Vec<Var>) -> Value {
        value.map_leaves(&mut |leaf| {
            let param = self.ir.fresh(leaf.ty());
            params.push(param);
            param.into()
        })
    }

    /// A value of this type whose leaves are new variables. Its lengths are yet to be measured.
    pub fn placeholder(&mut self, ty: &Type, rank: usize) -> Result<Value> {
        self.check_rank(rank)?;
        Ok(match ty {
            Type::Leaf(prim) => Value::Leaf(self.ir.fresh(ir::Type::new(*prim, rank)).into()),
            Type::Array(_, it) => Value::array(Atom::i64(0), self.placeholder(it, rank + 1)?),
            Type::Record(it) => Value::Record(try_map_fields(it, |it| self.placeholder(it, rank))?),
            _ => return Err(self.unexpected("a function in place of data")),
        })
    }

    /// Reads each length from the leaves, but for those that `keep` vouches for.
    pub fn measure(&mut self, value: &Value, keep: &mut impl FnMut(Atom) -> bool) -> Value {
        self.measure_from(value, 0, keep)
    }

    pub fn measure_all(&mut self, value: &Value) -> Value {
        self.measure(value, &mut |_| false)
    }

    fn measure_from(
        &mut self,
        value: &Value,
        axis: usize,
        keep: &mut impl FnMut(Atom) -> bool,
    ) -> Value {
        match value {
            Value::Array(length, elements) => {
                let leaf = elements.first_leaf().expect("an array has a leaf");
                let length = if keep(*length) { *length } else { self.ir.extent(leaf, axis) };
                self.lengths.insert(length);
                Value::array(length, self.measure_from(elements, axis + 1, keep))
            }
            Value::Record(it) => {
                Value::Record(map_fields(it, |it| self.measure_from(it, axis, keep)))
            }
            Value::Leaf(_) | Value::Function(_) => value.clone(),
        }
    }

    /// Tells the atoms that exist now from those that a body will bind.
    pub fn existing(&mut self) -> impl Fn(Atom) -> bool + use<> {
        let mark = self.ir.fresh(ir::Type::I64).id;
        move |atom| atom.as_var().is_none_or(|var| var.id < mark)
    }

    /// A check, unless it's known to pass. Each `{}` of the message shows one of `values`.
    pub fn require(
        &mut self,
        kind: FailureKind,
        condition: Atom,
        message: &str,
        values: &[Atom],
    ) -> Option<Var> {
        (condition != Atom::bool(true)).then(|| self.ir.check(kind, condition, message, values))
    }

    /// The same value, of which no part can be had before the checks have passed.
    pub fn guard(&mut self, value: &Value, proofs: &[Var]) -> Value {
        match value {
            _ if proofs.is_empty() => value.clone(),
            Value::Leaf(atom) => Value::Leaf(self.ir.guarded(*atom, proofs)),
            Value::Array(length, elements) => {
                Value::array(self.guard_length(*length, proofs), self.guard(elements, proofs))
            }
            Value::Record(fields) => Value::Record(map_fields(fields, |it| self.guard(it, proofs))),
            Value::Function(_) => {
                let passed = self.ir.guarded(Atom::bool(true), proofs);
                self.closure(Callee::Guarded(value.clone(), passed))
            }
        }
    }

    /// A number that the checks prove fit to be a length.
    pub fn guard_length(&mut self, length: Atom, proofs: &[Var]) -> Atom {
        let length = self.ir.guarded(length, proofs);
        self.lengths.insert(length);
        length
    }

    /// `size >= 0`.
    pub fn is_length(&mut self, size: Atom) -> Atom {
        match self.lengths.contains(&size) {
            true => Atom::bool(true),
            false => self.ir.binary(BinaryOp::Le, Atom::i64(0), size),
        }
    }

    /// A size from a type may be negative where the code that would fail on it never runs.
    pub fn at_least_zero(&mut self, size: Atom) -> Atom {
        if self.lengths.contains(&size) {
            return size;
        }
        let length = self.ir.binary(BinaryOp::Max, size, Atom::i64(0));
        self.guard_length(length, &[])
    }

    pub fn equal_lengths(&mut self, a: Atom, b: Atom) -> Atom {
        if a == b { Atom::bool(true) } else { self.ir.binary(BinaryOp::Eq, a, b) }
    }

    /// Zeros of this type. An array is empty if nothing decides its size.
    pub fn blank(&mut self, ty: &Type) -> Result<Value> {
        self.blank_in(ty, &mut Vec::new())
    }

    fn blank_in(&mut self, ty: &Type, shape: &mut Vec<Atom>) -> Result<Value> {
        self.check_rank(shape.len())?;
        Ok(match ty {
            Type::Leaf(prim) => Value::Leaf(self.ir.repeated_zero(*prim, shape)),
            Type::Array(extent, element) => {
                let size = self.force(extent)?.unwrap_or(Atom::i64(0));
                let length = self.at_least_zero(size);
                shape.push(length);
                let elements = self.blank_in(element, shape)?;
                shape.pop();
                Value::array(length, elements)
            }
            Type::Record(it) => Value::Record(try_map_fields(it, |it| self.blank_in(it, shape))?),
            Type::Function(parts) => self.closure(Callee::Blank(parts[1].clone())),
            Type::Unknown | Type::Open(_) => {
                return Err(self.error("cannot-evaluate", "nothing here decides this type"));
            }
        })
    }

    /// The value with the sizes of `ty`, once they are checked. `message` shows the value's shape
    /// for `{found}` and the type's for `{wanted}`. Adds the checks' proofs to `proofs`.
    pub fn coerce(
        &mut self,
        value: &Value,
        ty: &Type,
        message: &str,
        proofs: &mut Vec<Var>,
    ) -> Result<Value> {
        match (value, ty) {
            (Value::Array(..), _) => {
                let mut wanted = value.lengths();
                for (length, extent) in wanted.iter_mut().zip(ty.extents()) {
                    *length = self.force(&extent)?.unwrap_or(*length);
                }
                let coerced = value.with_lengths(&mut wanted.into_iter());
                let proof = self.require_shape(FailureKind::BadCoercion, value, &coerced, message);
                proofs.extend(proof);
                Ok(self.guard(&coerced, proof.as_slice()))
            }
            (Value::Record(fields), Type::Record(types)) => {
                let mut coerced = fields.to_vec();
                for (index, ((_, field), (_, ty))) in coerced.iter_mut().zip(&**types).enumerate() {
                    *field = match is_sum(fields) && !field.lengths().is_empty() {
                        true => self.coerce_payload(&fields[0].1, index - 1, field, ty, message)?,
                        false => self.coerce(field, ty, message, proofs)?,
                    };
                }
                Ok(Value::Record(Rc::from(coerced)))
            }
            _ => Ok(value.clone()),
        }
    }

    /// Only the payload in use has sizes to check. The others are made anew.
    fn coerce_payload(
        &mut self,
        tag: &Value,
        constructor: usize,
        payload: &Value,
        ty: &Type,
        message: &str,
    ) -> Result<Value> {
        let in_use = self.has_tag(tag, constructor)?;
        self.branch(
            in_use,
            |this| this.coerce(payload, ty, message, &mut Vec::new()),
            |this| this.blank(ty),
        )
    }

    pub fn has_tag(&mut self, tag: &Value, constructor: usize) -> Result<Atom> {
        let tag = self.as_scalar(tag)?;
        Ok(self.ir.binary(BinaryOp::Eq, tag, tag_constant(constructor)))
    }

    /// Checks that two values of one type have one shape. See [`Self::coerce`] for the message.
    pub fn require_shape(
        &mut self,
        kind: FailureKind,
        found: &Value,
        wanted: &Value,
        message: &str,
    ) -> Option<Var> {
        let (found, wanted) = (found.lengths(), wanted.lengths());
        let pairs = found.iter().zip(&wanted).filter(|(a, b)| a != b);
        let equal = pairs.map(|(&a, &b)| self.equal_lengths(a, b)).collect_vec();
        let condition = self.ir.all(equal);
        let shape = Failure::detail(&"[{}]".repeat(found.len()));
        let message = message.replace("{found}", &shape).replace("{wanted}", &shape);
        self.require(kind, condition, &message, &[found, wanted].concat())
    }
}

pub fn tag_constant(constructor: usize) -> Atom {
    Scalar::from_bits(TAG_PRIM, constructor as u64).into()
}
