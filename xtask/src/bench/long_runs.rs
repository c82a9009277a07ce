//! Whole processes that work for about two seconds on Cranelift: what the C compiler gains them, and what the
//! profiler costs.

use std::process::Command;

use anyhow::Result;

use super::Bench;
use super::measure::{self, best_of, print_heading, print_row};
use super::programs::best_time;

const PROGRAMS: [(&str, u64); 4] = [
    ("applications/pathtrace.fut", 3000),
    ("applications/signalling.fut", 750_000),
    ("programs/mandelbrot.fut", 11_000),
    ("programs/nbody.fut", 25_000),
];

/// The most that there is to gain is the difference between timed runs, which have their code from the start.
pub fn promotion(bench: &Bench) -> Result<()> {
    print_heading(&["no cc, ms", "cold, ms", "most gain", "share"]);
    for (program, size) in PROGRAMS {
        let command = |compiler: Option<&str>| -> Result<Command> {
            let (mut command, cache) = (bench.skald(), bench.scratch("cache"));
            bench.sh.remove_path(&cache)?;
            command.arg("run").arg(bench.source(program)).env("XDG_CACHE_HOME", cache);
            command.envs(compiler.map(|name| ("SKALD_CC", name)));
            Ok(command)
        };
        let whole = |compiler| {
            best_of(2, || Ok(measure::run(&mut command(compiler)?, &size.to_string())?.ms))
        };
        let timed = |compiler| best_time(bench, &mut command(compiler)?, "main", size);
        let (without, cold) = (whole(Some("none"))?, whole(None)?);
        let most = timed(Some("none"))?.ms - timed(None)?.ms;
        print_row(program, &[without, cold, most, (without - cold) / most]);
    }
    Ok(())
}

/// A run this long gives the profiler all its samples, so it isn't repeated.
pub fn sampling(bench: &Bench) -> Result<()> {
    print_heading(&["eval ms", "profile ms", "ratio"]);
    for (program, size) in PROGRAMS {
        let mut best = [f64::INFINITY; 2];
        for (side, name) in ["eval", "profile"].into_iter().enumerate().cycle().take(6) {
            let mut command = bench.skald();
            command.args([name, "-f"]).arg(bench.source(program)).arg(format!("main {size}"));
            best[side] = best[side].min(measure::run(command.env("SKALD_CC", "none"), "")?.ms);
        }
        print_row(program, &[best[0], best[1], best[1] / best[0]]);
    }
    Ok(())
}
