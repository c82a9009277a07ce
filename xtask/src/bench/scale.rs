//! Costs that must stay in proportion to the job: many open documents, and a large value as JSON.

use std::collections::HashSet;
use std::time::Instant;

use anyhow::Result;
use serde_json::{Value, json};

use super::Bench;
use super::lsp::Client;
use super::measure::{self, ms_since, print_heading, print_row};

pub fn documents(bench: &Bench) -> Result<()> {
    let (few, many) = (watched(bench, 100)?, watched(bench, 400)?);
    print_heading(&["100", "400", "ratio"]);
    for (at, label) in ["opening, ms", "an import's edit, ms", "peak, MiB"].into_iter().enumerate()
    {
        print_row(label, &[few[at], many[at], many[at] / few[at]]);
    }
    Ok(())
}

/// The time until every comment has its result, and again after an edit; and the peak memory.
fn watched(bench: &Bench, count: usize) -> Result<[f64; 3]> {
    let library = |step: usize| format!("def next (x: i32) = x + {step}\n");
    let definitions: String =
        (0..20).map(|at| format!("def g{at} (x: i32) = next x + {at}\n")).collect();
    let text = format!("import \"library\"\n-- >>> g0 0\n{definitions}");
    let capabilities = json!({ "capabilities": { "experimental": { "skaldWatches": true } } });
    let mut client = Client::start(bench.skald().arg("lsp"), capabilities)?;
    let uri = client.open(&bench.write("library.fut", &library(1))?, &library(1))?;

    let start = Instant::now();
    for number in 0..count {
        client.open(&bench.scratch(&format!("user{number}.fut")), &text)?;
    }
    await_results(&mut client, count, 1)?;
    let (opening, start) = (ms_since(start), Instant::now());
    let change = json!({ "textDocument": { "uri": uri, "version": 2 }, "contentChanges": [{ "text": library(2) }] });
    client.notify("textDocument/didChange", change)?;
    await_results(&mut client, count, 2)?;
    Ok([opening, ms_since(start), client.finish()?])
}

fn await_results(client: &mut Client, count: usize, value: i32) -> Result<()> {
    let mut done = HashSet::new();
    while done.len() < count {
        let message: Value = client.receive(|_| true)?;
        if message["params"]["watches"][0]["answer"]["value"] == value {
            done.insert(message["params"]["uri"].to_string());
        }
    }
    Ok(())
}

pub fn json(bench: &Bench) -> Result<()> {
    let peak = |flags: &[&str]| -> Result<f64> {
        let expression = "tabulate 3000000 (\\i -> #a i : #a i64 | #b)";
        Ok(measure::run(bench.skald().arg("eval").args(flags).arg(expression), "")?.peak_mib)
    };
    let (text, json) = (peak(&[])?, peak(&["--json"])?);
    print_heading(&["text", "JSON", "ratio"]);
    print_row("3,000,000 sums, MiB", &[text, json, json / text]);
    Ok(())
}
