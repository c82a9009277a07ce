//! Finds the arrays that a loop updates and never shares. Such a one is made unique before the loop,
//! and then stays where it is, so no update inside has to look at its count.
//!
//! The array must pass from the loop's parameter to its result along a chain of updates, branches and
//! such loops. Each link is the last use of the one before, and all other uses only read.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Roots;
use crate::ir::{Atom, Body, Op, Program, Type, Var};

#[derive(Default)]
pub struct InPlace {
    /// The parameters of loops, and the results of updates and of inner loops, that are on such a chain.
    settled: FxHashSet<Var>,
}

impl InPlace {
    pub fn of(program: &Program, roots: &Roots) -> InPlace {
        let (mut chains, mut loops) = (Chains::new(roots), Vec::new());
        for function in &program.functions {
            function.body.results.iter().for_each(|&result| chains.note_taken(result));
            function.body.for_each_stmt(&mut |stmt| {
                chains.note(&stmt.op, &stmt.results);
                if let Op::Loop { body, .. } = &stmt.op {
                    loops.push(body);
                }
            });
        }
        // Inner loops come first.
        loops.into_iter().rev().for_each(|body| chains.settle(body));
        chains.found
    }

    pub fn contains(&self, var: Var) -> bool {
        self.settled.contains(&var)
    }
}

struct Chains<'a> {
    roots: &'a Roots,
    /// For each root, how many of its uses may take a reference.
    taken: FxHashMap<Var, usize>,
    /// For each copy, the array that it names.
    originals: FxHashMap<Var, Var>,
    found: InPlace,
}

/// One chain, as far as it's been followed.
#[derive(Default)]
struct Chain {
    /// For each array on it, how many links take it: one in each arm of a branch.
    links: FxHashMap<Var, usize>,
    updates: Vec<Var>,
}

impl<'a> Chains<'a> {
    fn new(roots: &'a Roots) -> Self {
        let (taken, originals, found) = Default::default();
        Chains { roots, taken, originals, found }
    }

    fn note(&mut self, op: &Op, results: &[Var]) {
        match *op {
            Op::Copy(array) if array.ty().rank() > 0 => {
                self.originals.extend(self.original(array).map(|original| (results[0], original)));
            }
            Op::Index { .. } | Op::Extent { .. } | Op::View { .. } => {}
            Op::Update { array, .. } | Op::UpdateView { array, .. } => self.note_taken(array),
            _ => op.for_each_operand(|&operand| self.note_taken(operand)),
        }
        op.bodies().flat_map(|body| &body.results).for_each(|&result| self.note_taken(result));
    }

    fn note_taken(&mut self, atom: Atom) {
        if let Some(var) = atom.as_var().filter(|var| var.ty.rank() > 0) {
            *self.taken.entry(self.roots.root(var)).or_default() += 1;
        }
    }

    fn original(&self, atom: Atom) -> Option<Var> {
        atom.as_var().map(|var| self.originals.get(&var).copied().unwrap_or(var))
    }

    fn settle(&mut self, body: &Body) {
        let arrays = body.params.iter().enumerate().filter(|it| matches!(it.1.ty, Type::Array(..)));
        for (position, &param) in arrays {
            let mut chain = Chain::default();
            if self.follow(body, param, &mut chain) == Some(position)
                && !chain.updates.is_empty()
                && chain.links.iter().all(|(array, links)| self.taken.get(array) == Some(links))
            {
                self.found.settled.extend(chain.updates.into_iter().chain([param]));
            }
        }
    }

    /// The position among a body's results at which an array ends up.
    fn follow(&self, body: &Body, mut array: Var, chain: &mut Chain) -> Option<usize> {
        loop {
            let (at, uses) = self.roots.last_use(array, body)?;
            let among = |atoms: &[Atom]| {
                atoms.iter().position(|&atom| uses == 1 && self.original(atom) == Some(array))
            };
            let stmt = body.stmts.get(at);
            if let Some(Op::Branch { then, otherwise, .. }) = stmt.map(|stmt| &stmt.op) {
                let position = self.follow(then, array, chain)?;
                (self.follow(otherwise, array, chain)? == position).then_some(())?;
                array = stmt?.results[position];
                continue;
            }
            *chain.links.entry(array).or_default() += 1;
            let Some(stmt) = stmt else { return among(&body.results) };
            array = match &stmt.op {
                Op::Update { array, .. } | Op::UpdateView { array, .. } => {
                    chain.updates.push(stmt.results[among(&[*array])?]);
                    stmt.results[0]
                }
                Op::Loop { start, body, .. } => {
                    let position =
                        among(start).filter(|&at| self.found.contains(body.params[at]))?;
                    chain.updates.push(stmt.results[position]);
                    stmt.results[position]
                }
                _ => return None,
            };
        }
    }
}
