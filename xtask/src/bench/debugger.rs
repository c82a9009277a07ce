//! What the debugger costs in a run of 10⁹ element steps, against the plain run.

use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::Bench;
use super::live::Processes;
use super::lsp::Client;
use super::measure::{self, ms_since, print_heading, print_row};

const PROGRAM: &str = "\
def relax [n] (u: [n][n]f32) =
  tabulate_2d n n (\\i j ->
    let around = u[(i + 1) % n, j] + u[i, i64.max 0 (j - 1)]
    let next = 0.5 * u[i, j] + 0.25 * around + 1
    in next)

def run (n: i64) (steps: i64) =
  (loop u = replicate n (replicate n 0) for t < steps do relax u)[0, 0]
";
const RUN: &str = "run 1000 1000";
/// The line of `next`. Each cell grows by one a step, so this holds only in the last ten.
const BREAKPOINT: (u32, &str) = (5, "next > 990.5 && i == 900 && j > 500");

pub fn run(bench: &Bench) -> Result<()> {
    let program = bench.write("relax.fut", PROGRAM)?;
    let plain = measure::best_of(3, || {
        let started = Instant::now();
        measure::run(bench.skald().args(["eval", "-f"]).arg(&program).arg(RUN), "")?;
        Ok(ms_since(started))
    })?;

    let mut client = Client::spawn(bench.skald().arg("dap"))?;
    ask(&mut client, "initialize", json!({ "adapterID": "skald" }))?;
    let started = Instant::now();
    ask(&mut client, "launch", json!({ "program": program, "expression": RUN }))?;
    let mut breakpoints = json!({
        "source": { "path": program },
        "breakpoints": [{ "line": BREAKPOINT.0, "condition": BREAKPOINT.1 }],
    });
    ask(&mut client, "setBreakpoints", breakpoints.clone())?;
    travel(&mut client, "configurationDone")?;
    let search = ms_since(started);
    breakpoints["breakpoints"] = json!([{ "line": BREAKPOINT.0 }]);
    ask(&mut client, "setBreakpoints", breakpoints)?;

    print_heading(&["ms", "over the run"]);
    print_row("the plain run", &[plain, 1.0]);
    print_row("to a condition near the end", &[search, search / plain]);
    for (label, request) in [("to the next element", "continue"), ("a step back", "stepBack")] {
        let time = travel(&mut client, request)?;
        print_row(label, &[time, time / plain]);
    }
    let started = Instant::now();
    ask(&mut client, "evaluate", json!({ "expression": "t = 500", "context": "repl" }))?;
    client.receive(|it| it["event"] == "stopped")?;
    print_row("back to the middle", &[ms_since(started), ms_since(started) / plain]);
    print_row("MiB resident", &[Processes::of(&client)?.resident_mib]);
    Ok(())
}

/// The time until the stop, with its variables.
fn travel(client: &mut Client, request: &str) -> Result<f64> {
    let started = Instant::now();
    ask(client, request, json!({ "threadId": 1 }))?;
    let event = client.receive(|it| it["event"] == "stopped" || it["event"] == "terminated")?;
    ensure!(event["event"] == "stopped", "the run ended after `{request}`");
    let scopes = ask(client, "scopes", json!({ "frameId": 1 }))?;
    ask(client, "variables", scopes["scopes"][0].clone())?;
    Ok(ms_since(started))
}

fn ask(client: &mut Client, command: &str, arguments: Value) -> Result<Value> {
    client
        .send(json!({ "seq": 1, "type": "request", "command": command, "arguments": arguments }))?;
    let mut response = client.receive(|it| it["type"] == "response")?;
    ensure!(response["success"] == true, "`{command}` failed: {}", response["message"]);
    Ok(response["body"].take())
}
