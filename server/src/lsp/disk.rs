//! What the server knows of the disk: when a file that isn't open changes, appears or goes, which
//! paths are links to one file, and which source files a folder holds.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use analysis::{Database, File, Language};
use walkdir::{DirEntry, WalkDir};

/// How many directory entries are read under one root, which may be a whole home folder.
const MAX_ENTRIES: usize = 50_000;

#[derive(Clone, Default)]
pub struct Disk {
    seen: HashMap<File, Sighting>,
}

#[derive(Clone, PartialEq)]
pub struct Sighting {
    /// The file's time and length, if it exists.
    stamp: Option<(SystemTime, u64)>,
    /// Its path without links.
    real: Option<PathBuf>,
}

impl Disk {
    /// The files that aren't as they were when last recorded.
    pub fn look(&self, db: &Database) -> Vec<(File, Sighting)> {
        let files = db.known_files().into_iter().filter(|file| !file.embedded(db));
        let sightings = files.filter_map(|file| {
            let path = file.path(db);
            let stamp = path.metadata().ok().and_then(|it| Some((it.modified().ok()?, it.len())));
            let is_news = self.seen.get(&file).is_none_or(|seen| seen.stamp != stamp);
            is_news.then(|| (file, Sighting { stamp, real: path.canonicalize().ok() }))
        });
        sightings.collect()
    }

    pub fn record(&mut self, sightings: impl IntoIterator<Item = (File, Sighting)>) {
        self.seen.extend(sightings);
    }

    /// The other paths to the same file.
    pub fn twins(&self, db: &Database, file: File) -> Vec<File> {
        let real = match self.seen.get(&file) {
            Some(seen) => seen.real.clone(),
            None => file.path(db).canonicalize().ok(),
        };
        let same = self.seen.iter().filter(|(_, seen)| real.is_some() && seen.real == real);
        same.map(|(&other, _)| other).filter(|&other| other != file).collect()
    }
}

/// The source files down to `depth` levels under a folder, but not those in hidden folders or in
/// other tools' output.
pub fn sources(
    folder: &Path,
    depth: usize,
    language: Option<Language>,
) -> Vec<(PathBuf, Language)> {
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
