//! Values as text, in their language's notation: whole for a terminal, or cut short for an editor.

use std::fmt;
use std::sync::LazyLock;

use analysis::Language;
use engine::evaluate::Data;
use itertools::Itertools;
use regex_lite::{Captures, Regex};
use serde_json::{Value, json};

/// In characters.
const SUMMARY_LENGTH: usize = 80;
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

    /// Present for an array.
    pub fn shape(self) -> Option<Vec<usize>> {
        Some(self.data.part().shape().to_vec()).filter(|shape| !shape.is_empty())
    }

    /// What `--json` prints.
    pub fn json(self) -> Value {
        let mut object = json!({ "type": self.ty() });
        object["value"] = self.data.part().to_json();
        if let Some(shape) = self.shape() {
            object["shape"] = shape.into();
        }
        object
    }

    /// At most `length` bytes and an ellipsis. The rest is never formatted.
    pub fn start(self, length: usize) -> String {
        let mut bounded = Bounded { text: String::new(), length };
        match engine::notation(self.language).write_value(self.data.part(), &mut bounded) {
            Ok(()) => bounded.text,
            Err(fmt::Error) => bounded.text + "…",
        }
    }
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
    static DECIMAL: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(\d+)\.(\d+)").expect("it is valid"));
    let line = text.split_whitespace().join(" ");
    // Undoes the layout of a list that was spread over lines.
    let line = line.replace(" ,", ",").replace("[ ", "[").replace(" ]", "]");
    summary(
        &DECIMAL.replace_all(&line, |number: &Captures<'_>| {
            rounded(&number[0], &number[1], &number[2])
        }),
    )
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
    fn a_summary_rounds_floats_and_nothing_else() {
        let text = "[ 0.5\n, 0.00123456789\n, -12.3456789e-7\n, 0.99999999\n, 1234567.89, 9007199254740993 ]";
        assert_eq!(
            value_summary(text),
            "[0.5, 0.00123457, -12.3457e-7, 1.000000, 1234567.9, 9007199254740993]"
        );
    }
}
