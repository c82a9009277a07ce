//! CSV, TSV and text matrices. The text is cut at line ends, and the runs are read side by side.

use std::path::Path;

use itertools::Itertools;
use rayon::prelude::*;

use crate::cells::{Cells, Fault, Run};
use crate::heading::Heading;
use crate::text::{PART_BYTES, PlainFile, Text};
use crate::{Host, MOST_CELLS, Table, columns, dialect, numbers, runs};

/// Of a large file, this much is taken to show its dialect and its heading.
const HEAD_BYTES: usize = 4 * PART_BYTES;

pub fn read_delimited(bytes: &[u8], host: Host<'_>) -> Result<Table, String> {
    let label = csv_nose::detect_encoding(bytes).name;
    let encoding = encoding_rs::Encoding::for_label(label.as_bytes()).unwrap_or(encoding_rs::UTF_8);
    let text = encoding.decode(bytes).0;
    let (text, delimiter) = dialect::delimited(text.as_bytes());
    let tidy = dialect::without_spaces_before_quotes(text, delimiter);
    read(tidy.as_deref().unwrap_or(text), delimiter, host)
}

/// As [`read_delimited`] does with the file's bytes. Gives nothing unless it's large, and needs no converting.
pub fn read_large(path: &Path, host: Host<'_>) -> Option<Result<Table, String>> {
    let (file, mut buffer) =
        (PlainFile::new(path).filter(|it| it.length() > HEAD_BYTES)?, Vec::new());
    let head = file.part(0..file.line_end(HEAD_BYTES), &mut buffer);
    let (text, delimiter) = dialect::delimited(head.strip_prefix(b"\xef\xbb\xbf").unwrap_or(head));
    let heading = Heading::find(text, delimiter).ok()?;
    let start = head.len() - text.len() + heading.start;
    let table = read_below(heading, (&file, start), delimiter, host);
    (!file.has_failed()).then_some(table)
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

pub fn read(text: &[u8], delimiter: u8, host: Host<'_>) -> Result<Table, String> {
    let heading = Heading::find(text, delimiter)?;
    let start = heading.start;
    read_below(heading, (text, start), delimiter, host)
}

fn read_below(
    mut heading: Heading,
    (text, start): (&(impl Text + ?Sized), usize),
    delimiter: u8,
    host: Host<'_>,
) -> Result<Table, String> {
    let mut parts = text.cut(start);
    loop {
        let runs = runs::read((text, &parts), delimiter, &heading, host);
        let faulty = runs.iter().position(|run| run.fault.is_some());
        match faulty.map(|at| (at, runs[at].fault)) {
            // The cut was inside a cell, so the runs after it started in the wrong place.
            Some((at, Some(Fault::OpenQuote))) if at + 1 < parts.len() => {
                parts.truncate(at + 1);
                parts[at].end = text.length();
                continue;
            }
            Some((at, Some(fault))) => return Err(describe(fault, &runs[..=at], &heading)),
            _ => {}
        }
        let columns = runs.iter().flat_map(|run| run.columns.iter().enumerate());
        let mistaken = columns.filter(|it| matches!(it.1, Cells::Mistaken)).collect_vec();
        if !mistaken.is_empty() {
            mistaken.into_iter().for_each(|(column, _)| heading.needs_text[column] = true);
        } else if heading.needs_text.contains(&false)
            && runs.par_iter().any(|run| run.columns.iter().any(Cells::has_decimal_comma))
        {
            // Here the point in `1.500` may part thousands, so a number's spelling matters in every column.
            heading.needs_text.fill(true);
        } else {
            return columns::assemble(&heading, runs, delimiter, host);
        }
    }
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
