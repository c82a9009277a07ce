//! Runs the test blocks of one file.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;

use analysis::{Db, Diagnostic, File, Language, TextSize, line_index};
use engine::ir::{FailureKind, Value};
use engine::{Data, Error};

use super::blocks::{self, Case, Expected, Property, Spec};
use super::comparing::{TOLERANCE, compare};
use super::patterns::{self, Match};
use super::verdict::{Judged, Verdict, explained, rendered};
use crate::futhark::entry::EntryPoint;

/// A file and what its blocks state. Only Futhark's have any.
pub struct Suite<'a> {
    pub(super) db: &'a dyn Db,
    pub(super) file: File,
    /// As the user wrote it.
    pub(super) path: &'a Path,
    /// The file's [uncommented](blocks::uncommented) text.
    pub(super) plain: String,
    pub(super) spec: Spec,
    compiled: RefCell<HashMap<String, Result<Rc<EntryPoint>, Error>>>,
}

/// Which tests to run, and how.
#[derive(Default)]
pub struct Choice<'a> {
    pub entry: Option<&'a str>,
    /// Tags.
    pub excluded: &'a [String],
    /// For the values that properties are tried on.
    pub seed: u64,
    /// Whether each case is to say what its output should be.
    pub is_update: bool,
}

impl<'a> Suite<'a> {
    /// The error is that of a file or a block that can't be read.
    pub fn of(db: &'a dyn Db, file: File, path: &'a Path) -> Result<Self, String> {
        file.unreadable(db).clone().map_or(Ok(()), Err)?;
        let mut suite = Suite::stating(db, file, Spec::default());
        if file.language(db) == Language::Futhark {
            let parsed = blocks::parse(file.text(db), &suite.plain);
            suite.spec = parsed.map_err(|bad| bad.located(suite.plain.as_bytes()))?;
        }
        Ok(Suite { path, ..suite })
    }

    pub(super) fn stating(db: &'a dyn Db, file: File, spec: Spec) -> Self {
        let (path, plain) = (file.path(db), blocks::uncommented(file.text(db)));
        Suite { db, file, path, plain, spec, compiled: RefCell::default() }
    }

    /// `others` are the file's tests outside its blocks, which run only if those would. A file without
    /// any test has a verdict if it `must_check`.
    pub fn judge(
        &self,
        choice: &Choice<'_>,
        must_check: bool,
        others: impl ExactSizeIterator<Item = Judged>,
    ) -> Vec<Judged> {
        let Spec { tags, cases, properties, unjudged, .. } = &self.spec;
        let is_chosen = |entry: &str| choice.entry.is_none_or(|chosen| chosen == entry);
        let cases = cases.iter().filter(|case| is_chosen(&case.entry));
        let properties = properties.iter().filter(|property| is_chosen(&property.entry));
        let count = cases.clone().count() + properties.clone().count() + others.len();
        if count == 0 && !must_check {
            return Vec::new();
        } else if let Some(reason) = skipped_by(tags, choice.excluded) {
            return (0..count.max(1)).map(|_| Verdict::Skipped(reason.clone()).into()).collect();
        }
        let mut all: Vec<Judged> = match self.on_checking() {
            Some(verdict) => {
                vec![Judged::of(self.path.display().to_string(), verdict)]
            }
            None if count == 0 && unjudged.is_empty() => vec![Verdict::Passed.into()],
            None => (cases.map(|case| self.case(case, choice)))
                .chain(properties.map(|property| self.property(property, choice.seed)))
                .chain(others)
                .collect(),
        };
        let unjudged = unjudged.iter().filter(|_| choice.entry.is_none());
        all.extend(unjudged.map(|&what| Verdict::Skipped(what.into()).into()));
        all
    }

    /// Nothing if the file checks, as it should.
    fn on_checking(&self) -> Option<Verdict> {
        let (db, errors) = (self.db, analysis::reachable_errors(self.db, self.file));
        let has_sound_settings = analysis::project::faults(db, self.file).is_empty();
        match (self.spec.rejected.as_ref().filter(|_| has_sound_settings), errors.first()) {
            (None, None) => None,
            (Some(_), None) => {
                Some(Verdict::Failed("expected an error, but the program checks".into()))
            }
            (Some(pattern), Some(_)) => Some(on_pattern(
                db,
                pattern,
                patterns::match_refusal(db, pattern, &errors),
                &errors,
            )),
            (None, Some(first)) => {
                let reason = format!("the program doesn't check: {}", explained(db, &errors));
                Some(Verdict::Stopped(reason, first.span))
            }
        }
    }

