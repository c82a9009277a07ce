//! What the debugger costs in a run of 10⁹ element steps, against the plain run.

use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::Bench;
use super::live::Processes;
use super::lsp::Client;
use super::measure::{self, ms_since, print_heading, print_row};

const PROGRAMS: &str = "\
def relax [n] (u: [n][n]f32) =
  tabulate_2d n n (\\i j ->
    let around = u[(i + 1) % n, j] + u[i, i64.max 0 (j - 1)]
    let next = 0.5 * u[i, j] + 0.25 * around + 1
    in next)

def swing [n] (u: [n]f64) =
  map (\\x ->
    let next = x + 1 + 0.001 * f64.sin x / (1 + f64.exp (-x))
    in next) u

def stencil = (loop u = replicate 1000 (replicate 1000 0) for t < 1000 do relax u)[0, 0]
def pendulums = (loop u = tabulate 1000000 (\\i -> f64.i64 i / 1e6) for t < 1000 do swing u)[0]
";

/// Each has the line of a breakpoint, and its condition. An element grows by one a step, so that holds
/// only in the last ten. The stencil does so little at each step that any test weighs on it.
const RUNS: [(&str, u32, &str); 2] =
    [("pendulums", 10, "next > 990.5"), ("stencil", 5, "next > 990.5 && i == 900 && j > 500")];

pub fn run(bench: &Bench) -> Result<()> {
    let program = bench.write("steps.fut", PROGRAMS)?;
    print_heading(&["ms", "ratio"]);
    RUNS.into_iter().try_for_each(|run| debug(bench, &program, run))
}

fn debug(bench: &Bench, program: &Path, (run, line, condition): (&str, u32, &str)) -> Result<()> {
    let plain = measure::best_of(3, || {
        let started = Instant::now();
        measure::run(bench.skald().args(["eval", "-f"]).arg(program).arg(run), "")?;
        Ok(ms_since(started))
    })?;

    let mut client = Client::spawn(bench.skald().arg("dap"))?;
    ask(&mut client, "initialize", json!({ "adapterID": "skald" }))?;
    let started = Instant::now();
    ask(&mut client, "launch", json!({ "program": program, "expression": run }))?;
    let mut breakpoints = json!({
        "source": { "path": program },
        "breakpoints": [{ "line": line, "condition": condition }],
    });
    ask(&mut client, "setBreakpoints", breakpoints.clone())?;
    travel(&mut client, "configurationDone")?;
    let search = ms_since(started);
    breakpoints["breakpoints"] = json!([{ "line": line }]);
    ask(&mut client, "setBreakpoints", breakpoints)?;

    print_row(&format!("the plain run of {run}"), &[plain, 1.0]);
    print_row("to a condition near the end", &[search, search / plain]);
    for (label, request) in [("to the next element", "continue"), ("a step back", "stepBack")] {
        let time = travel(&mut client, request)?;
        print_row(label, &[time, time / plain]);
    }
    let started = Instant::now();
    ask(&mut client, "evaluate", json!({ "expression": "t = 500", "context": "repl" }))?;
    await_stop(&mut client)?;
    print_row("back to the middle", &[ms_since(started), ms_since(started) / plain]);
    print_row("MiB resident", &[Processes::of(&client)?.resident_mib]);
    Ok(())
}

/// The time until the stop, with its variables.
fn travel(client: &mut Client, request: &str) -> Result<f64> {
    let started = Instant::now();
    ask(client, request, json!({ "threadId": 1 }))?;
    await_stop(client)?;
    Ok(ms_since(started))
}

fn await_stop(client: &mut Client) -> Result<()> {
    let event = client.receive(|it| it["event"] == "stopped" || it["event"] == "terminated")?;
    ensure!(event["event"] == "stopped", "the run ended");
    let scopes = ask(client, "scopes", json!({ "frameId": 1 }))?;
    ask(client, "variables", scopes["scopes"][0].clone()).map(drop)
}

fn ask(client: &mut Client, command: &str, arguments: Value) -> Result<Value> {
    client
        .send(json!({ "seq": 1, "type": "request", "command": command, "arguments": arguments }))?;
    let mut response = client.receive(|it| it["type"] == "response")?;
    ensure!(response["success"] == true, "`{command}` failed: {}", response["message"]);
    Ok(response["body"].take())
}
