//! Where in a run an answer stands, and what a debugger asks and is told.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Location;

/// All of it is absent unless the answer is from inside a run, or tells of a failure there.
#[derive(Clone, Default, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct Whereabouts {
    /// The run, if it's an expression.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub during: Option<String>,
    /// The run, if it's a test.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test: Option<String>,
    /// The loops of `path` in a phrase.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub when: Option<String>,
    /// Outermost first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<Vec<PathEntry>>,
    /// How many there are, if the answer is all of them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub visits: Option<u64>,
    /// If it's a sample of them: for each of their axes, the distance between two that it has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub strides: Option<Vec<i64>>,
}

#[derive(Clone, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct PathEntry {
    pub kind: PathKind,
    /// Of the function, or of the variable that holds the index.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub index: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<i64>,
}

#[derive(Clone, Copy, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum PathKind {
    Call,
    Loop,
    Map,
}

/// A moment, as the statement and the turn at each level. It's empty at the start of a run.
pub type Position = Vec<(usize, i64)>;

/// The run is a test, the given expression, or else the definition at the selection.
#[derive(Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct DebugRequest {
    pub test: Option<String>,
    pub at: Position,
    pub action: DebugAction,
}

/// A variable at a debugger's stop, for an editor whose inspector needs a handle to it.
#[derive(Clone, PartialEq, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct VariableRequest {
    pub test: Option<String>,
    pub at: Position,
    pub frame: usize,
    pub name: String,
}

#[derive(Clone, PartialEq, Serialize, Deserialize, TS)]
pub enum DebugAction {
    /// Checks the run. The answer names it, if a comment or a test gave it.
    Launch,
    Place(Vec<Breakpoint>),
    /// Traces up to `traced` have been sent already.
    Travel {
        motion: Motion,
        stops: Stops,
        traced: Position,
    },
    Variables {
        frame: usize,
    },
    Evaluate {
        frame: usize,
        expression: String,
    },
    /// Some parts of the part of a value that `route` leads to.
    Parts {
        frame: usize,
        expression: String,
        route: Vec<usize>,
        start: usize,
        count: usize,
    },
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, TS)]
pub enum Motion {
    Continue,
    ReverseContinue,
    In,
    Over,
    Out,
    Back,
    Turn { level: usize, index: i64 },
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct Stops {
    pub breakpoints: Vec<Breakpoint>,
    pub failures: bool,
    pub nans: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Breakpoint {
    /// To the end of its line.
    pub location: Location,
    pub condition: Option<String>,
    pub hits: Option<String>,
    /// Each `{expression}` in it is replaced by its value.
    pub log: Option<String>,
}

#[derive(Clone, Serialize, Deserialize, TS)]
pub struct Debugging {
    pub outcome: DebugOutcome,
}

#[derive(Clone, Serialize, Deserialize, TS)]
pub enum DebugOutcome {
    /// Where each breakpoint is, or why it's nowhere.
    Placed(Vec<Result<Location, String>>),
    Stopped(Stop),
    /// The answer is the run's own.
    Ended,
    Values(Vec<Shown>),
}

#[derive(Clone, Serialize, Deserialize, TS)]
pub struct Stop {
    pub at: Position,
    pub reason: StopReason,
    /// Innermost first.
    pub frames: Vec<StackFrame>,
}

#[derive(Clone, Serialize, Deserialize, TS)]
pub enum StopReason {
    Entry,
    Step,
    /// Without a number, it's the program's own.
    Breakpoint(Option<usize>),
    Failure(String),
    Nan(String),
}

#[derive(Clone, Serialize, Deserialize, TS)]
pub struct StackFrame {
    /// With the turns of its loops.
    pub name: String,
    pub location: Option<Location>,
    pub loops: Vec<FrameLoop>,
}

#[derive(Clone, Serialize, Deserialize, TS)]
pub struct FrameLoop {
    pub name: String,
    pub index: i64,
    pub count: Option<i64>,
    pub level: usize,
}

#[derive(Clone, Default, Serialize, Deserialize, TS)]
pub struct Shown {
    pub name: String,
    pub text: String,
    pub ty: Option<String>,
    /// How many parts it has.
    pub parts: usize,
    pub is_array: bool,
}
