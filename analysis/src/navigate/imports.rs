//! Links on imports, and the edits that keep imports true when files move.

use std::iter::repeat_n;
use std::path::{Component, Path, PathBuf};

use syntax::TextRange;

use super::{FileEdits, language};
use crate::db::normalise;
use crate::language::with_imports;
use crate::{Db, Edit, File};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Import {
    /// With its keyword.
    pub whole: TextRange,
    /// Without its quotes.
    pub path: TextRange,
    pub target: File,
}

/// A file or a folder that is about to get another path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Move {
    pub from: PathBuf,
    pub to: PathBuf,
}

/// The imports that lead somewhere.
pub fn links(db: &dyn Db, file: File) -> Vec<Import> {
    let mut imports = language(db, file).written_imports(db, file);
    imports.retain(|import| import.target.unreadable(db).is_none());
    imports
}

/// Edits to the files as they are before the moves: to those that import what moves, and to those
/// that move away from what they import.
pub fn edits_for_moves(db: &dyn Db, workspace: &[File], moves: &[Move]) -> Vec<FileEdits> {
    let edits_of = |file: File| {
        let imports = links(db, file).into_iter().filter(|import| !import.target.embedded(db));
        let edits: Vec<_> = imports.filter_map(|import| mended(db, file, import, moves)).collect();
        (!edits.is_empty()).then_some(FileEdits { file, edits })
    };
    with_imports(db, workspace.iter().copied()).into_iter().filter_map(edits_of).collect()
}

fn mended(db: &dyn Db, file: File, import: Import, moves: &[Move]) -> Option<Edit> {
    let is_absolute = Path::new(&file.text(db)[import.path]).has_root();
    let route = new_route(file.path(db), import.target.path(db), is_absolute, moves)?;
    Some(Edit { range: import.path, text: language(db, file).import_path(&route)? })
}

/// The path by which one file names another after the moves, if that changes.
pub fn new_route(user: &Path, target: &Path, is_absolute: bool, moves: &[Move]) -> Option<PathBuf> {
    let route = |user: &Path, target: &Path| match is_absolute {
        true => Some(target.to_owned()),
        false => Some(relative(user.parent()?, target)),
    };
    let target = &normalise(target);
    let new = route(&moved(user, moves), &moved(target, moves))?;
    (route(user, target)? != new).then_some(new)
}

fn moved(path: &Path, moves: &[Move]) -> PathBuf {
    let within = moves.iter().filter_map(|it| Some((it, path.strip_prefix(&it.from).ok()?)));
    match within.min_by_key(|(_, rest)| rest.as_os_str().len()) {
        Some((it, rest)) => it.to.components().chain(rest.components()).collect(),
        None => path.to_owned(),
    }
}

fn relative(folder: &Path, target: &Path) -> PathBuf {
    let shared = folder.components().zip(target.components()).take_while(|(a, b)| a == b).count();
    let up = repeat_n(Component::ParentDir, folder.components().count() - shared);
    up.chain(target.components().skip(shared)).collect()
}
