//! Tells when a file may have changed, without reading it.

use std::fs::Metadata;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::platform;

/// A file system's clock moves in steps, and two writes within one step have the same time.
const CLOCK_STEP: Duration = Duration::from_millis(20);

/// A file as it was at some moment, or its absence.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FileVersion {
    pub path: PathBuf,
    /// A hash of its path, size, inode and times. None if it's known to have changed already.
    pub stamp: Option<u64>,
}

impl FileVersion {
    /// Waits, if need be, until any further write is sure to give another version.
    pub fn settled(path: &Path) -> FileVersion {
        let metadata = path.metadata().ok();
        if let Some(age) =
            metadata.as_ref().and_then(|it| platform::changed(path, it)?.elapsed().ok())
        {
            std::thread::sleep(CLOCK_STEP.saturating_sub(age));
        }
        FileVersion { path: path.into(), stamp: Some(stamp(path, metadata)) }
    }

    pub fn is_current(&self) -> bool {
        self.stamp == Some(stamp(&self.path, self.path.metadata().ok()))
    }
}

fn stamp(path: &Path, metadata: Option<Metadata>) -> u64 {
    let mut hasher = DefaultHasher::new();
    let facts = |it: Metadata| {
        (it.len(), it.modified().ok(), platform::changed(path, &it), platform::inode(&it))
    };
    (path, metadata.map(facts)).hash(&mut hasher);
    hasher.finish()
}
