//! Heh: names, ordinals, and shapes without types. A program is one expression, so the file is the
//! unit of work.

mod builtin;
pub mod hir;
mod ide;
mod ordinal;

pub use builtin::Builtin;
pub(crate) use ide::Heh;
pub use ordinal::{Ordinal, Undefined};

use crate::{Db, File};
use hir::{ExprId, Hir};

/// A file with its names resolved.
struct Resolved {
    hir: Hir,
    root: ExprId,
}

#[salsa::tracked(no_eq)]
fn resolve(db: &dyn Db, file: File) -> Resolved {
    let mut hir = Hir::default();
    let root = hir.add_file(db, file, &[]);
    Resolved { hir, root }
}
