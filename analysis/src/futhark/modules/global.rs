//! What a name refers to, once parametric modules have been applied and module types put on.
//!
//! A definition is checked once, generically. A [`Global`] pairs it with an [`Env`] that says which
//! instance is meant: a [`Frame`] for each parametric module and signature around it.

use super::evaluate::{Lazy, evaluate};
use super::{diagnostics, member};
use crate::Db;
use crate::futhark::hir::{self, DefId, DefKind, Item, Name, Namespace};
use crate::futhark::names::is_prelude;
use crate::with_stack;

/// One instance of a definition. Two abstract types are the same if their canonical globals are.
#[salsa::interned(debug, constructor = intern, unsafe(no_lifetime), revisions = usize::MAX)]
pub struct Global {
    #[returns(copy)]
    pub def: DefId,
    /// Its innermost frame is that of the nearest binder around `def`.
    #[returns(copy)]
    pub env: Env,
}

/// A binder without a frame stands for itself, as it does while its own contents are checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, salsa::SalsaValue)]
pub struct Env(pub(super) Option<Frame>);

#[salsa::interned(debug, unsafe(no_lifetime), revisions = usize::MAX)]
pub struct Frame {
    /// An abstraction or a signature.
    #[returns(copy)]
    pub binder: DefId,
    #[returns(copy)]
    pub parent: Env,
    /// The application, ascription, parameter or spec that made this instance. It's what keeps the
    /// abstract types of two instances apart.
    #[returns(copy)]
    pub site: Global,
    /// The argument of an abstraction, or the module behind a signature, where there is one.
    #[returns(copy)]
    pub module: Option<Lazy>,
    /// Whether only [`link`] may look at `module`. An ascription is opaque, and a parameter isn't.
    #[returns(copy)]
    pub is_opaque: bool,
    pub refinements: Vec<Refinement>,
}

/// `with path = definition`
#[derive(Clone, Debug, PartialEq, Eq, Hash, salsa::SalsaValue)]
pub struct Refinement {
    pub path: Vec<Name>,
    pub definition: Global,
}

/// The definition that runs, or the type that is stored, where code in `env` mentions `global`.
/// There is none inside a parametric module that hasn't been applied, or after an error.
pub fn link(db: &dyn Db, env: Env, global: Global) -> Option<Global> {
    let target = forwarded(db, global.substitute(db, env), true);
    let def = target.def(db);
    let is_spec = def.kind(db) == DefKind::ValueSpec || *hir::item(db, def) == Item::AbstractType;
    (!is_spec).then_some(target)
}

/// An application or ascription on the way of [`link`] whose module lacks the type that is claimed.
pub fn mismatch_behind(db: &dyn Db, env: Env, global: Global) -> Option<DefId> {
    let global = global.substitute(db, env);
    global.env(db).0.and_then(|_| mismatch_from(db, global))
}

impl Env {
    pub const ROOT: Self = Self(None);

    fn frames(self, db: &dyn Db) -> impl Iterator<Item = Frame> {
        std::iter::successors(self.0, |frame| frame.parent(db).0)
    }
}

impl Global {
    /// A definition as its neighbours see it.
    pub fn of(db: &dyn Db, def: DefId) -> Self {
        Self::intern(db, def, Env::ROOT)
    }

    pub(super) fn within(db: &dyn Db, def: DefId, env: Env) -> Self {
        let is_binder =
            |def: &DefId| matches!(def.kind(db), DefKind::Signature | DefKind::Abstraction);
        let binder = def.ancestors(db).skip(1).find(is_binder);
        Self::intern(db, def, Env(env.frames(db).find(|frame| Some(frame.binder(db)) == binder)))
    }

    pub fn name(self, db: &dyn Db) -> &Name {
        self.def(db).name(db)
    }

