//! Places in the client's terms. It travels with a job, so that a worker can give them for the texts
//! that it was sent, however the documents have moved on since.

use std::collections::BTreeMap;
use std::path::PathBuf;

use analysis::{Db, File, Span};
use line_index::WideEncoding;
use lsp_types::{Location, Position, PositionEncodingKind, Range, Url};
use serde::{Deserialize, Serialize};

pub type Place = Location;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Locator {
    pub encoding: Option<PositionEncodingKind>,
    /// An open document keeps the client's own spelling of its address.
    pub open: BTreeMap<PathBuf, Url>,
}

impl Locator {
    pub fn open_paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.open.keys()
    }

    pub fn open_addresses(&self) -> impl Iterator<Item = String> {
        self.open.values().map(Url::to_string)
    }

    pub fn address(&self, db: &dyn Db, file: File) -> Option<String> {
        self.uri(db, file).map(String::from)
    }

    pub fn place(&self, db: &dyn Db, Span { file, range }: Span) -> Option<Place> {
        let index = analysis::line_index(db, file);
        let wide = match self.encoding.as_ref().map(PositionEncodingKind::as_str) {
            Some("utf-8") => None,
            Some("utf-32") => Some(WideEncoding::Utf32),
            _ => Some(WideEncoding::Utf16),
        };
        let position = |offset| {
            let at = index.line_col(offset);
            let widened = wide.and_then(|wide| index.to_wide(wide, at));
            Position::new(at.line, widened.map_or(at.col, |at| at.col))
        };
        let range = Range::new(position(range.start()), position(range.end()));
        Some(Location::new(self.uri(db, file)?, range))
    }

    pub fn is_source(&self, path: &std::path::Path, sources: &[String]) -> bool {
        self.open.get(path).is_none_or(|uri| sources.iter().any(|source| source == uri.as_str()))
    }

    fn uri(&self, db: &dyn Db, file: File) -> Option<Url> {
        let path = file.path(db);
        let on_disk = || Url::from_file_path(std::path::absolute(path).ok()?).ok();
        self.open.get(path).cloned().or_else(on_disk)
    }
}
