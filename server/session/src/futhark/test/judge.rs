//! Runs the tests of one file.

use std::collections::HashMap;
use std::path::Path;

use analysis::{Db, Diagnostic, File, Language, Span, TextSize, line_index};
use engine::Error;
use engine::ir::{FailureKind, Prim, Value};
use itertools::Itertools;

use super::blocks::{self, Case, Expected, Source, Spec};
use super::data::{self, Origin};
use super::patterns::{self, Match};
use crate::futhark::entry::{EntryPoint, element_types};
use crate::protocol::Difference;
use crate::report;

pub enum Verdict {
    Passed,
    Skipped(String),
    Failed(String),
    Differs(String, Difference),
    /// By an error, or by a check that failed, at this place.
    Stopped(String, Span),
    /// skald is at fault.
    Broken(String),
}

impl Verdict {
    /// With `title` applied to the reason for a failure.
    fn titled(mut self, title: impl Fn(&str) -> String) -> Verdict {
        if let Verdict::Failed(reason)
        | Verdict::Differs(reason, _)
        | Verdict::Stopped(reason, _)
        | Verdict::Broken(reason) = &mut self
        {
            *reason = title(reason);
        }
        self
    }
}

/// A verdict for each case. A file that states nothing else must check.
pub fn judge(db: &dyn Db, path: &Path, excluded: &[String]) -> Vec<Verdict> {
    let file = db.file(path, Language::Futhark);
    let fail = |reason: &str| Verdict::Failed(format!("{}: {reason}", path.display()));
    if let Some(reason) = file.unreadable(db) {
        return vec![fail(reason)];
    }
    let plain = blocks::uncommented(file.text(db));
    let spec = match blocks::parse(file.text(db), &plain) {
        Ok(spec) => spec,
        Err(bad) => return vec![fail(&bad.located(plain.as_bytes()))],
    };
    verdicts(db, file, &Origin { path, plain: &plain }, &spec, excluded)
}

/// At least one.
pub fn verdicts(
    db: &dyn Db,
    file: File,
    origin: &Origin<'_>,
    spec: &Spec,
    excluded: &[String],
) -> Vec<Verdict> {
    let located = |reason: &str| format!("{}: {reason}", origin.path.display());
    if let Some(skipped) = skipped_by(&spec.tags, excluded) {
        return (0..spec.cases.len().max(1)).map(|_| Verdict::Skipped(skipped.clone())).collect();
    }
    let errors = analysis::reachable_errors(db, file);
    let mut verdicts = match (&spec.rejected, errors.is_empty()) {
        (Some(_), true) => {
            vec![Verdict::Failed(located("expected an error, but the program checks"))]
        }
        (Some(pattern), false) => {
            let found = patterns::match_refusal(db, pattern, &errors);
            vec![on_pattern(db, pattern, found, &errors).titled(located)]
        }
        (None, false) => {
            let reason = format!("the program doesn't check\n{}", rendered(db, &errors));
            vec![Verdict::Stopped(located(&reason), errors[0].span)]
        }
        (None, true) if spec.cases.is_empty() && spec.unjudged.is_empty() => vec![Verdict::Passed],
        (None, true) => cases(db, file, origin, spec, excluded),
    };
    verdicts.extend(spec.unjudged.iter().map(|&what| Verdict::Skipped(what.into())));
    verdicts
}

fn cases(
    db: &dyn Db,
    file: File,
    origin: &Origin<'_>,
    spec: &Spec,
    excluded: &[String],
) -> Vec<Verdict> {
    let mut entries = HashMap::new();
    let verdict = |case: &'_ Case| {
        if let Some(reason) = skipped_by(&case.tags, excluded) {
            return Verdict::Skipped(reason);
        } else if case.tags.iter().any(|tag| tag == "script") {
            return Verdict::Skipped("`script` input".into());
        }
        let outcome = match entries
            .entry(case.entry.clone())
            .or_insert_with(|| EntryPoint::compile(db, file, &case.entry))
        {
            Ok(entry) => run(db, origin, entry, case),
            Err(error) => Ok(blame(db, error)),
        };
        let line = line_index(db, file).line_col(TextSize::new(case.position as u32)).line + 1;
        let name = case.name.as_ref().map_or(String::new(), |name| format!(", \"{name}\""));
        let title = |reason: &str| {
            format!("{}:{line}: entry `{}`{name}: {reason}", origin.path.display(), case.entry)
        };
        outcome.unwrap_or_else(Verdict::Failed).titled(title)
    };
    spec.cases.iter().map(verdict).collect()
}

