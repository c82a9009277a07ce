//! What tests need to hold each tier to the interpreter.
//!
//! A C compiler takes too long for all but a few of them, unless `SKALD_WIDE` gives the most bits in a vector.

use super::{Compiled, Tier};
use crate::backend::c::Compiler;
use crate::ir::Program;
use crate::machine::Target;

/// If it's eager, every loop that can have lanes gets them, even where they don't pay.
pub fn compile_with(program: &Program, is_eager: bool) -> Result<Compiled, String> {
    let bytes =
        Target::widest().vector_bytes().min(most_bits().map_or(usize::MAX, |bits| bits / 8));
    Compiled::new(program, Target::Wide(bytes), is_eager)
}

/// The tiers to go through, in order. If `SKALD_WIDE` asks for the last, it's there even with no compiler, so
/// that the test fails.
pub fn tiers(is_worth_c: bool) -> Vec<Tier> {
    let is_wide = most_bits().is_some() || (is_worth_c && Compiler::of_the_system().is_some());
    [Tier::Scalar, Tier::Narrow].into_iter().chain(is_wide.then_some(Tier::Wide)).collect()
}

fn most_bits() -> Option<usize> {
    std::env::var("SKALD_WIDE").ok()?.parse().ok()
}
