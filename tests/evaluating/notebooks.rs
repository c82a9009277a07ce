//! `skald/notebook`: cells that run, and what is known of them before they do.

use serde_json::{Value, json};

use super::each;
use crate::session::Session;

const TABLE: (&str, &str) = ("doses.csv", "Dose (mg),Effect\n1,0.5\n2,1.5\n4,2.5\n");

fn task(session: &Session, task: &str, mut fields: Value) -> Value {
    (fields["uri"], fields["task"]) = (json!(session.uri("a.ipynb")), json!(task));
    fields
}

fn ask(session: &mut Session, name: &str, fields: Value) -> Value {
    session.request("skald/notebook", task(session, name, fields))
}

fn cell(language: &str, text: &str) -> Value {
    json!({ "language": language, "label": "<cell 1>", "text": text })
}

/// The cursor is at the `‸` in the cells, if there is one.
fn analyze(session: &mut Session, language: &str, kind: &str, cells: &[&str]) -> Value {
    let mut question = json!({ "kind": kind });
    for (number, text) in cells.iter().enumerate() {
        let Some((before, _)) = text.split_once('‸') else { continue };
        let column = before.rsplit('\n').next().unwrap().encode_utf16().count();
        question["cell"] = json!(number);
        question["position"] = json!({ "line": before.matches('\n').count(), "character": column });
    }
    let cells: Vec<String> = cells.iter().map(|text| text.replace('‸', "")).collect();
    ask(session, "analyze", json!({ "language": language, "cells": cells, "question": question }))
}

#[test]
fn an_interrupt_keeps_the_values_and_a_restart_forgets_them() {
    let mut session = Session::start(&[TABLE]);
    let text = "let t = @doses.csv\n(1, t.effect)\nt.effect[1]\nt.effect[9]\nlet never = 1";
    let outcomes = ask(&mut session, "run", cell("futhark", text));
    assert_eq!(each(&each(&outcomes, "answer"), "status"), json!(["ok", "ok", "ok", "error"]));
    assert_eq!([&outcomes[1]["hasArray"], &outcomes[2]["hasArray"]], [true, false]);

    let endless = "loop x = 1u64 while x != 0 do if x < 1 << 40 then trace x * 3 else x * 3";
    let id =
        session.send_request("skald/notebook", task(&session, "run", cell("futhark", endless)));
    session.receive(|it| it["method"] == "skald/notebookProgress");
    ask(&mut session, "interrupt", json!({}));
    let stopped = session.response(id)["result"][0].take();
    assert_eq!([&stopped["answer"]["text"], &stopped["traces"][0]], ["interrupted", "trace: 1"]);

    assert_eq!(each(&ask(&mut session, "values", json!({})), "name"), json!(["t", "it"]));
    let sum = ask(&mut session, "run", cell("futhark", "f64.sum t.dose_mg"));
    assert_eq!(sum[0]["answer"]["value"], 7.0);
    ask(&mut session, "restart", json!({}));
    assert_eq!(ask(&mut session, "run", cell("futhark", "t"))[0]["answer"]["status"], "error");
}

#[test]
fn a_cell_knows_the_names_and_the_data_above_it() {
    let mut session = Session::start(&[TABLE, ("lib.fut", "def half (x: f64) = x / 2")]);
    let first = "import \"lib\"\nlet doses = @doses.csv.dose_mg\nlet t = @doses.csv";
    let mut find = |kind, last| analyze(&mut session, "futhark", kind, &[first, last]);
    let hover = |found: Value| found["markdown"].as_str().unwrap().to_owned();
    assert!(hover(find("hover", "let hal‸ves = map half doses")).contains("[3]f64"));
    assert!(hover(find("hover", "@dos‸es.csv")).contains("effect: [3]f64"));
    for (kind, text, label) in [
        ("completion", "map half dos‸", "doses"),
        ("suggestion", "t.‸", "dose_mg"),
        ("suggestion", "1 + @do‸", "doses.csv"),
        ("suggestion", "@doses.csv.e‸", "effect"),
    ] {
        assert_eq!(find(kind, text)["items"][0]["label"], label, "{text}");
    }
    assert_eq!(find("suggestion", "1 /‸"), Value::Null);
    assert!(find("signature", "half ‸")["label"].as_str().unwrap().contains("(x: f64)"));
    let binder = find("definition", "do‸ses");
    assert_eq!([&binder["cell"], &binder["range"]["start"]["line"]], [0, 1]);
    assert!(find("definition", "ha‸lf 1")["uri"].as_str().unwrap().ends_with("/lib.fut"));
    assert_eq!(each(&find("references", "zip do‸ses doses"), "cell"), json!([0, 1, 1]));
    let errors = find("diagnostics", "let fine = half doses[0]\nhalf doses");
    assert_eq!(each(&each(&errors, "place"), "cell"), json!([1]), "{errors}");
}

#[test]
fn each_language_has_the_shapes_of_data_that_it_has_read() {
    for (language, binding, shown) in [
        ("futhark", "let xs = filter (> 1.0) @doses.csv.dose_mg", "[2]f64"),
        ("apple", "xs ← (> 1.0) § @doses.csv.dose_mg", "Vec 2 float"),
        ("heh", "letrec xs = filter (\\x. x > 1) @doses.csv.dose_mg", "[2]"),
    ] {
        let mut session = Session::start(&[TABLE]);
        let outcomes = ask(&mut session, "run", cell(language, binding));
        assert_eq!(outcomes[0]["defined"], json!(["xs"]), "{outcomes}");
        let hover = analyze(&mut session, language, "hover", &[binding, "x‸s"]);
        assert!(hover["markdown"].as_str().is_some_and(|it| it.contains(shown)), "{hover}");
        assert_eq!(analyze(&mut session, language, "diagnostics", &[binding, "xs"]), json!([]));
    }
}
