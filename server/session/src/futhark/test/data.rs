//! A test case's values: written out, in a file or random, and whether two lists of them agree.

use std::path::Path;

use engine::ir::{Scalar, Value};
use engine::{Distribution, RandomValues};
use itertools::Itertools;

use super::blocks::Source;
use crate::formats::futhark::{BadValue, Reader};
use crate::formats::packed::contents_within;
use crate::futhark::entry::{text_of, type_of};
use crate::protocol::Difference;

/// As in `futhark test`: a share of the value's largest element, or of 1 if that's more.
const TOLERANCE: f64 = 0.002;

/// Of random input, in elements.
const MAX_RANDOM: usize = 1 << 31;

/// The file that states the cases.
pub struct Origin<'a> {
    pub path: &'a Path,
    /// Its uncommented text.
    pub plain: &'a str,
}

impl Origin<'_> {
    /// Reads a source's values with `read`, and locates any fault in them.
    pub fn values(
        &self,
        source: &Source,
        read: impl FnOnce(Reader<'_>) -> Result<Vec<Value>, BadValue>,
    ) -> Result<Vec<Value>, String> {
        match source {
            Source::Inline(range) => read(Reader::for_tests(self.plain[range.clone()].as_bytes()))
                .map_err(|bad| {
                    BadValue { position: range.start + bad.position, ..bad }
                        .located(self.plain.as_bytes())
                }),
            Source::File(name) => {
                let path = self.path.with_file_name(name);
                let bytes = contents_within(&path, u64::MAX)
                    .map_err(|error| format!("can't read {}: {error}", path.display()))?;
                read(Reader::for_tests(&bytes))
                    .map_err(|bad| format!("{}, {}", path.display(), bad.located(&bytes)))
            }
        }
    }
}

/// A value for each type, the same in every run: floats in [0, 1), and integers from their whole
/// range. A constant stands for itself.
pub fn random(mut reader: Reader<'_>) -> Result<Vec<Value>, BadValue> {
    let mut random = RandomValues::new(1, Distribution::Uniform);
    let mut values = Vec::new();
    while !reader.is_done() {
        let position = reader.position();
        let Some((prim, shape)) = reader.shaped_type() else {
            values.push(reader.value(None)?);
            continue;
        };
        if shape.iter().fold(1, |count: usize, &extent| count.saturating_mul(extent)) > MAX_RANDOM {
            return Err(BadValue {
                position,
                message: format!("random input has at most {MAX_RANDOM} elements"),
            });
        }
        values.push(random.value(prim, shape));
    }
    Ok(values)
}

impl std::fmt::Display for Difference {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "result {}", self.result + 1)?;
        if !self.index.is_empty() {
            write!(out, " at [{}]", self.index.iter().format(", "))?;
        }
        write!(out, ": expected {}, found {}", self.expected, self.actual)
    }
}

/// The error is that of lists of unequal length.
pub fn compare(
    found: &[Value],
    expected: &[Value],
    tolerance: Option<f64>,
) -> Result<Option<Difference>, String> {
    if found.len() != expected.len() {
        return Err(format!("expected {} values, found {}", expected.len(), found.len()));
    }
    Ok(found
        .iter()
        .zip(expected)
        .enumerate()
        .find_map(|(at, (a, b))| compare_one(at, a, b, tolerance)))
}

fn compare_one(
    result: usize,
    found: &Value,
    expected: &Value,
    tolerance: Option<f64>,
) -> Option<Difference> {
    if found.ty() != expected.ty() || found.shape() != expected.shape() {
        let expected = format!("a value of type {}", type_of(expected));
        return Some(Difference { result, index: Vec::new(), expected, actual: type_of(found) });
    }
    let slack = tolerance.unwrap_or(TOLERANCE)
        * expected.scalars().map(Scalar::to_f64).filter(|x| x.is_finite()).fold(1.0, f64::max);
    let agree = |a: Scalar, b: Scalar| {
        let (x, y) = (a.to_f64(), b.to_f64());
        a == b || a.prim().is_float() && ((x - y).abs() <= slack || x.is_nan() && y.is_nan())
    };
    let (position, (a, b)) =
        found.scalars().zip(expected.scalars()).find_position(|&(a, b)| !agree(a, b))?;
    let shape = found.shape();
    let index = (0..shape.len())
        .map(|axis| position / shape[axis + 1..].iter().product::<usize>() % shape[axis]);
    let [actual, expected] = [a, b].map(|it| text_of(&Value::Scalar(it)).to_string());
    Some(Difference { result, index: index.collect(), expected, actual })
}
