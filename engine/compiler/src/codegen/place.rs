//! How IR values are held in registers, and the arithmetic that finds an array's parts.

use cranelift_codegen::ir::{InstBuilder, Value};
use itertools::Itertools;

use super::emitter::{Emitter, MEMORY};
use super::scalar::machine_type;
use crate::ir::{Prim, View};
use crate::runtime::array;
use crate::runtime::heap::Buffer;

#[derive(Clone)]
pub enum Val {
    Scalar(Value),
    /// Or an accumulator.
    Array(Place),
}

/// Where an array's elements are. With no axes, it's the place of one element.
#[derive(Clone)]
pub struct Place {
    pub prim: Prim,
    /// The buffer that holds them.
    pub owner: Value,
    pub data: Value,
    pub axes: Vec<Axis>,
}

#[derive(Clone, Copy)]
pub struct Axis {
    pub extent: Value,
    /// In bytes.
    pub stride: Value,
}

impl Val {
    pub fn scalar(&self) -> Value {
        match self {
            Val::Scalar(value) => *value,
            Val::Array(_) => unreachable!("verified IR has a scalar here"),
        }
    }

    pub fn into_place(self) -> Place {
        match self {
            Val::Array(place) => place,
            Val::Scalar(_) => unreachable!("verified IR has an array here"),
        }
    }

    /// None for a scalar.
    pub fn extents(&self) -> Vec<Value> {
        match self {
            Val::Scalar(_) => Vec::new(),
            Val::Array(place) => place.extents(),
        }
    }

    pub fn values(&self) -> Vec<Value> {
        match self {
            Val::Scalar(value) => vec![*value],
            Val::Array(Place { owner, data, axes, .. }) => {
                let axes = axes.iter().flat_map(|axis| [axis.extent, axis.stride]);
                [*owner, *data].into_iter().chain(axes).collect()
            }
        }
    }

    pub fn frame_words(&self) -> usize {
        match self {
            Val::Scalar(_) => 1,
            Val::Array(place) => array::words(crate::ir::Type::new(place.prim, place.axes.len())),
        }
    }

    pub fn flatten(vals: &[Val]) -> Vec<Value> {
        vals.iter().flat_map(Val::values).collect()
    }

    /// Undoes `flatten`, for values of the same types as `models`.
    pub fn rebuild(models: &[Val], values: impl IntoIterator<Item = Value>) -> Vec<Val> {
        let mut values = values.into_iter();
        let rebuild = |model: &Val| match model {
            Val::Scalar(_) => Val::Scalar(values.next().expect("a value for each")),
            Val::Array(Place { prim, axes, .. }) => {
                Place::from_values(*prim, values.by_ref().take(2 + 2 * axes.len())).into()
            }
        };
        models.iter().map(rebuild).collect()
    }
}

impl From<Place> for Val {
    fn from(place: Place) -> Val {
        Val::Array(place)
    }
}

impl Place {
    pub fn from_values(prim: Prim, values: impl Iterator<Item = Value>) -> Place {
        let mut pairs = values.tuples();
        let (owner, data) = pairs.next().expect("an array has an owner and data");
        let axes = pairs.map(|(extent, stride)| Axis { extent, stride }).collect();
        Place { prim, owner, data, axes }
    }

    pub fn extents(&self) -> Vec<Value> {
        self.axes.iter().map(|axis| axis.extent).collect()
    }
}

impl Emitter<'_, '_> {
    /// The axes of a row-major array.
    pub fn dense_axes(&mut self, prim: Prim, extents: &[Value]) -> Vec<Axis> {
        let mut axes: Vec<Axis> = Vec::new();
        for &extent in extents.iter().rev() {
            let stride = match axes.last() {
                Some(inner) => self.mul(inner.extent, inner.stride),
                None => self.word(prim.bytes() as i64),
            };
            axes.push(Axis { extent, stride });
        }
        axes.reverse();
        axes
    }

    /// The same place, with the strides that it has if it's dense.
    pub fn known_dense(&mut self, place: Place) -> Place {
        match place.axes.last().is_some_and(|last| self.known(last.stride).is_some()) {
            true => place,
            false => Place { axes: self.dense_axes(place.prim, &place.extents()), ..place },
        }
    }

    /// The owner of memory that something else keeps alive.
    pub fn no_owner(&mut self) -> Value {
        self.word(Buffer::borrowed().address() as i64)
    }

    /// The same elements, for a user that may neither write them in place nor outlive them.
    pub fn lent(&mut self, place: Place) -> Place {
        Place { owner: self.no_owner(), ..place }
    }

    /// The part at these leading indices.
    pub fn part(&mut self, array: &Place, indices: &[Value]) -> Place {
        let data = indices.iter().zip(&array.axes).fold(array.data, |data, (&index, axis)| {
            let offset = self.mul(index, axis.stride);
            self.add(data, offset)
        });
        Place { data, axes: array.axes[indices.len()..].to_vec(), ..*array }
    }

    pub fn view(&mut self, array: &Place, view: &View) -> Place {
        let origin = self.scalars(&view.origin);
        let start = self.part(array, &origin);
        let axes = view.axes.iter().map(|axis| {
            let none = self.word(0);
            let stride = axis.steps.iter().fold(none, |stride, &(along, step)| {
                let step = self.scalar(step);
                let bytes = self.mul(step, array.axes[usize::from(along)].stride);
                self.add(stride, bytes)
            });
            Axis { extent: self.scalar(axis.extent), stride }
        });
        Place { axes: axes.collect(), ..start }
    }

    /// The element at a place, or else the array that it is.
    pub fn read(&mut self, place: Place) -> Val {
        match place.axes.is_empty() {
            true => Val::Scalar(self.ins().load(machine_type(place.prim), MEMORY, place.data, 0)),
            false => place.into(),
        }
    }

    pub fn write(&mut self, place: Place, val: Val) {
        match val {
            Val::Scalar(value) => _ = self.ins().store(MEMORY, value, place.data, 0),
            array => _ = self.call_on(array::copy as _, &[place.into(), array]),
        }
    }

    /// Adds to what's at a place.
    pub fn accumulate(&mut self, place: Place, val: Val) {
        let Val::Scalar(value) = val else {
            self.call_on(array::accumulate as _, &[place.into(), val]);
            return;
        };
        let old = self.read(place.clone()).scalar();
        let sum = self.binary(array::addition(place.prim), place.prim, old, value);
        self.write(place, Val::Scalar(sum));
    }
}
