//! Apple programs, run. Each value comes from the JIT, and must agree with the interpreter's.

mod builtins;
mod derivatives;
mod evaluation;

use std::path::Path;

use analysis::{Database, Db, File, Language, OpenNumbers};
use compiler::ir::{self, Program};

use super::AppleNotation;
use crate::request::{Argument, Data, Engine, Error, Lowered, Notation, Request, Subject};

fn file(db: &Database, text: &str) -> File {
    db.scratch_file(Path::new("test.apple"), Language::Apple, text)
}

fn request(db: &Database, source: &str, arguments: &[&str]) -> Request {
    let subject = Subject::Expression { source: file(db, source), scope: None };
    let arguments = arguments.iter().map(|text| Argument::Source(file(db, text))).collect();
    Request { arguments, seed: 1, ..Request::of(subject) }
}

fn lower(db: &Database, request: &Request) -> Result<Lowered, Error> {
    super::lower(db, request, OpenNumbers::Integers)
}

fn program(source: &str, arguments: &[&str]) -> Program {
    let db = Database::default();
    lower(&db, &request(&db, source, arguments)).unwrap().into_program().0
}

fn printed(data: &Data) -> String {
    let mut text = String::new();
    AppleNotation.write_value(data.part(), &mut text).unwrap();
    text
}

/// The value on one line, or the source at fault and the message.
fn outcome(db: &Database, request: &Request) -> String {
    let describe = |data: &Data| printed(data).split('\n').map(str::trim).collect::<String>();
    let compiled = Engine::default().evaluate(db, request);
    if let Ok(lowered) = lower(db, request) {
        let (program, layout) = lowered.into_program();
        let interpreted =
            ir::interpret(&program, &request.data_leaves()).map(|leaves| Data { layout, leaves });
        assert_eq!(compiled.as_ref().ok().map(describe), interpreted.as_ref().ok().map(describe));
    }
    match compiled.as_ref().map_err(Error::diagnostics) {
        Ok(data) => describe(data),
        Err(Ok(errors)) => {
            let at = errors[0].span;
            format!("at {}: {}", &at.file.text(db)[at.range], errors[0].message)
        }
        Err(Err(message)) => panic!("{message}"),
    }
}

fn run(source: &str, arguments: &[&str]) -> String {
    let db = Database::default();
    outcome(&db, &request(&db, source, arguments))
}

/// Each line is a program, ` ⇒ `, and its outcome.
#[track_caller]
fn check(cases: &str) {
    let cases = cases.trim().lines().map(|line| line.trim().split_once(" ⇒ ").unwrap());
    let wrong = cases.filter_map(|(source, expected)| {
        let found = run(source, &[]);
        (found != expected).then(|| format!("{source} ⇒ {found}\n    expected {expected}"))
    });
    let wrong: Vec<String> = wrong.collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
