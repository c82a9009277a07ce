//! Values as text, in their language's notation: whole for a terminal, or cut short for an editor.

use std::fmt;
use std::sync::LazyLock;
use std::time::Duration;

use analysis::Language;
use engine::{Data, Layout, Part};
use itertools::Itertools;
use regex_lite::{Captures, Regex};

/// In characters.
const SUMMARY_LENGTH: usize = 80;
/// In characters, and about as far as a value goes at the end of a line.
const INLINE_LENGTH: usize = 48;
/// In characters: the least room of a field in a summary, and the most that all of them may take.
const FIELD_LENGTH: usize = 20;
const FIELDS_LENGTH: usize = 400;
/// In bytes: as much of a printed value as a summary could show.
const SUMMARISED: usize = 2000;
/// Significant ones.
const SUMMARY_DIGITS: usize = 6;

#[derive(Clone, Copy)]
pub struct Printed<'a> {
    pub language: Language,
    pub data: &'a Data,
}

impl Printed<'_> {
    pub fn ty(self) -> String {
        engine::notation(self.language).type_text(self.data.part())
    }

    /// About `length` bytes, which the fields of a tuple or record share. The rest is never formatted.
    pub fn start(self, length: usize) -> String {
        start_of(self.language, self.data.part(), length)
    }

    /// On one short line, with a little of every field.
    pub fn summary(self) -> String {
        self.by_fields(SUMMARY_LENGTH).unwrap_or_else(|| value_summary(&self.start(SUMMARISED)))
    }

    /// Shorter still, for the end of a line. `ty` may be empty, to leave out the shape.
    pub fn inline(self, ty: &str) -> String {
        self.by_fields(INLINE_LENGTH).unwrap_or_else(|| inline(&self.start(SUMMARISED), ty))
    }

    fn by_fields(self, room: usize) -> Option<String> {
        let has_fields = !self.data.layout.named_fields().is_empty();
        has_fields.then(|| cut(brief(self.language, self.data.part(), room), FIELDS_LENGTH))
    }
}

/// As [`Printed::start`], for a part of a value.
pub fn start_of(language: Language, part: Part<'_>, length: usize) -> String {
    first_bytes(language, part, length).unwrap_or_else(|start| {
        let share = length / part.fields().len().max(1);
        let field = |field| start_of(language, field, share);
        (share >= FIELD_LENGTH)
            .then(|| with_fields(language, part, field))
            .flatten()
            .unwrap_or(start)
    })
}

/// The error is the start of a value that is longer.
fn first_bytes(language: Language, part: Part<'_>, length: usize) -> Result<String, String> {
    let mut bounded = Bounded { text: String::new(), length };
    match engine::notation(language).write_value(part, &mut bounded) {
        Ok(()) => Ok(bounded.text),
        Err(fmt::Error) => Err(bounded.text + "…"),
    }
}

/// In about `room` characters, or as many more as its fields need.
fn brief(language: Language, part: Part<'_>, room: usize) -> String {
    let (Ok(text) | Err(text)) = first_bytes(language, part, SUMMARISED);
    let (line, share) = (compact(&text), FIELD_LENGTH.max(room / part.fields().len().max(1)));
    if line.chars().count() <= room {
        return line;
    }
    with_fields(language, part, |field| brief(language, field, share))
        .unwrap_or_else(|| cut(line, room))
}

/// A tuple or a record, with these texts for its fields.
fn with_fields<'d>(
    language: Language,
    part: Part<'d>,
    text_of: impl Fn(Part<'d>) -> String,
) -> Option<String> {
    let texts = part.fields().into_iter();
    let texts = texts.map(|field| Layout::Function { ty: String::new(), text: text_of(field) });
    let layout = match part.layout {
        Layout::Tuple(fields) if !fields.is_empty() => Layout::Tuple(texts.collect()),
        Layout::Record(fields) => {
            Layout::Record(fields.iter().map(|(name, _)| name.clone()).zip(texts).collect())
        }
        _ => return None,
    };
    Some(Printed { language, data: &Data { layout, leaves: Vec::new() } }.to_string())
}

/// `a = 1, b = [2, 3, …]`, with a little of each.
pub fn named_values(language: Language, values: &[(String, Data)]) -> String {
    let share = FIELD_LENGTH.max(SUMMARY_LENGTH / values.len().max(1));
    let named =
        |(name, data): &(String, Data)| format!("{name} = {}", brief(language, data.part(), share));
    cut(values.iter().map(named).join(", "), FIELDS_LENGTH)
}

impl fmt::Display for Printed<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        engine::notation(self.language).write_value(self.data.part(), f)
    }
}

/// The start of `text`, on one short line.
pub fn summary(text: &str) -> String {
    let line = text.split_whitespace().join(" ");
    match line.char_indices().nth(SUMMARY_LENGTH) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}

/// The [`summary`] of a printed value, with fewer digits so that more of it fits.
pub fn value_summary(text: &str) -> String {
    summary(&compact(text))
}

