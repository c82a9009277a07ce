//! A debugger's motions. Each is a search from one path to the next, so none needs any history.

use analysis::Span;
use compiler::ir::Op;
use compiler::replay::{Direction, Expression, Found, Path, Step, Watch};
use itertools::Itertools;

use super::{Result, Run};
use crate::request::{Data, Error, FIRST_MARK, Mark, MarkKind, ProbeKind};

#[derive(Clone, Copy, PartialEq)]
pub enum Motion {
    Continue,
    ReverseContinue,
    In,
    Over,
    Out,
    Back,
    /// To another turn of the loop at this level of the path.
    Turn {
        level: usize,
        index: i64,
    },
}

#[derive(Default)]
pub struct Stops {
    pub breakpoints: Vec<Breakpoint>,
    pub failures: bool,
    pub nans: bool,
}

pub struct Breakpoint {
    /// It's at the first step that starts here, or else the next in the same definition.
    pub span: Span,
    pub condition: Option<String>,
    pub hits: Option<Hits>,
    /// Whether it's only passed, and never stopped at.
    pub is_log: bool,
}

/// Visits that meet the condition, counted from 1 at the start of the run.
#[derive(Clone, Copy)]
pub enum Hits {
    Exactly(u64),
    AtLeast(u64),
}

pub enum Arrival {
    At(Path, Reason),
    /// The run's end, or its failure.
    End,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reason {
    /// The run's first step.
    Entry,
    Step,
    Breakpoint(usize),
    /// The program's own.
    Break,
    Failure,
    Nan,
}

/// What is met on the way forward.
pub enum Passed {
    Log(usize),
    Trace { span: Span, tag: String, value: Data },
}

/// A breakpoint among the marks.
struct Placed {
    number: usize,
    watch: Watch,
    /// It stops nowhere before this.
    earliest: Path,
}

/// The visit that a hit count names, and the number of its breakpoint.
type Counted = (Path, usize);

impl Run<'_> {
    /// The step that a breakpoint is at, if the run has one there. Of those on its line, that is the
    /// first which knows the names in its condition.
    pub fn place(&mut self, breakpoint: &Breakpoint) -> Result<Option<Span>> {
        Ok(self.marks_of(breakpoint)?.map(|(span, _)| span))
    }

    fn marks_of(&mut self, breakpoint: &Breakpoint) -> Result<Option<(Span, Watch)>> {
        let Span { file, range } = breakpoint.span;
        let later = self.steps().filter_map(|(key, mark)| {
            let frame = mark.frames.first().filter(|frame| frame.at.file == file)?;
            let is_later = frame.at.range.start() >= range.start();
            (is_later && frame.whole.range.intersect(range).is_some()).then_some((frame.at, key))
        });
        let later = later.sorted_by_key(|(at, _)| (at.range.start(), !u32::from(at.range.end())));
        let mut complaint = None;
        for (at, keys) in &later.chunk_by(|&(at, _)| at) {
            if complaint.is_some() && at.range.start() > range.end() {
                break;
            }
            let text = breakpoint.condition.as_ref();
            let probes = keys
                .map(|(_, key)| Ok((key, text.map(|text| self.condition(key, text)).transpose()?)));
            match probes.collect::<Result<_>>() {
                Ok(probes) => return Ok(Some((at, Watch { probes, ..Watch::default() }))),
                Err(error) => complaint = complaint.or(Some(error)),
            }
        }
        complaint.map_or(Ok(None), Err)
    }

    fn steps(&self) -> impl Iterator<Item = (u32, &Mark)> {
        self.keyed_marks().filter(|(_, mark)| matches!(mark.kind, MarkKind::Step))
    }

