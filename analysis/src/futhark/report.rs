//! Gathers the messages of every pass.

use super::hir::{self, DefId, Parent};
use super::names::Reporter;
use super::{infer, modules};
use crate::{BYTE_ORDER_MARK, Db, Diagnostic, Edit, File, Span, TextRange, TextSize};

/// Definitions are checked in source order, so each finds those that it uses already done.
pub(super) fn file_diagnostics(db: &dyn Db, file: File) -> Vec<Diagnostic> {
    let tree = hir::item_tree(db, file);
    let mut names = Reporter::new(db, file);
    let mut all = names.duplicates(&tree.top_level);
    all.extend(byte_order_mark(db, file));
    for &def in tree.items.keys() {
        let found = item_diagnostics(db, def, &mut names).into_iter();
        all.extend(found.filter(|diagnostic| !echoes_syntax_error(db, def, diagnostic)));
    }
    all
}

fn byte_order_mark(db: &dyn Db, file: File) -> Option<Diagnostic> {
    let is_shown = file.text(db).starts_with(BYTE_ORDER_MARK);
    if !is_shown && !file.hidden_mark(db) {
        return None;
    }
    let range = TextRange::up_to(if is_shown { TextSize::of(BYTE_ORDER_MARK) } else { 0.into() });
    let message = "the file starts with a byte order mark, which the Futhark compiler refuses";
    let warning = Diagnostic::warning("byte-order-mark", Span { file, range }, message);
    Some(match is_shown {
        true => warning.with_fix("Remove the byte order mark", vec![Edit { range, text: String::new() }]),
        false => warning.with_hint("save it as UTF-8 without the mark"),
    })
}

fn echoes_syntax_error(db: &dyn Db, def: DefId, diagnostic: &Diagnostic) -> bool {
    let range = diagnostic.span.range.checked_sub(def.span(db).range.start());
    def.has_body(db) && range.is_some_and(|range| hir::damage(db, def).touches(range))
}

/// For an [expression](hir::expression), which no file's parser has seen, syntax errors too.
pub fn definition_diagnostics(db: &dyn Db, def: DefId) -> Vec<Diagnostic> {
    let mut all = Vec::new();
    if let Parent::Expression { file, .. } = def.parent(db) {
        let errors = syntax::futhark::parse_expression(file.text(db)).errors;
        all.extend(errors.iter().map(|error| Diagnostic::from_syntax(file, error)));
    }
    all.extend(item_diagnostics(db, def, &mut Reporter::new(db, def.file(db))));
    all
}

fn item_diagnostics(db: &dyn Db, def: DefId, names: &mut Reporter<'_>) -> Vec<Diagnostic> {
    let mut all = names.item(def);
    all.extend(modules::diagnostics(db, def));
    if def.has_body(db) {
        all.extend(infer::diagnostics(db, def));
        all.extend(super::flow::diagnostics(db, def));
    }
    all
}
