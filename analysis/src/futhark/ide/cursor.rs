//! Finds what stands at an offset.

use syntax::{TextRange, TextSize};

use crate::futhark::hir::{self, BindingId, Block, DefId, ExprId, Item, Namespace, PatId, Target};
use crate::futhark::modules::{self, Global};
use crate::futhark::names;
use crate::{Db, File};

pub struct Cursor {
    /// The innermost item there.
    pub def: DefId,
    pub range: TextRange,
    pub subject: Subject,
    /// The expression that the subject is, which has its type as instantiated there.
    pub expr: Option<ExprId>,
}

#[derive(Clone, Copy)]
pub enum Subject {
    Local(BindingId),
    Global(Global),
    File(File),
    Pat(PatId),
    Expr,
}

pub fn at(db: &dyn Db, file: File, offset: TextSize) -> Option<Cursor> {
    let def = item_at(db, file, offset)?;
    let cursor = |range, subject| Cursor { def, range, subject, expr: None };
    let name = def.name_span(db).range;
    if !def.name(db).is_empty() && name.contains_inclusive(offset) {
        return Some(cursor(name, Subject::Global(Global::of(db, def))));
    }
    if let Item::Import(path) = hir::item(db, def) {
        return Some(cursor(
            def.span(db).range,
            Subject::File(names::import(db, file, path).ok()?),
        ));
    }
    match in_path(db, def, offset) {
        Some((range, global)) => Some(cursor(range, Subject::Global(global))),
        None => def.has_body(db).then(|| in_body(db, def, offset))?,
    }
}

/// The smallest item around an offset. Several share the node of a module, and its name is its own.
fn item_at(db: &dyn Db, file: File, offset: TextSize) -> Option<DefId> {
    let around = items_in(db, file, TextRange::empty(offset)).into_iter();
    around.min_by_key(|def| (def.span(db).range.len(), def.name(db).is_empty()))
}

/// The items that touch a range, each after its parts. It reads the places of few others.
pub fn items_in(db: &dyn Db, file: File, range: TextRange) -> Vec<DefId> {
    let touching = |block: &Block| {
        let earlier =
            block.members.partition_point(|it| it.def.span(db).range.end() < range.start());
        let members = block.members[earlier..].iter().map(|member| member.def);
        members.take_while(|def| def.span(db).range.start() <= range.end()).collect::<Vec<_>>()
    };
    let (mut found, mut pending) = (Vec::new(), touching(&hir::item_tree(db, file).top_level));
    while let Some(def) = pending.pop() {
        found.extend(def.span(db).range.intersect(range).map(|_| def));
        match *hir::item(db, def) {
            Item::Block(ref block) => pending.extend(touching(block)),
            Item::Binding(part) | Item::Refine { module_type: part, .. } => pending.push(part),
            Item::Apply { function: first, argument: second }
            | Item::Ascribe { module_type: first, module: second }
            | Item::Abstraction { parameter: first, body: second } => {
                pending.extend([first, second])
            }
            _ => {}
        }
    }
    found.reverse();
    found
}

fn in_path(db: &dyn Db, def: DefId, offset: TextSize) -> Option<(TextRange, Global)> {
    path_targets(db, def).into_iter().find(|(range, _)| range.contains_inclusive(offset))
}

/// What each name means in the path of a module, a module type or a refinement.
pub fn path_targets(db: &dyn Db, def: DefId) -> Vec<(TextRange, Global)> {
    let item = hir::item(db, def);
    let (namespace, path) = match item {
        Item::ModulePath(path) => (Namespace::Term, path),
        Item::ModuleTypePath(path) => (Namespace::ModuleType, path),
        Item::Refine { path, .. } => (Namespace::Type, path),
        _ => return Vec::new(),
    };
    let resolve = |segment: usize| {
        let namespace = if segment + 1 == path.len() { namespace } else { Namespace::Term };
        let path = path.get(..=segment)?;
        let Item::Refine { module_type, .. } = item else {
            return names::resolve(db, def, namespace, path).ok();
        };
        let module_type = modules::module_type_of(db, Global::of(db, *module_type)).as_ref()?;
        module_type.spec(db, Global::of(db, def), namespace, path).ok()
    };
    let segments = names::path_segments(db, def).into_iter().enumerate();
    segments.map_while(|(segment, range)| Some((range, resolve(segment)?))).collect()
}

fn in_body(db: &dyn Db, def: DefId, offset: TextSize) -> Option<Cursor> {
    let (body, spans) = (hir::body(db, def), hir::spans(db, def));
    let uses = spans.references().map(|reference| match reference.target {
        Target::Local(binding) => (reference.range, Subject::Local(binding), None),
        Target::Global(global) => (reference.range, Subject::Global(global), None),
    });
    let bindings =
        body.bindings.iter().map(|(id, _)| (spans.binding(id).range, Subject::Local(id), None));
    let pats = body.pats.iter().map(|(id, _)| (spans.pat(id).range, Subject::Pat(id), None));
    let exprs = spans.exprs().map(|(range, id)| (range, Subject::Expr, Some(id)));
    // A cursor just after a name is still on it, unless something as small starts there.
    let rank = |range: TextRange| {
        (range.len() - TextSize::from(u32::from(range.contains(offset))), range.end() == offset)
    };
    let candidates = uses.chain(bindings).chain(pats).chain(exprs);
    let around =
        candidates.filter(|(range, ..)| !range.is_empty() && range.contains_inclusive(offset));
    let (range, subject, expr) = around.min_by_key(|(range, ..)| rank(*range))?;
    let names_it = |id: &ExprId| match (&body[*id], subject) {
        (hir::Expr::Local(used), Subject::Local(binding)) => *used == binding,
        (hir::Expr::Global(used), Subject::Global(global)) => *used == global,
        _ => false,
    };
    let mut covering =
        spans.exprs().filter(|(covering, _)| covering.contains_range(range)).map(|(_, id)| id);
    Some(Cursor { def, range, subject, expr: expr.or_else(|| covering.find(names_it)) })
}
