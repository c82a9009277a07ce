//! Heh's side of the language interface.

use syntax::{TextRange, TextSize};

use super::{Resolved, resolve};
use crate::assist::{Assistance, Call, Candidates, Code, Description, Hint};
use crate::navigate::{
    Layout, Navigation, Occurrence, OutlineItem, Role, Symbol, SymbolKind, Wanted,
};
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
    fn occurrences(&self, db: &dyn Db, file: File, _: Wanted<'_>) -> Vec<Occurrence> {
        let (hir, mut all) = (&resolve(db, file).hir, Vec::new());
        for binding in hir.bindings.values().filter(|it| !it.name.is_empty()) {
            let scope = binding.scope.cover(binding.span.range);
            let symbol = Symbol::Local { name: binding.span, scope };
            let at = |span: Span, role| Occurrence::new(span, symbol, SymbolKind::Variable, role);
            all.push(at(binding.span, Role::Definition));
            all.extend(binding.uses.iter().map(|&id| at(hir.span(id), Role::Read)));
        }
        all
    }

    fn outline_items(&self, _: &dyn Db, _: File) -> Vec<OutlineItem> {
        Vec::new()
    }

    fn spelling(&self, _: &dyn Db, _: &[Occurrence], name: &str) -> Result<String, String> {
        Ok(name.into())
    }

    fn layout(&self, _: rowan::SyntaxKind) -> Layout {
        Layout::Other
    }
}
