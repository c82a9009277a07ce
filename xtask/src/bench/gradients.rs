//! What a gradient costs beside its function, and how that grows with the input.

use anyhow::{Result, ensure};

use super::Bench;
use super::measure::{Finished, geometric_mean, print_heading, print_row, quantile};
use super::programs::{best_time, cases};

/// The most that ten times the size may cost.
const SCALING_LIMIT: f64 = 15.0;
/// The runs that are compared take turns, so that a slow spell of the machine falls on each.
const TURNS: usize = 5;

/// The entry points of `bench/gradients.fut`, with a size. Each has a twin, `NAME_gradient`.
const OBJECTIVES: [(&str, u64); 11] = [
    ("heat", 500),
    ("burgers", 100_000),
    ("convolution", 1000),
    ("bodies", 2000),
    ("clusters", 100_000),
    ("attention", 1000),
    ("recurrent", 10_000),
    ("pendulums", 10_000),
    ("polynomial", 500_000),
    ("substitution", 2000),
    ("warping", 2000),
];

/// Likewise for `bench/scaling.fut`, with the smaller size. A step of `windows` or `recursion` tapes
/// hundreds of bytes, and costs up to twice as much once the tape outgrows the processor's own cache.
/// So both of their sizes are past that.
const GROWING: [(&str, u64); 8] = [
    ("gather", 10_000),
    ("aliases", 10_000),
    ("updates", 10_000),
    ("windows", 30_000),
    ("slices", 10_000),
    ("recurrence", 10_000),
    ("recursion", 30_000),
    ("converging", 10_000),
];

#[derive(Clone, Copy)]
struct Cost {
    ms: f64,
    peak_mib: f64,
}

pub fn ratios(bench: &Bench) -> Result<()> {
    print_heading(&["value ms", "gradient ms", "ratio"]);
    let programs = cases(bench)?.into_iter().filter(|case| case.entry == "grad").map(|case| {
        let file = format!("programs/{}.fut", case.name);
        (case.name, file, ["main".to_owned(), case.entry], case.large)
    });
    let objectives = OBJECTIVES.map(|(name, size)| {
        (name.into(), "gradients.fut".into(), [name.into(), format!("{name}_gradient")], size)
    });
    let mut ratios = Vec::new();
    for (name, file, entries, size) in programs.chain(objectives) {
        let [value, gradient] = race(bench, &file, entries.each_ref().map(|it| (&**it, size)))?;
        print_row(&name, &[value.ms, gradient.ms, gradient.ms / value.ms]);
        ratios.push(gradient.ms / value.ms);
    }
    print_row("geometric mean", &[f64::NAN, f64::NAN, geometric_mean(&ratios)]);
    print_row("worst", &[f64::NAN, f64::NAN, quantile(&ratios, 1.0)]);
    Ok(())
}

pub fn scaling(bench: &Bench) -> Result<()> {
    print_heading(&["ms", "ten times", "time ratio", "MiB ratio", "over value"]);
    let mut worst = 0f64;
    for (name, size) in GROWING {
        let gradient = &format!("{name}_gradient")[..];
        let runs = [(gradient, size), (gradient, 10 * size), (name, 10 * size)];
        let [small, large, value] = race(bench, "scaling.fut", runs)?;
        let (time, memory) = (large.ms / small.ms, large.peak_mib / small.peak_mib);
        print_row(name, &[small.ms, large.ms, time, memory, large.ms / value.ms]);
        worst = worst.max(time).max(memory);
    }
    ensure!(worst <= SCALING_LIMIT, "ten times the size cost {worst:.1} times as much");
    Ok(())
}

/// For each entry point and size, the best run on one thread and the process's peak memory.
fn race<const N: usize>(bench: &Bench, file: &str, runs: [(&str, u64); N]) -> Result<[Cost; N]> {
    let mut best = [Cost { ms: f64::INFINITY, peak_mib: 0.0 }; N];
    for _ in 0..TURNS {
        for (best, (entry, size)) in best.iter_mut().zip(runs) {
            let mut command = bench.skald();
            command.args(["run", "--threads", "1"]).arg(bench.source(file));
            let Finished { ms, peak_mib, .. } = best_time(bench, &mut command, entry, size)?;
            *best = Cost { ms: best.ms.min(ms), peak_mib };
        }
    }
    Ok(best)
}
