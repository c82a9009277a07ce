//! Heh programs, run. Each goes both ways, lazily and with all that can be compiled, and must agree.

mod compiled;
mod evaluation;
mod generate;
mod properties;
mod selections;

use analysis::{Database, Db, File, Language};

use super::machine::Machine;
use super::outcome::Run;
use super::request::assembled;
use super::{Compiling, Heh, HehNotation};
use crate::request::{Data, Engine, Error, Evaluator, Notation, Outcome, Request, Subject};

fn file(db: &Database, text: &str) -> File {
    db.scratch_file("test.heh".as_ref(), Language::Heh, text)
}

fn request(source: File) -> Request {
    Request::of(Subject::Expression { source, scope: None })
}

fn evaluate(db: &Database, request: &Request, compiling: Compiling) -> Result<Outcome, Error> {
    Heh(compiling).evaluate(&mut Engine::default(), db, request, &mut ())
}

fn printed(data: &Data) -> String {
    let mut text = String::new();
    HehNotation.write_value(data.part(), &mut text).unwrap();
    text
}

/// The value, or the source at fault and the message.
fn described(db: &Database, outcome: Result<Outcome, Error>) -> String {
    match outcome.as_ref().map_err(Error::diagnostics) {
        Ok(Outcome::Data(data)) => printed(data),
        Ok(Outcome::Lazy(value)) => value.text(db, usize::MAX).unwrap(),
        Err(Ok(faults)) => {
            let span = faults[0].span;
            format!("`{}`: {}", &span.file.text(db)[span.range], faults[0].message)
        }
        Err(Err(reason)) => panic!("{reason}"),
    }
}

/// What [`described`] says, and how many folds and arrays compiled code finished.
fn run(text: &str, compiling: Compiling) -> (String, usize) {
    let db = Database::default();
    let request = request(file(&db, text));
    let evaluation = match assembled(&db, &request) {
        Ok(evaluation) => evaluation,
        Err(error) => return (described(&db, Err(error)), 0),
    };
    let mut run =
        Run { machine: Machine::new(evaluation, &[], compiling), whole: request.subject.span(&db) };
    let result = run.result(&db, Vec::new(), false);
    let finished = run.machine.jit.finished;
    (described(&db, result.map(|shown| super::outcome::of(run, shown))), finished)
}

#[track_caller]
fn check(text: &str, expected: &str) {
    for compiling in [Compiling::Never, Compiling::Always] {
        assert_eq!(run(text, compiling).0, expected, "{compiling:?}: {text}");
    }
}
