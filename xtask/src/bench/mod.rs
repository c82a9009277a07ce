//! `cargo xtask bench [NAME...]`: every figure in `docs/performance.md`, beside whichever peers
//! are installed.
//!
//! `SKALD` names the binary to measure, in place of a fresh release build. `FUTHARK` and `PYTHON`
//! name the peers, which are otherwise looked for on the path.

mod apple;
mod debugger;
mod dense;
mod editing;
mod entries;
mod gradients;
mod growth;
mod heh;
mod limits;
mod live;
mod long_runs;
mod lsp;
mod measure;
mod programs;
mod scale;
mod tables;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use xshell::{Shell, TempDir, cmd};

use crate::build::{binary, cargo, target_directory};

/// A name, what it measures, and the function that prints its figures.
type Benchmark = (&'static str, &'static str, fn(&Bench) -> Result<()>);

const BENCHMARKS: &[Benchmark] = &[
    ("answer", "from source to result, against `futhark c` and one run", programs::answer),
    ("run", "Cranelift alone on one thread, against `futhark c`", programs::run),
    ("threads", "Cranelift alone on every core, against `futhark multicore`", programs::threads),
    ("best", "with the C compiler, against the best of `c`, native and `ispc`", programs::best),
    (
        "best-threads",
        "likewise on every core, against `multicore` or `ispc`",
        programs::best_threads,
    ),
    (
        "promotion",
        "the share of the C compiler's gain that a run of 2 s gets",
        long_runs::promotion,
    ),
    ("sampling", "such a run under the profiler, against a plain one", long_runs::sampling),
    ("dense", "values and gradients, against JAX", dense::run),
    ("csv", "reading 100 MB of CSV, against pandas", tables::run),
    ("growth", "compile time, for a program ten times as long", growth::run),
    ("limits", "large programs, and the refusal of those past a limit", limits::run),
    ("gradients", "the time of a gradient, over its function's", gradients::ratios),
    ("scaling", "time and memory of gradients, at ten times the size", gradients::scaling),
    ("apple", "Apple against Futhark, both on skald", apple::run),
    ("editing", "what an editor waits for, against `futhark repl`", editing::run),
    ("heh", "Heh, compiled against lazily evaluated", heh::run),
    ("live", "from a request to evaluate to its reply", live::latency),
    ("load", "hover and cancellation, with 20 endless evaluations pending", live::load),
    ("leaks", "resident memory, children included, by the number of evaluations", live::memory),
    ("data", "rounds of edit and evaluate, on a file of 400 MB", live::large_data),
    ("zoom", "zooming into a matrix of 10,000 × 10,000 in the inspector", live::zoom),
    ("repl", "from one entry to the next, and on a kept array against its kernel", entries::run),
    ("debugger", "a stop near the end of a long run, and steps from there", debugger::run),
    ("documents", "four times the open documents, each with a `>>>` comment", scale::documents),
    ("json", "peak memory of `--json`, against text", scale::json),
];

/// What every benchmark has to work with.
pub struct Bench<'a> {
    /// In the root of the workspace.
    pub sh: &'a Shell,
    skald: PathBuf,
    scratch: TempDir,
}

/// With no names, runs them all.
pub fn run(sh: &Shell, names: &[&str]) -> Result<()> {
    let chosen: Vec<&Benchmark> = match names {
        [] => BENCHMARKS.iter().collect(),
        _ => names.iter().map(|name| find(name)).collect::<Result<_>>()?,
    };
    let bench = Bench { sh, skald: skald(sh)?, scratch: sh.create_temp_dir()? };
    let mut failed = Vec::new();
    for (name, about, measure) in chosen {
        println!("\n{name}: {about}");
        if let Err(error) = measure(&bench) {
            eprintln!("error: {error:#}");
            failed.push(*name);
        }
    }
    ensure!(failed.is_empty(), "these benchmarks failed: {}", failed.join(", "));
    Ok(())
}

fn find(name: &str) -> Result<&'static Benchmark> {
    BENCHMARKS.iter().find(|benchmark| benchmark.0 == name).with_context(|| {
        let lines = BENCHMARKS.iter().map(|(name, about, _)| format!("\n  {name:<14}{about}"));
        format!("there is no benchmark `{name}`, only these:{}", lines.collect::<String>())
    })
}

fn skald(sh: &Shell) -> Result<PathBuf> {
    if let Some(path) = std::env::var_os("SKALD") {
        return which::which(&path).with_context(|| format!("SKALD is {}", path.display()));
    }
    let cargo = cargo();
    cmd!(sh, "{cargo} build --release").run()?;
    Ok(binary(&target_directory(sh)?, "release"))
}

/// A program that's named by this environment variable, or else is on the path.
pub fn peer(variable: &str, name: &str) -> Option<PathBuf> {
    which::which(std::env::var_os(variable).unwrap_or_else(|| name.into())).ok()
}

impl Bench<'_> {
    /// The binary that is measured, with no arguments yet.
    pub fn skald(&self) -> Command {
        Command::new(&self.skald)
    }

    /// A file or folder under `bench/`.
    pub fn source(&self, path: impl AsRef<Path>) -> PathBuf {
        self.sh.current_dir().join("bench").join(path)
    }

    /// A path in a folder that is removed at the end.
    pub fn scratch(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    /// A scratch file with this text.
    pub fn write(&self, name: &str, text: &str) -> Result<PathBuf> {
        self.sh.write_file(self.scratch(name), text)?;
        Ok(self.scratch(name))
    }
}
