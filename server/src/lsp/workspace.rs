//! The analysis database together with the client's open documents, folders and settings.

use std::collections::HashMap;
use std::mem;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use analysis::{Database, Db, Edit, File, Language, Span};
use dashmap::DashMap;
use itertools::Itertools;
use salsa::Database as _;
use serde_json::Value;
use tower_lsp::lsp_types::{DidChangeTextDocumentParams, Location, TextDocumentItem, Url};

use super::abilities::Abilities;
use super::disk::Disk;
use super::positions::{self, Positions};
use super::settings::Settings;
use super::shipped;

/// The database keeps something of each name that was ever typed, so it's replaced after this many edits.
const EDITS_PER_DATABASE: u64 = 1000;

/// A clone is a snapshot, which [`super::host`] keeps from outliving the next change.
#[derive(Clone, Default)]
pub struct Workspace {
    pub db: Database,
    pub abilities: Abilities,
    pub settings: Settings,
    /// Whether code may run unasked.
    pub is_trusted: bool,
    /// How many times a document has been edited.
    pub edits: u64,
    /// Those of the latest change. Each range is in the text that the edits before it left.
    pub last_edits: Vec<Edit>,
    pub roots: Vec<PathBuf>,
    /// Snapshots share it, so they are cancelled before it changes.
    documents: Arc<DashMap<File, Document>>,
    disk: Arc<Disk>,
    /// The document that changed last, whose diagnostics the user is waiting for.
    latest: Option<File>,
    /// What `edits` was when the database was made.
    renewed_at: u64,
}

#[derive(Clone)]
struct Document {
    uri: Url,
    version: i32,
    /// Most editors keep a byte order mark out of the text, and only the disk shows it.
    shows_mark: bool,
}

/// What has just happened to the workspace.
pub enum Change {
    Opened(File),
    Edited(File),
    /// The file now has the text that is on disk.
    Closed(File),
    /// A file that isn't open has changed, appeared or gone.
    Disk,
    Settings,
    /// There is a new database, with the same texts. A `File` from before means nothing now, so none
    /// may be held across an `await`.
    Renewed,
}

impl Workspace {
    pub fn open(&mut self, item: TextDocumentItem) -> Option<Change> {
        let TextDocumentItem { uri, language_id, version, text } = item;
        let path = path_of(&uri);
        let language = Language::from_path(&path).or_else(|| Language::from_name(&language_id));
        // A copy of an embedded file is served as the original, which never changes.
        let language = language.filter(|_| shipped::original(&path).is_none())?;
        self.db.trigger_cancellation();
        let file = self.db.set_text(&path, language, &text);
        let shows_mark = text.starts_with(File::BYTE_ORDER_MARK);
        self.documents.insert(file, Document { uri, version, shows_mark });
        self.reload(file);
        self.latest = Some(file);
        self.share_with_twins(file);
        Some(Change::Opened(file))
    }

    pub fn change(&mut self, params: DidChangeTextDocumentParams) -> Option<Change> {
        let file = self.open_file(&params.text_document.uri)?;
        self.db.trigger_cancellation();
        self.last_edits.clear();
        for change in params.content_changes {
            let edit = match change.range {
                Some(range) => self.positions(file).edit(range, change.text),
                None => positions::difference(file.text(&self.db), &change.text),
            };
            self.db.edit(file, edit.range, &edit.text);
            self.last_edits.push(edit);
        }
        let version = params.text_document.version;
        self.documents.alter(&file, |_, old| Document { version, ..old });
        (self.latest, self.edits) = (Some(file), self.edits + 1);
        self.share_with_twins(file);
        Some(Change::Edited(file))
    }

    pub fn close(&mut self, uri: &Url) -> Option<Change> {
        let file = self.open_file(uri)?;
        self.db.trigger_cancellation();
        self.documents.remove(&file);
        self.reload(file);
        self.share_with_twins(file);
        Some(Change::Closed(file))
    }

    pub fn configure(&mut self, sent: &Value) -> Option<Change> {
        let settings = self.settings.with(sent);
        if self.settings == settings {
            return None;
        }
        self.db.trigger_cancellation();
        self.settings = settings;
        Some(Change::Settings)
    }

    pub fn trust(&mut self, is_trusted: bool) -> Option<Change> {
        self.db.trigger_cancellation();
        self.is_trusted = is_trusted;
        Some(Change::Settings)
    }

    pub fn change_roots(&mut self, added: &[Url], removed: &[Url]) {
        self.roots.retain(|root| !removed.iter().any(|uri| path_of(uri) == *root));
        self.roots.extend(added.iter().map(path_of).filter(|root| root.is_absolute()));
    }

    pub fn look_at_disk(&mut self) -> Option<Change> {
        let sightings = self.disk.look(&self.db);
        let files = sightings.iter().map(|(file, _)| *file).collect_vec();
        if !files.is_empty() {
            Arc::make_mut(&mut self.disk).record(sightings);
        }
        let changed = files.into_iter().filter(|&file| self.reload(file)).count();
        (changed > 0).then_some(Change::Disk)
    }

