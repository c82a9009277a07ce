//! What a user of live evaluation waits for, and what it costs the machine, as an LSP client sees it.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::Bench;
use super::lsp::Client;
use super::measure::{self, ms_since, print_heading, print_row, quantile};

const ROUNDS: usize = 100;
const ENDLESS: usize = 20;

/// An edit puts a new number in place of this one.
const CONSTANT: &str = "0.5";

const SMALL: &str = "\
def spread (xs: []f64) =
  let mean = f64.sum xs / f64.i64 (length xs)
  in f64.sum (map (\\x -> 0.5 * (x - mean) ** 2) xs)
def forever = loop x = 1u64 while x != 0 do x * 3
";
const SELECTED: &str = "f64.sum (map (\\x -> ";

pub fn latency(bench: &Bench) -> Result<()> {
    print_heading(&["first", "median", "95%"]);
    let mut small = Editor::open(bench, &bench.write("small.fut", SMALL)?)?;
    let selection = small.at(SELECTED, json!({}))?;
    small.time("selection, ms", "evaluate", &selection, false)?;
    small.time("  after an edit", "evaluate", &selection, true)?;

    let mut gmm = Editor::open(bench, &bench.source("programs/gmm.fut"))?;
    gmm.edited = gmm.text.find("0.5 * dot").context("gmm.fut has changed")?;
    let entry = gmm.at("grad (n", json!({ "n": "240" }))?;
    gmm.time("gmm's `grad` after an edit", "evaluate", &entry, true)?;
    let bindings = json!({ "points": "matrix 1 1 240 16", "m": "start 10 16" });
    let mut objective = gmm.at("objective [n]", bindings)?;
    objective["with"] = json!(["m"]);
    gmm.time("  Differentiate", "differentiate", &objective, true)
}

/// Hover while every worker is busy and more evaluations wait, and then their cancellation.
pub fn load(bench: &Bench) -> Result<()> {
    let mut editor = Editor::open(bench, &bench.write("small.fut", SMALL)?)?;
    let endless =
        json!({ "command": "skald.evaluate", "arguments": [editor.at("forever", json!({}))?] });
    let idle = editor.hovers()?;
    let start = |_| editor.client.start_request("workspace/executeCommand", endless.clone());
    let pending: Vec<u64> = (0..ENDLESS).map(start).collect::<Result<_>>()?;
    std::thread::sleep(Duration::from_millis(500));
    let (busy, running) = (editor.hovers()?, Processes::of(&editor.client)?.running);
    let mut cancels = Vec::new();
    for id in pending {
        let start = Instant::now();
        editor.client.notify("$/cancelRequest", json!({ "id": id }))?;
        let response = editor.client.response(id)?;
        ensure!(response["error"]["code"] == -32800, "it wasn't cancelled: {response}");
        cancels.push(ms_since(start));
        // The next is under way by now.
        std::thread::sleep(Duration::from_millis(100));
    }
    print_heading(&["median", "95%", "worst"]);
    for (label, times) in
        [("hover, ms", idle), ("  with 20 pending", busy), ("cancel, ms", cancels)]
    {
        print_row(label, &[0.5, 0.95, 1.0].map(|share| quantile(&times, share)));
    }
    println!(
        "{running} workers ran; {} did 100 ms after the last cancel",
        Processes::of(&editor.client)?.running
    );
    Ok(())
}

/// Each evaluation follows an edit, and has an input that none before it had.
pub fn memory(bench: &Bench) -> Result<()> {
    let mut editor = Editor::open(bench, &bench.write("small.fut", SMALL)?)?;
    let mut sizes = Vec::new();
    for round in 1..=10_000 {
        editor.edit()?;
        let selection = editor.at(SELECTED, json!({ "xs": format!("[1, 2, {round}]") }))?;
        editor.run("evaluate", &selection)?;
        if round % 25 == 0 {
            sizes.push(Processes::of(&editor.client)?.resident_mib);
        }
    }
    // Memory rises and falls as a worker renews its database, so each figure is the most in 400 rounds.
    let [early, late] = [40, 400].map(|end| quantile(&sizes[end - 16..end], 1.0));
    print_heading(&["1,000", "10,000", "ratio"]);
    print_row("resident, MiB", &[early, late, late / early]);
    Ok(())
}

/// A round should cost what its kernel does, and memory should stay level.
pub fn large_data(bench: &Bench) -> Result<()> {
    const LENGTH: usize = 50_000_000;
    let mut data = [b"b\x02\x01 f64".as_slice(), &(LENGTH as u64).to_le_bytes()].concat();
    data.extend((0..LENGTH).flat_map(|at| (at as f64).to_le_bytes()));
    bench.sh.write_file(bench.scratch("xs.data"), data)?;
    let source = bench.write("total.fut", "def total (xs: []f64) = f64.sum xs + 0.5 -- Edited.")?;
    let mut editor = Editor::open(bench, &source)?;
    let selection = editor.at("total", json!({ "xs": { "file": "xs.data" } }))?;
    let (mut times, mut sizes) = (Vec::new(), Vec::new());
    for _ in 0..50 {
        editor.edit()?;
        times.push(editor.run("evaluate", &selection)?);
        sizes.push(Processes::of(&editor.client)?.resident_mib);
    }
    let params = json!({ "command": "skald.benchmark", "arguments": [selection] });
    let timing = editor.client.request("workspace/executeCommand", params)?;
    let kernel = timing["median"].as_f64().with_context(|| timing.to_string())?;
    print_heading(&["first", "later", "kernel", "ratio"]);
    let later = quantile(&times[1..], 0.5);
    print_row("a round, ms", &[times[0], later, kernel, later / kernel]);
    print_heading(&["round 2", "round 50", "ratio"]);
    print_row("resident, MiB", &[sizes[1], sizes[49], sizes[49] / sizes[1]]);
    Ok(())
}

