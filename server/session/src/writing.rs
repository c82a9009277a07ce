//! Writes the user's files.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

/// All at once, so that a full disk loses nothing, and behind any symbolic link.
pub fn replace(path: &Path, text: &str) -> io::Result<()> {
    let path = path.canonicalize()?;
    let permissions = fs::OpenOptions::new().write(true).open(&path)?.metadata()?.permissions();
    let mut new = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    new.write_all(text.as_bytes())?;
    new.as_file().set_permissions(permissions)?;
    new.persist(path).map(drop).map_err(io::Error::from)
}
