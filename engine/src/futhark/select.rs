//! Indexing, slicing and updating, with their bounds checks.

use analysis::futhark::hir::Name;
use compiler::ir::{Atom, Axis, BinaryOp, Failure, FailureKind, Op, Prim, UnaryOp, Var, View};
use itertools::Itertools;

use super::context::{Lowerer, Result};
use super::value::Value;

#[derive(Clone)]
pub enum Step {
    Field(Name),
    Index(Vec<Subscript>),
}

#[derive(Clone, Copy)]
pub enum Subscript {
    At(Atom),
    Slice { start: Option<Atom>, end: Option<Atom>, stride: Option<Atom> },
}

/// What is taken along one axis: the element at `start`, or a run of them from there.
#[derive(Clone, Copy)]
struct Pick {
    start: Atom,
    run: Option<Run>,
}

#[derive(Clone, Copy)]
struct Run {
    count: Atom,
    stride: Atom,
}

/// A part of each leaf, by its leading axes, and the checks that it's in bounds.
#[derive(Clone, Default)]
struct Place {
    picks: Vec<Pick>,
    proofs: Vec<Var>,
}

impl Place {
    /// The indices, unless there is a slice among them.
    fn indices(&self) -> Option<Vec<Atom>> {
        self.picks.iter().map(|pick| pick.run.is_none().then_some(pick.start)).collect()
    }

    /// Wraps what is under the picked axes in an array for each slice.
    fn wrap(&self, inner: Value) -> Value {
        let runs = self.picks.iter().rev().filter_map(|pick| pick.run);
        runs.fold(inner, |elements, run| Value::array(run.count, elements))
    }

    /// The view of a leaf whose further axes have these extents.
    fn view(&self, further: &[Atom]) -> View {
        let picked = self.picks.iter().enumerate().filter_map(|(axis, pick)| {
            pick.run.map(|run| Axis { extent: run.count, steps: vec![(axis as u8, run.stride)] })
        });
        let whole =
            further.iter().zip(self.picks.len()..).map(|(&extent, axis)| Axis::along(axis, extent));
        let origin =
            self.picks.iter().map(|pick| pick.start).chain(further.iter().map(|_| Atom::i64(0)));
        View { origin: origin.collect(), axes: picked.chain(whole).collect() }
    }
}

