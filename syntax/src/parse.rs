//! What parsing gives, in any language.

use std::ops::Range;

use rowan::{GreenNode, NodeOrToken, TextRange, TextSize};

/// A tree whose text is the input, byte for byte, and the errors in it, in source order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parse {
    pub green: GreenNode,
    pub errors: Vec<SyntaxError>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SyntaxError {
    pub range: TextRange,
    pub message: String,
    /// The heading of this error's entry in `docs/errors.md`.
    pub code: &'static str,
    pub fix: Option<Fix>,
}

/// An edit that mends a [`SyntaxError`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fix {
    pub title: String,
    pub range: TextRange,
    pub replacement: String,
}

impl Parse {
    /// The text that was parsed.
    pub fn text(&self) -> String {
        self.green.to_string()
    }

    /// Of every token, white space too, in order.
    pub fn token_ranges(&self) -> impl Iterator<Item = TextRange> {
        let (mut open, mut end) = (vec![self.green.children()], TextSize::new(0));
        std::iter::from_fn(move || {
            loop {
                match open.last_mut()?.next() {
                    Some(NodeOrToken::Node(node)) => open.push(node.children()),
                    Some(NodeOrToken::Token(token)) => {
                        end += token.text_len();
                        return Some(TextRange::new(end - token.text_len(), end));
                    }
                    None => drop(open.pop()),
                }
            }
        })
    }

    /// The text that was parsed, with `inserted` in the place of `deleted`.
    pub fn edited_text(&self, deleted: TextRange, inserted: &str) -> String {
        let mut text = self.text();
        text.replace_range(Range::<usize>::from(deleted), inserted);
        text
    }
}

impl SyntaxError {
    /// The code of an error that has no more particular one.
    pub const SYNTAX: &'static str = "syntax";
    /// The code for passing [`crate::parser::NESTING_LIMIT`].
    pub const TOO_DEEP: &'static str = "nesting-limit";

    pub fn new(range: TextRange, message: impl Into<String>) -> Self {
        Self { range, message: message.into(), code: Self::SYNTAX, fix: None }
    }

    pub fn with_code(self, code: &'static str) -> Self {
        Self { code, ..self }
    }

    pub fn with_fix(self, title: &str, range: TextRange, replacement: &str) -> Self {
        let fix = Fix { title: title.to_owned(), range, replacement: replacement.to_owned() };
        Self { fix: Some(fix), ..self }
    }

    /// The same error, once the text at offset `from` has moved to offset `to`.
    pub(crate) fn moved(mut self, from: TextSize, to: TextSize) -> Self {
        self.range = self.range + to - from;
        if let Some(fix) = &mut self.fix {
            fix.range = fix.range + to - from;
        }
        self
    }
}
