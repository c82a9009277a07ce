//! A command's way to everything outside its selection. All that it reads from disk goes through here.

use std::path::{Path, PathBuf};

use analysis::{Db, File, Language};
use itertools::Itertools;

use crate::data::{Contents, DataVersion, FileVersion, Store};
use crate::dependencies::{Document, Event};
use crate::kept::Logged;

pub struct Surroundings<'a> {
    /// Starts the handle of each value.
    pub result: u64,
    /// The workspace's folders.
    pub roots: &'a [PathBuf],
    /// Those that came with the question.
    pub documents: &'a [Document],
    /// When a result is computed again: the data that it read the first time.
    pub replay: Option<&'a [DataVersion]>,
    pub store: &'a Store,
    /// The entries whose names typed text sees.
    pub log: &'a [Logged],
    pub send: &'a (dyn Fn(Event) + Sync),
}

impl Surroundings<'_> {
    /// For a command that runs in the caller's own process, and whose handles nobody uses.
    pub fn local(store: &Store) -> Surroundings<'_> {
        Surroundings {
            result: 0,
            roots: &[],
            documents: &[],
            replay: None,
            store,
            log: &[],
            send: &drop,
        }
    }

    /// As [`Store::read`].
    pub(super) fn data(
        &self,
        path: &Path,
        reading: &str,
        decode: impl Fn() -> Result<Contents, String>,
    ) -> Result<Contents, String> {
        if let Some(all) = self.replay {
            let then = all.iter().find(|it| it.file.path == path && it.reading == reading);
            let contents = then.and_then(|then| self.store.read_again(then, decode));
            return contents.ok_or(
                "it has changed since this result, which is no longer there: evaluate it again"
                    .into(),
            );
        }
        (self.send)(Event::File(FileVersion::settled(path)));
        let (version, contents) = self.store.read(path, reading, decode)?;
        (self.send)(Event::Data(version));
        Ok(contents)
    }

    pub(super) fn announce_source(&self, db: &dyn Db, file: File) {
        (self.send)(Event::Source(file.path(db).into()));
        if self.follow(db, file) {
            (self.send)(Event::Document(Document::of(db, file)));
        }
    }

    /// The files that may apply a module of `own`: those that came with the question, and those in the
    /// workspace or beside `own` that hold this word.
    pub(super) fn mentioning(&self, db: &dyn Db, own: File, word: &str) -> Vec<File> {
        (self.send)(Event::Searched);
        let language: Language = own.language(db);
        let beside = own.path(db).parent().filter(|folder| folder.is_absolute());
        let roots = self.roots.iter().map(|root| (root.as_path(), usize::MAX));
        // The file that was chosen the first time is among the documents.
        let folders =
            roots.chain(beside.map(|folder| (folder, 1))).filter(|_| self.replay.is_none());
        let found = folders
            .flat_map(|(folder, depth)| crate::sources::under(folder, depth, Some(language)));
        let has_word =
            |path: &PathBuf| std::fs::read_to_string(path).is_ok_and(|it| it.contains(word));
        let sent = self.documents.iter().map(|document| document.path.clone());
        let paths = sent.chain(found.map(|it| it.0).filter(has_word)).unique();
        let files =
            paths.map(|path| db.file(&path, language)).filter(|it| it.language(db) == language);
        files.inspect(|&file| _ = self.follow(db, file)).collect()
    }

    /// Announces the version of a file whose text came from disk, and tells whether it did.
    fn follow(&self, db: &dyn Db, file: File) -> bool {
        let path = file.path(db);
        if self.documents.iter().any(|document| document.path == path) {
            return false;
        }
        // The database read it a moment ago, and it may have been written since.
        let version = FileVersion::settled(path);
        let is_same = match std::fs::read_to_string(path) {
            Ok(text) => text.strip_prefix(File::BYTE_ORDER_MARK).unwrap_or(&text) == file.text(db),
            Err(_) => file.unreadable(db).is_some(),
        };
        (self.send)(Event::File(FileVersion {
            stamp: version.stamp.filter(|_| is_same),
            ..version
        }));
        true
    }
}
