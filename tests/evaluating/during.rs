//! A selection during a run, failures that say when, and traces of long runs.

use super::*;
use crate::project::{Project, example};

const GRID: &str = "\
def cell (i: i64) (j: i64) (old: i64) = «old + i * j»
def grow [n] (grid: [n][n]i64) = tabulate_2d n n (\\i j -> cell i j grid[i, j])
def sim (n: i64) (steps: i64) = loop grid = replicate n (replicate n 0) for t < steps do grow grid
";

fn ask(name: &str, file: &str, text: &str, more: Value) -> Value {
    let mut session = Session::start(&[]);
    let mut argument = marked(&mut session, file, text);
    argument.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    command(&mut session, name, argument)
}

#[test]
fn all_visits_have_an_axis_for_each_loop() {
    let all = ask("evaluate", "a.fut", GRID, json!({ "during": "sim 2 3" }));
    let expected = json!([[[0, 0], [0, 1]], [[0, 0], [0, 2]], [[0, 0], [0, 3]]]);
    assert_eq!([&all["value"], &all["visits"]], [&expected, &json!(12)], "{all}");
    let some = ask("evaluate", "a.fut", GRID, json!({ "during": "sim 2 3", "where": "it > 1" }));
    assert_eq!(some["value"], json!([2, 3]), "{some}");
}

#[test]
fn a_condition_sees_the_callers_and_a_visit_says_where_it_stands() {
    let condition = "t > 4 && length grid == n && grid[i, j] > 40";
    let one = ask(
        "evaluate",
        "a.fut",
        GRID,
        json!({ "during": "sim 4 9", "where": condition, "visit": 0 }),
    );
    assert_eq!([&one["value"], &one["when"]], [&json!(54), &json!("t = 5, i = 3, j = 3")], "{one}");
    assert_eq!(each(&one["path"], "name"), json!(["sim", "t", "grow", "i", "j", "cell"]));
    let last = ask("evaluate", "a.fut", GRID, json!({ "during": "sim 4 9", "visit": -2 }));
    assert_eq!(last["when"], "t = 8, i = 3, j = 2", "{last}");
    let past = ask("evaluate", "a.fut", GRID, json!({ "during": "sim 2 1", "visit": 4 }));
    assert_error(&past, "only 4");
    let wrong = ask("evaluate", "a.fut", GRID, json!({ "during": "sim 2 1", "where": "t + 1" }));
    assert_error(&wrong, "true or false");
}

#[test]
fn a_comment_or_a_test_that_reaches_a_selection_gives_its_inputs() {
    let commented = format!("{GRID}-- >>> 1 + 1\n-- >>> sim 2 1\n");
    let answer = ask("evaluate", "a.fut", &commented, json!({}));
    assert_eq!(answer["value"], json!([[[0, 0], [0, 1]]]), "{answer}");
    assert_eq!(answer["origin"], "during `sim 2 1`, from the comment");
    let tested = "-- ==\n-- input { 3.0 }\ndef f (x: f64) = «x * x»\ndef main (y: f64) = f (y + 1)";
    let slope = ask("differentiate", "a.fut", tested, json!({}));
    assert_eq!(
        [&slope["value"], &slope["test"]],
        [&json!({ "x": 8.0 }), &json!("main/1")],
        "{slope}"
    );
}

#[test]
fn a_run_may_start_in_another_file_and_go_through_a_module() {
    let user =
        "import \"lib\"\nmodule m = squares f32\ndef main (n: i64) = tabulate n (f32.i64 >-> m.f)";
    let mut session = Session::start(&[("user.fut", user)]);
    let library = "module squares (R: real) = { def f (x: R.t) = «x R.* x» }";
    session.project.write("lib.fut", library.replace(['«', '»'], ""));
    let mut argument = marked(&mut session, "lib.fut", library);
    argument["during"] = json!("main 3");
    let answer = command(&mut session, "evaluate", argument.clone());
    assert_eq!(answer["value"], json!([0.0, 1.0, 4.0]), "{answer}");
    for condition in ["x > 0.5", "f x R.> R.f64 0.5"] {
        argument["where"] = json!(condition);
        let answer = command(&mut session, "evaluate", argument.clone());
        assert_eq!(answer["value"], json!([1.0, 4.0]), "{answer}");
    }
}

