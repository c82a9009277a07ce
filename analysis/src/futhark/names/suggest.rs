//! Guesses what an unknown name was meant to be: a misspelling, or something not yet imported.

use std::path::Path;

use itertools::Itertools;
use walkdir::WalkDir;

use super::import;
use crate::futhark::hir::{self, DefId, Name, Namespace, Parent};
use crate::futhark::modules::{self, Env, Global, Members, Module};
use crate::{Db, File};

/// How many directory entries are looked at for files to import.
const SEARCHED_ENTRIES: usize = 500;

/// The last of the closest candidates, if any is close enough to be a slip of the hand.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a Name>) -> Option<&'a Name> {
    let allowed = (name.chars().count() + 1) / 3;
    let lower = name.to_lowercase();
    let distances =
        candidates.into_iter().filter(|it| *it != name && it.len().abs_diff(name.len()) <= allowed);
    let distances = distances.map(|it| (strsim::osa_distance(&lower, &it.to_lowercase()), it));
    distances
        .filter(|(distance, _)| *distance <= allowed)
        .max_by_key(|(distance, _)| allowed - distance)
        .map(|it| it.1)
}

/// What a file could import: its neighbours, and the packages in the nearest `lib`.
pub fn importable_paths(db: &dyn Db, file: File) -> Vec<Name> {
    let Ok(path) = std::path::absolute(file.path(db)) else { return Vec::new() };
    let Some(folder) = path.parent() else { return Vec::new() };
    let mut paths = list(folder, WalkDir::new(folder).max_depth(1), "");
    if let Some((steps, root)) = folder
        .ancestors()
        .take(3)
        .enumerate()
        .find(|(_, it)| it.join("lib").is_dir() && it.parent().is_some())
    {
        paths.extend(list(root, WalkDir::new(root.join("lib")), &"../".repeat(steps)));
    }
    paths
}

/// The first of `paths` whose file provides the name.
pub fn provider<'a>(
    db: &dyn Db,
    file: File,
    paths: &'a [Name],
    namespace: Namespace,
    name: &Name,
) -> Option<&'a Name> {
    let folder = file.path(db).parent()?;
    // Reading is much cheaper than parsing, and keeps unrelated files out of the database.
    let mentions = |path| {
        std::fs::read_to_string(folder.join(format!("{path}.fut")))
            .is_ok_and(|it| it.contains(&**name))
    };
    paths.iter().filter(|path| mentions(*path)).find(|path| {
        import(db, file, path).is_ok_and(|other| {
            let module = Module::Structure(Parent::File(other), Env::ROOT);
            modules::member(db, module, namespace, name.clone()).found().is_some()
        })
    })
}

fn list(root: &Path, walk: WalkDir, prefix: &str) -> Vec<Name> {
    let entries = walk.sort_by_file_name().into_iter().take(SEARCHED_ENTRIES).flatten();
    let files = entries.filter(|entry| entry.file_type().is_file());
    let paths = files.filter_map(|entry| {
        let relative = entry.path().strip_prefix(root).ok()?.to_str()?.replace('\\', "/");
        Some(Name::from(format!("{prefix}{}", relative.strip_suffix(".fut")?)))
    });
    paths.filter(|path| !path.contains('"')).collect()
}

pub(super) fn names_in(members: &Members, namespace: Namespace) -> Vec<Name> {
    members.keys().filter(|(it, _)| *it == namespace).map(|(_, name)| name.clone()).collect()
}

pub(super) fn defined_later(
    db: &dyn Db,
    from: DefId,
    namespace: Namespace,
    name: &Name,
) -> Option<DefId> {
    let blocks = from.ancestors(db).filter_map(|def| hir::block(db, def.parent(db)));
    let mut providers =
        blocks.flat_map(|block| block.providers(hir::Viewpoint::End, namespace, name));
    providers.find(|def| def.name(db) == name)
}

/// The name inside a few modules that have it, such as `f64.sqrt` for `sqrt`. Those that `text`
/// mentions come first, and then the widest.
pub(super) fn qualified_names(
    db: &dyn Db,
    globals: &Members,
    namespace: Namespace,
    name: &Name,
    text: &str,
) -> Vec<Name> {
    let modules = globals.values().filter(|global| global.def(db).kind(db).is_module());
    // Asking each for the one name would keep an answer for every module and half-typed name.
    let key = (namespace, name.clone());
    let has_name = |it: &&Global| modules::members_of(db, **it).contains_key(&key);
    let owners = modules.filter(has_name).map(|module| module.name(db));
    let best = owners.k_largest_by_key(3, |owner| (text.contains(owner.as_str()), *owner));
    best.map(|owner| format!("{owner}.{name}").into()).collect()
}
