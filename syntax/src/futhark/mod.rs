//! Futhark 0.27.1: lexer, grammar and typed views.

pub mod ast;
mod kind;
pub mod literal;
mod precedence;

use rowan::{GreenNode, GreenToken, TextRange};

use crate::Parse;
pub use kind::{Futhark, SyntaxKind};
pub use precedence::Precedence;

pub type SyntaxNode = rowan::SyntaxNode<Futhark>;
pub type SyntaxToken = rowan::SyntaxToken<Futhark>;
pub type SyntaxElement = rowan::SyntaxElement<Futhark>;
pub type SyntaxNodePtr = rowan::ast::SyntaxNodePtr<Futhark>;

pub fn parse(text: &str) -> Parse {
    let token = GreenToken::new(rowan::SyntaxKind(0), text);
    Parse { green: GreenNode::new(rowan::SyntaxKind(0), [token.into()]), errors: Vec::new() }
}

pub fn reparse(old: &Parse, deleted: TextRange, inserted: &str) -> Parse {
    parse(&old.edited_text(deleted, inserted))
}
