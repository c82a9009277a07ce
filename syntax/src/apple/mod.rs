//! Apple: the table of builtins, the lexer, the grammar and typed views.

pub mod ast;
mod builtin;
mod grammar;
mod kind;
mod lexer;
#[cfg(test)]
mod tests;

pub use builtin::{Builtin, Fixity, Form};
pub use kind::{Apple, SyntaxKind, SyntaxNode, SyntaxToken};
pub use lexer::{Number, lex, number};

use crate::Parse;
use crate::parser::Parser;

pub fn parse(text: &str) -> Parse {
    let mut p = Parser::new(text, lex(text));
    grammar::program(&mut p);
    p.finish(SyntaxKind::PROGRAM)
}
