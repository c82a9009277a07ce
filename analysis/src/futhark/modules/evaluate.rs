//! Evaluates module expressions and module type expressions, one node at a time and never deeper
//! than their outermost form: members are looked up when they're needed.

use super::global::{Env, Frame, Global, Refinement};
use super::member;
use super::refine::abstract_target;
use crate::Db;
use crate::futhark::hir::{self, DefId, DefKind, Item, Namespace, Parent};
use crate::futhark::names;
use crate::with_stack;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, salsa::SalsaValue)]
pub enum Module {
    /// The result of a mistake that has been reported.
    Error,
    /// A file, or `{ declarations }`.
    Structure(Parent, Env),
    /// A parametric module.
    Function(DefId, Env),
    /// A module of which only a module type is known: the frame's binder.
    Sealed(Frame),
}

/// An argument, or what stands behind a module type. Checking seldom needs it, and a few lines can
/// apply a module exponentially many times.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, salsa::SalsaValue)]
pub enum Lazy {
    Known(Module),
    Of(Global),
}

/// A signature or an abstraction, with what `with` has added.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ModuleType {
    form: Global,
    refinements: Vec<Refinement>,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Evaluated {
    module: Module,
    /// The frames whose site this is, outermost first.
    pub frames: Vec<Frame>,
}

pub fn module_of(db: &dyn Db, global: Global) -> Module {
    evaluate(db, global).module
}

#[salsa::tracked]
pub(super) fn evaluate(db: &dyn Db, site: Global) -> Evaluated {
    let mut evaluator = Evaluator::new(db, site);
    let module = with_stack(|| evaluator.module()).unwrap_or(Module::Error);
    Evaluated { module, frames: evaluator.frames }
}

#[salsa::tracked]
pub fn module_type_of(db: &dyn Db, global: Global) -> Option<ModuleType> {
    let env = global.env(db);
    let evaluate = |global| with_stack(|| module_type_of(db, global).clone());
    match hir::item(db, global.def(db)) {
        Item::Binding(expr) => evaluate(Global::within(db, *expr, env)),
        Item::ModuleTypePath(path) => {
            let target = names::resolve(db, global.def(db), Namespace::ModuleType, path).ok()?;
            evaluate(target.substitute(db, env))
        }
        Item::Block(_) | Item::Abstraction { .. } => {
            Some(ModuleType { form: global, refinements: Vec::new() })
        }
        Item::Refine { module_type, path } => {
            let mut refined = evaluate(Global::within(db, *module_type, env))?;
            let spec = refined.spec(db, global, Namespace::Type, path).ok();
            let target = spec.and_then(|spec| abstract_target(db, global, spec));
            refined
                .refinements
                .extend(target.map(|(_, path)| Refinement { path, definition: global }));
            Some(refined)
        }
        _ => None,
    }
}

impl Lazy {
    pub fn force(self, db: &dyn Db) -> Module {
        match self {
            Self::Known(module) => module,
            Self::Of(global) => module_of(db, global),
        }
    }
}

impl ModuleType {
    /// Its signature or abstraction.
    pub fn definition(&self) -> Global {
        self.form
    }

    /// Its signature, if that is all there is to it.
    pub(super) fn unrefined(&self) -> Option<Global> {
        self.refinements.is_empty().then_some(self.form)
    }

    /// The module type as a module, whose abstract types are those of `behind` if there is one.
    pub fn instance(&self, db: &dyn Db, site: Global, behind: Option<Module>) -> Module {
        Evaluator::new(db, site).seal(self.clone(), behind.map(Lazy::Known), false)
    }
}

impl Module {
    /// What stands behind all its module types, as far as that is known.
    pub fn unsealed(mut self, db: &dyn Db) -> Self {
        while let Self::Sealed(frame) = self
            && let Some(behind) = frame.module(db)
        {
            self = behind.force(db);
        }
        self
    }

    /// The abstraction of a parametric module, and the environment around it.
    pub fn abstraction(self, db: &dyn Db) -> Option<(DefId, Env)> {
        match self {
            Self::Function(def, env) => Some((def, env)),
            Self::Sealed(frame) if frame.binder(db).kind(db) == DefKind::Abstraction => {
                Some((frame.binder(db), frame.parent(db)))
            }
            _ => None,
        }
    }
}

