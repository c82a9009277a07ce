//! `skald annotate`: a file as the editor would show it, with types and results beside the source.

use std::collections::{BTreeMap, HashSet};
use std::io::Write;
use std::path::Path;

use analysis::{Db, Definition, File, Span, TextRange, TextSize, line_index};
use anstyle::{AnsiColor, Style};
use engine::evaluate::Engine;
use itertools::Itertools;
use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use super::{Options, check};
use crate::failure::Failure;
use crate::selection::commands::{DIFFERENTIATE, EVALUATE, TRACE};
use crate::selection::{self, Answer, NoteKind, Question, Status, Surroundings, comments};

/// Notes line up after the longest line that has one, unless that would put them further right than this.
const LAST_COLUMN: usize = 66;

struct Note {
    style: Style,
    text: String,
}

struct Annotator<'a> {
    db: &'a dyn Db,
    file: File,
    engine: Engine,
    bindings: Value,
    seed: u64,
    /// By line.
    notes: BTreeMap<usize, Vec<Note>>,
    failed: Vec<Answer>,
}

pub fn run(path: &Path, inputs: Vec<(String, String)>, options: Options) -> Result<(), Failure> {
    let db = &*super::database();
    let file = super::open(db, path, options.language)?;
    let support = analysis::support(file.language(db));
    let definitions = support.definitions(db, file);

    let units = definitions.iter().filter_map(|it| support.unit(db, file, cursor(it)).ok());
    let names: HashSet<String> =
        units.flat_map(|unit| unit.inputs).map(|input| input.name).collect();
    if let Some((name, _)) = inputs.iter().find(|(name, _)| !names.contains(name)) {
        return Err(Failure::Call(format!(
            "nothing in {} has an input named `{name}`",
            path.display()
        )));
    }
    let mut annotator = Annotator {
        db,
        file,
        engine: Engine::default(),
        bindings: inputs.into_iter().collect(),
        seed: options.seed,
        notes: BTreeMap::new(),
        failed: Vec::new(),
    };
    definitions.iter().for_each(|definition| annotator.definition(definition));
    for comment in comments::all(file.text(db), support.comment_marker()) {
        let fields = json!({ "expression": &file.text(db)[comment.expression] });
        let answer = annotator.ask(EVALUATE, comment.range, fields);
        annotator.result(comment.range, AnsiColor::Green, '=', answer);
    }
    print(file.text(db), support.comment_marker(), &annotator.notes)?;
    check::require_no_errors(db, file)?;
    verdict(&annotator.failed)
}

fn cursor(definition: &Definition) -> TextRange {
    TextRange::empty(definition.name_range.start())
}

impl Annotator<'_> {
    /// Its type and, if the user has given it inputs in any way, its trace, value and gradient.
    fn definition(&mut self, definition: &Definition) {
        let signature = format!("{}: {}", definition.name, definition.ty);
        self.add(self.line(definition.name_range.start()), Style::new().dimmed(), signature);
        let fields = json!({ "bindings": self.bindings, "ask": true });
        let answer = self.ask(TRACE, cursor(definition), fields.clone());
        if answer.more.contains_key("missing") {
            return;
        }
        let notes = answer.notes.iter().filter(|it| it.kind != NoteKind::Result);
        for note in notes.filter(|it| it.location.uri.as_str() == answer.sources[0]) {
            let line = note.location.range.end.line as usize;
            self.add(line, AnsiColor::Yellow.on_default(), note.inline.clone());
        }
        let has_gradient = answer.status == Status::Ok && definition.differentiable;
        self.result(definition.range, AnsiColor::Green, '=', answer);
        if has_gradient {
            let answer = self.ask(DIFFERENTIATE, cursor(definition), fields);
            self.result(definition.range, AnsiColor::Cyan, '∇', answer);
        }
    }

    fn ask(&mut self, command: &str, range: TextRange, fields: Value) -> Answer {
        let question = Question { command: command.into(), fields, seed: self.seed };
        let span = Span { file: self.file, range };
        selection::answer(&mut self.engine, self.db, span, &question, &Surroundings::default()).0
    }

    fn result(&mut self, range: TextRange, colour: AnsiColor, mark: char, answer: Answer) {
        let (colour, mark) =
            if answer.status == Status::Ok { (colour, mark) } else { (AnsiColor::Red, '✗') };
        self.add(self.line(range.end()), colour.on_default(), format!("{mark} {}", answer.summary));
        self.failed.extend((answer.status != Status::Ok).then_some(answer));
    }

    fn add(&mut self, line: usize, style: Style, text: String) {
        let notes = self.notes.entry(line).or_default();
        if notes.iter().all(|note| note.text != text) {
            notes.push(Note { style, text });
        }
    }

    fn line(&self, offset: TextSize) -> usize {
        line_index(self.db, self.file).line_col(offset).line as usize
    }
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

fn print(text: &str, marker: &str, notes: &BTreeMap<usize, Vec<Note>>) -> std::io::Result<()> {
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
                "{}{:padding$}  {style}{marker} {text}{style:#}",
                std::mem::take(&mut left),
                ""
            )?;
        }
    }
    Ok(())
}
