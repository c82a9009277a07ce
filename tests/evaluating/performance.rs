//! `skald.normalForm` and `skald.benchmark`.

use serde_json::{Value, json};

use super::{assert_error, command, marked};
use crate::session::Session;

fn ask(name: &str, file: &str, text: &str, more: Value) -> Value {
    let mut session = Session::start(&[]);
    let mut argument = marked(&mut session, file, text);
    argument.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    command(&mut session, name, argument)
}

/// For each loop: its operation, the line of its source, and the remark.
fn loops(answer: &Value) -> Vec<String> {
    let lines: Vec<&str> = answer["text"].as_str().unwrap().lines().collect();
    let loops = answer["loops"].as_array().unwrap_or_else(|| panic!("{answer}"));
    let describe = |remark: &Value| {
        let line = lines[remark["line"].as_u64().unwrap() as usize];
        let operation = line.rsplit(" = ").next().unwrap().split_whitespace().next().unwrap();
        let source = &remark["location"]["range"]["start"]["line"];
        format!("{operation} at {source}: {}", remark["text"].as_str().unwrap())
    };
    loops.iter().map(describe).collect()
}

#[test]
fn the_normal_form_says_what_became_of_each_loop() {
    let text = "def «f» (xs: []f64) (is: []i64) =
  let ys = map f64.exp (map (* 2) xs)
  let sums = scan (+) 0 (map (\\i -> ys[i]) is)
  in f64.sum (map f64.tan sums)";
    let bindings = json!({ "xs": "replicate 100000 1", "is": "iota 200000" });
    let answer = ask("normalForm", "a.fut", text, json!({ "bindings": bindings }));
    expect_test::expect![[r#"
        build at 1: fused from 2 operations; not fused with its users: an element may be read more than once; vectorised, 32 at a time; `exp` in wide blocks; threaded when large
        scan at 2: fused from 2 operations; not vectorised: it takes its elements in order, and they are little work; threaded when large
        reduce at 3: fused from 2 operations; vectorised, 16 at a time; `tan` in wide blocks; threaded when large"#]].assert_eq(&loops(&answer).join("\n"));

    let lines: Vec<&str> = answer["text"].as_str().unwrap().lines().collect();
    let check = lines.iter().position(|line| line.contains("assert")).unwrap();
    let link = answer["links"].as_array().unwrap().iter().find(|link| link["line"] == check);
    assert_eq!(link.unwrap()["location"]["range"]["start"], json!({ "line": 2, "character": 36 }));
}

#[test]
fn the_normal_form_generates_inputs_of_a_real_size() {
    for (file, text) in [
        ("a.fut", "def «f» (xs: []f64) = f64.sum (map2 (*) xs xs)"),
        (
            "a.fut",
            "def «f» [n] (m: [n][n][3]f32) (xs: [n]f32) = map (\\x -> f32.sum (map2 (*) x[:, 0] xs)) m",
        ),
        ("a.apple", "«[(+)/ ((*)`(x::Vec n float) x)]»"),
    ] {
        let loops = loops(&ask("normalForm", file, text, json!({}))).join("\n");
        assert!(loops.contains("threaded when large") && !loops.contains("little"), "{loops}");
    }
}

#[test]
fn the_normal_form_of_a_gradient_has_no_derivative_left() {
    let text = "def «f» (x: f64) = f64.sin x";
    let [value, gradient] =
        [false, true].map(|it| ask("normalForm", "a.fut", text, json!({ "gradient": it })));
    let has = |answer: &Value, word| answer["text"].as_str().unwrap().contains(word);
    assert!(has(&value, "sin x0") && !has(&value, "cos"), "{value}");
    assert!(has(&gradient, "cos x0") && !has(&gradient, "vjp"), "{gradient}");
}

#[test]
fn apple_has_normal_forms_too() {
    let more = json!({ "bindings": { "x": "frange 0 1 100000" } });
    let answer = ask("normalForm", "a.apple", "«[(+)/ ((*)`(x::Vec n float) x)]»", more);
    let loops = loops(&answer);
    assert!(loops.len() == 1 && loops[0].contains("vectorised, 8 at a time"), "{loops:?}");
}

#[test]
fn a_benchmark_gives_the_quartiles_of_several_runs() {
    for gradient in [false, true] {
        let more = json!({ "gradient": gradient, "bindings": { "xs": "map f64.i64 (iota 1000)" } });
        let answer =
            ask("benchmark", "a.fut", "def «f» (xs: []f64) = f64.sum (map2 (*) xs xs)", more);
        let [low, median, high] = ["low", "median", "high"].map(|it| answer[it].as_f64().unwrap());
        assert!(0.0 < low && low <= median && median <= high, "{answer}");
        assert!(answer["runs"].as_u64().unwrap() >= 5, "{answer}");
        assert!(answer["inline"].as_str().unwrap().starts_with("median "), "{answer}");
    }
}

#[test]
fn a_benchmark_reports_a_failed_check() {
    let more = json!({ "bindings": { "i": "7" } });
    assert_error(
        &ask("benchmark", "a.fut", "def «f» (i: i64) = (iota 3)[i]", more),
        "out of bounds",
    );
}

#[test]
fn a_benchmark_generates_inputs_of_a_real_size_and_shows_it() {
    for (bindings, size) in [(json!({}), 262_144), (json!({ "xs": "[1, 2]" }), 2)] {
        let answer = ask(
            "benchmark",
            "a.fut",
            "def «f» (xs: []f64) = xs[1]",
            json!({ "bindings": bindings }),
        );
        let shown = format!(" on xs: [{size}]f64,");
        assert!(answer["inline"].as_str().unwrap().contains(&shown), "{answer}");
    }
}
