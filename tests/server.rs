//! `skald server`, command by command. `python/client.py` drives it with the real client.

use crate::project::Project;

/// Each command with the lines of its reply, joined by `; `, or a part of its failure after a `!`.
const EXCHANGE: &[(&str, &str)] = &[
    ("entry_points", "at; centre; counted; extremes; grow; grow_all; scale; total"),
    ("inputs scale", "f32; [][]f32"),
    ("output scale", "*[][]f32"),
    ("attributes scale", "noinline"),
    ("inputs extremes", "*[]i32"),
    ("output extremes", "(i32, i32)"),
    ("fields \"(i32, i32)\"", "0 i32; 1 i32"),
    ("kind []point", "array"),
    ("elemtype []point", "point"),
    ("rank [][]f32", "2"),
    ("fields []point", "x []f64; y []f64"),
    ("variants shape", "circle; - f64; empty; triangle; - []point"),
    ("kind tally.t", "opaque"),
    ("fields tally.t", "!not a record"),
    ("restore values one f64 two f64 five i32 three []f64 pair []f64", ""),
    ("new p point one two", ""),
    ("new_array ps []point 3 p p p", ""),
    ("new q point two two", ""),
    ("set ps q 1", ""),
    ("set ps q 3", "!out of bounds"),
    ("zip uneven []point three pair", "!differ in shape"),
    ("construct t shape triangle ps", ""),
    ("construct e shape empty", ""),
    ("construct bad shape circle five", "!expected f64 for `five`, found i32"),
    ("new_array all []shape 2 e t", ""),
    ("call grow_all grown all", "runtime"),
    ("shape grown", "2"),
    ("index first grown 0", ""),
    ("variant first", "circle"),
    ("index second grown 1", ""),
    ("destruct second corners", ""),
    ("type corners", "[]point"),
    ("unzip corners xs ys", ""),
    ("zip two_points []point pair pair", ""),
    ("construct flat shape triangle two_points", ""),
    ("call grow none flat", "!calls for"),
    ("call counted tally five", "runtime"),
    ("call total sum tally", "runtime"),
    ("call total sum tally", "!already a variable `sum`"),
    ("call total", "!no command `call` that takes 1"),
    ("rename sum kept", ""),
    ("store \"out file\" xs kept", ""),
    ("free kept nothing", "!no variable `nothing`"),
    ("free kept xs", ""),
    ("type kept", "!no variable `kept`"),
    ("restore values one_more f64", "!holds more"),
    ("restore tag forged shape", "!constructor that the type lacks"),
];

#[test]
fn every_command_answers_as_the_protocol_says() {
    let project = Project::new(&[
        ("a.fut", include_str!("python/shapes.fut")),
        ("values", "1 2 5 [1, 2, 3] [1, 2]"),
        ("tag", "7 0 [0] [0]"),
    ]);
    let input: String = EXCHANGE.iter().map(|(command, _)| format!("{command}\n")).collect();
    let run = project.run_with_input(&["server", "a.fut"], input.as_bytes());
    let replies: Vec<&str> = run.stdout.split_terminator("%%% OK\n").skip(1).collect();
    assert_eq!((run.status, replies.len()), (0, EXCHANGE.len()), "{run:#?}");
    for (reply, (command, expected)) in replies.into_iter().zip(EXCHANGE) {
        let holds = match expected.strip_prefix('!') {
            Some(part) => reply.starts_with("%%% FAILURE\n") && reply.contains(part),
            None if *expected == "runtime" => reply.starts_with("runtime: "),
            None => reply.trim_end().replace('\n', "; ") == *expected,
        };
        assert!(holds, "{command}\nexpected {expected}\nfound {reply}");
    }
    project.write("show.fut", "def main (xs: []f64) (sum: i32) = (xs, sum)");
    let stored = std::fs::read(project.path("out file")).unwrap();
    let shown = project.run_with_input(&["run", "show.fut"], &stored);
    assert_eq!(shown.printed(), "[2.0f64, 4.0f64, 2.0f64]\n5i32");
}

#[test]
fn a_program_with_errors_is_never_served() {
    let project = Project::new(&[("a.fut", "def main (x: i32) = x + true")]);
    let run = project.run(&["server", "a.fut"]);
    assert_eq!((run.status, &*run.stdout), (1, ""));
}
