//! Tells the client when a file that one of its results read has changed on disk. An editor's own
//! watcher sees only the workspace, and can't tell which version a result read.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use session::data::FileVersion;
use tower_lsp::Client;

use super::wire::Outdated;

/// How often the files that results and watches have read are looked at.
pub const INTERVAL: Duration = Duration::from_millis(500);

#[derive(Clone, Default)]
pub struct Followed(Arc<Mutex<HashSet<FileVersion>>>);

pub fn name(version: &FileVersion) -> String {
    format!("{:x}", version.stamp.unwrap_or_default())
}

impl Followed {
    pub fn add(&self, versions: &[FileVersion]) {
        self.versions().extend(versions.iter().cloned());
    }

    pub async fn report(self, client: Client) {
        loop {
            tokio::time::sleep(INTERVAL).await;
            let gone = self.versions().extract_if(|it| !it.is_current()).collect::<Vec<_>>();
            if !gone.is_empty() {
                let versions = gone.iter().map(name).collect();
                client.send_notification::<Outdated>(Outdated { versions }).await;
            }
        }
    }

    fn versions(&self) -> MutexGuard<'_, HashSet<FileVersion>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
