//! Symbols and their uses: the part of the language interface, and the features built on it.

use syntax::TextSize;

use crate::{Db, File, Span};

pub trait Navigation {
    /// Where the name at an offset is bound.
    fn definition(&self, db: &dyn Db, file: File, offset: TextSize) -> Option<Span>;
}
