//! `skald.evaluate` and `skald.trace`: a selection's value, and those that the run saw on its way.

use analysis::{Span, TextRange};
use engine::{Data, Error, NOT_TAKEN, Outcome, ProbeKind, Recorder, Sighting};
use itertools::Itertools;
use serde_json::json;

use crate::printing;
use crate::selection::{Answer, Context, Note, NoteKind, Reply, Status};

const NO_ITERATIONS: &str =
    "this is in a branch not taken, or in a loop or map that never runs, with these inputs";

pub fn run(cx: &mut Context<'_>) -> Reply {
    let request = cx.resolve()?.request;
    let mut recorder = Recorder::default();
    let outcome = cx.engine.observe(cx.db, &request, &mut recorder);
    let selected = recorder.sightings.iter_mut().find_map(|(probe, seen)| match probe.kind {
        ProbeKind::Selection { repeats } => Some((repeats, std::mem::take(seen))),
        _ => None,
    });
    let answer = match (outcome, selected) {
        (Err(error), _) if error.is_not_taken() => unreached(NOT_TAKEN),
        (Ok(_), Some((repeats, seen))) if seen.count == 0 => {
            unreached(if repeats { NO_ITERATIONS } else { NOT_TAKEN })
        }
        (_, Some((false, mut seen))) if seen.count > 0 => cx.show(seen.first.swap_remove(0)),
        (outcome, Some((_, seen))) if seen.count > 0 => iterations(cx, seen, outcome.err()),
        (Ok(outcome), _) => cx.show_outcome(outcome)?,
        (Err(error), _) => cx.failed(error),
    };
    Ok(Answer { notes: cx.notes(recorder), ..answer })
}

pub fn trace(cx: &mut Context<'_>) -> Reply {
    let mut answer = run(cx)?;
    let end = analysis::support(cx.language()).definition_around(cx.db, cx.span).map(|it| it.end());
    let place = end.and_then(|end| cx.place(Span { range: TextRange::empty(end), ..cx.span }));
    if let Some(location) = place.filter(|_| answer.status == Status::Ok) {
        let Answer { inline, text, ty, value, handle, .. } = answer.clone();
        let (kind, name, inline) = (NoteKind::Result, "result".into(), format!("= {inline}"));
        answer.notes.push(Note { kind, location, name, inline, text, count: 1, ty, value, handle });
    }
    Ok(answer)
}

fn unreached(message: &str) -> Answer {
    Answer { inline: "not reached with these inputs".into(), ..Answer::saying(message) }
        .with("reached", false)
}

/// The first values, which are worth seeing even if a later iteration fails.
fn iterations(cx: &mut Context<'_>, seen: Sighting, failure: Option<Error>) -> Answer {
    let Sighting { first, count } = seen;
    let shown = first.iter().map(|it| cx.show_part(it.clone(), first.len())).collect_vec();
    let listed = shown.iter().map(|it| {
        let mut entry = json!({ "text": it.text, "type": it.ty, "handle": it.handle });
        it.value.iter().for_each(|value| entry["value"] = value.clone());
        entry
    });
    let listed = json!({ "first": listed.collect_vec(), "rest": count - shown.len() as u64 });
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
            summary: printing::inline_series(&texts, count),
            ty: shown[0].ty.clone(),
            value: shown.iter().map(|it| it.value.clone()).collect(),
            handle: Some(cx.keep(Outcome::Data(Data::tuple(first)))),
            ..Answer::default()
        },
    };
    answer.with("iterations", listed)
}
