//! The Futhark programs in `bench/applications` and `bench/programs`, on skald and on the reference compiler
//! in turns.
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

/// Whole programs as people write them, and kernels.
const FOLDERS: [&str; 2] = ["applications", "programs"];

/// A way to build and run a program with the reference compiler.
#[derive(Clone, Copy)]
struct Backend {
    name: &'static str,
    c_flags: Option<&'static str>,
    run_flags: &'static [&'static str],
}

const C: Backend = Backend { name: "c", c_flags: None, run_flags: &[] };
const NATIVE: Backend = Backend { c_flags: Some("-O3 -march=native"), ..C };
const MULTICORE: Backend = Backend { name: "multicore", ..C };
const ISPC: Backend = Backend { name: "ispc", ..C };
const ISPC_ON_ONE_THREAD: Backend = Backend { run_flags: &["--num-threads", "1"], ..ISPC };
const ONE_THREAD: &[&str] = &["--threads", "1"];

pub struct Case {
    pub name: String,
    pub entry: String,
    folder: &'static str,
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
                    let (executable, build_ms) = case.build(bench, futhark, C)?;
                    let sample = whole(Command::new(executable), case)?;
                    Ok(Sample { ms: build_ms + sample.ms, ..sample })
                }
            }),
        )
    })
}

pub fn run(bench: &Bench) -> Result<()> {
    on_cranelift(bench, ONE_THREAD, C)
}

pub fn threads(bench: &Bench) -> Result<()> {
    on_cranelift(bench, &[], MULTICORE)
}

pub fn best(bench: &Bench) -> Result<()> {
    at_full_width(bench, ONE_THREAD, &[C, NATIVE], ISPC_ON_ONE_THREAD)
}

pub fn best_threads(bench: &Bench) -> Result<()> {
    at_full_width(bench, &[], &[MULTICORE], ISPC)
}

fn on_cranelift(bench: &Bench, flags: &[&str], backend: Backend) -> Result<()> {
    compare(bench, |case, futhark| {
        let built = futhark.map(|futhark| case.build(bench, futhark, backend)).transpose()?;
        race(
            || case.kernel(bench, case.on_skald(bench).args(flags).env("SKALD_CC", "none")),
            built.map(|(built, _)| move || case.kernel(bench, &mut Command::new(&built))),
        )
    })
}

/// With the C compiler, against whichever back end is fastest for each program.
fn at_full_width(bench: &Bench, flags: &[&str], plain: &[Backend], ispc: Backend) -> Result<()> {
    compare(bench, |case, futhark| {
        let fastest = futhark.map(|it| case.fastest(bench, it, plain, ispc)).transpose()?;
        race(
            || case.kernel(bench, case.on_skald(bench).args(flags)),
            fastest
                .map(|(built, flags)| move || case.kernel(bench, Command::new(&built).args(flags))),
        )
    })
}

/// Prints a table for each folder, with a row for each case, from skald's sample and the reference's.
fn compare(
    bench: &Bench,
    measure: impl Fn(&Case, Option<&Path>) -> Result<[Sample; 2]>,
) -> Result<()> {
    let futhark = peer("FUTHARK", "futhark");
    for cases in cases(bench)?.chunk_by(|a, b| a.folder == b.folder) {
        println!("bench/{}", cases[0].folder);
        print_heading(&["skald ms", "futhark ms", "ratio", "skald MiB", "futhark MiB"]);
        let mut ratios = Vec::new();
        for case in cases {
            let [ours, theirs] = measure(case, futhark.as_deref()).context(case.label())?;
            let ratio = ours.ms / theirs.ms;
            print_row(&case.label(), &[ours.ms, theirs.ms, ratio, ours.peak_mib, theirs.peak_mib]);
            ratios.push(ratio);
        }
        print_row("geometric mean", &[f64::NAN, f64::NAN, geometric_mean(&ratios)]);
        print_row("worst", &[f64::NAN, f64::NAN, quantile(&ratios, 1.0)]);
    }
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
    let mut cases = Vec::new();
    for folder in FOLDERS {
        let sizes = bench.sh.read_file(bench.source(folder).join("sizes.json"))?;
        for (name, entries) in serde_json::from_str::<serde_json::Map<String, Value>>(&sizes)? {
            for (entry, sizes) in entries.as_object().into_iter().flatten() {
                let size =
                    |key: &str| sizes[key].as_u64().context(format!("{name} has no {key} size"));
                let (small, large) = (size("small")?, size("large")?);
                cases.push(Case { name: name.clone(), entry: entry.clone(), folder, small, large });
            }
        }
    }
    if let Ok(names) = std::env::var("PROGRAMS") {
        cases.retain(|case| names.split(',').any(|name| name == case.name));
        ensure!(!cases.is_empty(), "PROGRAMS names none of those in {FOLDERS:?}");
    }
    Ok(cases)
}

impl Case {
    pub fn label(&self) -> String {
        format!("{}:{}", self.name, self.entry)
    }

    fn source(&self, bench: &Bench) -> PathBuf {
        bench.source(format!("{}/{}.fut", self.folder, self.name))
    }

    pub fn on_skald(&self, bench: &Bench) -> Command {
        let mut command = bench.skald();
        command.arg("run").arg(self.source(bench));
        command
    }

    /// The reference's executable, and the time that it took to make.
    fn build(&self, bench: &Bench, futhark: &Path, backend: Backend) -> Result<(PathBuf, f64)> {
        let variant = if backend.c_flags.is_some() { "native" } else { backend.name };
        let executable = bench.scratch(&format!("{}-{variant}", self.name));
        let mut command = Command::new(futhark);
        command.env_remove("CFLAGS").envs(backend.c_flags.map(|flags| ("CFLAGS", flags)));
        command.arg(backend.name).arg(self.source(bench)).arg("-o").arg(&executable);
        Ok((executable, measure::run(&mut command, "")?.ms))
    }

    /// The executable that takes least time, and its flags. ISPC is left out, with a note, if it's missing,
    /// can't build the program or gets another answer.
    fn fastest(
        &self,
        bench: &Bench,
        futhark: &Path,
        plain: &[Backend],
        ispc: Backend,
    ) -> Result<(PathBuf, &'static [&'static str])> {
        let time = |backend: Backend| -> Result<_> {
            let (built, _) = self.build(bench, futhark, backend)?;
            let sample = self.kernel(bench, Command::new(&built).args(backend.run_flags))?;
            Ok((sample, (built, backend.run_flags)))
        };
        let mut timed = plain.iter().copied().map(time).collect::<Result<Vec<_>>>()?;
        match time(ispc) {
            Ok(it) if it.0.agree(timed[0].0.result).is_ok() => timed.push(it),
            Ok(_) => eprintln!("{}: `futhark ispc` gets another answer", self.label()),
            Err(_) => eprintln!("{}: `futhark ispc` can't build or run it", self.label()),
        }
        let fastest = timed.into_iter().min_by(|a, b| a.0.ms.total_cmp(&b.0.ms));
        Ok(fastest.context("there is no back end")?.1)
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
