//! What can go wrong with consumption, without any position in the text.

use super::graph::Source;
use crate::futhark::hir::{BindingId, ExprId, TypeExprId};

/// A `site` is an expression whose value is consumed.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Problem {
    UseAfterConsume {
        at: ExprId,
        user: User,
        used: Trace,
        site: ExprId,
        consumed: Trace,
    },
    NotConsumable {
        site: ExprId,
        trace: Trace,
        obstacle: Obstacle,
    },
    SelfAliased {
        site: ExprId,
    },
    FunctionConsumes {
        function: ExprId,
        site: ExprId,
    },
    /// It aliases a global, or has a `*` and aliases something that wasn't consumed.
    ResultAliases {
        body: ExprId,
        written: Option<TypeExprId>,
        trace: Trace,
    },
    ResultsOverlap {
        body: ExprId,
    },
    UniqueConstant {
        ty: TypeExprId,
    },
    LoopAliases {
        body: ExprId,
        parameter: BindingId,
        trace: Trace,
    },
    LoopOverlap {
        body: ExprId,
        parameter: BindingId,
        other: BindingId,
    },
}

/// How a value comes to alias a source.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Trace {
    /// Each of these aliases the next. If the source is a variable, it's the last.
    pub through: Vec<BindingId>,
    pub source: Source,
}

/// What needs a value that has been consumed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum User {
    Later,
    /// Another argument of the call that consumes it.
    Argument,
    /// The new value of the update that consumes it.
    UpdateValue,
    /// The body or the condition of the loop that consumes it.
    LoopBody,
}

/// Why something can't be consumed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Obstacle {
    Global,
    /// A parameter without `*`.
    Parameter,
    /// The variable of a `for ... in`.
    Element,
    Outside(Boundary),
}

/// Code that may run any number of times.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Boundary {
    Function,
    Loop,
    Condition,
    Size,
}
