//! Futhark 0.27.1: lexer, grammar and typed views.

pub mod ast;
mod doc_comments;
mod format;
mod grammar;
mod halves;
mod kind;
mod lexer;
pub mod literal;
mod precedence;
mod reparse;
#[cfg(test)]
mod tests;

use crate::Parse;
pub(crate) use format::format;
pub use grammar::slips::sign_name;
pub use kind::{Futhark, SyntaxKind};
pub use precedence::Precedence;
pub use reparse::reparse;
pub(crate) use reparse::reparse_to;

pub type SyntaxNode = rowan::SyntaxNode<Futhark>;
pub type SyntaxToken = rowan::SyntaxToken<Futhark>;
pub type SyntaxElement = rowan::SyntaxElement<Futhark>;

/// Parses a file, to an [`ast::SourceFile`].
pub fn parse(text: &str) -> Parse {
    halves::parse(text, parse_whole).unwrap_or_else(|| parse_whole(text))
}

fn parse_whole(text: &str) -> Parse {
    parse_as(text, SyntaxKind::SourceFile, |p| {
        grammar::declarations::declarations(p, false, |_| false)
    })
}

/// Parses an expression that stands alone, to an [`ast::ExprRoot`].
pub fn parse_expression(text: &str) -> Parse {
    parse_as(text, SyntaxKind::ExprRoot, grammar::lone_expression)
}

fn parse_as(text: &str, root: SyntaxKind, rule: fn(&mut grammar::Parser<'_>)) -> Parse {
    let tokens = lexer::lex(text, 0);
    let comments = doc_comments::ranges(&tokens);
    let mut p = grammar::Parser::new(text, tokens);
    rule(&mut p);
    let mut parse = p.finish(root);
    parse.errors.extend(doc_comments::check(&parse.green, &comments));
    parse.errors.sort_by_key(|error| error.range.start());
    parse
}
