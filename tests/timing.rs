//! `skald profile` and `skald bench`.

use serde_json::{Value, json};

use crate::project::Project;

#[cfg(target_os = "linux")]
mod profile {
    use super::*;

    fn profile(name: &str, source: &str, expression: &str, tier: &str) -> Value {
        let project = Project::new(&[(name, source)]);
        let mut command = project.command();
        command.env("SKALD_TIER", tier).args(["profile", "--json", "-f", name, expression]);
        serde_json::from_slice(&command.output().unwrap().stdout).unwrap()
    }

    /// Null if it took no time.
    fn line(profile: &Value, number: u32) -> &Value {
        let mut lines = profile["lines"].as_array().unwrap().iter();
        let found = lines.find(|it| it["line"] == number && it["file"] != "<expression>");
        found.unwrap_or(&Value::Null)
    }

    #[track_caller]
    fn assert_near(share: &Value, expected: f64, within: f64, profile: &Value) {
        let share = share.as_f64().unwrap_or(0.0);
        assert!((share - expected).abs() <= within, "{share}, not {expected}, in {profile:#}");
    }

    #[test]
    fn the_lines_of_a_fused_loop_get_their_shares_in_both_tiers() {
        let steps =
            |step: &str, count| (0..count).fold("x".into(), |x: String, _| step.replace('_', &x));
        for (step, count) in [("(_ * 0.99 + 0.01)", 20), ("f64.sqrt (_ + 2)", 8)] {
            let (light, heavy) = (steps(step, count), steps(step, 4 * count));
            let source = format!(
                "def main (n: i64) =\n\
                 let a = map (\\x -> {light}) (map (f64.i32 <-< i32.i64) (iota n))\n\
                 let b = map (\\x -> {heavy}) a\n\
                 in f64.sum b"
            );
            for tier in ["narrow", "wide"] {
                let found = profile("a.fut", &source, "main 2000000", tier);
                assert_near(&line(&found, 2)["self"], 0.2, 0.05, &found);
                assert_near(&line(&found, 3)["self"], 0.8, 0.05, &found);
            }
        }
    }

    #[test]
    fn a_function_that_is_not_inlined_has_its_callers_on_every_thread() {
        let body: String = (0..200).map(|k| format!("let x = f64.sqrt (x + {k}) ")).collect();
        let source = format!(
            "def big (x: f64) = {body} in x\n\
             def once n = f64.sum (tabulate n (\\i -> big (f64.i64 i)))\n\
             def thrice n = f64.sum (tabulate (3 * n) (\\i -> big (f64.i64 i + 0.5)))\n\
             def main n = once n + thrice n + big (f64.i64 n + 1) + big (f64.i64 n + 2)"
        );
        let found = profile("a.fut", &source, "main 20000", "");
        assert_near(&line(&found, 1)["self"], 1.0, 0.1, &found);
        assert_near(&line(&found, 4)["total"], 1.0, 0.1, &found);
        let hottest = &found["functions"][0];
        let callers = [0, 1].map(|at| &hottest["callers"][at]["name"]);
        assert_eq!(json!([hottest["name"], callers]), json!(["big", ["thrice", "once"]]));
    }

    #[test]
    fn the_runtime_works_for_the_line_that_calls_it() {
        let source = "def dot xs ys = f64.sum (map2 (*) xs ys)\n\
                      def square a = map (\\row -> map (dot row) (transpose a)) a\n\
                      def main (n: i64) =\n\
                      let a = tabulate_2d n n (\\i j -> f64.i64 (i ^ j))\n\
                      in (iterate 50 square a)[1]";
        let found = profile("a.fut", source, "main 200", "");
        assert_near(&line(&found, 2)["total"], 1.0, 0.3, &found);
        let made = line(&found, 4);
        assert_eq!(made["allocations"], 1, "{found:#}");
        assert_near(&made["bytes"], 8.0 * 200.0 * 200.0, 64.0, &found);
    }

    #[test]
    fn a_backward_pass_is_marked_on_its_forward_line() {
        let source = "def f (xs: []f64) =\n\
                      f64.sum (map (\\x -> f64.sin (f64.cos (f64.sin x))) xs)\n\
                      def slope n = f64.sum (vjp f (tabulate n f64.i64) 1)";
        let found = profile("a.fut", source, "slope 1000000", "");
        assert_near(&line(&found, 2)["backward"], 0.55, 0.4, &found);
        assert!(line(&found, 2)["notes"][0].as_str().unwrap().ends_with("is its backward pass"));
        let found = profile("a.fut", source, "f (tabulate 1000000 f64.i64)", "");
        assert_eq!(line(&found, 2)["backward"], 0.0);
    }

