//! Follows arrays' buffers from name to name, to find those that no tape may hold.
//!
//! A reference on a tape makes the next update copy the array. That is affordable once for each
//! array that is made, but not in every step of a loop or a recursion that hands one array on.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::Marks;
use crate::differentiate::reverse::rewind;
use crate::differentiate::{atoms, has_axes};
use crate::ir::{Atom, Body, FunctionId, Graph, Op, Stmt, Var};

pub struct Buffers {
    volatile: FxHashSet<Var>,
    handed_on: FxHashSet<Var>,
    rewound: FxHashSet<Var>,
}

/// How a buffer gets from one name to another.
#[derive(Clone, Copy, PartialEq)]
enum Link {
    /// Both are in use at once.
    View,
    Update,
    /// Out of a loop or a function, or into a loop's next step.
    Exit,
}

#[derive(Default)]
struct Survey {
    /// From each name to those that it may have its buffer from.
    sources: Graph,
    /// The other way, as far as the same step or call.
    successors: Graph,
    views: Graph,
    /// The arrays that come from an earlier step or another call.
    inherited: Vec<Var>,
    updated: Vec<Var>,
    /// The arrays that go to a later step or to the caller.
    passed: Vec<Var>,
}

impl Buffers {
    pub fn new(operand: &Body, callees: &IndexMap<FunctionId, Body>, marks: &Marks) -> Buffers {
        let mut survey = Survey::default();
        operand.for_each_stmt(&mut |stmt| survey.stmt(stmt, callees));
        for body in callees.values() {
            survey.inherited.extend(arrays(&atoms(&body.params)));
            survey.passed.extend(arrays(&body.results));
            body.for_each_stmt(&mut |stmt| {
                survey.stmt(stmt, callees);
                if let Op::Call { .. } = stmt.op {
                    survey.inherited.extend(arrays(&atoms(&stmt.results)));
                }
            });
        }
        let updated = survey.sources.reach(survey.updated.iter().copied());
        let inherited = survey.successors.reach(survey.inherited);
        let volatile = survey.views.reach(updated.intersection(&inherited).copied());
        let mut rewound = FxHashSet::default();
        for function in callees.values().chain([operand]) {
            function.for_each_stmt(&mut |stmt| {
                let Op::Loop { body, .. } = &stmt.op else { return };
                let is_checkpointed = body.params.iter().any(|it| marks.checkpoints.contains(it));
                // The backward loop starts from a copy of the result.
                let fields = stmt.results.iter().positions(|result| {
                    has_axes(result.ty) && !volatile.contains(result) && !is_checkpointed
                });
                let fields = fields.filter(|&field| rewind::suits(body, field));
                rewound.extend(fields.map(|field| body.params[field]));
            });
        }
        Buffers {
            volatile: &volatile - &rewound,
            rewound,
            handed_on: survey.sources.reach(survey.updated.into_iter().chain(survey.passed)),
        }
    }

    /// Whether its buffer may be one that is updated in place again and again.
    pub fn is_volatile(&self, array: Var) -> bool {
        self.volatile.contains(&array)
    }

    /// Whether it's a loop's state that the backward loop will have too, by undoing its updates.
    pub fn is_rewound(&self, array: Var) -> bool {
        self.rewound.contains(&array)
    }

    /// Whether it may be updated, carried to a loop's next step, or given back by a function.
    pub fn is_handed_on(&self, array: Var) -> bool {
        self.handed_on.contains(&array)
    }
}

impl Survey {
    fn link(&mut self, from: &[Atom], to: &[Var], link: Link) {
        for (from, &to) in from.iter().zip(to).filter(|(_, to)| has_axes(to.ty)) {
            let Atom::Var(from) = *from else { continue };
            self.sources.link(to, from);
            match link {
                Link::View => self.views.link(from, to),
                Link::Update => self.updated.push(from),
                Link::Exit => continue,
            }
            self.successors.link(from, to);
        }
    }

    fn stmt(&mut self, stmt: &Stmt, callees: &IndexMap<FunctionId, Body>) {
        let results = &stmt.results[..];
        match &stmt.op {
            Op::Copy(array) | Op::Opaque(array) | Op::Flatten(array) => {
                self.link(&[*array], results, Link::View)
            }
            Op::Index { array, .. } | Op::View { array, .. } => {
                self.link(&[*array], results, Link::View)
            }
            Op::Update { array, .. }
            | Op::UpdateView { array, .. }
            | Op::Open(array)
            | Op::Close(array) => self.link(&[*array], results, Link::Update),
            Op::Scatter { targets, .. } => self.link(targets, results, Link::Update),
            Op::Branch { .. } => {
                stmt.op.bodies().for_each(|arm| self.link(&arm.results, results, Link::View))
            }
            Op::Custom { function, at, saved, .. } => {
                self.link(at, &function.params, Link::View);
                self.link(&function.results[*saved..], results, Link::View);
            }
            Op::Loop { start, body, .. } | Op::Reduce { start, combine: body, .. } => {
                self.state(start, body, results)
            }
            Op::Call { function, args } => self.call(args, callees.get(function), results),
            _ => {}
        }
    }

    fn state(&mut self, start: &[Atom], step: &Body, results: &[Var]) {
        let state = &step.params[..start.len()];
        self.link(start, state, Link::View);
        self.link(&step.results, state, Link::Exit);
        self.link(&atoms(state), results, Link::Exit);
        self.inherited.extend(arrays(&atoms(state)));
        self.passed.extend(arrays(&step.results));
        self.succeed(start, results);
    }

    /// A function that isn't differentiated may update any argument.
    fn call(&mut self, args: &[Atom], callee: Option<&Body>, results: &[Var]) {
        match callee {
            Some(callee) => {
                self.link(args, &callee.params, Link::View);
                self.link(&callee.results, results, Link::Exit);
            }
            None if results.iter().any(|result| has_axes(result.ty)) => {
                self.updated.extend(arrays(args))
            }
            None => {}
        }
        self.succeed(args, results);
    }

    /// Any result may be one of the arrays that went in, if it has the same elements.
    fn succeed(&mut self, inputs: &[Atom], results: &[Var]) {
        for input in arrays(inputs) {
            let alike = results
                .iter()
                .filter(|result| has_axes(result.ty) && result.ty.prim() == input.ty.prim());
            alike.for_each(|&result| self.successors.link(input, result));
        }
    }
}

fn arrays(atoms: &[Atom]) -> Vec<Var> {
    atoms.iter().filter_map(|atom| atom.as_var()).filter(|var| has_axes(var.ty)).collect()
}
