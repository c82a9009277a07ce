//! Values of one shape, gathered into arrays. Past a bound, it keeps an even sample.

use crate::ir::{Array, Value, element_count};

pub struct Stack {
    most_numbers: usize,
    /// The first value's leaves, whose types and shapes the others must have.
    model: Vec<Value>,
    is_ragged: bool,
    /// For each leaf, the bytes of the values that are kept.
    columns: Vec<Vec<u8>>,
    /// How many those are.
    pub kept: usize,
    /// The distance from one of them to the next.
    pub stride: u64,
    /// How many have been offered.
    pub count: u64,
}

impl Stack {
    pub fn new(most_numbers: usize) -> Stack {
        let (model, columns) = Default::default();
        Stack { most_numbers, model, is_ragged: false, columns, kept: 0, stride: 1, count: 0 }
    }

    /// Counts one more value, and tells whether to [`push`](Self::push) it.
    pub fn wants(&mut self) -> bool {
        self.count += 1;
        !self.is_ragged && (self.count - 1).is_multiple_of(self.stride)
    }

    pub fn push(&mut self, leaves: &[Value]) {
        if self.kept == 0 {
            (self.model, self.columns) = (leaves.to_vec(), vec![Vec::new(); leaves.len()]);
        }
        let is_like = |(a, b): (&Value, &Value)| (a.ty(), a.shape()) == (b.ty(), b.shape());
        if leaves.len() != self.model.len() || !leaves.iter().zip(&self.model).all(is_like) {
            (self.is_ragged, self.columns) = (true, Vec::new());
            return;
        }
        let mut size = 0;
        for (column, leaf) in self.columns.iter_mut().zip(leaves) {
            size += element_count(leaf.shape()).max(1);
            match leaf {
                Value::Array(array) => column.extend_from_slice(array.bytes()),
                Value::Scalar(scalar) => {
                    column.extend_from_slice(&scalar.bits().to_le_bytes()[..scalar.prim().bytes()]);
                }
            }
        }
        self.kept += 1;
        if self.kept > 1 && self.kept * size > self.most_numbers {
            self.halve();
        }
    }

    fn halve(&mut self) {
        for column in self.columns.iter_mut().filter(|column| !column.is_empty()) {
            let values = column.chunks_exact(column.len() / self.kept);
            *column = values.step_by(2).flatten().copied().collect();
        }
        (self.kept, self.stride) = (self.kept.div_ceil(2), 2 * self.stride);
    }

    /// Each leaf, with these axes before its own. They hold as many values as are kept. There is
    /// nothing if there were none, or if their shapes differ.
    pub fn finish(self, axes: &[usize]) -> Option<Vec<Value>> {
        let stack = |(column, model): (Vec<u8>, Value)| {
            if axes.is_empty() {
                return model;
            }
            let mut array = Array::zeros(model.ty().prim(), [axes, model.shape()].concat());
            array.bytes_mut().copy_from_slice(&column);
            Value::Array(array)
        };
        (self.kept > 0 && !self.is_ragged)
            .then(|| self.columns.into_iter().zip(self.model).map(stack).collect())
    }
}
