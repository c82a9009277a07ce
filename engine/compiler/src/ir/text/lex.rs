//! The text form's tokens, and a cursor over them.

use logos::Logos;

use crate::ir::{Prim, Scalar};

pub(super) type Parsed<T> = Result<T, String>;

#[derive(Logos)]
#[logos(skip r"[\s;]+")]
#[logos(skip(r"#[^\n]*", allow_greedy = true))]
enum Token {
    #[regex(r"[A-Za-z_][A-Za-z0-9_]*")]
    Word,
    #[regex(r"-inf[a-z0-9]*|-?[0-9]+(\.[0-9]+)?(e-?[0-9]+)?([iuf][0-9]+)?")]
    Number,
    #[regex(r#""([^"\\]|\\.)*""#)]
    Text,
    #[regex(r"=>|->|[=,:(){}\[\]]")]
    Punctuation,
}

pub(super) struct Cursor<'a> {
    text: &'a str,
    /// Each with its offset.
    tokens: Vec<(&'a str, usize)>,
    pub position: usize,
}

impl<'a> Cursor<'a> {
    /// What isn't a token stays in the list, to be reported where something else was expected.
    pub fn new(text: &'a str) -> Self {
        let tokens =
            Token::lexer(text).spanned().map(|(_, span)| (&text[span.clone()], span.start));
        Cursor { text, tokens: tokens.collect(), position: 0 }
    }

    /// The empty string stands for the end.
    pub fn peek(&self, ahead: usize) -> &'a str {
        self.tokens.get(self.position + ahead).map_or("", |token| token.0)
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let found = self.peek(0) == token;
        self.position += usize::from(found);
        found
    }

    pub fn expect(&mut self, token: &str) -> Parsed<()> {
        self.take(&format!("`{token}`"), |found| (found == token).then_some(()))
    }

    /// The next token, as `read` understands it.
    pub fn take<T>(&mut self, wanted: &str, read: impl FnOnce(&'a str) -> Option<T>) -> Parsed<T> {
        let found = self.peek(0);
        let value = read(found);
        let value =
            value.ok_or_else(|| self.error(&format!("expected {wanted}, found `{found}`")))?;
        self.position += 1;
        Ok(value)
    }

    pub fn name(&mut self) -> Parsed<&'a str> {
        self.take("a name", |token| is_name(token).then_some(token))
    }

    /// Takes a list of names and the `terminator` after it, if that's what comes next.
    pub fn names_before(&mut self, terminator: &str) -> Option<Vec<&'a str>> {
        let count = (0..).take_while(|k| self.peek(2 * k + 1) == ",").count() + 1;
        let names: Vec<_> = (0..count).map(|k| self.peek(2 * k)).collect();
        let found =
            self.peek(2 * count - 1) == terminator && names.iter().all(|name| is_name(name));
        self.position += if found { 2 * count } else { 0 };
        found.then_some(names)
    }

    pub fn error(&self, message: &str) -> String {
        let offset = self.tokens.get(self.position).map_or(self.text.len(), |token| token.1);
        format!("line {}: {message}", self.text[..offset].matches('\n').count() + 1)
    }
}

fn is_name(token: &str) -> bool {
    token.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
}

/// With no suffix, a whole number is an `i64` and any other an `f64`.
pub(super) fn constant(token: &str) -> Option<Scalar> {
    let suffixed =
        Prim::ALL.into_iter().find_map(|prim| scalar(prim, token.strip_suffix(prim.name())?));
    suffixed.or_else(|| {
        [Prim::Bool, Prim::I64, Prim::F64].into_iter().find_map(|prim| scalar(prim, token))
    })
}

pub(super) fn scalar(prim: Prim, digits: &str) -> Option<Scalar> {
    match prim {
        Prim::Bool => digits.parse().ok().map(Scalar::from_bool),
        Prim::F64 => digits.parse().ok().map(|value| Scalar::from_f64(prim, value)),
        Prim::F16 | Prim::F32 => {
            digits.parse::<f32>().ok().map(|x| Scalar::from_f64(prim, x.into()))
        }
        _ => {
            let value = digits.parse().ok()?;
            Some(Scalar::from_i128(prim, value)).filter(|scalar| scalar.to_i128() == value)
        }
    }
}
