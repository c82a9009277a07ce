//! From checked source to values: lower, rewrite, differentiate, rewrite, compile, run.
//!
//! This crate knows nothing of LSP and, outside `lower`, nothing of any source language.

pub mod codegen;
pub mod differentiate;
pub mod evaluate;
pub mod heh;
pub mod ir;
pub mod lower;
pub mod runtime;

pub use lower::notation;
pub use runtime::set_threads;
pub mod rewrite;
