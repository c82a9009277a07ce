//! Types as they are written in annotations.

use smol_str::SmolStr;
use syntax::SyntaxError;
use syntax::apple::SyntaxKind::{self, *};
use syntax::apple::{SyntaxNode, ast};

use super::build::Builder;

type Element = rowan::NodeOrToken<SyntaxNode, syntax::apple::SyntaxToken>;

#[derive(Clone, Debug, PartialEq)]
pub enum TypeExpr {
    Int,
    Float,
    Bool,
    /// The element type that `:~` leaves open.
    Any,
    /// That of data whose type isn't decided yet. No source has it.
    Open,
    Array(Vec<ShapeTerm>, Box<TypeExpr>),
    Tuple(Vec<TypeExpr>),
    /// The parameters, and then the result.
    Function(Vec<TypeExpr>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum ShapeTerm {
    /// One axis, as long as a sum.
    Axis { constant: u64, names: Vec<SmolStr> },
    /// One axis of any length.
    AnyAxis,
    /// Any number of axes.
    Rest(SmolStr),
}

impl Builder<'_> {
    /// `None` once a fault has been reported.
    pub(super) fn annotation(&mut self, node: &SyntaxNode) -> Option<TypeExpr> {
        let inner = node.first_child().filter(|inner| !self.has_fault(inner.text_range()))?;
        match inner.kind() {
            SHAPE => Some(TypeExpr::Array(self.shape(&inner)?, Box::new(TypeExpr::Any))),
            _ => self.type_expr(&inner),
        }
    }

    fn type_expr(&mut self, node: &SyntaxNode) -> Option<TypeExpr> {
        let parts = node.children().filter(|child| child.kind() != SHAPE);
        let mut parts: Vec<_> = parts.map(|part| self.type_expr(&part)).collect::<Option<_>>()?;
        Some(match (node.kind(), node.first_token()?.text()) {
            (SCALAR_TYPE, "int") => TypeExpr::Int,
            (SCALAR_TYPE, "float") => TypeExpr::Float,
            (SCALAR_TYPE, _) => TypeExpr::Bool,
            (TUPLE_TYPE, _) if parts.len() == 1 => parts.pop()?,
            (TUPLE_TYPE, _) => TypeExpr::Tuple(parts),
            (FUNCTION_TYPE, _) => TypeExpr::Function(parts),
            (ARRAY_TYPE, keyword) => {
                TypeExpr::Array(self.axes(keyword, node)?, Box::new(parts.pop()?))
            }
            _ => return None,
        })
    }

    fn axes(&mut self, keyword: &str, node: &SyntaxNode) -> Option<Vec<ShapeTerm>> {
        match keyword {
            "Arr" => self.shape(&node.first_child()?),
            "Vec" => Some(vec![self.axis(&terms(&node.first_child()?))?]),
            _ if ast::tokens(node, SUBSCRIPT).next().is_none() => Some(vec![ShapeTerm::AnyAxis; 2]),
            _ => ast::tokens(node, SUBSCRIPT).map(|length| self.axis(&[length.into()])).collect(),
        }
    }

    fn shape(&mut self, node: &SyntaxNode) -> Option<Vec<ShapeTerm>> {
        let terms = terms(node);
        let split = |terms: &[Element], at: SyntaxKind| -> Vec<Vec<Element>> {
            terms.split(|term| term.kind() == at).map(<[_]>::to_vec).collect()
        };
        let mut leading = split(&terms, CONS);
        let last = leading.pop()?;
        let mut shape: Vec<_> =
            leading.iter().map(|axis| self.axis(axis)).collect::<Option<_>>()?;
        match &last[..] {
            [Element::Node(inner)] => shape.extend(self.shape(inner)?),
            [Element::Token(nil)] if nil.kind() == NIL_KW => {}
            [Element::Token(name)] if name.kind() == IDENT => {
                shape.push(ShapeTerm::Rest(name.text().into()))
            }
            _ => {
                for axis in split(&last, TIMES) {
                    shape.push(self.axis(&axis)?);
                }
            }
        }
        Some(shape)
    }

    fn axis(&mut self, sum: &[Element]) -> Option<ShapeTerm> {
        let (mut constant, mut names) = (0, Vec::new());
        let mut pending: Vec<Element> = sum.iter().rev().cloned().collect();
        while let Some(term) = pending.pop() {
            match (term.kind(), term) {
                (INFIX, _) => {}
                (_, Element::Node(inner)) => pending.extend(terms(&inner).into_iter().rev()),
                (IDENT, Element::Token(name)) => names.push(name.text().into()),
                (INTEGER | SUBSCRIPT, Element::Token(digits)) => {
                    constant += u64::from(self.count(&digits)?)
                }
                (_, other) => {
                    let message = format!("expected the length of one axis, found `{other}`");
                    self.error(SyntaxError::SYNTAX, other.text_range(), message);
                    return None;
                }
            }
        }
        Some(ShapeTerm::Axis { constant, names })
    }
}

fn terms(shape: &SyntaxNode) -> Vec<Element> {
    let is_term = |term: &Element| !matches!(term.kind(), WHITESPACE | COMMENT | L_PAREN | R_PAREN);
    shape.children_with_tokens().filter(is_term).collect()
}
