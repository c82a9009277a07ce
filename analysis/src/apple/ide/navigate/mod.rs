//! Apple's symbols and their uses.

use syntax::TextSize;

use super::{Apple, Target};
use crate::apple::check;
use crate::apple::hir::Expr;
use crate::navigate::Navigation;
use crate::{Db, File, Span};

impl Navigation for Apple {
    fn definition(&self, db: &dyn Db, file: File, offset: TextSize) -> Option<Span> {
        let checked = check(db, file);
        let binding_at = |offset| match checked.target(db, file, offset)? {
            Target::Binding(binding) => Some(binding),
            Target::Expr(id) if let Expr::Local(binding) = checked.hir.expr(id) => Some(*binding),
            Target::Expr(_) => None,
        };
        // A cursor just after a name is still on it.
        let binding = binding_at(offset).or_else(|| binding_at(offset.checked_sub(1.into())?))?;
        Some(checked.hir.bindings[binding].span)
    }
}
