//! What an editor waits for in a long Futhark file, and the server's memory after many edits.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::lsp::Client;
use super::measure::{self, ms_since, print_heading, print_row, quantile};
use super::{Bench, peer};

/// `#` stands for the block's number, and `@` for that of an earlier one.
const BLOCK: &str = "
type cell# = {heat: f64, load: f64}

module type gauge# = {
  type t
  val read [n] : [n]t -> t
}

module peak# (R: real) : gauge# with t = R.t = {
  type t = R.t
  def read [n] (xs: [n]t) = R.maximum (map R.abs xs)
}

module meter# = peak# f64

-- | One step of diffusion, scaled by the largest value.
def step# [n] (xs: [n]f64) : [n]f64 =
  let cells: [n]cell# = map2 (\\heat load -> {heat, load}) xs (step@ xs)
  let top = meter#.read xs + 1
  let (ys, _) =
    loop (ys, k) = (map (.heat) cells, 0i32) while k < 3 do
      (map3 (\\a b c -> (a + b + c) / top) (rotate (-1) ys) ys (rotate 1 ys), k + 1)
  in ys |> map2 (\\c y -> y * c.load) cells
";
const EDITED: &str = "  let top = ";
const EDITS: usize = 200;

pub fn run(bench: &Bench) -> Result<()> {
    print_heading(&["ms", "futhark", "ratio"]);
    for lines in [2_000, 20_000] {
        let text = program(lines);
        let path = bench.write("long.fut", &text)?;
        let reference =
            peer("FUTHARK", "futhark").map(|it| reference(bench, &it, &text)).transpose()?;
        let [first, again] = reference.unwrap_or([f64::NAN; 2]);
        let row = |what: &str, ours: f64, theirs: f64| {
            print_row(&format!("{lines}: {what}"), &[ours, theirs, theirs / ours]);
        };

        let start = Instant::now();
        let mut editor = Editor::open(bench, &path, &text)?;
        row("first check", ms_since(start), first);
        let edits = editor.time(|editor| editor.edit())?;
        row("edit, median", quantile(&edits, 0.5), again);
        row("edit, 95%", quantile(&edits, 0.95), again);
        for method in ["hover", "completion"] {
            row(method, quantile(&editor.time(|it| it.ask(method))?, 0.5), f64::NAN);
        }
        print_row(&format!("{lines}: peak MiB"), &[editor.client.finish()?]);
    }
    memory(bench)
}

fn memory(bench: &Bench) -> Result<()> {
    let text = program(2_000);
    let path = bench.write("long.fut", &text)?;
    for count in [1_000, 10_000] {
        let mut editor = Editor::open(bench, &path, &text)?;
        (0..count).try_for_each(|_| editor.edit().and_then(|()| editor.ask("hover")))?;
        print_row(&format!("peak MiB, {count} edits"), &[editor.client.finish()?]);
    }
    Ok(())
}

fn program(lines: usize) -> String {
    let blocks = (1..=lines / BLOCK.lines().count()).map(|number| {
        BLOCK.replace('#', &number.to_string()).replace('@', &(number / 2).to_string())
    });
    format!("def step0 [n] (xs: [n]f64) = xs\n{}", blocks.collect::<String>())
}

/// The times of the reference's first check and of a later one. Its server checks a file as its
/// `repl` loads one, and not every build has the server.
fn reference(bench: &Bench, futhark: &Path, text: &str) -> Result<[f64; 2]> {
    const RELOADS: usize = 3;
    // It would not check the same file twice.
    let load = |copy| {
        let file = bench.write(&format!("copy{copy}.fut"), text)?;
        Ok(format!(":load {}\n", file.display()))
    };
    let loads: Vec<String> = (0..=RELOADS).map(load).collect::<Result<_>>()?;
    let time = |input: &str| measure::run(Command::new(futhark).arg("repl"), input);
    let first = time(&loads[0])?.ms;
    Ok([first, (time(&loads.concat())?.ms - first) / RELOADS as f64])
}

/// A session in which one line in the middle of the file is broken and mended by turns.
struct Editor {
    client: Client,
    uri: String,
    line: usize,
    version: usize,
}

impl Editor {
    fn open(bench: &Bench, path: &Path, text: &str) -> Result<Self> {
        let mut client = Client::start(bench.skald().arg("lsp"), json!({ "capabilities": {} }))?;
        let uri = client.open(path, text)?;
        let middle = text.lines().count() / 2;
        let line =
            middle + text.lines().skip(middle).take_while(|it| !it.starts_with(EDITED)).count();
        let mut editor = Self { client, uri, line, version: 1 };
        editor.await_errors(0)?;
        Ok(editor)
    }

    /// The text never repeats, so no cache of whole files could help.
    fn edit(&mut self) -> Result<()> {
        self.version += 1;
        let (version, errors) = (self.version, 1 - self.version % 2);
        let text = format!(
            "f64.sum xs + {}",
            if errors == 1 { format!("top{version}") } else { version.to_string() }
        );
        let range = json!({ "start": self.at(EDITED.len()), "end": self.at(1000) });
        let params = json!({
            "textDocument": { "uri": self.uri, "version": version },
            "contentChanges": [{ "range": range, "text": text }],
        });
        self.client.notify("textDocument/didChange", params)?;
        self.await_errors(errors)
    }

    /// Asks about the `xs` that each edit writes.
    fn ask(&mut self, method: &str) -> Result<()> {
        let position = self.at(EDITED.len() + "f64.sum x".len());
        let params = json!({ "textDocument": { "uri": self.uri }, "position": position });
        let answer = self.client.request(&format!("textDocument/{method}"), params)?;
        ensure!(answer.to_string().contains("xs"), "`{method}` gave {answer}");
        Ok(())
    }

    /// Each try follows an edit, as it does while someone types.
    fn time(&mut self, action: impl Fn(&mut Self) -> Result<()>) -> Result<Vec<f64>> {
        let once = |_| {
            self.edit()?;
            self.edit()?;
            let start = Instant::now();
            action(self).map(|()| ms_since(start))
        };
        (0..EDITS).map(once).collect()
    }

    fn await_errors(&mut self, count: usize) -> Result<()> {
        let version = self.version;
        let report = self.client.receive(|it| it["params"]["version"] == version)?;
        let all = report["params"]["diagnostics"].as_array().into_iter().flatten();
        let errors = all.filter(|it| it["severity"] == 1).count();
        ensure!(errors == count, "expected {count} errors, but got {report}");
        Ok(())
    }

    fn at(&self, column: usize) -> Value {
        json!({ "line": self.line, "character": column })
    }
}
