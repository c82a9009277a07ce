//! The lengths of a program's arrays, as far as they follow from its text and the shapes of its data.
//! They are read off the program as it was lowered, so they cost a run nothing.

use analysis::Span;
use compiler::ir::{Atom, Op, Program, Scalar, Stmt, Value, Var};
use itertools::Itertools;
use rustc_hash::FxHashMap;

/// An expression or a name, with its lengths. An array among them stands for all of its own.
pub type Measurable = (Span, Vec<Atom>);

/// A place has an entry for each shape that it's reached with.
pub fn lengths(program: &Program, args: &[Value], places: &[Measurable]) -> Vec<(Span, Vec<u64>)> {
    let (main, mut known) = (&program.function(program.main).body, Known::default());
    for (&param, arg) in main.params.iter().zip(args) {
        match arg {
            Value::Scalar(scalar) => _ = known.scalars.insert(param, *scalar),
            Value::Array(array) => {
                _ = known
                    .shapes
                    .insert(param, array.shape().iter().map(|&it| Some(it as u64)).collect())
            }
        }
    }
    main.for_each_stmt(&mut |stmt| _ = known.learn(stmt));
    let numbers = |atom: &Atom| {
        if atom.ty().rank() > 0 { known.shape(*atom) } else { vec![known.length(*atom)] }
    };
    let measured = |(span, atoms): &Measurable| {
        Some((*span, atoms.iter().flat_map(numbers).collect::<Option<_>>()?))
    };
    places.iter().filter_map(measured).unique().collect()
}

type Shape = Vec<Option<u64>>;

#[derive(Default)]
struct Known {
    scalars: FxHashMap<Var, Scalar>,
    shapes: FxHashMap<Var, Shape>,
}

impl Known {
    fn learn(&mut self, Stmt { results, op, .. }: &Stmt) -> Option<()> {
        for (position, &var) in results.iter().enumerate() {
            if var.ty.rank() > 0 {
                let shape = self.shape_of(op, position).filter(|it| it.len() == var.ty.rank())?;
                self.shapes.insert(var, shape);
            } else {
                self.scalars.insert(var, self.value_of(op)?);
            }
        }
        Some(())
    }

    fn value_of(&self, op: &Op) -> Option<Scalar> {
        Some(match *op {
            Op::Copy(a) | Op::Opaque(a) => self.scalar(a)?,
            Op::Unary(op, a) => op.apply(self.scalar(a)?),
            Op::Binary(op, a, b) => op.apply(self.scalar(a)?, self.scalar(b)?),
            Op::Convert(prim, a) => self.scalar(a)?.convert(prim),
            Op::Select(condition, a, b) => {
                self.scalar(if self.scalar(condition)?.to_bool() { a } else { b })?
            }
            Op::Extent { array, axis } => {
                Atom::i64((*self.shape(array).get(usize::from(axis))?)? as i64).as_const()?
            }
            _ => return None,
        })
    }

    fn shape_of(&self, op: &Op, result: usize) -> Option<Shape> {
        let within = |length: Option<u64>, inner: &[Option<u64>]| [&[length], inner].concat();
        Some(match op {
            Op::Copy(array)
            | Op::Opaque(array)
            | Op::Update { array, .. }
            | Op::UpdateView { array, .. } => self.shape(*array),
            Op::Index { array, indices } => self.shape(*array).get(indices.len()..)?.to_vec(),
            Op::View { view, .. } => {
                view.axes.iter().map(|axis| self.length(axis.extent)).collect()
            }
            Op::Constant(array) => array.shape().iter().map(|&it| Some(it as u64)).collect(),
            Op::Literal(items) => within(Some(items.len() as u64), &self.shape(items[0])),
            Op::Flatten(array) => {
                let [rows, columns, inner @ ..] = &self.shape(*array)[..] else { return None };
                within(rows.zip(*columns).and_then(|(a, b)| a.checked_mul(b)), inner)
            }
            Op::Concat(arrays) => {
                let total =
                    arrays.iter().try_fold(0, |sum: u64, &it| sum.checked_add(self.shape(it)[0]?));
                within(total, &self.shape(arrays[0])[1..])
            }
            Op::Contract { left, right } => vec![self.shape(*left)[0], self.shape(*right)[1]],
            Op::Build { extent, shapes, .. } => {
                [extent].into_iter().chain(&shapes[result]).map(|&it| self.length(it)).collect()
            }
            Op::Scan { extent, start, .. } => {
                within(self.length(*extent), &self.shape(*start.get(result)?))
            }
            Op::Scatter { targets, .. } => self.shape(targets[result]),
            _ => return None,
        })
    }

    fn scalar(&self, atom: Atom) -> Option<Scalar> {
        atom.as_const().or_else(|| self.scalars.get(&atom.as_var()?).copied())
    }

    fn length(&self, atom: Atom) -> Option<u64> {
        self.scalar(atom)?.to_i64().try_into().ok()
    }

    fn shape(&self, atom: Atom) -> Shape {
        let known = atom.as_var().and_then(|var| self.shapes.get(&var));
        known.cloned().unwrap_or_else(|| vec![None; atom.ty().rank()])
    }
}
