//! What the REPL prints for an entry: text for a person, or one line of JSON.

use std::io::{self, BufWriter, Write};

use itertools::Itertools;
use serde_json::{Value, json};
use session::formats::json;
use session::kernel::{KeptValue, Outcome};
use session::printing::Printed;
use session::protocol::{Answer, Status};

use super::Repl;
use super::abridged::abridged;
use crate::cli::{Failure, terminal};

impl Repl {
    pub(super) fn print_outcome(&mut self, outcome: &Outcome) -> io::Result<()> {
        match &outcome.defined {
            _ if outcome.answer.status != Status::Ok => self.print_failure(&outcome.answer),
            Some(names) if self.json => print_line(json!({ "defined": names })),
            Some(names) if self.is_interactive => {
                let values = self.kernel.values();
                values
                    .iter()
                    .filter(|it| names.contains(&it.name))
                    .map(listed)
                    .try_for_each(print_line)
            }
            Some(_) => Ok(()),
            None => self.print_result(&outcome.answer),
        }
    }

    fn print_result(&self, answer: &Answer) -> io::Result<()> {
        let language = self.kernel.language();
        match (self.kernel.last_result(), self.json) {
            (Some(data), true) => {
                let mut out = BufWriter::new(io::stdout().lock());
                json::write_data(Printed { language, data: &data }, &mut out)?;
                out.flush()
            }
            (Some(data), false) => print_line(abridged(Printed { language, data: &data })),
            // A function or a lazy array, of which only the worker has seen anything.
            (None, true) => {
                let mut line = json!({ "type": answer.ty, "value": answer.value });
                if let Some(shape) = &answer.shape {
                    line["shape"] = json!(shape);
                }
                print_line(line)
            }
            (None, false) => print_line(&answer.text),
        }
    }

    pub(super) fn print_failure(&mut self, answer: &Answer) -> io::Result<()> {
        if !matches!(self.failure, Some(Failure::Internal)) {
            self.failure =
                Some(if answer.internal { Failure::Internal } else { Failure::Reported });
        }
        match &answer.failure {
            _ if self.json => return print_line(json!({ "error": answer.text })),
            Some(_) => note(&format!("{}\n", answer.text)),
            None => terminal::print_error(&answer.text),
        }
        Ok(())
    }

    /// What a command says, under this key in JSON.
    pub(super) fn print_text(&self, key: &str, text: &str) -> io::Result<()> {
        match self.json {
            true => print_line(Value::from_iter([(key, text)])),
            false => print_line(text),
        }
    }

    pub(super) fn print_values(&self) -> io::Result<()> {
        match self.kernel.values() {
            values if self.json => print_line(json!({ "values": values })),
            values if values.is_empty() => print_line("no value is kept"),
            values => print_line(values.iter().map(listed).join("\n")),
        }
    }
}

fn listed(KeptValue { name, ty, stale, .. }: &KeptValue) -> String {
    format!("{name}: {ty}{}", if *stale { " (stale)" } else { "" })
}

fn print_line(line: impl std::fmt::Display) -> io::Result<()> {
    writeln!(io::stdout(), "{line}")
}

/// On standard error, so that it's no part of a result.
pub fn note(text: &str) {
    // With standard error closed there is nobody left to tell.
    let _ = io::stderr().write_all(format!("{text}\n").as_bytes());
}
