//! What a command works with: the selection, the engine, and ways to put values and places in an answer.

use std::time::Instant;

use analysis::entries::Transcript;
use analysis::focus::Reach;
use analysis::{Db, File, Language, Span};
use engine::{Data, Engine, Outcome};
use itertools::Itertools;
use serde_json::Value;

use super::{Question, Surroundings};
use crate::formats::json;
use crate::printing::{self, Printed, summary, value_summary};
use crate::protocol::{Answer, Extent, Location, MissingInput, Refusal, Status};
use crate::report;

/// A value with more scalars than this is left out of an answer.
const MOST_SCALARS: usize = 10_000;
/// So is one that nests deeper than this, which readers of JSON may refuse.
const DEEPEST: usize = 64;
/// In bytes.
pub const LONGEST_TEXT: usize = 16_000;

pub struct Invocation<'a> {
    pub engine: &'a mut Engine,
    pub db: &'a dyn Db,
    /// As the user selected it.
    pub span: Span,
    pub(super) reach: Reach,
    pub(super) question: &'a Question,
    pub(super) surroundings: &'a Surroundings<'a>,
    /// What resolving the selection found out, which goes into any answer.
    pub(super) about: Answer,
    /// Present while a resolved selection is being worked on.
    pub(super) started: Option<Instant>,
    /// The named results that it uses whose code has changed.
    pub(super) stale: Vec<String>,
    /// The copies of the selection's file that have named results in them.
    pub(super) copies: Vec<(File, Transcript)>,
    /// Once it has been looked for.
    pub(super) during: Option<Option<super::during::During>>,
    /// Present if the user's selection was in a `>>>` comment.
    pub(super) in_comment: Option<super::in_comment::InComment>,
    sources: Vec<File>,
    kept: Vec<Outcome>,
}

impl<'a> Invocation<'a> {
    pub(super) fn new(
        engine: &'a mut Engine,
        db: &'a dyn Db,
        span: Span,
        question: &'a Question,
        surroundings: &'a Surroundings<'a>,
    ) -> Self {
        let (reach, about) = (question.command.traits().reach, Answer::default());
        let (started, sources, kept) = (None, Vec::new(), Vec::new());
        let mut this = Invocation {
            engine,
            db,
            span,
            reach,
            question,
            surroundings,
            about,
            started,
            stale: Vec::new(),
            copies: Vec::new(),
            during: None,
            in_comment: None,
            sources,
            kept,
        };
        this.depend_on(span.file);
        this
    }

    pub fn language(&self) -> Language {
        self.span.file.language(self.db)
    }

    /// Keeps a value for the inspector, and gives its handle.
    pub fn keep(&mut self, value: Outcome) -> String {
        self.kept.push(value);
        format!("{}/{}", self.surroundings.result, self.kept.len() - 1)
    }

    /// There is none in the prelude, or in text that the user typed.
    pub fn location(&self, span: Span) -> Option<Location> {
        let copy = self.copies.iter().find(|(file, _)| *file == span.file);
        let Span { file, range } = copy.and_then(|it| it.1.origin(span.range)).unwrap_or(span);
        self.sources
            .contains(&file)
            .then(|| Location { path: file.path(self.db).into(), range: range.into() })
    }

    /// Makes a file, and all that it imports, sources of the answer.
    pub(super) fn depend_on(&mut self, file: File) {
        for source in analysis::reachable_files(self.db, file) {
            if !self.sources.contains(&source) {
                self.surroundings.announce_source(self.db, source);
                self.sources.push(source);
            }
        }
    }

    /// The answer that is this value.
    pub fn show(&mut self, data: Data) -> Answer {
        self.show_part(data, 1)
    }

    /// Likewise, with room for one of `parts` values.
    pub fn show_part(&mut self, data: Data, parts: usize) -> Answer {
        let printed = Printed { language: self.language(), data: &data };
        let (text, ty) = (printed.start(LONGEST_TEXT / parts), printed.ty());
        let shape = data.part().shape().iter().map(|&extent| Extent::Finite(extent as u64));
        Answer {
            shape: (shape.len() > 0).then(|| shape.collect()),
            summary: printed.summary(),
            inline: printed.inline(&ty),
            value: json_of(&data, parts),
            handle: Some(self.keep(Outcome::Data(data))),
            ty: Some(ty),
            text,
            ..Answer::default()
        }
    }

