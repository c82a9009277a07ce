//! What could stand at the cursor. The line is usually half typed, so the word and its qualifiers
//! are read from the text, and their setting from the token before them.

mod imports;
mod labels;
mod names;
mod setting;

use std::rc::Rc;

use syntax::futhark::{SyntaxKind, SyntaxToken};
use syntax::{TextRange, TextSize};

use super::place::{self, Checked};
use crate::assist::{Candidate, Candidates};
use crate::futhark::hir::DefId;
use crate::futhark::ty::Ty;
use crate::{Db, File};
use setting::Setting;

struct Completer<'db> {
    db: &'db dyn Db,
    def: DefId,
    checked: Option<Checked<'db>>,
    /// The token before the word and its qualifiers.
    previous: SyntaxToken,
    setting: Setting,
    expected: Option<Ty>,
}

/// `a.b.wo|rd`
struct Word<'t> {
    range: TextRange,
    /// Where the qualifiers start.
    start: TextSize,
    /// The first is empty after `)` or `]`.
    qualifiers: Vec<&'t str>,
}

pub fn candidates(db: &dyn Db, file: File, offset: TextSize) -> Option<Candidates<'_>> {
    use SyntaxKind::{Char, Comment, DocComment, Float, Str};
    let text = file.text(db);
    let word = Word::at(text, offset);
    if let Some(token) = place::token_at(db, file, offset) {
        match token.kind() {
            Str => return imports::candidates(db, file, &token, offset),
            Comment | DocComment | Char | Float => return None,
            // Nothing can help with a new name, or a number.
            _ if is_declared(&token) && !word.range.is_empty() => return None,
            _ if text[word.start.into()..].starts_with(|c: char| c.is_ascii_digit()) => {
                return None;
            }
            _ => {}
        }
    }
    let previous = place::code_before(db, file, word.start);
    let setting = Setting::after(previous.as_ref(), text, word.start);
    let mut items = Vec::new();
    let completer =
        previous.clone().and_then(|it| Completer::new(db, file, it, setting, word.start));
    if let Some(completer) = completer.map(Rc::new) {
        items = completer.names(&word, text);
    }
    if word.qualifiers.is_empty() && !text[word.range].starts_with('#') {
        items.extend(setting.keywords(previous.as_ref(), text, word.start));
    }
    Some(Candidates { range: word.range, items })
}

/// The only strings with candidates are the paths of imports.
pub fn selects(db: &dyn Db, file: File, offset: TextSize) -> bool {
    !Word::at(file.text(db), offset).qualifiers.is_empty()
        || place::token_at(db, file, offset).is_some_and(|it| it.kind() == SyntaxKind::Str)
}

/// Whether a token brings in a name, or the label of a type or a pattern.
fn is_declared(token: &SyntaxToken) -> bool {
    use SyntaxKind::{FieldName, FieldPat, FieldType, Name, Variant};
    let mut around = token.parent_ancestors().map(|node| node.kind());
    match (around.next(), around.next()) {
        (Some(Name), _) | (Some(FieldName), Some(FieldType | FieldPat)) => true,
        (Some(Variant), _) => token.kind() == SyntaxKind::Constructor,
        _ => false,
    }
}

impl<'db> Completer<'db> {
    fn new(
        db: &'db dyn Db,
        file: File,
        previous: SyntaxToken,
        setting: Setting,
        start: TextSize,
    ) -> Option<Self> {
        let def = place::item_of(db, file, &previous)?;
        let checked = Checked::new(db, def);
        let typed =
            checked.as_ref().filter(|_| matches!(setting, Setting::Value | Setting::Pattern));
        let expected = typed.and_then(|checked| checked.expected_after(&previous, start));
        Some(Self { db, def, checked, previous, setting, expected })
    }

    fn names(self: &Rc<Self>, word: &Word<'_>, text: &str) -> Vec<Candidate<'db>> {
        match (self.setting, &word.qualifiers[..]) {
            (Setting::Declaration | Setting::Spec | Setting::NewName, _) => Vec::new(),
            (Setting::Value | Setting::Pattern, []) if text[word.range].starts_with('#') => {
                self.constructors()
            }
            (Setting::Pattern, _) => self.expected_constructors(),
            (Setting::Field, []) => self.fields_to_write(),
            (_, []) => {
                let mut all = self.expected_constructors();
                all.extend(self.fields_to_write());
                all.extend(self.unqualified());
                all
            }
            (_, path) => self.qualified(path, word.start).unwrap_or_default(),
        }
    }
}

impl<'t> Word<'t> {
    fn at(text: &'t str, offset: TextSize) -> Self {
        let is_part = |c: char| c.is_ascii_alphanumeric() || "_'".contains(c);
        let (before, after) = text.split_at(offset.into());
        let path = &before[before.trim_end_matches(|c| is_part(c) || c == '.').len()..];
        // The dots of a range qualify nothing.
        let path = path.rsplit("..").next().unwrap_or_default();
        let mut qualifiers: Vec<&str> = path.split('.').collect();
        let typed = qualifiers.pop().unwrap_or_default();
        let is_constructor =
            qualifiers.is_empty() && before[..before.len() - path.len()].ends_with('#');
        let hash = TextSize::new(is_constructor.into());
        let rest = &after[..after.len() - after.trim_start_matches(is_part).len()];
        // A word that merely follows the cursor isn't the one being typed.
        let end = offset + TextSize::of(if typed.is_empty() { "" } else { rest });
        let range = TextRange::new(offset - TextSize::of(typed) - hash, end);
        Self { range, start: offset - TextSize::of(path) - hash, qualifiers }
    }
}
