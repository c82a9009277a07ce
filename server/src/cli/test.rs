//! `skald test`: finds source files, judges them on every core, and sums up.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;

use analysis::{Database, Language};
use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use itertools::Itertools;
use rayon::prelude::*;
use session::futhark::test::{Choice, Judged, Verdict};
use session::{corrections, report, testing};

use super::failure::Failure;
use super::{Options, paths};

#[derive(Args)]
pub struct Flags {
    /// Files, and folders to search
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// Run only this entry point's cases and properties
    #[arg(short, long = "entry-point", value_name = "ENTRY")]
    entry: Option<String>,
    /// Skip the files and cases that have this tag
    #[arg(long, value_name = "TAG")]
    exclude: Vec<String>,
    /// Where a test finds another result than it expects, write that one down
    #[arg(long)]
    update: bool,
}

pub fn run(flags: &Flags, options: Options, threads: Option<usize>) -> Result<(), Failure> {
    paths::require_all(&flags.paths, "test")?;
    let found = paths::find(&flags.paths, options.language, "test")?;
    let style = ProgressStyle::with_template("{bar:40} {pos}/{len} files  {wide_msg}")
        .expect("the template is valid");
    let progress = ProgressBar::new(found.files.len() as u64).with_style(style);
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(threads.unwrap_or(0))
        .stack_size(session::stack::STACK_BYTES)
        .build();
    let pool = pool.map_err(|error| Failure::internal(&error.to_string()))?;
    let choice = Choice {
        entry: flags.entry.as_deref(),
        excluded: &flags.exclude,
        seed: options.given_seed.unwrap_or_default(),
        is_update: flags.update,
    };
    let judged = |db: &mut Database, path: &PathBuf| {
        progress.set_message(path.display().to_string());
        let language = options.language.or_else(|| Language::from_path(path));
        let file = (&**path, language.unwrap_or(Language::Futhark), flags.paths.contains(path));
        let all = catch_unwind(AssertUnwindSafe(|| testing::judge(db, file, &choice)));
        progress.inc(1);
        all.unwrap_or_else(|_| {
            let reason = format!("{}: {}", path.display(), report::internal("it panicked"));
            vec![Verdict::Broken(reason).into()]
        })
    };
    let all: Vec<Judged> = pool.install(|| {
        found.files.par_iter().map_init(Database::default, judged).flatten_iter().collect()
    });
    progress.finish_and_clear();
    if all.is_empty() && found.missed().next().is_none() {
        let of_entry = choice.entry.map_or(String::new(), |entry| format!(" for `{entry}`"));
        return Err(Failure::Call(format!("there is no test{of_entry}")));
    }
    let out = &mut io::stdout().lock();
    let verdicts = if flags.update {
        updated(all, out)?
    } else {
        all.into_iter().map(|it| it.verdict).collect()
    };
    sum_up(found.missed().chain(verdicts), out)
}

/// A test whose expectation has been corrected now passes.
fn updated(all: Vec<Judged>, out: &mut impl Write) -> io::Result<Vec<Verdict>> {
    let expectations = all.iter().filter_map(|it| it.expectation.as_ref()).collect_vec();
    let mut outcomes = corrections::apply(&expectations).into_iter();
    let verdict = |Judged { verdict, expectation, .. }| {
        Ok(match (expectation.and_then(|_| outcomes.next()?), verdict) {
            (Some(Ok(())), Verdict::Failed(reason) | Verdict::Differs(reason, _)) => {
                writeln!(out, "updated {}", reason.lines().next().unwrap_or_default())?;
                Verdict::Passed
            }
            (Some(Err(why)), verdict) => verdict.titled(|it| format!("{it}\nnot updated: {why}")),
            (_, verdict) => verdict,
        })
    };
    all.into_iter().map(verdict).collect()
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
