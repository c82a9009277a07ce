//! What a project says of itself, in `skald.toml` and `futhark.pkg`.
//!
//! Both are inputs of the database, as sources are, so a change to one checks again what depends on it.
//! Only their text is used.

mod packages;
mod skald_toml;

use std::path::{Path, PathBuf};

pub use packages::holder_of_package;
pub(crate) use packages::how_to_fetch;
pub(crate) use skald_toml::nearest as settings_file;
pub use skald_toml::{FutharkVersion, Settings, faults, selecting_futhark_0_25, settings};

/// A relative path starts from the current folder, which may itself be inside a project.
fn absolute(path: &Path) -> PathBuf {
    crate::db::normalise(&std::path::absolute(path).unwrap_or_else(|_| path.into()))
}
