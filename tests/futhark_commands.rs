//! `skald run FILE.fut` and `skald test`, as stand-ins for Futhark's own tools.

use std::io::Write;

use flate2::write::GzEncoder;

use crate::project::Project;

const ENTRIES: &str = "
entry main [n] (xs: [n]f32) (ys: [n]f32) = (map2 (+) xs ys, (n, true))
entry nothing = ()
entry point = {x = 1i32}
entry same (xs: []u8) = xs
";

fn run(arguments: &[&str], input: &[u8]) -> crate::project::Outcome {
    Project::new(&[("a.fut", ENTRIES)])
        .run_with_input(&[&["run", "a.fut"], arguments].concat(), input)
}

#[test]
fn run_reads_values_and_prints_a_component_a_line() {
    assert_eq!(run(&[], b"[1, 2]\r\n[0.5f32, 1]").printed(), "[1.5f32, 3.0f32]\n2i64\ntrue");
    assert_eq!(run(&[], b"empty([0]f32) empty([0]f32)").printed(), "empty([0]f32)\n0i64\ntrue");
    assert_eq!(run(&["-e", "nothing"], b"").printed(), "");
}

#[test]
fn run_reads_and_writes_the_binary_format() {
    let value = "b\x02\x01  u8\x02\0\0\0\0\0\0\0hi";
    assert_eq!(run(&["-e", "same"], value.as_bytes()).printed(), "[104u8, 105u8]");
    assert_eq!(run(&["-e", "same", "-b"], b"[104, 105]").printed(), value);
}

#[test]
fn run_refuses_input_that_does_not_fit() {
    run(&[], b"[1]").assert_fails(1, "line 1, column 4: the input ends before the []f32 for `ys`");
    run(&[], b"[1] [2f64]").assert_fails(1, "column 6: expected f32, found f64, for `ys`");
    run(&[], b"[1] 2").assert_fails(1, "expected []f32 for `ys`, found f32");
    run(&[], b"[1] [2] 3").assert_fails(1, "column 9: this comes after the last argument");
    run(&[], b"[1] [2, 3]").assert_fails(1, "failed-check");
    run(&["-e", "same"], b"[010]").assert_fails(1, "could be octal or decimal");
    run(&["-e", "point"], b"").assert_fails(1, "{x: i32} has no form in Futhark's value format");
    run(&["-e", "absent"], b"").assert_fails(1, "absent");
}

#[test]
fn run_writes_a_time_for_each_run() {
    let project = Project::new(&[("a.fut", ENTRIES)]);
    let outcome =
        project.run_with_input(&["run", "a.fut", "-e", "same", "-r", "3", "-t", "times"], b"[1]");
    assert_eq!(outcome.printed(), "[1u8]");
    let times = std::fs::read_to_string(project.path("times")).unwrap();
    assert_eq!(times.lines().filter(|line| line.parse::<u64>().is_ok()).count(), 3);
}

