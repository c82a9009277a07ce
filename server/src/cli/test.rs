//! `skald test`: finds Futhark files, judges them on every core, and sums up.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;

use analysis::{Database, Language};
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;
use session::futhark::test::{Verdict, judge};
use session::report;

use super::failure::Failure;
use super::paths::{self, Found};

pub fn run(
    paths: &[PathBuf],
    excluded: &[String],
    language: Option<Language>,
    threads: Option<usize>,
) -> Result<(), Failure> {
    let found = files(paths, language, "test")?;
    let (files, missed) = (&found.files, found.missed());
    let style = ProgressStyle::with_template("{bar:40} {pos}/{len} files  {wide_msg}")
        .expect("the template is valid");
    let progress = ProgressBar::new(files.len() as u64).with_style(style);
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(threads.unwrap_or(0))
        .stack_size(session::stack::STACK_BYTES)
        .build();
    let pool = pool.map_err(|error| Failure::internal(&error.to_string()))?;
    let judged = |db: &mut Database, path: &PathBuf| {
        progress.set_message(path.display().to_string());
        let verdicts = catch_unwind(AssertUnwindSafe(|| judge(db, path, excluded)));
        progress.inc(1);
        verdicts.unwrap_or_else(|_| {
            vec![Verdict::Broken(format!(
                "{}: {}",
                path.display(),
                report::internal("it panicked")
            ))]
        })
    };
    let verdicts: Vec<Vec<Verdict>> =
        pool.install(|| files.par_iter().map_init(Database::default, judged).collect());
    progress.finish_and_clear();
    sum_up(missed.chain(verdicts.into_iter().flatten()), &mut io::stdout().lock())
}

/// Each named file and the Futhark files in each named folder. `verb` is what is to be done to them.
pub fn files(paths: &[PathBuf], language: Option<Language>, verb: &str) -> Result<Found, Failure> {
    paths::require_all(paths, verb)?;
    for path in paths {
        let language = language.or_else(|| Language::from_path(path).filter(|_| !path.is_dir()));
        if language.is_some_and(|it| it != Language::Futhark) {
            let path = path.display();
            return Err(Failure::Call(format!(
                "can't {verb} {path}: only Futhark has test blocks"
            )));
        }
    }
    paths::find(paths, Some(Language::Futhark), verb)
}

fn sum_up(verdicts: impl Iterator<Item = Verdict>, out: &mut impl Write) -> Result<(), Failure> {
    let (mut passed, mut failed, mut skipped, mut broken) = (0, 0, 0, false);
    let mut notes = BTreeMap::<String, usize>::new();
    for verdict in verdicts {
        broken |= matches!(verdict, Verdict::Broken(_));
        match verdict {
            Verdict::Passed => passed += 1,
            Verdict::Skipped(why) => {
                skipped += 1;
                *notes.entry(format!("skipped for {why}")).or_default() += 1;
            }
            Verdict::Failed(reason)
            | Verdict::Differs(reason, _)
            | Verdict::Stopped(reason, _)
            | Verdict::Broken(reason) => {
                failed += 1;
                writeln!(out, "{reason}\n")?;
            }
        }
    }
    notes.iter().try_for_each(|(note, count)| writeln!(out, "note: {count} {note}"))?;
    writeln!(out, "{passed} passed, {failed} failed, {skipped} skipped")?;
    match (broken, failed) {
        (true, _) => Err(Failure::Internal),
        (false, 0) => Ok(()),
        (false, _) => Err(Failure::Reported),
    }
}