    #[test]
    fn the_repl_names_the_lines_of_its_entries() {
        let input = "let n = 3000000i64\ndef spin (k: i64) = loop x = 1f64 for i < k do\n  f64.sqrt (x + 2)\n:profile spin n\n";
        let outcome = Project::new(&[]).run_with_input(&["repl"], input.as_bytes());
        let hottest = outcome.printed().lines().skip_while(|it| !it.ends_with("line")).nth(1);
        assert!(
            hottest.is_some_and(|it| it.contains("2>:2 ") && it.ends_with("(x + 2)")),
            "{outcome:#?}"
        );
    }

    #[test]
    fn the_terminal_shows_the_hottest_line_and_what_holds_it_back() {
        let source = "def main (n: i64) =\n  loop x = 1f64 for i < n do\n    f64.sqrt (x + 2)\n";
        let project = Project::new(&[("a.fut", source)]);
        let outcome = project.run(&["profile", "-f", "a.fut", "main 3000000"]);
        let lines: Vec<&str> = outcome.printed().lines().collect();
        assert!(
            lines[3].contains("a.fut:3") && lines[3].ends_with("  f64.sqrt (x + 2)"),
            "{lines:#?}"
        );
        assert!(lines[4].ends_with("each round of its loop needs the one before"), "{lines:#?}");
        project.run(&["profile", "[1, 2][2]"]).assert_fails(1, "out of bounds");
    }
}

const CASES: &str = "\
-- ==
-- nobench input { [1] }
-- input { [1, 2, 3] } output { 6 }
-- \"named\" notest input { [4] }
-- input @ data.in
-- input { empty([0]i32) } error: bounds
-- input { [1, 2, 3, 4, 5, 6, 7, 8, 9, 10] }

-- ==
-- entry: pick
-- random input { [10]f32 3i64 }
-- input { [1f32] 0i64 }
def main (xs: []i32) = xs[0] + i32.sum xs[1:]
entry pick (xs: []f32) (i: i64) = xs[i]
";

fn keys(object: &Value) -> Vec<&str> {
    object.as_object().unwrap().keys().map(String::as_str).collect()
}

/// The names are those that `futhark bench` 0.25.32 gives.
#[test]
fn bench_writes_the_json_of_futhark_bench() {
    let project = Project::new(&[("a.fut", CASES), ("data.in", "[5]")]);
    let all = project.run(&["bench", "--json", "a.fut"]).json();
    assert_eq!(keys(&all), ["a.fut", "a.fut:pick"]);
    let long = "#5 (\"[1i32, 2i32, 3i32, 4i32, 5i32, 6i32, 7i32, 8i32, 9...\")";
    let first = "#1 (\"[1i32, 2i32, 3i32]\")";
    assert_eq!(keys(&all["a.fut"]["datasets"]), [first, long, "data.in", "named"]);
    assert_eq!(keys(&all["a.fut:pick"]["datasets"]), ["#1 (\"[1.0f32] 0i64\")", "[10]f32 3i64"]);
    let times = all["a.fut"]["datasets"]["named"]["runtimes"].as_array().unwrap();
    assert!(times.len() >= 10 && times.iter().all(Value::is_u64));
    project.run(&["bench", "-e", "absent", "a.fut"]).assert_fails(2, "no test block has a case");
}

#[test]
fn bench_compares_with_a_baseline_and_times_no_wrong_result() {
    let source = "-- ==\n-- \"slow\" input { 1 }\n-- \"new\" input { 2 }\n\
                  -- \"wrong\" input { 1 } output { 3 }\ndef main (x: i32) = x + 1";
    let baseline = json!({ "./a.fut": { "datasets": {
        "slow": { "runtimes": [9_000_000, 9_000_001, 9_000_002], "stderr": "" },
        "wrong": "it failed",
    } } });
    let project = Project::new(&[("a.fut", source), ("old.json", &format!("\u{feff}{baseline}"))]);
    let outcome = project.run(&["bench", "a.fut", "--baseline", "old.json"]);
    let lines: Vec<&str> = outcome.stdout.lines().collect();
    assert!(lines[1].contains("was 9.00 s: ") && lines[1].ends_with("× faster"), "{outcome:#?}");
    assert!(lines[2].ends_with("not in the baseline"), "{outcome:#?}");
    assert_eq!(lines[3], "  wrong: result 1: expected 3i32, found 2i32");
    assert_eq!(lines[4], "2 timed, 1 failed, 0 skipped; of 1 compared, 1 faster and 0 slower");
    assert_eq!(outcome.status, 1);
    project.run(&["bench", "a.fut", "--baseline", "a.fut"]).assert_fails(2, "it isn't the JSON");
}
