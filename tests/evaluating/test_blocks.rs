//! Futhark's test blocks, listed and run one at a time.

use super::*;

const TESTED: &str = "\
-- ==
-- entry: grid
-- input { 1 } output { [[1, 1], [1, 1]] }
-- \"off by one\" input { 2 } output { [[2, 2], [3, 2]] }
-- input { 0 } output { [[0, 0], [0, 0]] }
-- notest input { 5 }
entry grid (x: i32) = replicate 2 (replicate 2 (x * x / x))
";

#[test]
fn a_failure_gives_the_worst_element() {
    let mut session = Session::start(&[("closed.fut", TESTED)]);
    let uri = session.uri("closed.fut");
    let tests = command(&mut session, "listTests", json!({ "uri": uri }))["tests"].clone();
    assert_eq!(each(&tests, "label"), json!(["grid 1", "off by one", "grid 0", "grid 5"]));
    assert_eq!(tests[1]["range"]["start"], json!({ "line": 3, "character": 3 }));
    let run =
        |test: &Value| command(&mut session, "runTest", json!({ "uri": uri, "id": test["id"] }));
    let answers: Value = tests.as_array().unwrap().iter().map(run).collect();
    assert_eq!(each(&answers, "verdict"), json!(["passed", "failed", "failed", "skipped"]));
    let difference = json!({ "result": 0, "index": [1, 0], "expected": "3i32", "actual": "2i32", "differing": 1, "elements": 4 });
    assert_eq!(answers[1]["difference"], difference);
    assert_eq!(answers[2]["failure"]["range"]["start"]["line"], 6);
}

#[test]
fn a_block_that_cannot_be_read_is_located() {
    let mut session = Session::start(&[]);
    let file = session.open("a.fut", "def a = 1\n-- ==\n-- input { 1\ndef main (x: i32) = x");
    let answer = command(&mut session, "listTests", json!({ "uri": file.uri }));
    assert_error(&answer, "never closed");
    assert_eq!(answer["failure"]["range"], file.range("{ 1"));
}

#[test]
fn comments_and_properties_are_listed_in_order_and_run() {
    let text = "-- >>> 1 + 1\n-- 2\n\n-- ==\n-- property: p\n#[prop] entry p (x: u8) = x < 9";
    let mut session = Session::start(&[("a.fut", text)]);
    let uri = session.uri("a.fut");
    let tests = command(&mut session, "listTests", json!({ "uri": uri }))["tests"].clone();
    assert_eq!(each(&tests, "label"), json!([">>> 1 + 1", "property p"]));
    let run =
        |test: &Value| command(&mut session, "runTest", json!({ "uri": uri, "id": test["id"] }));
    let answers: Value = tests.as_array().unwrap().iter().map(run).collect();
    assert_eq!(each(&answers, "verdict"), json!(["passed", "failed"]));
}
