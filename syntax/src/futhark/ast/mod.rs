//! Typed views of a Futhark tree.
//!
//! Broken text gives partial nodes, so nearly every part is optional. Whatever is missing has been
//! reported by the parser. Chains (of operators, `let`s, `else if`s, arguments, updates, fields
//! and indexes) are single nodes with many children, so a view's depth is the text's real nesting.

mod declarations;
mod expressions;
mod patterns;
mod types;

use rowan::ast::support;
pub use rowan::ast::{AstChildren, AstNode};

use super::{Futhark, SyntaxKind, SyntaxNode, SyntaxToken};
pub use declarations::*;
pub use expressions::*;
pub use patterns::*;
pub use types::*;

/// Declares views, each with accessors for its first child (`Option`), or all children
/// (`AstChildren`), of a type. `[after X]` takes the child that directly follows a token `X`.
macro_rules! nodes {
    ($($(#[$doc:meta])* $name:ident {
        $($(#[$part_doc:meta])* $part:ident: $many:ident<$ty:ty> $([after $token:ident])?),* $(,)?
    })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, Hash)]
        pub struct $name(SyntaxNode);

        impl AstNode for $name {
            type Language = Futhark;

            fn can_cast(kind: SyntaxKind) -> bool {
                kind == SyntaxKind::$name
            }

            fn cast(node: SyntaxNode) -> Option<Self> {
                Self::can_cast(node.kind()).then_some(Self(node))
            }

            fn syntax(&self) -> &SyntaxNode {
                &self.0
            }
        }

        impl $name {$(
            $(#[$part_doc])*
            pub fn $part(&self) -> $many<$ty> {
                nodes!(@get &self.0, $many $($token)?)
            }
        )*}
    )*};
    (@get $node:expr, Option) => { support::child($node) };
    (@get $node:expr, AstChildren) => { support::children($node) };
    (@get $node:expr, Option $token:ident) => { child_after($node, SyntaxKind::$token) };
}

/// Declares a view that is one of several others.
macro_rules! alternatives {
    ($($(#[$doc:meta])* $name:ident { $($variant:ident($ty:ident)),* $(,)? })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, Hash)]
        pub enum $name { $($variant($ty)),* }

        impl AstNode for $name {
            type Language = Futhark;

            fn can_cast(kind: SyntaxKind) -> bool {
                matches!(kind, $(SyntaxKind::$ty)|*)
            }

            fn cast(node: SyntaxNode) -> Option<Self> {
                match node.kind() {
                    $(SyntaxKind::$ty => $ty::cast(node).map(Self::$variant),)*
                    _ => None,
                }
            }

            fn syntax(&self) -> &SyntaxNode {
                match self { $(Self::$variant(node) => node.syntax()),* }
            }
        }
    )*};
}

use {alternatives, nodes};

nodes! {
    /// A name where it's bound: `x`, `+` or `(+)`.
    Name {}
    /// A name where it's used: `x`, `a.b.c` or `i32.+`. In an expression, only name resolution
    /// can tell which segments are modules and which are fields.
    QualName {}
    /// A field: a name or a number.
    FieldName {}
    /// `#[term]`
    Attribute { term: Option<AttributeTerm> }
    /// `name`, `1` or `name(terms)`
    AttributeTerm { arguments: AstChildren<AttributeTerm> }
}

impl Name {
    /// The identifier or operator, without parentheses.
    pub fn token(&self) -> SyntaxToken {
        tokens(&self.0).find(is_name).expect("a name is only started at one")
    }
}

impl QualName {
    /// At least one token. The last may be an operator.
    pub fn segments(&self) -> impl Iterator<Item = SyntaxToken> + use<> {
        tokens(&self.0).filter(is_name)
    }
}

impl FieldName {
    pub fn token(&self) -> SyntaxToken {
        first_token(&self.0)
    }
}

impl AttributeTerm {
    pub fn token(&self) -> SyntaxToken {
        first_token(&self.0)
    }
}

fn is_name(token: &SyntaxToken) -> bool {
    token.kind() == SyntaxKind::Ident || token.kind().is_operator()
}

/// The node's own tokens, without trivia.
fn tokens(node: &SyntaxNode) -> impl Iterator<Item = SyntaxToken> + use<> {
    let tokens = node.children_with_tokens().filter_map(|element| element.into_token());
    tokens.filter(|token| !token.kind().is_trivia())
}

fn first_token(node: &SyntaxNode) -> SyntaxToken {
    tokens(node).next().expect("this node is only started at a token")
}

fn has_token(node: &SyntaxNode, kind: SyntaxKind) -> bool {
    support::token(node, kind).is_some()
}

/// The name in a `#name` token that the node starts with.
fn constructor_name(node: &SyntaxNode) -> String {
    first_token(node).text().trim_start_matches('#').to_owned()
}

/// The first `N` after `token`, with no other token between.
fn child_following<N: AstNode<Language = Futhark>>(token: &SyntaxToken) -> Option<N> {
    std::iter::successors(token.next_sibling_or_token(), |element| element.next_sibling_or_token())
        .take_while(|element| element.as_node().is_some() || element.kind().is_trivia())
        .find_map(|element| N::cast(element.into_node()?))
}

/// The `N` that follows the node's last token of this kind.
fn child_after<N: AstNode<Language = Futhark>>(node: &SyntaxNode, kind: SyntaxKind) -> Option<N> {
    child_following(&tokens(node).filter(|token| token.kind() == kind).last()?)
}

/// The first `N` that comes before all of the node's own tokens.
fn leading_child<N: AstNode<Language = Futhark>>(node: &SyntaxNode) -> Option<N> {
    node.children_with_tokens()
        .take_while(|element| element.as_node().is_some() || element.kind().is_trivia())
        .find_map(|element| N::cast(element.into_node()?))
}
