//! What a kernel asks a worker about an entry, and what it's told.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::kept::{Logged, Source};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
pub enum Action {
    /// Evaluates or defines, and keeps the outcome.
    Run,
    /// Likewise, but refuses all but an expression.
    Evaluate,
    /// Evaluates an expression, and keeps nothing.
    Show,
    /// Takes a function and its arguments, and keeps the gradient as the last result.
    Gradient,
    /// Runs an expression to see which lines take its time, and keeps nothing.
    Profile,
    /// Tells an expression's type, without running it.
    Type,
    /// Lists a module's members.
    ModuleType,
}

#[derive(Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct EntryRequest {
    pub action: Action,
    #[ts(skip)]
    pub source: Source,
    /// The file whose definitions it sees.
    pub loaded: Option<PathBuf>,
    /// Takes the files of the values to keep.
    pub folder: PathBuf,
}

#[derive(Clone, Serialize, Deserialize, TS)]
pub struct Entered {
    /// What to add to the log.
    #[ts(skip)]
    pub logged: Vec<Logged>,
    /// The kept values whose code has changed.
    pub stale: Vec<String>,
}

/// Names a result of a source file.
#[derive(Clone, Serialize, Deserialize, TS)]
pub struct KeepRequest {
    pub handle: String,
    pub name: String,
}
