//! `skald repl`, through a pipe and through a terminal.

#[cfg(unix)]
mod terminal;

use std::io::{BufRead, BufReader, Write};

use serde_json::{Value, json};

use crate::project::Project;

/// Each entry, with its line of JSON: the value, `[names]`, or a part of the error after a `!`.
#[track_caller]
fn check(project: &Project, arguments: &[&str], entries: &[(&str, &str)]) {
    let input: String = entries.iter().map(|(entry, _)| format!("{entry}\n")).collect();
    let run = project.run_with_input(&[&["repl", "--json"], arguments].concat(), input.as_bytes());
    assert_eq!(run.stdout.lines().count(), entries.len(), "{run:#?}");
    for (line, (entry, expected)) in run.stdout.lines().zip(entries) {
        let line: Value = serde_json::from_str(line).unwrap();
        let holds = match (expected.strip_prefix('!'), &line["defined"]) {
            (Some(part), _) => line["error"].as_str().is_some_and(|it| it.contains(part)),
            (None, Value::Array(names)) => names.iter().eq(expected.split_whitespace()),
            (None, _) => {
                ["value", "text", "type"].iter().find_map(|key| line.get(key)).is_some_and(|it| {
                    it == expected || serde_json::from_str(expected).is_ok_and(|v: Value| v == *it)
                })
            }
        };
        assert!(holds, "{entry}\nexpected {expected}\nfound {line}");
    }
    let has_error = entries.iter().any(|(_, expected)| expected.starts_with('!'));
    assert_eq!(run.status, i32::from(has_error));
}

const MODEL: &str = "\
import \"lib/hidden\"
def n = 3i64
def total (xs: [n]f64) = f64.sum xs
def scaled (k: f64) = map (\\i -> k * f64.i64 i) (iota n)
";

const HIDDEN: &str = "\
module counter: { type t val start: t val next: t -> t val count: t -> i32 } =
  { type t = i32 def start = 0i32 def next = (+ 1i32) def count (c: t) = c }
";