    fn case(&self, case: &Case, choice: &Choice<'_>) -> Judged {
        if let Some(reason) = skipped_by(&case.tags, choice.excluded) {
            return Verdict::Skipped(reason).into();
        }
        let run = || {
            let entry = self.entry(&case.entry)?;
            self.run_on(&entry, case, &entry.leaves_of(self.arguments(case)?)?)
        };
        let (verdict, found) = run().unwrap_or_else(|verdict| (verdict, None));
        let expectation = match &case.expected {
            Expected::Output(source) if choice.is_update && found.is_some() => {
                let found = found.as_deref().filter(|_| !matches!(verdict, Verdict::Passed));
                Some(self.expectation(source, found))
            }
            _ => None,
        };
        let name = case.name.as_ref().map_or(String::new(), |name| format!(", \"{name}\""));
        let title = format!("{}: entry `{}`{name}", self.line(case.position), case.entry);
        Judged { verdict, title, expectation }
    }

    fn property(&self, Property { position, entry }: &Property, seed: u64) -> Judged {
        let verdict = super::property::judge(self, entry, seed).err().unwrap_or(Verdict::Passed);
        Judged::of(format!("{}: property `{entry}`", self.line(*position)), verdict)
    }

    /// With the results, if the case states an output.
    pub(super) fn run_on(
        &self,
        entry: &EntryPoint,
        case: &Case,
        arguments: &[Value],
    ) -> Result<(Verdict, Option<Vec<Value>>), Verdict> {
        let db = self.db;
        let outcome = entry.executable.run(db, arguments);
        let outcome = outcome.map_err(|error| match &case.expected {
            Expected::Failure(pattern) if pattern.is_empty() => error,
            _ => entry.first_failure(db, arguments, error),
        });
        let verdict = match (outcome, &case.expected) {
            (Ok(_), Expected::Success) => Verdict::Passed,
            // A limit of ours says nothing of the program.
            (Err(Error::Failed { kind, details, diagnostic }), Expected::Failure(pattern))
                if kind != FailureKind::Limit =>
            {
                let found = patterns::match_failure(db, pattern, kind, &details, &diagnostic);
                on_pattern(db, pattern, found, &[*diagnostic])
            }
            (Err(error), _) => Verdict::of_error(db, &error),
            (Ok(_), Expected::Failure(_)) => {
                Verdict::Failed("expected an error, but it ran to the end".into())
            }
            (Ok(_), Expected::Auto) => {
                Verdict::Skipped("`auto output`, which is the reference compiler's result".into())
            }
            (Ok(results), Expected::Output(source)) => {
                let found = entry.outputs(results)?;
                let tolerance = analysis::project::settings(db, self.file).tolerance;
                let expected = self.values(source, |mut reader| reader.values());
                let verdict = match expected
                    .and_then(|it| compare(&found, &it, tolerance.unwrap_or(TOLERANCE)))
                {
                    Ok(None) => Verdict::Passed,
                    Ok(Some(how)) => Verdict::Differs(how.to_string(), how),
                    Err(reason) => Verdict::Failed(reason),
                };
                return Ok((verdict, Some(found)));
            }
        };
        Ok((verdict, None))
    }

    /// Each is compiled once.
    pub(super) fn entry(&self, name: &str) -> Result<Rc<EntryPoint>, Verdict> {
        let mut compiled = self.compiled.borrow_mut();
        let compile = || EntryPoint::compile(self.db, self.file, name).map(Rc::new);
        let entry = compiled.entry(name.into()).or_insert_with(compile);
        entry.clone().map_err(|error| Verdict::of_error(self.db, &error))
    }

    pub(super) fn call(&self, entry: &EntryPoint, arguments: Vec<Data>) -> Result<Data, Verdict> {
        let results = entry.executable.run(self.db, &entry.leaves_of(arguments)?);
        Ok(entry.result(results.map_err(|error| Verdict::of_error(self.db, &error))?))
    }

    fn line(&self, position: usize) -> String {
        let place = line_index(self.db, self.file).line_col(TextSize::new(position as u32));
        format!("{}:{}", self.path.display(), place.line + 1)
    }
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

fn skipped_by(tags: &[String], excluded: &[String]) -> Option<String> {
    let is_off = |tag: &&String| {
        ["disable", "notest", "no_skald"].contains(&tag.as_str()) || excluded.contains(tag)
    };
    tags.iter().find(is_off).map(|tag| format!("the tag `{tag}`"))
}
