//! The Futhark programs in `bench/programs`, on skald and on the reference compiler in turns.
//!
//! Each entry point takes a size and gives one number, on which the two sides must agree.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::measure::{self, Finished, geometric_mean, print_heading, print_row, quantile};
use super::{Bench, peer};

/// Each side keeps its best of this many turns, and of this many runs in each.
const TURNS: usize = 3;

pub struct Case {
    pub name: String,
    pub entry: String,
    small: u64,
    pub large: u64,
}

pub struct Sample {
    pub ms: f64,
    pub result: f64,
    peak_mib: f64,
}

pub fn answer(bench: &Bench) -> Result<()> {
    let whole = |mut command: Command, case: &Case| {
        Sample::of(measure::run(command.args(["-e", &case.entry]), &case.small.to_string())?)
    };
    compare(bench, |case, futhark| {
        race(
            || whole(case.on_skald(bench), case),
            futhark.map(|futhark| {
                || {
                    let (executable, build_ms) = case.build(bench, futhark, "c")?;
                    let sample = whole(Command::new(executable), case)?;
                    Ok(Sample { ms: build_ms + sample.ms, ..sample })
                }
            }),
        )
    })
}

pub fn run(bench: &Bench) -> Result<()> {
    kernels(bench, "c", &["--threads", "1"])
}

pub fn threads(bench: &Bench) -> Result<()> {
    kernels(bench, "multicore", &[])
}

fn kernels(bench: &Bench, backend: &str, flags: &[&str]) -> Result<()> {
    compare(bench, |case, futhark| {
        let built = futhark.map(|futhark| case.build(bench, futhark, backend)).transpose()?;
        race(
            || case.kernel(bench, case.on_skald(bench).args(flags)),
            built.map(|(built, _)| move || case.kernel(bench, &mut Command::new(&built))),
        )
    })
}

/// Prints a row for each case, from skald's sample and the reference's.
fn compare(
    bench: &Bench,
    measure: impl Fn(&Case, Option<&Path>) -> Result<[Sample; 2]>,
) -> Result<()> {
    let futhark = peer("FUTHARK", "futhark");
    print_heading(&["skald ms", "futhark ms", "ratio", "skald MiB", "futhark MiB"]);
    let mut ratios = Vec::new();
    for case in cases(bench)? {
        let [ours, theirs] = measure(&case, futhark.as_deref()).context(case.label())?;
        let ratio = ours.ms / theirs.ms;
        print_row(&case.label(), &[ours.ms, theirs.ms, ratio, ours.peak_mib, theirs.peak_mib]);
        ratios.push(ratio);
    }
    print_row("geometric mean", &[f64::NAN, f64::NAN, geometric_mean(&ratios)]);
    print_row("worst", &[f64::NAN, f64::NAN, quantile(&ratios, 1.0)]);
    Ok(())
}

/// The best sample of each side. That of a side which is missing holds only NaN.
fn race(
    ours: impl Fn() -> Result<Sample>,
    theirs: Option<impl Fn() -> Result<Sample>>,
) -> Result<[Sample; 2]> {
    let mut best = [(); 2].map(|()| Sample { ms: f64::NAN, result: f64::NAN, peak_mib: f64::NAN });
    for _ in 0..TURNS {
        let samples = [Some(ours()?), theirs.as_ref().map(|theirs| theirs()).transpose()?];
        if let [Some(ours), Some(theirs)] = &samples {
            ours.agree(theirs.result)?;
        }
        for (best, sample) in best.iter_mut().zip(samples.into_iter().flatten()) {
            *best = Sample { ms: best.ms.min(sample.ms), ..sample };
        }
    }
    Ok(best)
}

/// All, or those that `PROGRAMS` lists with commas.
pub fn cases(bench: &Bench) -> Result<Vec<Case>> {
    let sizes = bench.sh.read_file(bench.source("programs/sizes.json"))?;
    let mut cases = Vec::new();
    for (name, entries) in serde_json::from_str::<serde_json::Map<String, Value>>(&sizes)? {
        for (entry, sizes) in entries.as_object().into_iter().flatten() {
            let size = |key: &str| sizes[key].as_u64().context(format!("{name} has no {key} size"));
            let (small, large) = (size("small")?, size("large")?);
            cases.push(Case { name: name.clone(), entry: entry.clone(), small, large });
        }
    }
    if let Ok(names) = std::env::var("PROGRAMS") {
        cases.retain(|case| names.split(',').any(|name| name == case.name));
        ensure!(!cases.is_empty(), "PROGRAMS names none of those in bench/programs");
    }
    Ok(cases)
}

impl Case {
    pub fn label(&self) -> String {
        format!("{}:{}", self.name, self.entry)
    }

    fn source(&self, bench: &Bench) -> PathBuf {
        bench.source(format!("programs/{}.fut", self.name))
    }

    pub fn on_skald(&self, bench: &Bench) -> Command {
        let mut command = bench.skald();
        command.arg("run").arg(self.source(bench));
        command
    }

    /// The reference's executable, and the time that it took to make.
    fn build(&self, bench: &Bench, futhark: &Path, backend: &str) -> Result<(PathBuf, f64)> {
        let (executable, mut command) = (bench.scratch(&self.name), Command::new(futhark));
        command.arg(backend).arg(self.source(bench)).arg("-o").arg(&executable);
        Ok((executable, measure::run(&mut command, "")?.ms))
    }

    /// At the large size.
    pub fn kernel(&self, bench: &Bench, command: &mut Command) -> Result<Sample> {
        Sample::of(best_time(bench, command, &self.entry, self.large)?)
    }
}

/// Runs an entry point several times in one process, whose `ms` is the best time that it reports.
pub fn best_time(bench: &Bench, command: &mut Command, entry: &str, size: u64) -> Result<Finished> {
    let report = bench.scratch("times");
    command.args(["-e", entry, "-r", &TURNS.to_string(), "-t"]).arg(&report);
    let finished = measure::run(command, &size.to_string())?;
    let times = bench.sh.read_file(report)?;
    let times = times.lines().map(str::parse).collect::<Result<Vec<f64>, _>>()?;
    Ok(Finished { ms: quantile(&times, 0.0) / 1000.0, ..finished })
}

impl Sample {
    fn of(finished: Finished) -> Result<Sample> {
        let digits = finished.output.split(['f', 'i', 'u']).next().unwrap_or_default();
        let result = digits.parse().context(format!("{:?} is no number", finished.output))?;
        Ok(Sample { ms: finished.ms, result, peak_mib: finished.peak_mib })
    }

    /// To one part in a million.
    pub fn agree(&self, expected: f64) -> Result<()> {
        let is_close = (self.result - expected).abs() <= 1e-6 * expected.abs();
        ensure!(is_close, "skald gave {}, and its peer {expected}", self.result);
        Ok(())
    }
}
