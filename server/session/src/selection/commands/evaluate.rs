//! `skald.evaluate` and `skald.trace`: a selection's value, and those that the run saw on its way.

use analysis::{Span, TextRange};
use engine::{Data, Error, NOT_TAKEN, Outcome, ProbeKind, Recorder};
use itertools::Itertools;

use crate::printing;
use crate::protocol::{
    Answer, Detailed, Evaluation, Iteration, Iterations, Note, NoteKind, Plain, Reply, Status,
};
use crate::selection::Invocation;

const NO_ITERATIONS: &str =
    "this is in a branch not taken, or in a loop or map that never runs, with these inputs";

pub fn run(cx: &mut Invocation<'_>, _: &Plain) -> Reply<Evaluation> {
    match cx.during()? {
        Some(during) => super::visits::run(cx, &during),
        None => observed(cx),
    }
}

fn observed(cx: &mut Invocation<'_>) -> Reply<Evaluation> {
    let request = cx.resolve()?.request;
    let mut recorder = Recorder::default();
    let outcome = cx.observe(&request, &mut recorder);
    let warnings = cx.findings(&request);
    let outcome = outcome.map_err(|error| cx.first_failure(&request, error));
    let failure = outcome.as_ref().err().cloned();
    let selected = recorder.samples.iter_mut().find_map(|(probe, seen)| match probe.kind {
        ProbeKind::Selection { repeats } => Some((repeats, std::mem::take(seen))),
        _ => None,
    });
    let mut reply = match (outcome, selected) {
        (Err(error), _) if error.is_not_taken() => unreached(NOT_TAKEN),
        (Ok(_), Some((repeats, seen))) if seen.count == 0 => {
            unreached(if repeats { NO_ITERATIONS } else { NOT_TAKEN })
        }
        (_, Some((false, mut seen))) if seen.count > 0 => cx.show(seen.first.swap_remove(0)).into(),
        (outcome, Some((_, seen))) if seen.count > 0 => {
            iterations(cx, seen.first, seen.count, outcome.err())
        }
        (Ok(outcome), _) => cx.show_outcome(outcome)?.into(),
        (Err(error), _) => cx.failed(error).into(),
    };
    if failure.is_none() && reply.details.as_ref().is_some_and(|it| it.iterations.is_some()) {
        super::visits::keep_all(cx, &request, &mut reply.answer);
    }
    reply.answer.notes = cx.notes(recorder, failure.as_ref());
    reply.answer.notes.extend(warnings);
    Ok(reply)
}

pub fn trace(cx: &mut Invocation<'_>, _: &Plain) -> Reply<Evaluation> {
    let Detailed { mut answer, details } = observed(cx)?;
    let end = analysis::support(cx.language()).definition_around(cx.db, cx.span).map(|it| it.end());
    let place = end.and_then(|end| cx.location(Span { range: TextRange::empty(end), ..cx.span }));
    if let Some(location) = place.filter(|_| answer.status == Status::Ok) {
        let Answer { inline, text, ty, value, handle, .. } = answer.clone();
        let (kind, name, inline) = (NoteKind::Result, "result".into(), format!("= {inline}"));
        answer.notes.push(Note { kind, location, name, inline, text, count: 1, ty, value, handle });
    }
    Ok(Detailed { answer, details })
}

pub(super) fn unreached(message: &str) -> Detailed<Evaluation> {
    Answer { inline: "not reached with these inputs".into(), ..Answer::saying(message) }
        .with(Evaluation { reached: Some(false), iterations: None })
}

/// The first values, which are worth seeing even if a later iteration fails.
pub(super) fn iterations(
    cx: &mut Invocation<'_>,
    first: Vec<Data>,
    count: u64,
    failure: Option<Error>,
) -> Detailed<Evaluation> {
    let shown = first.iter().map(|it| cx.show_part(it.clone(), first.len())).collect_vec();
    let listed = shown.iter().cloned().filter_map(|Answer { text, ty, value, handle, .. }| {
        Some(Iteration { text, ty: ty?, value, handle: handle? })
    });
    let listed = Iterations { first: listed.collect(), rest: count - shown.len() as u64 };
    let texts = shown.iter().map(|it| it.text.as_str()).collect_vec();
    let answer = match failure {
        Some(error) => {
            let failed = cx.failed(error);
            let text =
                format!("{}\n\nBefore that:\n{}", failed.text, printing::series(&texts, count));
            Answer { text, ..failed }
        }
        None => Answer {
            text: printing::series(&texts, count),
            summary: printing::inline_series(cx.language(), &first, count, None),
            ty: shown[0].ty.clone(),
            value: shown.iter().map(|it| it.value.clone()).collect(),
            handle: Some(cx.keep(Outcome::Data(Data::tuple(first)))),
            ..Answer::default()
        },
    };
    answer.with(Evaluation { reached: None, iterations: Some(listed) })
}
