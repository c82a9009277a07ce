//! Heh's lazy, memoising evaluator. It hands finite work to [`crate::heh::lower`] when that pays.

pub(crate) mod access;
mod arrays;
mod code;
mod jit;
pub(crate) mod lower;
pub(crate) mod machine;
pub(crate) mod memo;
mod outcome;
mod preview;
mod request;
#[cfg(test)]
mod tests;
pub(crate) mod value;

pub use jit::Compiling;
pub use preview::HehNotation;
pub use request::Heh;
