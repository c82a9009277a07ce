//! NumPy's `.npy` files, as the inputs of an evaluation and as its saved results.

use std::io::{self, Write};

use anyhow::{Context, Result, bail, ensure};
use engine::ir::{Array, Prim, Scalar, Value, element_count};
use itertools::Itertools;
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};

const OTHER_FORMAT: &str = "it isn't in NumPy's .npy format";
const RECORDS: &str = "it holds records, not numbers or booleans";

pub fn parse(mut data: &[u8]) -> Result<Value> {
    let text = header_text(data).context(OTHER_FORMAT)?;
    // The header's parser takes time that is exponential in its nesting. A plain array needs two brackets.
    ensure!(text.iter().filter(|byte| b"([{".contains(byte)).count() <= 4, RECORDS);
    let header = NpyHeader::from_reader(&mut data).context(OTHER_FORMAT)?;
    let (prim, endianness) = element_type(&header.dtype())?;
    ensure!(header.shape().iter().all(|&extent| isize::try_from(extent).is_ok()), OTHER_FORMAT);
    let shape: Vec<usize> = header.shape().iter().map(|&extent| extent as usize).collect();
    ensure!(
        element_count(&shape).saturating_mul(prim.bytes()) == data.len(),
        "its {} bytes of data don't fit its shape, {shape:?}",
        data.len()
    );

    if header.order() == Order::C
        && endianness != Endianness::Big
        && prim != Prim::Bool
        && !shape.is_empty()
    {
        let mut array = Array::zeros(prim, shape);
        array.bytes_mut().copy_from_slice(data);
        return Ok(Value::Array(array));
    }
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

fn header_text(file: &[u8]) -> Option<&[u8]> {
    match *file.strip_prefix(b"\x93NUMPY")? {
        [1, _, a, b, ref rest @ ..] => rest.get(..u16::from_le_bytes([a, b]).into()),
        [_, _, a, b, c, d, ref rest @ ..] => rest.get(..u32::from_le_bytes([a, b, c, d]) as usize),
        _ => None,
    }
}

/// In version 1.0 of the format. npyz writes one typed element at a time, where the bytes are ready.
pub fn write(value: &Value, out: &mut impl Write) -> io::Result<()> {
    const MAGIC: &[u8] = b"\x93NUMPY\x01\x00";
    const ALIGNMENT: usize = 64;
    let prim = value.ty().prim();
    let (kind, bytes) = (&prim.name()[..1], prim.bytes());
    let shape = value.shape().iter().map(|extent| format!("{extent},")).join(" ");
    let header =
        format!("{{'descr': '<{kind}{bytes}', 'fortran_order': False, 'shape': ({shape}), }}");
    let before = MAGIC.len() + size_of::<u16>();
    let length = (before + header.len() + 1).next_multiple_of(ALIGNMENT) - before;
    out.write_all(&[MAGIC, &(length as u16).to_le_bytes()].concat())?;
    writeln!(out, "{header:0$}", length - 1)?;
    match value {
        Value::Scalar(scalar) => out.write_all(&scalar.bits().to_le_bytes()[..bytes]),
        Value::Array(array) => out.write_all(array.bytes()),
    }
}

fn element_type(dtype: &DType) -> Result<(Prim, Endianness)> {
    let DType::Plain(plain) = dtype else { bail!(RECORDS) };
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

#[cfg(test)]
mod tests {
    #[test]
    fn a_deeply_nested_or_overlong_header_is_refused() {
        let nested = [&b"\x93NUMPY\x01\x00\x40\x00"[..], &[b'{'; 64]].concat();
        assert_eq!(super::parse(&nested).unwrap_err().to_string(), super::RECORDS);
        let overlong = b"\x93NUMPY\x02\x00\xff\xff\xff\xff{}";
        assert_eq!(super::parse(overlong).unwrap_err().to_string(), super::OTHER_FORMAT);
    }
}
