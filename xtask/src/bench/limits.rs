//! The time and memory of large programs, and of refusing those that are past a limit.

#[path = "../../../tests/large.rs"]
mod large;

use anyhow::{Result, ensure};

use super::Bench;
use super::measure::{Finished, attempt, print_heading, print_row};

pub fn run(bench: &Bench) -> Result<()> {
    print_heading(&["ms", "MiB", "ms × 4", "MiB × 4"]);
    for case in large::LARGE {
        // Nesting has a limit, so its sizes end at the stated one.
        let sizes =
            if case.size < 1000 { [case.size / 4, case.size] } else { [case.size, 4 * case.size] };
        let mut figures = Vec::new();
        for size in sizes {
            let finished = execute(bench, case.name, &(case.text)(size))?;
            let is_right = finished.output.starts_with(&(case.result)(size).to_string());
            ensure!(is_right, "{} gave {}{}", case.name, finished.output, finished.errors);
            figures.extend([finished.ms, finished.peak_mib]);
        }
        print_row(&format!("{} {}", case.name, sizes[0]), &figures);
    }
    let mut figures = Vec::new();
    for fields in [4000, 16_000] {
        let file = bench.write("wide.fut", &large::wide_record(fields))?;
        let finished = attempt(bench.skald().arg("check").arg(file), "")?;
        ensure!(finished.status.success(), "wide.fut gave {}", finished.errors);
        figures.extend([finished.ms, finished.peak_mib]);
    }
    print_row("checking a record's fields 4000", &figures);
    for case in large::REFUSED {
        let finished = execute(bench, case.name, &(case.text)())?;
        let is_refused = finished.status.code() == Some(1) && finished.errors.contains(case.cause);
        ensure!(is_refused, "{} wasn't refused: {}", case.name, finished.errors);
        print_row(case.name, &[finished.ms, finished.peak_mib]);
    }
    Ok(())
}

fn execute(bench: &Bench, name: &str, text: &str) -> Result<Finished> {
    bench.write(name, text)?;
    let (arguments, input) = large::invocation(name);
    attempt(bench.skald().args(arguments).current_dir(bench.scratch("")), input)
}
