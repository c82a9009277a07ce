//! From the machine IR to code that can be called. A back end decides nothing: it only spells instructions.

pub mod c;
pub mod cranelift;
#[cfg(test)]
mod tests;

use std::ops::Range;

use crate::runtime::Kernel;

/// Some of a module's kernels, whose code is freed with this.
pub struct Code {
    /// One for each function that was asked for.
    pub(crate) kernels: Vec<Kernel>,
    pub(crate) stretches: Vec<Stretch>,
    _memory: Box<dyn Send + Sync>,
}

/// Instructions in a row that are all for one site.
#[derive(Clone)]
pub struct Stretch {
    pub addresses: Range<usize>,
    pub site: u32,
}
