//! Whether an error is the one that an `error:` pattern asks for. Patterns are mostly written for the
//! reference compiler, so each kind of error is tried in its form as well as in ours.

use analysis::{Db, Diagnostic, Span, line_index};
use engine::ir::FailureKind;
use itertools::Itertools;
use regex_lite::{Error, Regex, RegexBuilder};

pub enum Match {
    Yes,
    No,
    /// It depends on words of the reference's that we can't reproduce.
    Unknown,
}

/// How the reference words each failure of a run. Each `{}` is one of the failure's details, and
/// `…` is something that we don't know.
const FAILURES: [(FailureKind, &str); 13] = [
    (FailureKind::BadIndex, "Index [{}] out of bounds for array of shape {}."),
    (FailureKind::BadSlice, "Index [{}] out of bounds for array of shape {}."),
    (FailureKind::BadRange, "Range {} is invalid."),
    (FailureKind::NegativeSize, "Range 0..1..<{} is invalid."),
    (FailureKind::DivisionByZero, "division by zero"),
    (FailureKind::NegativeExponent, "negative exponent"),
    (FailureKind::Assertion, "Assertion is false: ({})"),
    (FailureKind::Assertion, "Assertion is false: {}"),
    (FailureKind::BadCoercion, "Value of (desugared) shape {} cannot match shape of type \"{}…\"."),
    (FailureKind::SizeMismatch, "entry point arguments have invalid sizes.…"),
    (FailureKind::BadReshape, "Cannot unflatten array of shape … to array of shape …"),
    (FailureKind::Hole, "Reached hole of type: …"),
    (FailureKind::OutOfMemory, "Failed to allocate …"),
];

/// The phrases by which the reference's messages are known, for each of our codes.
const REFUSALS: [(&str, &str); 37] = [
    (
        "syntax missing-in",
        "Unexpected token. Unexpected end of file. Expected one of the following",
    ),
    ("unknown-name", "Unknown name. Unknown type. Unknown module type"),
    ("underscore-use", "Invalid use: variables prefixed with underscore may not be accessed"),
    ("duplicate-name", "Duplicate fields. Name also bound, previously defined"),
    ("duplicate-definition", "Duplicate definition"),
    ("nested-entry", "Entry points may not be declared inside modules"),
    ("import-not-found", "Could not find import"),
    ("import-cycle", "Import cycle"),
    ("missing-member", "Module does not define"),
    ("module-mismatch", "Module type requires, but module provides"),
    ("bad-refinement", "Cannot refine a type: not an abstract type"),
    ("type-mismatch", "Types do not match. Cannot unify. Tuples differ in arity. Unshared fields"),
    (
        "type-mismatch size-mismatch consuming-function",
        "Function body does not have expected type. Expression does not have expected type. \
         Loop body does not have expected type. Initial loop values do not have expected type.",
    ),
    (
        "type-mismatch size-mismatch not-a-function not-consumable varying-size consuming-function",
        "Cannot apply function (invalid type)",
    ),
    ("size-mismatch", "Sizes do not match"),
    ("size-mismatch escaping-type escaping-size", "scope-violation"),
    ("not-a-function", "function type"),
    ("unknown-field", "Cannot unify record type"),
    ("unknown-constructor type-mismatch", "Unshared constructors"),
    ("infinite-type size-mismatch", "Occurs check"),
    ("ambiguous-type", "Type is ambiguous"),
    ("ambiguous-size", "Ambiguous size"),
    ("no-equality ambiguous-type", "does not support equality"),
    (
        "lifted-type",
        "Type is functional or is lifted, and might contain function. It may not be of function type",
    ),
    ("causality varying-size size-mismatch", "Causality check: causality"),
    ("existential-parameter", "Existential size would appear in function parameter"),
    ("use-after-consume", "Using variable, but this was consumed"),
    ("not-consumable", "Consuming variable which is not consumable"),
    ("consuming-function", "contains-consumption"),
    ("update-overlap", "Source array for in-place update might alias update value"),
    ("result-aliased", "Unique-typed return value is aliased to some other component"),
    ("result-aliases-global", "Function result aliases the free variable"),
    ("missing-cases", "Unmatched cases in match expression"),
    ("refutable-pattern", "Refutable pattern not allowed here. Unmatched cases"),
    ("literal-range", "Literal out of bounds for inferred type"),
    ("polymorphic-entry", "Entry point functions may not be polymorphic"),
    ("higher-order-entry", "Entry point functions may not be higher-order"),
];

