//! Which of a loop body's variables differ from lane to lane, and why.

use rustc_hash::FxHashSet;

use crate::codegen::flow::Flow;
use crate::ir::{Atom, Body, LoopForm, Op, Stmt, Var};

pub struct Facts {
    varying: FxHashSet<Var>,
    /// What depends on a varying read, and so may differ from one lane to the next in any way.
    loaded: FxHashSet<Var>,
    used: FxHashSet<Var>,
}

impl Facts {
    pub fn of(element: &Body) -> Facts {
        let (mut flow, mut reads, mut used) = (Flow::default(), Vec::new(), FxHashSet::default());
        element.for_each_stmt(&mut |stmt| {
            flow.statement(stmt);
            reads.extend(stmt.results.iter().filter(|_| matches!(stmt.op, Op::Index { .. })));
        });
        element.for_each_use(&mut |var| _ = used.insert(var));
        let varying = flow.reach(element.params.clone());
        reads.retain(|var| varying.contains(var));
        Facts { loaded: flow.reach(reads), varying, used }
    }

    pub fn varies(&self, atom: Atom) -> bool {
        atom.as_var().is_some_and(|var| self.varying.contains(&var))
    }

    pub fn is_loaded(&self, atom: Atom) -> bool {
        atom.as_var().is_some_and(|var| self.loaded.contains(&var))
    }

    pub fn is_used(&self, var: Var) -> bool {
        self.used.contains(&var)
    }
}

impl Flow {
    fn statement(&mut self, stmt: &Stmt) {
        let results = &stmt.results[..];
        match &stmt.op {
            Op::Branch { condition, then, otherwise } => {
                self.each_to_all(&[*condition], results);
                [then, otherwise].iter().for_each(|arm| self.pairwise(&arm.results, results));
            }
            Op::Loop { start, form, body } => {
                self.state(start, body, &body.params, results);
                if let LoopForm::While(test) = form {
                    self.state(start, body, &test.params, results);
                    self.each_to_all(&test.results, results);
                }
            }
            Op::Reduce { element, start, combine, .. } => {
                self.state(start, combine, &combine.params, results);
                self.pairwise(&element.results, &combine.params[start.len()..]);
            }
            op => op.for_each_operand(|&atom| self.each_to_all(&[atom], results)),
        }
    }
}
