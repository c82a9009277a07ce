//! Reading CSV against pandas, whose side is `bench/pandas/read.py`. That script also writes the files.

use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::Bench;
use super::measure::{self, best_of, print_heading, print_row};

/// skald's time is that of its whole process; pandas's is that of `read_csv` alone.
pub fn run(bench: &Bench) -> Result<()> {
    let Some(python) = crate::test::python(bench.sh, "pandas") else {
        println!("skipped: `PYTHON` must name a Python with pandas");
        return Ok(());
    };
    print_heading(&["skald ms", "pandas ms", "ratio"]);
    for kind in ["numbers", "mixed"] {
        let path = bench.scratch(&format!("{kind}.csv"));
        let mut script = Command::new(&python);
        let report =
            measure::run(script.arg(bench.source("pandas/read.py")).arg(kind).arg(&path), "")?;
        let (their_ms, sum) =
            report.output.trim().split_once(' ').context("the script printed no sum")?;
        let (their_ms, sum): (f64, f64) = (their_ms.parse()?, sum.parse()?);
        let expression = format!("let table = @\"{}\" in f64.sum table.x", path.display());
        let our_ms = best_of(3, || {
            let finished = measure::run(bench.skald().args(["eval", &expression]), "")?;
            let own: f64 = finished.output.trim().parse()?;
            ensure!((own - sum).abs() <= 1e-6 * sum.abs(), "the sums differ: {own} and {sum}");
            Ok(finished.ms)
        })?;
        print_row(kind, &[our_ms, their_ms, our_ms / their_ms]);
    }
    Ok(())
}
