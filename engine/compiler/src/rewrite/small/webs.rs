//! Follows each array through its versions: copies, updates, branches and the state of loops.

use itertools::izip;
use rustc_hash::FxHashSet;

use crate::ir::{Atom, Body, Graph, LoopForm, Op, Stmt, Var};

#[derive(Default)]
pub struct Webs {
    versions: Graph,
    written: Vec<Var>,
    addressed: Vec<Var>,
}

fn array(atom: &Atom) -> Option<Var> {
    atom.as_var().filter(|var| var.ty.rank() > 0)
}

impl Webs {
    /// `is_fixed` tells the indices that are constants, or will be.
    pub fn new(function: &Body, is_fixed: impl Fn(Atom) -> bool) -> Webs {
        let mut webs = Webs::default();
        function.for_each_stmt(&mut |stmt| webs.note(stmt, &is_fixed));
        webs
    }

    /// The arrays of which some version must be in memory, as for a read at a computed place.
    pub fn addressed(&self) -> FxHashSet<Var> {
        self.versions.reach(self.addressed.iter().copied())
    }

    /// Of the others, those that are written item by item.
    pub fn of_scalars(&self) -> FxHashSet<Var> {
        &self.versions.reach(self.written.iter().copied()) - &self.addressed()
    }

    fn tie(&mut self, atoms: &[Atom], vars: &[Var]) {
        for (this, &that) in izip!(atoms, vars).filter_map(|(it, var)| Some((array(it)?, var))) {
            self.versions.link(this, that);
            self.versions.link(that, this);
        }
    }

    fn note(&mut self, Stmt { op, results, .. }: &Stmt, is_fixed: impl Fn(Atom) -> bool) {
        let is_fixed = |indices: &[Atom]| indices.iter().all(|&index| is_fixed(index));
        match op {
            Op::Copy(source) | Op::Flatten(source) => self.tie(&[*source], results),
            Op::Concat(pieces) => pieces.iter().for_each(|&piece| self.tie(&[piece], results)),
            Op::Literal(_) => self.written.extend(results),
            Op::Update { array, indices, .. } => {
                self.tie(&[*array], results);
                if is_fixed(indices) { &mut self.written } else { &mut self.addressed }
                    .extend(results);
            }
            Op::Index { indices, .. } if is_fixed(indices) => {}
            Op::View { view, .. } if is_fixed(&view.origin) => {}
            Op::Extent { .. } => {}
            Op::Branch { .. } => op.bodies().for_each(|arm| self.tie(&arm.results, results)),
            Op::Loop { start, form, body } => {
                self.tie(start, results);
                self.tie(&body.results, results);
                self.tie(start, &body.params);
                if let LoopForm::While(test) = form {
                    self.tie(start, &test.params);
                }
            }
            _ => op.for_each_operand(|operand| self.addressed.extend(array(operand))),
        }
    }
}
