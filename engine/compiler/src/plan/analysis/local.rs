//! Finds the arrays that can live on the stack, as nothing ever takes a reference to them.

use rustc_hash::FxHashSet;

use super::Roots;
use crate::ir::{Atom, Op, Program, Var};

pub fn arrays(program: &Program, roots: &Roots) -> FxHashSet<Var> {
    let (mut made, mut taken) = (FxHashSet::default(), FxHashSet::default());
    let mut take = |atom: &Atom| taken.extend(atom.as_var().map(|var| roots.root(var)));
    for function in &program.functions {
        function.body.results.iter().for_each(&mut take);
        function.body.for_each_stmt(&mut |stmt| match &stmt.op {
            Op::Build { .. } | Op::Literal(_) | Op::Concat(_) | Op::Contract { .. } => {
                made.extend(&stmt.results);
            }
            Op::Copy(_) | Op::Opaque(_) | Op::Index { .. } | Op::View { .. } => {}
            Op::Extent { .. } | Op::Accumulate { .. } | Op::Probe { .. } => {}
            Op::Update { array, .. } | Op::UpdateView { array, .. } => take(array),
            op => {
                made.extend(stmt.results.iter().filter(|_| matches!(op, Op::Scan { .. })));
                op.for_each_operand(&mut take);
                op.bodies().flat_map(|body| &body.results).for_each(&mut take);
            }
        });
    }
    made.retain(|var| !taken.contains(var));
    made
}
