//! Heh's symbols and their uses.

use rowan::Language as _;
use syntax::heh::SyntaxKind::*;
use syntax::heh::{ast, is_name};

use super::Heh;
use crate::heh::hir::{Binder, BindingId};
use crate::heh::infer::{Kind, Printer, Shapes};
use crate::heh::{Builtin, Resolved, resolve, shapes};
use crate::navigate::embedded::{HOST_NAME, Host};
use crate::navigate::{
    Layout, Navigation, Occurrence, OutlineItem, Role, Symbol, SymbolKind, Wanted,
};
use crate::{Db, File, Span, TextRange, TextSize};

impl Navigation for Heh {
    fn occurrences(&self, db: &dyn Db, file: File, wanted: Wanted<'_>) -> Vec<Occurrence> {
        let (resolved, shapes, mut all) = (resolve(db, file), shapes(db, file), Vec::new());
        let hir = &resolved.hir;
        for (id, binding) in hir.bindings.iter().filter(|(_, it)| !it.name.is_empty()) {
            // A comment anywhere in the file may use a top-level definition.
            let scope = match resolved.definitions.binary_search(&id) {
                Ok(_) => TextRange::up_to(TextSize::of(file.text(db))),
                Err(_) => binding.scope.cover(binding.span.range),
            };
            let symbol = Symbol::Local { name: binding.span, scope };
            let kind = resolved.kind(shapes, id);
            all.push(Occurrence::new(binding.span, symbol, kind, Role::Definition));
            all.extend(
                binding
                    .uses
                    .iter()
                    .map(|&it| Occurrence::new(hir.span(it), symbol, kind, Role::Read)),
            );
        }
        let names = ast::root(file.parse(db)).descendants().filter(|node| node.kind() == NAME_REF);
        let spans = names.map(|node| Span { file, range: node.text_range() });
        let builtins = spans.filter(|span| Builtin::named(&file.text(db)[span.range]).is_some());
        all.extend(
            builtins
                .map(|it| Occurrence::new(it, Symbol::Builtin, SymbolKind::Function, Role::Read)),
        );
        all.retain(|it| wanted.admits(file.text(db), it.span.range));
        all
    }

    fn outline_items(&self, db: &dyn Db, file: File) -> Vec<OutlineItem> {
        let (resolved, shapes) = (resolve(db, file), shapes(db, file));
        let defined = resolved
            .hir
            .bindings
            .iter()
            .filter(|(_, it)| it.value().is_some() && !it.name.is_empty());
        let items = defined.map(|(id, binding)| OutlineItem {
            name: binding.name.to_string(),
            kind: resolved.kind(shapes, id),
            detail: Some(Printer::new(&resolved.hir, shapes).binding(id)),
            range: resolved.extent(id),
            name_range: binding.span.range,
            children: Vec::new(),
        });
        items.collect()
    }

    fn spelling(&self, _: &dyn Db, _: &[Occurrence], name: &str) -> Result<String, String> {
        match Builtin::named(name) {
            Some(_) => Err(format!("`{name}` is built into the language")),
            None if is_name(name) => Ok(name.into()),
            None => Err(format!(
                "`{name}` is not a name: one has ASCII letters, digits and `_`, starts with no digit, and is no keyword"
            )),
        }
    }

    /// Just after the top-level definitions.
    fn hosts(&self, db: &dyn Db, file: File, _: TextSize) -> Vec<Host> {
        let Resolved { hir, body, .. } = resolve(db, file);
        let offset = hir.nodes[*body].outer.start();
        vec![Host { offset, before: format!("\nletrec {HOST_NAME} = ("), after: "\n) in " }]
    }

    fn layout(&self, kind: rowan::SyntaxKind) -> Layout {
        match syntax::heh::Heh::kind_from_raw(kind) {
            WHITESPACE => Layout::Space,
            COMMENT => Layout::Comment,
            BINDING | LAMBDA | CONDITIONAL | IMAP | PART | PARENS | ARRAY => Layout::Block,
            _ => Layout::Other,
        }
    }
}

impl Resolved {
    pub(super) fn kind(&self, shapes: &Shapes, binding: BindingId) -> SymbolKind {
        match self.hir[binding].binder {
            Binder::Parameter | Binder::Index => SymbolKind::Parameter,
            _ if shapes.kind_of(binding) == Some(Kind::Function) => SymbolKind::Function,
            _ if self.definitions.binary_search(&binding).is_ok() => SymbolKind::Constant,
            _ => SymbolKind::Variable,
        }
    }
}