    /// The parameter of a parametric module through which it's reached, if it is.
    pub fn parameter(self, db: &dyn Db) -> Option<DefId> {
        let site = self.env(db).0?.site(db);
        let def = site.def(db);
        if def.kind(db) == DefKind::Parameter { Some(def) } else { site.parameter(db) }
    }

    /// What a spec stands for, as far as the type checker may know.
    pub fn canonical(self, db: &dyn Db) -> Self {
        if self.env(db) == Env::ROOT { self } else { forwarded(db, self, false) }
    }

    /// Carries a global from a generic definition into the instance `env` of that definition.
    pub fn substitute(self, db: &dyn Db, env: Env) -> Self {
        if env == Env::ROOT {
            return self;
        }
        let Some(frame) = self.env(db).0 else { return Self::within(db, self.def(db), env) };
        let frames = &evaluate(db, frame.site(db).substitute(db, env)).frames;
        let counterpart = frames.iter().find(|other| other.binder(db) == frame.binder(db));
        counterpart.map_or(self, |&frame| Self::intern(db, self.def(db), Env(Some(frame))))
    }

    /// The name after those of the modules around it, such as `f64.sum`.
    pub fn qualified_name(self, db: &dyn Db) -> String {
        let mut names = Vec::new();
        let mut next = Some(self);
        while let Some(global) = next.take() {
            let frame = global.env(db).0;
            for def in global.def(db).ancestors(db) {
                if let Some(frame) = frame.filter(|frame| frame.binder(db) == def) {
                    next = Some(frame.site(db));
                    break;
                }
                // Inside a binder, names are written without its own.
                if matches!(def.kind(db), DefKind::Signature | DefKind::Abstraction) {
                    break;
                }
                names.extend(Some(def.name(db).as_str()).filter(|name| !name.is_empty()));
            }
        }
        names.reverse();
        names.join(".")
    }

    /// What a spec stands for, one layer down.
    fn behind(self, db: &dyn Db, sees_all: bool) -> Option<Self> {
        let (frame, def, name) = (self.env(db).0?, self.def(db), self.name(db));
        let namespace = match def.kind(db) {
            DefKind::ValueSpec => Namespace::Term,
            DefKind::ModuleSpec if sees_all => Namespace::Term,
            DefKind::TypeSpec if *hir::item(db, def) == Item::AbstractType => Namespace::Type,
            _ => return None,
        };
        let refinement = frame.refinements(db).iter().find(|it| it.path == [name.clone()]);
        if let Some(refinement) = refinement.filter(|_| namespace == Namespace::Type) {
            return Some(refinement.definition);
        }
        let module = frame.module(db).filter(|_| sees_all || !frame.is_opaque(db))?.force(db);
        let behind = member(db, module, namespace, name.clone()).found()?;
        (behind.def(db).kind(db).is_module() == def.kind(db).is_module()).then_some(behind)
    }
}

/// A query, so that the modules of a long chain share the walk along it.
#[salsa::tracked(returns(copy))]
fn forwarded(db: &dyn Db, global: Global, sees_all: bool) -> Global {
    let behind = global.behind(db, sees_all);
    behind.map_or(global, |behind| with_stack(|| forwarded(db, behind, sees_all)))
}

#[salsa::tracked(returns(copy))]
fn mismatch_from(db: &dyn Db, global: Global) -> Option<DefId> {
    let further = || global.behind(db, true).and_then(|behind| mismatch_from(db, behind));
    with_stack(|| mismatch_around(db, global).or_else(further))
}

/// Among the sites that made this instance, and those that made theirs.
#[salsa::tracked(returns(copy))]
fn mismatch_around(db: &dyn Db, global: Global) -> Option<DefId> {
    global.env(db).frames(db).map(|frame| frame.site(db)).find_map(|site| {
        let def = site.def(db);
        let is_wrong = !is_prelude(db, def.file(db)) && !diagnostics(db, def).is_empty();
        is_wrong.then_some(def).or_else(|| with_stack(|| mismatch_around(db, site)))
    })
}
