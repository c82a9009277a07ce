//! What a command works with: the selection, the engine, and ways to put values and places in an answer.

use std::time::Instant;

use analysis::focus::Reach;
use analysis::{Db, File, Language, Span};
use engine::{Data, Engine, Outcome, Probe, ProbeKind, Recorder, Sighting};
use itertools::Itertools;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::{Answer, Note, NoteKind, Question, Refusal, Reply, Status, Surroundings};
use crate::locator::Place;
use crate::printing::{self, Printed, summary, value_summary};
use crate::{formats::json, report};

/// A value with more scalars than this is left out of an answer.
const MOST_SCALARS: usize = 10_000;
/// So is one that nests deeper than this, which readers of JSON may refuse.
const DEEPEST: usize = 64;
/// In bytes.
pub const LONGEST_TEXT: usize = 16_000;
/// A note has this share of each, as there may be thousands.
const NOTE_SHARE: usize = 16;

pub struct Context<'a> {
    pub engine: &'a mut Engine,
    pub db: &'a dyn Db,
    /// As the user selected it.
    pub span: Span,
    pub(super) reach: Reach,
    pub(super) question: &'a Question,
    pub(super) surroundings: &'a Surroundings,
    /// What resolving the selection found out, which goes into any answer.
    pub(super) about: Map<String, Value>,
    /// Present while a resolved selection is being worked on.
    pub(super) started: Option<Instant>,
    sources: Vec<File>,
    kept: Vec<Outcome>,
}

impl<'a> Context<'a> {
    pub(super) fn new(
        engine: &'a mut Engine,
        db: &'a dyn Db,
        span: Span,
        reach: Reach,
        question: &'a Question,
        surroundings: &'a Surroundings,
    ) -> Self {
        let (about, sources) = (Map::new(), analysis::reachable_files(db, span.file));
        let (started, kept) = (None, Vec::new());
        Context { engine, db, span, reach, question, surroundings, about, started, sources, kept }
    }

    pub fn language(&self) -> Language {
        self.span.file.language(self.db)
    }

    /// The command's own fields of its argument.
    pub fn options<T: DeserializeOwned>(&self) -> Result<T, Refusal> {
        T::deserialize(&self.question.fields).map_err(|it| Refusal::Malformed(it.to_string()))
    }

    /// Keeps a value for the inspector, and gives its handle.
    pub fn keep(&mut self, value: Outcome) -> String {
        self.kept.push(value);
        format!("{}/{}", self.surroundings.result, self.kept.len() - 1)
    }

    /// There is none in the prelude, or in text that the user typed.
    pub fn place(&self, span: Span) -> Option<Place> {
        self.sources.contains(&span.file).then(|| self.surroundings.locator.place(self.db, span))?
    }

    /// Makes a file, and all that it imports, sources of the answer.
    pub(super) fn depend_on(&mut self, file: File) {
        let more = analysis::reachable_files(self.db, file);
        self.sources = self.sources.iter().copied().chain(more).unique().collect();
    }

    /// The answer that is this value.
    pub fn show(&mut self, data: Data) -> Answer {
        self.show_part(data, 1)
    }

    /// Likewise, with room for one of `parts` values.
    pub fn show_part(&mut self, data: Data, parts: usize) -> Answer {
        let printed = Printed { language: self.language(), data: &data };
        let (text, ty, shape) =
            (printed.start(LONGEST_TEXT / parts), printed.ty(), printed.shape());
        let answer = Answer {
            summary: value_summary(&text),
            inline: printing::inline(&text, &ty),
            value: json_of(&data, parts),
            handle: Some(self.keep(Outcome::Data(data))),
            ty: Some(ty),
            text,
            ..Answer::default()
        };
        answer.with("shape", shape)
    }

    pub fn show_outcome(&mut self, outcome: Outcome) -> Reply {
        let lazy = match outcome {
            Outcome::Data(data) => return Ok(self.show(data)),
            Outcome::Lazy(lazy) => lazy,
        };
        let (mut text, ty, axes) = (lazy.text(self.db, LONGEST_TEXT)?, lazy.ty(), lazy.axes());
        let value = (text.len() <= LONGEST_TEXT).then(|| json::tree(&*lazy));
        if value.is_none() {
            text.replace_range(text.floor_char_boundary(LONGEST_TEXT).., "…");
        }
        let shape = axes.into_iter().map(|axis| json::tree(axis.extent)).collect_vec();
        let answer = Answer {
            summary: value_summary(&text),
            inline: printing::inline(&text, &ty),
            handle: Some(self.keep(Outcome::Lazy(lazy))),
            ty: Some(ty),
            value: value.filter(|value| is_within(value, DEEPEST)),
            text,
            ..Answer::default()
        };
        Ok(answer.with("shape", Some(shape).filter(|shape| !shape.is_empty())))
    }

