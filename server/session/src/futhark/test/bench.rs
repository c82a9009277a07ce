//! Times the cases of one file, under the names that `futhark bench` gives them.

use std::path::Path;
use std::time::Duration;

use analysis::{Db, Language};
use engine::Error;
use engine::ir::Value;
use itertools::Itertools;

use super::blocks::{Case, Expected, Source};
use super::judge::Suite;
use super::verdict::{Verdict, rendered};
use crate::futhark::entry::{EntryPoint, text_of, type_of};
use crate::printing::summary;

/// A case runs for this long at least, unless it has by then run this often.
const ENOUGH: (Duration, usize) = (Duration::from_millis(500), 10_000);
/// In characters.
const LONGEST_INPUT: usize = 50;

pub struct Choice<'a> {
    pub entry: Option<&'a str>,
    /// Tags.
    pub excluded: &'a [String],
    pub least_runs: usize,
}

pub struct Dataset {
    /// The file's path, and after a colon any entry point but `main`.
    pub program: String,
    pub name: String,
    /// The time of each run, or a verdict that says why there is none.
    pub times: Result<Vec<Duration>, Verdict>,
}

pub enum Progress<'a> {
    /// This part of a case's runs is done, from 0 to 1.
    Running {
        program: &'a str,
        done: f64,
    },
    Finished(Dataset),
}

/// The error is a fault of the whole file's.
pub fn bench(
    db: &dyn Db,
    path: &Path,
    choice: &Choice<'_>,
    tell: &mut dyn FnMut(Progress<'_>),
) -> Result<(), String> {
    let file = db.file(path, Language::Futhark);
    let suite = Suite::of(db, file, path)?;
    let cases =
        suite.spec.cases.iter().filter(|it| choice.takes(it, &suite.spec.tags)).collect_vec();
    let errors = analysis::reachable_errors(db, file);
    if !cases.is_empty() && !errors.is_empty() {
        return Err(format!("the program doesn't check\n{}", rendered(db, &errors)));
    }
    for case in cases {
        let program = match case.entry.as_str() {
            "main" => path.display().to_string(),
            entry => format!("{}:{entry}", path.display()),
        };
        let mut running = |done| tell(Progress::Running { program: &program, done });
        running(0.0);
        let arguments = (suite.entry(&case.entry))
            .and_then(|entry| Ok((entry.leaves_of(suite.arguments(case)?)?, entry)));
        let name = name_of(&suite, case, arguments.as_ref().map_or(&[], |it| &it.0));
        let times = arguments.and_then(|(arguments, entry)| {
            // This run warms up. The time of a wrong result is worth nothing.
            match suite.run_on(&entry, case, &arguments)?.0 {
                Verdict::Passed | Verdict::Skipped(_) => {}
                failure => return Err(failure),
            }
            let times = time(db, &entry, &arguments, choice.least_runs, running);
            times.map_err(|error| Verdict::of_error(db, &error))
        });
        tell(Progress::Finished(Dataset { program, name, times }));
    }
    Ok(())
}

impl Choice<'_> {
    fn takes(&self, case: &Case, tags_of_file: &[String]) -> bool {
        let is_off = |tag: &String| {
            ["disable", "nobench", "no_skald"].contains(&tag.as_str())
                || self.excluded.contains(tag)
        };
        self.entry.is_none_or(|entry| entry == case.entry)
            && !matches!(case.expected, Expected::Failure(_))
            && !tags_of_file.iter().chain(&case.tags).any(is_off)
    }
}

fn time(
    db: &dyn Db,
    entry: &EntryPoint,
    arguments: &[Value],
    least_runs: usize,
    mut running: impl FnMut(f64),
) -> Result<Vec<Duration>, Error> {
    entry.executable.time(db, arguments, |runs, passed| {
        let enough = passed.div_duration_f64(ENOUGH.0).max(runs as f64 / ENOUGH.1 as f64);
        let done = enough.min(runs as f64 / least_runs as f64);
        running(done.min(1.0));
        done < 1.0
    })
}

fn name_of(suite: &Suite<'_>, case: &Case, arguments: &[Value]) -> String {
    let described = |value: &Value| match value {
        Value::Scalar(_) => text_of(value).to_string(),
        Value::Array(_) => type_of(value),
    };
    match (&case.name, &case.input) {
        (Some(name), _) => name.clone(),
        (_, Source::File(name)) => name.strip_suffix(".gz").unwrap_or(name).into(),
        (_, Source::Inline(script)) if case.has_tag("script") => {
            summary(&suite.plain[script.clone()])
        }
        _ if case.has_tag("random") && !arguments.is_empty() => {
            arguments.iter().map(described).join(" ")
        }
        _ => {
            let text = arguments.iter().map(text_of).join(" ");
            let rest = if text.chars().count() > LONGEST_INPUT { "..." } else { "" };
            format!("#{} (\"{text:.LONGEST_INPUT$}{rest}\")", case.number)
        }
    }
}
