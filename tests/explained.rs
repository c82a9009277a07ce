//! Runs the programs of `docs/errors.md` that fail only when evaluated. The tests of `analysis`
//! check the others.

#[path = "../analysis/tests/prose/repeats.rs"]
mod repeats;

use serde_json::{Value, json};

use crate::session::Session;

const PAGE: &str = include_str!("../docs/errors.md");

/// The four parts of "-- ACTION `NAME` with BINDINGS gives OUTCOME".
fn instruction(line: &str) -> Option<[&str; 4]> {
    let (action, rest) = line.strip_prefix("-- ")?.split_once(" `")?;
    let (name, rest) = rest.split_once("` with ")?;
    let (bindings, outcome) = rest.split_once(" gives ")?;
    Some([action, name, bindings, outcome])
}

#[test]
fn the_explained_failures_fail_and_their_mended_programs_run() {
    let mut session = Session::start(&[]);
    let programs = PAGE.split("```futhark\n").skip(1).filter_map(|rest| rest.split("```").next());
    let runs = programs.filter_map(|text| Some((text, text.lines().find_map(instruction)?)));
    let runs: Vec<_> = runs.collect();
    assert!(!runs.is_empty());
    for (index, (text, [action, name, bindings, outcome])) in runs.into_iter().enumerate() {
        let file = session.open(&format!("{index}.fut"), &repeats::expand(text));
        let bindings: Value = serde_json::from_str(bindings).unwrap();
        let argument = json!({ "uri": file.uri, "range": file.cursor(name), "bindings": bindings });
        let params = json!({ "command": format!("skald.{action}"), "arguments": [argument] });
        let answer = session.request("workspace/executeCommand", params);
        let holds = match outcome {
            "a value" => answer["status"] == "ok" && answer["notes"].is_null(),
            code => answer.to_string().contains(&format!("[{code}]")),
        };
        assert!(holds, "{text}{answer}");
    }
}
