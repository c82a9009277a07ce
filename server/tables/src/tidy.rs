//! The quick way through rows as programs write them: one pass, which parses each number where it lies.
//! It gives up at anything else, and the run is then read by the `csv` crate.

use crate::cells::Cells;
use crate::dialect::SPACES;
use crate::numbers;

/// Adds the text's rows to the columns, and gives their number.
pub fn read(mut text: &[u8], delimiter: u8, columns: &mut [Cells]) -> Option<usize> {
    let (mut rows, last) = (0, columns.len().checked_sub(1)?);
    while !text.is_empty() {
        // A row that holds nothing is to be skipped.
        let mut is_filled = false;
        for (position, column) in columns.iter_mut().enumerate() {
            let length = match column {
                Cells::Numbers(all) => {
                    let (number, length) = numbers::leading(text)?;
                    all.push(number);
                    is_filled |= length > 0;
                    length
                }
                Cells::Texts { bytes, ends } => {
                    let (cell, length) = leading_text(text, delimiter)?;
                    bytes.extend_from_slice(cell);
                    ends.push(bytes.len() as u32);
                    is_filled = is_filled || cell.iter().any(|&it| it != b'-');
                    length
                }
                Cells::Mistaken => return None,
            };
            text = match (&text[length..], position == last) {
                _ if length == 0 && delimiter == SPACES => return None,
                ([next, rest @ ..], false) if *next == delimiter => rest,
                ([b'\n', rest @ ..] | [b'\r', b'\n', rest @ ..] | rest @ [], true) => rest,
                _ => return None,
            };
        }
        if !is_filled {
            return None;
        }
        rows += 1;
    }
    Some(rows)
}

/// A cell on one line, and the length that it's written with.
#[inline]
fn leading_text(text: &[u8], delimiter: u8) -> Option<(&[u8], usize)> {
    let (text, is_quoted) = text.strip_prefix(b"\"").map_or((text, false), |it| (it, true));
    let closer = if is_quoted { b'"' } else { delimiter };
    let end = memchr::memchr3(closer, b'\r', b'\n', text).unwrap_or(text.len());
    let is_sound = !is_quoted || text.get(end) == Some(&b'"');
    let cell = text[..end].trim_ascii();
    let may_be_comment = cell.starts_with(b"#");
    (is_sound && !may_be_comment).then_some((cell, end + 2 * usize::from(is_quoted)))
}