    /// An empty path is the start of the run. Traces up to `traced` have been told of already.
    pub fn travel(
        &mut self,
        (from, traced): (&[Step], &[Step]),
        motion: Motion,
        stops: &Stops,
        tell: &mut dyn FnMut(&mut Self, &[Step], Passed),
    ) -> Result<Arrival> {
        let is_back = matches!(motion, Motion::Back | Motion::ReverseContinue);
        let direction = if is_back { Direction::Backward } else { Direction::Forward };
        let is_beyond = |a: &[Step], b: &[Step]| if is_back { a < b } else { a > b };
        let deepest = match motion {
            Motion::Turn { level, index } => return self.turn(from, level, index),
            _ if is_back && from.is_empty() => return self.entry(),
            _ if !is_back && self.is_check(from) => return Ok(Arrival::End),
            Motion::Continue | Motion::ReverseContinue => 0,
            Motion::Over | Motion::Back if !from.is_empty() => self.depth(from),
            Motion::Out => self.depth(from).saturating_sub(1),
            _ => usize::MAX,
        };
        let (placed, counted) = self.placed(stops, deepest == 0)?;
        let counted = counted.into_iter().filter(|(path, _)| is_beyond(path, from));
        let counted = counted.reduce(|a, b| if is_beyond(&a.0, &b.0) { b } else { a });
        let watch = self.watch(stops, &placed, deepest, is_back);

        let mut at = from.to_vec();
        loop {
            let found = self.replaying(|replay| replay.find(&watch, &at, direction, 0));
            let is_sooner =
                |path: &[Step]| matches!(&found, Ok(Found::At(it)) if is_beyond(path, it));
            if let Some((path, number)) = counted.as_ref().filter(|it| !is_sooner(&it.0)) {
                return Ok(Arrival::At(path.clone(), Reason::Breakpoint(*number)));
            }
            at = match found? {
                Found::At(path) => path,
                Found::Only(_) if is_back => return self.entry(),
                Found::Only(_) => return Ok(Arrival::End),
            };
            let Some(key) = self.key_at(&at) else {
                let reason = if self.is_check(&at) { Reason::Failure } else { Reason::Nan };
                return Ok(Arrival::At(at, reason));
            };
            let mut reason = None;
            for it in placed.iter().filter(|it| at >= it.earliest) {
                let Some(condition) = it.watch.probes.get(&key) else { continue };
                match (self.holds(&at, condition.as_ref())?, stops.breakpoints[it.number].is_log) {
                    (true, false) => reason = Some(Reason::Breakpoint(it.number)),
                    (true, true) if !is_back => tell(self, &at, Passed::Log(it.number)),
                    _ => {}
                }
            }
            match self.mark(key).map(|mark| (&mark.kind, mark.depth)) {
                None if at[..] > *traced => {
                    let trace = self.trace(&at, key)?;
                    tell(self, &at, trace);
                }
                Some((MarkKind::Break, _)) => reason = Some(Reason::Break),
                Some((_, depth)) if depth <= deepest && reason.is_none() => {
                    match self.depth(&at) <= deepest {
                        true => reason = Some(Reason::Step),
                        false => at = self.past_call(at, is_back),
                    }
                }
                _ => {}
            }
            if let Some(reason) = reason {
                return Ok(Arrival::At(at, reason));
            }
        }
    }

    /// The breakpoints to watch, and the visits that their hit counts name. A step leaves those out, as
    /// counting may take a whole run. One that can't be placed has been complained of already.
    fn placed(&mut self, stops: &Stops, counts: bool) -> Result<(Vec<Placed>, Vec<Counted>)> {
        let (mut placed, mut counted) = (Vec::new(), Vec::new());
        for (number, breakpoint) in stops.breakpoints.iter().enumerate() {
            let Ok(Some((_, watch))) = self.marks_of(breakpoint) else { continue };
            let Some(hits @ (Hits::Exactly(count) | Hits::AtLeast(count))) = breakpoint.hits else {
                placed.push(Placed { number, watch, earliest: Path::new() });
                continue;
            };
            let visit = i64::try_from(count.saturating_sub(1)).unwrap_or(i64::MAX);
            if counts && let Ok(Found::At(earliest)) = self.replay.visit(&watch, visit) {
                if !breakpoint.is_log {
                    counted.push((earliest.clone(), number));
                }
                if let Hits::AtLeast(_) = hits {
                    placed.push(Placed { number, watch, earliest });
                }
            }
        }
        Ok((placed, counted))
    }

