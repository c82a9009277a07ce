//! Heh's way to the IR.

use analysis::{Db, Diagnostic};

use crate::evaluate::{Error, Request};

/// A whole request is lowered only to be differentiated.
pub(super) fn refusal(db: &dyn Db, request: &Request) -> Error {
    let message = "Heh has no floating-point numbers, so there is nothing to differentiate";
    Diagnostic::error("not-differentiable", request.subject.span(db), message).into()
}
