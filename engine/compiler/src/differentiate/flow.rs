//! Which variables a statement's slopes flow between.

use super::{atoms, slopes};
use crate::ir::{Atom, Body, LoopForm, Op, Order, Stmt, Var};

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Forward,
    Reverse,
}

/// Visits each variable with one that has a slope in it by this statement alone, and not by those
/// inside it. What passes through a callee or a box is left to the caller.
pub fn for_each_slope(stmt: &Stmt, mode: Mode, visit: &mut dyn FnMut(Var, Var)) {
    let (mut flows, results) = (Flows(visit), &stmt.results[..]);
    match &stmt.op {
        Op::Build { element, .. } => flows.pairwise(&element.results, results),
        Op::Reduce { element, start, combine, order, .. }
        | Op::Scan { element, start, combine, order, .. } => {
            flows.fold(start, &element.results, combine, *order, results);
        }
        Op::Scatter { targets, element, combine, .. } => {
            let values = &element.results[element.results.len() - targets.len()..];
            flows.pairwise(targets, results);
            flows.pairwise(values, results);
            if let Some(combine) = combine {
                flows.fold(targets, values, combine, Order::Commutative, results);
            }
        }
        Op::Branch { then, otherwise, .. } => {
            flows.pairwise(&then.results, results);
            flows.pairwise(&otherwise.results, results);
        }
        Op::Loop { start, form, body } => {
            flows.state(start, body, results);
            if let LoopForm::While(condition) = form {
                flows.pairwise(&atoms(results), &condition.params);
            }
        }
        Op::Custom { function, at, saved, .. } if mode == Mode::Forward => {
            flows.pairwise(at, &function.params);
            flows.pairwise(&function.results[*saved..], results);
        }
        Op::Custom { at, .. } => flows.all(at, results),
        Op::Accumulate { accumulator, value, .. } => {
            flows.all(&[*value], accumulator.as_var().as_slice())
        }
        op => {
            let sources = varying_operands(op);
            flows.all(&sources, results);
            // What is added to a view of an accumulator is added to the accumulator.
            if let ([Atom::Var(whole)], [part]) = (&sources[..], results)
                && whole.ty.is_accumulator()
                && part.ty.is_accumulator()
            {
                flows.all(&[(*part).into()], &[*whole]);
            }
        }
    }
}

struct Flows<'a>(&'a mut dyn FnMut(Var, Var));

impl Flows<'_> {
    fn pairwise(&mut self, from: &[Atom], to: &[Var]) {
        from.iter().zip(to).for_each(|(&from, &to)| self.all(&[from], &[to]));
    }

    fn all(&mut self, from: &[Atom], to: &[Var]) {
        for from in from.iter().filter_map(|atom| atom.as_var()) {
            to.iter().for_each(|&to| self.0(from, to));
        }
    }

    /// A result stands for its part of the state in every step.
    fn state(&mut self, start: &[Atom], step: &Body, results: &[Var]) {
        self.pairwise(start, results);
        self.pairwise(&step.results, results);
        self.pairwise(&atoms(results), &step.params);
    }

    fn fold(&mut self, start: &[Atom], items: &[Atom], combine: &Body, order: Order, to: &[Var]) {
        let next = &combine.params[start.len()..];
        self.pairwise(items, next);
        self.state(start, combine, to);
        // In chunks, an element may stand for a state, and a state for an element.
        if order != Order::Sequential {
            self.pairwise(items, to);
            self.pairwise(&atoms(to), next);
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
