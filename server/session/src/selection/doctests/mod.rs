//! A `>>>` comment with a value written below it is a test, in any language.

mod printed;

use std::path::Path;

use analysis::{Db, File, Span, line_index};
use engine::Engine;

use super::commands::EVALUATE;
use super::comments::{self, Comment, Written};
use super::{Question, Surroundings};
use crate::corrections::{Expectation, Place};
use crate::futhark::test::{Judged, TOLERANCE, Verdict};
use crate::printing::summary;
use crate::protocol::{Answer, Given, Status};

pub struct Doctest {
    /// Stays the same while the file's comments keep their order.
    pub id: String,
    pub comment: Comment,
    written: Written,
}

pub fn list(db: &dyn Db, file: File) -> Vec<Doctest> {
    let (text, marker) = (file.text(db), analysis::support(file.language(db)).comment_marker());
    let stated = comments::all(text, marker).into_iter().filter_map(|comment| {
        Some((comments::written(text, marker, &comment, printed::lines_of_value)?, comment))
    });
    let test =
        |((written, comment), number)| Doctest { id: format!(">>>/{number}"), comment, written };
    stated.zip(1..).map(test).collect()
}

/// `path` is the file's, as the user wrote it.
pub fn judge(
    engine: &mut Engine,
    db: &dyn Db,
    surroundings: &Surroundings<'_>,
    (file, path): (File, &Path),
    Doctest { comment, written, .. }: &Doctest,
) -> Judged {
    let mut evaluate = |expression: &str| {
        let given = Given { expression: Some(expression.into()), ..Given::default() };
        let question = Question { command: EVALUATE, given, seed: comments::SEED };
        super::answer(engine, db, Span { file, range: comment.range }, &question, surroundings).0
    };
    let (text, marker) = (file.text(db), analysis::support(file.language(db)).comment_marker());
    let answer = evaluate(&text[comment.expression]);
    let tolerance = analysis::project::settings(db, file).tolerance.unwrap_or(TOLERANCE);
    let found = comments::result_of(answer.status, &answer.text);
    let expects_error = written.text.starts_with(comments::ERROR);
    let verdict = match answer.status {
        _ if answer.internal => Verdict::Broken(answer.text.clone()),
        Status::Ok => on_value(&answer, &written.text, tolerance, evaluate),
        _ if expects_error && found == written.text => Verdict::Passed,
        _ => Verdict::Failed(format!(
            "expected {}, but found: {}\n{}",
            summary(&written.text),
            answer.summary,
            answer.text
        )),
    };
    // A new failure is never what an update should record.
    let is_wrong = !matches!(verdict, Verdict::Passed | Verdict::Broken(_));
    let expectation = (is_wrong && (answer.status == Status::Ok || expects_error)).then(|| {
        let is_bare = written.is_bare && printed::is_value(&found);
        let edit = comments::in_place_of(text, marker, (comment, written), &found, is_bare);
        let correction = Some(Ok(edit.text.into_bytes()));
        Expectation { place: Place::in_source(db, file, edit.range), correction }
    });
    let line = line_index(db, file).line_col(comment.range.start()).line + 1;
    let expression = summary(&text[comment.expression]);
    Judged { verdict, title: format!("{}:{line}: `{expression}`", path.display()), expectation }
}

/// A value may be written in another way than skald prints it, as a string or with a record's fields in
/// another order. Evaluating it gives the printed form.
fn on_value(
    answer: &Answer,
    written: &str,
    tolerance: f64,
    mut evaluate: impl FnMut(&str) -> Answer,
) -> Verdict {
    let compare = |expected: &str| printed::compare(&answer.text, expected, tolerance);
    let outcome = compare(written)
        .or_else(|| printed::compare(&printed::untyped(&answer.text), written, tolerance));
    let outcome = outcome.or_else(|| {
        let reprinted = printed::is_value(written).then(|| evaluate(written))?;
        compare(&reprinted.text).filter(|_| reprinted.status == Status::Ok)
    });
    let ty = answer.ty.as_deref().unwrap_or_default();
    match outcome.filter(|_| printed::suffixes(written).all(|suffix| ty.contains(suffix))) {
        Some(None) => Verdict::Passed,
        Some(Some(difference)) => Verdict::Differs(difference.of_only_result(), difference),
        None if written.is_empty() => {
            Verdict::Failed(format!("no result is written yet; found {}", summary(&answer.text)))
        }
        None => {
            let (expected, found) = (summary(written), summary(&answer.text));
            Verdict::Failed(format!("expected {expected}, found {found}, of type {ty}"))
        }
    }
}
