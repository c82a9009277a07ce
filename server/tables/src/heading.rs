//! Finds the header among a table's first rows, and names the columns.

use std::cmp::Reverse;

use itertools::Itertools;

use crate::MOST_COLUMNS;
use crate::dialect::Rows;
use crate::numbers::{Kind, Mark};

const SAMPLED_ROWS: usize = 200;

pub struct Heading {
    /// As it's written, with an empty cell for each column that has no name.
    pub header: Option<Vec<String>>,
    /// Where the data starts, and how many rows come before.
    pub start: usize,
    pub rows_before: usize,
    /// For each column, whether the first rows show that it isn't all plain numbers.
    pub needs_text: Vec<bool>,
}

struct Row {
    number: usize,
    end: usize,
    cells: Vec<(String, Kind)>,
}

impl Heading {
    pub fn find(text: &[u8], delimiter: u8) -> Result<Heading, String> {
        let rows = sample(text, delimiter)?;
        let body = &rows[rows.len() / 2..];
        let span = body.iter().map(|row| row.cells.len()).max().ok_or("it is empty")?;
        let is_numeric = (0..span).map(|column| is_numeric(body, column)).collect_vec();
        let first_data = rows.iter().position(|row| row.is_data(&is_numeric));
        let filled = body.iter().map(Row::filled).max().unwrap_or(0);
        let header = match first_data {
            Some(end) => header_among(&rows[..end], span, filled),
            None => rows.iter().position(|row| 2 * row.filled() > filled),
        };
        let skipped = header.map(|at| at + 1).or(first_data).unwrap_or(0);
        let (before, data) = rows.split_at(skipped);
        let header = header.map(|at| rows[at].cells.iter().map(|it| it.0.clone()).collect_vec());
        if let (None, [.., title], [first, ..]) = (&header, before, data)
            && (delimiter, span) == (b',', 2)
            && title.cells.len() == 1
            && !title.cells[0].0.starts_with('#')
            && data.iter().all(|row| row.cells.iter().all(|it| it.0.bytes().all(is_whole)))
        {
            return Err(format!(
                "row {} may be two columns or one number with a decimal comma, as row {} names only \
                 one column: name both, or write a decimal point",
                first.number, title.number
            ));
        }
        let width = header.as_ref().map_or(data.first().map_or(0, |it| it.cells.len()), Vec::len);
        // Where a comma may be the decimal mark, a point may part the thousands.
        let has_commas = delimiter == b';'
            || data.iter().flat_map(|row| &row.cells).any(|it| it.1 == Kind::Marked(Mark::Comma));
        let needs_text = |column: usize| {
            let mut cells = data.iter().filter_map(|row| row.cells.get(column));
            has_commas || cells.any(|it| crate::numbers::plain(it.0.as_bytes()).is_none())
        };
        let (start, rows_before) = before.last().map_or((0, 0), |row| (row.end, row.number));
        // The second half of the header's CRLF is no empty row.
        let is_split = text[..start].ends_with(b"\r") && text[start..].starts_with(b"\n");
        let start = start + usize::from(is_split);
        Ok(Heading { header, start, rows_before, needs_text: (0..width).map(needs_text).collect() })
    }

    /// As a message names it.
    pub fn describe(&self, column: usize) -> String {
        match self.written(column) {
            "" => format!("column {}", column + 1),
            written => format!("column {} (`{}`)", column + 1, shortened(written)),
        }
    }

    pub fn written(&self, column: usize) -> &str {
        self.header.as_ref().map_or("", |header| &header[column])
    }
}

/// `Conc. (mg/L)` is `conc_mg_l`. `position` counts from 0, and names what has no letters or digits.
pub fn field_name(written: &str, position: usize) -> String {
    let words = written.split(|it: char| !it.is_ascii_alphanumeric()).filter(|it| !it.is_empty());
    match words.map(str::to_ascii_lowercase).join("_") {
        name if name.is_empty() => format!("column_{}", position + 1),
        name if name.starts_with(|it: char| it.is_ascii_digit()) => format!("x{name}"),
        name => name,
    }
}

/// Fit for one line of a message.
pub fn shortened(cell: &str) -> String {
    const LONGEST: usize = 40;
    let shown = cell.chars().take(LONGEST).map(|it| if it.is_control() { ' ' } else { it });
    shown.chain(cell.chars().nth(LONGEST).map(|_| '…')).collect()
}

fn is_whole(byte: u8) -> bool {
    byte.is_ascii_digit() || byte == b'-'
}

fn sample(text: &[u8], delimiter: u8) -> Result<Vec<Row>, String> {
    let (mut reader, mut rows) = (Rows::new(text, delimiter), Vec::new());
    while rows.len() < SAMPLED_ROWS && reader.advance(rows.is_empty()) {
        if reader.cells().nth(MOST_COLUMNS).is_some() {
            return Err(format!("it has more than {MOST_COLUMNS} columns, which is the limit"));
        }
        let cells = reader.cells().map(|it| (String::from_utf8_lossy(it).into(), Kind::of(it)));
        rows.push(Row { number: reader.number, end: reader.offset(), cells: cells.collect() });
    }
    Ok(rows)
}

fn is_numeric(body: &[Row], column: usize) -> bool {
    let kinds = body.iter().filter_map(|row| Some(row.cells.get(column)?.1));
    let texts = kinds.clone().filter(|&kind| kind == Kind::Text).count();
    kinds.filter(|&kind| is_value(kind)).count() >= texts.max(1)
}

fn is_value(kind: Kind) -> bool {
    kind.is_number() || kind == Kind::Boolean
}

/// The row above the data that names the most columns. Of equals it's the first, so that a row of units
/// is reported rather than taken for the names, unless an empty row sets a later one apart.
fn header_among(rows: &[Row], span: usize, filled: usize) -> Option<usize> {
    let merit = |&at: &usize| {
        let row = &rows[at];
        let excess = row.cells.iter().skip(span).filter(|it| !it.0.is_empty()).count();
        let texts = row.cells.iter().filter(|it| it.1 == Kind::Text).count();
        let is_apart = at > 0 && row.number > rows[at - 1].number + 1;
        let is_comment = row.cells[0].0.starts_with('#');
        (texts.saturating_sub(2 * excess), row.filled(), !is_comment, is_apart, Reverse(at))
    };
    let is_title = |row: &Row| row.filled() == 1 && filled > 1 && !row.cells[0].0.is_empty();
    (0..rows.len()).filter(|&at| !is_title(&rows[at])).max_by_key(merit)
}

impl Row {
    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.0.is_empty()).count()
    }

    fn is_data(&self, is_numeric: &[bool]) -> bool {
        let mut cells = self.cells.iter().zip(is_numeric).filter(|it| *it.1).map(|it| it.0);
        cells.clone().any(|cell| is_value(cell.1))
            && cells.all(|(text, kind)| *kind != Kind::Text || crate::numbers::is_spoilt(text))
    }
}
