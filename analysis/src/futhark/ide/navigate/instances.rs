//! From a spec, a module type or a module's parameter to what stands for it in each instance.

use indexmap::IndexSet;
use itertools::Itertools;

use super::sites;
use crate::futhark::hir::{self, DefId, DefKind, Item};
use crate::futhark::ide::implementation;
use crate::futhark::modules::{self, Global, Module};
use crate::futhark::names;
use crate::{Db, File, Span};

pub fn of(db: &dyn Db, files: &[File], global: Global) -> Vec<Span> {
    let sites = files.iter().flat_map(|&file| sites(db, file)).copied().collect_vec();
    let def = global.def(db);
    match def.kind(db) {
        DefKind::ModuleType => {
            sites.iter().filter_map(|&it| module_with_type(db, it, global)).collect()
        }
        DefKind::Parameter => {
            let given = sites.iter().filter_map(|&site| application(db, site));
            given.filter(|it| it.0 == def).map(|(_, argument)| place(db, argument)).collect()
        }
        _ => members(db, &sites, global).into_iter().map(|def| def.name_span(db)).collect(),
    }
}

/// A member that is itself a spec, as when one parametric module passes its parameter to another, is followed.
fn members(db: &dyn Db, sites: &[DefId], global: Global) -> Vec<DefId> {
    let is_spec = |def: DefId| {
        matches!(def.kind(db), DefKind::ValueSpec | DefKind::TypeSpec | DefKind::ModuleSpec)
    };
    let mut reached = IndexSet::from([implementation(db, global)]);
    let mut visited = 0;
    while let Some(&next) = reached.get_index(visited) {
        visited += 1;
        // A use through a parameter means only what that parameter is given.
        let parameter = next.parameter(db);
        let is_relevant = |site: &&DefId| {
            parameter.is_none() || application(db, **site).map(|it| it.0) == parameter
        };
        let sites = sites.iter().filter(|_| is_spec(next.def(db))).filter(is_relevant);
        let answers = sites.flat_map(|&site| modules::answers(db, site));
        reached
            .extend(answers.filter(|it| it.0 == next.def(db)).map(|it| implementation(db, it.1)));
    }
    reached.into_iter().map(|it| it.def(db)).filter(|&def| !is_spec(def)).unique().collect()
}

/// The parameter that an application gives a module to, and that module's expression.
fn application(db: &dyn Db, site: DefId) -> Option<(DefId, DefId)> {
    let Item::Apply { function, argument } = *hir::item(db, site) else { return None };
    let Module::Function(abstraction, _) =
        modules::module_of(db, Global::of(db, function)).unsealed(db)
    else {
        return None;
    };
    let Item::Abstraction { parameter, .. } = *hir::item(db, abstraction) else { return None };
    Some((parameter, argument))
}

fn module_with_type(db: &dyn Db, site: DefId, wanted: Global) -> Option<Span> {
    let (declared, module) = match *hir::item(db, site) {
        Item::Ascribe { module_type, .. } => (module_type, site),
        _ => application(db, site)?,
    };
    let signature = |it: Global| Some(modules::module_type_of(db, it).as_ref()?.definition());
    (signature(Global::of(db, declared))? == signature(wanted)?).then(|| place(db, module))
}

/// The name of the module that an expression names or defines, or else the expression.
fn place(db: &dyn Db, expr: DefId) -> Span {
    let named = match hir::item(db, expr) {
        Item::ModulePath(path) => names::resolve_module(db, expr, path).ok().map(|it| it.def(db)),
        Item::Ascribe { .. } => expr.ancestors(db).find(|it| it.kind(db) == DefKind::Module),
        _ => None,
    };
    named.unwrap_or(expr).name_span(db)
}
