//! `skald.keep`: a result that is named once, and used by inputs and typed expressions.

use serde_json::{Value, json};

use super::{command, evaluate};
use crate::session::{Document, Session};

const MODEL: &str = "\
def n = 3i64
def fitted = trace (map f64.i64 (iota n))
def total (xs: [n]f64) = f64.sum xs
def pick (xs: []f64) (i: i64) = xs[i]
";

fn keep(session: &mut Session, result: &Value, name: &str) -> Value {
    command(session, "keep", json!({ "handle": result["handle"], "name": name }))
}

fn typed(session: &mut Session, file: &Document, expression: &str) -> Value {
    command(session, "evaluate", json!({ "uri": file.uri, "expression": expression }))
}

#[test]
fn a_kept_result_feeds_inputs_and_expressions_without_running_again() {
    let mut session = Session::start(&[]);
    let mut file = session.open("a.fut", MODEL);
    let fitted = evaluate(&mut session, &file, "fitted", json!({}));
    assert_eq!(fitted["notes"][0]["kind"], "trace");
    for taken in ["total", "map", "a b", "1", "let", "w.x"] {
        assert_eq!(keep(&mut session, &fitted, taken)["status"], "error", "{taken}");
    }
    assert_eq!(keep(&mut session, &fitted, "w")["text"], "kept `w`: [3]f64");

    let sum = typed(&mut session, &file, "total w");
    assert_eq!((&sum["value"], &sum["notes"]), (&json!(3.0), &Value::Null));
    let bindings = json!({ "xs": "w", "i": "i64.f64 (total w) - 1" });
    assert_eq!(evaluate(&mut session, &file, "pick", bindings)["value"], 2.0);
    assert_eq!(typed(&mut session, &file, "(\\w -> w + 1) 1")["value"], 2);
    assert_eq!(typed(&mut session, &file, "pick w 7")["failure"]["range"]["start"]["line"], 3);

    let other = session.open("b.fut", MODEL);
    assert_eq!(typed(&mut session, &other, "w")["status"], "error");

    session.edit(&mut file, "iota n", "rotate 1 (iota n)");
    let stale = typed(&mut session, &file, "w");
    assert_eq!(stale["value"], json!([0.0, 1.0, 2.0]));
    assert!(stale["inline"].as_str().unwrap().ends_with("w is stale"), "{stale}");
}

#[test]
fn apple_and_heh_keep_results_too() {
    for (name, text, made, used) in [
        ("a.apple", "{ double ← [x * 2]; double 1 }", "⟨1, 2, 3⟩", "double ((+)/ w)"),
        ("a.heh", "letrec double = \\x. x * 2 in 0", "[1, 2, 6]", "double w.[2]"),
    ] {
        let mut session = Session::start(&[]);
        let file = session.open(name, text);
        let result = typed(&mut session, &file, made);
        assert_eq!(keep(&mut session, &result, "w")["status"], "ok");
        assert_eq!(typed(&mut session, &file, used)["value"], 12, "{name}");
    }
}
