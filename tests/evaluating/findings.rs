//! What a run shows beside its value: the numbers of sizes, and folds that break their laws.

use super::*;
use crate::project::Project;

const IMAGE: &str = "\
def inner [n] [m] (image: [n][m]f32) =
  let cropped = image[1:]
  in cropped |> transpose
def main = inner (replicate 600 (replicate 800 0))
";

#[test]
fn hover_has_the_numbers_of_sizes_once_a_function_has_run() {
    let mut session = Session::start(&[]);
    let mut file = session.open("a.fut", IMAGE);
    assert!(!session.hover(&file, "cropped").contains("last run"));
    evaluate(&mut session, &file, "main", json!({}));
    for (place, expected) in [
        ("image:", "rank 2, n × m; 600 × 800 in the last run"),
        ("cropped", "(n - 1) × m; 599 × 800 in the last run"),
        ("transpose", "m × (n - 1); 800 × 599 in the last run"),
        ("m] (", "800 in the last run"),
        ("inner", "image   [n][m]f32      -- rank 2, n × m; 600 × 800"),
    ] {
        let shown = session.hover(&file, place);
        assert!(shown.contains(expected), "{shown}");
    }
    evaluate(&mut session, &file, "inner", json!({ "image": "[[1, 2, 3]]" }));
    assert!(session.hover(&file, "cropped").contains("0 × 3 in the last run"));
    session.edit(&mut file, "1:", "2:");
    assert!(!session.hover(&file, "cropped").contains("last run"));

    let apple = session.open("a.apple", "{turn←λm.⍉m; turn ⟨⟨1,2,3⟩⟩}");
    evaluate(&mut session, &apple, "{", json!({}));
    assert!(session.hover(&apple, "⍉").contains("3 × 1"));
}

fn warnings(expression: &str) -> String {
    let outcome = Project::new(&[]).run(&["eval", expression]);
    assert_eq!(outcome.status, 0, "{}", outcome.stderr);
    outcome.stderr
}

#[test]
fn an_unlawful_fold_gets_a_warning_with_the_runs_own_elements() {
    for (expression, expected) in [
        (
            "reduce (-) 0 [1, 2, 3]",
            "a = 1, b = 2 and c = 3, `op (op a b) c` is -4, but `op a (op b c)` is 2",
        ),
        ("[4.0, 8, 16] |> reduce (\\a b -> (a + b) / 2) 0", "is 11.0, but `op a (op b c)` is 8.0"),
        ("scan (+) 10 [1, 2]", "makes 11 of 10 and 1, where it should give 1"),
        ("map (reduce i32.max 0) [[1, 2], [3, -4]]", "makes 0 of -4 and 0"),
        ("reduce (map2 (+)) [0, 1] [[1.5, 2]]", "makes [1.5, 3.0] of [0.0, 1.0] and [1.5, 2.0]"),
        (
            "reduce (\\(s, n) (x, _) -> (s + x, n + 1)) (0, 0) (zip [5, 6, 7] [1, 1, 1])",
            "isn't associative",
        ),
    ] {
        let said = warnings(expression);
        assert!(said.contains(expected) && said.contains("GPU"), "{said}");
    }
    let answer =
        select(&mut Session::start(&[]), "a.fut", "def «»x = reduce (+) 1i32 [2]", json!({}));
    assert_eq!(answer["notes"][0]["inline"], "⚠ the start of this `reduce` isn't neutral");
}

#[test]
fn rounding_is_never_taken_for_a_broken_law() {
    let lawful = "\
        let xs = [1e8f32, -1e8, 1, 0.1, 0.2, 0.3, 1e18, 1.0000001e18, 1.0000002e18, 1e-30, 1e-30, 1e30]
        let moments (n, mean, m2) (k, mean', m2') =
          let d = mean' - mean
          in if n + k == 0 then (0, 0, 0) else (n + k, mean + d * k / (n + k), m2 + m2' + d * d * n * k / (n + k))
        let highest (a, i) (b, j) = if a > b || a == b && i < j then (a, i) else (b, j)
        in ( reduce (\\a b -> (a + b) * 1) 0 xs
           , reduce moments (0, 0, 0) (map (\\x -> (1, x, 0)) xs)
           , reduce highest (f32.lowest, i64.highest) (zip xs (indices xs))
           , scan (\\(a, b) (c, d) -> (a * c, b * c + d)) (1, 0) (zip xs xs)
           , reduce (\\a b -> f32.log (f32.exp a + f32.exp b)) f32.lowest xs[2:6] )";
    assert_eq!(warnings(lawful), "");
}

#[test]
fn a_timed_run_tries_no_operator() {
    let project = Project::new(&[("a.fut", "def main (xs: []i32) = reduce (-) 0 xs")]);
    let said = |arguments: &[&str]| project.run_with_input(arguments, b"[1, 2, 3]").stderr;
    assert!(said(&["run", "a.fut"]).contains("a.fut:1:24"));
    assert_eq!(said(&["run", "a.fut", "-r", "1"]), "");
}
