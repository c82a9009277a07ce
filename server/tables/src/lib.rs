//! Tables as people save them, read into columns. A table that is untidy reads as a clean one does, and
//! one that could mean two things gets a message with the row, the column and the cause.
//!
//! It's a crate of its own so that even a debug build has it optimised.

mod cells;
mod columns;
mod decimal;
mod delimited;
mod dialect;
mod heading;
mod numbers;
mod runs;
#[cfg(test)]
mod tests;
mod text;
mod tidy;
mod workbook;

use std::ops::Range;

pub use delimited::{is_numbers, read_delimited, read_large};
pub use heading::field_name;
pub use workbook::{open_archive, read_workbook};

/// Of a file, of all that an archive unpacks to, and of one column of text with its padding.
pub const MOST_BYTES: u64 = 2 << 30;
/// As in a spreadsheet.
pub const MOST_COLUMNS: usize = 16_384;
/// Empty ones count.
pub const MOST_CELLS: usize = 1 << 28;

/// Is told what share of the work is done, from any thread.
pub type Progress<'a> = &'a (dyn Fn(f64) + Sync);

/// What the caller is told during a read.
#[derive(Clone, Copy)]
pub struct Host<'a> {
    pub progress: Progress<'a>,
    /// Gets the addresses of each large column before it's filled, so that it can choose the pages.
    pub announce: fn(Range<usize>),
}

impl Host<'_> {
    pub const SILENT: Host<'static> = Host { progress: &|_| (), announce: |_| () };

    fn announce_room<T>(self, column: &Vec<T>) {
        const LARGE_BYTES: usize = 4 << 20;
        let (start, bytes) = (column.as_ptr().addr(), column.capacity() * size_of::<T>());
        if bytes >= LARGE_BYTES {
            (self.announce)(start..start + bytes);
        }
    }
}

#[derive(Debug)]
pub struct Table {
    pub has_header: bool,
    pub rows: usize,
    /// One at least.
    pub columns: Vec<Column>,
}

#[derive(Debug)]
pub struct Column {
    /// Fit to name a field, and unlike the others.
    pub name: String,
    pub values: Values,
    /// Why this is text though it seems meant as numbers.
    pub doubt: Option<String>,
}

#[derive(Debug)]
pub enum Values {
    /// An empty cell is NaN.
    Floats(Vec<f64>),
    /// Only where a float would change one of them.
    Integers(Vec<i64>),
    Booleans(Vec<bool>),
    /// UTF-8, with each row padded with zeros.
    Text {
        width: usize,
        bytes: Vec<u8>,
    },
}

/// The refusal of something that is larger than [`MOST_BYTES`].
pub fn too_large(what: &str) -> String {
    format!("{what} more than {} GiB, which is the limit", MOST_BYTES >> 30)
}
