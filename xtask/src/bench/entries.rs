//! What a user of the REPL waits for: the time from one entry's reply to the next one's.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use super::Bench;
use super::measure::{ms_since, print_heading, print_row, quantile};

const ROUNDS: usize = 30;
const TOTAL: &str = "def main (xs: []f64) = f64.sum xs";

pub fn run(bench: &Bench) -> Result<()> {
    print_heading(&["median", "95%"]);
    for (language, binding, entry) in [
        ("futhark", "let xs = [1.5, 2, 3]", "f64.sum xs + N"),
        ("apple", "xs ← ⟨1.5, 2, 3⟩", "((+)/ xs) + N"),
        ("heh", "letrec xs = [1, 2, 3]", "xs.[2] + N"),
    ] {
        let times = replies(bench, language, &[binding], entry)?;
        print_row(&format!("small, {language}, ms"), &[0.5, 0.95].map(|it| quantile(&times, it)));
    }

    let setting_up = ["let xs = map f64.i64 (iota 100000000)", ":save xs.bin xs"];
    let entry = quantile(&replies(bench, "futhark", &setting_up, "f64.sum xs + N")?, 0.5);
    let kernel = kernel(bench)?;
    print_heading(&["entry", "kernel", "ratio"]);
    print_row("10⁸ kept floats, ms", &[entry, kernel, entry / kernel]);
    Ok(())
}

/// Each entry has another number for `N`, so that each is compiled.
fn replies(bench: &Bench, language: &str, setting_up: &[&str], entry: &str) -> Result<Vec<f64>> {
    let entries = (0..=ROUNDS).map(|round| entry.replace('N', &round.to_string()));
    let script: Vec<String> = setting_up.iter().map(|&it| it.into()).chain(entries).collect();
    let input = File::open(bench.write("entries.txt", &script.join("\n"))?)?;
    let mut command = bench.skald();
    command.args(["repl", "--json", "--lang", language]).current_dir(bench.scratch(""));
    let mut child = command.stdin(input).stdout(Stdio::piped()).spawn()?;
    let (mut last, mut times) = (Instant::now(), Vec::new());
    for line in BufReader::new(child.stdout.take().context("the output is piped")?).lines() {
        line?;
        times.push(ms_since(std::mem::replace(&mut last, Instant::now())));
    }
    ensure!(child.wait()?.success() && times.len() == script.len(), "an entry failed");
    Ok(times.split_off(setting_up.len() + 1))
}

/// The same sum on the same numbers, as `skald run` times it.
fn kernel(bench: &Bench) -> Result<f64> {
    let (program, times) = (bench.write("total.fut", TOTAL)?, bench.scratch("times"));
    let mut command = bench.skald();
    command.arg("run").arg(program).args(["-r", &ROUNDS.to_string(), "-t"]).arg(&times);
    let status =
        command.stdin(File::open(bench.scratch("xs.bin"))?).stdout(Stdio::null()).status()?;
    ensure!(status.success(), "`skald run` ended with {status}");
    let times = bench.sh.read_file(times)?;
    let times: Vec<f64> = times.lines().map(str::parse).collect::<Result<_, _>>()?;
    Ok(quantile(&times, 0.5) / 1000.0)
}
