//! Which elements of an array an index or a view reaches, listed one by one.

use crate::ir::{Array, BinaryOp, Prim, Scalar, Value};

pub(super) struct Places {
    pub shape: Vec<usize>,
    /// For each element in row-major order, its position in the source.
    positions: Vec<usize>,
}

impl Places {
    pub fn whole(shape: Vec<usize>) -> Places {
        Places { positions: (0..shape.iter().product()).collect(), shape }
    }

    pub fn in_bounds(source: &[usize], indices: &[i64]) -> bool {
        indices.iter().zip(source).all(|(index, &extent)| (0..extent as i64).contains(index))
    }

    /// The element or part at `indices`.
    pub fn part(source: &[usize], indices: &[i64]) -> Places {
        let shape = source[indices.len()..].to_vec();
        let count: usize = shape.iter().product();
        let first = position(source, indices) * count;
        Places { shape, positions: (first..first + count).collect() }
    }

    /// An array of this shape, where `locate` gives each element's indices in the source.
    pub fn mapped(
        source: &[usize],
        shape: Vec<usize>,
        locate: impl Fn(&[usize]) -> Vec<i64>,
    ) -> Places {
        let positions = (0..shape.iter().product()).map(|mut rest: usize| {
            let mut indices = shape.clone();
            for index in indices.iter_mut().rev() {
                (*index, rest) = (rest % *index, rest / *index);
            }
            position(source, &locate(&indices))
        });
        Places { positions: positions.collect(), shape }
    }

    /// Places within these places.
    pub fn select(&self, mut inner: Places) -> Places {
        inner.positions.iter_mut().for_each(|position| *position = self.positions[*position]);
        inner
    }

    pub fn read(&self, array: &Array) -> Value {
        let elements = self.positions.iter().map(|&position| array.get(position));
        Value::from_scalars(array.prim(), self.shape.clone(), elements)
    }

    pub fn write(&self, array: &mut Array, value: &Value) {
        self.merge(array, value, |_, new| new);
    }

    pub fn add(&self, array: &mut Array, value: &Value) {
        let op = if array.prim() == Prim::Bool { BinaryOp::Or } else { BinaryOp::Add };
        self.merge(array, value, |old, new| op.apply(old, new));
    }

    fn merge(&self, array: &mut Array, value: &Value, merged: impl Fn(Scalar, Scalar) -> Scalar) {
        assert_eq!(self.shape, value.shape(), "the value has the wrong shape");
        let width = array.prim().bytes();
        for (&position, new) in self.positions.iter().zip(value.scalars()) {
            let bytes = merged(array.get(position), new).bits().to_le_bytes();
            array.bytes_mut()[position * width..][..width].copy_from_slice(&bytes[..width]);
        }
    }
}

/// Counted in parts of the rank that the indices leave.
fn position(source: &[usize], indices: &[i64]) -> usize {
    assert!(Places::in_bounds(source, indices), "unguarded access at {indices:?} of {source:?}");
    indices
        .iter()
        .zip(source)
        .fold(0, |position, (&index, extent)| position * extent + index as usize)
}

/// An array of these items, each of which must have this shape.
pub(super) fn stack(prim: Prim, shape: &[usize], items: &[Value]) -> Value {
    for item in items {
        assert_eq!(item.shape(), shape, "an item has the wrong shape");
    }
    Value::from_scalars(
        prim,
        [&[items.len()], shape].concat(),
        items.iter().flat_map(Value::scalars),
    )
}
