//! What a worker does for an editor: runs a command on a selection, and words the answer.
//!
//! A command is a file in [`commands`]. It's given a [`Context`], which resolves the selection and its
//! inputs, and keeps values for the inspector.

mod answer;
pub mod commands;
pub mod comments;
mod context;
mod examples;
mod files;
mod inputs;
pub mod inspect;

use std::path::PathBuf;

use analysis::focus::Reach;
use analysis::{Db, Span};
pub use answer::{Answer, Note, NoteKind, Refusal, Reply, Status};
pub use context::Context;
use engine::{Engine, Outcome};
pub use inputs::Resolved;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::locator::Locator;

#[derive(Clone, Serialize, Deserialize)]
pub struct Question {
    /// As in LSP: `skald.evaluate`.
    pub command: String,
    /// The command's argument.
    pub fields: Value,
    /// Decides the program's random numbers.
    pub seed: u64,
}

/// What a command needs to know of the editor.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Surroundings {
    /// Starts the handle of each value.
    pub result: u64,
    /// The workspace's folders.
    pub roots: Vec<PathBuf>,
    pub locator: Locator,
}

/// Answers an inspector's question about one of the `values` of a selection.
pub fn look_at(
    engine: &mut Engine,
    db: &dyn Db,
    selection: Span,
    question: &Question,
    values: &[Outcome],
) -> Answer {
    let surroundings = Surroundings::default();
    let context = Context::new(engine, db, selection, Reach::Alone, question, &surroundings);
    inspect::run(&context, values)
        .unwrap_or_else(|refusal| Answer { failure: None, ..context.failed(refusal) })
}

/// The answer, and the values that its handles stand for.
pub fn answer(
    engine: &mut Engine,
    db: &dyn Db,
    selection: Span,
    question: &Question,
    surroundings: &Surroundings,
) -> (Answer, Vec<Outcome>) {
    let Some(command) = commands::find(&question.command) else {
        return (Answer::error(format!("there is no command `{}`", question.command)), Vec::new());
    };
    let mut context = Context::new(engine, db, selection, command.reach, question, surroundings);
    let reply = (command.run)(&mut context);
    context.finish(reply)
}