    pub fn show_outcome(&mut self, outcome: Outcome) -> Result<Answer, Refusal> {
        let lazy = match outcome {
            Outcome::Data(data) => return Ok(self.show(data)),
            Outcome::Lazy(lazy) => lazy,
        };
        let (mut text, ty, axes) = (lazy.text(self.db, LONGEST_TEXT)?, lazy.ty(), lazy.axes());
        let value = (text.len() <= LONGEST_TEXT).then(|| json::tree(&*lazy));
        if value.is_none() {
            text.replace_range(text.floor_char_boundary(LONGEST_TEXT).., "…");
        }
        let shape = axes.into_iter().map(|axis| axis.extent.into()).collect_vec();
        Ok(Answer {
            shape: Some(shape).filter(|shape| !shape.is_empty()),
            summary: value_summary(&text),
            inline: printing::inline(&text, &ty),
            handle: Some(self.keep(Outcome::Lazy(lazy))),
            ty: Some(ty),
            value: value.filter(|value| is_within(value, DEEPEST)),
            text,
            ..Answer::default()
        })
    }

    /// The answer that tells of a refusal, for a command that has more to add to it.
    pub fn failed(&self, refusal: impl Into<Refusal>) -> Answer {
        failed(self.db, refusal.into(), |span| self.location(span))
    }

    pub(super) fn finish(self, reply: Result<Answer, Refusal>) -> (Answer, Vec<Outcome>) {
        let mut answer = reply.unwrap_or_else(|refusal| self.failed(refusal));
        if answer.inline.is_empty() {
            answer.inline = summary(&answer.summary);
        }
        if let Some(when) = &self.about.whereabouts.when {
            answer.inline += &format!(" at {when}");
        }
        if let Some(started) = self.started.filter(|_| answer.status == Status::Ok) {
            let taken = started.elapsed();
            answer.inline += &format!(" · {}", printing::duration(taken));
            answer.milliseconds = Some(taken.as_secs_f64() * 1000.0);
        }
        for name in self.stale.iter().unique() {
            answer.inline += &format!(" · {name} is stale");
        }
        let Answer { range, function, inputs, instance, origin, whereabouts, .. } = self.about;
        let range = self.in_comment.map(|it| it.code.into()).or(range);
        (Answer { range, function, inputs, instance, origin, whereabouts, ..answer }, self.kept)
    }

    /// Sends the answer to give if a limit ends what follows.
    pub(super) fn so_far(&self, answer: Answer) {
        let Answer { range, function, inputs, instance, origin, .. } = self.about.clone();
        let answer = Answer { range, function, inputs, instance, origin, ..answer };
        (self.surroundings.send)(crate::dependencies::Event::SoFar(Box::new(answer)));
    }

    pub(super) fn start_clock(&mut self) {
        self.started = Some(Instant::now());
    }

    /// Leaves the time taken out of the answer, for a command to which it means nothing.
    pub fn untimed(&mut self) {
        self.started = None;
    }
}

/// The answer that tells of a refusal.
pub fn failed(db: &dyn Db, refusal: Refusal, locate: impl Fn(Span) -> Option<Location>) -> Answer {
    match refusal {
        Refusal::Message(message) => Answer::error(message),
        Refusal::Malformed(message) => Answer { malformed: true, ..Answer::error(message) },
        Refusal::Missing(inputs) => {
            let mut names = inputs.iter().map(|it| format!("`{}` ({})", it.name, it.ty));
            let text = format!("this needs a value for {}", names.join(", "));
            let missing = inputs.into_iter().map(|it| MissingInput { name: it.name, ty: it.ty });
            Answer { missing: Some(missing.collect()), ..Answer::error(text) }
        }
        Refusal::Engine(error) => {
            let faults = match error.diagnostics() {
                Ok(faults) => faults,
                Err(reason) => {
                    return Answer { internal: true, ..Answer::error(report::internal(reason)) };
                }
            };
            let mut shown = faults.iter().take(report::MOST_SHOWN).map(|it| report::plain(db, it));
            let failure = locate(faults[0].span);
            Answer { text: shown.join("\n\n"), failure, ..Answer::error(&faults[0].message) }
        }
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
