//! Futhark's symbols and their uses.

use syntax::{TextRange, TextSize};

use super::cursor::{self, Subject};
use super::{Futhark, implementation};
use crate::futhark::hir;
use crate::navigate::Navigation;
use crate::{Db, File, Span};

impl Navigation for Futhark {
    /// Through a module type, this is the implementation where one is known.
    fn definition(&self, db: &dyn Db, file: File, offset: TextSize) -> Option<Span> {
        let cursor = cursor::at(db, file, offset)?;
        match cursor.subject {
            Subject::Local(binding) => Some(hir::spans(db, cursor.def).binding(binding)),
            Subject::Global(global) => Some(implementation(db, global).def(db).name_span(db)),
            Subject::File(file) => Some(Span { file, range: TextRange::default() }),
            Subject::Expr | Subject::Pat(_) => None,
        }
    }
}
