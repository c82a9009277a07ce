//! The one thread that owns the [`Workspace`]. It takes changes and queries in the order sent, and
//! runs each query on a snapshot in another thread, where the next change cancels it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use salsa::{CancellationToken, Cancelled, Database as _};
use tokio::runtime::Handle;
use tokio::sync::oneshot;
use tower_lsp::jsonrpc::{Error, ErrorCode, Result};

use super::diagnostics::Publisher;
use super::workspace::{Change, Workspace};

/// Clients watch only their workspace folders, and some watch nothing.
const DISK_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct Host {
    mailbox: mpsc::Sender<Job>,
}

type Changer = Box<dyn FnOnce(&mut Workspace) -> Option<Change> + Send>;
type Observer = Box<dyn FnMut(&Workspace, &Change) + Send>;

enum Job {
    Change(Changer),
    Read(Box<dyn FnOnce(&Workspace) + Send>),
    Observe(Observer),
}

impl Host {
    pub fn start(publisher: Publisher) -> Self {
        let (mailbox, jobs) = mpsc::channel();
        let runtime = Handle::current();
        session::stack::spawn_with_large_stack(move || serve(&jobs, &runtime, &publisher));
        Self { mailbox }
    }

    /// `change` says what it did, if that can alter any answer.
    pub fn change(&self, change: impl FnOnce(&mut Workspace) -> Option<Change> + Send + 'static) {
        self.send(Job::Change(Box::new(change)));
    }

    /// Calls `observer` after each change, before any later request, on the host's own thread. It
    /// must be quick, and keep no snapshot.
    pub fn observe(&self, observer: impl FnMut(&Workspace, &Change) + Send + 'static) {
        self.send(Job::Observe(Box::new(observer)));
    }

    /// Answers from a snapshot. Fails with "content modified" if an edit comes first, since that moves
    /// positions; after any other change it starts again. Dropping the future ends the work.
    pub async fn query<T: Send + 'static>(
        &self,
        query: impl Fn(&Workspace) -> T + Send + Sync + 'static,
    ) -> Result<T> {
        let (query, mut asked_at) = (Arc::new(query), None);
        loop {
            let (query, runtime) = (Arc::clone(&query), Handle::current());
            let start = move |workspace: &Workspace| {
                let snapshot = workspace.clone();
                let guard = CancelOnDrop(snapshot.db.cancellation_token());
                let work = move || Cancelled::catch(AssertUnwindSafe(|| query(&snapshot)));
                let is_current = asked_at.is_none_or(|edits| edits == workspace.edits);
                is_current.then(|| (workspace.edits, guard, runtime.spawn_blocking(work)))
            };
            let modified = Error::new(ErrorCode::ContentModified);
            let (edits, _guard, work) = self.read(start).await?.ok_or(modified)?;
            match work.await {
                Ok(Ok(answer)) => return Ok(answer),
                Ok(Err(Cancelled::PendingWrite)) => asked_at = Some(edits),
                Ok(Err(_)) | Err(_) => return Err(crashed()),
            }
        }
    }

    /// Answers on the host's own thread, so no change can cancel it. It must be quick.
    pub async fn read<T: Send + 'static>(
        &self,
        read: impl FnOnce(&Workspace) -> T + Send + 'static,
    ) -> Result<T> {
        let (reply, answer) = oneshot::channel();
        self.send(Job::Read(Box::new(move |workspace| drop(reply.send(read(workspace))))));
        answer.await.map_err(|_| crashed())
    }

    fn send(&self, job: Job) {
        self.mailbox.send(job).expect("the host's thread runs until its mailbox is dropped");
    }
}

/// The answer to a request that panicked. The panic's hook has logged it.
pub fn crashed() -> Error {
    let message = session::report::internal("this request failed; see the server's log");
    Error { message: message.into(), ..Error::internal_error() }
}

struct CancelOnDrop(CancellationToken);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

fn serve(jobs: &mpsc::Receiver<Job>, runtime: &Handle, publisher: &Publisher) {
    let (mut workspace, mut observers) = (Workspace::default(), Vec::new());
    let (mut looked, mut edits_then) = (Instant::now(), 0);
    loop {
        let first = match jobs.recv_timeout(DISK_INTERVAL.saturating_sub(looked.elapsed())) {
            Ok(job) => job,
            Err(RecvTimeoutError::Timeout) => {
                looked = Instant::now();
                let is_pause =
                    std::mem::replace(&mut edits_then, workspace.edits) == workspace.edits;
                Job::Change(Box::new(move |workspace| {
                    workspace.look_at_disk().or_else(|| is_pause.then(|| workspace.renew())?)
                }))
            }
            Err(RecvTimeoutError::Disconnected) => return,
        };
        let mut changed = false;
        for job in std::iter::once(first).chain(jobs.try_iter()) {
            // A panic costs one job.
            let run = AssertUnwindSafe(|| run(job, &mut workspace, &mut observers));
            changed |= catch_unwind(run).unwrap_or(true);
        }
        if changed {
            let (snapshot, publisher) = (workspace.clone(), publisher.clone());
            runtime.spawn_blocking(move || publisher.check(&snapshot));
        }
    }
}

/// Tells whether the workspace changed.
fn run(job: Job, workspace: &mut Workspace, observers: &mut Vec<Observer>) -> bool {
    match job {
        Job::Change(change) => {
            let Some(change) = change(workspace) else { return false };
            if let Change::Renewed = change {
                tracing::info!("renewed the database after {} edits", workspace.edits);
            }
            observers.iter_mut().for_each(|observer| observer(workspace, &change));
            return true;
        }
        Job::Read(read) => read(workspace),
        Job::Observe(observer) => observers.push(observer),
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_panic_fails_one_request_and_leaves_the_rest_working() {
        let host = Host::start(Publisher::default());
        let failed = host.query(|_| panic!("in a query")).await;
        assert_eq!(failed, Err::<(), _>(crashed()));
        assert_eq!(host.read(|_| panic!("on the host's thread")).await, Err::<(), _>(crashed()));
        host.change(|_| panic!("in a change"));
        assert_eq!(host.query(|workspace| workspace.edits).await, Ok(0));
    }
}