/// Our limits, which the reference doesn't share.
const LIMITS: [&str; 2] = ["nesting-limit", "type-too-large"];

/// For a run that stopped.
pub fn match_failure(
    db: &dyn Db,
    pattern: &str,
    kind: FailureKind,
    details: &[String],
    error: &Diagnostic,
) -> Result<Match, Error> {
    let regex = compiled(pattern)?;
    let frames = [error.span].into_iter().chain(error.related.iter().map(|it| it.span));
    let trace =
        frames.enumerate().map(|(depth, span)| format!("#{depth}  {}", place(db, span))).join("\n");
    let phrases =
        FAILURES.iter().filter(|it| it.0 == kind).map(|it| filled(it.1, details)).collect_vec();
    let forms = phrases.iter().chain([&error.message]);
    let mut forms = forms.map(|phrase| format!("Error: {phrase}\n\nBacktrace:\n-> {trace}\n"));
    // The reference prints a condition with spaces of its own.
    let unspaced =
        compiled(&pattern.replace(' ', "")).ok().filter(|_| kind == FailureKind::Assertion);
    let matches = |form: String| {
        regex.is_match(&form)
            || unspaced.as_ref().is_some_and(|it| it.is_match(&form.replace(' ', "")))
    };
    let is_known = !phrases.is_empty() && !phrases.iter().any(|it| it.contains('…'));
    Ok(if forms.any(matches) {
        Match::Yes
    } else if is_known || names_a_kind(&regex) {
        Match::No
    } else {
        Match::Unknown
    })
}

/// For a program that doesn't check. The reference reports only the first error.
pub fn match_refusal(db: &dyn Db, pattern: &str, errors: &[Diagnostic]) -> Result<Match, Error> {
    let regex = compiled(pattern)?;
    let found = errors
        .iter()
        .position(|error| refusal_forms(db, error).iter().any(|it| regex.is_match(it)));
    Ok(match found {
        _ if errors.iter().any(|error| LIMITS.contains(&error.code)) => Match::Unknown,
        Some(0) => Match::Yes,
        None if names_a_kind(&regex) => Match::No,
        _ => Match::Unknown,
    })
}

/// Neither quotes the source, in which any pattern's words may stand.
fn refusal_forms(db: &dyn Db, error: &Diagnostic) -> [String; 2] {
    let notes = error.label.iter().chain(error.related.iter().map(|it| &it.message));
    let ours = format!("{}\n{}\n{}", error.message, notes.format("\n"), error.code);
    let phrases = REFUSALS.iter().filter(|(codes, _)| codes.split(' ').contains(&error.code));
    let phrases = phrases.map(|it| it.1).join("\n");
    let quoted = ours.replace('`', "\"");
    let (first, rest) = quoted.split_at(quoted.ceil_char_boundary(1));
    let theirs =
        format!("Error at {}:\n{phrases}\n{}{rest}", place(db, error.span), first.to_uppercase());
    [ours, theirs]
}

/// Whether the pattern fits some kind of error, whatever its details.
fn names_a_kind(regex: &Regex) -> bool {
    FAILURES
        .iter()
        .map(|it| it.1)
        .chain(REFUSALS.iter().map(|it| it.1))
        .any(|it| regex.is_match(it))
}

fn compiled(pattern: &str) -> Result<Regex, Error> {
    RegexBuilder::new(pattern).dot_matches_new_line(true).build()
}

fn filled(phrase: &str, details: &[String]) -> String {
    let details = details.iter().map(String::as_str).chain(std::iter::repeat("…"));
    phrase.split("{}").interleave_shortest(details.take(phrase.matches("{}").count())).collect()
}

/// Without the file's folder, whose name could match a pattern by chance.
fn place(db: &dyn Db, span: Span) -> String {
    let [start, end] =
        [span.range.start(), span.range.end()].map(|it| line_index(db, span.file).line_col(it));
    let name = span.file.path(db).file_name().unwrap_or_default().display();
    format!("{name}:{}:{}-{}", start.line + 1, start.col + 1, end.col + 1)
}
