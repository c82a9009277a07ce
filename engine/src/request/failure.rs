//! A failure at run time as a diagnostic, located in the user's own code.

use analysis::{Db, Diagnostic, Span};
use compiler::ir::Failure;
use itertools::Itertools;

use super::sites::span_at;

/// A deep recursion would otherwise bury the message.
const MAX_CALLS_SHOWN: usize = 12;

/// `whole` stands in when no part of the stack is the user's.
pub fn diagnose(db: &dyn Db, failure: &Failure, whole: Span) -> Diagnostic {
    failed_check(db, &failure.message, failure.stack.iter().copied().map(span_at), whole)
}

pub fn failed_check(
    db: &dyn Db,
    message: &str,
    stack: impl IntoIterator<Item = Span>,
    whole: Span,
) -> Diagnostic {
    let mut frames = stack.into_iter().filter(|span| !span.file.embedded(db));
    let mut diagnostic = Diagnostic::error("failed-check", frames.next().unwrap_or(whole), message);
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