#[test]
fn test_judges_each_kind_of_case_and_says_what_it_could_not() {
    let cases = r#"-- ==
-- entry: half also_half
-- "small" input { [1f64, 3] } output { [0.5001, 1.5] }
-- input @ data/in.gz output @ data/out
-- ==
-- entry: third
-- random input { [100]f64 } auto output
-- input { [1.0] } error: Index \[2\]
-- script input { half [2, 4, 6] } output { 3.0 }
-- slow input { [1.0] }
-- structure { Screma 1 }
entry half = map (/ 2f64)
entry also_half = map (* 0.5f64)
entry third (xs: []f64) = xs[2]
"#;
    let project = Project::new(&[
        ("suite/cases.fut", cases),
        ("suite/data/out", "[4.0]"),
        ("suite/off.fut", "-- ==\n-- tags { disable }\ndef x = ("),
        ("suite/rejected.fut", "-- ==\n-- error:\ndef x: bool = 1"),
    ]);
    let mut packed = GzEncoder::new(Vec::new(), Default::default());
    packed.write_all(b"[8.0]").unwrap();
    project.write("suite/data/in.gz", packed.finish().unwrap());
    expect_test::expect![[r#"
        note: 1 skipped for `auto output`, which is the reference compiler's result
        note: 1 skipped for the structure of the reference compiler's IR
        note: 1 skipped for the tag `disable`
        note: 1 skipped for the tag `slow`
        7 passed, 0 failed, 4 skipped"#]]
    .assert_eq(project.run(&["test", "suite", "--exclude", "slow"]).printed());
}

#[test]
fn test_locates_each_failure() {
    let cases = r#"-- ==
-- "rows" input { [[1, 2]] } output { [[1], [3]] }
-- input { [[1]] } error:
-- input @ absent
-- input { [[1, oops]] }
def main (m: [][]i32) = transpose m
"#;
    let outcome = Project::new(&[("a.fut", cases)]).run(&["test", "a.fut"]);
    assert_eq!(outcome.status, 1);
    for expected in [
        "a.fut:2: entry `main`, \"rows\": result 1 at [1, 0]: expected 3i32, found 2i32",
        "a.fut:3: entry `main`: expected an error, but it ran to the end",
        "a.fut:4: entry `main`: can't read absent",
        "line 5, column 17: `oops` is not a value",
        "0 passed, 4 failed, 0 skipped",
    ] {
        assert!(outcome.stdout.contains(expected), "{expected}\n{}", outcome.stdout);
    }
}

/// The counts of passed, failed and skipped cases.
fn counts(block: &str, program: &str) -> [u32; 3] {
    let text = format!("{block}\n{program}\n");
    let outcome = Project::new(&[("a.fut", &text), ("a.in", "[1, 2]")]).run(&["test", "a.fut"]);
    let words = outcome.stdout.lines().last().unwrap().split(' ');
    Vec::from_iter(words.filter_map(|it| it.parse().ok())).try_into().unwrap()
}

const PASSED: [u32; 3] = [1, 0, 0];
const FAILED: [u32; 3] = [0, 1, 0];
const SKIPPED: [u32; 3] = [0, 0, 1];

#[test]
fn a_pattern_must_match_the_failure_in_our_words_or_the_reference_s() {
    let program = "def main (i: i64) = assert (i<9) ([1i32, 2][i] / i32.i64 i)";
    for (input, pattern, expected) in [
        ("5i64", r"Error: Index \[5\] out of bounds for array of shape \[2\].*a.fut:3", PASSED),
        ("5i64", r"index \[5\] is out of bounds", PASSED),
        ("5i64", "\n-- out of bounds", PASSED),
        ("5i64", r"Index \[6\]", FAILED),
        ("0i64", "division by zero", PASSED),
        ("0i64", "out of bounds", FAILED),
        ("0i64", "\n-- out of bounds", FAILED),
        ("0i64", "(", FAILED),
        ("9i64", r"Assertion is false: \(i < 9\)", PASSED),
        ("9i64", "i > 9", FAILED),
        ("5", "", FAILED),
    ] {
        let block = format!("-- ==\n-- input {{ {input} }} error: {pattern}");
        assert_eq!(counts(&block, program), expected, "{block}");
    }
}

#[test]
fn a_pattern_must_match_the_reason_for_a_refusal() {
    let program = "def main (consumed: i32) = (consumed, typo)";
    for (pattern, expected) in [
        ("Unknown name.*\"typo\"", PASSED),
        ("unknown name `typo`", PASSED),
        ("consum", FAILED),
        ("out of bounds", FAILED),
        ("words of their own", SKIPPED),
    ] {
        assert_eq!(counts(&format!("-- ==\n-- error: {pattern}"), program), expected, "{pattern}");
    }
}

#[test]
fn blocks_are_read_as_the_reference_reads_them() {
    let right = "-- ==\n-- input { [1f32] } output { 1f32 }";
    for (block, expected) in [
        ("-- == input { [1f32] } output { 2f32 }".to_owned(), FAILED),
        ("-- ==\n-- input @ a.in output { 3f32 }".into(), PASSED),
        ("-- ==\n-- input { [1, 2] } output { 3f32 }".into(), FAILED),
        ("--==\n-- a rule\n-- =====\n-- and another".into(), PASSED),
        (right.replace("-- ==", "--=="), SKIPPED),
        (right.replace("==", "==="), FAILED),
        (right.replace("==", "==\n-- entry:"), FAILED),
        (format!("{right}\n\n-- ==\n-- tags {{ disable }}"), FAILED),
        (format!("{right}\n-- tags {{ disable }}"), FAILED),
        (format!("{right}\n\n-- ==\n-- error:\ndef bad = typo"), FAILED),
        ("-- ==\n-- error:\n-- input { 1 }\ndef bad = typo".into(), FAILED),
        ("-- ==\n-- property: main".into(), FAILED),
    ] {
        assert_eq!(counts(&block, "def main (xs: []f32) = f32.sum xs"), expected, "{block}");
    }
}

#[cfg(unix)]
#[test]
fn test_goes_on_past_a_bad_link_and_refuses_what_it_cannot_test() {
    let project = Project::new(&[("suite/a.fut", "def a = 1i32"), ("suite/b.heh", "1")]);
    for (target, link) in [("gone", "suite/gone.fut"), ("gone", "suite/other"), (".", "suite/loop")]
    {
        std::os::unix::fs::symlink(target, project.path(link)).unwrap();
    }
    let expected =
        "note: 1 skipped for the dangling link suite/gone.fut\n1 passed, 0 failed, 1 skipped";
    assert_eq!(project.run(&["test", "suite"]).printed(), expected);
    project.run(&["test", "absent.fut"]).assert_fails(2, "can't test absent.fut: No such file");
    project.run(&["bench", "suite/b.heh"]).assert_fails(2, "only Futhark has test blocks");
}

#[test]
fn the_project_s_own_futhark_programs_pass() {
    let folder = &crate::project::in_checkout("tests");
    let outcome = Project::new(&[]).run(&["test", folder]);
    assert!(
        outcome.status == 0 && outcome.stdout.contains(" 0 failed, 0 skipped"),
        "{}",
        outcome.stdout
    );
}
