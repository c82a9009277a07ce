//! The child processes that evaluate: their ends, and their limits.

use std::time::{Duration, Instant};

use super::*;
use crate::session::PATIENCE;

fn only_worker(session: &Session) -> i32 {
    let threads = std::fs::read_dir(format!("/proc/{}/task", session.server.id())).unwrap();
    let children =
        threads.filter_map(|it| std::fs::read_to_string(it.unwrap().path().join("children")).ok());
    children.collect::<String>().trim().parse().unwrap()
}

fn await_end(process: i32) {
    let started = Instant::now();
    while std::fs::read_to_string(format!("/proc/{process}/stat"))
        .is_ok_and(|it| !it.contains(") Z "))
    {
        assert!(started.elapsed() < PATIENCE, "the worker is still running");
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[test]
fn cancelling_ends_the_worker() {
    let (mut session, file) = start();
    let id = start_endless(&mut session, &file, "work");
    let worker = only_worker(&session);
    session.notify("$/cancelRequest", json!({ "id": id }));
    await_end(worker);
}

#[test]
fn a_worker_ends_when_its_server_is_killed() {
    let (mut session, file) = start();
    start_endless(&mut session, &file, "work");
    let worker = only_worker(&session);
    session.server.kill().unwrap();
    await_end(worker);
}

#[test]
fn a_crashed_worker_costs_one_evaluation() {
    let (mut session, file) = start();
    let id = start_endless(&mut session, &file, "work");
    // SAFETY: `kill` touches no memory, and the process is our server's child.
    unsafe { libc::kill(only_worker(&session), libc::SIGKILL) };
    assert_error(&session.response(id)["result"], "ended abruptly");
    assert_eq!(evaluate(&mut session, &file, "pick", json!({ "i": "0" }))["value"], 1);
}

#[test]
fn a_value_is_computed_again_from_its_old_text_when_its_worker_has_gone() {
    let (mut session, mut file) = start();
    let handle = evaluate(&mut session, &file, "squares", json!({}))["handle"].clone();
    session.edit(&mut file, "2, 3", "5");
    let worker = only_worker(&session);
    // SAFETY: `kill` touches no memory, and the process is our server's child.
    unsafe { libc::kill(worker, libc::SIGKILL) };
    await_end(worker);
    let window = command(&mut session, "window", json!({ "handle": handle }));
    assert_eq!(window["cells"], json!(["1", "4", "9"]), "{window}");
}

#[test]
fn passing_the_memory_limit_names_the_setting() {
    let mut session = start_with(json!({ "memoryLimit": 200 }), json!({}));
    let file = session.open("a.fut", "def large = replicate 100_000_000 1f64\ndef small = 1i32");
    let answer = evaluate(&mut session, &file, "large", json!({}));
    assert_error(&answer, "memory limit of 200 MiB, which `skald.memoryLimit`");
    assert_eq!(evaluate(&mut session, &file, "small", json!({}))["value"], 1);
}
