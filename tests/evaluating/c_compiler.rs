//! A C compiler that is missing, fails or hangs costs only the gain, and never outlives skald.
#![cfg(unix)]

use std::fs::{File, OpenOptions};
use std::io::Read;
use std::os::unix::fs::OpenOptionsExt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use walkdir::WalkDir;

use crate::project::Project;
use crate::session::PATIENCE;

const PROGRAM: &str = "entry main (n: i64) = loop x = 1i64 for i < n do (x ^ i) * 3";
/// It and its child hold a pipe open for as long as either lives.
const HANGING: &str =
    r#"exec 3>"$HERE/alive"; touch "$HERE/started"; trap '' TERM; sleep 300; exit"#;
const FAILING: &str = r#"touch "$HERE/started"; echo no such flag >&2; exit 1"#;
const WRITING_RUBBISH: &str = r#"echo rubbish >kernel.so; touch "$HERE/started""#;

/// A project whose compiler, `cc`, is this script, and the end of the pipe `alive` that reads.
fn set_up(script: &str) -> (Project, File) {
    let project =
        Project::new(&[("a.fut", PROGRAM), ("script", &format!("#!/bin/sh\n{script}\n"))]);
    // A file that this process had open for writing could be busy in another test's child.
    let commands = "cp script cc && chmod +x cc && mkfifo alive && mkdir cache temporary";
    assert!(project.program("sh").args(["-c", commands]).status().unwrap().success());
    let alive =
        OpenOptions::new().read(true).custom_flags(libc::O_NONBLOCK).open(project.path("alive"));
    (project, alive.unwrap())
}

fn run(project: &Project, compiler: &str, rounds: i64) -> Command {
    project.write("input", rounds.to_string());
    let mut command = project.command();
    command
        .args(["run", "a.fut"])
        .stdin(File::open(project.path("input")).unwrap())
        .stderr(Stdio::piped());
    let places = [("SKALD_CC", compiler), ("HERE", ""), ("TMPDIR", "temporary")];
    command.envs(places.map(|(variable, name)| (variable, project.path(name))));
    command
}

#[track_caller]
fn wait_until(mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !holds() {
        assert!(Instant::now() < deadline, "it never came true");
        std::thread::sleep(Duration::from_millis(5));
    }
}

fn wait_until_nothing_is_left(project: &Project, alive: &mut File) {
    wait_until(|| matches!(alive.read(&mut [0]), Ok(0)));
    let is_ours = |it: walkdir::DirEntry| {
        !it.file_type().is_dir() || it.file_name().to_string_lossy().starts_with("building-")
    };
    let entries =
        || ["cache", "temporary"].into_iter().flat_map(|it| WalkDir::new(project.path(it)));
    wait_until(|| !entries().flatten().any(is_ours));
}

fn check_answer(project: &Project, compiler: &str, rounds: i64) {
    let output = run(project, compiler, rounds).output().unwrap();
    let expected = (0..rounds).fold(1_i64, |x, i| (x ^ i).wrapping_mul(3));
    let [printed, errors] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    assert_eq!(
        (output.status.code(), &*printed, &*errors),
        (Some(0), &*format!("{expected}i64\n"), "")
    );
}

/// Enough for a run to ask for the compiler.
const ROUNDS: i64 = 50_000_000;

#[test]
fn a_missing_compiler_changes_no_answer() {
    check_answer(&set_up(FAILING).0, "absent", ROUNDS);
}

#[test]
fn a_broken_compiler_changes_no_answer_and_is_not_waited_for() {
    for script in [FAILING, WRITING_RUBBISH, HANGING] {
        let ((project, mut alive), mut rounds) = (set_up(script), ROUNDS);
        wait_until(|| {
            check_answer(&project, "cc", rounds);
            rounds *= 2;
            project.path("started").exists()
        });
        wait_until_nothing_is_left(&project, &mut alive);
    }
}

#[test]
fn killing_skald_while_it_compiles_leaves_no_process_or_file() {
    let (project, mut alive) = set_up(HANGING);
    let mut skald = run(&project, "cc", 200_000_000_000).spawn().unwrap();
    wait_until(|| project.path("started").exists());
    let is_alive = alive.read(&mut [0]).is_err();
    skald.kill().and_then(|()| skald.wait()).unwrap();
    assert!(is_alive);
    wait_until_nothing_is_left(&project, &mut alive);
}
