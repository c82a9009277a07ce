//! A box within an array, finite or not, and the numbers in it.

use analysis::{Db, Language};
use engine::ir::{Prim, Value};
use engine::{Dimension, Element, LazyValue, Patience, Position, Previewed};
use itertools::Itertools;

use super::Viewed;
use crate::protocol::{Refusal, View};

/// How far a box goes along an endless axis, unless the question says.
const ENDLESS_COUNT: u64 = 1000;
/// How long an element of a lazy value may take, unless the user waits for it.
const PATIENCE_STEPS: u64 = 10_000_000;
/// How many elements of a lazy value decide whether it can be plotted.
const TELLING_ELEMENTS: usize = 10;

pub const NO_NUMBERS: &str = "only numbers and booleans can be plotted";

#[derive(Clone)]
pub struct Grid<'a> {
    pub db: &'a dyn Db,
    pub language: Language,
    pub viewed: &'a Viewed<'a>,
    pub view: &'a View,
    pub axes: Vec<Dimension>,
    /// For each axis: which of its segments the box is in, where it starts there, and how long it is.
    segment: Vec<usize>,
    pub start: Vec<u64>,
    pub count: Vec<u64>,
    /// Whether the question gave a count.
    pub is_bounded: bool,
    /// Without it, each element of a lazy value takes as long as it needs.
    patience: Option<Patience>,
}

impl<'a> Grid<'a> {
    /// The question's box, cut to the array's bounds.
    pub fn new(
        db: &'a dyn Db,
        language: Language,
        viewed: &'a Viewed<'a>,
        view: &'a View,
    ) -> Result<Self, Refusal> {
        let axes = match viewed {
            Viewed::Data(data) => {
                data.part().shape().iter().map(|&n| Dimension::finite(n as u64)).collect()
            }
            Viewed::Lazy(lazy) => lazy.axes(),
        };
        let (mut segment, mut start, mut count) = (Vec::new(), Vec::new(), Vec::new());
        for (at, axis) in axes.iter().enumerate() {
            let base = view.base.get(at).and_then(Option::as_ref);
            let chosen = base.map_or(Ok(0), |base| {
                let found = axis.segments.iter().position(|it| it.base == *base);
                found.ok_or_else(|| format!("axis {at} has no segment that starts at {base}"))
            })?;
            let length = axis.segments.get(chosen).map_or(Some(0), |it| it.length);
            let bound = length.unwrap_or(u64::MAX);
            let from = view.start.get(at).map_or(0, |&from| from.min(bound));
            let wanted = view.count.as_ref().and_then(|count| *count.get(at)?).or(length);
            segment.push(chosen);
            start.push(from);
            count.push(wanted.unwrap_or(ENDLESS_COUNT).min(bound - from));
        }
        Ok(Grid {
            db,
            language,
            viewed,
            view,
            axes,
            segment,
            start,
            count,
            is_bounded: view.count.is_some(),
            patience: Some(Patience::of_steps(PATIENCE_STEPS)),
        })
    }

    pub fn waiting(&self) -> Self {
        Grid { patience: None, ..self.clone() }
    }

    /// Gives nothing if it takes too long.
    pub fn element(
        &self,
        lazy: &dyn LazyValue,
        index: &[u64],
    ) -> Result<Option<Element>, engine::Error> {
        let positions = self.positions(index);
        match &self.patience {
            Some(patience) => lazy.glimpse(self.db, &positions, patience),
            None => lazy.element(self.db, &positions).map(Some),
        }
    }

    /// From the array's own corner, or those of the box's segments.
    pub fn absolute(&self, index: &[u64]) -> Vec<u64> {
        self.start.iter().zip(index).map(|(start, at)| start + at).collect()
    }

    /// The box with only these axes left free. Each other is fixed at its start.
    pub fn along(&self, free: &[usize]) -> Result<Self, Refusal> {
        if free.iter().any(|&axis| axis >= self.axes.len()) || !free.iter().all_unique() {
            return Err(format!("an array of rank {} has no axes {free:?}", self.axes.len()).into());
        }
        let narrowed =
            |(axis, &count): (usize, &u64)| if free.contains(&axis) { count } else { count.min(1) };
        Ok(Grid { count: self.count.iter().enumerate().map(narrowed).collect(), ..self.clone() })
    }