impl Lowerer<'_> {
    /// An unchecked read.
    pub fn element(&mut self, array: &Value, index: Atom) -> Result<Value> {
        let (_, elements) = self.as_array(array)?;
        Ok(elements.map_leaves(&mut |leaf| self.ir.index(leaf, &[index])))
    }

    pub fn select(&mut self, array: &Value, subscripts: &[Subscript]) -> Result<Value> {
        let mut place = Place::default();
        let inner = self.descend(array, subscripts, &mut place)?;
        Ok(self.read(inner, &place))
    }

    pub fn follow(&mut self, value: &Value, steps: &[Step]) -> Result<Value> {
        steps.iter().try_fold(value.clone(), |value, step| match step {
            Step::Field(name) => self.field(&value, name),
            Step::Index(subscripts) => self.select(&value, subscripts),
        })
    }

    pub fn update(&mut self, target: &Value, steps: &[Step], new: &Value) -> Result<Value> {
        self.update_under(target, Place::default(), steps, new)
    }

    /// Each field has arrays of its own, so the indices along a path add up to one place, and only
    /// the leaves at its end are written.
    fn update_under(
        &mut self,
        target: &Value,
        mut place: Place,
        steps: &[Step],
        new: &Value,
    ) -> Result<Value> {
        match steps {
            [] => Ok(self.write(target, place, new)),
            [_, ..] if place.indices().is_none() => {
                let slice = self.read(target, &place);
                let slice = self.update(&slice, steps, new)?;
                Ok(self.write(target, place, &slice))
            }
            [Step::Field(name), rest @ ..] => {
                let field = self.update_under(&self.field(target, name)?, place, rest, new)?;
                self.with_field(target, name, field)
            }
            [Step::Index(subscripts), rest @ ..] => {
                let inner = self.descend(target, subscripts, &mut place)?;
                let inner = self.update_under(inner, place, rest, new)?;
                Ok(target.with_leaves(&mut inner.leaves().into_iter()))
            }
        }
    }

    fn read(&mut self, inner: &Value, place: &Place) -> Value {
        let indices = place.indices();
        let leaves = inner.leaves().into_iter().zip(inner.shapes()).map(|(array, further)| {
            let op = match indices.clone() {
                Some(indices) if indices.is_empty() => Op::Copy(array),
                Some(indices) => Op::Index { array, indices },
                None => Op::View { array, view: place.view(&further) },
            };
            self.ir.value_after(op, &place.proofs)
        });
        place.wrap(inner.with_leaves(&mut leaves.into_iter()))
    }

    fn write(&mut self, inner: &Value, mut place: Place, new: &Value) -> Value {
        if place.picks.is_empty() {
            return new.clone();
        }
        let message = "a value of shape {found} can't replace a part of shape {wanted}";
        place.proofs.extend(self.require_shape(
            FailureKind::SizeMismatch,
            new,
            &place.wrap(inner.clone()),
            message,
        ));
        let indices = place.indices();
        let parts = itertools::izip!(inner.leaves(), inner.shapes(), new.leaves());
        inner.with_leaves(&mut parts.map(|(array, further, value)| {
            let op = match indices.clone() {
                Some(indices) => Op::Update { array, indices, value },
                None => Op::UpdateView { array, view: place.view(&further), value },
            };
            self.ir.value_after(op, &place.proofs)
        }))
    }

    /// Adds the subscripts and their check to `place`, and gives what is under their axes.
    fn descend<'v>(
        &mut self,
        array: &'v Value,
        subscripts: &[Subscript],
        place: &mut Place,
    ) -> Result<&'v Value> {
        let (mut inner, mut shape, mut picks, mut valid) =
            (array, Vec::new(), Vec::new(), Vec::new());
        for &subscript in subscripts {
            let (length, elements) = self.as_array(inner)?;
            let (pick, is_valid) = self.pick(subscript, length);
            inner = elements;
            shape.push(length);
            picks.push(pick);
            valid.extend(Some(is_valid).filter(|&it| it != Atom::bool(true)));
        }
        let condition = self.ir.all(valid);
        let is_slice = picks.iter().any(|pick| pick.run.is_some());
        let kind = if is_slice { FailureKind::BadSlice } else { FailureKind::BadIndex };
        let (message, values) = complaint(subscripts, &shape);
        let proof = self.require(kind, condition, &message, &values);
        for run in picks.iter_mut().filter_map(|pick| pick.run.as_mut()) {
            if !shape.contains(&run.count) {
                run.count = self.guard_length(run.count, proof.as_slice());
            }
        }
        place.picks.extend(picks);
        place.proofs.extend(proof);
        Ok(inner)
    }

    /// What a subscript takes from an axis of this length, and whether that is valid.
    fn pick(&mut self, subscript: Subscript, length: Atom) -> (Pick, Atom) {
        let (start, end, stride) = match subscript {
            Subscript::At(index) => {
                let start = self.ir.convert(Prim::I64, index);
                return (Pick { start, run: None }, self.ir.in_bounds(start, length));
            }
            Subscript::Slice { start, end, stride } => (start, end, stride),
        };
        let [start, end, stride] =
            [start, end, stride].map(|it| it.map(|it| self.ir.convert(Prim::I64, it)));
        let stride = stride.unwrap_or(Atom::i64(1));
        let is_whole = start.is_none() && end.is_none() && [1, -1].map(Atom::i64).contains(&stride);
        let is_backward = self.ir.binary(BinaryOp::Lt, stride, Atom::i64(0));
        let start = start.unwrap_or_else(|| {
            let last = self.ir.sub(length, Atom::i64(1));
            self.ir.select(is_backward, last, Atom::i64(0))
        });
        let end = end.unwrap_or_else(|| self.ir.select(is_backward, Atom::i64(-1), length));
        let (count, is_valid) = match is_whole {
            true => (length, Atom::bool(true)),
            false => self.run(start, end, stride, length),
        };
        (Pick { start, run: Some(Run { count, stride }) }, is_valid)
    }

    /// How many elements a slice has. It's valid if it reads none, or only those that exist on
    /// its way to an end of at least -1.
    fn run(&mut self, start: Atom, end: Atom, stride: Atom, length: Atom) -> (Atom, Atom) {
        let ir = &mut self.ir;
        if stride == Atom::i64(1) {
            let count = if start == Atom::i64(0) { end } else { ir.sub(end, start) };
            let ordered = [Atom::i64(0), start, end, length].into_iter().tuple_windows();
            let ordered = ordered.map(|(a, b)| ir.binary(BinaryOp::Le, a, b)).collect_vec();
            let (is_inside, is_empty) = (ir.all(ordered), ir.binary(BinaryOp::Eq, start, end));
            return (count, ir.binary(BinaryOp::Or, is_inside, is_empty));
        }
        // Division rounds down, so this rounds the count up.
        let behind = ir.sub(start, end);
        let steps = ir.binary(BinaryOp::Div, behind, stride);
        let count = ir.unary(UnaryOp::Neg, steps);
        let moves = ir.sub(count, Atom::i64(1));
        let distance = ir.mul(moves, stride);
        let last = ir.add(start, distance);
        let inside = [moves, start, last].map(|index| ir.in_bounds(index, length));
        let is_backward = ir.binary(BinaryOp::Lt, stride, Atom::i64(0));
        let least_end = ir.select(is_backward, Atom::i64(-1), start);
        let has_end = ir.binary(BinaryOp::Le, least_end, end);
        let is_inside = ir.all(inside.into_iter().chain([has_end]));
        let is_empty = ir.binary(BinaryOp::Eq, count, Atom::i64(0));
        let conditions = [
            ir.binary(BinaryOp::Or, is_inside, is_empty),
            ir.binary(BinaryOp::Ne, stride, Atom::i64(0)),
        ];
        (count, ir.all(conditions))
    }
}

/// The message for subscripts that don't fit a shape, and the values that it shows.
fn complaint(subscripts: &[Subscript], shape: &[Atom]) -> (String, Vec<Atom>) {
    let mut values = Vec::new();
    let mut show = |atom: Option<Atom>| {
        values.extend(atom);
        if atom.is_some() { "{}" } else { "" }
    };
    let written = subscripts.iter().map(|subscript| match *subscript {
        Subscript::At(index) => show(Some(index)).to_owned(),
        Subscript::Slice { start, end, stride: None } => format!("{}:{}", show(start), show(end)),
        Subscript::Slice { start, end, stride } => {
            format!("{}:{}:{}", show(start), show(end), show(stride))
        }
    });
    let written = Failure::detail(&written.collect_vec().join(", "));
    values.extend(shape);
    (
        format!(
            "index [{written}] is out of bounds for an array of shape {}",
            Failure::detail(&"[{}]".repeat(shape.len()))
        ),
        values,
    )
}
