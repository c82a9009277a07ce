//! What the server knows of the disk: when a file that isn't open changes, appears or goes, and which
//! paths are links to one file.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::SystemTime;

use analysis::{Database, File};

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
