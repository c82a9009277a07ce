//! What a debugger asks. It holds the position itself, so losing the worker loses nothing but time.

use std::sync::LazyLock;

use analysis::{Db, File, Language, Span};
use engine::{
    Arrival, Contents, Error, Hits, Marking, Moment, Part, Passed, Path, Reason, Request, Run, Step,
};
use itertools::Itertools;
use regex_lite::{Captures, Regex};

use crate::dependencies::Event;
use crate::futhark::test::editor;
use crate::printing::{self, Printed};
use crate::protocol::{
    Answer, Breakpoint, DebugAction, DebugOutcome, DebugRequest, Debugging, FrameLoop, Motion,
    Plain, Position, Refusal, Reply, Shown, StackFrame, Stop, StopReason, Stops, VariableRequest,
};
use crate::selection::invocation::LONGEST_TEXT;
use crate::selection::{Invocation, doctests};
use crate::{report, verdicts};

/// In bytes, of a value in a list of variables.
const LONGEST_SHOWN: usize = 120;
const STALE: &str = "the program or its data has changed: start the debugger again";

pub fn run(cx: &mut Invocation<'_>, asked: &DebugRequest) -> Reply<Debugging> {
    let request = root(cx, asked.test.as_deref())?;
    let (db, language, file, at) = (cx.db, cx.language(), cx.span.file, path(&asked.at));
    if let DebugAction::Travel { motion, stops, traced } = &asked.action {
        return travel(cx, &request, (&at, &path(traced)), *motion, stops);
    }
    let mut run = open(cx.engine, db, &request, &at)?;
    let values = match &asked.action {
        DebugAction::Launch | DebugAction::Travel { .. } => Vec::new(),
        DebugAction::Place(breakpoints) => {
            let spans =
                breakpoints.iter().map(|it| place(&mut run, db, language, it)).collect_vec();
            let located = |span| cx.location(span).ok_or_else(String::new);
            let placed = spans.into_iter().map(|span| span.and_then(located)).collect();
            return Ok(Answer::default().with(Debugging { outcome: DebugOutcome::Placed(placed) }));
        }
        DebugAction::Variables { frame: number } => {
            let frame = frame_at(&mut run, &at, file, *number)?;
            let show = |(name, value): (String, engine::Listed)| match value {
                Ok(Ok(data)) => shown(language, name, data.part(), LONGEST_SHOWN),
                Ok(Err(shape)) => {
                    let text = shape.iter().map(|extent| format!("[{extent}]")).join("") + " …";
                    Shown { name, text, ty: None, parts: shape[0], is_array: true }
                }
                Err(error) => {
                    Shown { name, text: format!("<{}>", message(&error)), ..Shown::default() }
                }
            };
            run.variables(&frame).into_iter().map(show).collect()
        }
        DebugAction::Evaluate { frame: number, expression } => {
            let frame = frame_at(&mut run, &at, file, *number)?;
            let data = run.evaluate(&frame, expression)?;
            vec![shown(language, expression.clone(), data.part(), LONGEST_TEXT / 16)]
        }
        DebugAction::Parts { frame: number, expression, route, start, count } => {
            let frame = frame_at(&mut run, &at, file, *number)?;
            let data = run.evaluate(&frame, expression)?;
            let whole = route.iter().try_fold(data.part(), |whole, &at| Some(part(whole, at)?.1));
            let parts = (*start..).take(*count).map_while(|at| part(whole?, at));
            parts.map(|(name, part)| shown(language, name, part, LONGEST_SHOWN)).collect()
        }
    };
    Ok(Answer::default().with(Debugging { outcome: DebugOutcome::Values(values) }))
}

pub fn variable(cx: &mut Invocation<'_>, asked: &VariableRequest) -> Reply<Plain> {
    let (request, at) = (root(cx, asked.test.as_deref())?, path(&asked.at));
    let mut run = open(cx.engine, cx.db, &request, &at)?;
    let frame = frame_at(&mut run, &at, cx.span.file, asked.frame)?;
    let data = run.evaluate(&frame, &asked.name)?;
    Ok(cx.show(data).into())
}

fn frame_at(
    run: &mut Run<'_>,
    at: &[Step],
    file: File,
    number: usize,
) -> Result<engine::StackFrame, Refusal> {
    let moment = Some(at).filter(|at| !at.is_empty()).map(|at| run.moment(at)).transpose()?;
    Ok(moment.and_then(|it| frames(it, file).nth(number)).ok_or("there is no such frame")?)
}

fn root(cx: &mut Invocation<'_>, test: Option<&str>) -> Result<Request, Refusal> {
    if let Some(id) = test {
        let file = cx.span.file;
        if let Some(it) = doctests::list(cx.db, file).iter().find(|it| it.id == id) {
            return cx.run_of(&file.text(cx.db)[it.comment.expression], file);
        }
        let tests = editor::list(cx.db, cx.span.file).map_err(|(_, message)| message)?;
        let test = tests.iter().find(|test| test.id == id);
        return cx
            .run_of_test(cx.span.file, test.ok_or_else(|| format!("there is no test `{id}`"))?);
    }
    if cx.question.given.expression.is_some() {
        return Ok(cx.resolve()?.request);
    }
    match cx.during()? {
        Some(during) => {
            cx.describe_run(&during);
            Ok(during.request)
        }
        None => cx.whole_definition(),
    }
}

fn open<'a>(
    engine: &'a mut engine::Engine,
    db: &'a dyn Db,
    request: &Request,
    at: &[Step],
) -> Result<Run<'a>, Refusal> {
    let mut run = engine.inside(db, request, Marking::Steps)?.ok_or(STALE)?;
    if at.is_empty() || run.reaches(at)? { Ok(run) } else { Err(STALE.into()) }
}

fn travel(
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

/// The typed expression itself is left out, unless a loop is in it or there is nothing else.
fn frames(moment: Moment, file: File) -> impl Iterator<Item = engine::StackFrame> {
    let is_shown = move |(number, frame): &(usize, engine::StackFrame)| {
        *number == 0 || !frame.name.is_empty() || frame.at.file == file || !frame.turns.is_empty()
    };
    moment.frames.into_iter().enumerate().filter(is_shown).map(|(_, frame)| frame)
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

fn place(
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

fn shown(language: Language, name: String, part: Part<'_>, length: usize) -> Shown {
    let ty = engine::notation(language).type_text(part);
    let text = printing::start_of(language, part, length);
    let (parts, is_array) = match part.contents() {
        Contents::Array(length) => (length, true),
        _ => ((0..).map_while(|at| self::part(part, at)).count(), false),
    };
    let text = if is_array { format!("{ty}  {text}") } else { text };
    Shown { name, text, ty: Some(ty), parts, is_array }
}

fn part(whole: Part<'_>, at: usize) -> Option<(String, Part<'_>)> {
    match whole.contents() {
        Contents::Array(length) => (at < length).then(|| (format!("[{at}]"), whole.item(at))),
        Contents::Tuple(parts) | Contents::Sum(_, parts) => Some((at.to_string(), *parts.get(at)?)),
        Contents::Record(fields) => fields.get(at).map(|&(name, part)| (name.into(), part)),
        Contents::Scalar(_) | Contents::Function { .. } => None,
    }
}

fn message(error: &Error) -> String {
    error.diagnostics().map_or_else(report::internal, |faults| faults[0].message.clone())
}

fn path(position: &Position) -> Path {
    position.iter().map(|&(stmt, turn)| Step { stmt, turn }).collect()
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
