//! The builtins that apply a function at many places: maps, cells, windows, tables and filters.

use analysis::apple::hir::Primitive;
use compiler::ir::{Atom, Axis, BinaryOp, FailureKind, Op, Prim, Type};
use syntax::apple::Builtin;

use super::{Data, Lowerer, Result, Value};

impl Lowerer<'_> {
    /// `operands` are those other than the function.
    pub(super) fn higher_order(
        &mut self,
        primitive: &Primitive,
        f: &Value,
        operands: &[Data],
    ) -> Result<Data> {
        match (primitive.builtin, operands) {
            (Builtin::Map | Builtin::Zip, _) => self.lift(f, operands, 1),
            (Builtin::Rank, _) => self.rank(f, operands, &primitive.cells),
            (Builtin::Windows | Builtin::Convolve, [v]) => self.windows(f, v, &primitive.numbers),
            (Builtin::Successive, [v]) => self.if_nonempty(v, |this, v| {
                let pairs = this.adjusted(v.length(), -1);
                let operands = [1, 0].map(|from| this.slice(v, Atom::i64(from), pairs));
                this.lift(f, &operands, v.rank())
            }),
            (Builtin::OuterProduct, [u, v]) => {
                self.tabulate(&[u.shape(), v.shape()].concat(), &[], &mut |this, at| {
                    let (left, right) = at.split_at(u.rank());
                    let pair = [this.at(u, left), this.at(v, right)];
                    this.invoke(f, pair)
                })
            }
            (Builtin::Indices, [v]) => self.indices(f, v),
            (Builtin::Filter, [v]) => {
                let kept = self.indices(f, v)?;
                self.build(kept.length(), &[], |this, i| {
                    let index = this.at(&kept, &[i]).atom();
                    Ok(this.at(v, &[index]))
                })
            }
            (Builtin::Find, [v]) => {
                let holds = |this: &mut Self, i| {
                    let item = this.at(v, &[i]);
                    this.invoke(f, [item])
                };
                self.search(v.length(), holds).map(Data::from)
            }
            (builtin, _) => self.recurrent(builtin, f, operands),
        }
    }

    /// Applies `f` at each index of the operands' first `depth` axes, which must agree.
    fn lift(&mut self, f: &Value, operands: &[Data], depth: usize) -> Result<Data> {
        if operands.iter().any(|operand| operand.rank() < depth) {
            return Err(self.ill_typed());
        }
        let frame = &operands[0].shape()[..depth];
        let proofs: Vec<_> =
            operands.iter().flat_map(|other| self.same_extents(frame, other.shape())).collect();
        self.tabulate(frame, &proofs, &mut |this, at| {
            let cells: Vec<Data> = operands.iter().map(|operand| this.at(operand, at)).collect();
            this.invoke(f, cells)
        })
    }

    fn rank(&mut self, f: &Value, operands: &[Data], cells: &[Vec<usize>]) -> Result<Data> {
        let depth = operands[0].rank().saturating_sub(cells[0].len());
        let frame_first = |(operand, cell): (&Data, &Vec<usize>)| {
            let frame = (0..operand.rank()).filter(|axis| !cell.contains(axis));
            let order: Vec<usize> = frame.chain(cell.iter().copied()).collect();
            match order.len() == operand.rank() && order.len() == depth + cell.len() {
                true => Ok(self.permuted(operand, &order)),
                false => Err(self
                    .refusal("the arguments' frames must have one shape, but their ranks differ")),
            }
        };
        let operands = operands.iter().zip(cells).map(frame_first).collect::<Result<Vec<_>>>()?;
        self.lift(f, &operands, depth)
    }

    /// One view holds every window: its axes are the positions, and then those within a window.
    fn windows(&mut self, f: &Value, v: &Data, sizes: &[u32]) -> Result<Data> {
        let (mut positions, mut within, mut proofs) = (Vec::new(), Vec::new(), Vec::new());
        for (axis, (&size, &extent)) in sizes.iter().zip(v.shape()).enumerate() {
            let window = Atom::i64(size.into());
            let fits = self.b.binary(BinaryOp::Le, window, extent);
            proofs.extend(self.check(
                FailureKind::SizeMismatch,
                fits,
                "a window of {} doesn't fit in a length of {}",
                &[window, extent],
            ));
            positions.push(Axis::along(axis, self.adjusted(extent, 1 - i64::from(size))));
            within.push(Axis::along(axis, window));
        }
        let v = self.guarded(v, &proofs);
        let windows =
            self.view(&v, &vec![Atom::i64(0); sizes.len()], &[positions, within].concat());
        let result = self.lift(f, &[windows], sizes.len())?;
        Ok(self.guarded(&result, &proofs))
    }

    /// Where `p` holds: a running count gives each such index its place.
    fn indices(&mut self, p: &Value, v: &Data) -> Result<Data> {
        let extent = v.length();
        let flags = self.lift(p, std::slice::from_ref(v), 1)?.atom();
        let zero = Data::from(Atom::i64(0));
        let flag = |this: &mut Self, i| {
            let holds = this.b.index(flags, &[i]);
            Ok(this.b.convert(Prim::I64, holds).into())
        };
        let [running, total] = [(); 2].map(|()| self.combine_by(BinaryOp::Add, Type::I64));
        let ones = self.build(extent, &[], flag)?;
        let counts = self.scan(&zero, running, &ones)?.atom();
        let total = self.reduce(extent, &zero, total, flag)?.atom();
        let element = self.b.body([Type::I64], |b, index| {
            let (holds, count) = (b.index(flags, index), b.index(counts, index));
            let place = b.sub(count, Atom::i64(1));
            vec![b.select(holds, place, Atom::i64(-1)), index[0]]
        });
        let targets = vec![self.b.zeros(Prim::I64, &[total])];
        Ok(zero.reshaped(
            0,
            &[total],
            self.b.emit(Op::Scatter { targets, extent, element, combine: None }),
        ))
    }
}
