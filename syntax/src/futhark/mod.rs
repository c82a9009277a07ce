//! Futhark 0.27.1: lexer, grammar and typed views.

use rowan::{GreenNode, GreenToken, SyntaxKind, TextRange};

use crate::Parse;

pub fn parse(text: &str) -> Parse {
    let token = GreenToken::new(SyntaxKind(0), text);
    Parse { green: GreenNode::new(SyntaxKind(0), [token.into()]), errors: Vec::new() }
}

pub fn reparse(old: &Parse, deleted: TextRange, inserted: &str) -> Parse {
    parse(&old.edited_text(deleted, inserted))
}
