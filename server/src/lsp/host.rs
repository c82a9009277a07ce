//! The one thread that owns the [`Workspace`]. It takes changes and queries in the order sent, and
//! runs each query on a snapshot in another thread, where the next change cancels it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use salsa::Database;
use tokio::runtime::Handle;
use tokio::sync::oneshot;
use tower_lsp::Client;
use tower_lsp::jsonrpc::{Error, ErrorCode, Result};

use super::diagnostics::Publisher;
use super::disk::Disk;
use super::workspace::Workspace;

/// Clients watch only their workspace folders, and some watch nothing.
const DISK_INTERVAL: Duration = Duration::from_secs(1);

pub struct Host {
    mailbox: mpsc::Sender<Job>,
}

enum Job {
    Change(Box<dyn FnOnce(&mut Workspace) + Send>),
    Read(Box<dyn FnOnce(&Workspace) + Send>),
    LookAtDisk,
}

impl Host {
    pub fn start(client: Client) -> Self {
        let (mailbox, jobs) = mpsc::channel();
        let (runtime, publisher) = (Handle::current(), Publisher::start(client));
        crate::spawn_with_large_stack(move || serve(&jobs, &runtime, &publisher));
        Self { mailbox }
    }

    pub fn change(&self, change: impl FnOnce(&mut Workspace) + Send + 'static) {
        self.send(Job::Change(Box::new(change)));
    }

    pub fn look_at_disk(&self) {
        self.send(Job::LookAtDisk);
    }

    /// Answers from a snapshot. Fails with "content modified" if a change comes first.
    pub async fn query<T: Send + 'static>(
        &self,
        query: impl FnOnce(&Workspace) -> T + Send + 'static,
    ) -> Result<T> {
        let runtime = Handle::current();
        let start = move |workspace: &Workspace| {
            let snapshot = workspace.clone();
            runtime.spawn_blocking(move || {
                salsa::Cancelled::catch(AssertUnwindSafe(|| query(&snapshot)))
            })
        };
        match self.read(start).await?.await {
            Ok(Ok(answer)) => Ok(answer),
            Ok(Err(salsa::Cancelled::PropagatedPanic)) | Err(_) => Err(Error::internal_error()),
            Ok(Err(_)) => Err(Error::new(ErrorCode::ContentModified)),
        }
    }

    /// Answers on the host's own thread, so no change can cancel it. It must be quick.
    pub async fn read<T: Send + 'static>(
        &self,
        read: impl FnOnce(&Workspace) -> T + Send + 'static,
    ) -> Result<T> {
        let (reply, answer) = oneshot::channel();
        self.send(Job::Read(Box::new(move |workspace| drop(reply.send(read(workspace))))));
        answer.await.map_err(|_| Error::internal_error())
    }

    fn send(&self, job: Job) {
        self.mailbox.send(job).expect("the host's thread runs until its mailbox is dropped");
    }
}

fn serve(jobs: &mpsc::Receiver<Job>, runtime: &Handle, publisher: &Publisher) {
    let (mut workspace, mut disk) = (Workspace::default(), Disk::default());
    let mut looked = Instant::now();
    loop {
        let first = match jobs.recv_timeout(DISK_INTERVAL.saturating_sub(looked.elapsed())) {
            Ok(job) => job,
            Err(RecvTimeoutError::Timeout) => {
                looked = Instant::now();
                Job::LookAtDisk
            }
            Err(RecvTimeoutError::Disconnected) => return,
        };
        let mut changed = false;
        for job in std::iter::once(first).chain(jobs.try_iter()) {
            // A panic costs one job. The hook has logged it.
            let run = AssertUnwindSafe(|| run(job, &mut workspace, &mut disk));
            changed |= catch_unwind(run).unwrap_or(true);
        }
        if changed {
            let (snapshot, publisher) = (workspace.clone(), publisher.clone());
            runtime.spawn_blocking(move || publisher.check(&snapshot));
        }
    }
}

/// Tells whether the workspace changed.
fn run(job: Job, workspace: &mut Workspace, disk: &mut Disk) -> bool {
    match job {
        Job::Change(change) => {
            // Snapshots share the table of documents, so they must be gone before it changes.
            workspace.db.trigger_cancellation();
            change(workspace);
            true
        }
        Job::Read(read) => {
            read(workspace);
            false
        }
        Job::LookAtDisk => disk.refresh(workspace),
    }
}
