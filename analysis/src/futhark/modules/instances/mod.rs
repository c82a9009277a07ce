//! The types of values and the definitions of types, as they are in one instance of a module.

mod choice;

pub use choice::first_instance;

use super::{Env, Global};
use crate::Db;
use crate::futhark::infer;
use crate::futhark::ty::{Replacement, Scheme, Ty, TypeDef};
use crate::with_stack;

/// The type that a use of this value has. Through a module type, that is the spec's.
pub fn value_scheme(db: &dyn Db, value: Global) -> &Scheme {
    with_stack(|| match value.env(db) {
        Env::ROOT => infer::signature(db, value.def(db)),
        _ => instantiated_scheme(db, value),
    })
}

/// What a type name means. If it's abstract, its identity is `name.canonical(db)`.
pub fn type_definition(db: &dyn Db, name: Global) -> &TypeDef {
    with_stack(|| match name.env(db) {
        Env::ROOT => infer::type_definition(db, name.def(db)),
        _ => instantiated_type(db, name),
    })
}

/// A type from the code of a parametric module, as it is in the instance `env`.
pub fn type_in(db: &dyn Db, ty: &Ty, env: Env) -> Ty {
    if env == Env::ROOT {
        return ty.clone();
    }
    let scheme = Scheme { params: Vec::new(), exists: Vec::new(), ty: ty.clone() };
    let types = |name| replacement(db, name, env);
    scheme.substitute_hiding(types, |value| value.substitute(db, env).canonical(db)).ty
}

#[salsa::tracked]
fn instantiated_scheme(db: &dyn Db, value: Global) -> Scheme {
    let env = value.env(db);
    let generic = infer::signature(db, value.def(db));
    generic.substitute(
        |name| replacement(db, name, env),
        |value| value.substitute(db, env).canonical(db),
    )
}

#[salsa::tracked]
fn instantiated_type(db: &dyn Db, name: Global) -> TypeDef {
    let (env, canonical) = (name.env(db), name.canonical(db));
    let generic = infer::type_definition(db, name.def(db));
    if canonical != name {
        // A spec that has been given a definition stays as lifted as it was declared.
        let mut definition = type_definition(db, canonical).clone();
        if !definition.is_abstract {
            definition.liftedness = generic.liftedness;
        }
        return definition;
    }
    generic.substitute(
        |name| replacement(db, name, env),
        |value| value.substitute(db, env).canonical(db),
    )
}

fn replacement(db: &dyn Db, generic: Global, env: Env) -> Replacement<'_> {
    let name = generic.substitute(db, env).canonical(db);
    if name == generic {
        return Replacement::Keep;
    }
    match type_definition(db, name) {
        definition if definition.is_abstract => Replacement::Rename(name, definition.liftedness),
        definition => Replacement::Define(definition),
    }
}
