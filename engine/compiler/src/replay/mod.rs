//! Any moment of a run, by running again.
//!
//! Programs are pure, so a moment is a [`Path`]: the calls, branches and turns of loops that lead to
//! a statement. A [`Replay`] takes a program as it was lowered, whose probes mark the places of
//! interest, and never runs it whole. It compiles fragments of it: a stride of one loop's turns that
//! counts what is watched, or just enough to compute some values at a path. Those go through the
//! ordinary pipeline, so they have lanes and threads.

mod cause;
mod collect;
mod fragment;
mod instrument;
mod memory;
mod path;
mod prepare;
mod search;
mod stack;
mod strides;
#[cfg(test)]
mod tests;
mod unsound;
mod watch;

use std::sync::Arc;

pub use collect::{Collected, MOST_NUMBERS, Visits};
use indexmap::IndexMap;
use memory::Memory;
pub use path::{Path, Step, index_of};
use rustc_hash::FxBuildHasher;
pub use search::{Direction, Found};
pub use stack::Stack;
use watch::Kept;
pub use watch::{Expression, Watch};

use crate::codegen::Compiled;
use crate::ir::{Atom, Body, Failure, Op, Program, Stmt, Value};

#[derive(Debug)]
pub enum Error {
    Failed(Failure),
    /// Skald is at fault.
    Internal(String),
}

pub type Result<T> = std::result::Result<T, Error>;

/// One run of a program, with what has been compiled and computed for it so far.
pub struct Replay {
    /// As it was given.
    source: Program,
    args: Vec<Value>,
    /// [Prepared](prepare), and so what paths refer to.
    program: Arc<Program>,
    /// Its functions without their probes, and without `main`. Each fragment extends this.
    library: Program,
    kept: Arc<Kept>,
    /// By fragment. The one used longest ago is first.
    code: IndexMap<Program, Arc<Compiled>, FxBuildHasher>,
    memory: Memory,
    /// The visit that was last asked for by its number.
    last_visit: Option<(Watch, u64, Path)>,
}

impl Replay {
    /// The probes from `first_mark` on are marks, which the plain run lacks. The program has no
    /// accumulators.
    pub fn new(source: Program, args: Vec<Value>, first_mark: u32) -> Replay {
        let kept = Arc::new(Kept::of(&source, first_mark));
        let program = prepare::prepare(source.clone());
        let mut library = program.clone().without_probes();
        library.functions[library.main.0 as usize].body = Body::default();
        let (code, memory) = Default::default();
        let program = Arc::new(program);
        Replay { source, args, program, library, kept, code, memory, last_visit: None }
    }

    pub fn is_of(&self, source: &Program, args: &[Value]) -> bool {
        self.source == *source && self.args == args
    }

    /// The statement at each step of a path.
    pub fn statements(&self, path: &[Step]) -> Vec<&Stmt> {
        let bodies = path::bodies(&self.program, &path[..path.len().saturating_sub(1)]);
        bodies.into_iter().zip(path).map(|(body, step)| &body.stmts[step.stmt]).collect()
    }

    /// For each function that is under way at a path, outermost first, the last probe from `first_key`
    /// on that it has passed, outside the loops and branches that it has left.
    pub fn last_probes(&self, path: &[Step], first_key: u32) -> Vec<Option<Path>> {
        let mut probes = vec![None];
        let bodies = path::bodies(&self.program, &path[..path.len().saturating_sub(1)]);
        for (level, (body, step)) in bodies.into_iter().zip(path).enumerate() {
            let is_probe = |it: &Stmt| matches!(it.op, Op::Probe { key, .. } if key >= first_key);
            if let Some(stmt) = body.stmts[..=step.stmt].iter().rposition(is_probe) {
                probes.pop();
                probes.push(Some([&path[..level], &[Step { stmt, turn: 0 }]].concat()));
            }
            if matches!(body.stmts[step.stmt].op, Op::Call { .. }) {
                probes.push(None);
            }
        }
        probes
    }

    /// For atoms that are in scope at a path, what each is a mere copy of. That shows which of them
    /// hold a loop's index, be it converted or read from an array of the indices.
    pub fn origins(&self, path: &[Step], atoms: &[Atom]) -> Vec<Atom> {
        let mut makers = rustc_hash::FxHashMap::default();
        let bodies = path::bodies(&self.program, path::split(path).0);
        for stmt in bodies.into_iter().flat_map(|body| &body.stmts) {
            let own = path::elementwise(&stmt.op).into_iter().flat_map(|it| &it.1.stmts);
            makers.extend(own.chain([stmt]).filter_map(|it| Some((*it.results.first()?, &it.op))));
        }
        atoms.iter().map(|&atom| path::origin(&makers, atom)).collect()
    }

    /// Whether the run comes by this path, to a statement that has nothing inside it. Every other
    /// method takes that on trust.
    pub fn reaches(&mut self, path: &[Step]) -> Result<bool> {
        let program = self.program.clone();
        let mut body = &program.function(program.main).body;
        for (level, step) in path.iter().enumerate() {
            let Some(stmt) = body.stmts.get(step.stmt) else { break };
            match path::inner(&program, &stmt.op, step.turn) {
                None => return Ok(level + 1 == path.len()),
                Some(inner) if self.has_turn(&path[..level], *step)? => body = inner,
                Some(_) => break,
            }
        }
        Ok(false)
    }

    /// Takes atoms that are in scope once the statement at `path` has run.
    pub fn values(&mut self, path: &[Step], atoms: &[Atom]) -> Result<Vec<Value>> {
        let (at, stmt) = path::split(path);
        self.compute(at, stmt + 1, |_| atoms.to_vec())
    }

    /// Likewise, but it makes no array that the run itself may never have stored.
    pub fn shapes(&mut self, path: &[Step], atoms: &[Atom]) -> Result<Vec<Vec<usize>>> {
        let (at, stmt) = path::split(path);
        let extents =
            self.compute(at, stmt + 1, |b| atoms.iter().flat_map(|&it| b.shape(it)).collect())?;
        let mut extents = extents.iter().map(|extent| extent.get(0).to_i64() as usize);
        Ok(atoms.iter().map(|it| extents.by_ref().take(it.ty().rank()).collect()).collect())
    }

    /// The value of an expression at the probe that a path ends in.
    pub fn evaluate(&mut self, path: &[Step], expression: &Expression) -> Result<Vec<Value>> {
        let ((at, stmt), shown) = (path::split(path), self.shown(path));
        self.compute(at, stmt, |b| expression.emit(b, &shown))
    }

    /// The values of the probe that a path ends in.
    pub fn shown(&self, path: &[Step]) -> Vec<Atom> {
        self.statements(path).last().map(|stmt| stmt.op.operands().to_vec()).unwrap_or_default()
    }

    /// The failure of the check that a path ends in, with the calls on the path.
    pub fn failure(&mut self, path: &[Step]) -> Result<Option<Failure>> {
        let (at, stmt) = path::split(path);
        let statements = self.statements(path);
        let proofs = statements[at.len()].results.clone();
        let calls = statements.iter().rev().filter(|it| matches!(it.op, Op::Call { .. }));
        let calls: Vec<_> = calls.flat_map(|call| call.site.locations()).collect();
        match self.compute(at, stmt + 1, |b| vec![b.guarded(Atom::bool(true), &proofs)]) {
            Ok(_) => Ok(None),
            Err(Error::Failed(mut failure)) => {
                failure.stack.extend(calls);
                Ok(Some(failure))
            }
            Err(error) => Err(error),
        }
    }
}
