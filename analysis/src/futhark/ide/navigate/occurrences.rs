//! Gathers a file's names from the items that may hold the wanted ones, and places them.

use indexmap::IndexSet;
use syntax::{TextRange, TextSize};

use super::marks::{self, Mark, Referent};
use crate::futhark::hir::{DefId, DefKind};
use crate::futhark::ide::cursor;
use crate::navigate::{Occurrence, Role, Symbol, Wanted};
use crate::{Db, File, Span};

pub(super) fn wanted(db: &dyn Db, file: File, wanted: Wanted<'_>) -> Vec<Occurrence> {
    let text = file.text(db);
    let mut found = Vec::new();
    for def in holders(db, file, wanted) {
        let whole = def.span(db);
        let in_body = if def.has_body(db) { marks::of_body(db, def) } else { &[] };
        let in_body =
            in_body.iter().map(|it| Mark { range: it.range + whole.range.start(), ..*it });
        let in_body = in_body.filter(|mark| wanted.admits(text, mark.range));
        found
            .extend(in_body.chain(in_heading(db, def, wanted)).map(|mark| placed(db, whole, mark)));
    }
    found
}

/// The items whose text may hold a wanted name.
pub(super) fn holders(db: &dyn Db, file: File, wanted: Wanted<'_>) -> Vec<DefId> {
    let name = match wanted {
        Wanted::In(range) => return cursor::items_in(db, file, range),
        Wanted::Named(name) => name,
    };
    let (text, mut found, mut searched) = (file.text(db), IndexSet::new(), 0);
    while let Some(at) = text[searched..].find(name).filter(|_| !name.is_empty()) {
        let range = TextRange::at(TextSize::of(&text[..searched + at]), TextSize::of(name));
        let around = cursor::items_in(db, file, range);
        // A body holds no further item.
        let bodies =
            around.iter().filter(|def| def.has_body(db)).map(|def| def.span(db).range.end());
        searched = bodies.fold(range.end(), TextSize::max).into();
        found.extend(around);
    }
    found.into_iter().collect()
}

pub(super) fn symbol(db: &dyn Db, def: DefId) -> Symbol {
    use DefKind::{ModuleSpec, Refinement, TypeSpec, ValueSpec};
    match def.kind(db) {
        ValueSpec | TypeSpec | ModuleSpec | Refinement => Symbol::Spec(def.name_span(db)),
        _ => Symbol::Item(def.name_span(db)),
    }
}

/// An item's own name, and the path that it is.
fn in_heading(db: &dyn Db, def: DefId, wanted: Wanted<'_>) -> impl Iterator<Item = Mark> {
    let (text, name) = (def.file(db).text(db), def.name_span(db).range);
    let own = (!def.name(db).is_empty() && wanted.admits(text, name))
        .then(|| Mark::new(name, Referent::Global(def), marks::kind(db, def), Role::Definition));
    let path = cursor::path_targets(db, def).into_iter();
    path.map(|(range, global)| Mark::of_global(db, range, global)).chain(own)
}

/// The mark's own range is already the file's, and `item` is what holds it.
fn placed(db: &dyn Db, item: Span, mark: Mark) -> Occurrence {
    let Span { file, range: scope } = item;
    let place = |referent| match referent {
        Referent::Local(name) => {
            Symbol::Local { name: Span { file, range: name + scope.start() }, scope }
        }
        Referent::Global(def) => symbol(db, def),
        Referent::Label(family) => Symbol::Label(family),
        Referent::Builtin => Symbol::Builtin,
    };
    let symbol = place(mark.symbol);
    let target = if mark.target == mark.symbol { symbol } else { place(mark.target) };
    Occurrence {
        span: Span { file, range: mark.range },
        symbol,
        target,
        kind: mark.kind,
        role: mark.role,
    }
}
