//! Names for the moments of a run, and the way from one to its place in the program.

use rustc_hash::FxHashMap;

use crate::ir::{Atom, BinaryOp, Body, LoopForm, Op, Program, Var};
pub(super) use crate::rewrite::elementwise;

/// From `main` inwards. Paths compare as their moments do in the program's own order.
pub type Path = Vec<Step>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Step {
    /// A position in the body.
    pub stmt: usize,
    /// The index in a loop or an array operation; 1 for a branch's second arm; and otherwise 0.
    pub turn: i64,
}

/// The steps around a path's statement, and its position.
pub(super) fn split(path: &[Step]) -> (&[Step], usize) {
    let (last, around) = path.split_last().expect("a path has a step");
    (around, last.stmt)
}

/// The body of `main`, and then the one that each step enters.
pub(super) fn bodies<'p>(program: &'p Program, steps: &[Step]) -> Vec<&'p Body> {
    let mut bodies = vec![&program.function(program.main).body];
    for step in steps {
        let op = &bodies[bodies.len() - 1].stmts[step.stmt].op;
        bodies.push(inner(program, op, step.turn).expect("a step enters a body"));
    }
    bodies
}

pub(super) fn inner<'p>(program: &'p Program, op: &'p Op, turn: i64) -> Option<&'p Body> {
    match op {
        Op::Call { function, .. } => Some(&program.function(*function).body),
        Op::Branch { otherwise, .. } if turn == 1 => Some(otherwise),
        _ => entered(op).next(),
    }
}

/// An operation's own bodies that a path can lead into.
pub(super) fn entered(op: &Op) -> impl Iterator<Item = &Body> {
    let bodies = match op {
        Op::Branch { then, otherwise, .. } => [Some(then), Some(otherwise)],
        Op::Loop { body, .. } => [Some(body), None],
        Op::Reduce { combine, .. } | Op::Scan { combine, .. } if has_places(combine) => {
            [None, None]
        }
        _ => [elementwise(op).map(|(_, element)| element), None],
    };
    bodies.into_iter().flatten()
}

/// Whether a fold's operator has anything to stop at. Then paths lead into the loop that stands in
/// for the fold, and never into the fold itself.
pub(super) fn has_places(combine: &Body) -> bool {
    let mut has_places = false;
    combine.for_each_stmt(&mut |stmt| {
        has_places |= matches!(stmt.op, Op::Probe { .. } | Op::Assert { .. } | Op::Call { .. });
    });
    has_places
}

/// The variable that holds the turn of a loop or an array operation.
pub fn index_of(op: &Op) -> Option<Var> {
    match op {
        Op::Loop { form: LoopForm::While(_), body, .. } => body.params.iter().nth_back(1).copied(),
        Op::Loop { body, .. } => body.params.last().copied(),
        _ => elementwise(op).map(|(_, element)| element.params[0]),
    }
}

/// Follows copies, conversions between integers, and reads of `0, 1, 2…` back to their source.
pub(super) fn origin(makers: &FxHashMap<Var, &Op>, mut atom: Atom) -> Atom {
    let maker = |atom: Atom| makers.get(&atom.as_var()?).copied();
    let is_iota = |array: Atom| match maker(origin(makers, array)) {
        Some(Op::Build { element, .. }) => {
            element.results.len() == 1
                && origin(makers, element.results[0]) == element.params[0].into()
        }
        _ => false,
    };
    loop {
        atom = match maker(atom) {
            Some(Op::Copy(source)) => *source,
            Some(Op::Convert(to, source)) if to.is_integer() => *source,
            Some(Op::Binary(BinaryOp::Add, zero, source)) if *zero == Atom::i64(0) => *source,
            Some(Op::Binary(BinaryOp::Mul, source, one)) if *one == Atom::i64(1) => *source,
            Some(Op::Index { array, indices }) if indices.len() == 1 && is_iota(*array) => {
                indices[0]
            }
            _ => return atom,
        };
    }
}
