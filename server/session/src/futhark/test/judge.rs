//! Runs the tests of one file.

use std::collections::HashMap;
use std::path::Path;

use analysis::{Db, Diagnostic, File, Language, Span, TextSize, line_index};
use engine::Error;
use engine::ir::Value;
use itertools::Itertools;

use super::blocks::{self, Case, Expected, Spec};
use super::data::{self, Difference, Origin};
use crate::futhark::entry::EntryPoint;
use crate::report;

pub enum Verdict {
    Passed,
    /// Passed by its outcome; this part of what it expects wasn't compared.
    PassedWithout(&'static str),
    Skipped(String),
    Failed(String),
    Differs(String, Difference),
    /// By an error, or by a check that failed, at this place.
    Stopped(String, Span),
    /// skald is at fault.
    Broken(String),
}

/// A verdict for each case. A file that has none must check.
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
    let mut verdicts = match (spec.rejected, errors.is_empty()) {
        (true, true) => vec![Verdict::Failed(located("expected an error, but the program checks"))],
        (true, false) => vec![Verdict::PassedWithout("the wording of an error")],
        (false, false) => {
            let reason = format!("the program doesn't check\n{}", rendered(db, &errors));
            vec![Verdict::Stopped(located(&reason), errors[0].span)]
        }
        (false, true) if spec.cases.is_empty() => vec![Verdict::Passed],
        (false, true) => cases(db, file, origin, spec, excluded),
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
        let titled = |reason| {
            format!("{}:{line}: entry `{}`{name}: {reason}", origin.path.display(), case.entry)
        };
        match outcome {
            Err(reason) | Ok(Verdict::Failed(reason)) => Verdict::Failed(titled(reason)),
            Ok(Verdict::Differs(reason, how)) => Verdict::Differs(titled(reason), how),
            Ok(Verdict::Stopped(reason, span)) => Verdict::Stopped(titled(reason), span),
            Ok(Verdict::Broken(reason)) => Verdict::Broken(titled(reason)),
            Ok(verdict) => verdict,
        }
    };
    spec.cases.iter().map(verdict).collect()
}

fn run(
    db: &dyn Db,
    origin: &Origin<'_>,
    entry: &EntryPoint,
    case: &Case,
) -> Result<Verdict, String> {
    let arguments = arguments(origin, case)?;
    let results = match entry.check_arguments(&arguments) {
        Ok(()) => entry.executable.run(db, &arguments),
        Err(_) if matches!(case.expected, Expected::Failure { .. }) => {
            Err(Error::Program(Vec::new()))
        }
        Err(reason) => return Err(reason),
    };
    Ok(match (results, &case.expected) {
        (Err(Error::Program(_) | Error::Failed { .. }), Expected::Failure { worded: false })
        | (Ok(_), Expected::Success) => Verdict::Passed,
        (Err(Error::Program(_) | Error::Failed { .. }), Expected::Failure { .. }) => {
            Verdict::PassedWithout("the wording of an error")
        }
        (Err(error), _) => blame(db, &error),
        (Ok(_), Expected::Failure { .. }) => {
            Verdict::Failed("expected an error, but it ran to the end".into())
        }
        (Ok(_), Expected::Auto) => {
            Verdict::PassedWithout("`auto output`, which is the reference compiler's result")
        }
        (Ok(results), Expected::Output(source)) => {
            let expected = origin.values(source, |mut reader| reader.values())?;
            let difference = data::compare(&entry.outputs(results)?, &expected)?;
            difference.map_or(Verdict::Passed, |how| Verdict::Differs(how.to_string(), how))
        }
    })
}

pub fn arguments(origin: &Origin<'_>, case: &Case) -> Result<Vec<Value>, String> {
    match case.tags.iter().any(|tag| tag == "random") {
        true => origin.values(&case.input, data::random),
        false => origin.values(&case.input, |mut reader| reader.values()),
    }
}

fn skipped_by(tags: &[String], excluded: &[String]) -> Option<String> {
    let is_off = |tag: &&String| {
        ["disable", "notest", "no_skald"].contains(&tag.as_str()) || excluded.contains(tag)
    };
    tags.iter().find(is_off).map(|tag| format!("the tag `{tag}`"))
}

fn blame(db: &dyn Db, error: &Error) -> Verdict {
    match error.diagnostics() {
        Ok(faults) => {
            Verdict::Stopped(format!("it stopped\n{}", rendered(db, faults)), faults[0].span)
        }
        Err(reason) => Verdict::Broken(report::internal(reason)),
    }
}

fn rendered(db: &dyn Db, faults: &[Diagnostic]) -> String {
    faults.iter().take(report::MOST_SHOWN).map(|fault| report::plain(db, fault)).join("\n")
}
