//! Sizes are small expression trees of their own, since they travel between definitions and have
//! things substituted into them. Two are equal when they are the same expression.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::{Arg, Var};
use crate::futhark::hir::{ExprId, Name, Operator, Prim, RangeKind, TypeExprId};
use crate::futhark::modules::Global;

/// An expression of type `i64`, or a part of one, which may have any type.
#[derive(Clone, Debug)]
pub struct Size {
    node: Arc<Node>,
    origin: Option<Origin>,
}

#[derive(Debug)]
struct Node {
    head: Head,
    operands: Vec<Size>,
    args: Vec<Arg>,
    weight: u32,
}

/// What a node of a size does with its operands.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Head {
    /// No particular size: one that a lifted type hides, or that an error left. It matches all.
    Any,
    Int(i128, Prim),
    /// The bits of an `f64`.
    Float(u64, Prim),
    Bool(bool),
    Var(Var),
    /// Canonical.
    Global(Global),
    /// The size that is at this index in the `exists` of a constant's scheme.
    Existential(Global, usize),
    /// `a + b`
    Binary(Operator),
    Negate,
    Not,
    /// A function, then its arguments.
    Apply,
    /// `(+)`
    Builtin(Operator),
    /// `(+ y)`: the operator, then `y`.
    RightSection,
    /// `(.a[i])`: whatever the selectors say is there, left to right.
    PathSection(Vec<PathStep>),
    /// `r with a.b = x`: the record, then `x`.
    Update(Vec<Name>),
    /// An operand for each field, in field order.
    Record(Vec<Name>),
    Field(Name),
    /// With no operands, its one argument is its type.
    Array,
    /// The array, then whatever the selectors say is there, left to right.
    Index(Vec<Selector>),
    If,
    /// The start, the second element if it's written, and the end.
    Range(RangeKind),
    /// The operands are its payload, and its one argument is its type.
    Constructor(Name),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum PathStep {
    Field(Name),
    Index(Vec<Selector>),
}

/// Which operands one subscript has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Selector {
    At,
    Slice { start: bool, end: bool, stride: bool },
}

/// What gave an array its size, in the definition being checked. It plays no part in equality.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The expression's value has the size.
    Made(ExprId),
    /// The expression's value is the size.
    Given(ExprId),
    Written(TypeExprId),
}

impl Size {
    pub fn new(head: Head, operands: Vec<Self>) -> Self {
        Self::with_args(head, operands, Vec::new())
    }

    /// A use of a name, which may be polymorphic.
    pub fn instance(head: Head, args: Vec<Arg>) -> Self {
        Self::with_args(head, Vec::new(), args)
    }

    pub fn with_args(head: Head, operands: Vec<Self>, args: Vec<Arg>) -> Self {
        let weight =
            operands.iter().fold(1u32, |sum, operand| sum.saturating_add(operand.weight()));
        Self { node: Arc::new(Node { head, operands, args, weight }), origin: None }
    }

    pub fn any() -> Self {
        Self::new(Head::Any, Vec::new())
    }

    pub fn int(value: i128) -> Self {
        Self::new(Head::Int(value, Prim::I64), Vec::new())
    }

    pub fn var(var: Var) -> Self {
        Self::new(Head::Var(var), Vec::new())
    }

    pub fn binary(operator: Operator, left: Self, right: Self) -> Self {
        Self::new(Head::Binary(operator), vec![left, right])
    }

    pub fn head(&self) -> &Head {
        &self.node.head
    }

    pub fn operands(&self) -> &[Self] {
        &self.node.operands
    }

    /// For a polymorphic name, what stands for its parameters. They play no part in equality. A
    /// size among them is [`Head::Any`] where only the function's arguments can tell it.
    pub fn args(&self) -> &[Arg] {
        &self.node.args
    }

    pub fn origin(&self) -> Option<Origin> {
        self.origin
    }

    pub fn with_origin(self, origin: Option<Origin>) -> Self {
        Self { origin, ..self }
    }

    /// Whether one is a clone of the other, which is more than being equal.
    pub(super) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.node, &other.node) && self.origin == other.origin
    }

    /// How many nodes it has.
    pub fn weight(&self) -> u32 {
        self.node.weight
    }

    pub fn as_var(&self) -> Option<&Var> {
        match self.head() {
            Head::Var(var) => Some(var),
            _ => None,
        }
    }

    /// The value of an integer literal, negated or not.
    pub fn as_int(&self) -> Option<i128> {
        match (self.head(), self.operands()) {
            (Head::Int(value, _), _) => Some(*value),
            (Head::Negate, [operand]) => operand.as_int()?.checked_neg(),
            _ => None,
        }
    }

    /// The first node, from the root down and left to right, of which `pick` makes something.
    pub fn find<'a, T>(&'a self, pick: &mut impl FnMut(&'a Self) -> Option<T>) -> Option<T> {
        pick(self).or_else(|| self.operands().iter().find_map(|operand| operand.find(pick)))
    }

    pub fn find_var(&self, mut test: impl FnMut(&Var) -> bool) -> Option<&Var> {
        self.find(&mut |node| node.as_var().filter(|var| test(var)))
    }

    pub fn vars(&self) -> Vec<Var> {
        let mut vars = Vec::new();
        self.find(&mut |node| {
            vars.extend(node.as_var().cloned());
            None::<()>
        });
        vars
    }
}

impl PartialEq for Size {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.node, &other.node)
            || self.head() == other.head() && self.operands() == other.operands()
    }
}

impl Eq for Size {}

impl Hash for Size {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.head().hash(state);
        self.operands().hash(state);
    }
}
