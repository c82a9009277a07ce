//! Finds the variables that vary with the inputs being differentiated. Only they get derivatives.

use rustc_hash::FxHashSet;

use super::{atoms, slopes};
use crate::ir::{Atom, Body, LoopForm, Op, Order, Stmt, Type, Var};

pub struct Activity {
    mode: Mode,
    active: FxHashSet<Var>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Forward,
    Reverse,
}

impl Activity {
    pub fn new(mode: Mode, body: &Body, inputs: &[Var]) -> Activity {
        let mut activity = Activity { mode, active: inputs.iter().copied().collect() };
        // Loops carry activity backward, so go round until nothing is added.
        loop {
            let before = activity.active.len();
            body.for_each_stmt(&mut |stmt| activity.spread(stmt));
            if activity.active.len() == before {
                return activity;
            }
        }
    }

    pub fn has(&self, atom: impl Into<Atom>) -> bool {
        atom.into().as_var().is_some_and(|var| self.active.contains(&var))
    }

    pub fn mask<A: Into<Atom> + Copy>(&self, atoms: &[A]) -> Vec<bool> {
        atoms.iter().map(|&atom| self.has(atom)).collect()
    }

    fn any(&self, atoms: &[Atom]) -> bool {
        atoms.iter().any(|&atom| self.has(atom))
    }

    fn mark(&mut self, atoms: &[Atom]) {
        self.active.extend(atoms.iter().filter_map(|atom| atom.as_var()));
    }

    fn flow(&mut self, from: &[Atom], to: &[Var]) {
        for (&from, &to) in from.iter().zip(to) {
            if self.has(from) {
                self.active.insert(to);
            }
        }
    }

    /// Makes two rows of variables active at the same positions.
    fn tie(&mut self, left: &[Var], right: &[Var]) {
        self.flow(&atoms(left), right);
        self.flow(&atoms(right), left);
    }

    fn spread(&mut self, stmt: &Stmt) {
        let results = &stmt.results;
        match &stmt.op {
            Op::Build { element, .. } => self.flow(&element.results, results),
            Op::Reduce { element, start, combine, order, .. }
            | Op::Scan { element, start, combine, order, .. } => {
                self.fold(start, &element.results, combine, *order, results);
            }
            Op::Scatter { targets, element, combine, .. } => {
                let values = &element.results[element.results.len() - targets.len()..];
                self.flow(targets, results);
                self.flow(values, results);
                if let Some(combine) = combine {
                    self.fold(targets, values, combine, Order::Commutative, results);
                }
            }
            Op::Branch { then, otherwise, .. } => {
                self.flow(&then.results, results);
                self.flow(&otherwise.results, results);
            }
            Op::Loop { start, form, body } => {
                self.flow(start, results);
                self.flow(&body.results, results);
                self.tie(results, &body.params);
                if let LoopForm::While(condition) = form {
                    self.tie(results, &condition.params);
                }
            }
            Op::Custom { function, at, saved, .. } if self.mode == Mode::Forward => {
                self.flow(at, &function.params);
                self.flow(&function.results[*saved..], results);
            }
            Op::Custom { at, .. } if self.any(at) => self.mark(&atoms(results)),
            Op::Call { args, .. } if self.any(args) => {
                self.mark(&atoms(results));
                self.active.extend(
                    args.iter()
                        .filter_map(|arg| arg.as_var())
                        .filter(|arg| arg.ty.is_accumulator()),
                );
            }
            Op::Accumulate { accumulator, value, .. } if self.has(*value) => {
                self.mark(&[*accumulator])
            }
            op => {
                let sources = varying_operands(op);
                if self.any(&sources) {
                    self.mark(&atoms(results));
                }
                // What is added to a view of an accumulator is added to the accumulator.
                let is_view = |result: &Var| {
                    matches!(result.ty, Type::Accumulator(..)) && !matches!(op, Op::Open(_))
                };
                if results.iter().any(|result| is_view(result) && self.has(*result)) {
                    self.mark(&sources);
                }
            }
        }
    }

    fn fold(
        &mut self,
        start: &[Atom],
        elements: &[Atom],
        combine: &Body,
        order: Order,
        results: &[Var],
    ) {
        let (state, next) = combine.params.split_at(start.len());
        self.flow(start, results);
        self.flow(&combine.results, results);
        self.flow(elements, next);
        self.tie(results, state);
        if order != Order::Sequential {
            self.tie(state, next);
        }
    }
}

/// The operands of a simple operation on which its result has a slope.
fn varying_operands(op: &Op) -> Vec<Atom> {
    if op.bodies().next().is_some() {
        return Vec::new();
    }
    match (linear_operands(&mut op.clone()), op) {
        (Some(operands), _) => operands.into_iter().map(|operand| *operand).collect(),
        (None, &Op::Contract { left, right }) => vec![left, right],
        (None, _) => slopes::sloped_operands(op),
    }
}

/// For an operation that only moves or converts data, the operands that hold the data. Its tangent
/// is the same operation on their tangents.
pub fn linear_operands(op: &mut Op) -> Option<Vec<&mut Atom>> {
    Some(match op {
        Op::Copy(a)
        | Op::Opaque(a)
        | Op::Convert(_, a)
        | Op::Bitcast(_, a)
        | Op::Flatten(a)
        | Op::Open(a)
        | Op::Close(a)
        | Op::Index { array: a, .. }
        | Op::View { array: a, .. } => vec![a],
        Op::Select(_, a, b)
        | Op::Update { array: a, value: b, .. }
        | Op::UpdateView { array: a, value: b, .. }
        | Op::Accumulate { accumulator: a, value: b, .. } => vec![a, b],
        Op::Literal(items) | Op::Concat(items) => items.iter_mut().collect(),
        _ => return None,
    })
}
