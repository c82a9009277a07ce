//! `skald.save`: a value, or a box of it, in a file.

use engine::Count;
use engine::ir::{Prim, Scalar, Value};

use super::{Grid, Viewed};
use crate::protocol::{Answer, Plain, Refusal, Reply, SaveRequest};
use crate::saving::{self, columns};

pub fn run(grid: &Grid<'_>, SaveRequest { file, format }: &SaveRequest) -> Reply<Plain> {
    if !file.is_absolute() {
        return Err(Refusal::Malformed("`file` must be an absolute path".into()));
    }
    let format = format.map_or_else(|| saving::format_of(file), Ok)?;
    let columns: Vec<_> = match grid.viewed {
        Viewed::Data(data) if grid.is_bounded && !grid.axes.is_empty() => {
            columns(data)?.into_iter().map(|(name, it)| (name, boxed(&it, grid))).collect()
        }
        Viewed::Data(data) => columns(data)?,
        Viewed::Lazy(_)
            if !grid.is_bounded
                && grid.axes.iter().any(|it| matches!(it.extent, Count::Infinite(_))) =>
        {
            return Err("an infinite array can't be saved whole".into());
        }
        Viewed::Lazy(_) => vec![(String::new(), computed(grid)?)],
    };
    saving::save_as(file, format, &columns).map_err(String::from)?;
    Ok(Answer::saying(format!("saved {}", file.display())).into())
}

/// The grid's box of a value whose leading axes are the grid's.
fn boxed(value: &Value, grid: &Grid<'_>) -> Value {
    let (outer, inner) = value.shape().split_at(grid.axes.len());
    let cell = engine::ir::element_count(inner);
    let scalars = grid.indices().flat_map(|index| {
        let place = itertools::izip!(outer, &grid.start, index);
        let first =
            cell * place.fold(0, |flat, (extent, start, at)| flat * extent + (start + at) as usize);
        (first..first + cell).map(|at| value.get(at))
    });
    let shape = grid.count.iter().map(|&count| count as usize).chain(inner.iter().copied());
    Value::from_scalars(value.ty().prim(), shape.collect(), scalars)
}

/// The box of a lazy value, as integers.
fn computed(grid: &Grid<'_>) -> Result<Value, Refusal> {
    /// Beyond this, a float may have dropped digits.
    const EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
    let mut numbers = Vec::new();
    grid.waiting().for_each_number(|_, number| numbers.push(number))?;
    if !numbers.iter().all(|number| number.abs() < EXACT) {
        return Err(
            "only booleans and whole numbers below 2^53 can be saved from this value".into()
        );
    }
    let scalars = numbers.into_iter().map(|number| Scalar::from_f64(Prim::I64, number));
    Ok(Value::from_scalars(Prim::I64, grid.count.iter().map(|&it| it as usize).collect(), scalars))
}
