//! The builtins that take no function. Those that only rearrange an array give views of it.

use compiler::ir::{Atom, Axis, BinaryOp, FailureKind, Op, Scalar, UnaryOp};
use syntax::apple::Builtin;

use super::{Data, Leaf, Lowerer, Result};

impl Lowerer<'_> {
    pub(super) fn first_order(&mut self, builtin: Builtin, operands: &[Data]) -> Result<Data> {
        match (builtin, operands) {
            (Builtin::Range, [a, b, step]) => self.range(a.atom(), b.atom(), step.atom()),
            (Builtin::Linspace, [a, b, count]) => self.linspace(a.atom(), b.atom(), count.atom()),
            (_, [v]) => self.monadic(builtin, v),
            (_, [a, b]) => self.dyadic(builtin, a, b),
            _ => Err(self.ill_typed()),
        }
    }

    fn monadic(&mut self, builtin: Builtin, v: &Data) -> Result<Data> {
        let [zero, one] = [0, 1].map(Atom::i64);
        let without_one = |this: &mut Self, v: &Data, from| {
            let length = this.adjusted(v.length(), -1);
            Ok(this.slice(v, from, length))
        };
        match builtin {
            Builtin::Size => {
                let (size, fits) = self.size(v);
                let proofs = self.check(
                    FailureKind::OutOfMemory,
                    fits,
                    "the array has too many elements to count",
                    &[],
                );
                Ok(self.b.guarded(size, &proofs).into())
            }
            Builtin::Length => Ok(v.length().into()),
            Builtin::First | Builtin::TryFirst => {
                self.if_nonempty(v, |this, v| Ok(this.at(v, &[zero])))
            }
            Builtin::Last | Builtin::TryLast => self.if_nonempty(v, |this, v| {
                let last = this.b.sub(v.length(), one);
                Ok(this.at(v, &[last]))
            }),
            Builtin::Tail => self.if_nonempty(v, |this, v| without_one(this, v, one)),
            Builtin::Init => self.if_nonempty(v, |this, v| without_one(this, v, zero)),
            Builtin::TryTail => without_one(self, v, one),
            Builtin::TryInit => without_one(self, v, zero),
            Builtin::Reverse => Ok(self.reversed(v)),
            Builtin::Transpose => Ok(self.permuted(v, &(0..v.rank()).rev().collect::<Vec<_>>())),
            Builtin::Flatten => Ok(self.flatten(v)),
            Builtin::Enclose => Ok(self.replicate(one, v)),
            Builtin::Diagonal => {
                let proofs = self.same_extents(&v.shape()[..1], &v.shape()[1..]);
                let square = self.guarded(v, &proofs);
                Ok(self.view(
                    &square,
                    &[zero; 2],
                    &[Axis { extent: v.length(), steps: vec![(0, one), (1, one)] }],
                ))
            }
            _ => self.unary(builtin, v.atom()).map(Data::from).ok_or_else(|| self.ill_typed()),
        }
    }

    fn dyadic(&mut self, builtin: Builtin, a: &Data, b: &Data) -> Result<Data> {
        match builtin {
            Builtin::Equal => self.equal(a, b).map(Data::from),
            Builtin::NotEqual => {
                self.equal(a, b).map(|equal| self.b.unary(UnaryOp::Not, equal).into())
            }
            Builtin::Replicate => Ok(self.replicate(a.atom(), b)),
            Builtin::Index => {
                let inside = self.b.in_bounds(b.atom(), a.length());
                let proofs = self.check(
                    FailureKind::BadIndex,
                    inside,
                    "index {} is out of bounds for a length of {}",
                    &[b.atom(), a.length()],
                );
                let read = |leaf: &Leaf| {
                    self.b.value_after(Op::Index { array: leaf.atom, indices: b.atoms() }, &proofs)
                };
                Ok(a.reshaped(1, &[], a.leaves.iter().map(read)))
            }
            Builtin::Cons => {
                self.literal(std::slice::from_ref(a)).and_then(|item| self.concatenate(&item, b))
            }
            Builtin::Snoc => {
                self.literal(std::slice::from_ref(a)).and_then(|item| self.concatenate(b, &item))
            }
            Builtin::Concatenate => self.concatenate(a, b),
            Builtin::Rotate => self.rotate(a.atom(), b),
            Builtin::Cycle => {
                let copies = self.replicate(b.atom(), a);
                Ok(self.merge_axes(&copies))
            }
            Builtin::MatrixProduct | Builtin::MatrixVector => self.product(a, b),
            _ => self
                .binary(builtin, a.atom(), b.atom())
                .map(Data::from)
                .ok_or_else(|| self.ill_typed()),
        }
    }

    /// Does `work`, which needs an item. The check guards the result too, which may read none.
    pub(super) fn if_nonempty(
        &mut self,
        v: &Data,
        work: impl FnOnce(&mut Self, &Data) -> Result<Data>,
    ) -> Result<Data> {
        let has_item = self.is_positive(v.length());
        let proofs = self.check(
            FailureKind::BadIndex,
            has_item,
            "this needs an item, but the array has a length of {}",
            &[v.length()],
        );
        let v = self.guarded(v, &proofs);
        let result = work(self, &v)?;
        Ok(self.guarded(&result, &proofs))
    }

    /// How many elements it has, and whether that fits an integer.
    pub(super) fn size(&mut self, v: &Data) -> (Atom, Atom) {
        let mut size = v.shape().first().copied().unwrap_or(Atom::i64(1));
        let mut conditions = Vec::new();
        for &extent in v.shape().iter().skip(1) {
            let (product, fits) = self.b.multiply_lengths(size, extent);
            size = product;
            conditions.push(fits);
        }
        (size, self.b.all(conditions))
    }

    pub(super) fn reversed(&mut self, v: &Data) -> Data {
        let last = self.b.sub(v.length(), Atom::i64(1));
        self.view(v, &[last], &[Axis { extent: v.length(), steps: vec![(0, Atom::i64(-1))] }])
    }

    pub(super) fn flatten(&mut self, v: &Data) -> Data {
        (1..v.rank()).fold(v.clone(), |v, _| self.merge_axes(&v))
    }

    fn merge_axes(&mut self, v: &Data) -> Data {
        let (rows, columns) = (v.shape()[0], v.shape()[1]);
        let (extent, fits) = self.b.multiply_lengths(rows, columns);
        let proofs = self.check(
            FailureKind::OutOfMemory,
            fits,
            "{} times {} items are too many for one array",
            &[rows, columns],
        );
        let extent = self.b.guarded(extent, &proofs);
        v.reshaped(
            2,
            &[extent],
            v.leaves.iter().map(|leaf| self.b.value_after(Op::Flatten(leaf.atom), &proofs)),
        )
    }

    fn replicate(&mut self, count: Atom, item: &Data) -> Data {
        let count = self.natural(count);
        let copies = |leaf: &Leaf| match leaf.shape.len() {
            0 => self.b.build(count, vec![Vec::new()], |_, _| vec![leaf.atom])[0],
            _ => self.view(&leaf.clone().into(), &[], &[Axis::repeat(count)]).atom(),
        };
        item.reshaped(0, &[count], item.leaves.iter().map(copies))
    }

    pub(super) fn concatenate(&mut self, u: &Data, v: &Data) -> Result<Data> {
        let v = self.conformed(v, &u.reshaped(1, &[v.length()], u.atoms()))?;
        let (length, fits) = self.b.add_lengths(u.length(), v.length());
        let message = "{} and {} items are too many for one array";
        let proofs = self.check(FailureKind::OutOfMemory, fits, message, &[u.length(), v.length()]);
        let length = self.b.guarded(length, &proofs);
        let joined = u
            .leaves
            .iter()
            .zip(&v.leaves)
            .map(|(u, v)| self.b.value_after(Op::Concat(vec![u.atom, v.atom]), &proofs));
        Ok(u.reshaped(1, &[length], joined))
    }

    fn rotate(&mut self, by: Atom, v: &Data) -> Result<Data> {
        let length = v.length();
        let shift = self.b.binary(BinaryOp::Mod, by, length);
        self.build(length, &[], |this, i| {
            let ahead = this.b.add(i, shift);
            let (inside, wrapped) =
                (this.b.binary(BinaryOp::Lt, ahead, length), this.b.sub(ahead, length));
            let index = this.b.select(inside, ahead, wrapped);
            Ok(this.at(v, &[index]))
        })
    }

    /// A matrix times a matrix or a vector.
    fn product(&mut self, a: &Data, b: &Data) -> Result<Data> {
        let proofs = self.same_extents(&a.shape()[1..], b.shape());
        let (shape, prim) = ([&a.shape()[..1], &b.shape()[1..]].concat(), a.atom().ty().prim());
        if prim.is_float() && b.rank() == 2 {
            let atom =
                self.b.value_after(Op::Contract { left: a.atom(), right: b.atom() }, &proofs);
            return Ok(Leaf { atom, shape }.into());
        }
        let zero = Atom::from(Scalar::zero(prim));
        self.tabulate(&shape, &proofs, &mut |this, at| {
            let sum = this.combine_by(BinaryOp::Add, zero.ty());
            this.reduce(a.shape()[1], &zero.into(), sum, |this, k| {
                let left = this.b.index(a.atom(), &[at[0], k]);
                let right = this.b.index(b.atom(), &[&[k], &at[1..]].concat());
                Ok(this.b.mul(left, right).into())
            })
        })
    }
}
