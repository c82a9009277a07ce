//! The inspector's questions about a kept value, and their replies.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Float;

/// A part of a value, and a box within that part. Every such question takes it.
#[derive(Clone, PartialEq, Default, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct View {
    pub handle: String,
    /// Positions among the children, from the whole value down.
    #[serde(default)]
    #[ts(as = "Option<_>", optional)]
    pub path: Vec<usize>,
    #[serde(default)]
    #[ts(as = "Option<_>", optional)]
    pub start: Vec<u64>,
    pub count: Option<Vec<Option<u64>>>,
    /// For each axis, the segment that `start` counts from.
    #[serde(default)]
    #[ts(as = "Option<_>", optional)]
    pub base: Vec<Option<String>>,
}

#[derive(Clone, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct Description {
    pub kind: ValueKind,
    /// Whether the elements are numbers or booleans, which can be plotted.
    pub numeric: bool,
    /// Their type, as Futhark names it, unless they are computed as they're read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub element: Option<String>,
    /// For each axis, its runs of positions.
    pub segments: Vec<Vec<Segment>>,
    pub children: Vec<Child>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub statistics: Option<Statistics>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum ValueKind {
    Scalar,
    Array,
    Tuple,
    Record,
    Sum,
    Function,
}

#[derive(Clone, Serialize, Deserialize, TS)]
pub struct Segment {
    pub base: String,
    /// None if it's endless.
    pub length: Option<u64>,
}

#[derive(Clone, Serialize, Deserialize, TS)]
pub struct Child {
    pub name: String,
    #[serde(rename = "type")]
    pub ty: String,
    pub summary: String,
}

/// The first three leave out NaNs, and are absent if nothing is left.
#[derive(Clone, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Statistics {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub minimum: Option<Float>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub maximum: Option<Float>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mean: Option<Float>,
    /// The least and the greatest of the finite elements.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bounds: Option<[f64; 2]>,
    pub nans: u64,
    pub infinities: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_nan: Option<Vec<u64>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_infinity: Option<Vec<u64>>,
    pub count: u64,
}

#[derive(Clone, PartialEq, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct WindowRequest {
    /// Whether to compute each element, however long it takes.
    pub wait: Option<bool>,
}

#[derive(Clone, Serialize, Deserialize, TS)]
pub struct Cells {
    pub count: Vec<u64>,
    /// One for each position of each axis.
    pub labels: Vec<Vec<String>>,
    /// In row-major order.
    pub cells: Vec<String>,
    /// The positions among the cells of those that take too long to compute unasked.
    pub slow: Vec<usize>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct PlotRequest {
    pub axis: Option<usize>,
    pub points: Option<u64>,
    /// Whether each run's first element stands for it.
    pub sampled: Option<bool>,
}

/// The bounds of the finite elements in each run of `step`.
#[derive(Clone, Serialize, Deserialize, TS)]
pub struct Envelope {
    pub step: u64,
    pub x: Vec<u64>,
    pub low: Vec<Option<f64>>,
    pub high: Vec<Option<f64>>,
    /// For each run that has an element that isn't finite, the index of the first.
    pub odd: Vec<u64>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct HistogramRequest {
    pub bins: Option<u64>,
    /// Only the elements between these two are counted.
    pub within: Option<[f64; 2]>,
}

#[derive(Clone, Serialize, Deserialize, TS)]
pub struct Histogram {
    /// One more than there are counts.
    pub edges: Vec<f64>,
    pub counts: Vec<u64>,
    pub skipped: u64,
}

/// The first three are axes.
#[derive(Clone, PartialEq, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct ImageRequest {
    pub rows: Option<usize>,
    pub columns: Option<usize>,
    pub channels: Option<usize>,
    pub height: Option<u64>,
    pub width: Option<u64>,
    /// Whether each element is a colour, which gives four channels: red, green, blue and alpha.
    pub argb: Option<bool>,
    /// Asks for [`Packed`] pixels, in blocks that may be kept from one question to the next.
    pub packed: Option<bool>,
}

#[derive(Clone, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct Pixels {
    pub height: usize,
    pub width: usize,
    pub channels: u64,
    /// The rows and columns of the block that each pixel is the mean of.
    pub step: [u64; 2],
    /// By row, column and channel.
    pub values: Vec<Option<f64>>,
    pub minimum: f64,
    pub maximum: f64,
    /// In place of `values`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub packed: Option<Packed>,
}

/// Pixels in Base64, since JSON's numbers take too long to print and to read.
#[derive(Clone, Serialize, Deserialize, TS)]
pub struct Packed {
    /// The first block's row and column. Blocks start at multiples of their size.
    pub origin: [u64; 2],
    /// One byte each for colours that are bytes, and otherwise a little-endian `f64`.
    pub means: String,
    /// A byte for each pixel: how many 255ths of its elements aren't finite, rounded up.
    pub shares: String,
}

#[derive(Clone, PartialEq, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct SaveRequest {
    /// An absolute path.
    pub file: PathBuf,
    /// By default, the one that the ending names.
    pub format: Option<Format>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    Npy,
    Npz,
    Csv,
    Tsv,
    Text,
    Png,
    Futhark,
    FutharkBinary,
}
