//! Real files come back from their trees byte for byte.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::Language;

/// Further folders to try, separated as in `PATH`.
const EXTRA_SOURCES: &str = "SKALD_EXTRA_SOURCES";

/// Checks each source file under `folder`, in any language, and says how many there were.
fn check_folder(folder: &Path) -> usize {
    let is_built = |name: &std::ffi::OsStr| name == "target" || name == "node_modules";
    let entries = WalkDir::new(folder).into_iter().filter_entry(|e| !is_built(e.file_name()));
    let mut count = 0;
    for path in entries.map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file()) {
        let Some(language) = Language::from_path(&path) else { continue };
        let text = std::fs::read_to_string(&path).unwrap();
        assert!(language.parse(&text).text() == text, "{} changed", path.display());
        count += 1;
    }
    count
}

#[test]
fn source_files_come_back_unchanged() {
    let project = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("..");
    let extra = std::env::var_os(EXTRA_SOURCES).unwrap_or_default();
    let extra = std::env::split_paths(&extra).filter(|path| !path.as_os_str().is_empty());
    // Cargo runs tests in the crate's folder, but callers name paths from the project's.
    for folder in extra.map(|path| project.join(path)).chain([project.clone()]) {
        assert!(check_folder(&folder) > 0, "{} holds no source files", folder.display());
    }
}
