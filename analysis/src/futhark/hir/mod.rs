//! The program without its positions: keys for definitions, a tree of items for each file, and a
//! body for each definition. Spans live in side tables, so moving text invalidates none of it.

mod bodies;
mod broken;
mod build;
mod builtin;
mod items;
mod key;
mod outline;
mod skeleton;
mod source;

use std::sync::Arc;

pub use bodies::*;
pub use broken::damage;
pub use builtin::{Operator, Prim};
pub use items::*;
pub use key::{DefId, DefKind, Given, Parent, TypedHoles};
pub(super) use outline::bone_of;
pub(super) use skeleton::{Bone, Skeleton, bones, file_skeleton};
pub(super) use source::errors_within;
pub use source::{
    Fault, Origin, Reference, Spans, Target, detached, green, origin, spans, syntax_node,
};

use crate::{Db, File, Fix, OpenNumbers, TextRange};

pub type Name = smol_str::SmolStr;

#[salsa::tracked(returns(deref))]
pub fn item_tree(db: &dyn Db, file: File) -> Arc<ItemTree> {
    outline::outline(db, file).tree.clone()
}

/// Every definition with a body, nested ones too. None uses one that comes after it.
#[salsa::tracked(returns(deref))]
pub fn definitions(db: &dyn Db, file: File) -> Vec<DefId> {
    item_tree(db, file).items.keys().copied().filter(|def| def.has_body(db)).collect()
}

/// Every `module` and `open` in a file, nested ones too.
pub fn modules(db: &dyn Db, file: File) -> Vec<DefId> {
    let defs = item_tree(db, file).items.keys().copied();
    defs.filter(|def| matches!(def.kind(db), DefKind::Module | DefKind::Open)).collect()
}

/// A query of its own, so that adding one item doesn't disturb those who read another.
#[salsa::tracked(returns(deref))]
pub fn item(db: &dyn Db, def: DefId) -> Arc<Item> {
    match def.parent(db) {
        Parent::Expression { .. } => Arc::new(Item::Leaf),
        parent => item_tree(db, parent.file(db)).items.get(&def).cloned().unwrap_or_default(),
    }
}

/// The members of a file, a structure or a signature.
pub fn block(db: &dyn Db, parent: Parent) -> Option<&Block> {
    match parent {
        Parent::File(file) => Some(&item_tree(db, file).top_level),
        Parent::Def(def) if def.kind(db).is_block() => match item(db, def) {
            Item::Block(block) => Some(block),
            _ => None,
        },
        _ => None,
    }
}

#[salsa::tracked(returns(deref))]
pub fn body(db: &dyn Db, def: DefId) -> Arc<Body> {
    build::build(db, def).0.clone()
}

/// The body as Futhark 0.25 reads it, if every name has a meaning there too. It has the same ids.
pub(super) fn body_without_recursion(db: &dyn Db, def: DefId) -> Option<Arc<Body>> {
    let (body, source) = build::build_for(db, def, crate::project::FutharkVersion::V0_25);
    (source.faults.len() == spans(db, def).faults().count()).then_some(body)
}

/// A value without parameters whose body is all of `file`, and which sees the end of `context`.
pub fn expression(db: &dyn Db, file: File, context: Option<File>) -> DefId {
    let numbers = OpenNumbers::Integers;
    expression_at(db, Parent::Expression { file, context, inside: None, numbers, holes: None })
}

/// The expression that a fix makes of another. A definition in a file is none.
pub(super) fn fixed_expression(db: &dyn Db, def: DefId, fix: &Fix) -> Option<DefId> {
    let mut parent = def.parent(db);
    let Parent::Expression { file, holes, .. } = &mut parent else { return None };
    *file = db.scratch_file(file.path(db), file.language(db), &fix.apply(file.text(db)));
    *holes = holes.map(|holes| {
        let moved = |(offset, given): &(u32, Given)| {
            (fix.moved(TextRange::empty((*offset).into())).end().into(), given.clone())
        };
        TypedHoles::new(db, holes.by_offset(db).iter().map(moved).collect::<Vec<_>>())
    });
    Some(expression_at(db, parent))
}

pub(super) fn expression_at(db: &dyn Db, parent: Parent) -> DefId {
    DefId::new(db, parent, DefKind::Value, Name::default(), 0)
}
