//! Finds the arrays that can live on the stack, as no reference to them outlasts the body that makes them.
//!
//! Such an array is only read, or else passes whole to one update or to one loop that updates it in place. The
//! result of that is its heir, and the same holds of it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{InPlace, Roots};
use crate::ir::{Atom, Op, Program, Var};

/// The heirs are among them.
pub fn arrays(program: &Program, roots: &Roots, in_place: &InPlace) -> FxHashSet<Var> {
    let (mut made, mut heirs) = (Vec::<Var>::new(), FxHashMap::<Var, Option<Var>>::default());
    let mut take = |atom: &Atom, heir: Option<Var>| {
        if let Some(var) = atom.as_var() {
            heirs.entry(roots.root(var)).and_modify(|it| *it = None).or_insert(heir);
        }
    };
    for function in &program.functions {
        function.body.results.iter().for_each(|result| take(result, None));
        function.body.for_each_stmt(&mut |stmt| match &stmt.op {
            // The rows that an element gives are copied.
            Op::Build { .. } | Op::Literal(_) | Op::Concat(_) | Op::Contract { .. } => {
                made.extend(&stmt.results);
            }
            Op::Copy(_) | Op::Opaque(_) | Op::Index { .. } | Op::View { .. } => {}
            Op::Extent { .. } | Op::Accumulate { .. } | Op::Probe { .. } => {}
            Op::Update { array, .. } | Op::UpdateView { array, .. } => {
                take(array, Some(stmt.results[0]));
            }
            op => {
                made.extend(stmt.results.iter().filter(|_| matches!(op, Op::Scan { .. })));
                match op {
                    Op::Loop { start, body, .. } => {
                        for (at, first) in start.iter().enumerate() {
                            take(
                                first,
                                in_place.contains(body.params[at]).then(|| stmt.results[at]),
                            );
                        }
                    }
                    _ => op.for_each_operand(|operand| take(operand, None)),
                }
                op.bodies().flat_map(|body| &body.results).for_each(|result| take(result, None));
            }
        });
    }
    let line = |first: Var| {
        let mut line = vec![first];
        while let Some(heir) = heirs.get(&line[line.len() - 1]) {
            line.push((*heir)?);
        }
        Some(line)
    };
    made.into_iter().filter_map(line).flatten().collect()
}
