//! Edits that keep a program's meaning: insert a type, extract a `let` or a function, inline a `let`.

use syntax::TextRange;

use crate::{Db, File, Fix};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refactoring {
    pub kind: RefactoringKind,
    /// Its title, and its edits to the file.
    pub fix: Fix,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RefactoringKind {
    InsertType,
    ExtractLet,
    ExtractFunction,
    Inline,
}

/// Those that apply at a cursor or to a selection. A diagnostic carries its own fixes.
pub fn refactorings(db: &dyn Db, file: File, range: TextRange) -> Vec<Refactoring> {
    let annotations = super::assistance(db, file).annotations(db, file, range.start());
    let first = annotations.into_iter().take(1);
    first.map(|fix| Refactoring { kind: RefactoringKind::InsertType, fix }).collect()
}
