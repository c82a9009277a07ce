//! NumPy's `.npy` files, as the inputs of an evaluation.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use engine::ir::{Prim, Scalar, Value};
use npyz::{DType, Endianness, NpyHeader, TypeChar};

pub fn read(path: &Path) -> Result<Value> {
    let bytes = std::fs::read(path)?;
    let mut data = bytes.as_slice();
    let header = NpyHeader::from_reader(&mut data).context("it isn't in NumPy's .npy format")?;
    let (prim, endianness) = element_type(&header.dtype())?;
    let shape: Vec<usize> = header.shape().iter().map(|&extent| extent as usize).collect();
    let wanted = shape.iter().try_fold(prim.bytes(), |size, &extent| size.checked_mul(extent));
    ensure!(
        wanted == Some(data.len()),
        "its {} bytes of data don't fit its shape, {shape:?}",
        data.len()
    );

    let element = |position: usize| {
        let stored = &data[stored_position(position, &shape, header.strides()) * prim.bytes()..]
            [..prim.bytes()];
        let append = |bits: u64, byte: &u8| bits << 8 | u64::from(*byte);
        let bits = match endianness {
            Endianness::Big => stored.iter().fold(0, append),
            _ => stored.iter().rfold(0, append),
        };
        if prim == Prim::Bool {
            Scalar::from_bool(bits != 0)
        } else {
            Scalar::from_bits(prim, bits)
        }
    };
    Ok(Value::from_scalars(prim, shape.clone(), (0..data.len() / prim.bytes()).map(element)))
}

fn element_type(dtype: &DType) -> Result<(Prim, Endianness)> {
    let DType::Plain(plain) = dtype else { bail!("it holds records, not numbers or booleans") };
    let bits = plain.size_field().saturating_mul(8);
    let prim = match plain.type_char() {
        TypeChar::Bool => Some(Prim::Bool),
        TypeChar::Int | TypeChar::Uint | TypeChar::Float => {
            Prim::from_name(&format!("{}{bits}", plain.type_char().to_str()))
        }
        _ => None,
    };
    let prim = prim.with_context(|| {
        format!(
            "its type, `{plain}`, isn't a boolean, an integer or a real number of up to 64 bits"
        )
    })?;
    Ok((prim, plain.endianness()))
}

/// Where the element at a row-major position is stored. NumPy saves a transposed array by columns.
fn stored_position(mut position: usize, shape: &[usize], strides: &[u64]) -> usize {
    let mut stored = 0;
    for (&extent, &stride) in shape.iter().zip(strides).rev() {
        stored += position % extent * stride as usize;
        position /= extent;
    }
    stored
}
