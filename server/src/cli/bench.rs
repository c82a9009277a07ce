//! `skald bench`: times the cases of test blocks, one at a time, and compares them with a baseline.

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use analysis::{File, Language};
use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use session::formats::bench::{Outcome, Results};
use session::futhark::test::Verdict;
use session::futhark::test::bench::{Choice, Dataset, Progress, bench};
use session::protocol::Timing;
use session::timing::{Change, shown};

use super::failure::Failure;
use super::paths::{self, Found};

const BAR_STEPS: f64 = 1000.0;

#[derive(Args)]
pub struct Bench {
    /// Files, and folders to search
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// Time only this entry point's cases
    #[arg(short, long = "entry-point", value_name = "ENTRY")]
    entry: Option<String>,
    /// Run each case at least this many times
    #[arg(short, long, value_name = "N", default_value = "10")]
    runs: NonZeroUsize,
    /// Skip the files and cases that have this tag
    #[arg(long, value_name = "TAG")]
    exclude: Vec<String>,
    /// Print the times as `futhark bench --json` writes them, and the rest on standard error
    #[arg(long)]
    json: bool,
    /// Compare with the times in such a file
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
}

pub fn run(flags: &Bench, language: Option<Language>) -> Result<(), Failure> {
    let baseline = flags.baseline.as_deref().map(read_baseline).transpose()?;
    let found = futhark_files(&flags.paths, language)?;
    let files = &found.files;
    let style = ProgressStyle::with_template("{bar:40} file {prefix}  {wide_msg}");
    let bar = ProgressBar::new(BAR_STEPS as u64).with_style(style.expect("the template is valid"));
    let (results, program, tally) = Default::default();
    let mut report =
        Report { bar, is_json: flags.json, baseline, results, program, tally, written: Ok(()) };
    found.missed().for_each(|verdict| _ = report.untimed("", verdict));
    let (entry, least_runs) = (flags.entry.as_deref(), flags.runs.get());
    let (db, choice) =
        (&*super::database(), Choice { entry, excluded: &flags.exclude, least_runs });
    for (path, number) in files.iter().zip(1..) {
        report.bar.set_prefix(format!("{number}/{}", files.len()));
        if let Err(reason) = bench(db, path, &choice, &mut |progress| report.hear(progress)) {
            report.untimed(&format!("{}: ", path.display()), Verdict::Failed(reason));
        }
        std::mem::replace(&mut report.written, Ok(()))?;
    }
    report.finish(entry)
}

fn futhark_files(paths: &[PathBuf], language: Option<Language>) -> Result<Found, Failure> {
    paths::require_all(paths, "time")?;
    for path in paths {
        let language = language.or_else(|| Language::from_path(path).filter(|_| !path.is_dir()));
        if language.is_some_and(|it| it != Language::Futhark) {
            let path = path.display();
            return Err(Failure::Call(format!("can't time {path}: only Futhark has test blocks")));
        }
    }
    paths::find(paths, Some(Language::Futhark), "time")
}

fn read_baseline(path: &Path) -> Result<Results, Failure> {
    let refuse = |reason: String| Failure::Call(format!("can't read {}: {reason}", path.display()));
    let text = std::fs::read_to_string(path).map_err(|error| refuse(error.to_string()))?;
    serde_json::from_str(text.trim_start_matches(File::BYTE_ORDER_MARK))
        .map_err(|error| refuse(format!("it isn't the JSON of `skald bench`: {error}")))
}

#[derive(Default)]
struct Tally {
    timed: usize,
    failed: usize,
    skipped: usize,
    is_broken: bool,
    changes: Vec<Change>,
}

struct Report {
    bar: ProgressBar,
    is_json: bool,
    baseline: Option<Results>,
    results: Results,
    /// The one whose cases are being listed.
    program: String,
    tally: Tally,
    written: io::Result<()>,
}

impl Report {
    fn hear(&mut self, progress: Progress<'_>) {
        match progress {
            Progress::Running { program, done } => {
                if self.program != program {
                    self.program = program.into();
                    self.bar.set_message(self.program.clone());
                    self.say(program);
                }
                self.bar.set_position((done * BAR_STEPS) as u64);
            }
            Progress::Finished(Dataset { program, name, times }) => {
                let outcome = match times {
                    Ok(times) => Some(self.timed(&name, &times)),
                    Err(verdict) => self.untimed(&format!("  {name}: "), verdict),
                };
                outcome.into_iter().for_each(|it| self.results.add(&program, &name, it));
            }
        }
    }

    fn timed(&mut self, name: &str, times: &[Duration]) -> Outcome {
        let outcome = Outcome::timed(times);
        let timing = Timing::of(&outcome.times()).expect("there is one run at least");
        let (median, [low, high], runs) =
            (shown(timing.median), timing.interval.map(shown), timing.runs);
        let mut row = format!("  {name:30} {median:>8}  (95%: {low} to {high}; {runs} runs)");
        match self.baseline.as_ref().map(|it| Timing::of(&it.times(&self.program, name))) {
            Some(Some(before)) => {
                let change = Change::between(&before, &timing);
                row += &format!("  was {}: {change}", shown(before.median));
                self.tally.changes.push(change);
            }
            Some(None) => row += "  not in the baseline",
            None => {}
        }
        self.tally.timed += 1;
        self.say(&row);
        outcome
    }

    /// Nothing for what was skipped.
    fn untimed(&mut self, title: &str, verdict: Verdict) -> Option<Outcome> {
        self.tally.is_broken |= matches!(verdict, Verdict::Broken(_));
        match verdict {
            Verdict::Passed => None,
            Verdict::Skipped(why) => {
                self.tally.skipped += 1;
                self.say(&format!("{title}skipped for {why}"));
                None
            }
            Verdict::Failed(reason)
            | Verdict::Differs(reason, _)
            | Verdict::Stopped(reason, _)
            | Verdict::Broken(reason) => {
                self.tally.failed += 1;
                self.say(&format!("{title}{reason}"));
                Some(Outcome::Failed(reason))
            }
        }
    }

    fn say(&mut self, line: &str) {
        let written = self.bar.suspend(|| match self.is_json {
            true => writeln!(io::stderr(), "{line}"),
            false => writeln!(io::stdout(), "{line}"),
        });
        self.written = std::mem::replace(&mut self.written, Ok(())).and(written);
    }

    fn finish(mut self, entry: Option<&str>) -> Result<(), Failure> {
        self.bar.finish_and_clear();
        let Tally { timed, failed, skipped, is_broken, changes } = std::mem::take(&mut self.tally);
        if timed + failed + skipped == 0 {
            let of_entry = entry.map_or(String::new(), |entry| format!(" for `{entry}`"));
            return Err(Failure::Call(format!("no test block has a case to time{of_entry}")));
        }
        let mut summary = format!("{timed} timed, {failed} failed, {skipped} skipped");
        if self.baseline.is_some() {
            let count = |is: fn(&&Change) -> bool| changes.iter().filter(is).count();
            let faster = count(|it| matches!(it, Change::Faster(_)));
            let slower = count(|it| matches!(it, Change::Slower(_)));
            summary +=
                &format!("; of {} compared, {faster} faster and {slower} slower", changes.len());
        }
        self.say(&summary);
        self.written?;
        if self.is_json {
            writeln!(
                io::stdout(),
                "{}",
                serde_json::to_string(&self.results).map_err(io::Error::from)?
            )?;
        }
        match (is_broken, failed) {
            (true, _) => Err(Failure::Internal),
            (false, 0) => Ok(()),
            (false, _) => Err(Failure::Reported),
        }
    }
}
