//! Symbols and their uses: the part of the language interface, and the features built on it.
//!
//! A function that searches takes the workspace's files, and adds to them the file that it starts
//! in and whatever they all import.

mod calls;
mod declarations;
pub mod embedded;
mod folding;
mod imports;
mod rename;
mod search;
mod selection;
mod symbol;
#[cfg(test)]
mod tests;
mod tokens;
mod trial;

use std::path::Path;

use embedded::{Host, Snippet};
use syntax::{TextRange, TextSize};

use crate::{Db, Diagnostic, File, LanguageSupport, Span};
pub use calls::{Call, callable, incoming_calls, outgoing_calls};
pub use declarations::{
    Declaration, MAX_WORKSPACE_SYMBOLS, OutlineItem, outline, workspace_symbols,
};
pub use folding::{Fold, FoldKind, folds};
pub use imports::{Import, Move, edits_for_moves, links, new_route};
pub use rename::{FileEdits, prepare_rename, rename};
pub use search::{definition, highlights, implementations, references, type_definitions};
pub use selection::selection_ranges;
pub use symbol::{Family, Occurrence, Role, Symbol, SymbolKind, Wanted};
pub use tokens::{SemanticToken, semantic_tokens};

/// A language without types, modules or imports needs only the first five methods.
pub trait Navigation {
    /// At least the `wanted` names that mean something, in any order. One token may be several.
    fn occurrences(&self, db: &dyn Db, file: File, wanted: Wanted<'_>) -> Vec<Occurrence>;

    /// What the file declares, in any order and without children: [`outline`] nests them by range.
    fn outline_items(&self, db: &dyn Db, file: File) -> Vec<OutlineItem>;

    /// How `name` is written as the new name of all these occurrences, or why it can't be.
    /// [`rename`] itself finds captures and duplicates.
    fn spelling(&self, db: &dyn Db, renamed: &[Occurrence], name: &str) -> Result<String, String>;

    /// What a kind of token or node is to folding and selection.
    fn layout(&self, kind: rowan::SyntaxKind) -> Layout;

    /// The places that see what the embedded code at an offset sees, innermost first.
    fn hosts(&self, db: &dyn Db, file: File, offset: TextSize) -> Vec<Host>;

    /// The embedded code that tests run, beside that of `>>>` comments.
    fn test_code(&self, _db: &dyn Db, _file: File) -> Vec<Snippet> {
        Vec::new()
    }

    /// What must stand before and after `name` when it takes the place of an occurrence.
    fn affixes(&self, _db: &dyn Db, _renamed: &Occurrence, _name: &str) -> (String, String) {
        Default::default()
    }

    /// The pairs of symbols called `name` that this file requires to be called alike, such as a
    /// spec and its implementation.
    fn ties(&self, _db: &dyn Db, _file: File, _name: &str) -> Vec<(Symbol, Symbol)> {
        Vec::new()
    }

    /// At least the errors that the `wanted` names cause by their spelling, such as duplicates.
    fn naming_errors(&self, db: &dyn Db, file: File, _wanted: Wanted<'_>) -> Vec<Diagnostic> {
        language(db, file).diagnostics(db, file)
    }

    /// The declarations of the named types in the type of what stands at an offset.
    fn type_definitions(&self, _db: &dyn Db, _file: File, _offset: TextSize) -> Vec<Span> {
        Vec::new()
    }

    /// What `files` give for the part of an interface that is named at an offset.
    fn implementations(
        &self,
        _db: &dyn Db,
        _files: &[File],
        _file: File,
        _offset: TextSize,
    ) -> Vec<Span> {
        Vec::new()
    }

    /// At least those occurrences in a range whose variable gets consumed.
    fn consumed(&self, _db: &dyn Db, _file: File, _range: TextRange) -> Vec<TextRange> {
        Vec::new()
    }

    /// Every import that is written, even of a missing file, in source order.
    fn written_imports(&self, _db: &dyn Db, _file: File) -> Vec<Import> {
        Vec::new()
    }

    /// The text for [`Import::path`] that leads to a file, if it can be imported.
    fn import_path(&self, _path: &Path) -> Option<String> {
        None
    }

    /// As [`definition`].
    fn definition(&self, db: &dyn Db, file: File, offset: TextSize) -> Option<Span> {
        definition(db, file, offset)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    Space,
    Comment,
    /// A node that folds when it takes several lines.
    Block,
    Other,
}

fn language(db: &dyn Db, file: File) -> &'static dyn LanguageSupport {
    crate::support(file.language(db))
}

pub(crate) fn text_of(db: &dyn Db, span: Span) -> &str {
    &span.file.text(db)[span.range]
}

/// A place as a message names it.
pub(crate) fn place(db: &dyn Db, span: Span) -> String {
    format!("line {} of {}", line(db, span), file_name(db, span.file))
}

/// Counted from 1.
fn line(db: &dyn Db, span: Span) -> u32 {
    crate::line_index(db, span.file).line_col(span.range.start()).line + 1
}

fn file_name(db: &dyn Db, file: File) -> String {
    file.path(db).file_name().unwrap_or_default().display().to_string()
}