#[test]
fn futhark_keeps_values_with_their_sizes_and_abstract_types() {
    let project = Project::new(&[("model.fut", MODEL), ("lib/hidden.fut", HIDDEN)]);
    let entries = [
        ("let xs = scaled 2", "xs"),
        ("total xs", "6.0"),
        ("it + 1", "7.0"),
        ("let c = counter.next counter.start", "c"),
        ("counter.count (counter.next c)", "2"),
        ("c + 1", "!counter.t"),
        ("let (big, {k}) = (filter (> 1) xs, {k = #some 2 : #some i32 | #none})", "big k"),
        ("(map2 (+) big [1, 1], k)", r##"[[3.0, 5.0], {"#some": [2]}]"##),
        ("def shifted (by: f64) =\n  map (+ by) xs", "shifted"),
        ("let twice = \\v -> map (* 2) (shifted v)", "twice"),
        ("let xs = 0", "xs"),
        ("(xs, twice 1)", "[0, [2.0, 6.0, 10.0]]"),
        ("let (f, xs) = ((+ xs), xs + 5)", "f xs"),
        ("let f = f >-> f", "f"),
        ("f xs", "5"),
        ("module m = {\n  type t = i32\n  def one: t = 1\n}", "m"),
        (":mtype m", "{\n  type t = i32\n  val one: i32\n}"),
        (":type scaled 1", "scaled 1: [n]f64"),
        (":grad (\\k -> total (scaled k) * big[0]) 1", "6.0"),
        (":string \"häst\"", "häst"),
        ("def bad = 1 + true", "!<entry 21>:1:"),
        ("bad", "!unknown name"),
        ("big[7]", "!<entry 23>:1:1"),
        ("total (scaled 1 :> [n]f64) + f64.i32 xs", "8.0"),
    ];
    check(&project, &["model.fut"], &entries);
}

#[test]
fn apple_keeps_values_and_functions() {
    let project = Project::new(&[("a.apple", "{ double ← [x * 2]; λv. (+)/ v }")]);
    let entries = [
        ("xs ← ⟨1.0, 2.0, 3.0⟩", "xs"),
        ("program (double'xs)", "12.0"),
        ("shift ← λk. (+k)'xs", "shift"),
        ("xs ← (#t, 2)", "xs"),
        ("shift 1", "[2.0, 3.0, 4.0]"),
        ("(xs->2, (+)/ it)", "[2, 9.0]"),
        ("r ← 𝔯 0 1 :: float", "r"),
        ("r - r + (r - (λq. q) r)", "0.0"),
        ("z ← nope", "!<entry 9>:1:5"),
        ("n ← 3;", "n"),
        (":type n + xs->2", "n + xs->2: int"),
        (":grad (λa. a * ((+)/ (shift a))) 1", "12.0"),
    ];
    check(&project, &["a.apple"], &entries);
}

#[test]
fn heh_keeps_infinite_arrays_as_their_text() {
    let project = Project::new(&[("a.heh", "letrec square = \\n. n * n in square 2")]);
    let entries = [
        ("letrec xs = [1, 2, 3]", "xs"),
        ("letrec all = imap [ω] {_(i): square i.[0] + xs.[2]", "all"),
        ("letrec xs = 0", "xs"),
        ("all.[10] + xs", "103"),
        ("letrec fact = \\n. if n = 0 then 1 else n * fact (n - 1)", "fact"),
        ("fact (it - 100)", "6"),
        ("|all|", r#"["ω"]"#),
        ("it.[0] + 1", "ω+1"),
        ("letrec y = 1 / 0", "!<entry 9>:1:12"),
    ];
    check(&project, &["a.heh"], &entries);
}

#[test]
fn data_comes_in_by_its_path_and_is_saved_by_its_ending() {
    let project = Project::new(&[("my.csv", "Time,Dose\n1,10\n2,30\n"), ("m.txt", "1 2 3\n")]);
    let entries = [
        ("let k = 2f64", "k"),
        ("let t = @my.csv", "t"),
        ("map2 (\\a b -> k * a + b) t.time @my.csv.dose", "[12.0, 34.0]"),
        (":save \"out put.csv\" {sum = it}", "saved out put.csv"),
        ("@\"out put.csv\"", r#"{"sum": [12.0, 34.0]}"#),
        (":type @m.txt", "@m.txt: [3]f64"),
        (":grad (map (* k) >-> f64.sum) @m.txt", "[2.0, 2.0, 2.0]"),
        (":save out.npy", "saved out.npy"),
        (":save out.doc 1", "!ends in none of"),
        ("let u = @none.csv", "!<entry 10>:1:9"),
        ("def f x = x + @m.txt", "!kept as code"),
    ];
    check(&project, &[], &entries);
    check(&project, &["--lang", "apple"], &[("k ← 2.0", "k"), ("k * ((+)/ @m.txt)", "12.0")]);
    check(&project, &["--lang", "heh"], &[("letrec k = 2", "k"), ("k * (@m.txt).[2]", "6")]);
}

#[test]
fn a_large_value_is_cut_for_people_and_whole_in_json() {
    let (project, input) =
        (Project::new(&[]), b"\xef\xbb\xbf-- why\r\nlet xs = iota 20000\r\n{xs}");
    let printed = project.run_with_input(&["repl"], input);
    assert_eq!(printed.printed(), "{xs = [0, 1, 2, …, 19997, 19998, 19999]}\n: {xs: [20000]i64}");
    let whole = project.run_with_input(&["repl", "--json"], input);
    let last: Value = serde_json::from_str(whole.printed().lines().last().unwrap()).unwrap();
    assert_eq!(last["value"]["xs"][19999], 19999);
}

#[test]
fn values_stay_when_the_file_changes_and_those_that_it_made_are_stale() {
    let project = Project::new(&[("model.fut", MODEL), ("lib/hidden.fut", HIDDEN)]);
    let mut child = project.command().args(["repl", "--json", "model.fut"]).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    // An entry ends where the next starts, so each is followed by one that is harmless.
    let mut ask = |entry: &str| -> Value {
        writeln!(input, "{entry}\n:help").unwrap();
        let all = lines.by_ref().map(|line| serde_json::from_str(&line.unwrap()).unwrap());
        all.into_iter().find(|line: &Value| line.get("text").is_none()).unwrap()
    };
    let stale = |listed: Value| -> Value {
        let values = listed["values"].as_array().unwrap().iter();
        values.filter(|it| it["stale"] == true).map(|it| it["name"].clone()).collect()
    };
    for entry in
        ["let xs = scaled 2", "let first = xs[1]", "let c = counter.start", "(+ 1)", "it 2"]
    {
        ask(entry);
    }
    project.write("model.fut", format!("-- A comment.\n{MODEL}def more = 1"));
    assert_eq!(stale(ask(":values")), json!([]));

    project.write("model.fut", MODEL.replace("k * ", "k + "));
    assert_eq!(stale(ask(":values")), json!(["xs", "first"]));
    assert_eq!(ask("(total xs, total (scaled 2))")["value"], json!([6.0, 9.0]));
    ask("0");

    ask("def half (x: f64) = x / 2");
    ask("let small = half 1");
    ask("def half (x: f64) = x * 0.5");
    assert_eq!(stale(ask(":values")), json!(["xs", "first", "small"]));

    project.write("model.fut", "def n = 5i64");
    assert_eq!(ask("(map2 (+) xs [1, 1, 1], c)")["value"], json!([[1.0, 3.0, 5.0], 0]));
    drop(input);
    assert!(child.wait().unwrap().success());
}
