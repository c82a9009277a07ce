//! What is typed at a prompt or into a notebook's cell: entries, each of which sees the earlier ones' names.
//!
//! No language checks an entry in a second way. A [`Transcript`] copies entries into one ordinary
//! program, and maps its places back.

mod apple;
mod futhark;
mod heh;
mod lines;
#[cfg(test)]
mod tests;
mod transcript;
mod words;

pub use futhark::module_type;
pub use lines::{continues, is_unfinished, split, terms};
use syntax::Parse;
pub use transcript::{Known, Transcript};
pub use words::{Item, TokenClass, classified, items, tokens, words};

use crate::{Db, Diagnostic, File, Language, Span, TextRange, TextSize};

/// The name of the last result.
pub const LAST_RESULT: &str = "it";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub kind: EntryKind,
    /// What it defines, which for an expression is [`LAST_RESULT`].
    pub names: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryKind {
    Expression,
    /// It's run, and its values are kept.
    Binding,
    /// Defines functions or constants, and is only checked.
    Definition,
    /// Likewise for types, modules and imports, which a later name doesn't simply replace.
    Declaration,
}

trait Dialect: Sync {
    /// Nothing for an expression.
    fn classify(&self, text: &str) -> Option<Entry>;

    /// Starts a transcript with a file's top-level definitions.
    fn load(&self, db: &dyn Db, file: File, out: &mut Transcript);

    /// Defines the entry's names by its text.
    fn define(&self, db: &dyn Db, at: Span, entry: &Entry, out: &mut Transcript);

    /// Gives a name its type and no value, and returns the name's range.
    fn declare(&self, name: &str, ty: &str, shape: &[usize], out: &mut Transcript) -> TextRange;

    /// What comes before and after a binding, to make an expression of its names' values.
    fn around_binding(&self, names: &[String]) -> (&'static str, String);

    /// The top-level definitions, each with the names by which it can be reached.
    fn items(&self, parse: &Parse) -> Vec<(Vec<String>, TextRange)>;

    fn is_keyword(&self, kind: rowan::SyntaxKind) -> bool;

    /// At least the diagnostics that start in a range.
    fn diagnostics(&self, db: &dyn Db, at: Span) -> Vec<Diagnostic> {
        crate::diagnostics(db, at.file)
    }
}

/// Nothing if the text is only white space and comments.
pub fn classify(language: Language, text: &str) -> Option<Entry> {
    words::tokens(language, text).first()?;
    let expression = || Entry { kind: EntryKind::Expression, names: vec![LAST_RESULT.into()] };
    Some(dialect(language).classify(text).unwrap_or_else(expression))
}

/// The length of an entry without the `;` that may end a binding, as it does in Apple's blocks.
fn code_length(language: Language, text: &str) -> TextSize {
    let last = words::tokens(language, text).pop().filter(|&last| &text[last] == ";");
    let is_binding =
        |_: &TextRange| language == Language::Apple && dialect(language).classify(text).is_some();
    last.filter(is_binding).map_or(TextSize::of(text), TextRange::start)
}

fn dialect(language: Language) -> &'static dyn Dialect {
    match language {
        Language::Futhark => &futhark::Futhark,
        Language::Apple => &apple::Apple,
        Language::Heh => &heh::Heh,
    }
}

fn whole(db: &dyn Db, file: File) -> Span {
    Span { file, range: TextRange::up_to(TextSize::of(file.text(db))) }
}
