//! Runs some turns of one loop or array operation, and counts the events in them.

use std::ops::Range;
use std::time::{Duration, Instant};

use super::fragment::{Tail, integer};
use super::instrument::{Instrument, Report, for_each};
use super::memory::Key;
use super::path::{self, Step, elementwise};
use super::watch::{Events, Watch};
use super::{Replay, Result};
use crate::ir::{Atom, BinaryOp, Body, Builder, LoopForm, Op, Prim, Stmt, Type, Value};

/// Strides grow until they take this long. A step back runs at most one of them again.
const STRIDE_TIME: Duration = Duration::from_millis(25);

/// Chooses the lengths of strides, which have no effect on any value.
pub struct Pace {
    pub length: i64,
    /// The shortest time so far, which is taken for what any stride costs.
    overhead: Duration,
}

impl Pace {
    pub fn new() -> Pace {
        Pace { length: 1, overhead: Duration::MAX }
    }

    pub fn time<T>(&mut self, stride: impl FnOnce() -> T) -> T {
        let started = Instant::now();
        let result = stride();
        let taken = started.elapsed();
        self.overhead = self.overhead.min(taken);
        if taken < STRIDE_TIME.max(4 * self.overhead) {
            self.length = self.length.saturating_mul(if taken < STRIDE_TIME / 8 { 8 } else { 2 });
        }
        result
    }
}

impl Replay {
    /// How many turns the loop or array operation at the end of a path has. For a `while` loop, that
    /// takes running it to its end.
    pub fn turns(&mut self, at: &[Step], stmt: usize) -> Result<i64> {
        match self.most_turns(at, stmt)? {
            i64::MAX => Ok(self.state(at, Step { stmt, turn: i64::MAX })?.0),
            turns => Ok(turns),
        }
    }

    /// Likewise, but `i64::MAX` for a `while` loop.
    pub fn most_turns(&mut self, at: &[Step], stmt: usize) -> Result<i64> {
        let extent = match &path::bodies(&self.program, at)[at.len()].stmts[stmt].op {
            Op::Loop { form: LoopForm::While(_), .. } => return Ok(i64::MAX),
            Op::Loop { form: LoopForm::For(count), .. } => *count,
            op => elementwise(op).map_or(Atom::i64(1), |(extent, _)| extent),
        };
        let extent = self.remembered(Key::extent(at, stmt), |this| {
            Ok(vec![Value::Scalar(this.operand(at, stmt, extent)?)])
        })?;
        Ok(extent[0].get(0).to_i64().clamp(0, i64::MAX - 1))
    }

    pub(super) fn has_turn(&mut self, at: &[Step], step: Step) -> Result<bool> {
        let program = self.program.clone();
        Ok(match &path::bodies(&program, at)[at.len()].stmts[step.stmt].op {
            _ if step.turn < 0 => false,
            Op::Branch { condition, .. } => {
                step.turn == i64::from(!self.operand(at, step.stmt, *condition)?.to_bool())
            }
            op @ Op::Loop { form: LoopForm::While(_), .. } => goes_on(op, &self.state(at, step)?.1),
            _ => step.turn < self.most_turns(at, step.stmt)?,
        })
    }

    /// A turn of a loop and the state that it starts from: this turn, or the end if that comes first.
    pub(super) fn state(&mut self, at: &[Step], step: Step) -> Result<(i64, Vec<Value>)> {
        let program = self.program.clone();
        let stmt = &path::bodies(&program, at)[at.len()].stmts[step.stmt];
        let mut pace = Pace::new();
        let mut nothing = None;
        loop {
            let (turn, state) = match (self.memory.nearest(at, step), &stmt.op) {
                (Some(nearest), _) => nearest,
                (None, Op::Loop { start, .. }) => {
                    let guarded = |b: &mut Builder| {
                        start.iter().map(|&atom| b.guarded(atom, &stmt.after)).collect()
                    };
                    let first = Key::turn(at, Step { turn: 0, ..step });
                    (0, self.remembered(first, |this| this.compute(at, step.stmt, guarded))?)
                }
                (None, _) => (step.turn, Vec::new()),
            };
            if turn == step.turn || !goes_on(&stmt.op, &state) {
                return Ok((turn, state));
            }
            let events =
                nothing.get_or_insert_with(|| Events::new(&program, &self.kept, Watch::default()));
            let turns = turn..step.turn.min(turn.saturating_add(pace.length));
            pace.time(|| self.advance(at, step.stmt, turns, state, events))?;
        }
    }

