//! What LSP adds to the session's requests and replies: addresses, lines and columns, and watches.

use serde::{Deserialize, Serialize};
use session::protocol::{Answer, Note};
use tower_lsp::lsp_types::notification::Notification;
use tower_lsp::lsp_types::{Location, Range, Url};
use ts_rs::TS;

/// Where a command on a selection is to run.
#[derive(Clone, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct Target {
    #[ts(type = "string")]
    pub uri: Url,
    #[ts(optional, type = "Range")]
    pub range: Option<Range>,
    pub version: Option<i32>,
    /// In seconds.
    pub timeout: Option<f64>,
    /// Whether the answer is also sent as a message, for the clients that drop a command's response.
    #[serde(default)]
    #[ts(as = "Option<_>", optional)]
    pub show: bool,
}

#[derive(Clone, Serialize, Deserialize, TS)]
pub struct Response {
    #[serde(flatten)]
    #[ts(skip)]
    pub answer: Answer<Location, Range>,
    /// The selection's document and its imports.
    #[ts(type = "string[]")]
    pub sources: Vec<Url>,
    /// Names the version of each file that was read from disk.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub versions: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize, TS)]
pub struct Pinned {
    #[serde(flatten)]
    #[ts(skip)]
    pub response: Response,
    pub id: String,
}

#[derive(Clone, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct Unwatch {
    pub id: Option<String>,
    #[ts(optional, type = "string")]
    pub uri: Option<Url>,
}

#[derive(Clone, Serialize, Deserialize, TS)]
pub struct WatchList {
    #[ts(type = "string")]
    pub uri: Url,
    /// Of the text that the ranges are in.
    pub version: i32,
    pub watches: Vec<Watch>,
}

#[derive(Clone, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct Watch {
    pub id: String,
    pub kind: WatchKind,
    #[ts(type = "Range")]
    pub range: Range,
    pub runs: u64,
    pub running: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional, type = "Answer & Response")]
    pub answer: Option<Response>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum WatchKind {
    Pin,
    Comment,
}

/// Versions of files that are no longer on disk.
#[derive(Clone, Serialize, Deserialize, TS)]
pub struct Outdated {
    pub versions: Vec<String>,
}

/// What the program's own traces have shown, while a command runs.
#[derive(Clone, Serialize, Deserialize, TS)]
pub struct Traces {
    #[ts(type = "Note[]")]
    pub notes: Vec<Note<Location>>,
}

impl Notification for Traces {
    type Params = Self;
    const METHOD: &'static str = "skald/traces";
}

impl Notification for WatchList {
    type Params = Self;
    const METHOD: &'static str = "skald/watches";
}

impl Notification for Outdated {
    type Params = Self;
    const METHOD: &'static str = "skald/outdated";
}
