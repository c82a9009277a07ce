//! Futhark to IR.

mod notation;

pub use notation::FutharkNotation;

use analysis::{Db, File};

use crate::evaluate::{Error, Layout};
use crate::ir::Program;

pub struct Entry {
    pub program: Program,
    pub parameters: Vec<(String, Layout)>,
    pub result: Layout,
}

pub fn entry(_: &dyn Db, _: File, _: &str) -> Result<Entry, Error> {
    Err(Error::Internal("Futhark is not lowered".into()))
}
