//! `check`, `eval`, `grad`, `run` and `annotate`: their output and their exit statuses.

use serde_json::{Value, json};

use crate::project::{Project, example, native};

const BROKEN: &str = "def fine = 1i32\n-- π\ndef b: bool = 2i32\n";

fn faults(project: &Project, file: &str) -> Vec<Value> {
    let outcome = project.run(&["check", "--json", file]);
    assert_eq!((outcome.status, &*outcome.stderr), (1, ""));
    outcome.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn check_quotes_the_source_on_standard_error() {
    let outcome = Project::new(&[("a.fut", BROKEN)]).run(&["check", "a.fut"]);
    outcome.assert_fails(1, "a.fut:3:15");
    outcome.assert_fails(1, "3 | def b: bool = 2i32");
    assert_eq!(outcome.stdout, "");
}

#[test]
fn check_gives_the_same_json_however_the_file_was_saved() {
    let text = "def a = (\"𝜋\", 2i32 : bool)\ndef b: i32 = true\n";
    let clean = faults(&Project::new(&[("a.fut", text)]), "a.fut");
    let place =
        |fault: &Value| json!([fault["file"], fault["line"], fault["column"], fault["severity"]]);
    assert_eq!(
        clean.iter().map(place).collect::<Value>(),
        json!([["a.fut", 1, 15, "error"], ["a.fut", 2, 14, "error"]])
    );
    for saved in [text.replace('\n', "\r\n"), text.trim_end().into(), text.replace(' ', "\t")] {
        assert_eq!(faults(&Project::new(&[("a.fut", &saved)]), "a.fut"), clean, "{saved:?}");
    }
    let marked = faults(&Project::new(&[("a.fut", &format!("\u{feff}{text}"))]), "a.fut");
    assert_eq!((&marked[0]["code"], &marked[1..]), (&json!("byte-order-mark"), &clean[..]));
}

#[test]
fn the_case_of_an_ending_does_not_matter() {
    let project = Project::new(&[("A.FUT", "def a = 7i32")]);
    assert_eq!(project.run(&["eval", "-f", "A.FUT", "a"]).printed(), "7");
}

#[test]
fn check_reports_a_shared_import_once() {
    let project = Project::new(&[
        ("a.fut", "import \"lib/c\""),
        ("b.fut", "import \"lib/c\""),
        ("lib/c.fut", BROKEN),
    ]);
    assert_eq!(faults(&project, "a.fut")[0]["file"], native("lib/c.fut"));
    assert_eq!(project.run(&["check", "--json", "a.fut", "b.fut"]).stdout.lines().count(), 1);
}

#[test]
fn a_warning_leaves_the_status_alone() {
    let project = Project::new(&[("a.fut", "def f (x: i32) = let spare = x in x")]);
    project.run(&["check", "a.fut"]).assert_fails(0, "warning");
}

#[test]
fn a_flood_of_errors_is_cut_short_for_people_only() {
    let text: Vec<String> = (0..130).map(|n| format!("def a{n}: bool = 1i32")).collect();
    let project = Project::new(&[("a.fut", &text.join("\n"))]);
    project.run(&["check", "a.fut"]).assert_fails(1, "and 30 more");
    assert_eq!(faults(&project, "a.fut").len(), 130);
}

#[test]
fn a_bad_call_has_status_2() {
    let project = Project::new(&[("notes.txt", "def a = 1i32")]);
    project.write("latin1.fut", b"-- caf\xe9");
    project.run(&["check", "--frobnicate"]).assert_fails(2, "--frobnicate");
    project.run(&["check", "absent.fut"]).assert_fails(2, "absent.fut");
    project.run(&["check", "latin1.fut"]).assert_fails(2, "line 1 is not UTF-8");
    project.run(&["check", "notes.txt"]).assert_fails(2, "--lang");
    project.run(&["eval", "--threads", "0", "1"]).assert_fails(2, "--threads");
    assert_eq!(project.run(&["check", "--lang", "futhark", "notes.txt"]).printed(), "");
}

#[test]
fn eval_prints_json_with_type_and_shape() {
    let project = Project::new(&[]);
    let eval =
        |expression| project.run(&["eval", "--threads", "1", "--json", "--", expression]).json();
    assert_eq!(
        eval("[[1i8, 2]]"),
        json!({ "type": "[1][2]i8", "value": [[1, 2]], "shape": [1, 2] })
    );
    assert_eq!(
        eval("-9007199254740993i64"),
        json!({ "type": "i64", "value": -9_007_199_254_740_993i64 })
    );
    assert_eq!(
        eval("{a = f64.nan, b = (true, -f32.inf)}")["value"],
        json!({ "a": "NaN", "b": [true, "-inf"] })
    );
}

#[test]
fn eval_needs_only_the_definitions_that_it_reaches() {
    let project = Project::new(&[("a.fut", BROKEN)]);
    assert_eq!(project.run(&["eval", "-f", "a.fut", "--json", "fine + 1"]).json()["value"], 2);
    project.run(&["eval", "-f", "a.fut", "b"]).assert_fails(1, "a.fut:3:15");
}

#[test]
fn eval_locates_a_fault_in_its_expression() {
    let project = Project::new(&[]);
    project.run(&["eval", "1 + nothing"]).assert_fails(1, "<expression>:1:5");
    project.run(&["eval", "(iota 3)[17]"]).assert_fails(1, "17");
}

#[test]
fn a_gradient_is_shaped_as_its_arguments() {
    let project = Project::new(&[]);
    let one = project.run(&["grad", "--json", "\\(v: []f64) -> v[0] * v[1]", "[2, 3]"]);
    assert_eq!(one.json()["value"], json!([3.0, 2.0]));
    let two = project.run(&["grad", "--json", "--", "\\(a: f64) b -> a * a * b", "3", "-1"]);
    assert_eq!(two.json()["value"], json!([-6.0, 9.0]));
    let apple = project.run(&["grad", "--lang", "apple", "--json", "[(+)/([x*x]'x)]", "⟨1.0,2⟩"]);
    assert_eq!(apple.json()["value"], json!([2.0, 4.0]));
}

#[test]
fn an_open_number_in_an_argument_is_a_float_when_differentiating() {
    let project = Project::new(&[]);
    let cases: [(&[&str], _); 7] = [
        (&["\\x -> x * x", "-3"], json!(-6.0)),
        (&["\\(v, i) -> v[i] * v[0]", "([2, 5], 1)"], json!([[5.0, 2.0], 0])),
        (&["\\x n -> loop p = 1 for _i < n do p * x", "2", "3"], json!([12.0, 0])),
        (&["--lang=apple", "[x*x]", "3"], json!(6.0)),
        (&["--lang=apple", "[(*)/x]", "⟨2,5⟩"], json!([5.0, 2.0])),
        (&["--lang=apple", "[x^y]", "2", "3"], json!([12.0, 0])),
        (&["--lang=apple", "[?(y∧1)=1,.x*x,.x]", "2", "3"], json!([4.0, 0])),
    ];
    for (arguments, expected) in cases {
        let run = project.run(&[&["grad", "--json"], arguments].concat());
        assert_eq!(run.json()["value"], expected, "{arguments:?}");
    }
}

#[test]
fn run_applies_an_apple_program_to_its_arguments() {
    let project = Project::new(&[("add.🍏", "[(+)`x y]")]);
    assert_eq!(project.run(&["run", "add.🍏", "⟨1.0,2⟩", "⟨3,4⟩"]).printed(), "Vec 2 [4.0, 6.0]");
    project.run(&["run", "add.🍏", "⟨1.0,2⟩", "#t"]).assert_fails(1, "<argument 2>");
    project.run(&["run", "add.🍏", "-b"]).assert_fails(2, "Futhark");
}

#[test]
fn a_seed_decides_the_random_numbers() {
    let project = Project::new(&[]);
    let draw = |seed| {
        project
            .run(&["eval", "--lang", "apple", "--seed", seed, "𝔯 0 1 :: float"])
            .printed()
            .to_owned()
    };
    assert_eq!(draw("1"), draw("1"));
    assert_ne!(draw("1"), draw("2"));
}

#[test]
fn run_reads_a_futhark_program_its_input() {
    let outcome = Project::new(&[])
        .run_with_input(&["run", &example("statistics.fut")], b"[2, 4, 4, 4, 5, 5, 7, 9]");
    assert_eq!(outcome.printed(), "5.0f64\n2.0f64");
}

#[test]
fn annotate_shows_types_values_and_a_gradient() {
    let outcome =
        Project::new(&[]).run(&["annotate", &example("logistic.fut"), "--bind", "w=untrained"]);
    for expected in [
        "def sigmoid",
        "sigmoid: (z: f64) -> f64",
        "[2.75288",
        "[false, false, false, true, true, true]",
        "∇ w = [-0.75",
    ] {
        assert!(outcome.printed().contains(expected), "{expected} is not in:\n{}", outcome.stdout);
    }
}

#[test]
fn every_example_is_free_of_faults() {
    let files = std::fs::read_dir(example("")).unwrap().map(|entry| entry.unwrap().path());
    for file in files
        .filter(|file| file.extension().is_none_or(|ending| ending != "csv" && ending != "ipynb"))
    {
        let outcome = Project::new(&[]).run(&["annotate", file.to_str().unwrap()]);
        assert_eq!((outcome.status, &*outcome.stderr), (0, ""), "{file:?}");
    }
}

#[test]
fn annotate_reports_a_bad_binding_even_if_no_call_has_all_its_inputs() {
    for text in ["def f (x: f64) (y: f64) = x * y", "def f (x: f64) (g: f64 -> f64) = g x"] {
        let project = Project::new(&[("a.fut", text)]);
        project.run(&["annotate", "a.fut", "--bind", "x=1"]).printed();
        project
            .run(&["annotate", "a.fut", "--bind", "x=("])
            .assert_fails(1, "expected an expression");
        project.run(&["annotate", "a.fut", "--bind", "x=true"]).assert_fails(1, "bool");
    }
}
