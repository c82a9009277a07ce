//! Values outside generated code: arguments, results and constant data.

use std::sync::Arc;

use super::{Prim, Scalar, Type};
use crate::large_buffers;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    Scalar(Scalar),
    Array(Array),
}

/// Dense and row-major, of rank 1 or more. Cloning shares the elements.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Array {
    prim: Prim,
    shape: Vec<usize>,
    /// Words rather than bytes, so that every element type is aligned.
    words: Arc<Vec<u64>>,
}

/// It saturates, as the other extents of an empty array may be of any size.
pub fn element_count(shape: &[usize]) -> usize {
    shape.iter().fold(1, |count, &extent| count.saturating_mul(extent))
}

impl Value {
    /// A scalar if the shape is empty.
    pub fn from_scalars(
        prim: Prim,
        shape: Vec<usize>,
        elements: impl IntoIterator<Item = Scalar>,
    ) -> Value {
        match shape.is_empty() {
            true => Value::Scalar(elements.into_iter().next().expect("a scalar has one element")),
            false => Value::Array(Array::from_scalars(prim, shape, elements)),
        }
    }

    pub fn ty(&self) -> Type {
        match self {
            Value::Scalar(scalar) => Type::Scalar(scalar.prim()),
            Value::Array(array) => array.ty(),
        }
    }

    pub fn shape(&self) -> &[usize] {
        match self {
            Value::Scalar(_) => &[],
            Value::Array(array) => array.shape(),
        }
    }

    /// The element at a row-major position.
    pub fn get(&self, position: usize) -> Scalar {
        match self {
            Value::Scalar(scalar) => *scalar,
            Value::Array(array) => array.get(position),
        }
    }

    pub fn scalars(&self) -> impl ExactSizeIterator<Item = Scalar> {
        (0..element_count(self.shape())).map(|position| self.get(position))
    }
}

impl Array {
    pub fn zeros(prim: Prim, shape: Vec<usize>) -> Array {
        let bytes = element_count(&shape) * prim.bytes();
        let words = vec![0; bytes.div_ceil(8)];
        large_buffers::announce(words.as_ptr(), bytes);
        Array { prim, shape, words: Arc::new(words) }
    }

    pub fn from_scalars(
        prim: Prim,
        shape: Vec<usize>,
        elements: impl IntoIterator<Item = Scalar>,
    ) -> Array {
        let mut array = Array::zeros(prim, shape);
        for (slot, element) in array.bytes_mut().chunks_exact_mut(prim.bytes()).zip(elements) {
            slot.copy_from_slice(&element.bits().to_le_bytes()[..prim.bytes()]);
        }
        array
    }

    pub fn prim(&self) -> Prim {
        self.prim
    }

    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    pub fn ty(&self) -> Type {
        Type::new(self.prim, self.shape.len())
    }

    pub fn element_count(&self) -> usize {
        element_count(&self.shape)
    }

    /// The elements, little-endian.
    pub fn bytes(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.words)[..self.element_count() * self.prim.bytes()]
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        let length = self.element_count() * self.prim.bytes();
        &mut bytemuck::cast_slice_mut(Arc::make_mut(&mut self.words).as_mut_slice())[..length]
    }

    pub fn get(&self, position: usize) -> Scalar {
        let width = self.prim.bytes();
        let bytes: &[u8] = bytemuck::cast_slice(&self.words);
        let mut bits = [0; 8];
        bits[..width].copy_from_slice(&bytes[position * width..][..width]);
        Scalar::from_bits(self.prim, u64::from_le_bytes(bits))
    }
}
