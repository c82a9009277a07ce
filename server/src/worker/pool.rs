//! The server's side: evaluations queue for one of a few child processes.

use std::io;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Mutex;
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};
use tokio::sync::Semaphore;

use super::Job;
use crate::failure::INTERNAL;
use crate::report;
use crate::selection::{Answer, Status};

/// Each worker uses every core, so more would only wait in a different place.
const WORKERS: usize = 3;

pub struct Pool {
    places: Semaphore,
    /// The most recently used is last, and is taken first: it has the warmest caches.
    idle: Mutex<Vec<Worker>>,
    threads: Option<usize>,
}

impl Pool {
    pub fn new(threads: Option<usize>) -> Self {
        Self { places: Semaphore::new(WORKERS), idle: Mutex::default(), threads }
    }

    /// The limit counts from when a worker is free. Dropping this future ends that worker.
    pub async fn run(&self, job: &Job, limit: Duration) -> Answer {
        let _place = self.places.acquire().await.expect("the pool is never closed");
        match tokio::time::timeout(limit, self.run_in_worker(job)).await {
            Ok(Ok(answer)) => answer,
            Ok(Err(error)) => Answer::error(format!("the evaluation ended abruptly: {error}")),
            Err(_) => Answer {
                status: Status::Timeout,
                ..Answer::error(format!("stopped at the time limit of {limit:?}"))
            },
        }
    }

    async fn run_in_worker(&self, job: &Job) -> io::Result<Answer> {
        let mut worker = self.take_idle().map_or_else(|| Worker::start(self.threads), Ok)?;
        let answer = worker.ask(job).await?;
        self.idle.lock().expect("nothing panics under this lock").push(worker);
        Ok(answer)
    }

    fn take_idle(&self) -> Option<Worker> {
        let mut idle = self.idle.lock().expect("nothing panics under this lock");
        idle.retain_mut(|worker| matches!(worker.child.try_wait(), Ok(None)));
        idle.pop()
    }
}

struct Worker {
    child: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
}

impl Worker {
    fn start(threads: Option<usize>) -> io::Result<Self> {
        let mut child = Command::new(own_binary()?)
            .arg("worker")
            .args(threads.map(|threads| format!("--threads={threads}")))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .kill_on_drop(true)
            .spawn()?;
        let input = child.stdin.take().expect("the input is piped");
        let output = BufReader::new(child.stdout.take().expect("the output is piped"));
        Ok(Self { child, input, output })
    }

    async fn ask(&mut self, job: &Job) -> io::Result<Answer> {
        let mut line = serde_json::to_string(job)? + "\n";
        self.input.write_all(line.as_bytes()).await?;
        line.clear();
        if self.output.read_line(&mut line).await? == 0 {
            let status = self.child.wait().await?;
            return Err(io::Error::other(match status.code() {
                Some(code) if code == i32::from(INTERNAL) => {
                    report::internal("see the server's log")
                }
                _ => format!("{status}. It may have run out of memory or stack"),
            }));
        }
        Ok(serde_json::from_str(&line)?)
    }
}

/// On Linux this is the running program even after an update has replaced its file.
fn own_binary() -> io::Result<PathBuf> {
    if cfg!(target_os = "linux") { Ok("/proc/self/exe".into()) } else { std::env::current_exe() }
}
