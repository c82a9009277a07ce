//! `pack` and `unpack`. A box's buffer holds the owners of the arrays in it, for the heap to release,
//! and then a frame of its values. It travels as an array whose one extent counts those values.

use cranelift_codegen::ir::InstBuilder;

use super::emitter::Emitter;
use super::place::{Axis, Place, Val};
use crate::ir::{Atom, Type};
use crate::runtime::heap::{self, HEADER_BYTES};

impl Emitter<'_, '_> {
    pub fn pack_box(&mut self, values: &[Atom]) -> Place {
        let axes = vec![Axis { extent: self.word(values.len() as i64), stride: self.word(0) }];
        let prim = Type::Box.prim();
        if values.is_empty() {
            return Place { prim, owner: self.no_owner(), data: self.word(0), axes };
        }
        let values = self.take_all(values);
        let owners = values.iter().filter_map(|val| match val {
            Val::Array(place) => Some(Val::Scalar(place.owner)),
            Val::Scalar(_) => None,
        });
        let owners: Vec<Val> = owners.collect();
        let words = owners.len() + values.iter().map(Val::frame_words).sum::<usize>();
        let sizes = [words, owners.len()].map(|count| self.word(count as i64));
        let owner = self.call(heap::new_box as _, &[self.context, sizes[0], sizes[1]]);
        self.succeed(owner);
        let start = self.ins().iadd_imm_s(owner, HEADER_BYTES as i64);
        self.write_frame(start, &owners);
        let data = self.ins().iadd_imm_s(start, 8 * owners.len() as i64);
        self.write_frame(data, &values);
        Place { prim, owner, data, axes }
    }

    pub fn unpack_box(&mut self, packed: Atom, types: &[Type]) -> Vec<Val> {
        let frame = self.place(packed).data;
        let values = self.read_frame(frame, types.iter().copied());
        values.iter().for_each(|value| self.retain(value));
        values
    }
}
