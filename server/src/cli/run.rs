//! `skald run FILE.fut`.

use std::io::{self, BufWriter, Read, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Instant;

use analysis::{Db, File};
use clap::Args;
use engine::Relay;
use session::formats::futhark::{Reader, write_binary};
use session::futhark::{EntryPoint, text_of};

use super::failure::Failure;
use super::terminal::{self, Tracer};

#[derive(Args)]
#[command(next_help_heading = "Futhark (arguments come on standard input)")]
pub struct Flags {
    /// The entry point
    #[arg(short, long = "entry-point", value_name = "ENTRY", default_value = "main")]
    entry: String,
    /// Run this many times, after one run to warm up
    #[arg(short, long, value_name = "N")]
    runs: Option<NonZeroUsize>,
    /// Write each run's time here, in microseconds
    #[arg(short = 't', long = "write-runtime-to", value_name = "FILE")]
    times: Option<PathBuf>,
    /// Print the results in the binary format
    #[arg(short, long = "binary-output", conflicts_with = "path")]
    binary: bool,
}

impl Flags {
    /// Whether any asks for something other than the default.
    pub fn are_given(&self) -> bool {
        self.entry != "main" || self.runs.is_some() || self.times.is_some() || self.binary
    }
}

pub fn run(db: &dyn Db, file: File, flags: &Flags, output: Option<&Path>) -> Result<(), Failure> {
    super::check::require_no_errors(db, file)?;
    let report = |error| Failure::report(db, error);
    let entry = EntryPoint::compile(db, file, &flags.entry).map_err(report)?;
    let mut input = Vec::new();
    if entry.takes_arguments() {
        io::stdin().lock().read_to_end(&mut input)?;
    }
    let arguments = entry
        .read_arguments(Reader::for_executable(&input))
        .map_err(|bad| Failure::Program(format!("standard input, {}", bad.located(&input))))?;

    let mut tracer = Tracer::default();
    let mut relay = Relay::new(db, &entry.probes, &mut tracer);
    let mut times = String::new();
    let mut results = Vec::new();
    let warm_ups = usize::from(flags.runs.is_some());
    for run in 0..warm_ups + flags.runs.map_or(1, usize::from) {
        results.clear();
        if run == warm_ups && (flags.runs.is_some() || flags.times.is_some()) {
            entry.executable.make_fastest(&arguments).map_err(report)?;
        }
        let start = Instant::now();
        let outcome = entry.executable.run_observed(db, &arguments, &mut relay);
        results = outcome.map_err(|error| report(entry.first_failure(db, &arguments, error)))?;
        if flags.runs.is_none() && flags.times.is_none() {
            terminal::print(db, &entry.warnings(db, &arguments, start.elapsed()));
        }
        if run >= warm_ups {
            times += &format!("{}\n", start.elapsed().as_nanos().div_ceil(1000));
        }
    }
    if let Some(path) = &flags.times {
        session::writing::write(path, None, |out| out.write_all(times.as_bytes()))
            .map_err(|error| Failure::Call(format!("can't write {}: {error}", path.display())))?;
    }

    if let Some(path) = output {
        return Ok(session::saving::save(path, &entry.result(results))?);
    }
    let mut out = BufWriter::new(io::stdout().lock());
    for value in entry.outputs(results).map_err(Failure::Program)? {
        if flags.binary {
            write_binary(&value, &mut out)?
        } else {
            writeln!(out, "{}", text_of(&value))?
        }
    }
    Ok(out.flush()?)
}
