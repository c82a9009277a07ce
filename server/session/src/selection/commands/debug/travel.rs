//! From one stop to the next: the breakpoints, what is logged on the way, and the stack on arrival.

use std::sync::LazyLock;

use analysis::{Db, Language, Span};
use engine::{Arrival, Error, Hits, Passed, Reason, Request, Run, Step};
use regex_lite::{Captures, Regex};

use super::{frames, message, open};
use crate::dependencies::Event;
use crate::printing::Printed;
use crate::protocol::{
    Answer, Breakpoint, DebugOutcome, Debugging, FrameLoop, Motion, Position, Reply, StackFrame,
    Stop, StopReason, Stops,
};
use crate::selection::Invocation;
use crate::selection::invocation::LONGEST_TEXT;
use crate::verdicts;

pub(super) fn travel(
    cx: &mut Invocation<'_>,
    request: &Request,
    ends: (&[Step], &[Step]),
    motion: Motion,
    stops: &Stops,
) -> Reply<Debugging> {
    let (db, language, send) = (cx.db, cx.language(), cx.surroundings.send);
    let usable = stops.breakpoints.iter().enumerate();
    let (numbers, breakpoints): (Vec<usize>, _) = usable
        .filter_map(|(number, it)| Some((number, breakpoint(db, language, it).ok()?)))
        .unzip();
    let watched = engine::Stops { breakpoints, failures: stops.failures, nans: stops.nans };
    let mut tell = |run: &mut Run<'_>, at: &[Step], passed| {
        let (line, is_trace) = match passed {
            Passed::Log(number) => {
                let template = stops.breakpoints[numbers[number]].log.as_deref();
                (filled_in(run, language, at, template.unwrap_or_default()), false)
            }
            Passed::Trace { tag, value, .. } => {
                let tag = if tag.is_empty() { "trace" } else { &tag };
                (format!("{tag}: {}", Printed { language, data: &value }.start(LONGEST_TEXT)), true)
            }
        };
        send(Event::Output { line, traced: is_trace.then(|| position(at)) });
    };
    let mut run = open(cx.engine, db, request, ends.0)?;
    let (at, reason) = match run.travel(ends, motion.into(), &watched, &mut tell) {
        Ok(Arrival::At(at, reason)) => (at, reason),
        Ok(Arrival::End) => return end(cx, request, None),
        Err(error @ Error::Failed { .. }) => return end(cx, request, Some(error)),
        Err(error) => return Err(error.into()),
    };
    let moment = run.moment(&at)?;
    let reason = match reason {
        Reason::Entry => StopReason::Entry,
        Reason::Step => StopReason::Step,
        Reason::Breakpoint(number) => StopReason::Breakpoint(Some(numbers[number])),
        Reason::Break => StopReason::Breakpoint(None),
        Reason::Failure => {
            StopReason::Failure(run.failure(&moment)?.as_ref().map(message).unwrap_or_default())
        }
        Reason::Nan => {
            let (operation, operands, result) = run.operation(&at)?;
            StopReason::Nan(format!("{} gives {result}", verdicts::applied(operation, &operands)))
        }
    };
    let frames = frames(moment, cx.span.file).map(|frame| described(cx, frame)).collect();
    let stop = Stop { at: position(&at), reason, frames };
    Ok(Answer::default().with(Debugging { outcome: DebugOutcome::Stopped(stop) }))
}

/// The plain run's answer. If that succeeds though the search failed, the fault is a condition's.
fn end(cx: &mut Invocation<'_>, request: &Request, failure: Option<Error>) -> Reply<Debugging> {
    let answer = match (cx.engine.evaluate(cx.db, request), failure) {
        (Ok(_), Some(error)) => return Err(error.into()),
        (Ok(data), None) => {
            Answer::saying(Printed { language: cx.language(), data: &data }.start(LONGEST_TEXT))
        }
        (Err(error), _) => {
            let error = cx.first_failure(request, error);
            cx.failed(error)
        }
    };
    Ok(answer.with(Debugging { outcome: DebugOutcome::Ended }))
}

fn described(cx: &Invocation<'_>, frame: engine::StackFrame) -> StackFrame {
    let location = cx.location(frame.at);
    let name = frame.title(if location.is_some() { "program" } else { "expression" });
    let each = frame.turns.into_iter().zip(1..).map(|(turn, number)| FrameLoop {
        name: turn.name.unwrap_or_else(|| {
            format!("{} {number}", if turn.is_element { "map" } else { "loop" })
        }),
        index: turn.index,
        count: turn.count,
        level: turn.level,
    });
    StackFrame { name, location, loops: each.collect() }
}

pub(super) fn place(
    run: &mut Run<'_>,
    db: &dyn Db,
    language: Language,
    it: &Breakpoint,
) -> Result<Span, String> {
    let span = run.place(&breakpoint(db, language, it)?).map_err(|error| message(&error))?;
    span.ok_or_else(|| "this run has no step here".into())
}

fn breakpoint(
    db: &dyn Db,
    language: Language,
    it: &Breakpoint,
) -> Result<engine::Breakpoint, String> {
    let hits = |text: &str| {
        let (number, hits): (_, fn(u64) -> Hits) = match text.strip_prefix(">=") {
            Some(number) => (number, Hits::AtLeast),
            None if text.starts_with('>') => (&text[1..], |it| Hits::AtLeast(it.saturating_add(1))),
            None => (text.trim_start_matches('='), Hits::Exactly),
        };
        number
            .trim()
            .parse()
            .map(hits)
            .map_err(|_| "a hit count is written as `5`, `>= 5` or `> 5`")
    };
    Ok(engine::Breakpoint {
        span: Span { file: db.file(&it.location.path, language), range: it.location.range.into() },
        condition: it.condition.clone(),
        hits: it.hits.as_deref().map(|text| hits(text.trim())).transpose()?,
        is_log: it.log.is_some(),
    })
}

fn filled_in(run: &mut Run<'_>, language: Language, at: &[Step], template: &str) -> String {
    static HOLE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\{([^{}]+)\}").expect("the pattern is valid"));
    let moment = run.moment(at);
    let value = |hole: &Captures<'_>| {
        let data = moment
            .as_ref()
            .map_err(Error::clone)
            .and_then(|it| run.evaluate(&it.frames[0], &hole[1]));
        match data {
            Ok(data) => Printed { language, data: &data }.start(LONGEST_TEXT),
            Err(error) => format!("<{}>", message(&error)),
        }
    };
    HOLE.replace_all(template, value).into()
}

fn position(path: &[Step]) -> Position {
    path.iter().map(|step| (step.stmt, step.turn)).collect()
}

impl From<Motion> for engine::Motion {
    fn from(motion: Motion) -> Self {
        match motion {
            Motion::Continue => Self::Continue,
            Motion::ReverseContinue => Self::ReverseContinue,
            Motion::In => Self::In,
            Motion::Over => Self::Over,
            Motion::Out => Self::Out,
            Motion::Back => Self::Back,
            Motion::Turn { level, index } => Self::Turn { level, index },
        }
    }
}