    fn watch(&self, stops: &Stops, placed: &[Placed], deepest: usize, is_back: bool) -> Watch {
        let mut watch = Watch { failures: stops.failures, nans: stops.nans, ..Watch::default() };
        for (&key, condition) in placed.iter().flat_map(|it| &it.watch.probes) {
            watch.probes.entry(key).and_modify(|it| *it = None).or_insert(condition.clone());
        }
        let marks = self.keyed_marks().filter(|(_, mark)| match mark.kind {
            MarkKind::Step => mark.depth <= deepest,
            ref kind => matches!(kind, MarkKind::Break),
        });
        let traces =
            (0..).zip(&self.probes).filter(|(_, it)| it.0.kind == ProbeKind::Trace && !is_back);
        watch
            .probes
            .extend(marks.map(|it| it.0).chain(traces.map(|it| it.0)).map(|key| (key, None)));
        watch
    }

    fn holds(&mut self, path: &[Step], condition: Option<&Expression>) -> Result<bool> {
        let Some(condition) = condition else { return Ok(true) };
        Ok(self.replaying(|replay| replay.evaluate(path, condition))?[0].get(0).to_bool())
    }

    fn trace(&mut self, path: &[Step], key: u32) -> Result<Passed> {
        let leaves = self.replaying(|replay| replay.values(path, &replay.shown(path)))?;
        let (probe, layout) = self.probes[key as usize].clone();
        Ok(Passed::Trace { span: probe.span, tag: probe.name, value: Data { layout, leaves } })
    }

    fn entry(&mut self) -> Result<Arrival> {
        Ok(self.next_step(&[])?.map_or(Arrival::End, |path| Arrival::At(path, Reason::Entry)))
    }

    fn next_step(&mut self, from: &[Step]) -> Result<Option<Path>> {
        let watch =
            Watch { probes: self.steps().map(|it| (it.0, None)).collect(), ..Watch::default() };
        Ok(match self.replaying(|replay| replay.find(&watch, from, Direction::Forward, 0))? {
            Found::At(path) => Some(path),
            Found::Only(_) => None,
        })
    }

    /// The same step in another turn or, if that turn doesn't take it, its first.
    fn turn(&mut self, from: &[Step], level: usize, index: i64) -> Result<Arrival> {
        let mut path = from.to_vec();
        let step = path.get_mut(level).ok_or_else(|| Error::Internal("no such loop".into()))?;
        step.turn = index;
        if self.key_at(from).is_some() && self.reaches(&path)? {
            return Ok(Arrival::At(path, Reason::Step));
        }
        match self.next_step(&path[..=level])?.filter(|it| it.starts_with(&path[..=level])) {
            Some(first) => Ok(Arrival::At(first, Reason::Step)),
            None => Err(self.refusal(format!("this loop has no iteration {index}"))),
        }
    }

    fn is_check(&self, path: &[Step]) -> bool {
        self.replay.statements(path).last().is_some_and(|it| matches!(it.op, Op::Assert { .. }))
    }

    fn depth(&self, path: &[Step]) -> usize {
        let marks = self.replay.last_probes(path, FIRST_MARK).into_iter().flatten();
        marks.filter_map(|it| Some(self.mark(self.key_at(&it)?)?.depth)).sum()
    }

    /// Where to go on from, so as to leave the innermost call of a recursive function.
    fn past_call(&self, mut path: Path, is_back: bool) -> Path {
        let statements = self.replay.statements(&path);
        if let Some(level) = statements.iter().rposition(|it| matches!(it.op, Op::Call { .. })) {
            path.truncate(level + 1);
            path[level].turn = if is_back { -1 } else { 1 };
        }
        path
    }
}
