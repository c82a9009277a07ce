//! What generated code calls where vectors wider than Cranelift's 128 bits pay.
//!
//! Each kernel is compiled for several sets of processor features, of which one is chosen at run
//! time. All give the same bits. This crate knows nothing of the IR, and is optimised in every profile.

mod blocks;
mod elementary;
mod machine;
#[cfg(test)]
mod tests;

pub use blocks::{LANES, block_kernel, scalar_kernel};
pub use elementary::Function;
pub use machine::{Format, Machine, Operation, Real};
