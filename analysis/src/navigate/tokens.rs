//! Semantic tokens: what a grammar can't tell about a name. Keywords and literals are left to it.

use rustc_hash::FxHashSet;
use syntax::{TextRange, TextSize};

use super::search::occurrences;
use super::{Occurrence, Role, Symbol, SymbolKind, Wanted, language};
use crate::{Db, File};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SemanticToken {
    /// Within one line.
    pub range: TextRange,
    pub kind: SymbolKind,
    pub is_definition: bool,
    /// Whether an update or a call consumes this variable.
    pub is_consumed: bool,
    /// Whether it is built in, or the prelude's.
    pub is_library: bool,
}

/// Those that touch a range, or all. They are in source order, and don't overlap.
pub fn semantic_tokens(db: &dyn Db, file: File, range: Option<TextRange>) -> Vec<SemanticToken> {
    let range = range.unwrap_or(TextRange::up_to(TextSize::of(file.text(db))));
    let consumed = FxHashSet::from_iter(language(db, file).consumed(db, file, range));
    let mut names = occurrences(db, file, Wanted::In(range));
    names.dedup_by_key(|it| it.span.range);
    let token = |it: Occurrence| SemanticToken {
        range: it.span.range,
        kind: it.kind,
        is_definition: it.role == Role::Definition,
        is_consumed: consumed.contains(&it.span.range),
        is_library: match it.symbol {
            Symbol::Item(name) | Symbol::Spec(name) => name.file.embedded(db),
            symbol => symbol == Symbol::Builtin,
        },
    };
    names.into_iter().map(token).collect()
}
