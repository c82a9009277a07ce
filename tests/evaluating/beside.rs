//! What stands beside the source: summaries, lenses, and commands in a `>>>` comment.

use super::*;

#[test]
fn a_summary_has_a_little_of_every_field() {
    let text = "def a = «{long = iota 100000, pair = (iota 5000, true), steps = 7i32}»";
    let answer = select(&mut Session::start(&[]), "a.fut", text, json!({}));
    let expected =
        "{long = [0, 1, 2, 3, 4, 5, …], pair = ([0, 1, 2, 3, 4, 5, …], true), steps = 7}";
    assert!(answer["inline"].as_str().unwrap().starts_with(expected), "{}", answer["inline"]);
    for field in ["summary", "text"] {
        assert!(answer[field].as_str().unwrap().ends_with("true), steps = 7}"), "{field}");
    }
}

#[test]
fn steps_count_from_zero() {
    let text = "def a = loop x = 1i32 for _i < 12 do «x * 2»";
    let answer = select(&mut Session::start(&[]), "a.fut", text, json!({}));
    assert!(answer["text"].as_str().unwrap().starts_with("0: 2\n1: 4\n"), "{answer}");
    let mut session = Session::start(&[]);
    let text = "def «»a = loop x = 1i32 for _i < 12 do let y = x * 2 in y";
    let argument = marked(&mut session, "a.fut", text);
    let notes = command(&mut session, "trace", argument)["notes"].take();
    let doubled = notes.as_array().unwrap().iter().find(|it| it["name"] == "y").unwrap();
    assert!(doubled["text"].as_str().unwrap().ends_with("\n11: 4096"), "{doubled}");
}

#[test]
fn no_line_has_two_lenses_that_read_the_same() {
    let mut session = Session::start(&[]);
    let file = session.open("a.fut", "def a = 1i32 def b = 2i32 def b = 3i32\ndef c = 4i32");
    let lenses =
        session.request("textDocument/codeLens", json!({ "textDocument": { "uri": file.uri } }));
    let titles = each(&each(&lenses, "command"), "title");
    assert_eq!(titles, json!(["Evaluate a", "Evaluate b", "Evaluate b (2)", "Evaluate"]));
}

#[test]
fn every_command_works_in_a_comment() {
    let mut session =
        Session::start(&[("library.fut", "def k = 0f64\ndef cube (x: f64) = x ** 3")]);
    let text = "import \"library\"\ndef k = 2f64\n-- >>> root 9\ndef root (x: f64) = let r = f64.sqrt x in r\n\
        -- >>> 1 + root 0\n-- >>> cube k\n-- >>> 0 / 0f64\n";
    let file = session.open("a.fut", text);
    let mut run =
        |name: &str, range: Value| execute(&mut session, params(name, &file, range, json!({})));
    let value = run("evaluate", file.cursor("1 + root"));
    assert_eq!((&value["value"], &value["range"]), (&json!(1.0), &file.range("1 + root 0")));
    assert_eq!(run("evaluate", file.range("root 0"))["value"], 0.0);
    assert_eq!(run("differentiate", file.cursor("root 9"))["value"], json!({ "x": 1.0 / 6.0 }));
    assert_eq!(run("findNaN", file.cursor("root 0"))["found"]["pass"], "backward");
    assert_eq!(run("findNaN", file.cursor("0 / 0"))["finite"], false);
    assert_eq!(run("trace", file.cursor("root 9"))["notes"][1]["inline"], "r = 3.0");
    assert_eq!(run("differentiate", file.cursor("cube k"))["value"], json!({ "x": 12.0 }));
    let everywhere =
        ["sensitivities", "checkGradient", "curve", "normalForm", "inputs", "benchmark"];
    for name in everywhere.into_iter().chain(cfg!(target_os = "linux").then_some("profile")) {
        for call in ["root 9", "cube k"] {
            let answer = run(name, file.cursor(call));
            assert_eq!(answer["status"], "ok", "{name} in {call}: {answer}");
        }
    }
}

#[test]
fn a_failed_test_leads_with_its_cause_and_its_values() {
    let mut session = Session::start(&[]);
    let file = session
        .open("a.fut", "-- ==\n-- input { [1, 2] 5i64 }\nentry main (xs: []i32) (i: i64) = xs[i]");
    let answer = command(&mut session, "runTest", json!({ "uri": file.uri, "id": "main/1" }));
    let first = answer["text"].as_str().unwrap().lines().next().unwrap();
    assert!(first.starts_with("index") && first.ends_with("(input [1, 2] 5i64)"), "{first}");
}
