//! Gathers the messages of every pass.

use std::sync::Arc;

use super::hir::{self, DefId, Parent};
use super::names::Reporter;
use super::ty::Scheme;
use super::{infer, modules};
use crate::fixes::mends;
use crate::{Db, Diagnostic, Edit, File, Fix, Span, TextRange, TextSize};

/// What the passes make of one item. Only one with something to report reads its spans, so the rest
/// survive an edit elsewhere.
#[derive(PartialEq, Eq)]
pub(super) struct Verdict {
    /// Messages about names are written later, since their guesses read the disk.
    is_misnamed: bool,
    messages: Vec<Diagnostic>,
    /// Present for a value.
    pub signature: Option<Arc<Scheme>>,
}

impl Verdict {
    pub fn is_clean(&self) -> bool {
        !self.is_misnamed && self.messages.is_empty()
    }
}

#[salsa::tracked]
pub(super) fn verdict(db: &dyn Db, def: DefId) -> Verdict {
    let mut messages = modules::diagnostics(db, def);
    if def.has_body(db) {
        let found = [infer::diagnostics(db, def), super::flow::diagnostics(db, def)].concat();
        messages.extend(infer::explained(db, def, found));
    }
    let signature = def.kind(db).is_value().then(|| Arc::new(infer::signature(db, def).clone()));
    Verdict { is_misnamed: Reporter::objects_to(db, def), messages, signature }
}

/// Definitions are checked in source order, so each finds those that it uses already done.
pub(super) fn file_diagnostics(db: &dyn Db, file: File) -> Vec<Diagnostic> {
    messages(db, file, hir::item_tree(db, file).items.keys().copied())
}

/// Those of the file as a whole, and of some of its items.
pub(super) fn messages(
    db: &dyn Db,
    file: File,
    items: impl Iterator<Item = DefId>,
) -> Vec<Diagnostic> {
    let mut names = Reporter::new(db, file);
    let mut all = duplicates(db, file).clone();
    all.extend(byte_order_mark(db, file));
    for def in items {
        let found = item_diagnostics(db, def, &mut names).into_iter();
        all.extend(found.filter(|diagnostic| !echoes_syntax_error(db, def, diagnostic)));
    }
    all
}

#[salsa::tracked]
fn duplicates(db: &dyn Db, file: File) -> Vec<Diagnostic> {
    Reporter::new(db, file).duplicates(&hir::item_tree(db, file).top_level)
}

fn byte_order_mark(db: &dyn Db, file: File) -> Option<Diagnostic> {
    let is_shown = file.text(db).starts_with(File::BYTE_ORDER_MARK);
    if !is_shown && !file.hidden_mark(db) {
        return None;
    }
    let range =
        TextRange::up_to(if is_shown { TextSize::of(File::BYTE_ORDER_MARK) } else { 0.into() });
    let message = "the file starts with a byte order mark, which the Futhark compiler refuses";
    let warning = Diagnostic::warning("byte-order-mark", Span { file, range }, message);
    Some(match is_shown {
        true => warning
            .with_fix("Remove the byte order mark", vec![Edit { range, text: String::new() }]),
        false => warning.with_hint("save it as UTF-8 without the mark"),
    })
}

fn echoes_syntax_error(db: &dyn Db, def: DefId, diagnostic: &Diagnostic) -> bool {
    let range = diagnostic.span.range.checked_sub(def.span(db).range.start());
    def.has_body(db) && range.is_some_and(|range| hir::damage(db, def).touches(range))
}

/// For an [expression](hir::expression), which no file's parser has seen, syntax errors too.
pub fn definition_diagnostics(db: &dyn Db, def: DefId) -> Vec<Diagnostic> {
    let before = own_diagnostics(db, def);
    let passes = |fault: &Diagnostic, fix: &Fix| {
        let after = |fixed| own_diagnostics(db, fixed);
        hir::fixed_expression(db, def, fix)
            .is_none_or(|fixed| mends(db, (fault, fix), &before, &after(fixed)))
    };
    let check = |fault: &Diagnostic| {
        let fixes = fault.fixes.iter().filter(|fix| passes(fault, fix)).cloned().collect();
        Diagnostic { fixes, ..fault.clone() }
    };
    before.iter().map(check).collect()
}

fn own_diagnostics(db: &dyn Db, def: DefId) -> Vec<Diagnostic> {
    let mut all = Vec::new();
    if let Parent::Expression { file, .. } = def.parent(db) {
        let errors = syntax::futhark::parse_expression(file.text(db)).errors;
        all.extend(errors.iter().map(|error| Diagnostic::from_syntax(file, error)));
    }
    all.extend(item_diagnostics(db, def, &mut Reporter::new(db, def.file(db))));
    all
}

fn item_diagnostics(db: &dyn Db, def: DefId, names: &mut Reporter<'_>) -> Vec<Diagnostic> {
    let verdict = verdict(db, def);
    let mut all = if verdict.is_misnamed { names.item(def) } else { Vec::new() };
    all.extend(verdict.messages.iter().cloned());
    all
}
