//! Who uses a function, and which functions it uses. Passing one to `map` counts as a call.

use indexmap::IndexMap;
use syntax::{TextRange, TextSize};

use super::declarations::path_to;
use super::search::{occurrence_at, occurrences};
use super::{Declaration, OutlineItem, Role, SymbolKind, Wanted, file_name, references};
use crate::{Db, File, Span};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    /// The caller of an incoming call, or the callee of an outgoing one.
    pub other: Declaration,
    /// The names that make the calls, in the caller's file.
    pub ranges: Vec<TextRange>,
}

/// The function or value that the name at an offset leads to. Ask for its calls at the start of its
/// `name_range`.
pub fn callable(db: &dyn Db, file: File, offset: TextSize) -> Option<Declaration> {
    declared_at(db, occurrence_at(db, file, offset)?.target.binder()?)
}

/// What is outside every definition is called by the file, which stands there as a module.
pub fn incoming_calls(db: &dyn Db, workspace: &[File], file: File, offset: TextSize) -> Vec<Call> {
    let uses = references(db, workspace, file, offset).into_iter();
    let calls = uses.filter(|it| it.role != Role::Definition);
    grouped(calls.map(|it| (caller(db, it.span), it.span.range)))
}

pub fn outgoing_calls(db: &dyn Db, file: File, offset: TextSize) -> Vec<Call> {
    let from = caller(db, Span { file, range: TextRange::at(offset, 1.into()) });
    let inside = occurrences(db, file, Wanted::In(from.range)).into_iter();
    let calls = inside.filter(|it| it.role != Role::Definition && it.kind.is_callable());
    let own = calls.filter(|it| caller(db, it.span).name_range == from.name_range);
    grouped(own.filter_map(|it| Some((declared_at(db, it.target.binder()?)?, it.span.range))))
}

fn grouped(calls: impl Iterator<Item = (Declaration, TextRange)>) -> Vec<Call> {
    let mut groups = IndexMap::new();
    for (other, range) in calls {
        let call = groups.entry((other.file, other.name_range));
        call.or_insert(Call { other, ranges: Vec::new() }).ranges.push(range);
    }
    groups.into_values().collect()
}

/// A value inside another is no caller, so it has no place in the hierarchy.
fn declared_at(db: &dyn Db, name: Span) -> Option<Declaration> {
    Some(caller(db, name)).filter(|declaration| declaration.name_range == name.range)
}

/// The innermost function around a span, or else the outermost value, or else the file.
fn caller(db: &dyn Db, Span { file, range }: Span) -> Declaration {
    let path = path_to(db, file, range);
    let function = path.iter().rposition(|item| item.kind.is_callable());
    let depth = function.or_else(|| path.iter().position(|item| is_value(item)));
    depth.and_then(|depth| Declaration::at(file, &path[..=depth])).unwrap_or_else(|| Declaration {
        file,
        name: file_name(db, file),
        kind: SymbolKind::Module,
        detail: None,
        container: None,
        range: TextRange::up_to(TextSize::of(file.text(db))),
        // At the end, where no definition's name can start.
        name_range: TextRange::empty(TextSize::of(file.text(db))),
    })
}

fn is_value(item: &OutlineItem) -> bool {
    item.kind.is_callable() || matches!(item.kind, SymbolKind::Constant | SymbolKind::Variable)
}
