//! Real source files, for the tests in `syntax` and `analysis` of what must hold of any file.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::Language;

/// Further folders to try, separated as in `PATH`.
const EXTRA_SOURCES: &str = "SKALD_EXTRA_SOURCES";

pub type Sample = (PathBuf, Language, String);

/// The files of each extra folder, and of each of these folders of the project.
pub fn by_folder(own: &[&str]) -> Vec<Vec<Sample>> {
    // Cargo runs tests in the crate's folder, but callers name paths from the project's.
    let project = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let extra = std::env::var_os(EXTRA_SOURCES).unwrap_or_default();
    let extra = std::env::split_paths(&extra).filter(|path| !path.as_os_str().is_empty());
    extra.chain(own.iter().map(PathBuf::from)).map(|it| samples_in(&project.join(it))).collect()
}

fn samples_in(folder: &Path) -> Vec<Sample> {
    let is_built = |name: &std::ffi::OsStr| name == "target" || name == "node_modules";
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter();
    let entries = entries.filter_entry(|entry| !is_built(entry.file_name()));
    let paths = entries.map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file());
    let read = |path: PathBuf| {
        let (language, text) = (Language::from_path(&path)?, std::fs::read_to_string(&path));
        Some((path, language, text.unwrap()))
    };
    let samples: Vec<_> = paths.filter_map(read).collect();
    assert!(!samples.is_empty(), "{} holds no source files", folder.display());
    samples
}
