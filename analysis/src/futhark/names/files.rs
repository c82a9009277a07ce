//! Finds the file that an `import` names, on disk or in the embedded prelude.

use std::path::Path;

use rustc_hash::FxHashSet;

use crate::futhark::hir::{self, Item};
use crate::{Db, File, Language};

macro_rules! embed {
    ($($name:literal),*) => {
        [$((concat!("/prelude/", $name, ".fut"), include_str!(concat!("../../../prelude/", $name, ".fut")))),*]
    };
}

const PRELUDE: [(&str, &str); 9] =
    embed!("prelude", "soacs", "array", "zip", "math", "functional", "ad", "streams", "intrinsics");

const PRIVATE: &str = "/prelude/intrinsics.fut";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImportError {
    /// It can't be read, or it has the prelude's unchecked operations.
    Unreadable(File),
    /// The file imports its importer, directly or not.
    Cycle(File),
}

pub fn import(db: &dyn Db, importer: File, path: &str) -> Result<File, ImportError> {
    let file = locate(db, importer, path);
    let is_private = is_prelude(db, file) && file.path(db) == Path::new(PRIVATE);
    if file.unreadable(db).is_some() || is_private && !is_prelude(db, importer) {
        return Err(ImportError::Unreadable(file));
    }
    if !is_prelude(db, file) && imported_from(db, file).contains(&importer) {
        return Err(ImportError::Cycle(file));
    }
    Ok(file)
}

/// The readable files that this one imports, but for the prelude's.
#[salsa::tracked(returns(deref))]
pub fn imports(db: &dyn Db, file: File) -> Vec<File> {
    let located = hir::item_tree(db, file).items.values().filter_map(|item| match &**item {
        Item::Import(path) => Some(locate(db, file, path)),
        _ => None,
    });
    located.filter(|&file| file.unreadable(db).is_none() && !is_prelude(db, file)).collect()
}

/// The file that every other one opens without saying so. Its parts are parsed as they're needed.
#[salsa::tracked(returns(copy))]
pub fn prelude(db: &dyn Db) -> File {
    let (name, text) = PRELUDE[0];
    db.embedded_file(name, Language::Futhark, text)
}

#[cfg(test)]
pub fn prelude_files(db: &dyn Db) -> impl Iterator<Item = File> {
    PRELUDE.iter().map(|(name, text)| db.embedded_file(name, Language::Futhark, text))
}

/// A path doesn't decide this, for a user's text can be given any.
pub fn is_prelude(db: &dyn Db, file: File) -> bool {
    file.embedded(db)
}

/// What an import would name if it were of the prelude. Its text decides that, and no system's rules for paths.
fn embedded_name(import: &str, is_in_prelude: bool) -> Option<String> {
    let mut parts = if import.starts_with('/') {
        Vec::new()
    } else {
        is_in_prelude.then(|| vec!["prelude"])?
    };
    for part in import.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    Some(format!("/{}.fut", parts.join("/")))
}

fn locate(db: &dyn Db, importer: File, import: &str) -> File {
    let name = embedded_name(import, is_prelude(db, importer));
    if let Some((name, text)) = PRELUDE.iter().find(|it| Some(it.0) == name.as_deref()) {
        return db.embedded_file(name, Language::Futhark, text);
    }
    let folder = importer.path(db).parent().unwrap_or(Path::new(""));
    db.file(&folder.join(format!("{import}.fut")), Language::Futhark)
}

/// A search rather than a recursive query, which a cycle would trap.
#[salsa::tracked]
fn imported_from(db: &dyn Db, file: File) -> FxHashSet<File> {
    let mut reached = FxHashSet::from_iter([file]);
    let mut pending = vec![file];
    while let Some(next) = pending.pop() {
        pending.extend(imports(db, next).iter().filter(|&&file| reached.insert(file)));
    }
    reached
}
