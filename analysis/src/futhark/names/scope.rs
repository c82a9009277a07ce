//! Resolves one name at a time, by walking outward from the definition that uses it.

use super::files::{is_prelude, prelude};
use crate::futhark::hir::{self, DefId, DefKind, Item, Name, Namespace, Parent, Viewpoint};
use crate::futhark::modules::{self, Env, Global, Lookup, Members, Module};
use crate::{Db, File};

/// Why a path means nothing. `segment` counts the names before the one at fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PathError {
    /// `module` is where the name was sought, unless it's the first.
    Unknown {
        segment: usize,
        namespace: Namespace,
        module: Option<Global>,
    },
    NotAModule {
        segment: usize,
    },
    /// The path leads into a module whose error has been reported.
    Silent,
}

/// One layer of what a definition can see.
#[derive(Clone, Copy)]
enum Scope {
    Block(Parent, Viewpoint),
    Parameter(DefId),
}

/// The file's own last `entry` of this name, or its `main`. No import, `open` or later `def` counts.
pub fn entry_point(db: &dyn Db, file: File, name: &str) -> Option<DefId> {
    let own = hir::item_tree(db, file).top_level.members.iter().map(|member| member.def);
    own.filter(|def| def.kind(db) == DefKind::Value && def.name(db) == name).rfind(|&def| {
        name == "main" || matches!(hir::body(db, def).root, hir::Root::Value { is_entry: true, .. })
    })
}

/// A value that the end of a file can see.
pub fn top_level_value(db: &dyn Db, file: File, name: &str) -> Option<Global> {
    let scope = Scope::Block(Parent::File(file), Viewpoint::End);
    let global = scope.find(db, Namespace::Term, &name.into()).found()?;
    global.def(db).kind(db).is_value().then_some(global)
}

pub fn resolve(
    db: &dyn Db,
    from: DefId,
    namespace: Namespace,
    path: &[Name],
) -> Result<Global, PathError> {
    follow(db, namespace, path, |namespace, name| find(db, from, namespace, name))
}

pub fn resolve_module(db: &dyn Db, from: DefId, path: &[Name]) -> Result<Global, PathError> {
    let global = resolve(db, from, Namespace::Term, path)?;
    let is_module = global.def(db).kind(db).is_module();
    is_module.then_some(global).ok_or(PathError::NotAModule { segment: path.len() - 1 })
}

/// Follows a path whose first name `find_first` looks up.
pub fn follow(
    db: &dyn Db,
    last_namespace: Namespace,
    path: &[Name],
    find_first: impl Fn(Namespace, &Name) -> Lookup,
) -> Result<Global, PathError> {
    let mut module: Option<Global> = None;
    for (segment, name) in path.iter().enumerate() {
        let namespace = if segment + 1 == path.len() { last_namespace } else { Namespace::Term };
        let lookup = match module {
            None => find_first(namespace, name),
            Some(module) if module.def(db).kind(db).is_module() => {
                modules::member(db, modules::module_of(db, module), namespace, name.clone())
            }
            Some(_) => return Err(PathError::NotAModule { segment: segment - 1 }),
        };
        let global = match lookup {
            Lookup::Found(global) => global,
            Lookup::Absent => return Err(PathError::Unknown { segment, namespace, module }),
            Lookup::Unknowable => return Err(PathError::Silent),
        };
        module = Some(global);
    }
    module.ok_or(PathError::Silent)
}

/// What an unqualified name means just before a definition.
pub fn find(db: &dyn Db, from: DefId, namespace: Namespace, name: &Name) -> Lookup {
    let declared = scopes(db, from).map(|scope| scope.find(db, namespace, name));
    // The prelude shadows no builtin, so a program that uses only those never parses it.
    let is_builtin = match namespace {
        Namespace::Term => hir::Operator::from_name(name).is_some(),
        Namespace::Type => hir::Prim::from_name(name).is_some(),
        Namespace::ModuleType => false,
    };
    let implicit =
        std::iter::once_with(|| match (!is_builtin).then(|| implicit_module(db, from)) {
            Some(Some(prelude)) => modules::member(db, prelude, namespace, name.clone()),
            _ => Lookup::Absent,
        });
    Lookup::first(declared.chain(implicit))
}

/// Every name that [`find`] would find.
pub fn visible(db: &dyn Db, from: DefId) -> Members {
    let implicit = implicit_module(db, from).map(|prelude| modules::members(db, prelude));
    let mut all = implicit.unwrap_or_default();
    for scope in scopes(db, from).collect::<Vec<_>>().into_iter().rev() {
        match scope {
            Scope::Block(block, viewpoint) => {
                all.extend(modules::list_block(db, block, Env::ROOT, viewpoint))
            }
            Scope::Parameter(def) => {
                all.extend([((Namespace::Term, def.name(db).clone()), Global::of(db, def))])
            }
        }
    }
    all
}

fn implicit_module(db: &dyn Db, from: DefId) -> Option<Module> {
    (!is_prelude(db, from.file(db)))
        .then(|| Module::Structure(Parent::File(prelude(db)), Env::ROOT))
}

/// Innermost first.
fn scopes(db: &dyn Db, from: DefId) -> impl Iterator<Item = Scope> {
    let inside = match from.parent(db) {
        Parent::Expression { inside, .. } => inside,
        _ => None,
    };
    let members = inside.map(|structure| Scope::Block(structure.into(), Viewpoint::End));
    let defs = inside.into_iter().chain([from]).flat_map(|def| def.ancestors(db));
    members.into_iter().chain(defs.filter_map(|def| match def.parent(db) {
        Parent::Expression { context, .. } => {
            Some(Scope::Block(Parent::File(context?), Viewpoint::End))
        }
        Parent::Def(parent) if parent.kind(db) == DefKind::Abstraction => {
            match *hir::item(db, parent) {
                Item::Abstraction { parameter, .. } if parameter != def => {
                    Some(Scope::Parameter(parameter))
                }
                _ => None,
            }
        }
        Parent::Def(parent) if !parent.kind(db).is_block() => None,
        parent => Some(Scope::Block(parent, Viewpoint::Before(def))),
    }))
}

impl Scope {
    fn find(self, db: &dyn Db, namespace: Namespace, name: &Name) -> Lookup {
        match self {
            Self::Block(_, Viewpoint::Before(user)) => {
                modules::find_before(db, user, namespace, name)
            }
            Self::Block(block, viewpoint) => {
                modules::find_in_block(db, block, Env::ROOT, viewpoint, namespace, name)
            }
            Self::Parameter(def) if namespace == Namespace::Term && def.name(db) == name => {
                Lookup::Found(Global::of(db, def))
            }
            Self::Parameter(_) => Lookup::Absent,
        }
    }
}
