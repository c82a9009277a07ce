//! What the replies to all commands have in common.

use std::path::PathBuf;

use analysis::{TextRange, TextSize};
use engine::{Count, Error};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use super::{Details, Whereabouts};
use crate::printing::summary;

/// What a command gives. Those that have no details of their own say `Reply<Plain>`.
pub type Reply<D> = Result<Detailed<D>, Refusal>;

/// An answer whose details are known to be a `D`.
pub struct Detailed<D> {
    pub answer: Answer,
    pub details: Option<D>,
}

#[derive(Clone, Serialize, Deserialize, TS)]
#[ts(concrete(L = Location, R = ByteRange))]
pub struct Answer<L = Location, R = ByteRange> {
    pub status: Status,
    /// The value, or the message.
    pub text: String,
    pub summary: String,
    /// If it's left empty, the summary. The time taken is added to it.
    pub inline: String,
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub ty: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub shape: Option<Vec<Extent>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional, type = "unknown")]
    pub value: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub handle: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub milliseconds: Option<f64>,
    /// The code that was evaluated.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub range: Option<R>,
    /// The definition around it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub function: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub inputs: Option<Vec<Input>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub instance: Option<Instance>,
    /// `inputs` and `instance` in a phrase.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub origin: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub missing: Option<Vec<MissingInput>>,
    #[serde(default = "Vec::new", skip_serializing_if = "Vec::is_empty")]
    #[ts(as = "Option<Vec<Note>>", optional)]
    pub notes: Vec<Note<L>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub failure: Option<L>,
    #[serde(flatten)]
    pub whereabouts: Whereabouts,
    /// The limit that was passed.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub setting: Option<String>,
    /// Whether the error is skald's fault.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub internal: bool,
    /// Whether the request is at fault, which a front end reports in its own way.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    #[ts(skip)]
    pub malformed: bool,
    #[serde(flatten)]
    #[ts(skip)]
    pub details: Option<Details<L, R>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Ok,
    Error,
    Timeout,
}

#[derive(Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Location {
    pub path: PathBuf,
    pub range: ByteRange,
}

#[derive(Clone, PartialEq, Copy, Serialize, Deserialize, TS)]
#[ts(rename = "Range")]
pub struct ByteRange {
    start: u32,
    end: u32,
}

/// An infinite one is an ordinal, such as `ω+2`.
#[derive(Clone, Serialize, Deserialize, TS)]
#[serde(untagged)]
pub enum Extent {
    Finite(u64),
    Infinite(String),
}

/// JSON's own numbers are all finite.
#[derive(Clone, Copy, Serialize, Deserialize, TS)]
#[serde(untagged)]
pub enum Float {
    Finite(f64),
    Other(NonFinite),
}

#[derive(Clone, Copy, Serialize, Deserialize, TS)]
pub enum NonFinite {
    NaN,
    #[serde(rename = "inf")]
    Positive,
    #[serde(rename = "-inf")]
    Negative,
}

#[derive(Clone, Serialize, Deserialize, TS)]
pub struct Input {
    pub name: String,
    #[serde(rename = "type")]
    pub ty: String,
    pub source: InputSource,
    /// The expression, the file's name or the value, cut short.
    pub text: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub floats: bool,
    /// The ways to those floats, with `[]` for each axis: `p.ka`, `w[]`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[ts(as = "Option<_>", optional)]
    pub paths: Vec<String>,
    /// Whether it's generated, and a benchmark's `size` would change it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub sizable: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum InputSource {
    Binding,
    Comment,
    Test,
    /// The one that `during` names.
    Run,
    Generated,
    Missing,
}

#[derive(Clone, Serialize, Deserialize, TS)]
pub struct MissingInput {
    pub name: String,
    #[serde(rename = "type")]
    pub ty: String,
}

/// The application of a parametric module in which a selection is evaluated.
#[derive(Clone, Serialize, Deserialize, TS)]
pub struct Instance {
    pub name: String,
    pub text: String,
    pub source: InstanceSource,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum InstanceSource {
    Binding,
    Comment,
    Workspace,
    Generated,
}

/// A value to show beside a line.
#[derive(Clone, Serialize, Deserialize, TS)]
#[ts(concrete(L = Location))]
pub struct Note<L = Location> {
    pub kind: NoteKind,
    pub location: L,
    pub name: String,
    pub inline: String,
    pub text: String,
    pub count: u64,
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub ty: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional, type = "unknown")]
    pub value: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub handle: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum NoteKind {
    Parameter,
    Let,
    Loop,
    Result,
    Trace,
    Sensitivity,
    Warning,
}

