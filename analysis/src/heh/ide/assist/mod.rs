//! Heh's help while writing.

mod calls;
mod code;
mod completion;
mod hover;

use syntax::heh::{SyntaxToken, ast};
use syntax::{TextRange, TextSize};

use super::Heh;
use crate::assist::{Assistance, Call, Candidates, Code, Description, Hint, HintKind};
use crate::heh::hir::{Binder, Expr};
use crate::heh::infer::{Printer, UNKNOWN};
use crate::heh::{resolve, shapes};
use crate::{Db, File};

impl Assistance for Heh {
    fn describe(&self, db: &dyn Db, file: File, offset: TextSize) -> Option<Description> {
        hover::describe(db, file, offset)
    }

    fn candidates<'db>(
        &self,
        db: &'db dyn Db,
        file: File,
        offset: TextSize,
    ) -> Option<Candidates<'db>> {
        completion::candidates(db, file, offset)
    }

    fn call(&self, db: &dyn Db, file: File, offset: TextSize) -> Option<Call> {
        calls::at(db, file, offset)
    }

    /// A lambda's own parameters say what it takes, and a literal number needs no hint.
    fn hints(&self, db: &dyn Db, file: File, range: TextRange) -> Vec<Hint> {
        let (hir, shapes) = (&resolve(db, file).hir, shapes(db, file));
        let named = hir
            .bindings
            .iter()
            .filter(|(_, it)| !it.name.is_empty() && range.contains_inclusive(it.span.range.end()));
        let hints = named.filter_map(|(id, binding)| {
            let kind = match binding.binder {
                Binder::Letrec { value, .. }
                    if matches!(
                        hir[value],
                        Expr::Lambda(_) | Expr::Ordinal(_) | Expr::Boolean(_)
                    ) =>
                {
                    return None;
                }
                Binder::Letrec { .. } => HintKind::Binding,
                Binder::Parameter | Binder::Index => HintKind::Parameter,
            };
            let ty = Some(Printer::new(hir, shapes).binding(id)).filter(|ty| ty != UNKNOWN)?;
            Some(Hint::after(kind, binding.span.range.end(), format!(": {ty}")))
        });
        hints.collect()
    }

    fn code(&self, db: &dyn Db, file: File, _: TextRange) -> Code {
        code::of(db, file)
    }
}

/// The token that an offset is in, or just after.
fn token_before(db: &dyn Db, file: File, offset: TextSize) -> Option<SyntaxToken> {
    ast::root(file.parse(db)).token_at_offset(offset).left_biased()
}
