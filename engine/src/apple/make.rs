//! Arrays made from scalars: literals, ranges and the identity matrix.

use analysis::apple::ty::{Axes, Ty};
use compiler::ir::{Array, Atom, BinaryOp, FailureKind, Op, Prim, Scalar, UnaryOp};

use super::eval::number_type;
use super::{Data, Lowerer, Result};

impl Lowerer<'_> {
    pub(super) fn literal(&mut self, items: &[Data]) -> Result<Data> {
        let items =
            items.iter().map(|item| self.conformed(item, &items[0])).collect::<Result<Vec<_>>>()?;
        let column = |leaf: usize| {
            let atoms: Vec<Atom> = items.iter().map(|item| item.leaves[leaf].atom).collect();
            let op = match atoms.iter().map(|atom| atom.as_const()).collect::<Option<Vec<Scalar>>>()
            {
                Some(scalars) => Op::Constant(Array::from_scalars(
                    scalars[0].prim(),
                    vec![scalars.len()],
                    scalars,
                )),
                None => Op::Literal(atoms),
            };
            self.b.value(op)
        };
        Ok(items[0].reshaped(
            0,
            &[Atom::i64(items.len() as i64)],
            (0..items[0].leaves.len()).map(column),
        ))
    }

    pub(super) fn range(&mut self, from: Atom, to: Atom, step: Atom) -> Result<Data> {
        let moves = self.b.binary(BinaryOp::Ne, step, Atom::i64(0));
        let mut proofs = self.check(
            FailureKind::BadRange,
            moves,
            "a step of 0 never gets from {} to {}",
            &[from, to],
        );
        let ascends = self.is_positive(step);
        let (low, high) = (self.b.select(ascends, from, to), self.b.select(ascends, to, from));
        let stride = self.b.unary(UnaryOp::Abs, step);
        let (steps, fits) = self.b.steps_between(low, high, stride);
        let (reaches, count) =
            (self.b.binary(BinaryOp::Le, low, high), self.b.add(steps, Atom::i64(1)));
        let fits = self.b.select(reaches, fits, Atom::bool(true));
        proofs.extend(self.check(
            FailureKind::OutOfMemory,
            fits,
            "from {} to {} is too far for one array",
            &[from, to],
        ));
        let count = self.b.select(reaches, count, Atom::i64(0));
        let count = self.b.guarded(count, &proofs);
        self.build(count, &[], |this, i| {
            let offset = this.b.mul(i, step);
            Ok(this.b.add(from, offset).into())
        })
    }

    pub(super) fn linspace(&mut self, from: Atom, to: Atom, count: Atom) -> Result<Data> {
        let count = self.natural(count);
        let gaps = self.b.sub(count, Atom::i64(1));
        let gaps = self.b.binary(BinaryOp::Max, gaps, Atom::i64(1));
        let (width, divisor) = (self.b.sub(to, from), self.b.convert(Prim::F64, gaps));
        self.build(count, &[], |this, i| {
            // Dividing last gives 0.3, not 0.30000000000000004, and the last point is exact.
            let steps = this.b.convert(Prim::F64, i);
            let scaled = this.b.mul(steps, width);
            let offset = this.b.binary(BinaryOp::Div, scaled, divisor);
            let (is_last, point) = (this.b.binary(BinaryOp::Eq, i, gaps), this.b.add(from, offset));
            Ok(this.b.select(is_last, to, point).into())
        })
    }

    pub(super) fn identity(&mut self, ty: &Ty) -> Result<Data> {
        let (shape, prim) = self.demanded_array(ty)?;
        self.tabulate(&shape, &[], &mut |this, at| {
            let on_diagonal = this.b.binary(BinaryOp::Eq, at[0], at[1]);
            Ok(this.b.convert(prim, on_diagonal).into())
        })
    }

    /// The shape and element type that a type asks for. Axes that it leaves open aren't there.
    pub(super) fn demanded_array(&self, ty: &Ty) -> Result<(Vec<Atom>, Prim)> {
        let Ty::Array(shape, element) = ty else { return Ok((Vec::new(), number_type(ty))) };
        let extents = shape
            .iter()
            .filter_map(Axes::length)
            .map(|length| i64::try_from(length.as_constant()?).ok().map(Atom::i64));
        let message = "the shape of this comes from its type, so give it constant lengths, as in `:: M ₃,₃ float`";
        Ok((
            extents.collect::<Option<_>>().ok_or_else(|| self.refusal(message))?,
            number_type(element),
        ))
    }
}