fn run(
    db: &dyn Db,
    origin: &Origin<'_>,
    entry: &EntryPoint,
    case: &Case,
) -> Result<Verdict, String> {
    let arguments = arguments(origin, case, || element_types(&entry.parameters))?;
    run_on(db, origin, entry, case, &arguments)
}

pub(super) fn run_on(
    db: &dyn Db,
    origin: &Origin<'_>,
    entry: &EntryPoint,
    case: &Case,
    arguments: &[Value],
) -> Result<Verdict, String> {
    entry.check_arguments(arguments)?;
    Ok(match (entry.executable.run(db, arguments), &case.expected) {
        (Ok(_), Expected::Success) => Verdict::Passed,
        // A limit of ours says nothing of the program.
        (Err(Error::Failed { kind, details, diagnostic }), Expected::Failure(pattern))
            if kind != FailureKind::Limit =>
        {
            let found = patterns::match_failure(db, pattern, kind, &details, &diagnostic);
            on_pattern(db, pattern, found, &[*diagnostic])
        }
        (Err(error), _) => blame(db, &error),
        (Ok(_), Expected::Failure(_)) => {
            Verdict::Failed("expected an error, but it ran to the end".into())
        }
        (Ok(_), Expected::Auto) => {
            Verdict::Skipped("`auto output`, which is the reference compiler's result".into())
        }
        (Ok(results), Expected::Output(source)) => {
            let expected = origin.values(source, |mut reader| reader.values())?;
            let difference = data::compare(
                &entry.outputs(results)?,
                &expected,
                analysis::project::settings(db, db.file(origin.path, Language::Futhark)).tolerance,
            )?;
            difference.map_or(Verdict::Passed, |how| Verdict::Differs(how.to_string(), how))
        }
    })
}

fn on_pattern(
    db: &dyn Db,
    pattern: &str,
    found: Result<Match, regex_lite::Error>,
    errors: &[Diagnostic],
) -> Verdict {
    match found {
        Ok(Match::Yes) => Verdict::Passed,
        Ok(Match::Unknown) => Verdict::Skipped(
            "an `error:` pattern that only the reference compiler's wording can decide".into(),
        ),
        Ok(Match::No) => {
            let reason = format!(
                "expected an error that matches `{pattern}`, but found\n{}",
                rendered(db, errors)
            );
            Verdict::Stopped(reason, errors[0].span)
        }
        Err(error) => Verdict::Failed(format!("`{pattern}` is not a regular expression: {error}")),
    }
}

/// As under the reference, a number without a suffix takes its parameter's type only in a file.
pub fn arguments(
    origin: &Origin<'_>,
    case: &Case,
    element_types: impl FnOnce() -> Vec<Prim>,
) -> Result<Vec<Value>, String> {
    match case.input {
        _ if case.tags.iter().any(|tag| tag == "random") => {
            origin.values(&case.input, data::random)
        }
        Source::Inline(_) => origin.values(&case.input, |mut reader| reader.values()),
        Source::File(_) => origin.values(&case.input, |mut reader| {
            let mut wanted = element_types().into_iter();
            std::iter::from_fn(|| (!reader.is_done()).then(|| reader.value(wanted.next())))
                .collect()
        }),
    }
}

fn skipped_by(tags: &[String], excluded: &[String]) -> Option<String> {
    let is_off = |tag: &&String| {
        ["disable", "notest", "no_skald"].contains(&tag.as_str()) || excluded.contains(tag)
    };
    tags.iter().find(is_off).map(|tag| format!("the tag `{tag}`"))
}

pub(super) fn blame(db: &dyn Db, error: &Error) -> Verdict {
    match error.diagnostics() {
        Ok(faults) => {
            Verdict::Stopped(format!("it stopped\n{}", rendered(db, faults)), faults[0].span)
        }
        Err(reason) => Verdict::Broken(report::internal(reason)),
    }
}

pub(super) fn rendered(db: &dyn Db, faults: &[Diagnostic]) -> String {
    faults.iter().take(report::MOST_SHOWN).map(|fault| report::plain(db, fault)).join("\n")
}
