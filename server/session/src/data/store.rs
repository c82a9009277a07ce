//! Gives a data file's contents, from a copy if the file hasn't changed.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};

use engine::ir::{Value, element_count};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::{FileVersion, copies};
use crate::formats::Field;

/// How many files stay mapped, so that the next run needn't touch each page again.
const MOST_MAPPED: usize = 8;
/// How often a file is read while it keeps changing.
const ATTEMPTS: usize = 3;

#[derive(Clone)]
pub enum Contents {
    Values(Vec<Value>),
    /// A table's columns, or an archive's arrays.
    Fields(Vec<Field>, Vec<Value>),
    /// A table without a header, as a matrix even if it has one row or column.
    Grid(Value),
    Expression(String),
}

/// What a file held when it was read.
#[derive(Clone, Serialize, Deserialize)]
pub struct DataVersion {
    pub file: FileVersion,
    /// Names the way in which it was read, as one text can stand for numbers of any type.
    pub reading: String,
    digest: String,
}

/// By default it serves one command: it shares nothing with other processes, and replays nothing.
#[derive(Default)]
pub struct Store {
    folder: Option<PathBuf>,
    replays: bool,
    /// The one used last is first.
    recent: RefCell<VecDeque<(DataVersion, Contents)>>,
}

impl Contents {
    pub fn values(&self) -> &[Value] {
        match self {
            Contents::Values(values) | Contents::Fields(_, values) => values,
            Contents::Grid(matrix) => std::slice::from_ref(matrix),
            Contents::Expression(_) => &[],
        }
    }
}

impl From<Vec<(Field, Value)>> for Contents {
    fn from(fields: Vec<(Field, Value)>) -> Self {
        let (fields, values) = fields.into_iter().unzip();
        Contents::Fields(fields, values)
    }
}

impl Store {
    pub fn new(folder: Option<PathBuf>) -> Store {
        Store { folder, replays: true, ..Store::default() }
    }

    /// What the file holds now. `decode` reads the user's own file, unless some worker already has.
    pub fn read(
        &self,
        path: &Path,
        reading: &str,
        decode: impl Fn() -> Result<Contents, String>,
    ) -> Result<(DataVersion, Contents), String> {
        for _ in 0..ATTEMPTS {
            let file = FileVersion::settled(path);
            if let Some(digest) = self.known_digest(&file, reading) {
                let version = DataVersion { file: file.clone(), reading: reading.into(), digest };
                if let Some(contents) = self.find(&version) {
                    return Ok((version, contents));
                }
            }
            let decoded = decode();
            if file.is_current() {
                return self.add(file, reading, decoded?);
            }
        }
        Err("it keeps changing while it's read".into())
    }

    /// What the file held then, or else nothing.
    pub fn read_again(
        &self,
        then: &DataVersion,
        decode: impl Fn() -> Result<Contents, String>,
    ) -> Option<Contents> {
        self.find(then).or_else(|| {
            let (now, contents) = self.read(&then.file.path, &then.reading, decode).ok()?;
            (now.digest == then.digest).then_some(contents)
        })
    }

    /// Of the values that it holds on to.
    pub fn bytes(&self) -> usize {
        let recent = self.recent.borrow();
        let values = recent.iter().flat_map(|(_, contents)| contents.values());
        values.map(|value| element_count(value.shape()) * value.ty().prim().bytes()).sum()
    }

    fn known_digest(&self, file: &FileVersion, reading: &str) -> Option<String> {
        let recent = self.recent.borrow();
        let own = recent.iter().find(|(it, _)| it.file == *file && it.reading == reading);
        own.map(|(it, _)| it.digest.clone())
            .or_else(|| fs::read_to_string(self.label(file, reading)?).ok())
    }

    /// The file that holds the digest of a version.
    fn label(&self, file: &FileVersion, reading: &str) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.join(format!(
            "{:x}-{:x}",
            file.stamp?,
            xxh3_64(reading.as_bytes())
        )))
    }

    fn find(&self, version: &DataVersion) -> Option<Contents> {
        let own = self.recent.borrow().iter().find(|it| it.0.digest == version.digest).cloned();
        let contents =
            own.map(|it| it.1).or_else(|| copies::map(self.folder.as_ref()?, &version.digest))?;
        self.remember(version, &contents);
        Some(contents)
    }

    fn add(
        &self,
        file: FileVersion,
        reading: &str,
        contents: Contents,
    ) -> Result<(DataVersion, Contents), String> {
        let digest = match self.replays {
            true => copies::digest(&contents).map_err(|error| error.to_string())?,
            false => format!("{:032x}", fastrand::u128(..)),
        };
        let shared = self.folder.as_ref().and_then(|folder| {
            copies::write(folder, &digest, &contents).ok()?;
            fs::write(self.label(&file, reading)?, &digest).ok()?;
            copies::map(folder, &digest)
        });
        // With no room on disk, this process's memory holds the only copy.
        let contents = shared.unwrap_or(contents);
        let version = DataVersion { file, reading: reading.into(), digest };
        self.remember(&version, &contents);
        Ok((version, contents))
    }

    /// In place of any other version of that file.
    fn remember(&self, version: &DataVersion, contents: &Contents) {
        let mut recent = self.recent.borrow_mut();
        recent.retain(|(it, _)| it.file.path != version.file.path || it.reading != version.reading);
        recent.push_front((version.clone(), contents.clone()));
        recent.truncate(MOST_MAPPED);
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use engine::ir::{Prim, Scalar};

    use super::*;
    use crate::data::Folder;

    fn values_of(bytes: &[u8]) -> Vec<Value> {
        let scalars = || bytes.iter().map(|&byte| Scalar::from_bits(Prim::U8, byte.into()));
        let shapes = [vec![bytes.len()], vec![], vec![0, 2]];
        shapes.map(|shape| Value::from_scalars(Prim::U8, shape, scalars())).into()
    }

    #[test]
    fn each_version_is_read_once_and_never_stands_in_for_another() {
        let (folder, own) = (Folder::new().unwrap(), tempfile::tempdir().unwrap());
        let (path, reads) = (own.path().join("data"), Cell::new(0));
        let worker = || Store::new(Some(folder.path().into()));
        let decode = || {
            reads.set(reads.get() + 1);
            Ok(Contents::Values(values_of(&fs::read(&path).unwrap())))
        };
        fs::write(&path, "abc").unwrap();
        let (first, _) = worker().read(&path, "u8", decode).unwrap();
        assert_eq!(worker().read(&path, "u8", decode).unwrap().1.values(), values_of(b"abc"));
        assert_eq!(reads.get(), 1);

        fs::write(&path, "xyz").unwrap();
        assert_eq!(worker().read(&path, "u8", decode).unwrap().1.values(), values_of(b"xyz"));
        assert_eq!(worker().read_again(&first, decode).unwrap().values(), values_of(b"abc"));

        fs::remove_file(folder.path().join(&first.digest)).unwrap();
        assert!(worker().read_again(&first, decode).is_none());
        fs::write(&path, "abc").unwrap();
        assert_eq!(worker().read_again(&first, decode).unwrap().values(), values_of(b"abc"));
    }
}