#[test]
fn a_test_reaches_a_selection_through_several_imports() {
    let main = "import \"middle\"\n-- ==\n-- input { 4i64 }\ndef main (n: i64) = tabulate n twice";
    let middle = "import \"lib\"\ndef twice (i: i64) = m.f (2 * i)";
    let mut session = Session::start(&[("main.fut", main), ("middle.fut", middle)]);
    let library = "module m = { def limit = 3i64 def f (x: i64) = «x + 1» }";
    session.project.write("lib.fut", library.replace(['«', '»'], ""));
    let mut argument = marked(&mut session, "lib.fut", library);
    argument["where"] = json!("x > limit");
    let answer = command(&mut session, "evaluate", argument);
    assert_eq!([&answer["value"], &answer["test"]], [&json!([5, 7]), &json!("main/1")], "{answer}");
}

#[test]
fn a_loops_variable_comes_from_the_run_and_a_nan_is_sought_in_all_of_it() {
    let text = "-- >>> f 3 20\ndef f (start: f64) (n: i64) = loop x = start for t < n do «x * x»";
    let slope = ask("differentiate", "a.fut", text, json!({}));
    assert_eq!(slope["value"]["x"], 6.0, "{slope}");
    let search = ask("findNaN", "a.fut", text, json!({}));
    assert_eq!(search["when"], "t = 9", "{search}");
}

#[test]
fn a_recursive_function_and_a_while_loop_are_visited_in_order() {
    let text = "def halve (n: i64) = loop n while n > 1 do «n / 2»";
    assert_eq!(
        ask("evaluate", "a.fut", text, json!({ "during": "halve 20" }))["value"],
        json!([10, 5, 2, 1])
    );
    let text = "def fib (n: i64) : i64 = if n < 2 then «n» else fib (n - 1) + fib (n - 2)";
    let answer = ask("evaluate", "a.fut", text, json!({ "during": "fib 4", "where": "n == 1" }));
    assert_eq!(answer["value"], json!([1, 1, 1]), "{answer}");
}

#[test]
fn an_apple_selection_has_visits_too() {
    let text = "λn. { scale ← λk. «k*k»; (+)/ₒ 0 (scale'(irange 1 n 1)) }";
    let all = ask("evaluate", "a.🍎", text, json!({ "during": "program 4" }));
    assert_eq!(all["value"], json!([1, 4, 9, 16]), "{all}");
    let one = json!({ "during": "program 4", "where": "k=n", "visit": 0 });
    let one = ask("evaluate", "a.🍎", text, one);
    assert_eq!([&one["value"], &one["when"]], [&json!(16), &json!("element 3")], "{one}");
}

#[test]
fn the_failure_shown_is_the_programs_first_and_says_when() {
    let text = "\
def shift [n] (v: [n]f32) = tabulate n (\\j -> v[j + 1])
def «»main (a: [][]f32) =
  let u = map shift a
  let v = map shift (transpose a)
  in map2 (map2 (+)) u (transpose v)";
    let answer =
        ask("evaluate", "a.fut", text, json!({ "bindings": { "a": "[[1, 2, 3], [4, 5, 6]]" } }));
    assert_error(&answer, "at element 0, j = 2");
    assert_error(&answer, "let u = map shift a");
    assert_eq!(each(&answer["path"], "kind"), json!(["call", "map", "call", "map"]));
    let project = Project::new(&[("a.fut", &text.replace(['«', '»'], ""))]);
    let run = project.run_with_input(&["run", "a.fut"], b"[[1, 2, 3], [4, 5, 6]]");
    run.assert_fails(1, "at element 0, j = 2");
}