    /// A note for each probe but the selection's, in source order.
    pub fn notes(&mut self, recorder: Recorder) -> Vec<Note> {
        let sorted = recorder.sightings.into_iter().sorted_by_key(|it| it.0.span.range.start());
        let note = |(probe, sighting): (Probe, Sighting)| {
            let kind = match probe.kind {
                ProbeKind::Selection { .. } => return None,
                ProbeKind::Parameter => NoteKind::Parameter,
                ProbeKind::Let => NoteKind::Let,
                ProbeKind::Trace if sighting.count == 0 => return None,
                ProbeKind::Trace => NoteKind::Trace,
            };
            let name = if probe.name.is_empty() { "trace" } else { &probe.name };
            self.note(kind, probe.span, name, sighting)
        };
        sorted.filter_map(note).collect()
    }

    pub fn note(&mut self, kind: NoteKind, span: Span, name: &str, seen: Sighting) -> Option<Note> {
        let location = self.place(span)?;
        let shown =
            seen.first.into_iter().map(|data| self.show_part(data, NOTE_SHARE)).collect_vec();
        let (inline, text) = match &shown[..] {
            [] => (format!("{name}: not reached"), "not reached".into()),
            [only] if seen.count == 1 => (format!("{name} = {}", only.inline), only.text.clone()),
            _ => {
                let texts = shown.iter().map(|it| it.text.as_str()).collect_vec();
                let inline = format!("{name} = {}", printing::inline_series(&texts, seen.count));
                (inline, printing::series(&texts, seen.count))
            }
        };
        let Answer { ty, value, handle, .. } = shown.into_iter().next().unwrap_or_default();
        let (name, count) = (name.into(), seen.count);
        Some(Note { kind, location, name, inline, text, count, ty, value, handle })
    }

    /// The answer that tells of a refusal, for a command that has more to add to it.
    pub fn failed(&self, refusal: impl Into<Refusal>) -> Answer {
        match refusal.into() {
            Refusal::Message(message) => Answer::error(message),
            Refusal::Malformed(message) => Answer { malformed: true, ..Answer::error(message) },
            Refusal::Missing(inputs) => {
                let mut names = inputs.iter().map(|it| format!("`{}` ({})", it.name, it.ty));
                let missing =
                    inputs.iter().map(|it| serde_json::json!({ "name": it.name, "type": it.ty }));
                Answer::error(format!("this needs a value for {}", names.join(", ")))
                    .with("missing", missing.collect_vec())
            }
            Refusal::Engine(error) => {
                let faults = match error.diagnostics() {
                    Ok(faults) => faults,
                    Err(reason) => {
                        return Answer {
                            internal: true,
                            ..Answer::error(report::internal(reason))
                        };
                    }
                };
                let mut shown =
                    faults.iter().take(report::MOST_SHOWN).map(|it| report::plain(self.db, it));
                let failure = self.place(faults[0].span);
                Answer { text: shown.join("\n\n"), failure, ..Answer::error(&faults[0].message) }
            }
        }
    }

    pub(super) fn finish(mut self, reply: Reply) -> (Answer, Vec<Outcome>) {
        let mut answer = reply.unwrap_or_else(|refusal| self.failed(refusal));
        if answer.inline.is_empty() {
            answer.inline = summary(&answer.summary);
        }
        if let Some(started) = self.started.filter(|_| answer.status == Status::Ok) {
            let taken = started.elapsed();
            answer.inline += &format!(" · {}", printing::duration(taken));
            answer = answer.with("milliseconds", taken.as_secs_f64() * 1000.0);
        }
        let locator = &self.surroundings.locator;
        answer.sources =
            self.sources.iter().filter_map(|&it| locator.address(self.db, it)).collect();
        self.about.append(&mut answer.more);
        (Answer { more: self.about, ..answer }, self.kept)
    }

    /// Leaves the time taken out of the answer, for a command to which it means nothing.
    pub fn untimed(&mut self) {
        self.started = None;
    }
}

/// As `--json` gives it, if it's small enough to be one of `parts` values in an answer.
pub fn json_of(data: &Data, parts: usize) -> Option<Value> {
    let value = (data.size() <= MOST_SCALARS / parts).then(|| json::tree(data.part()));
    value.filter(|value| is_within(value, DEEPEST))
}

fn is_within(value: &Value, depth: usize) -> bool {
    match value {
        Value::Array(items) => depth > 0 && items.iter().all(|it| is_within(it, depth - 1)),
        Value::Object(fields) => depth > 0 && fields.values().all(|it| is_within(it, depth - 1)),
        _ => true,
    }
}
