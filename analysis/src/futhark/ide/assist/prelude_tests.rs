//! The prelude as its users meet it.

use super::hover::documentation;
use crate::Database;
use crate::futhark::hir::Parent;
use crate::futhark::modules::{self, Env, Global};
use crate::futhark::{hir, names};

#[test]
fn every_public_name_has_a_doc_comment() {
    let db = Database::default();
    let top = Parent::File(names::prelude(&db));
    let public = modules::list_block(&db, top, Env::ROOT, hir::Viewpoint::Outside);
    let mut all: Vec<Global> = public.into_values().collect();
    let modules = all.iter().filter(|global| global.def(&db).kind(&db).is_module());
    let members =
        modules.flat_map(|&it| modules::members(&db, modules::module_of(&db, it)).into_values());
    all.extend(members.collect::<Vec<_>>());
    assert!(all.iter().any(|global| global.qualified_name(&db) == "f64.sum"));
    all.retain(|&global| documentation(&db, global).is_none_or(|text| text.is_empty()));
    assert_eq!(all.iter().map(|it| it.qualified_name(&db)).collect::<Vec<_>>(), [""; 0]);
}
