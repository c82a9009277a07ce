//! Heh from source to answer, with compiled code and with the lazy evaluator alone.

use anyhow::{Result, ensure};

use super::Bench;
use super::measure::{self, Finished, print_heading, print_row};

/// Each program of `bench/heh`, at a small size and at one that takes seconds lazily.
const PROGRAMS: [(&str, [u32; 2]); 4] = [
    ("matmul", [28, 160]),
    ("life", [20, 200]),
    ("stream", [1000, 1_000_000]),
    ("primes", [600, 20_000]),
];
/// A run that takes longer isn't repeated.
const LONG_MS: f64 = 1000.0;
const RUNS: usize = 5;

pub fn run(bench: &Bench<'_>) -> Result<()> {
    print_heading(&["ms", "lazy ms", "times faster", "MiB", "lazy MiB"]);
    for (name, sizes) in PROGRAMS {
        for size in sizes {
            let (usual, lazy) = (best(bench, name, size, "on")?, best(bench, name, size, "off")?);
            ensure!(
                usual.output == lazy.output,
                "{name} gives {} and, lazily, {}",
                usual.output,
                lazy.output
            );
            let figures = [usual.ms, lazy.ms, lazy.ms / usual.ms, usual.peak_mib, lazy.peak_mib];
            print_row(&format!("{name} {size}"), &figures);
        }
    }
    Ok(())
}

/// On one thread, so that the ratio owes nothing to the number of cores.
fn best(bench: &Bench<'_>, name: &str, size: u32, jit: &str) -> Result<Finished> {
    let mut command = bench.skald();
    command.args(["run", "--threads", "1"]).arg(bench.source(format!("heh/{name}.heh")));
    command.arg(size.to_string()).env("SKALD_HEH_JIT", jit);
    let mut best = measure::run(&mut command, "")?;
    for _ in 1..if best.ms < LONG_MS { RUNS } else { 1 } {
        best =
            std::cmp::min_by(best, measure::run(&mut command, "")?, |a, b| a.ms.total_cmp(&b.ms));
    }
    Ok(best)
}
