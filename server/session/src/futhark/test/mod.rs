//! Futhark's test blocks: their cases and properties, and a verdict on each.

pub mod bench;
mod blocks;
mod comparing;
mod data;
pub mod editor;
mod judge;
mod outputs;
mod patterns;
mod property;
mod samples;
mod script;
mod verdict;

pub use blocks::data_paths;
pub use comparing::{TOLERANCE, Worst};
pub use judge::{Choice, Suite};
pub use verdict::{Judged, Verdict};