fn compact(text: &str) -> String {
    static DECIMAL: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(\d+)\.(\d+)").expect("it is valid"));
    let line = text.split_whitespace().join(" ");
    // Undoes the layout of a list that was spread over lines.
    let line = line.replace(" ,", ",").replace("[ ", "[").replace(" ]", "]");
    let shorter = |number: &Captures<'_>| rounded(&number[0], &number[1], &number[2]);
    DECIMAL.replace_all(&line, shorter).into()
}

/// Ends a longer line between two elements, after about `room` characters.
fn cut(line: String, room: usize) -> String {
    let Some((end, _)) = line.char_indices().nth(room) else { return line };
    let later = || line.find(", ").filter(|&comma| comma < SUMMARY_LENGTH);
    line[..end].rfind(", ").or_else(later).map_or_else(|| summary(&line), |at| closed(&line[..at]))
}

/// A printed value for the end of a line: a few elements and, unless the text shows it, the shape.
pub fn inline(text: &str, ty: &str) -> String {
    let shown = cut(compact(text), INLINE_LENGTH);
    let is_bare_array = text.starts_with('[') && ty.starts_with('[') && ty.len() <= INLINE_LENGTH;
    if is_bare_array { format!("{shown} : {ty}") } else { shown }
}

/// The start of a list, with an ellipsis and the brackets that it leaves open.
fn closed(start: &str) -> String {
    let mut open = Vec::new();
    for character in start.chars() {
        match character {
            '[' => open.push(']'),
            '(' => open.push(')'),
            '{' => open.push('}'),
            _ => drop(open.pop_if(|closer| *closer == character)),
        }
    }
    format!("{start}, …{}", open.iter().rev().join(""))
}

/// The first of `count` values of one place, each on a line with its number, from 0.
pub fn series(texts: &[&str], count: u64) -> String {
    let lines = texts.iter().zip(0..).map(|(text, number)| format!("{number}: {text}"));
    let rest = count - texts.len() as u64;
    lines.chain((rest > 0).then(|| format!("and {rest} more"))).join("\n")
}

/// Likewise, for the end of a line.
pub fn inline_series(
    language: Language,
    first: &[Data],
    count: u64,
    last: Option<&Data>,
) -> String {
    let (mut length, inline) = (0, |data| Printed { language, data }.inline(""));
    let shown = first.iter().map(inline).take_while_inclusive(|text| {
        length += text.chars().count() + 2;
        length < INLINE_LENGTH * 2 / 3
    });
    let shown = shown.collect_vec();
    match count - shown.len() as u64 {
        0 => shown.join("; "),
        rest => {
            let end = last.map(|last| format!(", up to {}", inline(last))).unwrap_or_default();
            format!("{}; and {rest} more{end}", shown.join("; "))
        }
    }
}

/// With two or three digits.
pub fn duration(taken: Duration) -> String {
    match taken.as_secs_f64() * 1000.0 {
        milliseconds @ ..9.95 => format!("{milliseconds:.1} ms"),
        milliseconds @ ..999.5 => format!("{milliseconds:.0} ms"),
        milliseconds => format!("{:.1} s", milliseconds / 1000.0),
    }
}

/// With three digits, for a run, which is often far shorter than anything else that is timed.
pub fn short_duration(taken: Duration) -> String {
    let (amount, unit) = match taken.as_secs_f64() {
        seconds @ ..0.000_999_5 => (seconds * 1e6, "µs"),
        seconds @ ..0.9995 => (seconds * 1e3, "ms"),
        seconds => (seconds, "s"),
    };
    let decimals = usize::from(amount < 99.95) + usize::from(amount < 9.995);
    format!("{amount:.decimals$} {unit}")
}

/// Keeps its trailing zeros, which show that digits were dropped.
fn rounded(number: &str, whole: &str, fraction: &str) -> String {
    let decimals = match whole {
        "0" => SUMMARY_DIGITS + fraction.bytes().take_while(|&digit| digit == b'0').count(),
        _ => SUMMARY_DIGITS.saturating_sub(whole.len()).max(1),
    };
    match number.parse::<f64>() {
        Ok(value) if fraction.len() > decimals => format!("{value:.decimals$}"),
        _ => number.into(),
    }
}

struct Bounded {
    text: String,
    length: usize,
}

impl fmt::Write for Bounded {
    fn write_str(&mut self, piece: &str) -> fmt::Result {
        let fits = piece.floor_char_boundary(self.length - self.text.len());
        self.text.push_str(&piece[..fits]);
        if fits == piece.len() { Ok(()) } else { Err(fmt::Error) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_inline_value_is_cut_between_elements() {
        let text = format!("[[{}], [1]]", (100..200).join(", "));
        let expected = "[[100, 101, 102, 103, 104, 105, 106, 107, 108, …]] : [2][100]i32";
        assert_eq!(inline(&text, "[2][100]i32"), expected);
        assert_eq!(inline("(1, 2.123456789)", "(i32, f64)"), "(1, 2.12346)");
    }

    #[test]
    fn a_summary_rounds_floats_and_nothing_else() {
        let text = "[ 0.5\n, 0.00123456789\n, -12.3456789e-7\n, 0.99999999\n, 1234567.89, 9007199254740993 ]";
        assert_eq!(
            value_summary(text),
            "[0.5, 0.00123457, -12.3457e-7, 1.000000, 1234567.9, 9007199254740993]"
        );
    }
}