    pub fn size(&self) -> u64 {
        self.count.iter().fold(1, |size, &count| size.saturating_mul(count))
    }

    /// From the box's corner, in row-major order.
    pub fn indices(&self) -> impl Iterator<Item = Vec<u64>> + use<> {
        corners(&self.count, self.size())
    }

    fn positions(&self, index: &[u64]) -> Vec<Position> {
        let all = itertools::izip!(&self.segment, &self.start, index);
        all.map(|(&segment, start, at)| Position { segment, offset: start + at }).collect()
    }

    pub fn label(&self, axis: usize, at: u64) -> String {
        let (segment, offset) = (self.segment[axis], self.start[axis] + at);
        match (segment, offset, &self.axes[axis].segments[segment].base) {
            (0, ..) => offset.to_string(),
            (_, 0, base) => base.clone(),
            (_, _, base) => format!("{base}+{offset}"),
        }
    }

    pub fn is_numeric(&self) -> bool {
        match self.viewed {
            Viewed::Data(data) => data.part().as_value().is_some(),
            Viewed::Lazy(lazy) => {
                let shown = engine::ir::element_count(lazy.preview_shape()).min(TELLING_ELEMENTS);
                let first = (0..shown).find_map(|position| lazy.previewed(position));
                matches!(first, Some(Previewed::Ordinal(_) | Previewed::Boolean(_)))
            }
        }
    }

    /// Visits each element in row-major order, with its index from the box's corner. What isn't a
    /// number counts as NaN, and so does what fails or takes too long, unless the grid is waiting.
    pub fn for_each_number(&self, mut visit: impl FnMut(&[u64], f64)) -> Result<(), Refusal> {
        let value = match self.viewed {
            Viewed::Data(data) => data.part().as_value().ok_or(NO_NUMBERS)?,
            Viewed::Lazy(lazy) => {
                return self.indices().try_for_each(|index| {
                    let element = match self.element(*lazy, &index) {
                        Err(error) if self.patience.is_none() => return Err(error.into()),
                        element => element.ok().flatten(),
                    };
                    visit(&index, element.and_then(|it| it.number).unwrap_or(f64::NAN));
                    Ok(())
                });
            }
        };
        let Some((&length, outer)) = self.count.split_last() else {
            visit(&[], value.get(0).to_f64());
            return Ok(());
        };
        for mut index in corners(outer, self.size() / length.max(1)) {
            index.push(0);
            let place = itertools::izip!(value.shape(), &self.start, &index);
            let first =
                place.fold(0, |flat, (extent, start, at)| flat * extent + (start + at) as usize);
            for_each_in_row(value, first..first + length as usize, |number| {
                visit(&index, number);
                index[outer.len()] += 1;
            });
        }
        Ok(())
    }
}

/// The first `size` indices of an array of this shape.
fn corners(shape: &[u64], size: u64) -> impl Iterator<Item = Vec<u64>> + use<> {
    let shape = shape.to_vec();
    (0..size).map(move |mut flat| {
        let mut index = shape.clone();
        for at in index.iter_mut().rev() {
            (*at, flat) = (flat % *at, flat / *at);
        }
        index
    })
}

/// The commonest types have loops of their own, as a row may hold 10⁸ elements.
fn for_each_in_row(value: &Value, row: std::ops::Range<usize>, visit: impl FnMut(f64)) {
    match value {
        Value::Array(array) if array.prim() == Prim::F64 => array.bytes().as_chunks().0[row]
            .iter()
            .map(|&it| f64::from_le_bytes(it))
            .for_each(visit),
        Value::Array(array) if array.prim() == Prim::F32 => array.bytes().as_chunks().0[row]
            .iter()
            .map(|&it| f32::from_le_bytes(it).into())
            .for_each(visit),
        Value::Array(array) if array.prim() == Prim::I64 => array.bytes().as_chunks().0[row]
            .iter()
            .map(|&it| i64::from_le_bytes(it) as f64)
            .for_each(visit),
        _ => row.map(|at| value.get(at).to_f64()).for_each(visit),
    }
}
