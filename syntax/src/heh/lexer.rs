//! Splits Heh text into tokens. Every byte lands in one.

use logos::Logos;

use super::SyntaxKind::{self, *};
use crate::parser::Token;

/// The largest numeral, and the largest coefficient of an ordinal.
pub const MAX_NUMERAL: u64 = (1 << 62) - 1;

#[derive(Logos, Clone, Copy)]
enum Lexeme {
    #[regex(r"[ \t\r\n\u{feff}]+")]
    Whitespace,
    #[regex(r";[^\r\n]*", allow_greedy = true)]
    Comment,
    #[regex("[0-9]+")]
    Numeral,
    #[regex("[A-Za-z_][A-Za-z0-9_]*")]
    Word,
    #[regex(r"[-+*/%=<>.,:|()\[\]{\\λω]|<>|<=|>=")]
    Symbol,
    #[token("@", crate::data::lex)]
    Data,
}

pub fn lex(text: &str) -> Vec<Token<SyntaxKind>> {
    let token = |(lexeme, span): (Result<Lexeme, ()>, std::ops::Range<usize>)| {
        let kind = match lexeme {
            Ok(Lexeme::Whitespace) => WHITESPACE,
            Ok(Lexeme::Comment) => COMMENT,
            Ok(Lexeme::Numeral) => NUMERAL,
            Ok(Lexeme::Word | Lexeme::Symbol) => spelt(&text[span.clone()]),
            Ok(Lexeme::Data) => DATA,
            Err(()) => UNKNOWN,
        };
        Token::new(kind, span)
    };
    Lexeme::lexer(text).spanned().map(token).collect()
}

/// The value of a `NUMERAL`, unless it is too large.
pub fn numeral(text: &str) -> Option<u64> {
    text.parse().ok().filter(|&value| value <= MAX_NUMERAL)
}

/// Whether the whole text is one name.
pub fn is_name(text: &str) -> bool {
    matches!(lex(text)[..], [Token { kind: IDENT, .. }])
}

fn spelt(text: &str) -> SyntaxKind {
    match text {
        "omega" | "ω" => OMEGA,
        "true" => TRUE_KW,
        "false" => FALSE_KW,
        "if" => IF_KW,
        "then" => THEN_KW,
        "else" => ELSE_KW,
        "letrec" => LETREC_KW,
        "in" => IN_KW,
        "imap" => IMAP_KW,
        "islim" => ISLIM_KW,
        "\\" | "λ" => BACKSLASH,
        "_" => UNDERSCORE,
        "+" => PLUS,
        "-" => MINUS,
        "*" => STAR,
        "/" => SLASH,
        "%" => PERCENT,
        "=" => EQUAL,
        "<>" => UNEQUAL,
        "<" => LESS,
        "<=" => LESS_EQUAL,
        ">" => GREATER,
        ">=" => GREATER_EQUAL,
        "." => DOT,
        "," => COMMA,
        ":" => COLON,
        "|" => BAR,
        "(" => L_PAREN,
        ")" => R_PAREN,
        "[" => L_BRACKET,
        "]" => R_BRACKET,
        "{" => L_BRACE,
        _ => IDENT,
    }
}
