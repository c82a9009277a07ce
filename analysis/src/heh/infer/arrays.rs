//! Literals, shapes and selection.

use itertools::Itertools;

use super::number::{Number, Term};
use super::uses::Entries;
use super::value::{Detail, MAX_ITEMS, Scalar, Shape, Shared, Value, exact};
use super::{Interpreter, Outcome, Printer};

impl Interpreter<'_> {
    pub(super) fn literal(&mut self, items: &[Value]) -> Outcome {
        if let Some(item) = items.iter().find(|item| item.is_surely_infinite()) {
            let found = self.described(item);
            return self.fail(
                "infinite-array",
                format!("an item of a literal must be finite, but is {found}"),
            );
        }
        let ranked = items.iter().filter_map(|item| Some((item, item.axes()?)));
        let model = ranked.clone().next();
        if let Some((first, axes)) = model
            && let Some((other, _)) = ranked.clone().find(|(_, other)| surely_differ(axes, other))
        {
            let (first, other) = (self.described(first), self.described(other));
            return self.fail(
                "ragged-literal",
                format!("the items of a literal differ in shape: {first} and {other}"),
            );
        }
        items.iter().try_for_each(|item| self.force(item))?;
        let length = Number::exactly(items.len().into());
        let inner = match model {
            Some((_, axes)) => axes,
            None if items.is_empty() => &[],
            None => return Ok(Value::of_unranked(items)),
        };
        let axes = std::iter::once(length).chain(inner.iter().cloned()).collect();
        if inner.is_empty() {
            items.iter().for_each(|item| self.note_rank(item, 0));
            return Ok(Value::of_items(axes, items.iter().map(Value::as_item).collect()));
        }
        let rows = items.iter().map(Value::items).collect::<Option<Vec<_>>>();
        Ok(
            match rows.filter(|rows| {
                exact(inner).is_some()
                    && rows.iter().map(|row| row.len()).sum::<usize>() <= MAX_ITEMS
            }) {
                Some(rows) => Value::of_items(axes, rows.concat()),
                None => Value::array(axes, joined(items)),
            },
        )
    }

    pub(super) fn shape_of(&mut self, array: &Value) -> Value {
        self.note(array.name(), |usage| usage.is_array = true);
        match &array.shape {
            Shape::Axes(axes) => Value::vector(axes.clone()),
            Shape::Unknown(name) => Value {
                detail: name.map_or(Detail::None, Detail::ShapeOf),
                ..Value::array(vec![Number::any_finite()], Scalar::ordinal(Number::ANY))
            },
        }
    }

    pub(super) fn select(&mut self, array: &Value, index: &Value) -> Outcome {
        self.note(array.name(), |usage| usage.is_array = true);
        self.note(index.name(), |usage| usage.is_index = true);
        match self.entries(index, "an index")? {
            Entries::Listed(index) => self.element(array, &index, "array").map(Value::from),
            Entries::Unlisted(_) => Ok(array.element.clone().into()),
        }
    }

    /// `place` is what a message calls the array.
    pub(super) fn element(
        &mut self,
        array: &Value,
        index: &[Number],
        place: &str,
    ) -> Outcome<Scalar> {
        self.note_rank(array, index.len());
        if let Some(axes) = array.axes() {
            self.check_index(axes, index, place)?;
        }
        let constant = index.iter().exactly_one().ok().and_then(Number::count);
        let named = |term| Scalar {
            ordinal: array.element.ordinal.clone().map(|it| it.called(term)),
            ..array.element.clone()
        };
        Ok(match (&array.detail, constant) {
            (&Detail::ShapeOf(name), Some(axis)) => {
                self.note(Some(name), |usage| usage.least_rank = usage.least_rank.max(axis + 1));
                named(Term::Axis(name, axis))
            }
            (&Detail::Name(name), Some(position)) => {
                self.note(Some(name), |usage| usage.length = usage.length.max(position + 1));
                named(Term::Entry(name, position))
            }
            (Detail::Items(items), _) if let Some(position) = position(array, index) => {
                items[position].clone()
            }
            (Detail::Imap(imap), _) if let Some(index) = exact(index) => {
                self.imap_element(imap, &index)?.unwrap_or_else(|| array.element.clone())
            }
            _ => array.element.clone(),
        })
    }

    fn check_index(&self, axes: &[Number], index: &[Number], place: &str) -> Outcome<()> {
        let (code, fault) = if axes.len() != index.len() {
            ("wrong-rank", "has the wrong length")
        } else if axes.iter().zip(index).any(|(extent, entry)| extent.is_surely_at_most(entry)) {
            ("out-of-bounds", "is out of bounds")
        } else {
            return Ok(());
        };
        let printer = Printer::new(self.hir, &self.found);
        let (index, shape) = (printer.numbers(index), printer.numbers(axes));
        self.fail(code, format!("the index {index} {fault} for an {place} of shape {shape}"))
    }
}

impl Value {
    /// A literal none of whose items has a known rank. If it's a vector, these are its entries.
    fn of_unranked(items: &[Value]) -> Value {
        let detail = match items.len() <= MAX_ITEMS
            && items.iter().all(|it| !matches!(it.detail, Detail::Unranked(_)))
        {
            true => Detail::Unranked(Shared::new(items.to_vec())),
            false => Detail::None,
        };
        Value { shape: Shape::Unknown(None), detail, ..joined(items).into() }
    }
}

fn joined(items: &[Value]) -> Scalar {
    items.iter().fold(Scalar::default(), |all, item| all.join(&item.element, false))
}

fn surely_differ(a: &[Number], b: &[Number]) -> bool {
    a.len() != b.len() || a.iter().zip(b).any(|(a, b)| a.surely_differs(b))
}

/// The row-major position of a constant index that is in bounds.
fn position(array: &Value, index: &[Number]) -> Option<usize> {
    let mut axes = array.axes()?.iter().zip(index);
    axes.try_fold(0, |position, (extent, entry)| Some(position * extent.count()? + entry.count()?))
}
