//! Which source files a folder holds.

use std::path::{Path, PathBuf};

use analysis::project::holder_of_package;
use analysis::{Db, Language};
use walkdir::{DirEntry, WalkDir};

/// How many directory entries an editor reads under one root, which may be a whole home folder.
pub const MAX_ENTRIES: usize = 50_000;

/// The source files down to `depth` levels under a folder, those of packages too.
pub fn under(folder: &Path, depth: usize, language: Option<Language>) -> Vec<(PathBuf, Language)> {
    let files = walk(folder, depth, |_| true).take(MAX_ENTRIES).flatten().filter_map(source);
    files.filter(|file| language.is_none_or(|wanted| wanted == file.1)).collect()
}

/// All that is under a folder, but for the packages that a project there has fetched. To name a
/// package's own folder is to ask for it.
pub fn own(db: &dyn Db, folder: &Path) -> impl Iterator<Item = Result<DirEntry, walkdir::Error>> {
    let asked = holder_of_package(db, folder);
    walk(folder, usize::MAX, move |inner| {
        let holder = holder_of_package(db, inner);
        holder.is_none() || holder == asked
    })
}

/// Unless it's hidden, or no source file.
pub fn source(entry: DirEntry) -> Option<(PathBuf, Language)> {
    let is_shown = entry.file_type().is_file() && !is_hidden(&entry);
    let language = Language::from_path(entry.path()).filter(|_| is_shown)?;
    Some((entry.into_path(), language))
}

/// It enters no hidden folder, and none that holds another tool's output.
fn walk(
    folder: &Path,
    depth: usize,
    enters: impl Fn(&Path) -> bool,
) -> impl Iterator<Item = Result<DirEntry, walkdir::Error>> {
    let is_output = |it: &Path| it.ends_with("node_modules") || it.join("CACHEDIR.TAG").exists();
    let walk = WalkDir::new(folder).follow_links(true).max_depth(depth).sort_by_file_name();
    walk.into_iter().filter_entry(move |entry| {
        let is_inner_folder = entry.depth() > 0 && entry.file_type().is_dir();
        !is_inner_folder || !is_hidden(entry) && !is_output(entry.path()) && enters(entry.path())
    })
}

fn is_hidden(entry: &DirEntry) -> bool {
    entry.file_name().as_encoded_bytes().starts_with(b".")
}
