//! How the time and the memory of a gradient grow with its input, and its cost beside the function's.

use anyhow::{Context, Result, ensure};

use super::Bench;
use super::measure::{self, print_heading, print_row};

/// The most that ten times the size may cost.
const LIMIT: f64 = 15.0;
const RUNS: usize = 9;

/// The entry points of `bench/scaling.fut`, with the smaller size. Each has a twin, `NAME_gradient`.
const CASES: [(&str, u64); 8] = [
    ("gather", 10_000),
    ("aliases", 10_000),
    ("updates", 10_000),
    ("windows", 10_000),
    ("slices", 10_000),
    ("recurrence", 10_000),
    ("recursion", 5_000),
    ("converging", 10_000),
];

pub fn run(bench: &Bench) -> Result<()> {
    print_heading(&["ms", "ten times", "time ratio", "MiB ratio", "over value"]);
    let mut worst = 0f64;
    for (name, size) in CASES {
        let gradient = format!("{name}_gradient");
        let (small, large) = (cost(bench, &gradient, size)?, cost(bench, &gradient, 10 * size)?);
        let (time, memory) = (large.0 / small.0, large.1 / small.1);
        print_row(
            name,
            &[small.0, large.0, time, memory, large.0 / cost(bench, name, 10 * size)?.0],
        );
        worst = worst.max(time).max(memory);
    }
    ensure!(worst <= LIMIT, "ten times the size cost {worst:.1} times as much");
    Ok(())
}

/// The best time of a run in milliseconds, on one thread, and the process's peak memory in MiB.
fn cost(bench: &Bench, entry: &str, size: u64) -> Result<(f64, f64)> {
    let times = bench.scratch("times");
    let mut command = bench.skald();
    command.arg("run").arg(bench.source("scaling.fut")).args(["--threads", "1", "-e", entry]);
    command.args(["-r", &RUNS.to_string(), "-t"]).arg(&times);
    let peak = measure::run(&mut command, &size.to_string())?.peak_mib;
    let micros =
        bench.sh.read_file(&times)?.lines().filter_map(|line| line.parse::<u64>().ok()).min();
    Ok((micros.context("no time was written")? as f64 / 1000.0, peak))
}
