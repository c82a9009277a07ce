//! `skald annotate`: a file as the editor would show it, with types and results beside the source.

use std::collections::{BTreeMap, HashSet};
use std::io::Write;
use std::path::Path;

use analysis::{Definition, Span, TextRange, TextSize, line_index};
use anstyle::{AnsiColor, Style};
use engine::evaluate::Engine;
use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use super::{Options, check};
use crate::failure::Failure;
use crate::selection::{self, Action, Answer, Binding, Question, Status};

/// Notes line up after the longest line that has one, unless that would put them further right than this.
const LAST_COLUMN: usize = 66;

struct Note {
    style: Style,
    text: String,
}

pub fn run(path: &Path, inputs: Vec<(String, String)>, options: Options) -> Result<(), Failure> {
    let db = &*super::database();
    let file = super::open(db, path, options.language)?;
    let support = analysis::support(file.language(db));
    let definitions = support.definitions(db, file);
    let cursor = |definition: &Definition| TextRange::empty(definition.name_range.start());
    let line = |offset: TextSize| line_index(db, file).line_col(offset).line as usize;

    let units = definitions.iter().filter_map(|it| support.unit(db, file, cursor(it)).ok());
    let names: HashSet<String> =
        units.flat_map(|unit| unit.inputs).map(|input| input.name).collect();
    if let Some((name, _)) = inputs.iter().find(|(name, _)| !names.contains(name)) {
        return Err(Failure::Call(format!(
            "nothing in {} has an input named `{name}`",
            path.display()
        )));
    }
    let bindings =
        inputs.into_iter().map(|(name, text)| (name, Binding::Expression(text))).collect();
    let mut question = Question { action: Action::Evaluate, bindings, seed: options.seed };

    let mut engine = Engine::default();
    let mut notes: BTreeMap<usize, Vec<Note>> = BTreeMap::new();
    let mut failed = Vec::new();
    for definition in &definitions {
        let text = format!("{}: {}", definition.name, definition.ty);
        let signature = Note { style: Style::new().dimmed(), text };
        let selection = Span { file, range: cursor(definition) };
        notes.entry(line(definition.name_range.start())).or_default().push(signature);
        for action in Action::offered(definition.differentiable) {
            question.action = action;
            let answer = selection::answer(&mut engine, db, selection, &question);
            if !answer.missing.is_empty() {
                break;
            }
            notes.entry(line(definition.range.end())).or_default().push(note(action, &answer));
            if answer.status != Status::Ok {
                failed.push(answer);
                break;
            }
        }
    }
    print(file.text(db), &notes)?;
    check::require_no_errors(db, file)?;
    verdict(&failed)
}

fn note(action: Action, answer: &Answer) -> Note {
    let (colour, mark) = match (answer.status, action) {
        (Status::Ok, Action::Evaluate) => (AnsiColor::Green, '='),
        (Status::Ok, Action::Differentiate) => (AnsiColor::Cyan, '∇'),
        _ => (AnsiColor::Red, '✗'),
    };
    Note { style: colour.on_default(), text: format!("{mark} {}", answer.summary) }
}

/// A note has room for only the start of a message, so each is given in full here.
fn verdict(failed: &[Answer]) -> Result<(), Failure> {
    for text in failed.iter().map(|answer| &answer.text).unique() {
        eprintln!("{text}\n");
    }
    match failed {
        [] => Ok(()),
        _ if failed.iter().any(|answer| answer.internal) => Err(Failure::Internal),
        _ => Err(Failure::Reported),
    }
}

fn print(text: &str, notes: &BTreeMap<usize, Vec<Note>>) -> std::io::Result<()> {
    let lines: Vec<String> =
        text.lines().map(|line| line.trim_end().replace('\t', "    ")).collect();
    let widths = notes.keys().filter_map(|&number| Some(lines.get(number)?.width()));
    let column = widths.filter(|&width| width <= LAST_COLUMN).max().unwrap_or(0);
    let mut out = anstream::stdout().lock();
    for (number, line) in lines.iter().enumerate() {
        let mut left = line.as_str();
        let notes = notes.get(&number).map_or(&[][..], Vec::as_slice);
        if notes.is_empty() || left.width() > column {
            writeln!(out, "{}", std::mem::take(&mut left))?;
        }
        for Note { style, text } in notes {
            let padding = column - left.width();
            writeln!(
                out,
                "{}{:padding$}  {style}-- {text}{style:#}",
                std::mem::take(&mut left),
                ""
            )?;
        }
    }
    Ok(())
}
