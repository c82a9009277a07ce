//! `@file` and `-o FILE` on the command line.

use crate::project::Project;

const TABLE: &str = "Time (h);Count;Site\r\n0,5;3;North\r\n1,5;4;=Süd\r\n";

fn project() -> Project {
    Project::new(&[
        ("t.csv", TABLE),
        ("my runs/m.txt", "# a b\n1 2\n3 4\n"),
        ("row.txt", "1 2 3"),
        ("whole.csv", "a,b\n1,2\n3,4\n"),
        ("values.txt", "[1, 2] 3"),
    ])
}

#[test]
fn a_mention_is_the_value_of_its_file_in_every_language() {
    let project = project();
    for (language, expression, value) in [
        ("futhark", "@t.csv.time_h", "[0.5, 1.5]"),
        (
            "futhark",
            "let t = @t.csv in (t.count, t.site[0])",
            "([3.0, 4.0], [78, 111, 114, 116, 104])",
        ),
        ("futhark", "map (\\x -> x + f64.sum @t.csv.count) @row.txt", "[8.0, 9.0, 10.0]"),
        ("futhark", "@\"my runs/m.txt\"[1, 0]", "3.0"),
        ("futhark", "@values.txt", "([1, 2], 3)"),
        ("futhark", "length \"@t.csv\" -- @none.csv", "6"),
        ("apple", "(+)/((*)`@t.csv.time_h @t.csv.count)", "7.5"),
        ("apple", "(λt. t->2) @whole.csv", "Vec 2 [2.0, 4.0]"),
        ("apple", "(>1.0)@.@row.txt", "1"),
        ("heh", "reduce (λa. λb. a + b) 0 @t.csv.count", "7"),
        ("heh", "imap [2] {_(i): @whole.csv.[i.[0], 1]", "[2, 4]"),
    ] {
        assert_eq!(project.run(&["eval", "--lang", language, expression]).printed(), value);
    }
}

#[test]
fn data_takes_the_type_that_is_wanted() {
    let project = project();
    project.run(&["eval", "-o", "n.npy", "[1, 2, 9007199254740993i64]"]).printed();
    for (expression, value) in [
        ("i32.sum @t.csv.count", "7"),
        ("let t = @t.csv in f32.sum t.time_h", "2.0"),
        ("map (\\row -> row.count + 1u8) @t.csv", "[4, 5]"),
        ("@t.csv : []{count: i8}", "[{count = 3}, {count = 4}]"),
        ("@whole.csv : [][]i16", "[[1, 2], [3, 4]]"),
        ("@\"my runs/m.txt\" : [](u8, f32)", "[(1, 2.0), (3, 4.0)]"),
        ("@row.txt : [][]i64", "[[1, 2, 3]]"),
        ("@row.txt : (i32, f64, u8)", "(1, 2.0, 3)"),
        ("last @n.npy : u64", "9007199254740993"),
    ] {
        assert_eq!(project.run(&["eval", expression]).printed(), value, "{expression}");
    }
    for (expression, status, message) in [
        ("f64.sum @n.npy", 1, "can't hold the i64 9007199254740993 at [2]"),
        ("i64.sum @t.csv.time_h", 1, "can't hold the f64 0.5"),
        ("f64.sum @t.csv.site", 1, "`site` holds text"),
        ("f64.sum @t.csv", 1, "name one of `time_h`, `count`, `site`"),
        ("@t.csv.time", 1, "it has no `time`"),
        ("@t", 1, "expected the path of a data file"),
        ("@none.csv", 2, "can't read none.csv"),
    ] {
        project.run(&["eval", expression]).assert_fails(status, message);
    }
}

#[test]
fn a_gradient_is_for_the_arguments_and_not_for_what_the_function_mentions() {
    let project = project();
    let dot = "\\w -> f64.sum (map2 (*) w @t.csv.count)";
    assert_eq!(project.run(&["grad", dot, "@t.csv.time_h"]).printed(), "[3.0, 4.0]");
    let scaled = project.run(&["grad", "--lang", "apple", "λw. w * ((+)/@t.csv.count)", "2"]);
    assert_eq!(scaled.printed(), "7.0");
}

#[test]
fn only_a_program_s_arguments_may_name_a_file() {
    let project = project();
    for (name, text) in
        [("a.fut", "def x = @t.csv"), ("a.apple", "@t.csv"), ("a.heh", "@whole.csv")]
    {
        project.write(name, text);
        for command in ["check", "run"] {
            project.run(&[command, name]).assert_fails(1, "a program can't name a data file");
        }
    }
    project.write("b.heh", "λm. m.[1, 0]");
    assert_eq!(project.run(&["run", "b.heh", "@my runs/m.txt"]).printed(), "3");
}

#[test]
fn what_is_saved_reads_back_the_same() {
    let project = project();
    for (expression, endings) in [
        ("@t.csv", &["csv", "tsv", "npz"][..]),
        ("[[1e-300, f64.nan], [-f64.inf, 1.234]]", &["csv", "txt", "npy"]),
        ("[[0xff102030u32, 0x80ffffff]]", &["png"]),
    ] {
        let printed = project.run(&["eval", expression]);
        for name in endings.iter().map(|ending| format!("saved.{ending}")) {
            assert_eq!(project.run(&["eval", "-o", &name, expression]).printed(), "");
            assert_eq!(project.run(&["eval", &format!("@{name}")]).printed(), printed.printed());
        }
    }
    project.write("pair.fut", "def main (x: f64) = ([x, x], [true, false])");
    project.run_with_input(&["run", "pair.fut", "-o", "pair.csv"], b"2").printed();
    let saved = std::fs::read_to_string(project.path("pair.csv")).unwrap();
    assert_eq!(saved, "column_1,column_2\n2.0,true\n2.0,false\n");
}

#[test]
fn a_result_that_does_not_suit_its_file_leaves_that_alone() {
    let project = project();
    project.run(&["eval", "-o", "t.csv", "([1], [1, 2])"]).assert_fails(1, "save them as .npz");
    assert_eq!(std::fs::read_to_string(project.path("t.csv")).unwrap(), TABLE);
    project.run(&["eval", "-o", "t.xlsx", "1"]).assert_fails(2, "ends in none of");
    project.run(&["eval", "-o", "nowhere/t.csv", "1"]).assert_fails(2, "there is no folder");
}

#[test]
fn a_file_past_a_limit_is_refused_unread() {
    let project = project();
    std::fs::File::create(project.path("huge.csv")).unwrap().set_len(3 << 30).unwrap();
    project.run(&["eval", "@huge.csv"]).assert_fails(1, "more than 2 GiB");
}
