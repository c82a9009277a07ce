//! What generated code calls where vectors wider than Cranelift's 128 bits pay.
//!
//! Each kernel is compiled for several sets of processor features, of which one is chosen at run
//! time. All give the same bits. This crate knows nothing of the IR, and is optimised in every profile.

mod elementary;
mod function;
mod machine;
mod scalar;
#[cfg(test)]
mod tests;
#[cfg(target_arch = "x86_64")]
mod vectors;
mod versions;

pub use function::Function;
pub use machine::{Format, Machine, Operation, Real};
pub use versions::{LANES, block_kernel, scalar_kernel};
