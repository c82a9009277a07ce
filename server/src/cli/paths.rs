//! From the files and folders that a command is given to the files that it works on.

use std::path::{Path, PathBuf};

use analysis::{Database, Language};
use itertools::Itertools;
use session::futhark::test::Verdict;
use session::sources;

use super::failure::Failure;

#[derive(Default)]
pub struct Found {
    pub files: Vec<PathBuf>,
    /// The links that would be source files, if they led anywhere.
    dangling: Vec<PathBuf>,
    /// A message for each folder that can't be read.
    unreadable: Vec<String>,
}

/// Each named file, and each of the project's own source files in a named folder. With a `language`,
/// a folder gives only those in it. `verb` is what is to be done to them.
pub fn find(paths: &[PathBuf], language: Option<Language>, verb: &str) -> Result<Found, Failure> {
    let is_wanted = |found: Language| language.is_none_or(|wanted| wanted == found);
    let (db, mut found) = (Database::default(), Found::default());
    for path in paths {
        if !path.is_dir() {
            found.files.push(path.clone());
            continue;
        }
        for entry in sources::own(&db, path) {
            match entry {
                Ok(entry) => found
                    .files
                    .extend(sources::source(entry).filter(|it| is_wanted(it.1)).map(|it| it.0)),
                Err(error) => {
                    let path = error.path().unwrap_or(path);
                    if path.is_symlink() && !path.exists() {
                        let is_source = Language::from_path(path).is_some_and(is_wanted);
                        found.dangling.extend(is_source.then(|| path.into()));
                    // The other error is a link back to a folder above, which leads to no new file.
                    } else if let Some(reason) = error.io_error() {
                        found.unreadable.push(format!("can't read {}: {reason}", path.display()));
                    }
                }
            }
        }
    }
    if found.files.is_empty() && found.dangling.is_empty() && found.unreadable.is_empty() {
        let kind = if language == Some(Language::Futhark) { "Futhark" } else { "source" };
        let folders = paths.iter().map(|path| path.display()).join(", ");
        return Err(Failure::Call(format!(
            "there is no {kind} file to {verb} in {folders}; fetched packages count only if named"
        )));
    }
    found.files = found.files.into_iter().unique().collect();
    Ok(found)
}

/// Refuses a path that leads nowhere, before a long job starts on the others.
pub fn require_all(paths: &[PathBuf], verb: &str) -> Result<(), Failure> {
    let refuse =
        |path: &Path, error| Failure::Call(format!("can't {verb} {}: {error}", path.display()));
    paths.iter().try_for_each(|path| path.metadata().map(drop).map_err(|it| refuse(path, it)))
}

impl Found {
    /// For a command that does all or nothing.
    pub fn all_readable(self) -> Result<Vec<PathBuf>, Failure> {
        self.unreadable.into_iter().next().map_or(Ok(self.files), |it| Err(Failure::Call(it)))
    }

    /// For a command that goes on: a verdict on each thing that it couldn't reach.
    pub fn missed(&self) -> impl Iterator<Item = Verdict> {
        let skip =
            |link: &PathBuf| Verdict::Skipped(format!("the dangling link {}", link.display()));
        self.dangling.iter().map(skip).chain(self.unreadable.iter().cloned().map(Verdict::Failed))
    }
}
