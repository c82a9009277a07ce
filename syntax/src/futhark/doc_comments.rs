//! Checks where `-- |` comments stand. They're trivia to the grammar, but not to the language.

use rowan::ast::AstNode;
use rowan::{GreenNode, TextRange};

use super::ast::{Decl, Spec};
use super::{SyntaxElement, SyntaxKind, SyntaxNode};
use crate::parser::Token;
use crate::{SyntaxError, TextSize};

const MISPLACED: &str = "misplaced-documentation";

pub(super) fn ranges(tokens: &[Token<SyntaxKind>]) -> Vec<TextRange> {
    let comments = tokens.iter().filter(|token| token.kind == SyntaxKind::DocComment);
    comments.map(|token| token.range).collect()
}

/// An error for each of the comments at `ranges` that documents nothing.
pub(super) fn check(green: &GreenNode, ranges: &[TextRange]) -> Vec<SyntaxError> {
    let root = SyntaxNode::new_root(green.clone());
    let misplaced = ranges.iter().filter(|&&range| !is_in_place(&root.covering_element(range)));
    let errors = misplaced.map(|range| {
        let mark = TextRange::at(range.start(), TextSize::of("-- |"));
        SyntaxError::new(mark, "a documentation comment must come just before a declaration")
            .with_code(MISPLACED)
            .with_fix("Make it a plain comment", mark, "--")
    });
    errors.collect()
}

fn is_in_place(comment: &SyntaxElement) -> bool {
    let Some(next) = neighbour(comment, SyntaxElement::next_sibling_or_token) else { return false };
    let parent = comment.parent().map(|parent| parent.kind());
    let previous = neighbour(comment, SyntaxElement::prev_sibling_or_token).map(|e| e.kind());
    match next.kind() {
        // The first of two documents the file.
        SyntaxKind::DocComment => previous.is_none() || parent == Some(SyntaxKind::SpecsSig),
        // Broken text has been reported already.
        SyntaxKind::Error => true,
        kind if Decl::can_cast(kind) || Spec::can_cast(kind) => true,
        _ => {
            parent.is_some_and(|kind| Decl::can_cast(kind) || Spec::can_cast(kind))
                && matches!(previous, Some(SyntaxKind::LocalKw | SyntaxKind::Attribute))
        }
    }
}

/// The nearest sibling in one direction that is neither white space nor a plain comment.
fn neighbour(
    start: &SyntaxElement,
    step: fn(&SyntaxElement) -> Option<SyntaxElement>,
) -> Option<SyntaxElement> {
    std::iter::successors(step(start), step)
        .find(|element| !matches!(element.kind(), SyntaxKind::Whitespace | SyntaxKind::Comment))
}
