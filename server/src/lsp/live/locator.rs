//! Places in the client's terms. It travels with a job, so that a worker can give them for the texts
//! that it was sent, however the documents have moved on since.

use std::collections::BTreeMap;
use std::path::PathBuf;

use analysis::{Db, File, Span};
use serde::{Deserialize, Serialize};
use tower_lsp::lsp_types::{Location, PositionEncodingKind, Url};

use crate::lsp::positions::{Encoding, Positions};
use crate::lsp::workspace::Workspace;

pub type Place = Location;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Locator {
    encoding: Option<PositionEncodingKind>,
    /// An open document keeps the client's own spelling of its address.
    open: BTreeMap<PathBuf, Url>,
}

impl Locator {
    pub(super) fn new(workspace: &Workspace) -> Self {
        let entry = |file: File| Some((file.path(&workspace.db).into(), workspace.uri(file)?));
        let open = workspace.open_files().into_iter().filter_map(entry).collect();
        Locator { encoding: Some(workspace.abilities.encoding.kind()), open }
    }

    pub fn open_paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.open.keys()
    }

    pub(super) fn open_addresses(&self) -> impl Iterator<Item = String> {
        self.open.values().map(Url::to_string)
    }

    pub fn address(&self, db: &dyn Db, file: File) -> Option<String> {
        self.uri(db, file).map(String::from)
    }

    pub fn place(&self, db: &dyn Db, Span { file, range }: Span) -> Option<Place> {
        let encoding = Encoding::negotiate(self.encoding.as_slice());
        let positions = Positions::of(db, file, encoding);
        Some(Location::new(self.uri(db, file)?, positions.range(range)))
    }

    pub(super) fn is_source(&self, path: &std::path::Path, sources: &[String]) -> bool {
        self.open.get(path).is_none_or(|uri| sources.iter().any(|source| source == uri.as_str()))
    }

    fn uri(&self, db: &dyn Db, file: File) -> Option<Url> {
        let path = file.path(db);
        let on_disk = || Url::from_file_path(std::path::absolute(path).ok()?).ok();
        self.open.get(path).cloned().or_else(on_disk)
    }
}
