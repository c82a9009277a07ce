//! The data files that evaluations read. Each version of one is read once, into a copy that workers map.

pub mod assist;
pub(crate) mod copies;
pub mod decoding;
pub mod fitting;
mod store;
mod version;

pub use copies::Folder;
pub use store::{Contents, DataVersion, Store};
pub use version::FileVersion;
