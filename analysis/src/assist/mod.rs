//! What helps while writing: the part of the language interface, and the features built on it.
//!
//! A language says what it knows through [`Assistance`]. Ranking, limits, layout and the safety of
//! an edit are decided here, once.

mod code;
mod completion;
mod hints;
mod hover;
pub(crate) mod layout;
mod refactor;
mod shape;
mod signature;
#[cfg(test)]
mod tests;

use syntax::{TextRange, TextSize};

use crate::{Db, File, Fix};
pub use code::{Code, Declaration, Effect, Extraction, Let, Region, Runs, Spelling, Term, Verdict};
pub use completion::{
    Candidate, Candidates, Completion, CompletionKind, Completions, Details, Docs, Fit,
    completion_documentation, completions, selects,
};
pub use hints::{Hint, HintKind, Side, inlay_hints};
pub use hover::{Description, hover, inert_markdown};
pub use refactor::{Refactoring, RefactoringKind, refactorings};
pub use shape::{Measured, Port, Shape};
pub use signature::{Call, Signature, active_argument, signature_help};

/// Offsets and ranges lie in the file, on character boundaries. The text may be broken anywhere.
pub trait Assistance {
    /// The name or smallest expression at an offset.
    fn describe(&self, db: &dyn Db, file: File, offset: TextSize) -> Option<Description>;

    /// Whatever could be written at an offset, unfiltered.
    fn candidates<'db>(
        &self,
        db: &'db dyn Db,
        file: File,
        offset: TextSize,
    ) -> Option<Candidates<'db>>;

    /// As [`selects`]. A language without members or paths has no such character.
    fn selects(&self, _db: &dyn Db, _file: File, _offset: TextSize) -> bool {
        false
    }

    /// The innermost call whose arguments are being written at an offset.
    fn call(&self, db: &dyn Db, file: File, offset: TextSize) -> Option<Call>;

    /// The unwritten types in a range, in any order. Those nearby may come too.
    fn hints(&self, db: &dyn Db, file: File, range: TextRange) -> Vec<Hint>;

    /// The definitions that touch a range, as the refactorings see them.
    fn code(&self, db: &dyn Db, file: File, range: TextRange) -> Code;

    /// Ways to write down the type of what is bound at an offset, best first. The first that keeps
    /// the program's meaning is offered. A language without written types has none.
    fn annotations(&self, _db: &dyn Db, _file: File, _offset: TextSize) -> Vec<Fix> {
        Vec::new()
    }

    /// Ways to declare an expression as a function, best first. A language whose functions are
    /// lambdas has none, and gives [`Spelling::parameter`] instead.
    fn declarations(&self, _db: &dyn Db, _extraction: &Extraction) -> Vec<Declaration> {
        Vec::new()
    }
}

/// The nearest offset, not after this one, at which the file's text can be cut.
fn clamp(db: &dyn Db, file: File, offset: TextSize) -> TextSize {
    let text = file.text(db);
    TextSize::of(&text[..text.floor_char_boundary(offset.into())])
}

fn assistance(db: &dyn Db, file: File) -> &'static dyn Assistance {
    crate::support(file.language(db))
}
