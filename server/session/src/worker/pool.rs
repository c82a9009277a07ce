//! The session's side: evaluations queue for one of a few child processes.

use std::io;
use std::process::Stdio;
use std::sync::{LazyLock, Mutex, MutexGuard};
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};
use tokio::sync::Semaphore;

use super::memory::OVER_LIMIT;
use super::{INTERNAL, Job, Message, Recipe};
use crate::data::Folder;
use crate::dependencies::Event;
use crate::protocol::{Answer, Status};
use crate::selection::inspect::Inspection;
use crate::{platform, report};

/// Each worker uses every core, so more would only wait in a different place.
const WORKERS: usize = 3;

pub struct Pool {
    places: Semaphore,
    /// Background work has a place of its own, so that it never keeps the user waiting, or waits.
    background: Semaphore,
    /// The most recently used is last, and is taken first: it has the warmest caches.
    idle: Mutex<Vec<Worker>>,
    threads: Option<usize>,
    /// Without one, each worker reads data files for itself.
    folder: LazyLock<Option<Folder>>,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Limits {
    pub time: Duration,
    /// In MiB.
    pub memory: f64,
    pub is_background: bool,
}

impl Limits {
    /// The defaults, for work that the user waits for.
    pub const SECONDS: f64 = 60.0;
    pub const MEBIBYTES: f64 = 4096.0;
}

/// Hears each event as it comes.
type Listener<'a> = &'a mut (dyn FnMut(Event) + Send);

/// Why a worker gave no answer.
enum Loss {
    OverMemory,
    Ended(String),
}

impl Pool {
    pub fn new(threads: Option<usize>) -> Self {
        let (places, background) = (Semaphore::new(WORKERS), Semaphore::new(1));
        Self {
            places,
            background,
            idle: Mutex::default(),
            threads,
            folder: LazyLock::new(|| Folder::new().ok()),
        }
    }

    /// Gives the recipe's answer or, with an `inspection`, that about its result. The time
    /// limit counts from when a worker is free. Dropping this future ends that worker.
    pub async fn run(
        &self,
        recipe: &Recipe,
        inspection: Option<&Inspection>,
        limits: Limits,
        listener: Listener<'_>,
    ) -> Answer {
        let places = if limits.is_background { &self.background } else { &self.places };
        let _place = places.acquire().await.expect("the pool is never closed");
        let folder = self.folder.as_ref().map(|folder| folder.path().into());
        let job = Job {
            recipe,
            inspection,
            folder,
            memory_limit: (limits.memory * f64::from(1 << 20)) as u64,
        };
        let passed = |what: String, setting: &str| {
            let answer = Answer::error(format!("stopped at the {what}, which `{setting}` sets"));
            Answer { setting: Some(setting.into()), ..answer }
        };
        match tokio::time::timeout(
            limits.time,
            self.run_in_worker(&job, limits.is_background, listener),
        )
        .await
        {
            Ok(Ok(answer)) => answer,
            Ok(Err(Loss::Ended(why))) => {
                Answer::error(format!("the evaluation ended abruptly: {why}"))
            }
            Ok(Err(Loss::OverMemory)) => {
                passed(format!("memory limit of {} MiB", limits.memory), "skald.memoryLimit")
            }
            Err(_) => {
                let setting = if limits.is_background {
                    "skald.backgroundTimeLimit"
                } else {
                    "skald.timeLimit"
                };
                Answer {
                    status: Status::Timeout,
                    ..passed(format!("time limit of {:?}", limits.time), setting)
                }
            }
        }
    }

    async fn run_in_worker(
        &self,
        job: &Job<&Recipe, &Inspection>,
        is_background: bool,
        listener: Listener<'_>,
    ) -> Result<Answer, Loss> {
        let line = serde_json::to_string(job).map_err(io::Error::from)? + "\n";
        let mut worker = loop {
            let Some(mut idle) = self.take_idle(job.recipe.result, is_background) else {
                let mut new = Worker::start(self.threads, is_background)?;
                new.give(&line).await?;
                break new;
            };
            // One that was killed while it was idle costs no evaluation.
            if idle.give(&line).await.is_ok() {
                break idle;
            }
        };
        loop {
            match serde_json::from_slice(&worker.line().await?).map_err(io::Error::from)? {
                Message::Accepted => {}
                Message::Event(event) => listener(event),
                Message::Done { answer, kept } => {
                    self.idle().push(Worker { kept, ..worker });
                    return Ok(*answer);
                }
            }
        }
    }

    /// The one that keeps this result, if there is one. A watch that runs away must not take the
    /// user's values with it, so each kind of work has its own.
    fn take_idle(&self, result: u64, is_background: bool) -> Option<Worker> {
        let mut idle = self.idle();
        let keeper = idle.iter().rposition(|worker| worker.kept.contains(&result));
        let found =
            keeper.or_else(|| idle.iter().rposition(|it| it.is_background == is_background));
        found.map(|at| idle.remove(at))
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Worker>> {
        self.idle.lock().expect("nothing panics under this lock")
    }
}

struct Worker {
    child: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    kept: Vec<u64>,
    is_background: bool,
}

impl Worker {
    fn start(threads: Option<usize>, is_background: bool) -> io::Result<Self> {
        let mut child = platform::without_window(&mut Command::new(platform::own_binary()?))
            .arg("worker")
            .args(threads.map(|threads| format!("--threads={threads}")))
            .args(engine::chosen_compiler().map(|name| format!("--c-compiler={}", name.display())))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .kill_on_drop(true)
            .spawn()?;
        let input = child.stdin.take().expect("the input is piped");
        let output = BufReader::new(child.stdout.take().expect("the output is piped"));
        Ok(Self { child, input, output, kept: Vec::new(), is_background })
    }

    /// Returns once the worker has said that it has the job.
    async fn give(&mut self, job: &str) -> Result<(), Loss> {
        self.input.write_all(job.as_bytes()).await?;
        self.line().await.map(drop)
    }

    async fn line(&mut self) -> Result<Vec<u8>, Loss> {
        let mut line = Vec::new();
        self.output.read_until(b'\n', &mut line).await?;
        if !line.ends_with(b"\n") {
            let status = self.child.wait().await?;
            return Err(match status.code() {
                Some(OVER_LIMIT) => Loss::OverMemory,
                Some(code) if code == i32::from(INTERNAL) => {
                    Loss::Ended(report::internal("see the server's log"))
                }
                _ => Loss::Ended(format!("{status}. It may have run out of memory or stack")),
            });
        }
        Ok(line)
    }
}

impl From<io::Error> for Loss {
    fn from(error: io::Error) -> Self {
        Loss::Ended(error.to_string())
    }
}
