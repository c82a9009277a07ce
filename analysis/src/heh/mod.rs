//! Heh: names, ordinals, and shapes without types. A program is one expression, so the file is the
//! unit of work.

mod builtin;
mod evaluation;
pub mod hir;
mod ide;
mod infer;
mod ordinal;
pub mod partition;
mod selection;

pub use builtin::Builtin;
pub use evaluation::{Evaluation, Given, Observation, Watched};
pub(crate) use ide::Heh;
pub use infer::{Shapes, shapes};
pub use ordinal::{Ordinal, Undefined};
pub use selection::{Sample, samples};

use crate::{Db, File, TextRange, TextSize};
use hir::{Binder, BindingId, ExprId, Hir};

/// A file with its names resolved.
struct Resolved {
    hir: Hir,
    root: ExprId,
    /// The `letrec`s that the program starts with, and the expression that follows them.
    definitions: Vec<BindingId>,
    body: ExprId,
}

#[salsa::tracked(no_eq)]
fn resolve(db: &dyn Db, file: File) -> Resolved {
    let mut hir = Hir::default();
    let root = hir.add_file(db, file, &[]);
    let (definitions, body) = hir.definitions(root);
    Resolved { hir, root, definitions, body }
}

impl Resolved {
    /// The top-level definition that an offset is in.
    fn definition_at(&self, offset: TextSize) -> Option<BindingId> {
        let next = self.definitions.partition_point(|&it| self.extent(it).end() < offset);
        self.definitions.get(next).copied().filter(|&it| self.extent(it).start() <= offset)
    }

    /// That definition's range, or else that of the program's body.
    fn statement_at(&self, offset: TextSize) -> TextRange {
        self.definition_at(offset).map_or(self.hir.nodes[self.body].outer, |it| self.extent(it))
    }

    /// From `letrec` to `in`; for any other binding, its name.
    fn extent(&self, binding: BindingId) -> TextRange {
        match self.hir[binding].binder {
            Binder::Letrec { range, .. } => range,
            _ => self.hir[binding].span.range,
        }
    }

    /// The smallest expression around a range.
    fn expr_around(&self, range: TextRange) -> Option<ExprId> {
        let around = self.hir.nodes.iter().filter(|(_, node)| node.outer.contains_range(range));
        around.min_by_key(|(_, node)| node.outer.len()).map(|(id, _)| id)
    }
}
