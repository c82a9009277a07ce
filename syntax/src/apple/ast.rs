//! Views that give structure to the flat nodes of a tree: operators, applications and chains.

use rowan::TextRange;

use super::SyntaxKind::{self, *};
use super::{Builtin, Fixity, Form, SyntaxNode, SyntaxToken, lexer};
use crate::Parse;

pub fn root(parse: &Parse) -> SyntaxNode {
    SyntaxNode::new_root(parse.green.clone())
}

/// The children that are expressions.
pub fn exprs(node: &SyntaxNode) -> impl Iterator<Item = SyntaxNode> + use<> {
    node.children().filter(|child| {
        !matches!(child.kind(), ERROR | NAME | TUPLE_PATTERN | BINDING | ANNOTATION)
    })
}

pub fn children(node: &SyntaxNode, kind: SyntaxKind) -> impl Iterator<Item = SyntaxNode> + use<> {
    node.children().filter(move |child| child.kind() == kind)
}

pub fn tokens(node: &SyntaxNode, kind: SyntaxKind) -> impl Iterator<Item = SyntaxToken> + use<> {
    let tokens = node.children_with_tokens().filter_map(|child| child.into_token());
    tokens.filter(move |token| token.kind() == kind)
}

/// What a `BUILTIN` node names.
pub fn builtin(node: &SyntaxNode) -> Option<Builtin> {
    lexer::builtin(leading_token(node, BUILTIN)?.text())
}

fn leading_token(node: &SyntaxNode, kind: SyntaxKind) -> Option<SyntaxToken> {
    (node.kind() == kind).then(|| node.first_token()).flatten()
}

/// An argument, and the annotations that cover it alone.
pub struct Item {
    pub expr: SyntaxNode,
    pub annotations: Vec<SyntaxNode>,
}

/// An `APPLICATION` node.
pub struct Application {
    /// The function, which may be an adverb, and then its arguments in the order it takes them.
    pub items: Vec<Item>,
    /// The text that the items cover.
    pub range: TextRange,
    /// The annotations that cover the whole application.
    pub annotations: Vec<SyntaxNode>,
}

impl Application {
    pub fn new(node: &SyntaxNode) -> Self {
        let mut items = Vec::<Item>::new();
        let mut annotations = Vec::new();
        let mut range = TextRange::empty(node.text_range().start());
        for child in node.children() {
            if child.kind() == ANNOTATION {
                annotations.push(child);
                continue;
            }
            if let Some(previous) = items.last_mut() {
                previous.annotations.append(&mut annotations);
            }
            range = range.cover(child.text_range());
            items.push(Item { expr: child, annotations: Vec::new() });
        }
        let kind_at = |index: usize| Some(leading_token(&items.get(index)?.expr, BUILTIN)?.kind());
        match (kind_at(1), kind_at(2)) {
            (Some(ADVERB), _) => items.swap(0, 1),
            (_, Some(OUTER)) => items.swap(0, 2),
            _ => {}
        }
        Self { items, range, annotations }
    }
}

/// One step of a `CHAIN` in postfix order.
pub enum Step {
    /// `None` where the operand is missing.
    Operand(Option<SyntaxNode>),
    /// Applies to the two latest results.
    Operator(SyntaxNode),
}

/// Groups a `CHAIN` by precedence, without recursion.
pub fn postfix(chain: &SyntaxNode) -> Vec<Step> {
    let mut steps = Vec::new();
    let mut waiting = Vec::<(SyntaxNode, Fixity)>::new();
    let mut operand = None;
    for child in chain.children() {
        let Some(fixity) = fixity(&child) else {
            operand = Some(child);
            continue;
        };
        steps.push(Step::Operand(operand.take()));
        while let Some((operator, _)) = waiting.pop_if(|(_, before)| before.applies_before(fixity))
        {
            steps.push(Step::Operator(operator));
        }
        waiting.push((child, fixity));
    }
    steps.push(Step::Operand(operand));
    steps.extend(waiting.into_iter().rev().map(|(operator, _)| Step::Operator(operator)));
    steps
}

fn fixity(node: &SyntaxNode) -> Option<Fixity> {
    let token = leading_token(node, BUILTIN).filter(|token| token.kind() == INFIX)?;
    match lexer::builtin(token.text())?.form() {
        Form::Infix(fixity) => Some(fixity),
        _ => None,
    }
}
