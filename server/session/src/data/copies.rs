//! The session's private folder, and the form of a copy in it: a line of JSON that lists the values,
//! and then the elements of each, aligned so that generated code can read them where they lie. A copy
//! is named by its digest, and never outlives its session.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use engine::ir::{Array, Prim, Scalar, Value, element_count};
use itertools::Itertools;
use memmap2::Mmap;
use serde::{Deserialize, Serialize};
use tempfile::{NamedTempFile, TempDir};
use xxhash_rust::xxh3::Xxh3;

use super::Contents;
use crate::formats::Field;

const PREFIX: &str = "skald-data-";
/// Locked for as long as the folder's session lives.
const LOCK: &str = "lock";
const ALIGNMENT: usize = 64;
/// How many bytes of copies stay beside the latest.
const MOST_BYTES: u64 = 2 << 30;
/// What even the smallest file takes on disk.
const BLOCK_BYTES: u64 = 4096;

/// Is removed when it's dropped.
pub struct Folder {
    _lock: File,
    folder: TempDir,
}

#[derive(Serialize, Deserialize)]
struct Header {
    form: Form,
    /// The element type and the shape of each.
    values: Vec<(String, Vec<usize>)>,
}

#[derive(Serialize, Deserialize)]
enum Form {
    Values,
    Fields(Vec<Field>),
    Grid,
    Expression(String),
}

impl Folder {
    /// Also removes the folders of sessions that were killed.
    pub fn new() -> io::Result<Folder> {
        let all = fs::read_dir(std::env::temp_dir())?.flatten();
        for other in all.filter(|it| it.file_name().to_string_lossy().starts_with(PREFIX)) {
            Folder::remove_if_abandoned(&other.path());
        }
        let mut builder = tempfile::Builder::new();
        crate::platform::keep_private(&mut builder);
        let folder = builder.prefix(PREFIX).tempdir()?;
        let lock = NamedTempFile::new_in(&folder)?;
        lock.as_file().lock()?;
        Ok(Folder { _lock: lock.persist(folder.path().join(LOCK))?, folder })
    }

    /// Tells whether its session has ended.
    pub fn remove_if_abandoned(folder: &Path) -> bool {
        let lock = folder.join(LOCK);
        let is_abandoned = lock.is_file() && File::open(lock).is_ok_and(|it| it.try_lock().is_ok());
        if is_abandoned {
            // It may be another user's.
            let _ = fs::remove_dir_all(folder);
        }
        is_abandoned
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

pub fn digest(contents: &Contents) -> io::Result<String> {
    let mut hasher = Xxh3::new();
    encode(contents, |bytes| {
        hasher.update(bytes);
        Ok(())
    })?;
    Ok(format!("{:032x}", hasher.digest128()))
}

pub fn write(folder: &Path, digest: &str, contents: &Contents) -> io::Result<()> {
    make_room(folder)?;
    let mut draft = NamedTempFile::new_in(folder)?;
    encode(contents, |bytes| draft.write_all(bytes))?;
    draft.persist(folder.join(digest))?;
    Ok(())
}

/// Gives nothing if there is no such copy.
pub fn map(folder: &Path, digest: &str) -> Option<Contents> {
    let name = u128::from_str_radix(digest, 16).ok()?;
    // SAFETY: the folder is private, and a copy gets its name only once it's whole. Nothing writes to it then.
    let memory = Arc::new(unsafe { Mmap::map(&File::open(folder.join(digest)).ok()?) }.ok()?);
    let mut end = memory.iter().position(|&byte| byte == b'\n')? + 1;
    let Header { form, values } = serde_json::from_slice(&memory[..end]).ok()?;
    let value = |(prim, shape): (String, Vec<usize>)| {
        let (prim, start) = (Prim::from_name(&prim)?, end.next_multiple_of(ALIGNMENT));
        if shape.is_empty() {
            end = start + size_of::<u64>();
            let bits = u64::from_le_bytes(*memory.get(start..)?.first_chunk()?);
            return Some(Value::Scalar(Scalar::from_bits(prim, bits)));
        }
        end = start + element_count(&shape) * prim.bytes();
        Array::borrowing(prim, shape, memory.clone(), start, name).map(Value::Array)
    };
    let mut values: Vec<Value> = values.into_iter().map(value).collect::<Option<_>>()?;
    Some(match form {
        Form::Values => Contents::Values(values),
        Form::Fields(fields) => Contents::Fields(fields, values),
        Form::Grid => Contents::Grid(values.pop()?),
        Form::Expression(text) => Contents::Expression(text),
    })
}

fn encode(contents: &Contents, mut put: impl FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
    let mut padded = |bytes: &[u8]| {
        put(bytes)?;
        put(&[0; ALIGNMENT][..bytes.len().next_multiple_of(ALIGNMENT) - bytes.len()])
    };
    let listed = |value: &Value| (value.ty().prim().name().into(), value.shape().into());
    let form = match contents {
        Contents::Values(_) => Form::Values,
        Contents::Fields(fields, _) => Form::Fields(fields.clone()),
        Contents::Grid(_) => Form::Grid,
        Contents::Expression(text) => Form::Expression(text.clone()),
    };
    let header = Header { form, values: contents.values().iter().map(listed).collect() };
    padded((serde_json::to_string(&header)? + "\n").as_bytes())?;
    contents.values().iter().try_for_each(|value| match value {
        Value::Scalar(scalar) => padded(&scalar.bits().to_le_bytes()),
        Value::Array(array) => padded(array.bytes()),
    })
}

/// Removes the oldest files. A worker that has one mapped keeps its contents.
fn make_room(folder: &Path) -> io::Result<()> {
    let entries = fs::read_dir(folder)?.flatten().filter(|it| it.file_name() != LOCK);
    let files = entries.filter_map(|it| Some((it.path(), it.metadata().ok()?)));
    let mut total = 0;
    for (path, metadata) in files.sorted_by_key(|it| it.1.modified().ok()).rev() {
        total += metadata.len().max(BLOCK_BYTES);
        if total > MOST_BYTES {
            // Another worker may have come first.
            let _ = fs::remove_file(path);
        }
    }
    Ok(())
}
