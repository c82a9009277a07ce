//! Which arrays are sure to be dense, so that their strides stay constants through loops, branches
//! and calls.

use rustc_hash::FxHashSet;

use crate::ir::{Atom, Graph, LoopForm, Op, Program, Stmt, Type, Var, View};

pub struct Density {
    strided: FxHashSet<Var>,
}

impl Density {
    /// The arguments of a run are dense.
    pub fn of(program: &Program) -> Density {
        let (mut flow, mut strided) = (Graph::default(), Vec::new());
        for function in &program.functions {
            function.body.for_each_stmt(&mut |stmt| follow(program, stmt, &mut flow, &mut strided));
        }
        Density { strided: flow.reach(strided) }
    }

    pub fn is_dense(&self, var: Var) -> bool {
        matches!(var.ty, Type::Array(..) | Type::Accumulator(..)) && !self.strided.contains(&var)
    }
}

fn follow(program: &Program, stmt: &Stmt, flow: &mut Graph, strided: &mut Vec<Var>) {
    let results = &stmt.results[..];
    if let Op::Reduce { combine, .. } | Op::Scan { combine, .. } = &stmt.op {
        strided.extend(&combine.params);
    }
    match &stmt.op {
        Op::Call { function, args } => {
            let callee = &program.function(*function).body;
            flow.pairwise(args, &callee.params);
            flow.pairwise(&callee.results, results);
        }
        Op::Scatter { combine, .. } => strided.extend(combine.iter().flat_map(|it| &it.params)),
        _ if results.iter().all(|result| result.ty.rank() == 0) => {}
        Op::Copy(array)
        | Op::Opaque(array)
        | Op::Close(array)
        | Op::Flatten(array)
        | Op::Index { array, .. } => flow.pairwise(&[*array], results),
        Op::View { array, view } if is_contiguous(view) => flow.pairwise(&[*array], results),
        Op::Branch { .. } => stmt.op.bodies().for_each(|arm| flow.pairwise(&arm.results, results)),
        Op::Loop { start, form, body } => {
            flow.state(start, body, &body.params, results);
            if let LoopForm::While(test) = form {
                flow.state(start, body, &test.params, results);
            }
        }
        Op::Build { .. }
        | Op::Scan { .. }
        | Op::Constant(_)
        | Op::Literal(_)
        | Op::Concat(_)
        | Op::Contract { .. }
        | Op::Update { .. }
        | Op::UpdateView { .. }
        | Op::Open(_) => {}
        _ => strided.extend(results),
    }
}

/// Whether it's a run along the source's last axis, or such a run cut into rows.
fn is_contiguous(view: &View) -> bool {
    let by = |step: Atom| [(view.origin.len() as u8 - 1, step)];
    match &view.axes[..] {
        [run] => run.steps == by(Atom::i64(1)),
        [rows, run] => run.steps == by(Atom::i64(1)) && rows.steps == by(run.extent),
        _ => false,
    }
}
