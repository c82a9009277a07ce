//! Spaces within Heh's lines. Line breaks, indentation and columns are the user's.

use super::SyntaxKind::*;
use super::{SyntaxNode, SyntaxToken};
use crate::Parse;

pub(crate) fn respace(parse: &Parse) -> String {
    let root = SyntaxNode::new_root(parse.green.clone());
    let (mut text, mut gap, mut last) = (String::new(), String::new(), None);
    for token in root.descendants_with_tokens().filter_map(|element| element.into_token()) {
        if token.kind() == WHITESPACE {
            gap.push_str(token.text());
            continue;
        }
        let is_inline = !gap.contains('\n') && token.kind() != COMMENT;
        match last.as_ref().filter(|_| is_inline).and_then(|last| is_spaced(last, &token)) {
            Some(true) if gap.is_empty() => text.push(' '),
            Some(false) => {}
            _ => text.push_str(&gap),
        }
        text.push_str(token.text());
        gap.clear();
        last = Some(token);
    }
    text
}

/// Nothing where either way reads well.
fn is_spaced(left: &SyntaxToken, right: &SyntaxToken) -> Option<bool> {
    let is_in = |token: &SyntaxToken, kind| token.parent().is_some_and(|node| node.kind() == kind);
    let is_operator = |token: &SyntaxToken| {
        is_in(token, CHAIN) || matches!(token.kind(), EQUAL | LESS | LESS_EQUAL)
    };
    match (left.kind(), right.kind()) {
        (L_PAREN | BACKSLASH | UNDERSCORE, _) | (_, R_PAREN | R_BRACKET | COMMA | COLON | DOT) => {
            Some(false)
        }
        (DOT, _) if is_in(left, SELECTION) => Some(false),
        (COMMA | COLON, _) | (_, L_BRACE) => Some(true),
        _ => (is_operator(left) || is_operator(right)).then_some(true),
    }
}
