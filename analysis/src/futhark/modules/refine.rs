//! Finds the abstract type that a `with` defines.

use super::{Global, ModuleType, member};
use crate::Db;
use crate::futhark::hir::{self, DefKind, Item, Name, Namespace, Root, TypeExpr, TypeName};
use crate::futhark::names::{self, PathError};

impl ModuleType {
    /// The spec that a refinement at `site` names.
    pub fn spec(
        &self,
        db: &dyn Db,
        site: Global,
        namespace: Namespace,
        path: &[Name],
    ) -> Result<Global, PathError> {
        let module = self.instance(db, site, None);
        names::follow(db, namespace, path, |namespace, name| {
            member(db, module, namespace, name.clone())
        })
    }
}

/// The module type's own abstract type that a spec is, or is only another name for, as the `t` of
/// `include s with t = t` is. It comes with its path.
pub(super) fn abstract_target(
    db: &dyn Db,
    site: Global,
    spec: Global,
) -> Option<(Global, Vec<Name>)> {
    let mut target = spec.canonical(db);
    while *hir::item(db, target.def(db)) != Item::AbstractType {
        target = synonym(db, target)?.canonical(db);
    }
    let mut path = vec![target.name(db).clone()];
    let mut holder = target.env(db).0?.site(db);
    while holder != site {
        match holder.def(db).kind(db) {
            DefKind::ModuleSpec => path.insert(0, holder.name(db).clone()),
            DefKind::Include => {}
            _ => return None,
        }
        holder = holder.env(db).0?.site(db);
    }
    Some((target, path))
}

/// The type that an abbreviation names, if it does no more than that.
fn synonym(db: &dyn Db, abbreviation: Global) -> Option<Global> {
    let body = hir::body(db, abbreviation.def(db));
    let Root::Type { definition, params, .. } = &body.root else { return None };
    match &body[(*definition)?] {
        TypeExpr::Named { name: TypeName::Global(named), args } if args.len() == params.len() => {
            Some(named.substitute(db, abbreviation.env(db)))
        }
        _ => None,
    }
}
