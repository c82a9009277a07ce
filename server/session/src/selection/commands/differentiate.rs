//! `skald.differentiate`, `skald.sensitivities`, `skald.checkGradient` and `skald.findNaN`.

use analysis::OpenNumbers;
use engine::gradient::{Kind, Mode, Problem, Quantity, Search};
use engine::{Data, Outcome, Request, Subject, evaluator, lower};
use itertools::Itertools;
use serde::Deserialize;
use serde_json::json;

use crate::printing::{Printed, float_json, value_summary};
use crate::selection::context::{LONGEST_TEXT, json_of};
use crate::selection::{Answer, Context, Note, NoteKind, Refusal, Reply, Resolved};
use crate::verdicts;

#[derive(Deserialize)]
struct Options {
    with: Option<Vec<String>>,
    order: Option<u8>,
}

/// A selection, with the inputs to differentiate for.
struct Asked {
    request: Request,
    names: Vec<String>,
    with: Option<Vec<usize>>,
}

impl Asked {
    fn new(cx: &mut Context<'_>) -> Result<Asked, Refusal> {
        let Options { with, .. } = cx.options()?;
        // A language that evaluates itself has no derivatives. It says so before any input is asked for.
        if evaluator(cx.language()).is_some() {
            let bare =
                Request { subject: Subject::Selection(cx.span), arguments: Vec::new(), seed: 0 };
            lower(cx.db, &bare, OpenNumbers::Floats)?;
        }
        let Resolved { request, inputs } = cx.resolve()?;
        let names = inputs.into_iter().map(|input| input.name).collect_vec();
        let position = |name: &String| {
            names
                .iter()
                .position(|own| own == name)
                .ok_or_else(|| format!("there is no input `{name}`"))
        };
        let with = with.map(|with| with.iter().map(position).try_collect()).transpose()?;
        Ok(Asked { request, names, with })
    }

    fn problem<'a>(&'a self, db: &'a dyn analysis::Db) -> Problem<'a> {
        Problem { db, request: &self.request, with: self.with.as_deref() }
    }
}

pub fn run(cx: &mut Context<'_>) -> Reply {
    let (Options { order, .. }, asked) = (cx.options()?, Asked::new(cx)?);
    let derivatives = match order {
        None | Some(1) => cx.engine.first_derivatives(asked.problem(cx.db))?,
        Some(2) => cx.engine.second_derivatives(asked.problem(cx.db))?,
        Some(_) => return Err(Refusal::Malformed("`order` is 1 or 2".into())),
    };
    let parts = asked.names.into_iter().zip(derivatives.gradients).filter(|(_, it)| it.has_floats);
    let parts = parts.map(|(name, gradient)| (name, gradient.data)).collect_vec();
    let (mut lines, mut types, mut listed) = (Vec::new(), Vec::new(), Vec::new());
    for (name, data) in &parts {
        let printed = Printed { language: cx.language(), data };
        let (text, ty) = (printed.start(LONGEST_TEXT / parts.len()), printed.ty());
        let handle = cx.keep(Outcome::Data(data.clone()));
        listed.push(
            json!({ "name": name, "type": ty, "summary": value_summary(&text), "handle": handle }),
        );
        lines.push(format!("{name} = {text}"));
        types.push(format!("{name}: {ty}"));
    }
    let kind = match derivatives.kind {
        Kind::Gradient => "gradient",
        Kind::Jacobian => "jacobian",
        Kind::Hessian => "hessian",
    };
    let record = Data::record(parts);
    let answer = Answer {
        summary: value_summary(&lines.join(", ")),
        text: lines.join("\n"),
        ty: Some(types.join(", ")),
        value: json_of(&record, 1),
        handle: Some(cx.keep(Outcome::Data(record))),
        ..Answer::default()
    };
    Ok(answer
        .with("kind", kind)
        .with("mode", if derivatives.mode == Mode::Forward { "forward" } else { "reverse" })
        .with("parts", listed)
        .with("matrix", derivatives.matrix.map(|matrix| cx.keep(Outcome::Data(matrix.into())))))
}

pub fn sensitivities(cx: &mut Context<'_>) -> Reply {
    let asked = Asked::new(cx)?;
    // Every parameter gets a note, so all of them vary.
    let found = cx.engine.sensitivities(Problem { with: None, ..asked.problem(cx.db) })?;
    let mut answer = cx.show(found.total.into());
    if found.is_sum {
        answer.summary = format!("{}, the sum of the result", answer.summary);
        answer.inline.clone_from(&answer.summary);
    }
    for (probe, seen) in found.sightings.into_iter().sorted_by_key(|it| it.0.span.range.start()) {
        let note = cx.note(NoteKind::Sensitivity, probe.span, &format!("∂/∂{}", probe.name), seen);
        answer.notes.extend(note.map(|note| Note { name: probe.name, ..note }));
    }
    Ok(answer)
}

pub fn check(cx: &mut Context<'_>) -> Reply {
    let asked = Asked::new(cx)?;
    let check = cx.engine.check_gradient(asked.problem(cx.db))?;
    let answer = Answer::saying(verdicts::of_check(&check, &asked.names));
    Ok(answer
        .with("agrees", check.agrees())
        .with("conclusive", check.is_conclusive())
        .with("worst", verdicts::worst_json(&check, &asked.names)))
}

pub fn find_nan(cx: &mut Context<'_>) -> Reply {
    let (Options { order, .. }, asked) = (cx.options()?, Asked::new(cx)?);
    let last = if order == Some(2) { Quantity::Hessian } else { Quantity::Gradient };
    let search = cx.engine.find_nan(asked.problem(cx.db), last)?;
    let answer = Answer::saying(verdicts::of_search(&search, &asked.names))
        .with("finite", matches!(search, Search::Finite(_)));
    let Search::Found(culprit) = search else { return Ok(answer) };
    let found = json!({
        "location": cx.place(culprit.span).or_else(|| cx.place(cx.span)),
        "pass": verdicts::pass(&culprit),
        "operation": culprit.operation,
        "operands": culprit.operands.iter().map(ToString::to_string).collect_vec(),
        "seed": culprit.seed.map(|seed| float_json(seed.to_f64())),
        "result": culprit.result.to_string(),
    });
    Ok(answer.with("found", found))
}
