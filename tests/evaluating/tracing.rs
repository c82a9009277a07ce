//! Traces of a call, and the program's own, in an editor and on the command line.

use super::*;
use crate::project::Project;

const MEAN: &str = "\
-- >>> mean [1, 2, 6]
def mean (xs: []f64) =
  let (total, count) = (f64.sum xs, length xs)
  let squares = map (\\x -> let d = x - 1 in d * d) xs
  in «»total / f64.i64 count
";

fn lines(answer: &Value) -> Vec<String> {
    let line = |note: &Value| {
        format!("{} {}", note["location"]["range"]["end"]["line"], note["inline"].as_str().unwrap())
    };
    answer["notes"].as_array().unwrap_or_else(|| panic!("{answer}")).iter().map(line).collect()
}

fn trace(name: &str, text: &str, bindings: Value) -> Value {
    let mut session = Session::start(&[]);
    let mut argument = marked(&mut session, name, text);
    argument["bindings"] = bindings;
    command(&mut session, "trace", argument)
}

#[test]
fn a_trace_has_a_note_for_each_parameter_and_let() {
    let expected = [
        "1 xs = [1.0, 2.0, 6.0] : [3]f64",
        "2 total = 9.0",
        "2 count = 3",
        "3 squares = [0.0, 1.0, 25.0] : [3]f64",
        "3 d = 0.0; 1.0; 5.0",
        "4 = 3.0",
    ];
    assert_eq!(lines(&trace("a.fut", MEAN, json!({}))), expected);
    let apple = "λv.\n{ total ← «»(+)/v\n; half ⟜ total%2\n; half+1\n}";
    let expected = ["0 v = Vec 2 [1.0, 2.0]", "1 total = 3.0", "2 half = 1.5", "4 = 2.5"];
    assert_eq!(lines(&trace("a.🍎", apple, json!({ "v": "⟨1,2⟩" }))), expected);
}

#[test]
fn a_trace_keeps_what_came_before_a_failure() {
    let text = "def «»f (i: i64) =\n  let j = i + 1\n  let x = [1i32][j]\n  in x";
    let answer = trace("a.fut", text, json!({ "i": "0" }));
    assert_error(&answer, "out of bounds");
    assert_eq!(lines(&answer), ["0 i = 0", "1 j = 1", "2 x: failed"]);
}

const TRACING: &str = "\
def double (x: i32) = 2 * trace x
entry «»main =
  #[trace(total)] i32.sum (map double [1, 2])
";

#[test]
fn the_programs_own_traces_show_beside_their_lines() {
    let answer = select(&mut Session::start(&[]), "a.fut", TRACING, json!({}));
    assert_eq!(lines(&answer), ["0 trace = 1; 2", "2 total = 6"]);
}

#[test]
fn the_programs_own_traces_go_to_standard_error() {
    let project = Project::new(&[("a.fut", &TRACING.replace(['«', '»'], ""))]);
    for arguments in [["run", "a.fut"].as_slice(), &["eval", "-f", "a.fut", "main"]] {
        let outcome = project.run(arguments);
        assert_eq!(outcome.stderr, "a.fut:1: trace: 1\na.fut:1: trace: 2\na.fut:3: total: 6\n");
        assert!(outcome.stdout.starts_with('6'));
    }
}

#[test]
fn annotate_prints_a_trace() {
    let text = MEAN.replace(['«', '»'], "") + "def twice (k: i8) = k + k\n-- >>> [1][2]\n";
    let outcome = Project::new(&[("a.fut", &text)]).run(&["annotate", "a.fut"]);
    for expected in [
        "-- total = 9.0, count = 3",
        "-- = 3.0 (inputs from the comment)",
        " (generated inputs)",
        "-- ✗ index [2]",
    ] {
        assert!(outcome.printed().contains(expected), "{expected} is not in:\n{}", outcome.stdout);
    }
}
