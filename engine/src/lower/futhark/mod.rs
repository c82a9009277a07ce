//! Futhark to IR.

mod notation;

pub use notation::FutharkNotation;
