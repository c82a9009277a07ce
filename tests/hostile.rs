//! Large programs work, and those past a limit get a short refusal. None ends in a signal.

use std::io::Read;
use std::process::Stdio;

use crate::large::{LARGE, REFUSED, invocation, wide_record};
use crate::project::{Outcome, Project};

fn run(name: &str, text: &str) -> Outcome {
    let (arguments, input) = invocation(name);
    Project::new(&[(name, text)]).run_with_input(&arguments, input.as_bytes())
}

#[test]
fn large_programs_work() {
    for case in LARGE {
        let outcome = run(case.name, &(case.text)(case.size));
        let expected = (case.result)(case.size).to_string();
        assert_eq!(outcome.printed().trim_end_matches("i64"), expected, "{}", case.name);
    }
}

#[test]
fn a_record_may_have_many_fields() {
    assert_eq!(run("wide.fut", &wide_record(100)).printed(), "9i64");
}

#[test]
fn an_operator_that_is_not_associative_gives_one_result_on_any_threads() {
    let text = "def op (a: i64) b = 3 * a - b
        def main (n: i64) =
          let xs = map (\\i -> i * i) (iota n)
          in (reduce op 0 xs, i64.sum (scan op 0 xs), hist op 0 3 (map (% 3) (iota n)) xs)";
    let project = Project::new(&[("a.fut", text)]);
    let [one, two, five] = ["1", "2", "5"].map(|threads| {
        let outcome = project.run_with_input(&["run", "--threads", threads, "a.fut"], b"1000000");
        outcome.printed().to_owned()
    });
    assert_eq!([&two, &five], [&one; 2]);
}

#[test]
fn what_is_past_a_limit_is_refused_briefly_and_at_its_line() {
    for case in REFUSED {
        let outcome = run(case.name, &(case.text)());
        outcome.assert_fails(1, case.cause);
        outcome.assert_fails(1, &format!("--> {}:", case.name));
        assert_eq!(outcome.stderr.matches("error[").count(), 1, "{}", outcome.stderr);
        assert!(outcome.stderr.len() < 3000, "{}", outcome.stderr);
    }
}

#[test]
fn an_array_may_have_200_axes() {
    let project = Project::new(&[]);
    for (language, open, close) in [("futhark", "[", "]"), ("apple", "⟨", "⟩"), ("heh", "[", "]")]
    {
        let array = [open.repeat(200), "7".into(), close.repeat(200)].concat();
        let outcome = project.run(&["eval", "--json", "--lang", language, &array]);
        let value = ["[".repeat(200), "7".into(), "]".repeat(200)].concat();
        assert!(outcome.printed().contains(&value), "{language}");
    }
}

#[test]
fn a_file_past_the_size_limit_is_refused_unread() {
    let project = Project::new(&[("main.fut", "import \"huge\"")]);
    std::fs::File::create(project.path("huge.fut")).unwrap().set_len(1 << 33).unwrap();
    project.run(&["check", "huge.fut"]).assert_fails(2, "larger than");
    project.run(&["check", "main.fut"]).assert_fails(1, "larger than");
}

#[test]
fn the_lowest_integer_over_minus_one_wraps() {
    let text = "def main (x: i64) = let d = 2 - x in (i64.lowest / d, i64.lowest % d, i8.lowest // i8.i64 d)";
    assert_eq!(run("a.fut", text).printed(), "-9223372036854775808i64\n0i64\n-128i8");
    assert_eq!(
        run("a.apple", "λx. (_9223372036854775807-1)/.(2-x)").printed(),
        "-9223372036854775808"
    );
}

#[test]
fn a_closed_output_ends_a_command_quietly() {
    let project = Project::new(&[
        ("a.fut", "def main = iota 1000000"),
        ("a.apple", "⍳ 0 1000000 1"),
        ("a.heh", "imap [1000000] {_(i): i.[0]"),
    ]);
    for file in ["a.fut", "a.apple", "a.heh"] {
        let mut child = project
            .command()
            .args(["run", file])
            .stdin(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &[][..]), "{file}");
    }
}
