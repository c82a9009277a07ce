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

impl Checked {
    /// One that gives each length that only a run can know the same name, wherever in the file it's shown.
    fn printer(&self) -> ty::Printer<'_> {
        let (table, mut printer) = (&self.types.table, ty::Printer::new(&self.types.table));
        let arrays = self.hir.nodes.iter().map(|(id, _)| self.types.of_expr(id));
        let vars = arrays.filter(|it| matches!(it, ty::Ty::Array(..))).flat_map(|it| it.vars());
        vars.filter(|&var| table[var].sort == ty::Sort::Existential)
            .for_each(|var| _ = printer.name(var));
        printer
    }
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
