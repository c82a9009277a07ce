//! From checked source to values: lower, rewrite, differentiate, rewrite, compile, run.
//!
//! This crate knows nothing of LSP and, outside `lower`, nothing of any source language.

pub mod codegen;
pub mod differentiate;
pub mod evaluate;
pub mod heh;
pub mod ir;
mod large_buffers;
pub mod lower;
pub mod rewrite;
pub mod runtime;

pub use large_buffers::on_large_buffer;
pub use lower::notation;
pub use runtime::set_threads;
