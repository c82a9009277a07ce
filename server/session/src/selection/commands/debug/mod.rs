//! What a debugger asks. It holds the position itself, so losing the worker loses nothing but time.

mod showing;
mod travel;

use analysis::{Db, File};
use engine::{Error, Marking, Moment, Path, Request, Run, Step};
use itertools::Itertools;
use showing::{LONGEST_SHOWN, listed, part, shown};
use travel::{place, travel};

use crate::futhark::test::editor;
use crate::protocol::{
    Answer, DebugAction, DebugOutcome, DebugRequest, Debugging, Plain, Position, Refusal, Reply,
    VariableRequest,
};
use crate::report;
use crate::selection::invocation::LONGEST_TEXT;
use crate::selection::{Invocation, doctests};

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
            run.variables(&frame).into_iter().map(|it| listed(language, it)).collect()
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

/// The typed expression itself is left out, unless a loop is in it or there is nothing else.
fn frames(moment: Moment, file: File) -> impl Iterator<Item = engine::StackFrame> {
    let is_shown = move |(number, frame): &(usize, engine::StackFrame)| {
        *number == 0 || !frame.name.is_empty() || frame.at.file == file || !frame.turns.is_empty()
    };
    moment.frames.into_iter().enumerate().filter(is_shown).map(|(_, frame)| frame)
}

fn message(error: &Error) -> String {
    error.diagnostics().map_or_else(report::internal, |faults| faults[0].message.clone())
}

fn path(position: &Position) -> Path {
    position.iter().map(|&(stmt, turn)| Step { stmt, turn }).collect()
}
