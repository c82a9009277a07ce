//! From the workspace to a job for the session, and from its answer back to the client's terms.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use analysis::{File, TextRange};
use itertools::Itertools;
use line_index::LineIndex;
use session::dependencies::Document;
use session::protocol::{self, Answer, ByteRange, Locator, Note};
use session::selection::Question;
use session::worker::{Finished, Limits, Recipe};
use tower_lsp::lsp_types::{Location, Range, Url};

use super::outdated;
use super::wire::{Response, Traces};
use crate::lsp::positions::{Encoding, Positions};
use crate::lsp::workspace::Workspace;

/// How the client named files and counted columns when a job was made.
#[derive(Default)]
pub struct Addresses {
    encoding: Encoding,
    /// An open document keeps the client's own spelling of its address.
    open: HashMap<PathBuf, Url>,
}

/// Gives places in the texts that a job read, however the documents have moved on since.
struct ClientLocator<'a> {
    addresses: &'a Addresses,
    /// The selection's is first.
    documents: Vec<(&'a Document, OnceCell<LineIndex>)>,
}

/// The files that may differ from the disk's: each open one, under all its paths.
pub fn unsaved(workspace: &Workspace, file: File) -> Vec<File> {
    let db = &workspace.db;
    let open = workspace.open_files().into_iter().filter(|it| it.language(db) == file.language(db));
    open.flat_map(|open| [open].into_iter().chain(workspace.twins(open))).collect()
}

/// The worker is sent the texts of `file` and `others`, and reads the rest from disk.
pub fn recipe(
    workspace: &Workspace,
    file: File,
    others: &[File],
    range: TextRange,
    question: Question,
) -> (Recipe, Addresses) {
    let (db, files) = (&workspace.db, [file].into_iter().chain(others.iter().copied()).unique());
    let address = |file: File| Some((file.path(db).into(), workspace.uri(file)?));
    let open = files.clone().filter_map(address).collect();
    let documents = files.map(|file| Document::of(db, file)).collect();
    let recipe = Recipe::new(documents, range, question, workspace.roots.clone());
    (recipe, Addresses { encoding: workspace.abilities.encoding, open })
}

pub fn limits(workspace: &Workspace, is_background: bool) -> Limits {
    let amount = |name, default| {
        workspace.settings.get::<f64>(name).filter(|&amount| amount > 0.0).unwrap_or(default)
    };
    let seconds = if is_background {
        amount("backgroundTimeLimit", 2.0)
    } else {
        amount("timeLimit", Limits::SECONDS)
    };
    let time = Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX);
    Limits { time, memory: amount("memoryLimit", Limits::MEBIBYTES), is_background }
}

/// For an answer that names no place.
pub fn plain(answer: Answer) -> Response {
    let locator = ClientLocator { addresses: &Addresses::default(), documents: Vec::new() };
    Response { answer: answer.located(&locator), sources: Vec::new(), versions: Vec::new() }
}

impl Addresses {
    pub fn response(&self, Finished { answer, recipe, dependencies }: Finished) -> Response {
        let documents = recipe.documents.iter().map(|it| (it, OnceCell::new())).collect();
        Response {
            answer: answer.located(&ClientLocator { addresses: self, documents }),
            sources: recipe.documents.iter().filter_map(|it| self.uri(&it.path)).collect(),
            versions: dependencies.files.iter().map(outdated::name).unique().collect(),
        }
    }

    /// Leaves out those that are in none of these texts.
    pub fn traces(&self, documents: &[Document], notes: &[Note]) -> Traces {
        let documents = documents.iter().map(|it| (it, OnceCell::new())).collect();
        let answer = Answer { notes: notes.to_vec(), ..Answer::default() };
        Traces { notes: answer.located(&ClientLocator { addresses: self, documents }).notes }
    }

    fn uri(&self, path: &Path) -> Option<Url> {
        self.open
            .get(path)
            .cloned()
            .or_else(|| Url::from_file_path(std::path::absolute(path).ok()?).ok())
    }
}

impl ClientLocator<'_> {
    fn range_in(
        &self,
        (document, index): &(&Document, OnceCell<LineIndex>),
        range: ByteRange,
    ) -> Range {
        let index =
            index.get_or_init(|| LineIndex::new(&analysis::with_line_feeds(&document.text)));
        Positions::new(&document.text, index, self.addresses.encoding).range(range.into())
    }
}

impl Locator for ClientLocator<'_> {
    type Location = Location;
    type Range = Range;

    fn location(
        &self,
        protocol::Location { path, range }: &protocol::Location,
    ) -> Option<Location> {
        let document = self.documents.iter().find(|(document, _)| document.path == *path)?;
        Some(Location::new(self.addresses.uri(path)?, self.range_in(document, *range)))
    }

    fn range(&self, range: ByteRange) -> Range {
        self.documents.first().map(|own| self.range_in(own, range)).unwrap_or_default()
    }
}
