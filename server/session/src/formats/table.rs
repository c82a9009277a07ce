//! Tables: the columns that [`tables`] reads as values, and values as CSV, TSV or a text matrix.

use std::io::{self, Write};
use std::panic::RefUnwindSafe;
use std::sync::Arc;

use bytemuck::NoUninit;
use engine::ir::{Array, Prim, Value, element_count};
use itertools::Itertools;
use tables::{Column, Table, Values};

use super::Field;

/// Named arrays, side by side.
pub struct Sheet<'a> {
    rows: usize,
    /// A value's name, and how it fills its columns.
    parts: Vec<(&'a str, &'a Value, Filling)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Filling {
    Text,
    /// With this many numbers in each row.
    Numbers(usize),
}

/// A column, which an array then borrows.
struct Elements<T>(Vec<T>);

impl<T: NoUninit> AsRef<[u8]> for Elements<T> {
    fn as_ref(&self) -> &[u8] {
        bytemuck::cast_slice(&self.0)
    }
}

pub fn fields(Table { columns, rows, .. }: Table) -> Vec<(Field, Value)> {
    let field = |Column { name, values, doubt }| {
        let array = match values {
            Values::Floats(all) => array(Prim::F64, vec![rows], all),
            Values::Integers(all) => array(Prim::I64, vec![rows], all),
            Values::Booleans(all) => array(Prim::Bool, vec![rows], all),
            Values::Text { width, bytes } => array(Prim::U8, vec![rows, width], bytes),
        };
        (Field { name, doubt }, Value::Array(array))
    };
    columns.into_iter().map(field).collect()
}

/// It copies only bytes that aren't aligned. No other memory has the random number that names these.
fn array<T>(prim: Prim, shape: Vec<usize>, all: Vec<T>) -> Array
where
    T: NoUninit + Send + Sync + RefUnwindSafe,
{
    let memory = Arc::new(Elements(all));
    let borrowed = Array::borrowing(prim, shape.clone(), memory.clone(), 0, fastrand::u128(..));
    borrowed.unwrap_or_else(|| {
        let mut array = Array::zeros(prim, shape);
        array.bytes_mut().copy_from_slice((*memory).as_ref());
        array
    })
}

/// A vector is one column. Otherwise the last axis runs along each line.
pub fn write_matrix(value: &Value, delimiter: &str, out: &mut impl Write) -> io::Result<()> {
    let width = match value.shape() {
        [_, .., last] => (*last).max(1),
        _ => 1,
    };
    let rows = value.scalars().chunks(width);
    rows.into_iter().try_for_each(|row| writeln!(out, "{}", row.format(delimiter)))
}

impl<'a> Sheet<'a> {
    /// Arrays of one shape take a column each. Otherwise each row of a matrix runs across several.
    pub fn of(arrays: &'a [(String, Value)]) -> Result<Self, String> {
        let is_text = arrays.iter().map(|(_, value)| is_text(value)).collect_vec();
        let shapes = || arrays.iter().map(|(_, value)| value.shape());
        let is_flat = shapes().all_equal() && !is_text.contains(&true);
        let rows = match shapes().map(<[usize]>::first).all_equal_value() {
            _ if is_flat => shapes().next().map_or(0, element_count),
            Ok(Some(&rows)) => rows,
            _ => {
                return Err(
                    "the fields differ in shape: choose one to save, or save them as .npz".into()
                );
            }
        };
        let part = |((name, value), is_text): (&'a (String, Value), bool)| match (is_text, is_flat)
        {
            (true, _) => (name.as_str(), value, Filling::Text),
            (_, true) => (name.as_str(), value, Filling::Numbers(1)),
            _ => (name.as_str(), value, Filling::Numbers(element_count(&value.shape()[1..]))),
        };
        Ok(Sheet { rows, parts: arrays.iter().zip(is_text).map(part).collect() })
    }

    pub fn has_text(&self) -> bool {
        self.parts.iter().any(|part| part.2 == Filling::Text)
    }

    /// Fields' names are identifiers, so none needs quoting or can be taken for a formula. One that is
    /// only a position would be taken for data.
    pub fn header(&self, delimiter: &str) -> String {
        let names = self.parts.iter().flat_map(|&(name, _, filling)| {
            let name =
                name.parse().map_or(name.into(), |position| tables::field_name("", position));
            match filling {
                Filling::Text | Filling::Numbers(1) => vec![name],
                Filling::Numbers(count) => (0..count).map(|at| format!("{name}.{at}")).collect(),
            }
        });
        names.format(delimiter).to_string()
    }

    pub fn write_rows(&self, delimiter: &str, out: &mut impl Write) -> io::Result<()> {
        for row in 0..self.rows {
            let mut before = std::iter::once("").chain(std::iter::repeat(delimiter));
            for &(_, value, filling) in &self.parts {
                match filling {
                    Filling::Text => {
                        let text = text_at(value, row).unwrap_or_default();
                        // A spreadsheet runs what starts like a formula, even between quotes.
                        let guard = if text.trim_start().starts_with(['=', '+', '-', '@']) {
                            "'"
                        } else {
                            ""
                        };
                        let before = before.next().unwrap_or_default();
                        write!(out, "{before}\"{guard}{}\"", text.replace('"', "\"\""))?;
                    }
                    Filling::Numbers(count) => (row * count..(row + 1) * count)
                        .zip(&mut before)
                        .try_for_each(|(at, before)| write!(out, "{before}{}", value.get(at)))?,
                }
            }
            writeln!(out)?;
        }
        Ok(())
    }
}

fn is_text(value: &Value) -> bool {
    let is_printable = |text: &str| text.chars().all(|it| !it.is_control() || it.is_whitespace());
    let rows = match value.shape() {
        &[rows, _] if value.ty().prim() == Prim::U8 => rows,
        _ => return false,
    };
    (0..rows).all(|row| text_at(value, row).is_some_and(is_printable))
}

/// A row of a matrix of bytes, without its padding.
pub fn text_at(value: &Value, row: usize) -> Option<&str> {
    let (Value::Array(array), &[_, width]) = (value, value.shape()) else { return None };
    let text = std::str::from_utf8(array.bytes().get(row * width..)?.get(..width)?).ok()?;
    Some(text.trim_end_matches('\0'))
}
