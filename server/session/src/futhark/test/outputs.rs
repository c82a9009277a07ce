//! A case's `output`, as `skald test --update` writes it: in the form that it had.

use std::io::Write;
use std::ops::Range;

use analysis::{TextRange, TextSize};
use engine::ir::{Value, element_count};
use flate2::write::GzEncoder;
use itertools::Itertools;

use super::blocks::Source;
use super::judge::Suite;
use crate::corrections::{Expectation, Place};
use crate::formats::futhark::{is_binary, write_binary};
use crate::formats::packed::contents_within;
use crate::futhark::entry::text_of;

/// More elements are never written between braces, and a new file of them is binary.
const MOST_AS_TEXT: usize = 10_000;
/// In bytes, about.
const LONGEST_LINE: usize = 80;
const HAS_COMMENT: &str = "the expected output has a comment in it, which would be lost";

impl Suite<'_> {
    /// `found` are the results of a case that they don't pass.
    pub(super) fn expectation(&self, source: &Source, found: Option<&[Value]>) -> Expectation {
        match source {
            Source::Inline(range) => {
                let [start, end] = [range.start, range.end].map(|at| TextSize::new(at as u32));
                Expectation {
                    place: Place::in_source(self.db, self.file, TextRange::new(start, end)),
                    correction: found.map(|values| self.between_braces(range, values)),
                }
            }
            Source::File(name) => Expectation {
                place: Place::file(self.beside(name)),
                correction: found.map(|values| self.in_file(name, values)),
            },
        }
    }

    fn between_braces(&self, old: &Range<usize>, values: &[Value]) -> Result<Vec<u8>, String> {
        if self.plain[old.clone()].contains("--") {
            return Err(HAS_COMMENT.into());
        } else if is_large(values) {
            return Err(format!(
                "over {MOST_AS_TEXT} elements need a file, as in `output @ name.out`"
            ));
        }
        let line_end = if self.file.text(self.db).contains("\r\n") { "\r\n" } else { "\n" };
        let (mut text, mut length) = (String::new(), 0);
        for word in values.iter().map(text_of).join(" ").split(' ') {
            if length > 0 && length + word.len() > LONGEST_LINE {
                text.extend([line_end, "--  "]);
                length = 0;
            }
            text.extend([" ", word]);
            length += word.len() + 1;
        }
        Ok((text + " ").into_bytes())
    }

    fn in_file(&self, name: &str, values: &[Value]) -> Result<Vec<u8>, String> {
        let is_it = |input: &Source| matches!(input, Source::File(it) if Place::file(self.beside(it)) == Place::file(self.beside(name)));
        if self.spec.cases.iter().any(|case| is_it(&case.input)) {
            return Err(format!("{name} is also an input, which would be lost"));
        }
        let old = contents_within(&self.beside(name), u64::MAX).ok().filter(|it| !it.is_empty());
        let mut bytes = Vec::new();
        let written = match old {
            _ if old.as_deref().map_or_else(|| is_large(values), is_binary) => {
                values.iter().try_for_each(|value| write_binary(value, &mut bytes))
            }
            Some(old) if old.windows(2).any(|pair| pair == b"--") => return Err(HAS_COMMENT.into()),
            _ => values.iter().try_for_each(|value| writeln!(bytes, "{}", text_of(value))),
        };
        let packed = written.and_then(|()| {
            if !name.ends_with(".gz") {
                return Ok(bytes);
            }
            let mut encoder = GzEncoder::new(Vec::new(), Default::default());
            encoder.write_all(&bytes).and_then(|()| encoder.finish())
        });
        packed.map_err(|error| error.to_string())
    }
}

fn is_large(values: &[Value]) -> bool {
    values.iter().map(|value| element_count(value.shape())).sum::<usize>() > MOST_AS_TEXT
}
