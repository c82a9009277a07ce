//! Values outside generated code: arguments, results and constant data.

use std::hash::{Hash, Hasher};
use std::panic::RefUnwindSafe;
use std::sync::Arc;

use super::{Prim, Scalar, Type};
use crate::large_buffers;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    Scalar(Scalar),
    Array(Array),
}

/// Dense and row-major, of rank 1 or more. Cloning shares the elements.
#[derive(Clone)]
pub struct Array {
    prim: Prim,
    shape: Vec<usize>,
    storage: Arc<Storage>,
}

/// Bytes that never change or move, such as those of a mapped file.
pub type SharedMemory = Arc<dyn AsRef<[u8]> + Send + Sync + RefUnwindSafe>;

enum Storage {
    /// Words rather than bytes, so that every element type is aligned.
    Own(Vec<u64>),
    Borrowed {
        memory: SharedMemory,
        start: usize,
        digest: u128,
    },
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

    /// Like [`Hash`], but it reads no borrowed elements. So equal values may hash differently.
    pub fn fingerprint(&self, hasher: &mut impl Hasher) {
        if let Value::Array(array) = self
            && let Storage::Borrowed { start, digest, .. } = *array.storage
        {
            return (start, digest).hash(hasher);
        }
        self.hash(hasher);
    }

    /// Whether it holds no NaN and no infinity.
    pub fn is_finite(&self) -> bool {
        !self.ty().prim().is_float() || self.scalars().all(|scalar| scalar.to_f64().is_finite())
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
        Array { prim, shape, storage: Arc::new(Storage::Own(words)) }
    }

    /// An array whose elements lie in `memory` from `start` on, if they fit there and are aligned.
    /// `digest` names the contents of all that memory.
    pub fn borrowing(
        prim: Prim,
        shape: Vec<usize>,
        memory: SharedMemory,
        start: usize,
        digest: u128,
    ) -> Option<Array> {
        let bytes = (*memory).as_ref().get(start..)?;
        let fits = element_count(&shape).checked_mul(prim.bytes())? <= bytes.len();
        (fits && bytes.as_ptr().cast::<u64>().is_aligned()).then(|| Array {
            prim,
            shape,
            storage: Arc::new(Storage::Borrowed { memory, start, digest }),
        })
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
        &self.storage.bytes()[..self.element_count() * self.prim.bytes()]
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        let length = self.element_count() * self.prim.bytes();
        if !matches!(Arc::get_mut(&mut self.storage), Some(Storage::Own(_))) {
            let mut copy = Array::zeros(self.prim, self.shape.clone());
            copy.bytes_mut().copy_from_slice(self.bytes());
            *self = copy;
        }
        let Some(Storage::Own(words)) = Arc::get_mut(&mut self.storage) else {
            unreachable!("it has just been made the only owner")
        };
        &mut bytemuck::cast_slice_mut(words)[..length]
    }

    pub fn get(&self, position: usize) -> Scalar {
        let width = self.prim.bytes();
        let bytes = self.storage.bytes();
        let mut bits = [0; 8];
        bits[..width].copy_from_slice(&bytes[position * width..][..width]);
        Scalar::from_bits(self.prim, u64::from_le_bytes(bits))
    }
}

impl Storage {
    #[inline]
    fn bytes(&self) -> &[u8] {
        match self {
            Storage::Own(words) => bytemuck::cast_slice(words),
            Storage::Borrowed { memory, start, .. } => &(**memory).as_ref()[*start..],
        }
    }
}

impl PartialEq for Array {
    fn eq(&self, other: &Array) -> bool {
        (self.prim, &self.shape, self.bytes()) == (other.prim, &other.shape, other.bytes())
    }
}

impl Eq for Array {}

impl Hash for Array {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.prim, &self.shape, self.bytes()).hash(hasher);
    }
}

impl std::fmt::Debug for Array {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{:?} ", self.shape)?;
        out.debug_list().entries((0..self.element_count()).map(|at| self.get(at))).finish()
    }
}
