//! Heh's side of the language interface.

use syntax::{TextRange, TextSize};

use super::{Resolved, resolve};
use crate::assist::{Assistance, Call, Candidates, Code, Description, Hint};
use crate::navigate::Navigation;
use crate::{Db, Definition, Diagnostic, File, LanguageSupport, Span, Unit};

pub(crate) struct Heh;

impl LanguageSupport for Heh {
    fn diagnostics(&self, db: &dyn Db, file: File) -> Vec<Diagnostic> {
        resolve(db, file).hir.diagnostics.clone()
    }

    fn imports(&self, _: &dyn Db, _: File) -> Vec<File> {
        Vec::new()
    }

    fn definitions(&self, _: &dyn Db, _: File) -> Vec<Definition> {
        Vec::new()
    }

    fn unit(&self, db: &dyn Db, file: File, _: TextRange) -> Result<Unit, String> {
        let Resolved { hir, root } = resolve(db, file);
        Ok(Unit { range: hir.nodes[*root].outer, inputs: Vec::new() })
    }
}

impl Assistance for Heh {
    fn describe(&self, _: &dyn Db, _: File, _: TextSize) -> Option<Description> {
        None
    }

    fn candidates<'db>(&self, _: &'db dyn Db, _: File, _: TextSize) -> Option<Candidates<'db>> {
        None
    }

    fn call(&self, _: &dyn Db, _: File, _: TextSize) -> Option<Call> {
        None
    }

    fn hints(&self, _: &dyn Db, _: File, _: TextRange) -> Vec<Hint> {
        Vec::new()
    }

    fn code(&self, _: &dyn Db, _: File, _: TextRange) -> Code {
        Code::default()
    }
}

impl Navigation for Heh {
    fn definition(&self, db: &dyn Db, file: File, offset: TextSize) -> Option<Span> {
        let hir = &resolve(db, file).hir;
        let is_here = |span: Span| span.range.contains_inclusive(offset);
        let mut bindings = hir.bindings.values();
        let found =
            bindings.find(|it| is_here(it.span) || it.uses.iter().any(|&id| is_here(hir.span(id))));
        found.map(|binding| binding.span)
    }
}
