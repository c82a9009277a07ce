//! Checks that types make needless, unless the program leans on a lax rule of Futhark 0.25. An array
//! may then have another length than its type says, and an abstract type may put a function anywhere.

use compiler::ir::{Body, FailureKind};

use super::context::{Lowerer, Result};
use super::types::Type;
use super::value::Value;

impl Lowerer<'_> {
    /// The value, which by its type has the shape of `like`.
    pub fn shaped_like(&mut self, value: &Value, like: &Value) -> Value {
        if !self.distrusts_sizes {
            return value.clone();
        }
        let message =
            "a value of shape {found} stands where the others of its type have the shape {wanted}";
        let proof = self.require_shape(FailureKind::SizeMismatch, value, like, message);
        self.guard(&value.with_lengths(&mut like.lengths().into_iter()), proof.as_slice())
    }

    /// Likewise for `result`, which a body gives.
    pub fn giving_like(&mut self, mut body: Body, result: &Value, like: &Value) -> Result<Body> {
        if self.distrusts_sizes {
            self.require_data(result)?;
            let (checks, _) = self.nested(Vec::new(), |this| Ok(this.shaped_like(result, like)))?;
            body.stmts.extend(checks.stmts);
            body.results = checks.results;
        }
        Ok(body)
    }

    /// For what comes out of a branch, a loop or an array.
    pub fn require_data(&self, value: &Value) -> Result<()> {
        let message = "an abstract type holds a function here, where only data can be";
        match !self.distrusts_sizes || Type::of(value).is_data() {
            true => Ok(()),
            false => Err(self.error("cannot-evaluate", message)),
        }
    }
}
