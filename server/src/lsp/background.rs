//! Checks the files of the workspace that aren't open, so that an edit which breaks an importer shows.
//!
//! It has a thread and a database of its own, so no keystroke ever waits for it. It starts when the typing
//! pauses, and gives up at the next change.

use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError, TryRecvError};
use std::time::{Duration, Instant};

use analysis::{Db, File};
use itertools::Itertools;
use session::sources;
use tokio::runtime::Handle;
use tower_lsp::lsp_types::TextDocumentItem;

use super::abilities::Abilities;
use super::diagnostics::Publisher;
use super::host::Host;
use super::workspace::Workspace;

const PAUSE: Duration = Duration::from_millis(500);
/// Between two looks for new and changed files. After a slow look, it's this many times that look.
const DISK_INTERVAL: (Duration, u32) = (Duration::from_secs(2), 50);
const MOST_FILES: usize = 5000;

/// What only the client knows.
struct ClientState {
    documents: Vec<TextDocumentItem>,
    roots: Vec<PathBuf>,
    abilities: Abilities,
    edits: u64,
}

struct Background {
    mirror: Workspace,
    /// The workspace's own files.
    files: Vec<File>,
    /// Whether anything has changed since the last round that was finished.
    is_due: bool,
    changes: mpsc::Receiver<()>,
}

pub fn start(host: Host, publisher: Publisher) {
    let (signal, changes) = mpsc::channel();
    host.observe(move |_, _| _ = signal.send(()));
    let runtime = Handle::current();
    session::stack::spawn_with_large_stack(move || {
        let mut background =
            Background { mirror: Workspace::default(), files: Vec::new(), is_due: true, changes };
        let mut interval = PAUSE;
        while background.wait(interval)
            && let Ok(client) = runtime.block_on(host.read(ClientState::of))
        {
            let started = Instant::now();
            background.catch_up(client);
            interval = DISK_INTERVAL.0.max(DISK_INTERVAL.1 * started.elapsed());
            background.round(&publisher);
        }
    });
}

impl ClientState {
    fn of(workspace: &Workspace) -> ClientState {
        let db = &workspace.db;
        let item = |file: File| {
            let (language, text) = (file.language(db).name().into(), file.text(db).into());
            Some(TextDocumentItem::new(
                workspace.uri(file)?,
                language,
                workspace.version(file)?,
                text,
            ))
        };
        ClientState {
            documents: workspace.open_files().into_iter().filter_map(item).collect(),
            roots: workspace.roots.clone(),
            abilities: workspace.abilities,
            edits: workspace.edits,
        }
    }
}

impl Background {
    /// Until changes have come and paused, or none has for this long. Tells whether the server goes on.
    fn wait(&mut self, interval: Duration) -> bool {
        loop {
            match self.changes.recv_timeout(if self.is_due { PAUSE } else { interval }) {
                Ok(()) => self.is_due = true,
                Err(error) => return error == RecvTimeoutError::Timeout,
            }
        }
    }

    fn catch_up(&mut self, ClientState { documents, roots, abilities, edits }: ClientState) {
        let mirror = &mut self.mirror;
        (mirror.abilities, mirror.edits) = (abilities, edits);
        let open =
            mirror.open_files().into_iter().filter_map(|file| mirror.uri(file)).collect_vec();
        for closed in open.iter().filter(|&uri| documents.iter().all(|it| it.uri != *uri)) {
            mirror.close(closed);
        }
        for document in documents.into_iter().filter(|_| self.is_due && !roots.is_empty()) {
            mirror.open(document);
        }
        self.is_due |= mirror.renew().is_some() | mirror.look_at_disk().is_some();

        let db = &mirror.db;
        let entries =
            roots.iter().flat_map(|root| sources::own(db, root).take(sources::MAX_ENTRIES));
        let found = entries.flatten().filter_map(sources::source).take(MOST_FILES);
        let files = found.map(|(path, language)| db.file(&path, language)).collect_vec();
        self.is_due |= files != self.files;
        self.files = files;
    }

    fn round(&mut self, publisher: &Publisher) {
        let is_quiet = || self.changes.try_recv() == Err(TryRecvError::Empty);
        self.is_due = self.is_due && !publisher.check_unopened(&self.mirror, &self.files, is_quiet);
    }
}
