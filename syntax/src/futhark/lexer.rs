//! Splits Futhark text into tokens. Every byte lands in one.

use logos::Logos;

use super::SyntaxKind;
use crate::parser::Token;

#[derive(Logos, Clone, Copy)]
#[logos(subpattern decimal = "[0-9][0-9_]*")]
#[logos(subpattern hex = "[0-9a-fA-F][0-9a-fA-F_]*")]
#[logos(subpattern exponent = "[+-]?(?&decimal)")]
#[logos(subpattern float_type = "f16|f32|f64")]
#[logos(subpattern name = "([a-zA-Z]|_[a-zA-Z0-9])[a-zA-Z0-9_']*")]
enum Lexeme {
    #[regex(r"[ \t\r\n\x0b\x0c\u{feff}]+")]
    Whitespace,
    #[regex(r"--[^\r\n]*", priority = 10, allow_greedy = true)]
    Comment,
    #[regex(r"-- \|[^\r\n]*(\r?\n[ \t]*--[^\r\n]*)*", priority = 20, allow_greedy = true)]
    DocComment,
    #[regex("(?&name)")]
    Word,
    #[regex("#(?&name)")]
    Constructor,
    #[regex(r"[-+*/%=!><|&^][-+*/%=!><|&^.]*")]
    #[regex(r"[()\[\]{},:\\`_?'~.]|#\[|:>|\?\?\?|\.\.[.<>]?")]
    Symbol,
    #[regex(
        "((?&decimal)|0[xX](?&hex)|0[bB][01][01_]*|0[rR][IVXLCDM][IVXLCDM_]*)([iu](8|16|32|64))?"
    )]
    Int,
    #[regex(r"(?&decimal)\.(?&decimal)([eE](?&exponent))?(?&float_type)?")]
    #[regex("(?&decimal)([eE](?&exponent)(?&float_type)?|(?&float_type))")]
    #[regex(r"0[xX](?&hex)\.(?&hex)[pP](?&exponent)(?&float_type)?")]
    Float,
    /// One lexeme, so that `x.0.1` holds no `0.1`.
    #[regex(r"\.[0-9]+")]
    NumberedField,
    #[regex(r"'([^'\\\r\n]|\\[^\r\n]|\\[0-9]+)'")]
    Char,
    #[regex(r#""([^"\\\r\n]|\\[^\r\n])*"?"#)]
    Str,
    #[token("@", crate::data::lex)]
    Data,
}

/// The tokens of `text` from `offset` on.
pub(super) fn lex(text: &str, offset: usize) -> Vec<Token<SyntaxKind>> {
    let mut tokens = Vec::new();
    for (lexeme, span) in Lexeme::lexer(&text[offset..]).spanned() {
        let mut span = span.start + offset..span.end + offset;
        let spelt = || SyntaxKind::from_spelling(&text[span.clone()]);
        let kind = match lexeme {
            Ok(Lexeme::Whitespace) => SyntaxKind::Whitespace,
            Ok(Lexeme::Comment) => SyntaxKind::Comment,
            Ok(Lexeme::DocComment) => SyntaxKind::DocComment,
            Ok(Lexeme::Word) => spelt().unwrap_or(SyntaxKind::Ident),
            Ok(Lexeme::Constructor) => SyntaxKind::Constructor,
            Ok(Lexeme::Symbol) => spelt().unwrap_or(SyntaxKind::Op),
            Ok(Lexeme::Int) => SyntaxKind::Int,
            // In `pair with 0.1 = x`, these are two fields.
            Ok(Lexeme::Float)
                if follows_with(&tokens)
                    && let Some(dot) = text[span.clone()].find('.') =>
            {
                let dot = span.start + dot;
                tokens.push(Token::new(SyntaxKind::Int, span.start..dot));
                tokens.push(Token::new(SyntaxKind::Dot, dot..dot + 1));
                span.start = dot + 1;
                SyntaxKind::Int
            }
            Ok(Lexeme::Float) => SyntaxKind::Float,
            Ok(Lexeme::NumberedField) => {
                tokens.push(Token::new(SyntaxKind::Dot, span.start..span.start + 1));
                span.start += 1;
                SyntaxKind::Int
            }
            Ok(Lexeme::Char) => SyntaxKind::Char,
            Ok(Lexeme::Str) => SyntaxKind::Str,
            Ok(Lexeme::Data) => SyntaxKind::Data,
            Err(()) => SyntaxKind::Unknown,
        };
        tokens.push(Token::new(kind, span));
    }
    tokens
}

fn follows_with(tokens: &[Token<SyntaxKind>]) -> bool {
    let last = tokens.iter().rfind(|token| !token.kind.is_trivia());
    last.is_some_and(|token| token.kind == SyntaxKind::WithKw)
}
