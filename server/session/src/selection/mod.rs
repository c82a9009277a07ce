//! What a worker does: runs a command on a selection, and words the answer.
//!
//! A command is a file in [`commands`]. It's given an [`Invocation`], which resolves the selection and
//! its inputs, and keeps values for the inspector.

pub mod commands;
pub mod comments;
pub mod doctests;
mod during;
mod examples;
pub mod files;
mod findings;
mod in_comment;
mod inputs;
pub mod inspect;
mod invocation;
mod named;
mod notes;
mod scope;
mod streaming;
mod surroundings;
mod whereabouts;

use analysis::{Db, Span};
use commands::Command;
use engine::{Engine, Outcome};
use inputs::Resolved;
use invocation::Invocation;
pub use named::Keeping;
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
    invoke((engine, db), (selection, question), surroundings, |mut invocation| {
        let answer = question.command.run(&mut invocation);
        invocation.finish(answer)
    })
}

/// Writes down the one of a result's `values` that a handle stands for.
pub fn keep(
    (engine, db): (&mut Engine, &dyn Db),
    (selection, question): (Span, &Question),
    surroundings: &Surroundings<'_>,
    (keeping, handle): (&Keeping, &str),
    values: &[Outcome],
) -> Answer {
    let found = inspect::parse_handle(handle).and_then(|(_, at)| Some((at, values.get(at)?)));
    let Some(value) = found else { return Answer::error("the value is no longer there") };
    invoke((engine, db), (selection, question), surroundings, |mut invocation| {
        invocation.keep_as(keeping, value).unwrap_or_else(|refusal| invocation.failed(refusal))
    })
}

fn invoke<T>(
    (engine, db): (&mut Engine, &dyn Db),
    (selection, question): (Span, &Question),
    surroundings: &Surroundings<'_>,
    work: impl FnOnce(Invocation<'_>) -> T,
) -> T {
    let Some((span, question, found)) = in_comment::interpret(db, selection, question) else {
        return work(Invocation::new(engine, db, selection, question, surroundings));
    };
    let mut invocation = Invocation::new(engine, db, span, &question, surroundings);
    invocation.in_comment = Some(found);
    work(invocation)
}
