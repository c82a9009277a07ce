//! Names, types, shapes and diagnostics, computed on demand and kept across edits.
//!
//! This crate knows nothing of LSP, JSON, async runtimes or code generation.

pub mod apple;
pub mod assist;
pub mod data;
mod db;
mod diagnostic;
pub mod entries;
mod fixes;
#[cfg(test)]
mod fixture;
pub mod focus;
pub mod futhark;
pub mod heh;
mod language;
pub mod navigate;
pub mod project;
#[cfg(test)]
#[path = "../../tests/samples.rs"]
mod samples;

pub use assist::{Completion, Description, Shape};
pub use db::{Database, Db, File, MAX_FILE_BYTES, Span, line_index, with_line_feeds};
pub use diagnostic::{Diagnostic, Edit, Fix, Label, Severity};
pub use fixes::with_checked_fixes;
pub use language::{
    Definition, Input, LanguageSupport, OpenNumbers, Unit, diagnostics, reachable_errors,
    reachable_files, support,
};
pub use syntax::{Language, TextRange, TextSize};

/// Runs one level of a recursion whose depth the user decides. Even a chain that is flat in the
/// source can be as deep as it is long to walk.
pub fn with_stack<T>(run: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(256 << 10, 4 << 20, run)
}
