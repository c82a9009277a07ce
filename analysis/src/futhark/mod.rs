//! Futhark: from syntax trees to names, modules, types and sizes, one definition a query.

pub mod application;
mod flow;
pub mod hir;
pub mod ide;
pub mod infer;
pub mod modules;
pub mod names;
mod older_prelude;
mod recheck;
mod report;
pub mod ty;

pub(crate) use recheck::Checked;
pub use report::definition_diagnostics;
use report::file_diagnostics;
