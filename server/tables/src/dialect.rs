//! What parts a text's cells, and the rows that result.

use csv::ByteRecord;
use itertools::Itertools;

/// Stands for any run of spaces, which is how NumPy and Fortran write a matrix.
pub const SPACES: u8 = b' ';
/// Those that text is less likely to hold come first.
const DELIMITERS: [u8; 4] = *b"\t;|,";
const SAMPLED_LINES: usize = 100;

/// A text's rows, numbered as a spreadsheet would show them.
pub struct Rows<'a> {
    text: &'a [u8],
    reader: csv::Reader<&'a [u8]>,
    record: ByteRecord,
    skips_empty_cells: bool,
    /// Of the current row, from 1.
    pub number: usize,
}

/// The text without any line that names its delimiter, and that delimiter.
pub fn delimited(text: &[u8]) -> (&[u8], u8) {
    match text {
        // Excel's way. The line's end stays, and so do the rows' numbers.
        [b's', b'e', b'p', b'=', delimiter, b'\r' | b'\n', ..] => (&text[5..], *delimiter),
        _ => (text, delimiter(text)),
    }
}

/// Only the delimiters that most lines hold are considered, since the sniffer would also take the
/// slashes of dates or the spaces of a lone column of text.
fn delimiter(text: &[u8]) -> u8 {
    let lines = text.split(|byte| b"\r\n".contains(byte)).map(<[u8]>::trim_ascii);
    let lines = lines.filter(|it| !it.is_empty() && !it.starts_with(b"# "));
    let lines = lines.take(SAMPLED_LINES).collect_vec();
    let sample = lines.join(&b'\n');
    let unquoted = sample.split(|&byte| byte == b'"').step_by(2).collect_vec().join(&b'"');
    let rows = unquoted.split(|&byte| byte == b'\n').collect_vec();
    // A title may take up the first half of a short table.
    let body = &rows[rows.len() / 2..];
    let is_common = |it: &u8| {
        let most =
            |rows: &[&[u8]]| 2 * rows.iter().filter(|row| row.contains(it)).count() > rows.len();
        most(body) || most(&rows)
    };
    let is_decimal = |row: &&[u8]| {
        let is_digit = |at: usize| row.get(at).is_some_and(u8::is_ascii_digit);
        memchr::memchr_iter(b',', row).all(|at| is_digit(at.wrapping_sub(1)) && is_digit(at + 1))
    };
    let common = DELIMITERS.into_iter().filter(is_common).collect_vec();
    match common[..] {
        [] if body.iter().all(|row| is_spaced_numbers(row)) && is_common(&SPACES) => SPACES,
        [] => DELIMITERS.into_iter().find(|it| rows[0].contains(it)).unwrap_or(b','),
        [only] => only,
        [other, b','] if body.iter().all(is_decimal) => other,
        [first, ..] => {
            let sniffed = csv_nose::Sniffer::new().sniff_bytes(&sample).ok();
            sniffed.map(|it| it.dialect.delimiter).filter(|it| common.contains(it)).unwrap_or(first)
        }
    }
}

fn is_spaced_numbers(row: &[u8]) -> bool {
    let mut words = row.split(|&byte| byte == SPACES);
    words.any(|word| !word.is_empty() && crate::numbers::plain(word).is_some())
}

impl<'a> Rows<'a> {
    pub fn new(text: &'a [u8], delimiter: u8) -> Self {
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(delimiter).has_headers(false).flexible(true).buffer_capacity(1 << 16);
        let (reader, record) = (builder.from_reader(text), ByteRecord::new());
        Rows { text, reader, record, skips_empty_cells: delimiter == SPACES, number: 0 }
    }

    /// Moves to the next row that holds anything but a comment, unless `with_comments`.
    pub fn advance(&mut self, with_comments: bool) -> bool {
        loop {
            self.number += self.blank_lines();
            // Bytes in memory, in rows of any length, give the reader nothing to fail on.
            if !self.reader.read_byte_record(&mut self.record).unwrap_or(false) {
                return false;
            }
            self.number += 1;
            // A row of dashes is a rule, or says that nothing has a unit.
            let is_filled = |cell: &&[u8]| cell.iter().any(|&byte| byte != b'-');
            let Some(first) = self.cells().find(is_filled) else { continue };
            let is_comment = match self.skips_empty_cells {
                true => first.starts_with(b"#"),
                false => !with_comments && first.starts_with(b"# ") && self.record.len() == 1,
            };
            if !is_comment {
                return true;
            }
        }
    }

    /// Without the spaces around them.
    #[inline]
    pub fn cells(&self) -> impl Iterator<Item = &[u8]> {
        let kept = self.record.iter().filter(|cell| !(self.skips_empty_cells && cell.is_empty()));
        kept.map(<[u8]>::trim_ascii)
    }

    /// Where the current row ends.
    pub fn offset(&self) -> usize {
        self.reader.position().byte() as usize
    }

    /// Whether the current row is the last, and seems to end inside quotes.
    pub fn is_cut_short(&self) -> bool {
        self.offset() == self.text.len()
            && self.record.iter().next_back().is_some_and(|cell| {
                let is_closed = self.text.trim_ascii_end().ends_with(b"\"");
                cell.ends_with(b"\n") || cell.contains(&b'\n') && !is_closed
            })
    }

    /// Those ahead, which the reader passes over.
    fn blank_lines(&self) -> usize {
        let ahead =
            (self.offset()..self.text.len()).take_while(|&at| b"\r\n".contains(&self.text[at]));
        ahead.filter(|&at| !self.text[..=at].ends_with(b"\r\n")).count()
    }
}

pub fn has_space_before_quote(text: &[u8]) -> bool {
    memchr::memmem::find(text, b" \"").is_some()
}

/// Moves each quote that follows a delimiter and spaces up to the delimiter, where the reader knows it.
pub fn without_spaces_before_quotes(text: &[u8], delimiter: u8) -> Option<Vec<u8>> {
    (delimiter != SPACES).then_some(())?;
    memchr::memmem::find(text, &[delimiter, b' ', b'"'])?;
    let mut tidy = Vec::with_capacity(text.len());
    for (count, part) in text.split(|&byte| byte == b'"').enumerate() {
        let trimmed = &part[..part.iter().rposition(|&byte| byte != b' ').map_or(0, |at| at + 1)];
        let is_before_quote = count % 2 == 0 && trimmed.ends_with(&[delimiter]);
        tidy.extend_from_slice(if is_before_quote { trimmed } else { part });
        tidy.push(b'"');
    }
    tidy.pop();
    Some(tidy)
}
