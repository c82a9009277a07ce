//! Runs some code as if it stood at a path, by putting before it only the statements that it needs.
//!
//! A map around the path is replaced by its one element, and a loop by its one turn, whose state is
//! an argument. Costly results are arguments too, computed once. The rest is computed again, so
//! that an array which the run never stores isn't stored here either.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::instrument::push_plain;
use super::memory::Key;
use super::path::{self, Step, elementwise, index_of};
use super::watch::renamed;
use super::{Error, Replay, Result};
use crate::codegen::{Compiled, compile};
use crate::ir::{Atom, Body, Builder, Op, Prim, Program, Scalar, Stmt, Value, Var, element_count};
use crate::optimise;

/// How many compiled fragments are kept.
const MOST_FRAGMENTS: usize = 256;
/// A larger map's results are computed again by each fragment that needs them.
const MOST_HELD_ELEMENTS: usize = 1 << 24;
/// A shorter array operation leaves the threads to the loops inside it.
const SHORT_LOOP: i64 = 8;

/// The end of a fragment.
pub struct Tail {
    pub builder: Builder,
    /// It may use whatever is in scope at its path.
    pub body: Body,
    /// For the body's parameters.
    pub args: Vec<Value>,
    /// Whether the maps just before it are left for it to fuse with, as the run's own folds do.
    pub fuses: bool,
}

pub fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(1 << 20, 16 << 20, work)
}

pub fn integer(number: i64) -> Value {
    Value::Scalar(Scalar::from_i64(Prim::I64, number))
}

impl Replay {
    pub(super) fn builder(&self) -> Builder {
        Builder::extending(self.library.clone())
    }

    /// Runs what `emit` makes after the first `count` statements of the body that `at` enters.
    pub(super) fn compute(
        &mut self,
        at: &[Step],
        count: usize,
        emit: impl FnOnce(&mut Builder) -> Vec<Atom>,
    ) -> Result<Vec<Value>> {
        let mut builder = self.builder();
        let body = builder.body([], |b, _| emit(b));
        let known = body.results.iter().map(|atom| atom.as_const().map(Value::Scalar));
        match known.collect() {
            Some(known) => Ok(known),
            None => self.run(at, count, Tail { builder, body, args: Vec::new(), fuses: false }),
        }
    }

    /// A statement's operand, once the checks that guard the statement have passed.
    pub(super) fn operand(&mut self, at: &[Step], position: usize, atom: Atom) -> Result<Scalar> {
        let after = path::bodies(&self.program, at)[at.len()].stmts[position].after.clone();
        Ok(self.compute(at, position, |b| vec![b.guarded(atom, &after)])?[0].get(0))
    }

    pub(super) fn run(&mut self, at: &[Step], count: usize, tail: Tail) -> Result<Vec<Value>> {
        let (fragment, args) = self.fragment(at, count, tail)?;
        // Inside an element, the run itself cuts no sum into chunks.
        let is_long = |extent: Atom| extent.as_const().is_none_or(|it| it.to_i64() >= SHORT_LOOP);
        let is_undivided = (self.statements(at).iter())
            .any(|stmt| elementwise(&stmt.op).is_some_and(|(extent, _)| is_long(extent)))
            && self.kept.regroups(&fragment.function(fragment.main).body);
        let code = self.compiled(fragment)?;
        (if is_undivided { code.run_undivided(&args) } else { code.run(&args) })
            .map_err(Error::Failed)
    }

    /// A program of its own, and its arguments.
    pub(super) fn fragment(
        &mut self,
        at: &[Step],
        count: usize,
        tail: Tail,
    ) -> Result<(Program, Vec<Value>)> {
        let program = self.program.clone();
        let bodies = path::bodies(&program, at);
        let around = |level: usize| &bodies[level].stmts[at[level].stmt].op;
        let Tail { mut builder, mut body, args, fuses } = tail;
        let mut needed: FxHashSet<Var> = body.free_vars().into_iter().collect();
        let mut inputs: Vec<(Var, Value)> = body.params.iter().copied().zip(args).collect();
        let mut prefix = Vec::new();
        for level in (0..=at.len()).rev() {
            let (outer, end) = (&at[..level], at.get(level).map_or(count, |step| step.stmt));
            let mut bound = Vec::new();
            for (position, stmt) in bodies[level].stmts[..end].iter().enumerate().rev() {
                if !stmt.results.iter().any(|var| needed.contains(var)) {
                    continue;
                }
                if self.is_held(outer, position, stmt, fuses && level == at.len())? {
                    let results = with_stack(|| self.results(outer, position, stmt))?;
                    bound.extend(stmt.results.iter().copied().zip(results));
                } else {
                    prefix.push(stmt);
                    needed.extend(needs(stmt));
                }
            }
            let op = level.checked_sub(1).map(around);
            let params = &bodies[level].params;
            bound.extend(with_stack(|| self.parameters(outer, op, params, &needed))?);
            inputs.extend(bound.into_iter().filter(|(var, _)| needed.contains(var)));
            if matches!(op, Some(Op::Call { .. })) {
                break;
            }
        }
        builder.begin();
        prefix.into_iter().rev().for_each(|stmt| push_plain(&mut builder, stmt));
        body.stmts.drain(..).for_each(|stmt| builder.push(stmt));
        let (params, args): (Vec<Var>, Vec<Value>) = inputs.into_iter().unzip();
        let body = builder.end(params, body.results);
        // A function that the path has entered is in the fragment too, with the same names.
        let body = renamed(&mut builder, &body);
        Ok((self.finish(builder, body), args))
    }