/// What the inspector asks at each turn of the wheel, from the whole matrix down to one element.
/// The peer is the first picture, which reads every element.
pub fn zoom(bench: &Bench) -> Result<()> {
    const SIDE: u64 = 10_000;
    let text =
        format!("def field = tabulate_2d {SIDE} {SIDE} (\\i j -> f64.i64 (i * j % 1009) / 7)");
    let mut editor = Editor::open(bench, &bench.write("field.fut", &text)?)?;
    let params =
        json!({ "command": "skald.evaluate", "arguments": [editor.at("field", json!({}))?] });
    let handle = editor.client.request("workspace/executeCommand", params)?["handle"].take();
    let mut times = Vec::new();
    for count in std::iter::successors(Some(SIDE), |&count| (count > 1).then(|| count * 4 / 5)) {
        let start = (SIDE - count) / 3;
        let view = json!({ "handle": handle, "start": [start, start], "count": [count, count], "packed": true });
        times.push(editor.run("image", &view)?);
    }
    let worst = quantile(&times[1..], 1.0);
    print_heading(&["first", "median", "worst", "ratio"]);
    print_row("a picture, ms", &[times[0], quantile(&times[1..], 0.5), worst, worst / times[0]]);
    Ok(())
}

/// A server with one open file, all of it ASCII.
struct Editor {
    client: Client,
    uri: String,
    text: String,
    version: usize,
    /// Where the number that edits replace starts.
    edited: usize,
}

/// The server and its children.
pub struct Processes {
    pub resident_mib: f64,
    /// Children that haven't ended.
    running: usize,
}

impl Editor {
    fn open(bench: &Bench, path: &Path) -> Result<Editor> {
        let text = bench.sh.read_file(path)?;
        let mut client = Client::start(bench.skald().arg("lsp"), json!({ "capabilities": {} }))?;
        let (uri, edited) = (client.open(path, &text)?, text.find(CONSTANT).unwrap_or_default());
        Ok(Editor { client, uri, text, version: 1, edited })
    }

    fn position(&self, offset: usize) -> Value {
        let before = &self.text[..offset];
        let column = offset - before.rfind('\n').map_or(0, |end| end + 1);
        json!({ "line": before.matches('\n').count(), "character": column })
    }

    /// A command's argument for the first `needle`, which grows to a whole expression or definition.
    fn at(&self, needle: &str, bindings: Value) -> Result<Value> {
        let start = self.text.find(needle).with_context(|| format!("there is no `{needle}`"))?;
        let range =
            json!({ "start": self.position(start), "end": self.position(start + needle.len()) });
        Ok(json!({ "uri": self.uri, "range": range, "bindings": bindings }))
    }

    fn edit(&mut self) -> Result<()> {
        self.version += 1;
        let length = self.text[self.edited..].find(' ').unwrap_or_default();
        let (old, new) =
            (self.edited..self.edited + length, format!("{CONSTANT}{:05}", self.version));
        let range = json!({ "start": self.position(old.start), "end": self.position(old.end) });
        self.text.replace_range(old, &new);
        let document = json!({ "uri": self.uri, "version": self.version });
        let changes = json!([{ "range": range, "text": new }]);
        self.client.notify(
            "textDocument/didChange",
            json!({ "textDocument": document, "contentChanges": changes }),
        )
    }

    /// Gives the milliseconds from request to reply.
    fn run(&mut self, command: &str, argument: &Value) -> Result<f64> {
        let params = json!({ "command": format!("skald.{command}"), "arguments": [argument] });
        let start = Instant::now();
        let answer = self.client.request("workspace/executeCommand", params)?;
        let taken = ms_since(start);
        ensure!(answer["status"] == "ok", "{}", answer["text"]);
        self.client.forget();
        Ok(taken)
    }

    fn time(&mut self, label: &str, command: &str, argument: &Value, edits: bool) -> Result<()> {
        let mut times = Vec::new();
        for _ in 0..=ROUNDS {
            if edits {
                self.edit()?;
            }
            times.push(self.run(command, argument)?);
        }
        print_row(label, &[times[0], quantile(&times[1..], 0.5), quantile(&times[1..], 0.95)]);
        Ok(())
    }

    fn hovers(&mut self) -> Result<Vec<f64>> {
        let position = self.at("mean)", Value::Null)?["range"]["start"].take();
        let params = json!({ "textDocument": { "uri": self.uri }, "position": position });
        let mut times = Vec::new();
        for _ in 0..=ROUNDS {
            let start = Instant::now();
            let hover = self.client.request("textDocument/hover", params.clone())?;
            times.push(ms_since(start));
            ensure!(!hover.is_null(), "there is no hover");
            std::thread::sleep(Duration::from_millis(5));
        }
        Ok(times.split_off(1))
    }
}

impl Processes {
    pub fn of(client: &Client) -> Result<Processes> {
        let listed =
            measure::run(Command::new("ps").args(["-A", "-o", "pid=,ppid=,rss=,stat="]), "")?;
        let (server, mut found) =
            (client.process().to_string(), Processes { resident_mib: 0.0, running: 0 });
        for line in listed.output.lines() {
            if let [id, parent, resident, state] = line.split_whitespace().collect::<Vec<_>>()[..]
                && [id, parent].contains(&server.as_str())
            {
                found.resident_mib += resident.parse::<f64>()? / 1024.0;
                found.running += usize::from(parent == server && !state.starts_with('Z'));
            }
        }
        Ok(found)
    }
}
