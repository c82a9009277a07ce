//! What the formats with named parts have in common.

/// A table's column, or an archive's array.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct Field {
    pub name: String,
    /// Why it can't be used as numbers, though it seems meant as them.
    pub doubt: Option<String>,
}
