//! Tells the client that long work is under way, and hears when the user cancels it there.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use dashmap::DashMap;
use tokio::sync::oneshot;
use tower_lsp::Client;
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::notification::Progress as Notification;
use tower_lsp::lsp_types::request::WorkDoneProgressCreate;
use tower_lsp::lsp_types::{
    ProgressParams, ProgressParamsValue, ProgressToken, WorkDoneProgress, WorkDoneProgressBegin,
    WorkDoneProgressCreateParams,
};

/// Work that ends sooner than this shows nothing.
const DELAY: Duration = Duration::from_millis(300);

pub struct Progress {
    client: Client,
    created: AtomicU64,
    /// Removing a sender ends its work and its report.
    running: DashMap<ProgressToken, [oneshot::Sender<()>; 2]>,
}

/// Where to report.
pub enum Channel {
    /// Under the token that came with the request.
    Given(ProgressToken),
    /// Under a token of our own.
    Created,
    Nowhere,
}

impl Progress {
    pub fn new(client: Client) -> Self {
        Self { client, created: AtomicU64::new(0), running: DashMap::new() }
    }

    pub async fn during<T>(
        &self,
        channel: Channel,
        title: &str,
        work: impl Future<Output = T>,
    ) -> Result<T> {
        let (token, create) = match channel {
            Channel::Given(token) => (token, false),
            Channel::Created => {
                let number = self.created.fetch_add(1, Ordering::Relaxed);
                (ProgressToken::String(format!("skald/{number}")), true)
            }
            Channel::Nowhere => return Ok(work.await),
        };
        let ((stop_work, cancelled), (stop_report, ended)) =
            (oneshot::channel(), oneshot::channel());
        self.running.insert(token.clone(), [stop_work, stop_report]);
        // tower-lsp cancels a request by dropping its future.
        let _running = Running(self, &token);
        tokio::spawn(report(self.client.clone(), token.clone(), create, title.into(), ended));
        tokio::select! {
            outcome = work => Ok(outcome),
            _ = cancelled => Err(Error::request_cancelled()),
        }
    }

    pub fn cancel(&self, token: &ProgressToken) {
        self.running.remove(token);
    }
}

struct Running<'a>(&'a Progress, &'a ProgressToken);

impl Drop for Running<'_> {
    fn drop(&mut self) {
        self.0.cancel(self.1);
    }
}

async fn report(
    client: Client,
    token: ProgressToken,
    create: bool,
    title: String,
    mut ended: oneshot::Receiver<()>,
) {
    if tokio::time::timeout(DELAY, &mut ended).await.is_ok() {
        return;
    }
    let params = WorkDoneProgressCreateParams { token: token.clone() };
    if create && client.send_request::<WorkDoneProgressCreate>(params).await.is_err() {
        return;
    }
    let send = |value| {
        let params =
            ProgressParams { token: token.clone(), value: ProgressParamsValue::WorkDone(value) };
        client.send_notification::<Notification>(params)
    };
    let begin = WorkDoneProgressBegin { title, cancellable: Some(true), ..Default::default() };
    send(WorkDoneProgress::Begin(begin)).await;
    let _ = ended.await;
    send(WorkDoneProgress::End(Default::default())).await;
}
