//! CSV, TSV and text matrices. The text is cut at line ends, and the runs are read side by side.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use itertools::Itertools;
use rayon::prelude::*;

use crate::cells::{Cells, Fault, Run};
use crate::heading::Heading;
use crate::{MOST_CELLS, Progress, Table, columns, dialect, numbers};

/// Tests have several runs in a small table.
const RUN_BYTES: usize = if cfg!(test) { 64 } else { 1 << 20 };

pub fn read_delimited(bytes: &[u8], progress: Progress<'_>) -> Result<Table, String> {
    let label = csv_nose::detect_encoding(bytes).name;
    let encoding = encoding_rs::Encoding::for_label(label.as_bytes()).unwrap_or(encoding_rs::UTF_8);
    let text = encoding.decode(bytes).0;
    let (text, delimiter) = match text.as_bytes() {
        // Excel's way to name the delimiter. The line's end stays, and so do the rows' numbers.
        all @ [b's', b'e', b'p', b'=', delimiter, b'\r' | b'\n', ..] => (&all[5..], *delimiter),
        all => (all, dialect::delimiter(all)),
    };
    let tidy = dialect::without_spaces_before_quotes(text, delimiter);
    read(tidy.as_deref().unwrap_or(text), delimiter, progress)
}

/// Whether a text that may be anything is rows of bare numbers, perhaps below a header.
pub fn is_numbers(bytes: &[u8]) -> bool {
    let start = &bytes[..bytes.len().min(1 << 16)];
    let lines = start.split(|byte| b"\r\n".contains(byte)).map(<[u8]>::trim_ascii);
    let lines = lines.filter(|line| !line.is_empty() && !line.starts_with(b"#")).collect_vec();
    let body = &lines[lines.len() / 2..];
    let words = body.iter().flat_map(|line| line.split(|byte| b" \t,;".contains(byte)));
    let words = words.filter(|word| !word.is_empty()).collect_vec();
    let numbers = words.iter().filter(|word| numbers::Kind::of(word).is_number()).count();
    let is_code =
        |line: &&[u8]| line.starts_with(b"--") || line.iter().any(|it| b"[\x02".contains(it));
    // One bad cell in many should be reported as that.
    numbers > 0
        && 10 * numbers >= 9 * words.len()
        && (numbers > 1 || lines.len() > 1)
        && !lines.iter().any(is_code)
}

pub fn read(text: &[u8], delimiter: u8, progress: Progress<'_>) -> Result<Table, String> {
    let mut heading = Heading::find(text, delimiter)?;
    let data = &text[heading.start..];
    // The second half of the header's CRLF is no empty row.
    let is_split = text[..heading.start].ends_with(b"\r") && data.starts_with(b"\n");
    let data = &data[usize::from(is_split)..];
    let mut parts = cut(data);
    loop {
        let runs = read_runs(&parts, delimiter, &heading, progress);
        let faulty = runs.iter().position(|run| run.fault.is_some());
        match faulty.map(|at| (at, runs[at].fault)) {
            // The cut was inside a cell, so the runs after it started in the wrong place.
            Some((at, Some(Fault::OpenQuote))) if at + 1 < parts.len() => {
                let before: usize = parts[..at].iter().map(|part| part.len()).sum();
                parts.splice(at.., [&data[before..]]);
                continue;
            }
            Some((at, Some(fault))) => return Err(describe(fault, &runs[..=at], &heading)),
            _ => {}
        }
        let columns = runs.iter().flat_map(|run| run.columns.iter().enumerate());
        let mistaken = columns.filter(|it| matches!(it.1, Cells::Mistaken)).collect_vec();
        if mistaken.is_empty() {
            return columns::assemble(&heading, runs, delimiter);
        }
        mistaken.into_iter().for_each(|(column, _)| heading.needs_text[column] = true);
    }
}

fn cut(mut data: &[u8]) -> Vec<&[u8]> {
    let mut parts = Vec::new();
    while !data.is_empty() {
        let end = data.get(RUN_BYTES..).and_then(|rest| memchr::memchr(b'\n', rest));
        let (part, rest) = data.split_at(end.map_or(data.len(), |end| RUN_BYTES + end + 1));
        parts.push(part);
        data = rest;
    }
    parts
}

fn read_runs(
    parts: &[&[u8]],
    delimiter: u8,
    heading: &Heading,
    progress: Progress<'_>,
) -> Vec<Run> {
    let (cells, done) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let admit = |count: usize| cells.fetch_add(count, Relaxed) + count <= MOST_CELLS;
    let read = |part: &&[u8]| {
        let run = Run::read(part, delimiter, heading, admit);
        progress((done.fetch_add(1, Relaxed) + 1) as f64 / parts.len() as f64);
        run
    };
    parts.par_iter().map(read).collect()
}

/// The fault is in the last row of these runs.
fn describe(fault: Fault, runs: &[Run], heading: &Heading) -> String {
    let row = heading.rows_before + runs.iter().map(|run| run.length).sum::<usize>();
    let width = heading.needs_text.len();
    match fault {
        Fault::Width(found) => {
            let model = if heading.header.is_some() { "the header" } else { "the first row" };
            let cells = if found == 1 { "cell" } else { "cells" };
            format!("row {row} has {found} {cells}, but {model} has {width}")
        }
        Fault::OpenQuote => format!("a quote in row {row} is never closed"),
        Fault::TooManyCells => format!("it has more than {MOST_CELLS} cells, which is the limit"),
    }
}
