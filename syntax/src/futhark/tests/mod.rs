//! Tests of the Futhark parser, and the helpers that they share.

mod grammar;
mod literals;
mod recovery;
mod reparse;

use super::{SyntaxElement, SyntaxKind, SyntaxNode};
use crate::Parse;

/// The tokens, with `‹›` around each node of several parts. Skipped text is in `«»`.
fn grouped(parse: &Parse) -> String {
    fn parts(node: &SyntaxNode) -> Vec<String> {
        let children = node.children_with_tokens().filter(|child| !child.kind().is_trivia());
        children.map(|child| show(&child)).filter(|part| !part.is_empty()).collect()
    }
    fn show(element: &SyntaxElement) -> String {
        let Some(node) = element.as_node() else { return element.to_string() };
        match (node.kind(), parts(node)) {
            (SyntaxKind::Error, _) => format!("«{node}»"),
            (SyntaxKind::QualName | SyntaxKind::Operator | SyntaxKind::Path, _) => node.to_string(),
            (_, parts) if parts.len() > 1 => format!("‹{}›", parts.join(" ")),
            (_, parts) => parts.concat(),
        }
    }
    parts(&SyntaxNode::new_root(parse.green.clone())).join(" ")
}

/// Each error as `line: marked text: message`.
fn errors(parse: &Parse) -> Vec<String> {
    let text = parse.text();
    let errors = parse.errors.iter().map(|error| {
        let line = text[..error.range.start().into()].matches('\n').count() + 1;
        format!("{line}: {}: {}", &text[error.range], error.message)
    });
    errors.collect()
}

/// A correct program that uses every rule of the grammar.
const TOUR: &str = include_str!("tour.fut");
