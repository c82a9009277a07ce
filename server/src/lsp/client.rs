//! What the server asks of the editor, or watches it for, of its own accord. None of it is awaited in
//! a handler, since an editor may take any time to answer.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::{Mutex, mpsc};
use tower_lsp::Client;
use tower_lsp::lsp_types::{ConfigurationItem, MessageType, Registration};

use super::abilities::Abilities;
use super::capabilities::source_patterns;
use super::host::Host;
use super::settings;
use super::workspace::{Change, Workspace};

const EDITOR_INTERVAL: Duration = Duration::from_millis(500);

/// Gathers a burst of changes into one request to refresh.
const REFRESH_DELAY: Duration = Duration::from_millis(300);

/// Keeps the workspace's settings in step with the editor's.
#[derive(Clone)]
pub struct Configuration {
    client: Client,
    host: Host,
    /// Held while the editor is asked, so that an old answer never overtakes a new one.
    turn: Arc<Mutex<()>>,
}

impl Configuration {
    pub fn new(client: Client, host: Host) -> Self {
        Self { client, host, turn: Arc::default() }
    }

    pub fn apply(&self, sent: &Value) {
        let sent = settings::section(sent).clone();
        let (client, problems) = (self.client.clone(), settings::problems(&sent).join("; "));
        self.host.change(move |workspace| workspace.configure(&sent));
        if !problems.is_empty() {
            tokio::spawn(async move { client.show_message(MessageType::WARNING, problems).await });
        }
    }

    pub async fn ask(self) {
        let _turn = self.turn.lock().await;
        let item = ConfigurationItem { scope_uri: None, section: Some(settings::SECTION.into()) };
        match self.client.configuration(vec![item]).await.as_deref() {
            Ok([answer @ Value::Object(_)]) => self.apply(&json!({ settings::SECTION: answer })),
            Ok(_) => {}
            Err(error) => tracing::warn!("the client won't give its settings: {error}"),
        }
    }
}

/// Asks to hear of changes to source files and to the settings.
pub async fn register(client: Client, abilities: Abilities) {
    let watchers = Vec::from_iter(source_patterns().map(|it| json!({ "globPattern": it })));
    let wanted = [
        (abilities.watches_files, "didChangeWatchedFiles", json!({ "watchers": watchers })),
        (
            abilities.registers_settings,
            "didChangeConfiguration",
            json!({ "section": settings::SECTION }),
        ),
    ];
    for (_, name, options) in wanted.into_iter().filter(|(is_able, ..)| *is_able) {
        let method = format!("workspace/{name}");
        let registration =
            Registration { id: name.into(), method, register_options: Some(options) };
        if let Err(error) = client.register_capability(vec![registration]).await {
            tracing::warn!("the client won't send {name}: {error}");
        }
    }
}

/// An editor asks again by itself only about the document that it edited. This tells it when the
/// hints, lenses and colours of others may have changed.
pub fn refresh_after_changes(client: Client, host: &Host, abilities: Abilities) {
    let (sender, mut changes) = mpsc::unbounded_channel();
    host.observe(move |workspace, change| {
        let document = match *change {
            Change::Opened(file) | Change::Edited(file) | Change::Closed(file) => {
                Some(file.path(&workspace.db).to_owned())
            }
            Change::Disk | Change::Settings => None,
            Change::Renewed => return,
        };
        if !workspace.open_files().is_empty() {
            let _ = sender.send(document);
        }
    });
    let host = host.clone();
    tokio::spawn(async move {
        while let Some(first) = changes.recv().await {
            tokio::time::sleep(REFRESH_DELAY).await;
            let later = std::iter::from_fn(|| changes.try_recv().ok());
            let burst: HashSet<Option<PathBuf>> = later.chain([first]).collect();
            let reaches_others = move |workspace: &Workspace| {
                let mut files = burst.iter().map(|path| workspace.db.known_file(path.as_ref()?));
                files.any(|file| file.is_none_or(|file| workspace.is_imported(file)))
            };
            if host.query(reaches_others).await == Ok(false) {
                continue;
            }
            // A refusal leaves the editor's picture a little stale, and nothing can be done about it.
            let _ = tokio::join!(
                async { abilities.refreshes_hints && client.inlay_hint_refresh().await.is_ok() },
                async { abilities.refreshes_lenses && client.code_lens_refresh().await.is_ok() },
                async {
                    abilities.refreshes_tokens && client.semantic_tokens_refresh().await.is_ok()
                },
            );
        }
    });
}

/// Ends the server when the editor's process ends, even if another process holds our input open.
pub async fn exit_with(editor: u32) {
    // In a container, the editor's number means nothing.
    if !session::platform::is_running(editor) {
        return;
    }
    while session::platform::is_running(editor) {
        tokio::time::sleep(EDITOR_INTERVAL).await;
    }
    std::process::exit(1);
}
