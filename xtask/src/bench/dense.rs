//! Dense values and gradients against JAX, whose side is `bench/jax/dense.py`. Both use every core.

use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;

use super::measure::{self, best_of, print_heading, print_row};
use super::programs::cases;
use super::{Bench, peer};

const PROGRAMS: [&str; 3] = ["logsumexp", "gmm", "mlp"];

pub fn run(bench: &Bench) -> Result<()> {
    let jax = on_jax(bench)?;
    print_heading(&["skald ms", "JAX ms", "ratio"]);
    for case in cases(bench)?.iter().filter(|case| PROGRAMS.contains(&case.name.as_str())) {
        let theirs = &jax[&case.name][&case.entry];
        let our_ms = best_of(3, || {
            let sample = case.kernel(bench, &mut case.on_skald(bench))?;
            theirs["result"].as_f64().map(|result| sample.agree(result)).transpose()?;
            Ok(sample.ms)
        })?;
        let their_ms = theirs["kernel_ms"].as_f64().unwrap_or(f64::NAN);
        print_row(&case.label(), &[our_ms, their_ms, our_ms / their_ms]);
    }
    Ok(())
}

/// The script's report, or `null` where JAX isn't installed.
fn on_jax(bench: &Bench) -> Result<Value> {
    let has_jax = |python: &_| measure::run(Command::new(python).args(["-c", "import jax"]), "");
    let Some(python) = peer("PYTHON", "python3").filter(|python| has_jax(python).is_ok()) else {
        return Ok(Value::Null);
    };
    let output = measure::run(Command::new(python).arg(bench.source("jax/dense.py")), "")?.output;
    Ok(serde_json::from_str(output.lines().last().context("the script printed nothing")?)?)
}
