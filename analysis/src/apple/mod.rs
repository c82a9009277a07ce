//! Apple: names, types and shapes. A program is one expression, so the file is the unit of work.

mod evaluation;
pub mod hir;
mod ide;
mod infer;
#[cfg(test)]
mod manual;
mod selection;
mod supplies;
#[cfg(test)]
mod tests;
pub mod ty;
mod visited;

pub use evaluation::{Evaluation, Observation};
pub(crate) use ide::Apple;
pub use infer::{Instance, Types};
pub(crate) use selection::PROGRAM as PROGRAM_NAME;
pub use supplies::{Given, Supplies};
pub use visited::Visited;

use crate::{Db, Diagnostic, File};
use hir::{ExprId, Hir};
use infer::Inferrer;

/// A file, checked.
struct Checked {
    hir: Hir,
    root: ExprId,
    types: Types,
    /// Those of inference alone.
    diagnostics: Vec<Diagnostic>,
}

#[salsa::tracked(no_eq)]
fn check(db: &dyn Db, file: File) -> Checked {
    let mut hir = Hir::default();
    let root = hir.add_file(db, file, &[]);
    let mut inferrer = Inferrer::new(db, &hir);
    inferrer.program(root);
    let (types, diagnostics) = inferrer.finish();
    Checked { hir, root, types, diagnostics }
}
