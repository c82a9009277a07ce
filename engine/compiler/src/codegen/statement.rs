//! Sends each operation to the code that translates it.

use super::emitter::Emitter;
use super::place::Val;
use crate::ir::{Atom, FailureKind, LoopForm, MessagePart, Op, Stmt};
use crate::runtime;

impl Emitter<'_, '_> {
    /// The statement's results. Each that's a root brings a reference.
    pub fn statement(&mut self, stmt: &Stmt) -> Vec<Val> {
        let results = &stmt.results[..];
        let one = match &stmt.op {
            Op::Copy(a) | Op::Opaque(a) | Op::Close(a) => self.val(*a),
            Op::Unary(..)
            | Op::Binary(..)
            | Op::Fma(..)
            | Op::Convert(..)
            | Op::Bitcast(..)
            | Op::Select(..) => {
                let operands = self.scalars(&operands(&stmt.op));
                Val::Scalar(self.arithmetic(&stmt.op, &operands))
            }
            Op::Assert { kind, condition, message } => {
                return self.assert(*kind, *condition, message);
            }

            Op::Extent { array, axis } => {
                Val::Scalar(self.place(*array).axes[usize::from(*axis)].extent)
            }
            Op::Index { array, indices } => {
                let (array, indices) = (self.place(*array), self.scalars(indices));
                let part = self.part(&array, &indices);
                self.read(part)
            }
            Op::View { array, view } => {
                let array = self.place(*array);
                self.view(&array, view).into()
            }
            Op::Flatten(array) => self.flatten(*array).into(),
            Op::Constant(array) => self.constant_array(array).into(),
            Op::Literal(items) => self.literal(results[0], items).into(),
            Op::Concat(arrays) => self.concat(results[0], arrays).into(),
            Op::Update { array, indices, value } => {
                let indices = self.scalars(indices);
                self.update(results[0], *array, *value, |e, array| e.part(array, &indices)).into()
            }
            Op::UpdateView { array, view, value } => {
                self.update(results[0], *array, *value, |e, array| e.view(array, view)).into()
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
                return self.branch(*condition, then, otherwise);
            }
            Op::Loop { start, form: LoopForm::For(count), body } => {
                return self.for_loop(start, *count, body);
            }
            Op::Loop { start, form: LoopForm::While(condition), body } => {
                return self.while_loop(start, condition, body);
            }
            Op::Call { function, args } => return self.call_function(results, *function, args),

            Op::Open(array) => self.take_unique(*array).into(),
            Op::Accumulate { accumulator, indices, value } => {
                let (accumulator, indices) = (self.place(*accumulator), self.scalars(indices));
                let (part, value) = (self.part(&accumulator, &indices), self.val(*value));
                self.accumulate(part, value);
                return Vec::new();
            }

            Op::Pack(values) => self.pack_box(values).into(),
            Op::Unpack { packed, types } => return self.unpack_box(*packed, types),
            Op::Probe { key, values } => return self.probe(*key, values),

            Op::Jvp { .. } | Op::Vjp { .. } | Op::Custom { .. } | Op::Stripmine { .. } => {
                unreachable!("`compile` refuses derivatives")
            }
        };
        vec![one]
    }

    fn probe(&mut self, key: u32, values: &[Atom]) -> Vec<Val> {
        let number = self.word(self.unit.tables.probes.len() as i64);
        self.unit.tables.probes.push((key, values.iter().map(|value| value.ty()).collect()));
        let values = self.vals(values);
        let frame = self.spill(&values);
        let status = self.call(runtime::probe as _, &[self.context, number, frame]);
        self.succeed(status);
        Vec::new()
    }

    /// A proof has no value.
    fn assert(&mut self, kind: FailureKind, condition: Atom, message: &[MessagePart]) -> Vec<Val> {
        let condition = self.scalar(condition);
        self.require(condition, |e| {
            let values = message.iter().filter_map(|part| match part {
                MessagePart::Value(atom) => Some(e.val(*atom)),
                MessagePart::Text(_) => None,
            });
            let values: Vec<Val> = values.collect();
            let (frame, count) = (e.spill(&values), e.word(values.len() as i64));
            let number = e.word(e.unit.tables.messages.len() as i64);
            e.unit.tables.messages.push((kind, message.to_vec()));
            e.call(runtime::fail_check as _, &[e.context, number, frame, count]);
        });
        Vec::new()
    }
}

pub fn operands(op: &Op) -> Vec<Atom> {
    let mut operands = Vec::new();
    op.for_each_operand(|&atom| operands.push(atom));
    operands
}
