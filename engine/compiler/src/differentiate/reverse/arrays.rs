//! The adjoints of the operations on arrays and boxes that have no body.

use super::{Forward, Reverse};
use crate::differentiate::{chosen, types};
use crate::ir::{Atom, Axis, BinaryOp, Op, Stmt, Type, View};

impl Reverse<'_> {
    pub(super) fn array(&mut self, stmt: &Stmt, seed: Atom) -> Forward {
        match &stmt.op {
            Op::Index { array: Atom::Var(array), indices } => {
                self.add_at(*array, indices, seed, &stmt.after)
            }
            Op::Flatten(array) => {
                let shape = self.shape(*array);
                let rows = Axis { extent: shape[0], steps: vec![(0, shape[1])] };
                let axes = [rows].into_iter().chain(forward_axes(&shape[1..])).collect();
                let view = View::from_start(shape.len() - 1, axes);
                self.add_share(*array, Op::View { array: seed, view }, stmt);
            }
            Op::Literal(items) => {
                for (position, &item) in items.iter().enumerate() {
                    let indices = vec![Atom::i64(position as i64)];
                    self.add_share(item, Op::Index { array: seed, indices }, stmt);
                }
            }
            Op::Concat(parts) => {
                let mut offset = Atom::i64(0);
                for &part in parts {
                    let shape = self.shape(part);
                    let mut view = View::from_start(shape.len(), forward_axes(&shape));
                    view.origin[0] = offset;
                    self.add_share(part, Op::View { array: seed, view }, stmt);
                    offset = self.builder().add(offset, shape[0]);
                }
            }
            &Op::Update { array, ref indices, value } => {
                let read = Op::Index { array: seed, indices: indices.clone() };
                let clear = |value| Op::Update { array: seed, indices: indices.clone(), value };
                self.update(stmt, [array, value], read, clear);
            }
            &Op::UpdateView { array, ref view, value } => {
                let read = Op::View { array: seed, view: view.clone() };
                let clear = |value| Op::UpdateView { array: seed, view: view.clone(), value };
                self.update(stmt, [array, value], read, clear);
            }
            &Op::Contract { left, right } => return self.contract(stmt, left, right, seed),
            Op::Pack(values) => self.pack(values, seed),
            op => unreachable!("{op:?} has no adjoint of its own"),
        }
        None
    }

    /// The array's adjoint is the result's, cleared in place where the value went. Clearing comes
    /// ahead of adding the value's share, as the value may be a part of the same array.
    fn update(
        &mut self,
        stmt: &Stmt,
        [array, value]: [Atom; 2],
        read: Op,
        clear: impl Fn(Atom) -> Op,
    ) {
        let share = self.activity.has(value).then(|| {
            let part = self.builder().value_after(read, &stmt.after);
            self.detached(part, value)
        });
        if self.activity.has(array) {
            let zero = self.zero(value);
            self.add_share(array, clear(zero), stmt);
        }
        self.add_all(&[value], &[share]);
    }

    /// A copy of a view that is shaped as `like`, which lets its source be updated in place.
    pub(super) fn detached(&mut self, view: Atom, like: Atom) -> Atom {
        let shape = self.shape(like);
        self.builder().tabulate(&shape, &mut |builder, at| builder.index(view, at))
    }

    fn contract(&mut self, stmt: &Stmt, left: Atom, right: Atom, seed: Atom) -> Forward {
        let (mut forward, [kept_left, kept_right]) = self.forward_part(|this| {
            [left, right].map(|side| match side.as_var() {
                Some(var) if this.facts.buffers.is_volatile(var) => this.detached(side, side),
                _ => side,
            })
        });
        if self.activity.has(left) {
            let right = self.builder().permute(kept_right, &[1, 0]);
            self.add_share(left, Op::Contract { left: seed, right }, stmt);
        }
        if self.activity.has(right) {
            let left = self.builder().permute(kept_left, &[1, 0]);
            self.add_share(right, Op::Contract { left, right: seed }, stmt);
        }
        forward.push(stmt.clone());
        Some(forward)
    }

    fn pack(&mut self, values: &[Atom], seed: Atom) {
        let varying = chosen(values, &self.activities.fields(&types(values)));
        if varying.is_empty() {
            return;
        }
        let count = self.builder().extent(seed, 0);
        let condition = self.builder().binary(BinaryOp::Eq, count, Atom::i64(0));
        self.builder().begin();
        let zeros = varying.iter().map(|&value| self.zero(value)).collect();
        let then = self.builder().end(Vec::new(), zeros);
        let unpack = Op::Unpack { packed: seed, types: types(&varying) };
        let otherwise = self.builder().body([], |builder, _| builder.emit(unpack));
        let shares = self.builder().emit(Op::Branch { condition, then, otherwise });
        varying.into_iter().zip(shares).for_each(|(value, share)| self.add(value, share, &[]));
    }

    pub(super) fn unpack(&mut self, stmt: &Stmt, packed: Atom, types: &[Type]) {
        let varying = chosen(&stmt.results, &self.activities.fields(types));
        let seeds: Vec<Option<Atom>> = varying.iter().map(|&result| self.take(result)).collect();
        if seeds.iter().any(Option::is_some) {
            let shares = self.filled(&varying, &seeds);
            self.add_share(packed, Op::Pack(shares), stmt);
        }
    }

    /// Adds the result of `share`, under the checks that guard `stmt`.
    fn add_share(&mut self, target: Atom, share: Op, stmt: &Stmt) {
        if self.activity.has(target) {
            let share = self.builder().value_after(share, &stmt.after);
            self.add(target, share, &stmt.after);
        }
    }
}

fn forward_axes(shape: &[Atom]) -> Vec<Axis> {
    shape.iter().enumerate().map(|(axis, &extent)| Axis::along(axis, extent)).collect()
}
