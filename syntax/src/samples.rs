//! Real source files, for the tests of what must hold of any file.

use std::path::PathBuf;

use walkdir::WalkDir;

use crate::Language;

/// Further folders to try, separated as in `PATH`.
const EXTRA_SOURCES: &str = "SKALD_EXTRA_SOURCES";

/// The project's own files, and those of the extra folders.
pub fn sources() -> Vec<(Language, String)> {
    let project = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("..");
    let extra = std::env::var_os(EXTRA_SOURCES).unwrap_or_default();
    let extra = std::env::split_paths(&extra).filter(|path| !path.as_os_str().is_empty());
    // Cargo runs tests in the crate's folder, but callers name paths from the project's.
    extra.map(|path| project.join(path)).chain([project.clone()]).flat_map(sources_in).collect()
}

fn sources_in(folder: PathBuf) -> Vec<(Language, String)> {
    let is_built = |name: &std::ffi::OsStr| name == "target" || name == "node_modules";
    let entries = WalkDir::new(&folder).into_iter().filter_entry(|e| !is_built(e.file_name()));
    let paths = entries.map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file());
    let read = |path: PathBuf| {
        Some((Language::from_path(&path)?, std::fs::read_to_string(&path).unwrap()))
    };
    let sources: Vec<_> = paths.filter_map(read).collect();
    assert!(!sources.is_empty(), "{} holds no source files", folder.display());
    sources
}

#[test]
fn source_files_come_back_from_their_trees_unchanged() {
    for (language, text) in sources() {
        assert_eq!(language.parse(&text).text(), text);
    }
}
