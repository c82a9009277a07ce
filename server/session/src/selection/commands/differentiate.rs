//! `skald.differentiate`, `skald.sensitivities`, `skald.checkGradient` and `skald.findNaN`.

use analysis::OpenNumbers;
use engine::gradient::{Band, Direction, Kind, Mode, Problem, Quantity, Search};
use engine::{Data, Outcome, Pick, Request, Subject, evaluator, lower};
use itertools::Itertools;

use crate::printing::{self, Printed};
use crate::protocol::{
    self, Answer, DerivativeKind, DerivativePart, DerivativeRequest, Derivatives, GradientCheck,
    NanSearch, Note, NoteKind, Plain, Refusal, Reply,
};
use crate::selection::invocation::{LONGEST_TEXT, json_of};
use crate::selection::{Invocation, Resolved};
use crate::verdicts;

/// A selection, with the inputs to differentiate for.
pub(super) struct Asked {
    pub request: Request,
    /// Those of the arguments, and then those of the picks.
    names: Vec<String>,
    with: Option<Vec<usize>>,
}

impl Asked {
    fn new(cx: &mut Invocation<'_>, request: &DerivativeRequest) -> Result<Asked, Refusal> {
        let mut asked = Asked::of_all(cx)?;
        asked.with = request.with.as_ref().map(|with| asked.choose(with)).transpose()?;
        Ok(asked)
    }

    pub fn of_all(cx: &mut Invocation<'_>) -> Result<Asked, Refusal> {
        // A language that evaluates itself has no derivatives. It says so before any input is asked for.
        if evaluator(cx.language()).is_some() {
            let bare = Request::of(Subject::Selection(cx.span));
            lower(cx.db, &bare, OpenNumbers::Floats)?;
        }
        let Resolved { request, inputs } = cx.resolve()?;
        Ok(Asked {
            request,
            names: inputs.into_iter().map(|input| input.name).collect(),
            with: None,
        })
    }

    /// The positions of these inputs. A part of one, such as `p.ka`, becomes a further input.
    pub fn choose(&mut self, wanted: &[String]) -> Result<Vec<usize>, String> {
        let parse = |name: &String| {
            Pick::parse(name, &self.names).ok_or_else(|| format!("there is no input `{name}`"))
        };
        let picks: Vec<Pick> = wanted.iter().unique().map(parse).try_collect()?;
        for (at, pick) in picks.iter().enumerate() {
            if let Some(other) = picks[..at].iter().find(|other| other.overlaps(pick)) {
                return Err(format!(
                    "`{}` and `{}` overlap: choose one",
                    other.written, pick.written
                ));
            }
        }
        let position = |pick: Pick| {
            if pick.is_whole() {
                return pick.input;
            }
            self.names.push(pick.written.clone());
            self.request.picks.push(pick);
            self.names.len() - 1
        };
        Ok(picks.into_iter().map(position).collect())
    }

    /// The argument that the input at this position is, or is a part of.
    pub fn argument_of(&self, position: usize) -> usize {
        let picks = &self.request.picks;
        position.checked_sub(self.names.len() - picks.len()).map_or(position, |at| picks[at].input)
    }

    fn bands(&self, bands: Vec<Band>) -> Vec<protocol::Band> {
        let named = |Band { input, path, shape }| {
            let whole = input.map_or("result", |at: usize| &self.names[at]);
            protocol::Band { name: format!("{whole}{path}"), shape }
        };
        bands.into_iter().map(named).collect()
    }

    fn problem<'a>(&'a self, db: &'a dyn analysis::Db) -> Problem<'a> {
        Problem { db, request: &self.request, with: self.with.as_deref() }
    }
}

