//! `skald/notebook`: a kernel for each open notebook, and what is known of its cells unrun.

mod cells;
mod running;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use analysis::Language;
use cells::{Cells, Question};
use running::Notebook;
use serde::Deserialize;
use serde_json::{Value, json};
use session::kernel::{Kernel, Source};
use session::worker::{Limits, Session};
use tokio::sync::Mutex;
use tower_lsp::Client;
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::lsp_types::Url;
use tower_lsp::lsp_types::notification::Notification;

use super::jobs;
use crate::lsp::host::Host;
use crate::lsp::workspace::{Workspace, path_of};

#[derive(Deserialize)]
pub struct Request {
    uri: Url,
    #[serde(flatten)]
    task: Task,
}

#[derive(Deserialize)]
#[serde(tag = "task", rename_all = "camelCase")]
enum Task {
    Run { language: String, label: String, text: String },
    Interrupt,
    Restart,
    Values,
    Show { name: String },
    Analyze { language: String, cells: Vec<String>, question: Question },
}

/// The latest trace of a cell that is running, or how much of a file it has read.
enum Progress {}

impl Notification for Progress {
    type Params = Value;
    const METHOD: &str = "skald/notebookProgress";
}

pub struct Notebooks {
    client: Client,
    open: Mutex<HashMap<Url, Arc<Notebook>>>,
}

impl Notebooks {
    pub fn new(client: Client) -> Notebooks {
        Notebooks { client, open: Mutex::default() }
    }

    pub async fn answer(&self, host: &Host, session: &Session, request: Request) -> Result<Value> {
        let Request { uri, task } = request;
        let settings =
            |it: &Workspace| (jobs::limits(it, false), it.abilities.encoding, it.roots.clone());
        let (limits, encoding, roots) = host.read(settings).await?;
        let folder = path_of(&uri).parent().filter(|it| it.is_absolute()).map(Path::to_owned);
        let home = folder.or_else(|| roots.into_iter().next()).unwrap_or_default();
        let running = self.open.lock().await.get(&uri).cloned();
        Ok(match (task, running) {
            (Task::Run { language, label, text }, _) => {
                let notebook = self.started(&uri, named(&language)?, home).await?;
                // The user is there to interrupt.
                let limits = Limits { time: Duration::MAX, ..limits };
                let tell = |line: String| {
                    let (client, word) = (self.client.clone(), json!({ "uri": uri, "line": line }));
                    tokio::spawn(async move { client.send_notification::<Progress>(word).await });
                };
                json!(notebook.run(session, Source::new(label, text), limits, tell).await)
            }
            (Task::Analyze { language, cells, question }, running) => {
                let language = named(&language)?;
                let bound = running.map(|it| it.bound().clone()).unwrap_or_default();
                let work = move || {
                    Cells::new((language, &home), &cells, &bound, encoding).answer(question)
                };
                let answer = tokio::task::spawn_blocking(work).await;
                answer.map_err(|_| Error::internal_error())?.unwrap_or_default()
            }
            (Task::Interrupt, Some(notebook)) => {
                notebook.kernel.interrupt();
                Value::Null
            }
            (Task::Restart, Some(notebook)) => {
                self.open.lock().await.remove(&uri);
                notebook.kernel.restart().await;
                Value::Null
            }
            (Task::Values, Some(notebook)) => json!(notebook.kernel.values()),
            (Task::Show { name }, Some(notebook)) => {
                json!(jobs::plain(notebook.kernel.show(session, &name, limits).await))
            }
            (_, None) => Value::Null,
        })
    }

    async fn started(&self, uri: &Url, language: Language, home: PathBuf) -> Result<Arc<Notebook>> {
        let mut open = self.open.lock().await;
        match open.get(uri) {
            Some(notebook) if notebook.kernel.language() == language => Ok(Arc::clone(notebook)),
            Some(notebook) => Err(Error::invalid_params(format!(
                "this notebook is running {}: restart the kernel to change the language",
                notebook.kernel.language().name()
            ))),
            None => {
                let kernel = Kernel::new(language, home, fastrand::u64(..));
                let kernel = kernel.map_err(|it| Error::invalid_params(it.to_string()))?;
                let notebook = Arc::new(Notebook::new(kernel));
                open.insert(uri.clone(), Arc::clone(&notebook));
                Ok(notebook)
            }
        }
    }
}

fn named(language: &str) -> Result<Language> {
    Language::from_name(language)
        .ok_or_else(|| Error::invalid_params(format!("there is no language `{language}`")))
}
