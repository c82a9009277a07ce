//! What goes back to the editor, as `docs/protocol.md` describes it.

use engine::Error;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::locator::Place;
use crate::printing::summary;

pub type Reply = Result<Answer, Refusal>;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Answer {
    pub status: Status,
    /// The value, or the message.
    pub text: String,
    pub summary: String,
    /// If it's left empty, the summary. The time taken is added to it.
    pub inline: String,
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    pub ty: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub handle: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<Note>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<Place>,
    /// The addresses of the selection's file and its imports.
    pub sources: Vec<String>,
    /// Whether the error is skald's fault.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub internal: bool,
    /// Whether the command's argument is at fault, which the server reports as an error of LSP's.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub malformed: bool,
    /// The fields that only some answers have.
    #[serde(flatten)]
    pub more: Map<String, Value>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    #[default]
    Ok,
    Error,
    Timeout,
}

/// A value to show beside a line.
#[derive(Clone, Serialize, Deserialize)]
pub struct Note {
    pub kind: NoteKind,
    pub location: Place,
    pub name: String,
    pub inline: String,
    pub text: String,
    pub count: u64,
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    pub ty: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub handle: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum NoteKind {
    Parameter,
    Let,
    Result,
    Trace,
    Sensitivity,
}

/// Why a command has no result.
pub enum Refusal {
    Engine(Error),
    Message(String),
    /// The name and type of each input that must be asked for.
    Missing(Vec<analysis::Input>),
    /// The command's argument doesn't follow the protocol.
    Malformed(String),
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

    /// With one more field, unless its value is null.
    pub fn with(mut self, name: &str, value: impl Serialize) -> Answer {
        let value = serde_json::to_value(value).expect("an answer's fields are plain data");
        if !value.is_null() {
            self.more.insert(name.into(), value);
        }
        self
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
