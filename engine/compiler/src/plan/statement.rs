//! Sends each operation to the code that plans it.

use super::descriptor::Operand;
use super::planner::Planner;
use crate::ir::{Atom, MessagePart, Op, Stmt};
use crate::machine::{Routine, Value};

impl Planner<'_, '_> {
    /// The statement's results. Each that's a root brings a reference.
    pub fn statement(&mut self, stmt: &Stmt) -> Vec<Operand> {
        let results = &stmt.results[..];
        let one = match &stmt.op {
            Op::Copy(a) | Op::Opaque(a) | Op::Close(a) => self.operand(*a),
            Op::Unary(..)
            | Op::Binary(..)
            | Op::Fma(..)
            | Op::Convert(..)
            | Op::Bitcast(..)
            | Op::Select(..) => {
                let operands = self.scalars(&stmt.op.operands());
                Operand::Scalar(self.arithmetic(&stmt.op, &operands))
            }
            Op::Assert { condition, message, .. } => return self.assert(*condition, message),

            Op::Extent { array, axis } => {
                Operand::Scalar(self.array(*array).dimensions[usize::from(*axis)].extent)
            }
            Op::Index { array, indices } => {
                let (array, indices) = (self.array(*array), self.scalars(indices));
                let part = self.part(&array, &indices);
                self.read(part)
            }
            Op::View { array, view } => {
                let array = self.array(*array);
                self.view(&array, view).into()
            }
            Op::Flatten(array) => self.flatten(*array).into(),
            Op::Constant(array) => self.constant_array(array).into(),
            Op::Literal(items) => self.literal(results[0], items).into(),
            Op::Concat(arrays) => self.concat(results[0], arrays).into(),
            Op::Update { array, indices, value } => {
                let indices = self.scalars(indices);
                self.update(results[0], *array, *value, |p, array| p.part(array, &indices)).into()
            }
            Op::UpdateView { array, view, value } => {
                self.update(results[0], *array, *value, |p, array| p.view(array, view)).into()
            }
            Op::Contract { left, right } => self.contract(results[0], *left, *right).into(),

            Op::Build { extent, shapes, element } => {
                return self.build(results, *extent, shapes, element);
            }
            Op::Reduce { .. } | Op::Scan { .. } => return self.fold(stmt),
            Op::Scatter { targets, extent, element, combine } => {
                return self.scatter(targets, *extent, element, combine.as_ref());
            }

            Op::Branch { condition, then, otherwise } => {
                return (self.update_or_discard(*condition, then, otherwise))
                    .unwrap_or_else(|| self.branch(*condition, then, otherwise));
            }
            Op::Loop { start, form, body } => {
                return self.sequential_loop(results, start, form, body);
            }
            Op::Call { function, args } => return self.call_function(results, *function, args),

            Op::Open(array) => self.take_unique(*array).into(),
            Op::Accumulate { accumulator, indices, value } => {
                let (accumulator, indices) = (self.array(*accumulator), self.scalars(indices));
                let (part, value) = (self.part(&accumulator, &indices), self.operand(*value));
                self.accumulate(part, value);
                return Vec::new();
            }

            Op::Pack(values) => self.pack_box(values).into(),
            Op::Unpack { packed, types } => return self.unpack_box(*packed, types),
            Op::Probe { values, .. } => {
                let values = self.operands(values);
                let args = [self.site_number(), self.spill(&values)];
                self.attempt(Routine::PROBE, &args);
                return Vec::new();
            }

            Op::Jvp { .. } | Op::Vjp { .. } | Op::Custom { .. } | Op::Stripmine { .. } => {
                unreachable!("`compile` refuses derivatives")
            }
        };
        vec![one]
    }

    /// A proof has no value.
    fn assert(&mut self, condition: Atom, message: &[MessagePart]) -> Vec<Operand> {
        let condition = self.scalar(condition);
        self.require(condition, |p| {
            let values = message.iter().filter_map(|part| match part {
                MessagePart::Value(atom) => Some(p.operand(*atom)),
                MessagePart::Text(_) => None,
            });
            let values: Vec<Operand> = values.collect();
            let args = [p.site_number(), p.spill(&values), Value::word(values.len() as i64)];
            p.run(Routine::FAIL_CHECK, &args);
        });
        Vec::new()
    }
}
