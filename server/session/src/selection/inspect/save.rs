//! `skald.save`: a value as a NumPy file, as CSV, or in Futhark's data formats.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use engine::ir::{Prim, Scalar, Value};
use engine::{Count, Data, Layout};
use itertools::Itertools;

use super::{Grid, Viewed, children};
use crate::formats::futhark::write_binary;
use crate::formats::npy;
use crate::futhark::text_of;
use crate::protocol::{Answer, Format, Plain, Refusal, Reply, SaveRequest};
use crate::writing;

/// One array of a value, and the fields that lead to it.
type Column = (String, Value);

pub fn run(grid: &Grid<'_>, SaveRequest { file, format }: &SaveRequest) -> Reply<Plain> {
    if !file.is_absolute() {
        return Err(Refusal::Malformed("`file` must be an absolute path".into()));
    }
    let columns = match grid.viewed {
        Viewed::Data(data) if grid.is_bounded && !grid.axes.is_empty() => {
            columns(data, "")?.into_iter().map(|(name, it)| (name, boxed(&it, grid))).collect()
        }
        Viewed::Data(data) => columns(data, "")?,
        Viewed::Lazy(_)
            if !grid.is_bounded
                && grid.axes.iter().any(|it| matches!(it.extent, Count::Infinite(_))) =>
        {
            return Err("an infinite array can't be saved whole".into());
        }
        Viewed::Lazy(_) => vec![(String::new(), computed(grid)?)],
    };
    match (format, &columns[..]) {
        (Format::Npy, [(_, only)]) => write(file, |out| npy::write(only, out)),
        (Format::Npy, _) => Err("a .npy file holds one array: choose a field to save".into()),
        (Format::Csv, [(_, only)]) => write(file, |out| write_rows(only, out)),
        (Format::Csv, _) if columns.iter().map(|it| it.1.shape()).all_equal() => {
            write(file, |out| write_columns(&columns, out))
        }
        (Format::Csv, _) => Err("the fields differ in shape: choose one to save".into()),
        (Format::Futhark, _) => write(file, |out| {
            columns.iter().try_for_each(|(_, value)| writeln!(out, "{}", text_of(value)))
        }),
        (Format::FutharkBinary, _) => {
            write(file, |out| columns.iter().try_for_each(|(_, value)| write_binary(value, out)))
        }
    }
}

fn write(
    path: &Path,
    contents: impl FnOnce(&mut BufWriter<&std::fs::File>) -> io::Result<()>,
) -> Reply<Plain> {
    writing::write(path, None, contents)
        .map_err(|error| format!("can't write {}: {error}", path.display()))?;
    Ok(Answer::saying(format!("saved {}", path.display())).into())
}

fn columns(data: &Data, name: &str) -> Result<Vec<Column>, Refusal> {
    match data.layout.element().0 {
        Layout::Scalar(_) => Ok(vec![(name.into(), data.leaves[0].clone())]),
        Layout::Tuple(_) | Layout::Record(_) => {
            let separator = if name.is_empty() { "" } else { "." };
            let fields = children(data).into_iter();
            fields
                .map(|(field, it)| columns(&it, &format!("{name}{separator}{field}")))
                .flatten_ok()
                .collect()
        }
        _ => Err("sums and functions have no form in these formats".into()),
    }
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
    grid.for_each_number(|_, number| numbers.push(number))?;
    if !numbers.iter().all(|number| number.abs() < EXACT) {
        return Err(
            "only booleans and whole numbers below 2^53 can be saved from this value".into()
        );
    }
    let scalars = numbers.into_iter().map(|number| Scalar::from_f64(Prim::I64, number));
    Ok(Value::from_scalars(Prim::I64, grid.count.iter().map(|&it| it as usize).collect(), scalars))
}

/// A vector is one column. Otherwise the last axis runs along each line.
fn write_rows(value: &Value, out: &mut impl Write) -> io::Result<()> {
    let width = match value.shape() {
        [_, .., last] => (*last).max(1),
        _ => 1,
    };
    value
        .scalars()
        .chunks(width)
        .into_iter()
        .try_for_each(|row| writeln!(out, "{}", row.format(",")))
}

/// Fields' names are identifiers, so none needs quoting or can be taken for a formula.
fn write_columns(columns: &[Column], out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "{}", columns.iter().map(|it| &it.0).format(","))?;
    let rows = columns.first().map_or(0, |it| it.1.scalars().len());
    (0..rows)
        .try_for_each(|row| writeln!(out, "{}", columns.iter().map(|it| it.1.get(row)).format(",")))
}