#[test]
fn find_the_nan_names_the_step_and_the_cell() {
    let (project, wave) = (Project::new(&[]), example("wave.fut"));
    let run = |steps: u32, flag: &str| {
        project.run(&["eval", "--json", flag, "-f", &wave, &format!("simulate 24 0.75 {steps}")])
    };
    let found: Value = serde_json::from_str(&run(200, "--find-nan").stdout).unwrap();
    let when = found["when"].as_str().unwrap_or_else(|| panic!("{found}"));
    let step: u32 = when["t = ".len()..when.find(',').unwrap()].parse().unwrap();
    assert!(when.contains(", i = ") && when.contains(", j = "), "{when}");
    assert!(
        !run(step, "--seed=0").printed().contains("inf")
            && run(step + 1, "--seed=0").printed().contains("inf")
    );
    assert_eq!(run(step, "--find-nan").json()["finite"], true);
    let slope = project.run(&["grad", "--find-nan", "f64.sqrt", "0"]);
    assert!(slope.status == 1 && slope.stdout.contains("the slope of sqrt"), "{}", slope.stdout);
}

#[test]
fn the_nan_that_is_found_is_the_one_that_reaches_the_result() {
    let project = Project::new(&[]);
    for (expression, operation, when) in [
        (
            "(loop xs = tabulate 90000 f32.i64 for t < 8 do tabulate 90000 (\\i -> xs[i] * xs[i]))[9]",
            "*",
            "t = 5, i = 9",
        ),
        (
            "f64.sum (tabulate 90000 (\\i -> f64.sqrt (f64.i64 (70000 - i))))",
            "sqrt(-1.0)",
            "i = 70001",
        ),
        (
            "(reverse (flatten (tabulate_2d 3 4 (\\i j -> 1 / f64.i64 (i * j)))) ++ [1])[3]",
            "1.0 / 0.0",
            "i = 2, j = 0",
        ),
        (
            "(scan (+) 0 (tabulate 9 (\\i -> 1 / (1 + f64.exp 1000) + f64.log (f64.i64 (4 - i)))))[4]",
            "log(0.0)",
            "i = 4",
        ),
        ("f32.sum (tabulate 5 (\\_ -> 1e38))", "+", "iteration 3"),
    ] {
        let found = project.run(&["eval", "--json", "--find-nan", expression]).stdout;
        let found: Value = serde_json::from_str(&found).unwrap();
        let names_it = found["text"].as_str().unwrap().contains(operation);
        assert!(names_it && found["when"] == when, "{expression}: {found}");
    }
}

#[test]
fn a_traced_float_sum_has_the_bits_of_the_untraced_one() {
    let text =
        "def «»total (n: i64) = f32.sum (tabulate n (\\i -> let w = f32.i64 (i % 2) + 0.1 in w))";
    let [plain, traced] = ["evaluate", "trace"]
        .map(|name| ask(name, "a.fut", text, json!({ "bindings": { "n": "90000" } })));
    assert!(plain["value"].is_number() && plain["value"] == traced["value"], "{plain}\n{traced}");
}

#[test]
fn a_trace_shows_a_loops_counter_and_state_to_the_last() {
    let mut session = Session::start(&[]);
    let argument = marked(&mut session, "a.fut", "def «»f = loop s = 0i64 for t < 50 do s + t");
    let notes = command(&mut session, "trace", argument)["notes"].take();
    let ends = |at: usize, end: &str| notes[at]["inline"].as_str().unwrap().ends_with(end);
    assert!(ends(0, "up to 1176") && ends(1, "up to 49"), "{notes}");
    let all = command(&mut session, "describe", json!({ "handle": notes[0]["handle"] }));
    assert_eq!(all["shape"], json!([50]));
}

#[test]
fn a_programs_own_trace_is_told_of_while_it_runs() {
    let mut session = watching::watching(json!({}));
    let text = "def «»f = loop x = 1u64 while x != 0 do (if x < 99 then #[trace(x)] x else x) * 3";
    let mut argument = marked(&mut session, "a.fut", text);
    argument["timeout"] = json!(600);
    let params = json!({ "command": "skald.evaluate", "arguments": [argument] });
    let id = session.send_request("workspace/executeCommand", params);
    let told = session
        .receive(|it| it["method"] == "skald/traces" && it["params"]["notes"][0]["count"] == 5);
    assert_eq!(told["params"]["notes"][0]["inline"], "x = 81, step 4 ▁▁▂▃█");
    session.notify("$/cancelRequest", json!({ "id": id }));
}