    /// Does nothing unless there have been many edits. The next check is as slow as a first one.
    pub fn renew(&mut self) -> Option<Change> {
        if self.edits - self.renewed_at < EDITS_PER_DATABASE {
            return None;
        }
        self.db.trigger_cancellation();
        let twins = self.open_files().into_iter().flat_map(|file| self.twins(file)).collect_vec();
        let (old, documents) = (mem::take(&mut self.db), mem::take(&mut self.documents));
        for twin in twins {
            self.db.file(twin.path(&old), twin.language(&old));
        }
        let mut successors = HashMap::new();
        for (file, document) in Arc::unwrap_or_clone(documents) {
            let successor = self.db.set_text(file.path(&old), file.language(&old), file.text(&old));
            self.documents.insert(successor, document);
            successors.insert(file, successor);
        }
        self.latest = self.latest.and_then(|file| successors.get(&file).copied());
        (self.disk, self.renewed_at) = (Arc::default(), self.edits);
        // This finds marks, and gives the twins their open documents' texts.
        self.look_at_disk();
        Some(Change::Renewed)
    }

    /// Gives a file that isn't open its text: that of an open link to it, or else the disk's.
    /// Of an open one, the disk decides only the mark.
    fn reload(&mut self, file: File) -> bool {
        if let Some(shows_mark) = self.documents.get(&file).map(|it| it.shows_mark) {
            return !shows_mark && self.db.reload_mark(file);
        }
        let Some(open) = self.open_twin(file) else { return self.db.reload(file) };
        let db = &mut self.db;
        let differs =
            file.text(db) != open.text(db) || file.unreadable(db).is_some() || file.hidden_mark(db);
        let (path, text) = (file.path(db).to_owned(), open.text(db).to_owned());
        db.set_text(&path, file.language(db), &text);
        differs
    }

    fn share_with_twins(&mut self, file: File) {
        for twin in self.twins(file) {
            self.reload(twin);
        }
    }

    /// The other paths, through links, to the same file. Imports go by the path as written, as in the
    /// compiler, so each is a file of its own to the database.
    pub fn twins(&self, file: File) -> Vec<File> {
        self.disk.twins(&self.db, file)
    }

    fn open_twin(&self, file: File) -> Option<File> {
        let real = |file: File| file.path(&self.db).canonicalize().ok();
        let wanted = real(file)?;
        self.open_files().into_iter().find(|&open| real(open).as_ref() == Some(&wanted))
    }

    /// The open documents, the one that changed last first.
    pub fn open_files(&self) -> Vec<File> {
        let mut files: Vec<File> = self.documents.iter().map(|entry| *entry.key()).collect();
        files.sort_by_key(|&file| Some(file) != self.latest);
        files
    }

    /// Whether another open document imports it, directly or not.
    pub fn is_imported(&self, file: File) -> bool {
        let (paths, mut others) = ([vec![file], self.twins(file)].concat(), self.open_files());
        others.retain(|&open| open != file);
        let mut reached = others.iter().flat_map(|&open| analysis::reachable_files(&self.db, open));
        reached.any(|it| paths.contains(&it))
    }

    /// The files that a search covers: the open ones, those under a root, the neighbours of an open
    /// file that is under none, and all that these import.
    pub fn sources(&self, language: Option<Language>) -> Vec<File> {
        let db = &self.db;
        let mut open = self.open_files();
        open.retain(|file| language.is_none_or(|wanted| wanted == file.language(db)));
        let is_outside = |path: &&Path| !self.roots.iter().any(|root| path.starts_with(root));
        let outside = open.iter().map(|file| file.path(db)).filter(is_outside);
        let folders = outside.filter_map(Path::parent).filter(|it| it.is_absolute()).unique();
        let roots = self.roots.iter().map(|root| (root.as_path(), usize::MAX));
        let found = roots
            .chain(folders.map(|folder| (folder, 1)))
            .flat_map(|(folder, depth)| session::sources::under(folder, depth, language))
            .map(|(path, language)| db.file(&path, language));
        let all = open.iter().copied().chain(found).unique();
        all.flat_map(|file| analysis::reachable_files(db, file)).unique().collect()
    }

    pub fn open_file(&self, uri: &Url) -> Option<File> {
        self.db.known_file(&path_of(uri)).filter(|file| self.documents.contains_key(file))
    }

    /// An open document, the embedded file whose copy this is, or a source file on disk.
    pub fn file(&self, uri: &Url) -> Option<File> {
        let path = path_of(uri);
        if let Some(original) = shipped::original(&path) {
            return self.db.known_embedded(&original);
        }
        let language =
            || Language::from_path(&path).filter(|_| path.is_absolute() && path.is_file());
        self.open_file(uri).or_else(|| Some(self.db.file(&path, language()?)))
    }

    /// Present while the file is open.
    pub fn version(&self, file: File) -> Option<i32> {
        self.documents.get(&file).map(|document| document.version)
    }

    /// An open document keeps the client's own spelling of its address.
    pub fn uri(&self, file: File) -> Option<Url> {
        let path = file.path(&self.db);
        match self.documents.get(&file) {
            Some(document) => Some(document.uri.clone()),
            None if file.embedded(&self.db) => shipped::copy(path, file.text(&self.db)),
            None => Url::from_file_path(path).ok(),
        }
    }

    pub fn positions(&self, file: File) -> Positions<'_> {
        Positions::of(&self.db, file, self.abilities.encoding)
    }

    pub fn location(&self, span: Span) -> Option<Location> {
        Some(Location::new(self.uri(span.file)?, self.positions(span.file).range(span.range)))
    }
}

/// A document that was never saved goes by its address, as a relative path.
pub fn path_of(uri: &Url) -> PathBuf {
    let on_disk = (uri.scheme() == "file").then(|| uri.to_file_path().ok());
    on_disk.flatten().unwrap_or_else(|| uri.as_str().into())
}
