//! Finds the next event, or the previous one, in the program's own order.
//!
//! It goes through a loop in strides that only count. The stride that has the event is halved until
//! one turn is left, and then it looks at that turn's statements in the same way.

use std::ops::Range;

use super::fragment::with_stack;
use super::path::{self, Path, Step};
use super::strides::Pace;
use super::watch::{Events, Watch};
use super::{Error, Replay, Result};
use crate::ir::{Op, Stmt};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Forward,
    Backward,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Found {
    At(Path),
    /// The run has no more events than this in that direction.
    Only(u64),
}

struct Search<'a> {
    replay: &'a mut Replay,
    events: Events,
    is_forward: bool,
    /// How many more events to pass.
    skip: u64,
    /// The steps taken so far. It's left at the event that is found.
    at: Path,
}

impl Replay {
    /// Passes `skip` events, from the start or the end of the run, or else from a path. That may end
    /// in an event, which then doesn't count, or in any turn of a loop or a call, which does.
    pub fn find(
        &mut self,
        watch: &Watch,
        from: &[Step],
        direction: Direction,
        skip: u64,
    ) -> Result<Found> {
        let events = Events::new(&self.program, &self.kept, watch.clone());
        let is_forward = direction == Direction::Forward;
        let mut search = Search { replay: self, events, is_forward, skip, at: Vec::new() };
        Ok(if search.body(from)? { Found::At(search.at) } else { Found::Only(skip - search.skip) })
    }

    /// The event with this number, from 0, or from the end if it's negative. It starts from the one
    /// that was found last, if that is nearer.
    pub fn visit(&mut self, watch: &Watch, number: i64) -> Result<Found> {
        let Ok(number) = u64::try_from(number) else {
            return self.find(watch, &[], Direction::Backward, number.unsigned_abs() - 1);
        };
        let found = match self.last_visit.take().filter(|last| last.0 == *watch) {
            Some((_, last, path)) if last == number => Found::At(path),
            Some((_, last, path)) if last < number => {
                match self.find(watch, &path, Direction::Forward, number - last - 1)? {
                    Found::Only(more) => Found::Only(last + 1 + more),
                    found => found,
                }
            }
            Some((_, last, path)) if last - number < number => {
                self.find(watch, &path, Direction::Backward, last - number - 1)?
            }
            _ => self.find(watch, &[], Direction::Forward, number)?,
        };
        if let Found::At(path) = &found {
            self.last_visit = Some((watch.clone(), number, path.clone()));
        }
        Ok(found)
    }
}

