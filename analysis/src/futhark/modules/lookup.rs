//! Finds names in modules and in the blocks that modules are made of.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::{Env, Global, Module, module_of};
use crate::Db;
use crate::futhark::hir::{self, DefId, Name, Namespace, Parent, Viewpoint};
use crate::with_stack;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lookup {
    Found(Global),
    Absent,
    /// It may be in a module that is in error, so its absence isn't worth a message.
    Unknowable,
}

pub type Members = IndexMap<(Namespace, Name), Global, FxBuildHasher>;

#[salsa::tracked(returns(copy))]
pub fn member(db: &dyn Db, module: Module, namespace: Namespace, name: Name) -> Lookup {
    match module.block(db) {
        Some((block, env)) => find_in_block(db, block, env, Viewpoint::Outside, namespace, &name),
        None if module == Module::Error => Lookup::Unknowable,
        None => Lookup::Absent,
    }
}

/// Everything that a module provides.
pub fn members(db: &dyn Db, module: Module) -> Members {
    let list = |(block, env)| list_block(db, block, env, Viewpoint::Outside);
    module.block(db).map(list).unwrap_or_default()
}

/// A member that is there but can't be seen, being `local` or behind a module type.
pub fn hidden_member(
    db: &dyn Db,
    module: Module,
    namespace: Namespace,
    name: &Name,
) -> Option<Global> {
    let (block, env) = module.unsealed(db).block(db)?;
    find_in_block(db, block, env, Viewpoint::End, namespace, name).found()
}

pub fn find_in_block(
    db: &dyn Db,
    block: Parent,
    env: Env,
    viewpoint: Viewpoint,
    namespace: Namespace,
    name: &Name,
) -> Lookup {
    let blocks = hir::block(db, block).into_iter();
    let providers = blocks.flat_map(|it| it.providers(viewpoint, namespace, name));
    Lookup::first(providers.map(|def| provided(db, def, env, namespace, name)))
}

/// What a name means in a member's own block, just before it. Through these queries, a definition
/// depends on the names that it uses, and not on the whole block.
pub fn find_before(db: &dyn Db, user: DefId, namespace: Namespace, name: &Name) -> Lookup {
    if declares(db, user.parent(db), namespace, name.clone()) {
        return declared_before(db, user, namespace, name.clone());
    }
    open_before(db, user)
        .map_or(Lookup::Absent, |open| opened_by(db, open, namespace, name.clone()))
}

#[salsa::tracked(returns(copy))]
fn declares(db: &dyn Db, block: Parent, namespace: Namespace, name: Name) -> bool {
    hir::block(db, block).is_some_and(|block| block.declares(namespace, name))
}

#[salsa::tracked(returns(copy))]
fn declared_before(db: &dyn Db, user: DefId, namespace: Namespace, name: Name) -> Lookup {
    find_in_block(db, user.parent(db), Env::ROOT, Viewpoint::Before(user), namespace, &name)
}

#[salsa::tracked(returns(copy))]
fn open_before(db: &dyn Db, member: DefId) -> Option<DefId> {
    hir::block(db, member.parent(db))?.open_before(member)
}

/// By this `open` or an earlier one. All the users of a name share the walk along them.
#[salsa::tracked(returns(copy))]
fn opened_by(db: &dyn Db, open: DefId, namespace: Namespace, name: Name) -> Lookup {
    let here = provided(db, open, Env::ROOT, namespace, &name);
    let earlier = open_before(db, open).into_iter();
    let earlier = earlier.map(|it| with_stack(|| opened_by(db, it, namespace, name.clone())));
    Lookup::first(std::iter::once(here).chain(earlier))
}

fn provided(db: &dyn Db, provider: DefId, env: Env, namespace: Namespace, name: &Name) -> Lookup {
    let global = Global::within(db, provider, env);
    match provider.kind(db).namespace() {
        Some(_) => Lookup::Found(global),
        None => with_stack(|| member(db, module_of(db, global), namespace, name.clone())),
    }
}

pub fn list_block(db: &dyn Db, block: Parent, env: Env, viewpoint: Viewpoint) -> Members {
    let mut all = Members::default();
    for def in hir::block(db, block).into_iter().flat_map(|block| block.visible(viewpoint)) {
        let global = Global::within(db, def, env);
        match def.kind(db).namespace() {
            Some(namespace) => all.extend([((namespace, def.name(db).clone()), global)]),
            None => all.extend(with_stack(|| members_of(db, global)).clone()),
        }
    }
    all
}

/// Those of a named or opened module. Remembered, for many files may open the same one.
#[salsa::tracked]
pub fn members_of(db: &dyn Db, module: Global) -> Members {
    members(db, module_of(db, module))
}

impl Lookup {
    /// The first that is found. The rest aren't computed.
    pub fn first(lookups: impl IntoIterator<Item = Self>) -> Self {
        let mut result = Self::Absent;
        for lookup in lookups {
            match lookup {
                Self::Found(_) => return lookup,
                Self::Unknowable => result = lookup,
                Self::Absent => {}
            }
        }
        result
    }

    pub fn found(self) -> Option<Global> {
        match self {
            Self::Found(global) => Some(global),
            Self::Absent | Self::Unknowable => None,
        }
    }
}

impl Module {
    pub(super) fn block(self, db: &dyn Db) -> Option<(Parent, Env)> {
        match self {
            Self::Structure(block, env) => Some((block, env)),
            Self::Sealed(frame) if self.abstraction(db).is_none() => {
                Some((Parent::Def(frame.binder(db)), Env(Some(frame))))
            }
            _ => None,
        }
    }
}