    pub(super) fn finish(&self, mut builder: Builder, main: Body) -> Program {
        builder.define(self.library.main, main);
        builder.finish(self.library.main)
    }

    /// The values of the parameters of the body that `at` enters, which belongs to `op`.
    fn parameters(
        &mut self,
        at: &[Step],
        op: Option<&Op>,
        params: &[Var],
        needed: &FxHashSet<Var>,
    ) -> Result<Vec<(Var, Value)>> {
        let (Some(op), Some((&step, outer))) = (op, at.split_last()) else {
            return Ok(params.iter().copied().zip(self.args.clone()).collect());
        };
        let index = index_of(op);
        let values = match op {
            _ if !params.iter().any(|it| needed.contains(it) && Some(*it) != index) => Vec::new(),
            Op::Call { args, .. } => self.remembered(Key::turn(outer, step), |this| {
                this.compute(outer, step.stmt, |_| args.clone())
            })?,
            _ => self.state(outer, step)?.1,
        };
        let others = params.iter().copied().zip(values).filter(|(var, _)| Some(*var) != index);
        Ok(others.chain(index.map(|index| (index, integer(step.turn)))).collect())
    }

    fn is_held(&mut self, at: &[Step], position: usize, stmt: &Stmt, fuses: bool) -> Result<bool> {
        let has = |test: fn(&Op) -> bool| {
            let mut has = false;
            stmt.for_each_stmt(&mut |inner| has |= test(&inner.op));
            has
        };
        let Op::Build { extent, shapes, .. } = &stmt.op else { return Ok(has(is_costly)) };
        if fuses || !has(|op| is_costly(op) || op.calls_library() || matches!(op, Op::Index { .. }))
        {
            return Ok(false);
        }
        let sizes = self.remembered(Key::shapes(at, position), |this| {
            this.compute(at, position, |_| [&[*extent], &shapes.concat()[..]].concat())
        })?;
        let mut sizes = sizes.iter().map(|size| size.get(0).to_i64() as usize);
        let extent = sizes.next().unwrap_or(0);
        let mut row = |shape: &Vec<Atom>| {
            element_count(&sizes.by_ref().take(shape.len()).collect::<Vec<_>>())
        };
        Ok(shapes.iter().all(|shape| row(shape).saturating_mul(extent) <= MOST_HELD_ELEMENTS))
    }

    fn results(&mut self, at: &[Step], position: usize, stmt: &Stmt) -> Result<Vec<Value>> {
        if let Op::Loop { .. } = stmt.op {
            let turn = self.most_turns(at, position)?;
            return Ok(self.state(at, Step { stmt: position, turn })?.1);
        }
        self.remembered(Key::results(at, position), |this| {
            let mut builder = this.builder();
            let body = builder.body([], |b, _| {
                push_plain(b, stmt);
                stmt.results.iter().map(|&var| var.into()).collect()
            });
            let fuses = elementwise(&stmt.op).is_some() && !matches!(stmt.op, Op::Build { .. });
            this.run(at, position, Tail { builder, body, args: Vec::new(), fuses })
        })
    }

    pub(super) fn remembered(
        &mut self,
        key: Key,
        compute: impl FnOnce(&mut Self) -> Result<Vec<Value>>,
    ) -> Result<Vec<Value>> {
        if let Some(values) = self.memory.get(&key) {
            return Ok(values);
        }
        let values = compute(self)?;
        self.memory.keep(key, values.clone());
        Ok(values)
    }

    pub(super) fn compiled(&mut self, fragment: Program) -> Result<Arc<Compiled>> {
        let code = match self.code.shift_remove(&fragment) {
            Some(code) => code,
            None => {
                let optimised = optimise(fragment.clone()).map_err(Error::Failed)?;
                Arc::new(compile(&optimised).map_err(Error::Internal)?)
            }
        };
        self.code.insert(fragment, code.clone());
        if self.code.len() > MOST_FRAGMENTS {
            self.code.shift_remove_index(0);
        }
        Ok(code)
    }
}

/// The variables that a statement uses outside its probes.
fn needs(stmt: &Stmt) -> impl Iterator<Item = Var> {
    let mut plain = stmt.clone();
    plain.strip_probes();
    plain.free_vars().into_iter()
}

fn is_costly(op: &Op) -> bool {
    let repeats =
        op.bodies().next().is_some() && !matches!(op, Op::Branch { .. } | Op::Build { .. });
    repeats || matches!(op, Op::Call { .. } | Op::Contract { .. })
}
