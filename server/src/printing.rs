//! Values as text, in their language's notation: whole for a terminal, or cut short for an editor.

use std::fmt;

use analysis::Language;
use engine::evaluate::Data;
use itertools::Itertools;
use serde_json::{Value, json};

/// In characters.
const SUMMARY_LENGTH: usize = 100;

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
    // Undoes the layout of a list that was spread over lines.
    let line = line.replace(" ,", ",").replace("[ ", "[").replace(" ]", "]");
    match line.char_indices().nth(SUMMARY_LENGTH) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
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
