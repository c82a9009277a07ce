//! Futhark: from syntax trees to names, modules, types and sizes, one definition a query.

mod flow;
pub mod hir;
pub mod ide;
pub mod infer;
pub mod modules;
pub mod names;
mod report;
pub mod ty;

pub use report::definition_diagnostics;
use report::file_diagnostics;

/// Runs one level of a recursion whose depth the user decides.
pub fn with_stack<T>(run: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(256 << 10, 4 << 20, run)
}
