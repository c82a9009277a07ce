//! A run of rows as columns, with no allocation for each cell.

use crate::dialect::Rows;
use crate::heading::Heading;
use crate::numbers::{Kind, Mark};
use crate::text::PART_BYTES;
use crate::{MOST_CELLS, numbers, tidy};

/// A stretch of the table that one thread reads.
#[derive(Default)]
pub struct Run {
    pub columns: Vec<Cells>,
    pub rows: usize,
    /// The number of each row, counted from the run's start. None are listed if none was skipped.
    numbers: Vec<u32>,
    /// Which rows end after their first cell, though the table is wider.
    pub lone_rows: Vec<u32>,
    /// With the empty rows.
    pub length: usize,
    pub fault: Option<Fault>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Fault {
    /// The last row has this many cells.
    Width(usize),
    OpenQuote,
    TooManyCells,
}

pub enum Cells {
    Numbers(Vec<f64>),
    Texts {
        bytes: Vec<u8>,
        ends: Vec<u32>,
    },
    /// It was taken for plain numbers, and has to be read again.
    Mistaken,
}

impl Run {
    /// Stops at the first fault. `admit` is told of each batch of cells, and says if there is room.
    pub fn read(
        text: &[u8],
        delimiter: u8,
        heading: &Heading,
        admit: impl Fn(usize) -> bool,
    ) -> Run {
        const BATCH: usize = MOST_CELLS >> 12;
        let likely_rows = text.len().min(PART_BYTES) / (8 * heading.needs_text.len()).max(1);
        let column = |&needs_text: &bool| match needs_text {
            true => Cells::Texts { bytes: Vec::new(), ends: Vec::with_capacity(likely_rows) },
            false => Cells::Numbers(Vec::with_capacity(likely_rows)),
        };
        let empty =
            || Run { columns: heading.needs_text.iter().map(column).collect(), ..Run::default() };
        let mut run = empty();
        // A longer text might fill the memory before it's admitted.
        if text.len() <= 4 * PART_BYTES
            && let Some(rows) = tidy::read(text, delimiter, &mut run.columns)
        {
            let fault = (!admit(rows * run.columns.len())).then_some(Fault::TooManyCells);
            return Run { rows, length: rows, fault, ..run };
        }
        let mut run = empty();
        let (mut rows, mut unadmitted) = (Rows::new(text, delimiter), 0);
        while run.fault.is_none() && rows.advance(false) {
            run.fault = run.push(&rows, heading.header.is_some());
            unadmitted += run.columns.len();
            if unadmitted >= BATCH && !admit(std::mem::take(&mut unadmitted)) {
                run.fault = Some(Fault::TooManyCells);
            }
        }
        Run { rows: run.numbers.len(), length: rows.number, ..run }
    }

    /// From 1, with the empty rows.
    pub fn number_of(&self, row: usize) -> usize {
        self.numbers.get(row).map_or(row + 1, |&number| number as usize)
    }

    /// Under a header, a row may leave out the empty cells at its end.
    fn push(&mut self, rows: &Rows<'_>, may_be_short: bool) -> Option<Fault> {
        if self.columns.len() > 1 && rows.cells().nth(1).is_none() {
            self.lone_rows.push(self.numbers.len() as u32);
        }
        self.numbers.push(rows.number as u32);
        let (mut cells, mut fits) = (rows.cells(), true);
        for column in &mut self.columns {
            let cell = cells.next();
            fits &= may_be_short || cell.is_some();
            column.push(cell.unwrap_or_default());
        }
        if rows.is_cut_short() {
            return Some(Fault::OpenQuote);
        }
        (!fits || cells.any(|cell| !cell.is_empty())).then(|| Fault::Width(rows.cells().count()))
    }
}

impl Cells {
    #[inline]
    fn push(&mut self, cell: &[u8]) {
        match self {
            Cells::Numbers(all) => match numbers::plain(cell) {
                Some(number) => all.push(number),
                None => *self = Cells::Mistaken,
            },
            Cells::Texts { bytes, ends } => {
                bytes.extend_from_slice(cell);
                ends.push(bytes.len() as u32);
            }
            Cells::Mistaken => {}
        }
    }

    pub fn has_decimal_comma(&self) -> bool {
        matches!(self, Cells::Texts { bytes, .. } if bytes.contains(&b','))
            && self.texts().any(|cell| Kind::of(cell) == Kind::Marked(Mark::Comma))
    }

    /// None, unless it was read as text.
    pub fn texts(&self) -> impl Iterator<Item = &[u8]> {
        let (bytes, ends): (&[u8], &[u32]) = match self {
            Cells::Texts { bytes, ends } => (bytes, ends),
            _ => (&[], &[]),
        };
        let starts = std::iter::once(&0).chain(ends);
        starts.zip(ends).map(|(&start, &end)| &bytes[start as usize..end as usize])
    }
}
