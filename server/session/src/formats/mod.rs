//! Values as bytes, in and out: a file for each format.

pub mod bench;
mod field;
pub mod futhark;
pub mod json;
pub mod npy;
pub mod npz;
pub mod packed;
pub mod png;
pub mod table;

pub use field::Field;
