//! From the IR to values: rewrite, differentiate, rewrite, plan, generate code, run.
//!
//! This crate knows no source language, file or span: where a statement came from is a number.

mod backend;
pub mod codegen;
mod debug;
pub mod differentiate;
pub mod ir;
mod large_buffers;
pub mod machine;
mod pipeline;
mod plan;
pub mod replay;
pub mod rewrite;
pub mod runtime;

pub use debug::debugging;
pub use large_buffers::on_large_buffer;
pub use pipeline::{optimise, optimise_noting};