impl Search<'_> {
    /// Searches the body that `self.at` enters.
    fn body(&mut self, from: &[Step]) -> Result<bool> {
        let program = self.replay.program.clone();
        let stmts = &path::bodies(&program, &self.at)[self.at.len()].stmts;
        let start = from.first().map(|step| step.stmt);
        let mut positions = match start {
            Some(start) if self.is_forward => start..stmts.len(),
            Some(start) => 0..start + 1,
            None => 0..stmts.len(),
        };
        while let Some(position) =
            if self.is_forward { positions.next() } else { positions.next_back() }
        {
            let (stmt, from) = (&stmts[position], if start == Some(position) { from } else { &[] });
            if self.events.reach(stmt) && with_stack(|| self.statement(position, stmt, from))? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn statement(&mut self, position: usize, stmt: &Stmt, from: &[Step]) -> Result<bool> {
        if let Op::Branch { condition, .. } = stmt.op {
            let is_first = self.replay.operand(&self.at, position, condition)?.to_bool();
            let step = Step { stmt: position, turn: i64::from(!is_first) };
            return self.enter(step, from.strip_prefix(&[step]).unwrap_or_default());
        }
        if !self.events.is_event(stmt) {
            return self.repeated(position, stmt, from);
        }
        if !from.is_empty() {
            return Ok(false);
        }
        let happens = |b: &mut _| vec![self.events.happens(b, stmt)];
        if !self.replay.compute(&self.at, position + 1, happens)?[0].get(0).to_bool() {
            return Ok(false);
        }
        if self.skip > 0 {
            self.skip -= 1;
            return Ok(false);
        }
        self.at.push(Step { stmt: position, turn: 0 });
        Ok(true)
    }

    fn enter(&mut self, step: Step, from: &[Step]) -> Result<bool> {
        self.at.push(step);
        let is_found = self.body(from)?;
        if !is_found {
            self.at.pop();
        }
        Ok(is_found)
    }

    /// A loop, an array operation, or a call, which has one turn.
    fn repeated(&mut self, position: usize, stmt: &Stmt, from: &[Step]) -> Result<bool> {
        let end = match from.first() {
            None if !self.is_forward => self.replay.turns(&self.at, position)?,
            _ => self.replay.most_turns(&self.at, position)?,
        };
        let mut turns = 0..end;
        if let Some((&step, rest)) = from.split_first() {
            if self.replay.has_turn(&self.at, step)? && self.enter(step, rest)? {
                return Ok(true);
            }
            turns = self.beyond(turns, step.turn..step.turn.saturating_add(1));
        }
        // A step is likely to end in the very next turn, and then nothing need be counted.
        let is_near = self.skip == 0 && self.events.watch.probes.values().any(Option::is_none);
        if is_near && !turns.is_empty() && !matches!(stmt.op, Op::Call { .. }) {
            let next = self.next(&turns, 1);
            let step = Step { stmt: position, turn: next.start };
            if self.replay.has_turn(&self.at, step)? && self.enter(step, &[])? {
                return Ok(true);
            }
            turns = self.beyond(turns, next);
        }
        self.in_strides(position, turns)
    }

    fn in_strides(&mut self, position: usize, mut turns: Range<i64>) -> Result<bool> {
        let mut pace = Pace::new();
        while !turns.is_empty() {
            let stride = self.next(&turns, pace.length);
            let count = || self.replay.count(&self.at, position, stride.clone(), &self.events);
            let count = pace.time(count);
            if let Ok(None) = count {
                break;
            }
            if self.narrow(position, stride.clone(), count)? {
                return Ok(true);
            }
            turns = self.beyond(turns, stride);
        }
        Ok(false)
    }

    /// Passes these turns if their count allows that, and otherwise looks closer. Turns that fail
    /// may have the event before their failure.
    fn narrow(
        &mut self,
        position: usize,
        turns: Range<i64>,
        count: Result<Option<u64>>,
    ) -> Result<bool> {
        let failure = match count {
            Ok(count) if count.unwrap_or(0) <= self.skip => {
                self.skip -= count.unwrap_or(0);
                return Ok(false);
            }
            Ok(_) => None,
            Err(Error::Failed(failure)) => Some(failure),
            Err(error) => return Err(error),
        };
        if turns.end - turns.start == 1 {
            let is_found = self.enter(Step { stmt: position, turn: turns.start }, &[])?;
            return failure.filter(|_| !is_found).map_or(Ok(is_found), |it| Err(Error::Failed(it)));
        }
        let near = self.next(&turns, (turns.end - turns.start) / 2);
        for half in [near.clone(), self.beyond(turns, near)] {
            let count = self.replay.count(&self.at, position, half.clone(), &self.events);
            if self.narrow(position, half, count)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The first of these turns, in the direction of the search.
    fn next(&self, turns: &Range<i64>, length: i64) -> Range<i64> {
        match self.is_forward {
            true => turns.start..turns.end.min(turns.start.saturating_add(length)),
            false => turns.start.max(turns.end - length)..turns.end,
        }
    }

    fn beyond(&self, turns: Range<i64>, passed: Range<i64>) -> Range<i64> {
        match self.is_forward {
            true => turns.start.max(passed.end)..turns.end,
            false => turns.start..turns.end.min(passed.start),
        }
    }
}
