//! Values as bytes, in and out: a file for each format.

pub mod futhark;
pub mod json;
pub mod npy;
