//! `skald.normalForm`, `skald.benchmark` and `skald.profile`.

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
    assert!(loops.len() == 1 && loops[0].contains("vectorised, 16 at a time"), "{loops:?}");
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
        let start = if gradient { "gradient: median " } else { "value: median " };
        assert!(answer["inline"].as_str().unwrap().starts_with(start), "{answer}");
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

#[test]
fn a_benchmark_takes_a_size_and_compares_with_an_earlier_one() {
    let previous =
        json!({ "runs": 9, "median": 9e3, "low": 8e3, "high": 1e4, "interval": [8e3, 1e4] });
    for (source, shown) in [
        ("def «f» (m: [][]f64) (k: f64) = k * m[1, 1]", "× faster on m: [30][30]f64, k: f64,"),
        ("def «f» (n: i64) = i64.sum (iota n)", "× faster on n = 30"),
    ] {
        let answer = ask("benchmark", "a.fut", source, json!({ "size": 30, "previous": previous }));
        let inline = answer["inline"].as_str().unwrap();
        assert!(inline.contains("was 9.00 s") && inline.contains(shown), "{answer}");
        assert_eq!(ask("inputs", "a.fut", source, json!({}))["inputs"][0]["sizable"], true);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_profile_of_a_selection_leaves_out_the_making_of_its_inputs() {
    let source = "def slow n = tabulate n (\\i -> iterate 50 f64.cos (f64.i64 i))\n\
                  def «f» (xs: []f64) =\n  f64.sum (map f64.sin xs)";
    let answer = ask("profile", "a.fut", source, json!({ "bindings": { "xs": "slow 300000" } }));
    let lines = answer["lines"].as_array().unwrap();
    assert!(lines.iter().all(|it| it["location"]["range"]["start"]["line"] != 0), "{answer}");
    assert_eq!(lines[0]["location"]["range"]["start"], json!({ "line": 2, "character": 2 }));
    assert_eq!(answer["functions"][0]["name"], "f");
}

#[test]
#[cfg(unix)]
fn only_the_initialisation_options_name_the_c_compiler() {
    let project = crate::project::Project::new(&[]);
    let [early, late] = ["early", "late"].map(|name| {
        // A file that this process had open for writing could be busy in another test's child.
        let script = r#"printf '#!/bin/sh\ntouch "$0.ran"; exit 1' >"$0"; chmod +x "$0""#;
        assert!(project.program("sh").args(["-c", script, name]).status().unwrap().success());
        project.path(name)
    });
    let mut session = super::start_with(json!({ "cCompiler": early }), json!({}));
    let settings = json!({ "settings": { "skald": { "cCompiler": late } } });
    session.notify("workspace/didChangeConfiguration", settings);
    let argument = marked(&mut session, "a.fut", "def «f» (xs: []f64) = f64.sum xs");
    assert_eq!(command(&mut session, "benchmark", argument)["status"], "ok");
    // The environment has the last word.
    let is_free = std::env::var_os("SKALD_CC").is_none();
    assert_eq!(["early.ran", "late.ran"].map(|it| project.path(it).exists()), [is_free, false]);
}
