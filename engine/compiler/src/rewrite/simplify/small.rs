//! The rules that keep an array of a few elements as those elements, so that it's never stored.

use itertools::Itertools;

use super::{Guarded, Rule, Simplifier};
use crate::ir::{Array, Atom, Axis, BinaryOp, Op, Type};
use crate::rewrite::nature::FEW_ELEMENTS;

pub(super) const RULES: &[Rule] = &[
    joined_items,
    flattened_items,
    update_of_literal,
    update_of_run,
    row_of_constant,
    choice_of_item,
];

/// The most items that are chosen among by selects.
const FEW_CHOICES: usize = 4;

impl Simplifier<'_> {
    /// If it's an array of a few elements, with constant extents.
    pub(super) fn small_shape(&self, value: Atom) -> Option<Vec<usize>> {
        matches!(value.ty(), Type::Array(..)).then_some(())?;
        let constant = |extent: &Guarded| natural(extent.atom);
        let shape: Vec<usize> = self.shape(value).iter().map(constant).collect::<Option<_>>()?;
        let count = shape.iter().copied().fold(1, usize::saturating_mul);
        (1..=FEW_ELEMENTS).contains(&count).then_some(shape)
    }

    /// Emits one of several values, each of which needs the guards in hand.
    fn beside(&mut self, op: Op) -> Guarded {
        let guards = self.guards.clone();
        self.apart(|s| {
            s.guards = guards;
            s.emit(op)
        })
    }

    fn read_all(&mut self, places: impl Iterator<Item = (Atom, Vec<usize>)>) -> Vec<Atom> {
        let reads = places.map(|(array, place)| {
            let indices = place.into_iter().map(|at| Atom::i64(at as i64)).collect();
            self.beside(Op::Index { array, indices })
        });
        reads.collect_vec().iter().map(|item| self.unguard(item)).collect()
    }
}

fn natural(atom: Atom) -> Option<usize> {
    usize::try_from(atom.as_const()?.to_i64()).ok()
}

/// Small arrays are joined by listing their items.
fn joined_items(s: &mut Simplifier<'_>, op: &Op) -> Option<Atom> {
    let Op::Concat(pieces) = op else { return None };
    let shapes: Vec<_> = pieces.iter().map(|&it| s.small_shape(it)).collect::<Option<_>>()?;
    let count: usize = shapes.iter().map(|shape| shape.iter().product::<usize>()).sum();
    (count <= FEW_ELEMENTS).then_some(())?;
    let rows =
        |(&piece, shape): (&Atom, &Vec<usize>)| (0..shape[0]).map(move |at| (piece, vec![at]));
    let items = s.read_all(pieces.iter().zip(&shapes).flat_map(rows));
    Some(s.emit(Op::Literal(items)))
}

/// Likewise for a small window or list of rows that is flattened.
fn flattened_items(s: &mut Simplifier<'_>, op: &Op) -> Option<Atom> {
    let Op::Flatten(array) = *op else { return None };
    matches!(s.definition(array)?, Op::Literal(_) | Op::Constant(_) | Op::View { .. })
        .then_some(())?;
    let shape = s.small_shape(array)?;
    let places = (0..shape[0]).cartesian_product(0..shape[1]);
    let items = s.read_all(places.map(|(row, column)| (array, vec![row, column])));
    Some(s.emit(Op::Literal(items)))
}

/// A constant run of a small vector is updated item by item.
fn update_of_run(s: &mut Simplifier<'_>, op: &Op) -> Option<Atom> {
    let &Op::UpdateView { array, ref view, value } = op else { return None };
    let (&[first], [axis]) = (&view.origin[..], &view.axes[..]) else { return None };
    let (first, count) = (natural(first)?, s.small_shape(value)?[0]);
    let is_run = *axis == Axis::along(0, Atom::i64(count as i64));
    (is_run && first + count <= s.small_shape(array)?[0]).then_some(())?;
    let items = s.read_all((0..count).map(|at| (value, vec![at])));
    Some(items.into_iter().zip(first as i64..).fold(array, |array, (value, at)| {
        s.emit(Op::Update { array, indices: vec![Atom::i64(at)], value })
    }))
}

/// An update at a constant place, of an array whose items are all known or would have to be copied
/// anyway, is a list of items.
fn update_of_literal(s: &mut Simplifier<'_>, op: &Op) -> Option<Atom> {
    let &Op::Update { array, ref indices, value } = op else { return None };
    let place: Vec<usize> = indices.iter().map(|&it| natural(it)).collect::<Option<_>>()?;
    let shape = s.small_shape(array)?;
    let is_known = matches!(
        s.definition(array),
        Some(Op::Literal(_) | Op::Constant(_) | Op::Index { .. } | Op::View { .. })
    ) || s.known[&array.as_var()?].formula.is_some();
    let fits = place.iter().zip(&shape).all(|(at, extent)| at < extent)
        && s.small_shape(value).unwrap_or_default() == shape[place.len()..];
    let changed = *place.first().filter(|_| is_known && fits)?;
    let mut items = s.read_all((0..shape[0]).map(|at| (array, vec![at])));
    items[changed] = match &indices[1..] {
        [] => value,
        rest => {
            let row = s.beside(Op::Update { array: items[changed], indices: rest.to_vec(), value });
            s.unguard(&row)
        }
    };
    Some(s.emit(Op::Literal(items)))
}

fn row_of_constant(s: &mut Simplifier<'_>, op: &Op) -> Option<Atom> {
    let Op::Index { array, indices } = op else { return None };
    let (Op::Constant(data), &[row]) = (s.definition(*array)?, &indices[..]) else { return None };
    let shape = s.small_shape(*array).filter(|shape| shape.len() > 1)?;
    let (row, width) = (natural(row).filter(|&row| row < shape[0])?, shape[1..].iter().product());
    let scalars = (row * width..).take(width).map(|at| data.get(at));
    let row = Array::from_scalars(data.prim(), shape[1..].to_vec(), scalars);
    s.inherit_guards(*array);
    Some(s.emit(Op::Constant(row)))
}

/// `[x, y, z][axis]` needs no array. A loop that reads one has stored it only once.
fn choice_of_item(s: &mut Simplifier<'_>, op: &Op) -> Option<Atom> {
    let Op::Index { array, indices } = op else { return None };
    let Op::Literal(items) = s.definition(*array)?.clone() else { return None };
    let suits = items.len() <= FEW_CHOICES && items[0].ty().rank() == 0;
    (suits && !s.is_in_loop_since(*array)).then_some(())?;
    s.inherit_guards(*array);
    Some(items.iter().zip(0..).skip(1).fold(items[0], |earlier, (&item, at)| {
        let is_it = s.binary(BinaryOp::Eq, indices[0], Atom::i64(at));
        s.emit(Op::Select(is_it, item, earlier))
    }))
}
