//! What a worker does: runs a command on a selection, and words the answer.
//!
//! A command is a file in [`commands`]. It's given an [`Invocation`], which resolves the selection and
//! its inputs, and keeps values for the inspector.

pub mod commands;
pub mod comments;
mod examples;
pub mod files;
mod inputs;
pub mod inspect;
mod invocation;
mod scope;
mod surroundings;

use analysis::{Db, Span};
use commands::Command;
use engine::{Engine, Outcome};
use inputs::Resolved;
use invocation::Invocation;
use serde::{Deserialize, Serialize};
pub use surroundings::Surroundings;

use crate::protocol::{Answer, Given};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Question {
    pub command: Command,
    pub given: Given,
    /// Decides the program's random numbers.
    pub seed: u64,
}

/// The answer, and the values that its handles stand for.
pub fn answer(
    engine: &mut Engine,
    db: &dyn Db,
    selection: Span,
    question: &Question,
    surroundings: &Surroundings<'_>,
) -> (Answer, Vec<Outcome>) {
    let mut invocation = Invocation::new(engine, db, selection, question, surroundings);
    let answer = question.command.run(&mut invocation);
    invocation.finish(answer)
}
