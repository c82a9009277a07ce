//! Values as bytes, in and out: a file for each format.

pub mod bench;
pub mod futhark;
pub mod json;
pub mod npy;
pub mod npz;
pub mod png;
pub mod table;

/// A table's column, or an archive's array.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct Field {
    pub name: String,
    /// Why it can't be used as numbers, though it seems meant as them.
    pub doubt: Option<String>,
}
