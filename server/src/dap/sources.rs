//! The texts that are being debugged, and places in them as the client counts lines and columns.
//!
//! Each file is read once, so that editing it doesn't move the run from under the debugger.

use std::path::{Path, PathBuf};

use analysis::{Database, Db, Language, TextRange, TextSize};
use line_index::{LineIndex, WideEncoding, WideLineCol};
use serde::Deserialize;
use serde_json::{Value, json};
use session::dependencies::Document;
use session::protocol::Location;

/// What the client says in `initialize`.
#[derive(Clone, Copy, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Counting {
    lines_start_at1: bool,
    columns_start_at1: bool,
}

#[derive(Default)]
pub struct Sources {
    pub counting: Counting,
    known: Vec<(Document, LineIndex)>,
}

impl Default for Counting {
    fn default() -> Self {
        Counting { lines_start_at1: true, columns_start_at1: true }
    }
}

impl Sources {
    /// Gives the path by which the session knows the file.
    pub fn read(&mut self, path: &Path) -> Result<PathBuf, String> {
        let refusal = |reason: &str| format!("can't read {}: {reason}", path.display());
        let language =
            Language::from_path(path).ok_or_else(|| refusal("its ending is no language's"))?;
        let db = &Database::default();
        let file =
            db.file(&std::path::absolute(path).map_err(|it| refusal(&it.to_string()))?, language);
        if self.find(file.path(db)).is_none() {
            file.unreadable(db).as_deref().map_or(Ok(()), |reason| Err(refusal(reason)))?;
            self.add(&Document::of(db, file));
        }
        Ok(file.path(db).into())
    }

    pub fn add(&mut self, document: &Document) {
        if self.find(&document.path).is_none() {
            let index = LineIndex::new(&analysis::with_line_feeds(&document.text));
            self.known.push((document.clone(), index));
        }
    }

    /// With this one first.
    pub fn documents(&self, first: &Path) -> Vec<Document> {
        let mut documents: Vec<_> = self.known.iter().map(|known| known.0.clone()).collect();
        documents.sort_by_key(|document| document.path != first);
        documents
    }

    /// From a place to the end of its line.
    pub fn rest_of_line(&self, path: &Path, line: u32, column: Option<u32>) -> Option<TextRange> {
        let (document, index) = self.find(path)?;
        let line = line.checked_sub(self.counting.lines_start_at1.into())?;
        let whole = index.line(line)?;
        let col = column.map_or(0, |it| it.saturating_sub(self.counting.columns_start_at1.into()));
        let start = index.offset(index.to_utf8(WideEncoding::Utf16, WideLineCol { line, col })?)?;
        let end = whole.start() + TextSize::of(document.text[whole].trim_end());
        Some(TextRange::new(start.min(end), end))
    }

    /// The fields that a stack frame and a breakpoint have in common.
    pub fn place(&self, location: &Location) -> Option<Value> {
        let ((_, index), range) = (self.find(&location.path)?, TextRange::from(location.range));
        let counted = |offset| {
            let WideLineCol { line, col } =
                index.to_wide(WideEncoding::Utf16, index.try_line_col(offset)?)?;
            Some((
                line + u32::from(self.counting.lines_start_at1),
                col + u32::from(self.counting.columns_start_at1),
            ))
        };
        let ((line, column), (end_line, end_column)) =
            (counted(range.start())?, counted(range.end())?);
        let name = location.path.file_name()?.to_string_lossy();
        Some(json!({
            "source": { "name": name, "path": location.path.to_string_lossy() },
            "line": line,
            "column": column,
            "endLine": end_line,
            "endColumn": end_column,
        }))
    }

    fn find(&self, path: &Path) -> Option<&(Document, LineIndex)> {
        self.known.iter().find(|(document, _)| document.path == path)
    }
}
