//! How the time from source to answer grows with the length of a program, on data so small that
//! the run takes none of it.

use anyhow::Result;

use super::Bench;
use super::measure::{self, best_of, print_heading, print_row};

const STEPS: usize = 100;

/// Each makes a vector `v{next}` from `v{last}`.
const KINDS: [(&str, &str); 5] = [
    ("maps", "map (\\x -> x * 0.5 + {next}) v{last}"),
    ("reductions", "let top = f64.maximum v{last} in map (\\x -> f64.exp (x - top)) v{last}"),
    ("scans", "scan (+) 0 (map (/ {next}) v{last})"),
    ("loops", "loop v = copy v{last} for i < n do v with [i] = v[(i + {next}) % n] + 1"),
    ("gradients", "vjp (\\v -> f64.sum (map f64.tanh v)) v{last} {next}"),
];

pub fn run(bench: &Bench) -> Result<()> {
    print_heading(&["100 steps", "1,000", "ratio"]);
    for (name, step) in KINDS {
        let (short, long) = (time(bench, step, STEPS)?, time(bench, step, 10 * STEPS)?);
        print_row(&format!("{name}, ms"), &[short, long, long / short]);
    }
    Ok(())
}

fn time(bench: &Bench, step: &str, count: usize) -> Result<f64> {
    let steps = (0..count).map(|last| {
        let next = (last + 1).to_string();
        let value = step.replace("{last}", &last.to_string()).replace("{next}", &next);
        format!("  let v{next} = ({value})\n")
    });
    let steps: String = steps.collect();
    let text = format!("entry main [n] (v0: [n]f64) : f64 =\n{steps}  in f64.sum v{count}\n");
    let file = bench.write("growth.fut", &text)?;
    best_of(3, || Ok(measure::run(bench.skald().arg("run").arg(&file), "[1, 2, 3]")?.ms))
}
