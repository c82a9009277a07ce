//! What the server knows of the disk: when a file that isn't open changes, appears or goes, and which
//! paths are links to one file.

use std::collections::HashMap;
use std::path::PathBuf;

use analysis::{Database, File};
use session::data::FileVersion;

#[derive(Clone, Default)]
pub struct Disk {
    seen: HashMap<File, DiskFile>,
}

#[derive(Clone)]
pub struct DiskFile {
    version: FileVersion,
    /// Its path without links.
    real: Option<PathBuf>,
}

impl Disk {
    /// The files that aren't as they were when last recorded.
    pub fn look(&self, db: &Database) -> Vec<(File, DiskFile)> {
        let changes = db.known_files().into_iter().filter_map(|file| {
            let path = file.path(db);
            let is_news = self.seen.get(&file).is_none_or(|seen| !seen.version.is_current());
            is_news.then(|| {
                (
                    file,
                    DiskFile {
                        version: FileVersion::settled(path),
                        real: path.canonicalize().ok(),
                    },
                )
            })
        });
        changes.collect()
    }

    pub fn record(&mut self, changes: impl IntoIterator<Item = (File, DiskFile)>) {
        self.seen.extend(changes);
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
