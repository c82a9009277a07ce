//! The adjoints of the array operations that have no body.

use super::Reverse;
use crate::ir::{Atom, Axis, Op, Stmt, View};

impl Reverse<'_> {
    pub(super) fn array(&mut self, stmt: &Stmt, seed: Atom) {
        let after = &stmt.after;
        match &stmt.op {
            Op::Index { array: Atom::Var(array), indices } => {
                self.add_at(*array, indices, seed, after)
            }
            Op::Flatten(array) => {
                let shape = self.builder().shape(*array);
                let rows = Axis { extent: shape[0], steps: vec![(0, shape[1])] };
                let rest =
                    shape[1..].iter().enumerate().map(|(axis, &extent)| Axis::along(axis, extent));
                let view =
                    View::from_start(shape.len() - 1, [rows].into_iter().chain(rest).collect());
                self.add_share(*array, Op::View { array: seed, view }, stmt);
            }
            Op::Literal(items) => {
                for (position, &item) in items.iter().enumerate() {
                    self.add_share(
                        item,
                        Op::Index { array: seed, indices: vec![Atom::i64(position as i64)] },
                        stmt,
                    );
                }
            }
            Op::Concat(parts) => {
                let mut offset = Atom::i64(0);
                for &part in parts {
                    let shape = self.builder().shape(part);
                    let axes =
                        shape.iter().enumerate().map(|(axis, &extent)| Axis::along(axis, extent));
                    let mut view = View::from_start(shape.len(), axes.collect());
                    view.origin[0] = offset;
                    self.add_share(part, Op::View { array: seed, view }, stmt);
                    offset = self.builder().add(offset, shape[0]);
                }
            }
            Op::Update { array, indices, value } => {
                self.add_share(*value, Op::Index { array: seed, indices: indices.clone() }, stmt);
                let value = self.builder().zeros_like(*value);
                self.add_share(
                    *array,
                    Op::Update { array: seed, indices: indices.clone(), value },
                    stmt,
                );
            }
            Op::UpdateView { array, view, value } => {
                self.add_share(*value, Op::View { array: seed, view: view.clone() }, stmt);
                let value = self.builder().zeros_like(*value);
                self.add_share(
                    *array,
                    Op::UpdateView { array: seed, view: view.clone(), value },
                    stmt,
                );
            }
            &Op::Contract { left, right } => {
                let [left_turned, right_turned] =
                    [left, right].map(|side| self.builder().permute(side, &[1, 0]));
                self.add_share(left, Op::Contract { left: seed, right: right_turned }, stmt);
                self.add_share(right, Op::Contract { left: left_turned, right: seed }, stmt);
            }
            op => unreachable!("{op:?} has no active result"),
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
