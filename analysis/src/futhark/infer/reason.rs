//! Why an expression or pattern had to have some type. Both passes word their messages from it.

use crate::futhark::hir::{ExprId, TypeExprId};

#[derive(Clone, Copy, Debug)]
pub(super) enum Reason {
    /// `call` passes it to `function`, as the parameter at `index`.
    Argument {
        call: ExprId,
        function: ExprId,
        index: usize,
    },
    /// The declared result of a function.
    Result(TypeExprId),
    /// The result that a function's recursive calls assume.
    Recursion,
    Annotation(TypeExprId),
    Coercion,
    /// It's like this earlier branch.
    Branch(ExprId),
    /// It's like this first element.
    Element(ExprId),
    /// It's like this first bound of a range.
    Range(ExprId),
    /// It's the next value of a loop that starts with this one.
    Iteration(ExprId),
    /// It's the first value of a loop.
    Initial,
    /// It's written into this.
    Update(ExprId),
    /// It's a pattern for this value.
    Pattern(Option<ExprId>),
    /// The language fixes the type of what plays this role, such as "a condition".
    Role(&'static str),
}
