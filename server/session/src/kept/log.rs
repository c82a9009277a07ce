//! The log as the session holds it, together with the folder that its values lie in.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use analysis::Language;

use super::{Logged, reached};
use crate::data::Folder;

pub struct Log {
    language: Language,
    folder: Folder,
    entries: Vec<Logged>,
}

impl Log {
    pub fn new(language: Language) -> io::Result<Log> {
        Ok(Log { language, folder: Folder::new()?, entries: Vec::new() })
    }

    pub fn entries(&self) -> &[Logged] {
        &self.entries
    }

    /// Only one worker at a time may write here, and nothing may change the log meanwhile.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Also forgets whatever no name can reach any more.
    pub fn extend(&mut self, logged: Vec<Logged>) {
        self.entries.extend(logged);
        let names = self.entries.iter().flat_map(Logged::names).map(String::as_str);
        self.entries = reached(self.language, &self.entries, names).into_iter().cloned().collect();
        self.tidy();
    }

    pub fn clear(&mut self) {
        self.entries.clear();
        self.tidy();
    }

    /// Removes the files of values that aren't in the log, such as those of an entry that was cut short.
    pub fn tidy(&self) {
        let values = self.entries.iter().filter_map(Logged::as_value);
        let needed: HashSet<&PathBuf> = values.map(|kept| &kept.stored.folder).collect();
        let all = std::fs::read_dir(self.folder()).into_iter().flatten().flatten();
        for path in all.map(|it| it.path()).filter(|it| !needed.contains(it) && it.is_dir()) {
            // If it can't go now, it goes with the session.
            let _ = std::fs::remove_dir_all(path);
        }
    }
}
