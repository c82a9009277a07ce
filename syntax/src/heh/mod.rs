//! Heh: the lexer, the grammar and typed views.

pub mod ast;
mod format;
mod grammar;
mod kind;
mod lexer;
#[cfg(test)]
mod tests;

pub(crate) use format::respace;
pub use kind::{Heh, SyntaxKind, SyntaxNode, SyntaxToken};
pub use lexer::{MAX_NUMERAL, is_name, lex, numeral};

use crate::Parse;
use crate::parser::Parser;

pub fn parse(text: &str) -> Parse {
    let mut p = Parser::new(text, lex(text));
    grammar::program(&mut p);
    p.finish(SyntaxKind::PROGRAM)
}
