//! Whether results are those that a test expects and, if not, how many elements differ and which is worst.

use std::fmt;

use engine::ir::{Scalar, Value};
use itertools::Itertools;

use crate::futhark::entry::{text_of, type_of};
use crate::protocol::Difference;

/// That of `futhark test`, for a project that sets none.
pub const TOLERANCE: f64 = 0.002;

/// An element's index, and the text that was expected and found there.
type Element = (Vec<usize>, String, String);

/// A tally of the elements of one result.
#[derive(Default)]
pub struct Worst {
    found: Option<(f64, Element)>,
    differing: usize,
    elements: usize,
}

impl Worst {
    /// Takes how far off the next element is, unless it's near enough.
    pub fn add(&mut self, error: Option<f64>, describe: impl FnOnce() -> Element) {
        self.elements += 1;
        let Some(error) = error else { return };
        self.differing += 1;
        if self.found.as_ref().is_none_or(|(worst, _)| error > *worst) {
            self.found = Some((error, describe()));
        }
    }

    pub fn finish(self, result: usize) -> Option<Difference> {
        let Worst { found, differing, elements } = self;
        let (_, (index, expected, actual)) = found?;
        Some(Difference { result, index, expected, actual, differing, elements })
    }
}

/// The first result that differs. The error is that of lists of unequal length.
pub fn compare(
    found: &[Value],
    expected: &[Value],
    tolerance: f64,
) -> Result<Option<Difference>, String> {
    if found.len() != expected.len() {
        return Err(format!("expected {} values, found {}", expected.len(), found.len()));
    }
    let mut pairs = found.iter().zip(expected).enumerate();
    Ok(pairs.find_map(|(result, (a, b))| compare_one(result, a, b, tolerance)))
}

/// As in `futhark test`, the tolerance is a share of the value's largest element, or of 1 if that's more.
fn compare_one(
    result: usize,
    found: &Value,
    expected: &Value,
    tolerance: f64,
) -> Option<Difference> {
    if found.ty() != expected.ty() || found.shape() != expected.shape() {
        let (expected, actual) = (format!("a value of type {}", type_of(expected)), type_of(found));
        return Some(Difference {
            result,
            index: Vec::new(),
            expected,
            actual,
            differing: 0,
            elements: 0,
        });
    }
    let slack = tolerance
        * expected.scalars().map(Scalar::to_f64).filter(|x| x.is_finite()).fold(1.0, f64::max);
    let error = |a: Scalar, b: Scalar| match (a.to_f64(), b.to_f64()) {
        _ if a == b => None,
        _ if !a.prim().is_float() => Some(a.to_i128().abs_diff(b.to_i128()) as f64),
        (x, y) if x.is_nan() || y.is_nan() => (x.is_nan() != y.is_nan()).then_some(f64::INFINITY),
        (x, y) => Some((x - y).abs()).filter(|&off| off > slack),
    };
    let (mut worst, shape) = (Worst::default(), found.shape());
    for (position, (a, b)) in found.scalars().zip(expected.scalars()).enumerate() {
        worst.add(error(a, b), || {
            let index = (0..shape.len())
                .map(|axis| position / shape[axis + 1..].iter().product::<usize>() % shape[axis]);
            let [actual, expected] = [a, b].map(|it| text_of(&Value::Scalar(it)).to_string());
            (index.collect(), expected, actual)
        });
    }
    worst.finish(result)
}

impl Difference {
    /// For a test that has no other results to tell it from.
    pub fn of_only_result(&self) -> String {
        let Difference { index, expected, actual, differing, elements, .. } = self;
        let place = match index.is_empty() {
            true => String::new(),
            false => format!("at [{}]: ", index.iter().format(", ")),
        };
        let others = match (differing, elements) {
            (_, 0 | 1) => String::new(),
            (1, _) => format!("; 1 of {elements} elements differs"),
            _ => format!("; {differing} of {elements} elements differ, and this is the worst"),
        };
        format!("{place}expected {expected}, found {actual}{others}")
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let colon = if self.index.is_empty() { ":" } else { "" };
        write!(out, "result {}{colon} {}", self.result + 1, self.of_only_result())
    }
}