pub fn run(cx: &mut Invocation<'_>, request: &DerivativeRequest) -> Reply<Derivatives> {
    let asked = Asked::new(cx, request)?;
    let derivatives = match request.order {
        None | Some(1) => cx.engine.first_derivatives(asked.problem(cx.db))?,
        Some(2) => cx.engine.second_derivatives(asked.problem(cx.db))?,
        Some(_) => return Err(Refusal::Malformed("`order` is 1 or 2".into())),
    };
    let (rows, columns) = (asked.bands(derivatives.rows), asked.bands(derivatives.columns));
    let parts = asked.names.into_iter().zip(derivatives.gradients).filter(|(_, it)| it.has_floats);
    let parts = parts.map(|(name, gradient)| (name, gradient.data)).collect_vec();
    let (mut lines, mut types, mut listed) = (Vec::new(), Vec::new(), Vec::new());
    for (name, data) in &parts {
        let printed = Printed { language: cx.language(), data };
        let (text, ty) = (printed.start(LONGEST_TEXT / parts.len()), printed.ty());
        let handle = cx.keep(Outcome::Data(data.clone()));
        listed.push(DerivativePart {
            name: name.clone(),
            ty: ty.clone(),
            summary: printed.summary(),
            handle,
        });
        lines.push(format!("{name} = {text}"));
        types.push(format!("{name}: {ty}"));
    }
    let kind = match derivatives.kind {
        Kind::Gradient => DerivativeKind::Gradient,
        Kind::Jacobian => DerivativeKind::Jacobian,
        Kind::Hessian => DerivativeKind::Hessian,
    };
    let summary = printing::named_values(cx.language(), &parts);
    let is_too_large = kind != DerivativeKind::Gradient
        && derivatives.matrix.is_none()
        && rows.iter().any(|band| !band.shape.contains(&0));
    let remark = if is_too_large { " · too large to draw as one matrix" } else { "" };
    let record = Data::record(parts);
    let answer = Answer {
        inline: format!("{summary}{remark}"),
        summary,
        text: lines.join("\n"),
        ty: Some(types.join(", ")),
        value: json_of(&record, 1),
        handle: Some(cx.keep(Outcome::Data(record))),
        ..Answer::default()
    };
    let mode = match derivatives.mode {
        Mode::Forward => protocol::Mode::Forward,
        Mode::Reverse => protocol::Mode::Reverse,
    };
    let matrix = derivatives.matrix.map(|matrix| cx.keep(Outcome::Data(matrix.into())));
    Ok(answer.with(Derivatives { kind, mode, parts: listed, matrix, rows, columns }))
}

pub fn sensitivities(cx: &mut Invocation<'_>, _: &DerivativeRequest) -> Reply<Plain> {
    // Every parameter gets a note, so all of them vary.
    let asked = Asked::of_all(cx)?;
    let found = cx.engine.sensitivities(asked.problem(cx.db))?;
    let mut answer = cx.show(found.total.into());
    if found.is_sum {
        answer.summary = format!("{}, the sum of the result", answer.summary);
        answer.inline.clone_from(&answer.summary);
    }
    for (probe, seen) in found.samples.into_iter().sorted_by_key(|it| it.0.span.range.start()) {
        let note = cx.note(NoteKind::Sensitivity, probe.span, &format!("∂/∂{}", probe.name), seen);
        answer.notes.extend(note.map(|note| Note { name: probe.name, ..note }));
    }
    Ok(answer.into())
}

pub fn check(cx: &mut Invocation<'_>, request: &DerivativeRequest) -> Reply<GradientCheck> {
    let asked = Asked::new(cx, request)?;
    let check = cx.engine.check_gradient(asked.problem(cx.db))?;
    let answer = Answer::saying(verdicts::of_check(&check, &asked.names));
    Ok(answer.with(verdicts::check_details(&check, &asked.names)))
}

pub fn find_nan(cx: &mut Invocation<'_>, request: &DerivativeRequest) -> Reply<NanSearch> {
    let (asked, search) = match nan_in_run(cx)? {
        Some(found) => found,
        None => {
            let asked = Asked::new(cx, request)?;
            let last =
                if request.order == Some(2) { Quantity::Hessian } else { Quantity::Gradient };
            let search = cx.engine.find_nan(asked.problem(cx.db), last)?;
            (asked, search)
        }
    };
    let mut answer = Answer::saying(verdicts::of_search(&search, &asked.names));
    let finite = matches!(search, Search::Finite(_));
    let Search::Found(culprit) = search else {
        return Ok(answer.with(NanSearch { finite, found: None }));
    };
    if let Some(moment) = &culprit.moment {
        cx.describe_moment(moment);
        answer.text += &verdicts::of_moment(moment);
    }
    let location = cx.location(culprit.span).or_else(|| cx.location(cx.span));
    let found = location.map(|location| protocol::Culprit {
        location,
        pass: match culprit.direction {
            Direction::Adjoint => protocol::Pass::Backward,
            _ => protocol::Pass::Forward,
        },
        operation: culprit.operation.into(),
        operands: culprit.operands.iter().map(ToString::to_string).collect(),
        seed: culprit.seed.map(|seed| seed.to_f64().into()),
        result: culprit.result.to_string(),
    });
    Ok(answer.with(NanSearch { finite, found }))
}

/// Unless a visit is chosen, the search starts with the whole run: the selection's first visit is
/// seldom the one that went wrong.
fn nan_in_run(cx: &mut Invocation<'_>) -> Result<Option<(Asked, Search)>, Refusal> {
    let given = &cx.question.given;
    let is_whole = given.visit.is_none() && given.condition.is_none();
    let Some(during) = cx.during()?.filter(|_| is_whole) else { return Ok(None) };
    cx.start_clock();
    let asked = Asked { request: during.request.clone(), names: Vec::new(), with: None };
    let Ok(found @ Search::Found(_)) = cx.engine.find_nan(asked.problem(cx.db), Quantity::Value)
    else {
        return Ok(None);
    };
    cx.describe_run(&during);
    Ok(Some((asked, found)))
}
