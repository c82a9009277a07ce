//! Words and numbers as other languages write them, and how Apple does.

use syntax::apple::SyntaxKind::{IDENT, INTEGER, WHITESPACE};
use syntax::apple::{Builtin, Form, SyntaxToken};
use syntax::{TextRange, TextSize};

use crate::{Diagnostic, Edit};

/// Each with what can stand in its place.
const WORDS: &[(&str, &str)] = &[
    ("true", "#t"),
    ("True", "#t"),
    ("false", "#f"),
    ("False", "#f"),
    ("pi", "𝜋"),
    ("π", "𝜋"),
    ("sqrt", "√"),
    ("log", "_."),
    ("ln", "_."),
    ("exp", "ℯ"),
    ("not", "¬"),
    ("and", "∧"),
    ("or", "∨"),
    ("mod", "|"),
    ("max", "(⋉)"),
    ("min", "(⋊)"),
    ("sum", "(+)/"),
    ("product", "(*)/"),
];

pub(super) fn spelling(word: &str) -> Option<&'static str> {
    let dotted = format!("{word}.");
    let prefixes = Builtin::ALL.iter().filter(|it| it.form() == Form::Prefix);
    let mut meant = prefixes.filter(|it| it.name() == word || it.spellings().contains(&&*dotted));
    meant.next().map(|it| it.glyph()).or(WORDS.iter().find(|it| it.0 == word).map(|it| it.1))
}

/// `if c then a else b`. Gives the error, and the other words that it speaks for.
pub(super) fn conditional(error: Diagnostic, word: &SyntaxToken) -> (Diagnostic, Vec<TextRange>) {
    let later = std::iter::successors(word.next_token(), SyntaxToken::next_token);
    let mut keywords =
        later.filter(|it| it.kind() == IDENT && matches!(it.text(), "if" | "then" | "else"));
    let error = error.with_hint("Apple writes `if c then a else b` as `?c,.a,.b`");
    let (Some(then), Some(otherwise)) = (keywords.next(), keywords.next()) else {
        return (error, Vec::new());
    };
    if (then.text(), otherwise.text()) != ("then", "else") {
        return (error, Vec::new());
    }
    let with_space_after = |token: &SyntaxToken| {
        let space = token.next_token().filter(|it| it.kind() == WHITESPACE && it.text() == " ");
        space.map_or(token.text_range(), |it| it.text_range().cover(token.text_range()))
    };
    let words = [(word, "?"), (&then, ",."), (&otherwise, ",.")];
    let edits =
        words.map(|(token, text)| Edit { range: with_space_after(token), text: text.into() });
    (
        error.with_fix("Write it with `?`", edits.into()),
        vec![then.text_range(), otherwise.text_range()],
    )
}

/// In `1e-3`, the `e` is a name. Gives where the number lacks its point.
pub(super) fn bare_exponent(name: &SyntaxToken) -> Option<TextSize> {
    let digits =
        name.text().strip_prefix('e').filter(|it| it.bytes().all(|it| it.is_ascii_digit()))?;
    let goes_on = !digits.is_empty() || name.next_token().is_some_and(|it| it.text() == "-");
    (goes_on && name.prev_token()?.kind() == INTEGER).then(|| name.text_range().start())
}
