//! `pack` and `unpack`. A box's buffer holds the owners of the arrays in it, for the heap to release,
//! and then a frame of its values. It travels as an array whose one extent counts those values.

use super::descriptor::{Descriptor, Dimension, NO_OWNER, Operand};
use super::frame::frame_words;
use super::planner::Planner;
use crate::ir::{Atom, Type};
use crate::machine::{Op, Routine, Value};
use crate::runtime::heap::HEADER_BYTES;

impl Planner<'_, '_> {
    pub fn pack_box(&mut self, values: &[Atom]) -> Descriptor {
        let length = Dimension { extent: Value::word(values.len() as i64), stride: Value::word(0) };
        let packed = |owner, data| Descriptor::new(Type::Box.prim(), owner, data, vec![length]);
        if values.is_empty() {
            return packed(NO_OWNER, Value::word(0));
        }
        let values = self.take_all(values);
        let owners = values.iter().filter_map(|value| match value {
            Operand::Array(array) => Some(Operand::Scalar(array.owner)),
            Operand::Scalar(_) => None,
        });
        let owners: Vec<Operand> = owners.collect();
        let sizes = [owners.len() + frame_words(&values), owners.len()];
        let owner = self.attempt(Routine::NEW_BOX, &sizes.map(|it| Value::word(it as i64)));
        let start = self.with(Op::Add, owner, HEADER_BYTES as i64);
        let first = self.write_frame(start, 0, &owners);
        self.write_frame(start, first, &values);
        self.remark_on_nearest(|remark| remark.allocates = true);
        packed(owner, self.with(Op::Add, start, 8 * first as i64))
    }

    pub fn unpack_box(&mut self, packed: Atom, types: &[Type]) -> Vec<Operand> {
        let frame = self.array(packed).data;
        let values = self.read_frame(frame, types);
        values.iter().for_each(|value| self.retain(value));
        values
    }
}
