//! A group's reads, writes and accumulations: whole vectors where the elements are adjacent, and
//! otherwise one lane at a time.

use cranelift_codegen::ir::{InstBuilder, Value};

use super::forms::{Lanes, vector_of};
use super::group::Group;
use crate::codegen::emitter::MEMORY;
use crate::codegen::place::{Place, Val};
use crate::codegen::scalar::machine_type;
use crate::ir::Prim;
use crate::runtime::array::addition;

/// Where each lane's element is.
enum Access {
    One(Place),
    /// The first lane's, which the others follow.
    Adjacent(Value),
    Scattered(Vec<Place>),
}

impl Group<'_, '_, '_> {
    pub fn load(&mut self, array: &Place, indices: &[Lanes]) -> Lanes {
        match self.access(array, indices) {
            Access::One(place) => Lanes::Uniform(self.e.read(place).scalar()),
            Access::Adjacent(first) => self.load_adjacent(array, first),
            Access::Scattered(places) => {
                Lanes::Apart(places.into_iter().map(|place| self.e.read(place).scalar()).collect())
            }
        }
    }

    /// The array is one that's being built, so it's dense.
    pub fn store(&mut self, array: &Place, index: Value, lanes: &Lanes) {
        let first = self.e.part(array, &[index]).data;
        let lanes = match lanes {
            Lanes::Apart(_) => lanes.clone(),
            _ => self.natural(lanes, array.prim),
        };
        self.store_adjacent(array.prim, first, &lanes);
    }

    pub fn accumulate(&mut self, accumulator: &Place, indices: &[Lanes], lanes: &Lanes) {
        let (prim, op) = (accumulator.prim, addition(accumulator.prim));
        match self.access(accumulator, indices) {
            Access::One(place) => {
                let lanes = self.natural(lanes, prim);
                let total = self.total(op, prim, &lanes);
                self.e.accumulate(place, Val::Scalar(total));
            }
            Access::Adjacent(first) => {
                let (old, new) =
                    (self.load_adjacent(accumulator, first), self.natural(lanes, prim));
                let sums = self.combine(op, prim, &old, &new);
                self.store_adjacent(prim, first, &sums);
            }
            Access::Scattered(places) => {
                for (place, value) in places.into_iter().zip(self.apart(lanes, prim)) {
                    self.e.accumulate(place, Val::Scalar(value));
                }
            }
        }
    }

    fn access(&mut self, array: &Place, indices: &[Lanes]) -> Access {
        let varying: Vec<usize> =
            (0..indices.len()).filter(|&axis| indices[axis].uniform().is_none()).collect();
        let firsts: Vec<Value> = indices.iter().map(|index| index.values()[0]).collect();
        match varying[..] {
            [] => Access::One(self.e.part(array, &firsts)),
            [axis]
                if matches!(indices[axis], Lanes::Linear(_)) && self.assume_unit(array, axis) =>
            {
                let mut array = array.clone();
                array.axes[axis].stride = self.e.word(array.prim.bytes() as i64);
                Access::Adjacent(self.e.part(&array, &firsts).data)
            }
            _ => {
                let columns: Vec<Vec<Value>> =
                    indices.iter().map(|index| self.apart(index, Prim::I64)).collect();
                let place = |lane: usize| {
                    self.e
                        .part(array, &columns.iter().map(|column| column[lane]).collect::<Vec<_>>())
                };
                Access::Scattered((0..self.count).map(place).collect())
            }
        }
    }

    /// A last axis of unknown stride is taken to be dense, which is tested before the loop.
    fn assume_unit(&mut self, array: &Place, axis: usize) -> bool {
        let (stride, unit) = (array.axes[axis].stride, array.prim.bytes() as i64);
        match self.e.known(stride) {
            Some(stride) => stride == unit,
            None => {
                axis + 1 == array.axes.len()
                    && *self.unit_strides.entry(stride).or_insert(unit) == unit
            }
        }
    }

    /// Gives the natural form.
    fn load_adjacent(&mut self, array: &Place, first: Value) -> Lanes {
        let (lane, packs) = (machine_type(array.prim), self.packing.packs(array.prim));
        let ty = if packs { vector_of(lane) } else { lane };
        let offsets = (0..self.count * array.prim.bytes()).step_by(ty.bytes() as usize);
        let values = offsets.map(|at| self.e.ins().load(ty, MEMORY, first, at as i32)).collect();
        if packs { Lanes::Packed(self.flip(array.prim, values)) } else { Lanes::Apart(values) }
    }

    fn store_adjacent(&mut self, prim: Prim, first: Value, lanes: &Lanes) {
        let values = match lanes {
            Lanes::Packed(vectors) => self.flip(prim, vectors.clone()),
            _ => lanes.values().to_vec(),
        };
        for (at, value) in values.into_iter().enumerate() {
            let offset = at as i32 * self.e.type_of(value).bytes() as i32;
            self.e.ins().store(MEMORY, value, first, offset);
        }
    }

    /// True is one in memory, and minus one in a mask.
    fn flip(&mut self, prim: Prim, vectors: Vec<Value>) -> Vec<Value> {
        match prim {
            Prim::Bool => self.each(vectors, |group, vector| group.e.ins().ineg(vector)),
            _ => vectors,
        }
    }
}
