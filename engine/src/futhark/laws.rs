//! The [trials](Trial) of a fold's operator and start, for the folds where they aren't plainly right.

use analysis::Span;
use analysis::futhark::ty::Ty;
use compiler::ir::{Atom, BinaryOp, Body, Op, Prim, Scalar};

use super::closure::Source;
use super::context::{Lowerer, Result};
use super::value::Value;
use crate::request::{Mark, MarkKind, Shown, Trial};

/// The prelude's functions that take an operator, its neutral element and an array.
const FOLDS: [&str; 4] = ["reduce", "reduce_comm", "scan", "exscan"];
/// Elements of more numbers than this aren't tried.
const LARGEST_ELEMENT: i64 = 1024;
/// In units in the last place.
const NUDGE: f64 = 4.0;

#[derive(Default)]
pub struct Folds {
    /// Whether the one that was lowered last is plainly lawful.
    pub last_is_plain: bool,
    pub any_is_doubtful: bool,
    /// Present if trials are wanted.
    pub marks: Option<Vec<Mark>>,
}

/// Whether each part is combined by one associative instruction, from that one's neutral element.
pub fn is_plain(combine: &Body, start: &[Atom]) -> bool {
    use BinaryOp::{Add, And, Max, Min, Mul, Or, Xor};
    let is_plain = |(part, (result, neutral)): (usize, (&Atom, &Atom))| {
        let maker =
            combine.stmts.iter().find(|stmt| stmt.results.first().copied() == result.as_var())?;
        let Op::Binary(op @ (Add | And | Max | Min | Mul | Or | Xor), a, b) = maker.op else {
            return None;
        };
        let [left, right] = [part, start.len() + part].map(|it| Atom::from(combine.params[it]));
        let neutral =
            neutral.as_const().filter(|_| [(left, right), (right, left)].contains(&(a, b)))?;
        let samples =
            [f64::MIN, -1.0, 0.0, 1.0, f64::MAX].map(|it| Scalar::from_f64(neutral.prim(), it));
        samples.iter().all(|&it| op.apply(neutral, it) == it).then_some(())
    };
    combine.results.iter().zip(start).enumerate().all(|it| is_plain(it).is_some())
}

impl<'db> Lowerer<'db> {
    /// Follows a call of a function that the program names at `span`.
    pub fn after_fold(&mut self, source: &Source<'db>, span: Span, args: &[Value]) -> Result<()> {
        let name = source.code.def.name(self.db).as_str();
        let [op, start, array] = args else { return Ok(()) };
        if source.code.spans.is_some() || !FOLDS.contains(&name) || self.folds.last_is_plain {
            return Ok(());
        }
        self.folds.any_is_doubtful = true;
        // The operator's own folds are marked where the real one applies it.
        let Some(mut marks) = self.folds.marks.take() else { return Ok(()) };
        let length = self.as_array(array)?.0;
        let mut conditions = vec![self.ir.binary(BinaryOp::Lt, Atom::i64(0), length)];
        for shape in start.shapes() {
            let size = shape.into_iter().fold(Atom::i64(1), |size, it| self.ir.mul(size, it));
            conditions.push(self.ir.binary(BinaryOp::Lt, size, Atom::i64(LARGEST_ELEMENT + 1)));
        }
        let (condition, layout) = (self.ir.all(conditions), self.layout(start, &Ty::Error));
        let (then, _) = self.nested(Vec::new(), |this| {
            let (mut element, parts) =
                this.indexed(|this, row| this.trial(op, start, array, row))?;
            element.strip_probes();
            let shapes = vec![start.shapes(); this.as_record(&parts)?.len()].concat();
            let extent = Atom::i64((Trial::<Value>::PLACES * Trial::<Value>::NUDGES) as i64);
            let rows = this.ir.emit(Op::Build { extent, shapes, element });
            let kind = MarkKind::Fold { span, name: name.into(), element: layout };
            let mark = Mark { kind, frames: Vec::new(), depth: 0 };
            Shown::of([vec![length], rows].concat()).emit(mark, &mut marks, &mut this.ir);
            Ok(Value::Record([].into()))
        })?;
        self.ir.emit(Op::Branch { condition, then, otherwise: Body::default() });
        self.folds.marks = Some(marks);
        Ok(())
    }

    fn trial(&mut self, op: &Value, start: &Value, array: &Value, row: Atom) -> Result<Value> {
        let [places, nudges] = [Trial::<Value>::PLACES, Trial::<Value>::NUDGES].map(|it| it as i64);
        let (length, ir) = (self.as_array(array)?.0, &mut self.ir);
        let place = ir.binary(BinaryOp::Div, row, Atom::i64(nudges));
        let passed = ir.mul(place, Atom::i64(nudges));
        let nudge = ir.sub(row, passed);
        let [last, room] = [1, 3].map(|it| ir.sub(length, Atom::i64(it)));
        let room = ir.binary(BinaryOp::Max, room, Atom::i64(0));
        let first = ir.mul(place, room);
        let first = ir.binary(BinaryOp::Div, first, Atom::i64(places - 1));
        let mut element = |offset: i64| {
            let index = self.ir.add(first, Atom::i64(offset));
            let index = self.ir.binary(BinaryOp::Min, index, last);
            let element = self.element(array, index)?;
            Ok::<_, crate::Error>(self.nudged(&element, nudge, offset + 1))
        };
        let [a, b, c] = [element(0)?, element(1)?, element(2)?];
        let mut combine =
            |left: &Value, right: &Value| self.apply(op, &[left.clone(), right.clone()]);
        let pairs = [combine(&a, &b)?, combine(&b, &c)?];
        let groupings = [combine(&pairs[0], &c)?, combine(&a, &pairs[1])?];
        let with_start = [combine(start, &a)?, combine(&c, start)?];
        Ok(Value::tuple(
            Trial { start: start.clone(), elements: [a, b, c], pairs, groupings, with_start }
                .into_parts(),
        ))
    }

    /// Each way but the first moves one of the three elements up and the others down, and each of
    /// their floats by its own amount.
    fn nudged(&mut self, element: &Value, way: Atom, own_way: i64) -> Value {
        let [is_first, is_own] =
            [0, own_way].map(|it| self.ir.binary(BinaryOp::Eq, way, Atom::i64(it)));
        let mut amounts = [1.0, -2.0, 3.0].into_iter().cycle();
        let mut shapes = element.shapes().into_iter();
        element.map_leaves(&mut |leaf| {
            let (prim, shape) = (leaf.ty().prim(), shapes.next().unwrap_or_default());
            let epsilon = match prim {
                Prim::F16 => 2f64.powi(-10),
                Prim::F32 => f32::EPSILON.into(),
                Prim::F64 => f64::EPSILON,
                _ => return leaf,
            };
            let step = amounts.next().unwrap_or_default() * NUDGE * epsilon;
            let [same, up, down] = [1.0, 1.0 + step, 1.0 - step].map(|it| Atom::number(prim, it));
            let factor = self.ir.select(is_own, up, down);
            let factor = self.ir.select(is_first, same, factor);
            self.ir.tabulate(&shape, &mut |ir, indices| {
                let number = ir.index(leaf, indices);
                ir.mul(number, factor)
            })
        })
    }
}