    /// How many events these turns have, or nothing if the loop has ended before them.
    pub(super) fn count(
        &mut self,
        at: &[Step],
        stmt: usize,
        turns: Range<i64>,
        events: &Events,
    ) -> Result<Option<u64>> {
        let program = self.program.clone();
        let op = &path::bodies(&program, at)[at.len()].stmts[stmt].op;
        let Op::Loop { .. } = op else {
            return self.advance(at, stmt, turns, Vec::new(), events).map(Some);
        };
        let (_, state) = self.state(at, Step { stmt, turn: turns.start })?;
        if !goes_on(op, &state) {
            return Ok(None);
        }
        // Computing the state runs every check that matters, and a failure ends the stride.
        let failures = events.watch.failures && self.kept.has_probes;
        let events = Events::new(&program, &self.kept, Watch { failures, ..events.watch.clone() });
        self.advance(at, stmt, turns, state, &events).map(Some)
    }

    /// Counts from a loop's state before these turns, and keeps the one after them.
    fn advance(
        &mut self,
        at: &[Step],
        position: usize,
        turns: Range<i64>,
        state: Vec<Value>,
        events: &Events,
    ) -> Result<u64> {
        let program = self.program.clone();
        let stmt = &path::bodies(&program, at)[at.len()].stmts[position];
        let args = [vec![integer(turns.start), integer(turns.end)], state].concat();
        let mut builder = self.builder();
        let body = builder.body(args.iter().map(Value::ty), |b, params| {
            b.site = stmt.site.clone();
            let zero = b.zeros(Prim::I64, &[Atom::i64(1)]);
            let counter = b.value(Op::Open(zero));
            let mut results = stride(b, Instrument::new(&program, events), stmt, params, counter);
            let total = b.value(Op::Close(counter));
            results.push(b.index(total, &[Atom::i64(0)]));
            results
        });
        let mut results = self.run(at, position, Tail { builder, body, args, fuses: false })?;
        let count = results.pop().map_or(0, |count| count.get(0).bits());
        if let Op::Loop { form, .. } = &stmt.op {
            let turn = match form {
                LoopForm::For(_) => turns.end,
                LoopForm::While(_) => results[results.len() - 2].get(0).to_i64(),
            };
            self.memory.keep(Key::turn(at, Step { stmt: position, turn }), results);
        }
        Ok(count)
    }
}

/// Takes the first turn, the end and a loop's state. Gives its next state.
fn stride(
    b: &mut Builder,
    mut instrument: Instrument<'_>,
    stmt: &Stmt,
    params: &[Atom],
    counter: Atom,
) -> Vec<Atom> {
    let (first, end, start) = (params[0], params[1], params[2..].to_vec());
    let (length, report) = (b.sub(end, first), Report::Count(counter));
    let shifted = |b: &mut Builder, mut body: Body| {
        let (turn, index) = (b.fresh(Type::I64), body.params.pop());
        let op = Op::Binary(BinaryOp::Add, first, turn.into());
        let (results, site) = (index.into_iter().collect(), stmt.site.clone());
        body.stmts.insert(0, Stmt { results, op, after: Vec::new(), site });
        body.params.push(turn);
        body
    };
    let op = match (&stmt.op, elementwise(&stmt.op)) {
        (Op::Loop { form: LoopForm::For(_), body, .. }, _) => {
            let body = instrument.turn(b, body, report);
            Op::Loop { start, form: LoopForm::For(length), body: shifted(b, body) }
        }
        (Op::Loop { body, .. }, _) => {
            let condition = b.body(body.result_types(), |b, state| {
                let is_early = b.binary(BinaryOp::Lt, state[state.len() - 2], end);
                vec![b.all([is_early, state[state.len() - 1]])]
            });
            let body = instrument.turn(b, body, report);
            Op::Loop { start, form: LoopForm::While(condition), body }
        }
        (_, Some((_, element))) => {
            let element = instrument.body(b, element, report);
            for_each(length, shifted(b, element))
        }
        (_, None) => {
            instrument.statement(b, stmt, report);
            return Vec::new();
        }
    };
    b.emit_after(op, &stmt.after)
}

fn goes_on(op: &Op, state: &[Value]) -> bool {
    !matches!(op, Op::Loop { form: LoopForm::While(_), .. })
        || state.last().is_some_and(|flag| flag.get(0).to_bool())
}
