//! `skald.evaluate` during a run: the value at one visit, or those of all visits as an array.

use analysis::focus::{Focus, Reach};
use engine::{AllVisits, Marking, Outcome, Request, Visit, VisitValues};
use itertools::Itertools;

use super::evaluate::{iterations, unreached};
use crate::protocol::{Answer, Detailed, Evaluation, Refusal, Reply};
use crate::selection::Invocation;
use crate::selection::during::{During, NEVER, too_few};

pub fn run(cx: &mut Invocation<'_>, during: &During) -> Reply<Evaluation> {
    cx.describe_run(during);
    cx.start_clock();
    match visited(cx, during) {
        Err(Refusal::Engine(error)) => Err(cx.first_failure(&during.request, error).into()),
        reply => reply,
    }
}

/// Makes the array of all its visits the handle of a selection that was run in its own definition.
pub fn keep_all(cx: &mut Invocation<'_>, request: &Request, answer: &mut Answer) {
    cx.so_far(answer.clone());
    let mut all = || {
        let focus = Focus { reach: Reach::Alone, ..request.subject.focus()? };
        let marking = Marking::Selection { focus, condition: None };
        let mut run = cx.engine.inside(cx.db, request, marking).ok()??;
        let Visit::At(first) = run.visit(0).ok()? else { return None };
        run.all_visits(&first).ok()
    };
    if let Some(AllVisits { values: VisitValues::Stacked { data, strides }, count, .. }) = all() {
        answer.handle = Some(cx.keep(Outcome::Data(data)));
        cx.about.whereabouts.visits = Some(count);
        note_sample(cx, answer, count, strides);
    }
}

fn visited(cx: &mut Invocation<'_>, during: &During) -> Reply<Evaluation> {
    let given = &cx.question.given;
    let Some(mut run) = cx.engine.inside(cx.db, &during.request, during.marking)? else {
        return Ok(unreached(NEVER));
    };
    let moment = match run.visit(given.visit.unwrap_or(0))? {
        Visit::At(moment) => moment,
        Visit::Only(0) => return Ok(unreached(&too_few(0, given))),
        Visit::Only(count) => return Err(too_few(count, given).into()),
    };
    if given.visit.is_some() {
        let value = run.value(&moment);
        cx.describe_moment(&moment);
        // Its failure is this visit's alone, and need not be the run's.
        return Ok(match value {
            Ok(value) => cx.show(value).into(),
            Err(error) => cx.failed(error).into(),
        });
    }
    let all = run.all_visits(&moment)?;
    Ok(together(cx, during, all))
}

fn together(cx: &mut Invocation<'_>, during: &During, all: AllVisits) -> Detailed<Evaluation> {
    let AllVisits { values, count, failure } = all;
    cx.about.whereabouts.visits = Some(count);
    let failure = failure.map(|error| cx.first_failure(&during.request, error));
    let (data, strides) = match values {
        VisitValues::Stacked { data, strides } => (data, strides),
        VisitValues::Ragged(first) => {
            return match failure {
                Some(error) if first.is_empty() => cx.failed(error).into(),
                _ => iterations(cx, first, count, failure),
            };
        }
    };
    if let Some(error) = failure {
        let (failed, before) = (cx.failed(error), cx.show(data));
        let text = format!("{}\n\nBefore that:\n{}", failed.text, before.text);
        return Answer { text, handle: before.handle, ..failed }.into();
    }
    let mut answer = cx.show(data);
    note_sample(cx, &mut answer, count, strides);
    answer.into()
}

fn note_sample(cx: &mut Invocation<'_>, answer: &mut Answer, count: u64, strides: Vec<i64>) {
    if strides.iter().any(|&stride| stride > 1) {
        let every = strides.iter().join(" × ");
        answer.text +=
            &format!("\n\nThe array is an even sample of {count} visits: one in {every}.");
        answer.inline = format!(
            "{} · one in {every}",
            if answer.inline.is_empty() { &answer.summary } else { &answer.inline }
        );
        cx.about.whereabouts.strides = Some(strides);
    }
}
