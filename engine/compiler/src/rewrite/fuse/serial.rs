//! Keeps heavy elements out of loops that run in order, where they would lose their threads and lanes.

use rustc_hash::FxHashSet;

use super::survey::Use;
use crate::ir::{Body, Op, Order, Stmt, Var};
use crate::rewrite::nature;

/// The results of the builds and scatters that no array operation surrounds. Any other has threads from that.
pub fn outermost_arrays(function: &Body) -> FxHashSet<Var> {
    let (mut arrays, mut pending) = (FxHashSet::default(), vec![function]);
    while let Some(body) = pending.pop() {
        for stmt in &body.stmts {
            match stmt.op {
                Op::Build { .. } | Op::Scatter { .. } => arrays.extend(&stmt.results),
                Op::Branch { .. } | Op::Loop { .. } => pending.extend(stmt.op.bodies()),
                _ => {}
            }
        }
    }
    arrays
}

pub struct Serial<'a> {
    outermost: &'a FxHashSet<Var>,
    /// For each statement of a body, whether it's a loop that runs in order.
    is_in_order: Vec<bool>,
}

impl<'a> Serial<'a> {
    pub fn new(body: &Body, outermost: &'a FxHashSet<Var>) -> Self {
        let is_in_order = body.stmts.iter().map(|stmt| match &stmt.op {
            Op::Reduce { order, .. } | Op::Scan { order, .. } => *order == Order::Sequential,
            op => matches!(op, Op::Loop { .. } | Op::Scatter { combine: None, .. }),
        });
        Serial { outermost, is_in_order: is_in_order.collect() }
    }

    /// Rows are fused all the same, as storing them could take far more room than their reader does.
    pub fn holds_back(&self, build: &Stmt, uses: &[Use]) -> bool {
        let is_in_order = |read: &Use| self.is_in_order.get(read.position) == Some(&true);
        uses.iter().any(|read| read.is_in_loop && is_in_order(read))
            && build.results.iter().all(|it| it.ty.rank() == 1 && self.outermost.contains(it))
            && build.op.bodies().any(|element| nature::contains(element, nature::repeats))
    }
}
