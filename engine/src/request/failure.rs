//! A failure at run time as a diagnostic, located in the user's own code.

use analysis::{Db, Diagnostic, Span};
use compiler::ir::{Failure, FailureKind};
use itertools::Itertools;

use super::Error;
use super::sites::span_at;

/// A deep recursion would otherwise bury the message.
const MAX_CALLS_SHOWN: usize = 12;

/// `whole` stands in when no part of the stack is the user's.
pub fn diagnose(db: &dyn Db, failure: &Failure, whole: Span) -> Error {
    let Failure { kind, message, details, stack } = failure;
    let diagnostic = failed_check(db, *kind, message, stack.iter().copied().map(span_at), whole);
    Error::Failed { kind: *kind, details: details.clone(), diagnostic: Box::new(diagnostic) }
}

pub fn failed_check(
    db: &dyn Db,
    kind: FailureKind,
    message: &str,
    stack: impl IntoIterator<Item = Span>,
    whole: Span,
) -> Diagnostic {
    let mut frames = stack.into_iter().filter(|span| !span.file.embedded(db));
    let span = frames.next().unwrap_or(whole);
    let mut diagnostic = match kind {
        FailureKind::Limit => Diagnostic::error("limit", span, message),
        _ => Diagnostic::error("failed-check", span, message),
    };
    let calls: Vec<(usize, Span)> = frames.dedup_with_count().collect();
    for &(count, span) in calls.iter().take(MAX_CALLS_SHOWN) {
        let times = if count > 1 { format!(", {count} times") } else { String::new() };
        diagnostic = diagnostic.with_related(span, format!("called from here{times}"));
    }
    match calls.iter().skip(MAX_CALLS_SHOWN).map(|(count, _)| count).sum() {
        0usize => diagnostic,
        hidden => diagnostic.with_hint(format!("{hidden} outer calls are not shown")),
    }
}
