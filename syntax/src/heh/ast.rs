//! Views of Heh's tree. A missing expression is a `MISSING` node, so children keep their places.

use super::SyntaxKind::{self, *};
use super::{SyntaxNode, SyntaxToken};
use crate::Parse;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Equal,
    Unequal,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl Operator {
    pub fn from_kind(kind: SyntaxKind) -> Option<Self> {
        Some(match kind {
            PLUS => Self::Add,
            MINUS => Self::Subtract,
            STAR => Self::Multiply,
            SLASH => Self::Divide,
            PERCENT => Self::Remainder,
            EQUAL => Self::Equal,
            UNEQUAL => Self::Unequal,
            LESS => Self::Less,
            LESS_EQUAL => Self::LessOrEqual,
            GREATER => Self::Greater,
            GREATER_EQUAL => Self::GreaterOrEqual,
            _ => return None,
        })
    }

    pub fn symbol(self) -> &'static str {
        match self {
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Multiply => "*",
            Self::Divide => "/",
            Self::Remainder => "%",
            Self::Equal => "=",
            Self::Unequal => "<>",
            Self::Less => "<",
            Self::LessOrEqual => "<=",
            Self::Greater => ">",
            Self::GreaterOrEqual => ">=",
        }
    }

    /// The higher, the tighter. Every operator groups to the left.
    pub fn precedence(self) -> u8 {
        match self {
            Self::Equal | Self::Unequal => 0,
            Self::Less | Self::LessOrEqual | Self::Greater | Self::GreaterOrEqual => 1,
            Self::Add | Self::Subtract => 2,
            Self::Multiply | Self::Divide | Self::Remainder => 3,
        }
    }

    /// For a comparison, whether it holds of operands in this order.
    pub fn holds(self, order: std::cmp::Ordering) -> Option<bool> {
        Some(match self {
            Self::Equal => order.is_eq(),
            Self::Unequal => order.is_ne(),
            Self::Less => order.is_lt(),
            Self::LessOrEqual => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::GreaterOrEqual => order.is_ge(),
            _ => return None,
        })
    }

    pub fn is_comparison(self) -> bool {
        self.precedence() < Self::Add.precedence()
    }
}

pub fn root(parse: &Parse) -> SyntaxNode {
    SyntaxNode::new_root(parse.green.clone())
}

/// The children that are expressions.
pub fn exprs(node: &SyntaxNode) -> impl Iterator<Item = SyntaxNode> + use<> {
    node.children().filter(|child| !matches!(child.kind(), ERROR | NAME | BINDING | PART))
}

pub fn children(node: &SyntaxNode, kind: SyntaxKind) -> impl Iterator<Item = SyntaxNode> + use<> {
    node.children().filter(move |child| child.kind() == kind)
}

/// The tokens that are directly in a node.
pub fn tokens(node: &SyntaxNode) -> impl Iterator<Item = SyntaxToken> + use<> {
    node.children_with_tokens().filter_map(|child| child.into_token())
}

/// The operators of a `CHAIN`: one fewer than its operands.
pub fn operators(chain: &SyntaxNode) -> impl Iterator<Item = Operator> + use<> {
    tokens(chain).filter_map(|token| Operator::from_kind(token.kind()))
}
