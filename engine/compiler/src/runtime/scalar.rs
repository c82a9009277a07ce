//! The scalar operations that no instruction does, by the IR's own definitions. Operands and
//! results are bits, and operations and types are positions in their lists.

use crate::ir::{BinaryOp, Prim, Scalar, UnaryOp};

fn scalar(prim: usize, bits: u64) -> Scalar {
    Scalar::from_bits(Prim::ALL[prim], bits)
}

pub extern "C" fn unary_f64(op: usize, a: u64) -> u64 {
    UnaryOp::ALL[op].float_function()(f64::from_bits(a)).to_bits()
}

pub extern "C" fn unary_f32(op: usize, a: u64) -> u64 {
    in_double([a], |[a]| UnaryOp::ALL[op].float_function()(a))
}

pub extern "C" fn binary_f64(op: usize, a: u64, b: u64) -> u64 {
    BinaryOp::ALL[op].on_floats(f64::from_bits(a), f64::from_bits(b)).to_bits()
}

pub extern "C" fn binary_f32(op: usize, a: u64, b: u64) -> u64 {
    in_double([a, b], |[a, b]| BinaryOp::ALL[op].on_floats(a, b))
}

fn in_double<const N: usize>(singles: [u64; N], function: impl Fn([f64; N]) -> f64) -> u64 {
    let doubles = singles.map(|bits| f32::from_bits(bits as u32).into());
    (function(doubles) as f32).to_bits().into()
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

/// The value that an associative operation leaves every other as it is: even `-0.0`, and even NaN.
pub fn neutral(op: BinaryOp, prim: Prim) -> Option<Scalar> {
    op.neutral(prim)
}