/// Makes the frames of one site.
pub(super) struct Evaluator<'db> {
    db: &'db dyn Db,
    site: Global,
    frames: Vec<Frame>,
}

impl<'db> Evaluator<'db> {
    pub fn new(db: &'db dyn Db, site: Global) -> Self {
        Self { db, site, frames: Vec::new() }
    }

    fn module(&mut self) -> Option<Module> {
        let (db, def, env) = (self.db, self.site.def(self.db), self.site.env(self.db));
        let part = |part: &DefId| Global::within(db, *part, env);
        Some(match hir::item(db, def) {
            Item::Binding(expr) if matches!(def.kind(db), DefKind::Module | DefKind::Open) => {
                module_of(db, part(expr))
            }
            Item::Binding(expr) => self.specified(module_type_of(db, part(expr)).clone()?),
            Item::Block(_) => Module::Structure(Parent::Def(def), env),
            Item::Abstraction { .. } => Module::Function(def, env),
            Item::ModulePath(path) => {
                module_of(db, names::resolve_module(db, def, path).ok()?.substitute(db, env))
            }
            Item::Import(path) => Module::Structure(
                Parent::File(names::import(db, def.file(db), path).ok()?),
                Env::ROOT,
            ),
            Item::Apply { function, argument } => {
                self.apply(module_of(db, part(function)), Lazy::Of(part(argument)))
            }
            Item::Ascribe { module, module_type } => {
                let module_type = module_type_of(db, part(module_type)).clone()?;
                self.seal(module_type, Some(Lazy::Of(part(module))), true)
            }
            _ => return None,
        })
    }

    /// A parameter, a module spec or an `include`: each takes its share of the frame around it.
    fn specified(&mut self, mut module_type: ModuleType) -> Module {
        let (db, name) = (self.db, self.site.name(self.db));
        let Some(outer) = self.site.env(db).0 else { return self.seal(module_type, None, false) };
        let mut behind = outer.module(db);
        let mut inherited = outer.refinements(db).clone();
        if self.site.def(db).kind(db) == DefKind::ModuleSpec {
            behind = behind.map(|module| {
                let inner = member(db, module.force(db), Namespace::Term, name.clone()).found();
                inner.map_or(Lazy::Known(Module::Error), Lazy::Of)
            });
            inherited.retain_mut(|it| it.path.len() > 1 && it.path.remove(0) == *name);
        }
        module_type.refinements.extend(inherited);
        self.seal(module_type, behind, outer.is_opaque(db))
    }

    pub fn apply(&mut self, function: Module, argument: Lazy) -> Module {
        let db = self.db;
        let Some((_, body)) = self.enter(function, Some(argument)) else { return Module::Error };
        let Module::Sealed(seal) = function else { return module_of(db, body) };
        let Some(result) = module_type_of(db, body).clone() else { return Module::Error };
        let first_inner = self.frames.len();
        let behind =
            seal.module(db).map(|function| Lazy::Known(self.apply(function.force(db), argument)));
        let sealed = self.seal(result, behind, seal.is_opaque(db));
        self.frames[first_inner..].rotate_right(1);
        sealed
    }

    /// The parameter and the body of a parametric module, given its argument or an unknown one.
    pub fn enter(&mut self, function: Module, argument: Option<Lazy>) -> Option<(Global, Global)> {
        let db = self.db;
        let (abstraction, env) = function.abstraction(db)?;
        let Item::Abstraction { parameter, body } = *hir::item(db, abstraction) else {
            return None;
        };
        let frame = Frame::new(db, abstraction, env, self.site, argument, false, Vec::new());
        self.frames.push(frame);
        let inside = |def| Global::within(db, def, Env(Some(frame)));
        Some((inside(parameter), inside(body)))
    }

    fn seal(&mut self, module_type: ModuleType, behind: Option<Lazy>, is_opaque: bool) -> Module {
        let (db, ModuleType { form, refinements }) = (self.db, module_type);
        let frame =
            Frame::new(db, form.def(db), form.env(db), self.site, behind, is_opaque, refinements);
        self.frames.push(frame);
        Module::Sealed(frame)
    }
}
