//! Futhark's test blocks: their cases, and a verdict on each.

pub mod bench;
mod blocks;
mod data;
pub mod editor;
mod judge;
mod patterns;

pub use judge::{Verdict, judge};
