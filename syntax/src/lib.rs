//! Lossless syntax trees. This crate knows nothing of files or types.
//!
//! Parsing can't fail: every input gives a tree whose text is that input, and a list of errors.

pub mod apple;
pub mod data;
mod format;
pub mod futhark;
pub mod heh;
mod language;
mod parse;
pub mod parser;
#[cfg(test)]
#[path = "../../tests/samples.rs"]
mod samples;

pub use language::Language;
pub use parse::{Fix, Parse, SyntaxError};
pub use rowan::{GreenNode, TextRange, TextSize};
