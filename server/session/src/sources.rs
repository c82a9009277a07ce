//! Which source files a folder holds.

use std::path::{Path, PathBuf};

use analysis::Language;
use walkdir::{DirEntry, WalkDir};

/// How many directory entries are read under one root, which may be a whole home folder.
const MAX_ENTRIES: usize = 50_000;

/// The source files down to `depth` levels under a folder, but not those in hidden folders or in
/// other tools' output.
pub fn under(folder: &Path, depth: usize, language: Option<Language>) -> Vec<(PathBuf, Language)> {
    let is_wanted = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_output = || name == "node_modules" || entry.path().join("CACHEDIR.TAG").exists();
        entry.depth() == 0 || !(name.starts_with('.') || entry.file_type().is_dir() && is_output())
    };
    let walk = WalkDir::new(folder).follow_links(true).max_depth(depth).sort_by_file_name();
    let entries = walk.into_iter().filter_entry(is_wanted).take(MAX_ENTRIES).flatten();
    let files = entries.filter(|entry| entry.file_type().is_file()).filter_map(|entry| {
        let found = Language::from_path(entry.path())?;
        language.is_none_or(|wanted| wanted == found).then(|| (entry.into_path(), found))
    });
    files.collect()
}
