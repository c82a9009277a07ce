//! Making and rearranging arrays.

use analysis::futhark::hir::RangeKind;
use compiler::ir::{
    self, Array, Atom, Axis, BinaryOp, Body, Failure, FailureKind, Op, Prim, UnaryOp, View,
};
use itertools::Itertools;

use super::context::{Lowerer, Result};
use super::types::Type;
use super::value::{Value, map_fields, try_map_fields};

impl Lowerer<'_> {
    /// An array of one or more items.
    pub fn array_of(&mut self, items: &[Value]) -> Result<Value> {
        let first = &items[0];
        self.require_data(first)?;
        self.check_rank(first.rank() + 1)?;
        let message = "an element of shape {found} can't stand beside one of shape {wanted}";
        let others = items.iter().filter(|item| item.lengths() != first.lengths());
        let proofs = others
            .filter_map(|item| self.require_shape(FailureKind::SizeMismatch, item, first, message))
            .collect_vec();
        let rows = items.iter().map(Value::leaves).collect_vec();
        let mut columns = (0..rows[0].len()).map(|leaf| {
            let column = rows.iter().map(|row| row[leaf]).collect_vec();
            match self.known_elements(&column).filter(|_| proofs.is_empty()) {
                Some(array) => self.constant_array(array),
                None => self.ir.value_after(Op::Literal(column), &proofs),
            }
        });
        Ok(Value::array(Atom::i64(items.len() as i64), first.with_leaves(&mut columns)))
    }

    fn known_elements(&self, items: &[Atom]) -> Option<Array> {
        let known = |item: &Atom| match item {
            Atom::Const(scalar) => Some(ir::Value::Scalar(*scalar)),
            Atom::Var(_) => self.literals.get(item).cloned().map(ir::Value::Array),
        };
        let items: Vec<ir::Value> = items.iter().map(known).collect::<Option<_>>()?;
        let shape = [&[items.len()], items[0].shape()].concat();
        Some(Array::from_scalars(
            items[0].ty().prim(),
            shape,
            items.iter().flat_map(ir::Value::scalars),
        ))
    }

    pub fn constant_array(&mut self, array: Array) -> Atom {
        let atom = self.ir.value(Op::Constant(array.clone()));
        self.literals.insert(atom, array);
        atom
    }

    pub fn range(
        &mut self,
        start: Atom,
        second: Option<Atom>,
        end: Atom,
        kind: RangeKind,
    ) -> Value {
        let [from, to] = [start, end].map(|it| self.ir.convert(Prim::I64, it));
        let (step, is_down) = match second {
            Some(second) => {
                let next = self.ir.convert(Prim::I64, second);
                (self.ir.sub(next, from), self.ir.binary(BinaryOp::Lt, second, start))
            }
            None if kind == RangeKind::DownTo => (Atom::i64(-1), Atom::bool(true)),
            None => (Atom::i64(1), Atom::bool(false)),
        };
        let (count, fits) = self.range_count([from, to], step, is_down, kind);
        let ir = &mut self.ir;
        let (low, high) = (ir.select(is_down, end, start), ir.select(is_down, start, end));
        let heads_for_end = match kind {
            RangeKind::Inclusive => Atom::bool(true),
            RangeKind::UpTo => ir.unary(UnaryOp::Not, is_down),
            RangeKind::DownTo => is_down,
        };
        let mut conditions = vec![heads_for_end, ir.binary(BinaryOp::Ne, step, Atom::i64(0)), fits];
        if low != Atom::i64(0) || high != count {
            conditions.push(self.ir.binary(BinaryOp::Le, low, high));
        }
        conditions.retain(|&condition| condition != Atom::bool(true));
        let is_valid = self.ir.all(conditions);
        let second_text = if second.is_some() { "..{}" } else { "" };
        let range = Failure::detail(&format!("{{}}{second_text}{}{{}}", kind.symbol()));
        let message = format!("the range {range} is invalid");
        let proof = self.require(
            FailureKind::BadRange,
            is_valid,
            &message,
            &[&[start], second.as_slice(), &[end]].concat(),
        );
        let length = self.guard_length(count, proof.as_slice());
        let elements = self.ir.build(length, vec![Vec::new()], |ir, index| {
            let offset = ir.mul(index, step);
            let element = ir.add(from, offset);
            vec![ir.convert(start.ty().prim(), element)]
        });
        Value::array(length, Value::Leaf(elements[0]))
    }

    /// The length of a range that heads for its end, and whether that fits an `i64`.
    fn range_count(
        &mut self,
        [from, to]: [Atom; 2],
        step: Atom,
        is_down: Atom,
        kind: RangeKind,
    ) -> (Atom, Atom) {
        let ir = &mut self.ir;
        let (low, high) = (ir.select(is_down, to, from), ir.select(is_down, from, to));
        let backwards = ir.unary(UnaryOp::Neg, step);
        let stride = ir.select(is_down, backwards, step);
        if stride == Atom::i64(1) {
            let distance = if low == Atom::i64(0) { high } else { ir.sub(high, low) };
            if kind != RangeKind::Inclusive {
                return (distance, self.is_length(distance));
            }
            let count = ir.add(distance, Atom::i64(1));
            return (count, ir.binary(BinaryOp::Lt, Atom::i64(0), count));
        }
        // Leaving the end out is stopping one short of it.
        let (is_empty, last) = match kind {
            RangeKind::Inclusive => (Atom::bool(false), high),
            _ => (ir.binary(BinaryOp::Eq, low, high), ir.sub(high, Atom::i64(1))),
        };
        let (steps, fits) = ir.steps_between(low, last, stride);
        let count = ir.add(steps, Atom::i64(1));
        (ir.select(is_empty, Atom::i64(0), count), ir.select(is_empty, Atom::bool(true), fits))
    }

    /// A body that takes an index.
    pub fn indexed(
        &mut self,
        lower: impl FnOnce(&mut Self, Atom) -> Result<Value>,
    ) -> Result<(Body, Value)> {
        let index = self.ir.fresh(ir::Type::I64);
        self.nested(vec![index], |this| lower(this, index.into()))
    }

    /// The array of `function` at each index. Its elements' shape must be known without running it:
    /// from lengths that don't depend on the index, or else from their type.
    pub fn build(&mut self, extent: Atom, function: &Value, ty: &Type) -> Result<Value> {
        let is_outside = self.existing();
        let (element, item) =
            self.indexed(|this, index| this.apply(function, &[Value::Leaf(index)]))?;
        self.check_rank(item.rank() + 1)?;
        let mut lengths = item.lengths();
        let mut sizes = ty.extents().into_iter();
        for length in &mut lengths {
            let size = sizes.next();
            if !is_outside(*length) {
                *length = match size.map(|size| self.force(&size)).transpose()?.flatten() {
                    Some(size) => self.at_least_zero(size),
                    None => self.in_first_element(extent, &element, *length)?,
                };
            }
        }
        let (given, item) = (&item, item.with_lengths(&mut lengths.into_iter()));
        let element = self.giving_like(element, given, &item)?;
        let leaves = self.ir.emit(Op::Build { extent, shapes: item.shapes(), element });
        Ok(Value::array(extent, item.with_leaves(&mut leaves.into_iter())))
    }

    /// What `length` is when `element` first runs, for a size that only the function itself knows.
    fn in_first_element(&mut self, extent: Atom, element: &Body, length: Atom) -> Result<Atom> {
        let mut measuring = Body { results: vec![length], ..element.clone() };
        measuring.strip_probes();
        let has_elements = self.ir.binary(BinaryOp::Lt, Atom::i64(0), extent);
        let length = self.branch(
            has_elements,
            |this| Ok(Value::Leaf(this.ir.inline(&measuring, &[Atom::i64(0)])[0])),
            |_| Ok(Value::Leaf(Atom::i64(0))),
        )?;
        self.as_scalar(&length)
    }

    pub fn zip(&mut self, columns: &Value) -> Result<Value> {
        let columns = self.as_record(columns)?;
        let length = self.as_array(&columns[0].1)?.0;
        let fields = try_map_fields(columns, |column| {
            let like = Value::array(length, self.as_array(column)?.1.clone());
            let column = self.shaped_like(column, &like);
            self.as_array(&column).map(|it| it.1.clone())
        })?;
        Ok(Value::array(length, Value::Record(fields)))
    }

    pub fn unzip(&mut self, rows: &Value) -> Result<Value> {
        let (length, elements) = self.as_array(rows)?;
        Ok(Value::Record(map_fields(self.as_record(elements)?, |it| {
            Value::array(length, it.clone())
        })))
    }

    pub fn concat(&mut self, front: &Value, back: &Value) -> Result<Value> {
        let ((n, first), (m, second)) = (self.as_array(front)?, self.as_array(back)?);
        let message = "elements of shape {found} can't follow those of shape {wanted}";
        let (length, fits) = self.ir.add_lengths(n, m);
        let counted = self.require(
            FailureKind::OutOfMemory,
            fits,
            "an array can't have {} + {} elements",
            &[n, m],
        );
        let length = self.guard_length(length, counted.as_slice());
        let proofs = self
            .require_shape(FailureKind::SizeMismatch, second, first, message)
            .into_iter()
            .chain(counted);
        let (pairs, proofs) =
            (first.leaves().into_iter().zip(second.leaves()), proofs.collect_vec());
        let mut joined = pairs.map(|(a, b)| self.ir.value_after(Op::Concat(vec![a, b]), &proofs));
        Ok(Value::array(length, first.with_leaves(&mut joined)))
    }

    pub fn transpose(&mut self, matrix: &Value) -> Result<Value> {
        let (rows, row) = self.as_array(matrix)?;
        let (columns, elements) = self.as_array(row)?;
        let leading = [Axis::along(1, columns), Axis::along(0, rows)];
        Ok(Value::array(columns, Value::array(rows, self.view(elements, 2, leading, &[]))))
    }

    pub fn flatten(&mut self, matrix: &Value) -> Result<Value> {
        let (rows, row) = self.as_array(matrix)?;
        let (columns, elements) = self.as_array(row)?;
        let (length, fits) = self.ir.multiply_lengths(rows, columns);
        let proof = self.require(
            FailureKind::OutOfMemory,
            fits,
            "an array can't have {} * {} elements",
            &[rows, columns],
        );
        let length = self.guard_length(length, proof.as_slice());
        let mut merged = |leaf| self.ir.value_after(Op::Flatten(leaf), proof.as_slice());
        Ok(Value::array(length, elements.map_leaves(&mut merged)))
    }

    pub fn unflatten(&mut self, rows: Atom, columns: Atom, array: &Value) -> Result<Value> {
        self.check_rank(array.rank() + 1)?;
        let (length, elements) = self.as_array(array)?;
        let (product, fits) = self.ir.multiply_lengths(rows, columns);
        let conditions = [
            self.is_length(rows),
            self.is_length(columns),
            self.equal_lengths(product, length),
            fits,
        ];
        let is_valid = self.ir.all(conditions);
        let message = "an array of {} elements can't be cut into {} rows of {}";
        let proof =
            self.require(FailureKind::BadReshape, is_valid, message, &[length, rows, columns]);
        let [rows, columns] = [rows, columns].map(|it| self.guard_length(it, proof.as_slice()));
        let leading = [Axis { extent: rows, steps: vec![(0, columns)] }, Axis::along(0, columns)];
        Ok(Value::array(
            rows,
            Value::array(columns, self.view(elements, 1, leading, proof.as_slice())),
        ))
    }

    /// Replaces the first `depth` axes of each leaf by two others.
    fn view(
        &mut self,
        elements: &Value,
        depth: usize,
        leading: [Axis; 2],
        proofs: &[ir::Var],
    ) -> Value {
        let leaves = elements.leaves().into_iter().zip(elements.shapes());
        elements.with_leaves(&mut leaves.map(|(array, further)| {
            let whole =
                further.iter().zip(depth..).map(|(&extent, axis)| Axis::along(axis, extent));
            let view = View::from_start(
                depth + further.len(),
                leading.iter().cloned().chain(whole).collect(),
            );
            self.ir.value_after(Op::View { array, view }, proofs)
        }))
    }
}
