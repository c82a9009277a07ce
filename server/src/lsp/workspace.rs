//! The analysis database together with the client's open documents.

use std::path::PathBuf;
use std::sync::Arc;

use analysis::{Database, File, Language, Span};
use dashmap::DashMap;
use line_index::LineIndex;
use tower_lsp::lsp_types::{
    DidChangeTextDocumentParams, InitializeParams, Location, MarkupKind, TextDocumentItem, Url,
};

use super::positions::{Encoding, Positions};
use super::shipped;

/// A clone is a snapshot, which [`super::host`] keeps from outliving the next change.
#[derive(Clone, Default)]
pub struct Workspace {
    pub db: Database,
    pub abilities: Abilities,
    documents: Arc<DashMap<File, Document>>,
    /// The document that changed last, whose diagnostics the user is waiting for.
    latest: Option<File>,
}

#[derive(Clone)]
struct Document {
    uri: Url,
    version: i32,
}

/// What the client said that it can do.
#[derive(Clone, Copy, Default)]
pub struct Abilities {
    pub encoding: Encoding,
    pub markdown: bool,
    pub related_locations: bool,
    pub progress: bool,
    pub watches_files: bool,
}

impl Abilities {
    pub fn of(params: &InitializeParams) -> Self {
        let client = &params.capabilities;
        let text = client.text_document.as_ref();
        let encodings = client.general.as_ref().and_then(|it| it.position_encodings.as_deref());
        let formats = text.and_then(|it| it.hover.as_ref()?.content_format.as_ref());
        let related = text.and_then(|it| it.publish_diagnostics.as_ref()?.related_information);
        let watching = client.workspace.as_ref().and_then(|it| it.did_change_watched_files);
        Self {
            encoding: Encoding::negotiate(encodings.unwrap_or_default()),
            markdown: formats.is_none_or(|formats| formats.contains(&MarkupKind::Markdown)),
            related_locations: related == Some(true),
            progress: client.window.as_ref().and_then(|it| it.work_done_progress) == Some(true),
            watches_files: watching.and_then(|it| it.dynamic_registration) == Some(true),
        }
    }
}

impl Workspace {
    pub fn open(&mut self, TextDocumentItem { uri, language_id, version, text }: TextDocumentItem) {
        let path = path_of(&uri);
        let language = Language::from_path(&path).or_else(|| Language::from_name(&language_id));
        // A copy of an embedded file is served as the original, which never changes.
        let Some(language) = language.filter(|_| shipped::original(&path).is_none()) else {
            return;
        };
        let file = self.db.set_text(&path, language, &text);
        self.documents.insert(file, Document { uri, version });
        self.latest = Some(file);
    }

    pub fn change(&mut self, params: DidChangeTextDocumentParams) {
        let Some(file) = self.open_file(&params.text_document.uri) else { return };
        for change in params.content_changes {
            let text = file.text(&self.db);
            let index = LineIndex::new(text);
            let positions = Positions::new(text, &index, self.abilities.encoding);
            let whole = analysis::TextRange::up_to(index.len());
            let deleted = change.range.map_or(whole, |range| positions.text_range(range));
            self.db.edit(file, deleted, &change.text);
        }
        self.documents
            .alter(&file, |_, old| Document { version: params.text_document.version, ..old });
        self.latest = Some(file);
    }

    pub fn close(&mut self, uri: &Url) {
        if let Some(file) = self.open_file(uri) {
            self.documents.remove(&file);
            self.db.reload(file);
        }
    }

    /// The open documents, the one that changed last first.
    pub fn open_files(&self) -> Vec<File> {
        let mut files: Vec<File> = self.documents.iter().map(|entry| *entry.key()).collect();
        files.sort_by_key(|&file| Some(file) != self.latest);
        files
    }

    pub fn open_file(&self, uri: &Url) -> Option<File> {
        self.db.known_file(&path_of(uri)).filter(|file| self.documents.contains_key(file))
    }

    /// An open document, or the embedded file whose copy this is.
    pub fn file(&self, uri: &Url) -> Option<File> {
        self.open_file(uri).or_else(|| self.db.known_file(&shipped::original(&path_of(uri))?))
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
fn path_of(uri: &Url) -> PathBuf {
    let on_disk = (uri.scheme() == "file").then(|| uri.to_file_path().ok());
    on_disk.flatten().unwrap_or_else(|| uri.as_str().into())
}