/// Why a command has no result.
pub enum Refusal {
    Engine(Error),
    Message(String),
    /// The name and type of each input that must be asked for.
    Missing(Vec<analysis::Input>),
    /// The request doesn't follow the protocol.
    Malformed(String),
}

/// How a front end names places.
pub trait Locator {
    type Location;
    type Range;

    fn location(&self, location: &Location) -> Option<Self::Location>;

    /// Takes a range in the selection's own file.
    fn range(&self, range: ByteRange) -> Self::Range;
}

impl Default for Answer {
    fn default() -> Self {
        Answer {
            status: Status::Ok,
            text: String::new(),
            summary: String::new(),
            inline: String::new(),
            ty: None,
            shape: None,
            value: None,
            handle: None,
            milliseconds: None,
            range: None,
            function: None,
            inputs: None,
            instance: None,
            origin: None,
            missing: None,
            notes: Vec::new(),
            failure: None,
            whereabouts: Whereabouts::default(),
            setting: None,
            internal: false,
            malformed: false,
            details: None,
        }
    }
}

impl Answer {
    /// A result that is only words.
    pub fn saying(text: impl Into<String>) -> Answer {
        let text = text.into();
        Answer { summary: summary(&text), inline: summary(&text), text, ..Answer::default() }
    }

    pub fn error(text: impl Into<String>) -> Answer {
        Answer { status: Status::Error, ..Answer::saying(text) }
    }

    pub fn has_handles(&self) -> bool {
        self.handle.is_some()
            || self.notes.iter().any(|note| note.handle.is_some())
            || matches!(&self.details, Some(Details::Evaluation(it)) if it.iterations.is_some())
    }

    pub fn with<D>(self, details: D) -> Detailed<D> {
        Detailed { answer: self, details: Some(details) }
    }

    /// With its places in a front end's terms.
    pub fn located<T: Locator>(self, locator: &T) -> Answer<T::Location, T::Range> {
        let note = |Note { kind, location, name, inline, text, count, ty, value, handle }| {
            let location = locator.location(&location)?;
            Some(Note { kind, location, name, inline, text, count, ty, value, handle })
        };
        Answer {
            range: self.range.map(|range| locator.range(range)),
            notes: self.notes.into_iter().filter_map(note).collect(),
            failure: self.failure.and_then(|location| locator.location(&location)),
            details: self.details.map(|details| details.located(locator)),
            status: self.status,
            text: self.text,
            summary: self.summary,
            inline: self.inline,
            ty: self.ty,
            shape: self.shape,
            value: self.value,
            handle: self.handle,
            milliseconds: self.milliseconds,
            function: self.function,
            inputs: self.inputs,
            instance: self.instance,
            origin: self.origin,
            missing: self.missing,
            whereabouts: self.whereabouts,
            setting: self.setting,
            internal: self.internal,
            malformed: self.malformed,
        }
    }
}

impl<D: Into<Details>> Detailed<D> {
    pub fn into_answer(self) -> Answer {
        Answer { details: self.details.map(Into::into), ..self.answer }
    }
}

impl<D> From<Answer> for Detailed<D> {
    fn from(answer: Answer) -> Self {
        Detailed { answer, details: None }
    }
}

impl From<TextRange> for ByteRange {
    fn from(range: TextRange) -> Self {
        ByteRange { start: range.start().into(), end: range.end().into() }
    }
}

impl From<ByteRange> for TextRange {
    fn from(ByteRange { start, end }: ByteRange) -> Self {
        TextRange::empty(TextSize::new(start)).cover_offset(TextSize::new(end))
    }
}

impl From<Count> for Extent {
    fn from(count: Count) -> Self {
        match count {
            Count::Finite(count) => Extent::Finite(count),
            Count::Infinite(ordinal) => Extent::Infinite(ordinal),
        }
    }
}

impl From<f64> for Float {
    fn from(number: f64) -> Self {
        match number {
            f64::INFINITY => Float::Other(NonFinite::Positive),
            f64::NEG_INFINITY => Float::Other(NonFinite::Negative),
            _ if number.is_nan() => Float::Other(NonFinite::NaN),
            _ => Float::Finite(number),
        }
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Refusal::Engine(error)
    }
}

impl From<String> for Refusal {
    fn from(message: String) -> Self {
        Refusal::Message(message)
    }
}

impl From<&str> for Refusal {
    fn from(message: &str) -> Self {
        Refusal::Message(message.into())
    }
}
