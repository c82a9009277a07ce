//! The scalar operations that no instruction does, by the IR's own definitions. Operands and
//! results are bits, and operations and types are positions in their lists.

use crate::ir::{BinaryOp, Prim, Scalar, UnaryOp, wrapping_power};

fn scalar(prim: usize, bits: u64) -> Scalar {
    Scalar::from_bits(Prim::ALL[prim], bits)
}

pub extern "C" fn float_mod(a: f64, b: f64) -> f64 {
    BinaryOp::Mod.on_floats(a, b)
}

/// The exponent is natural.
pub extern "C" fn power(base: u64, exponent: u64) -> u64 {
    wrapping_power(base, exponent)
}

pub extern "C" fn unary(op: usize, prim: usize, a: u64) -> u64 {
    UnaryOp::ALL[op].apply(scalar(prim, a)).bits()
}

pub extern "C" fn binary(op: usize, prim: usize, a: u64, b: u64) -> u64 {
    let op = BinaryOp::ALL[op];
    let second = if op == BinaryOp::Ldexp { Prim::I32 as usize } else { prim };
    op.apply(scalar(prim, a), scalar(second, b)).bits()
}

pub extern "C" fn fma(prim: usize, a: u64, b: u64, c: u64) -> u64 {
    scalar(prim, a).fma(scalar(prim, b), scalar(prim, c)).bits()
}

pub extern "C" fn convert(to: usize, from: usize, a: u64) -> u64 {
    scalar(from, a).convert(Prim::ALL[to]).bits()
}
