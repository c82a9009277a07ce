//! `skald annotate`: a file as the editor would show it, with types and results beside the source.

use std::collections::{BTreeMap, HashSet};
use std::io::Write;
use std::path::Path;
use std::time::Duration;

use analysis::{Db, Definition, File, Span, TextRange, TextSize, line_index};
use anstyle::{AnsiColor, Style};
use engine::evaluate::Engine;
use itertools::Itertools;
use serde_json::{Value, json};
use tokio::runtime::{Builder, Runtime};
use unicode_width::UnicodeWidthStr;

use super::{Options, check};
use crate::failure::Failure;
use crate::selection::commands::{DIFFERENTIATE, EVALUATE, TRACE};
use crate::selection::{self, Answer, NoteKind, Question, Status, Surroundings, comments};
use crate::worker::{Document, Limits, Pool, Recipe};

/// Notes line up after the longest line that has one, unless that would put them further right than this.
const LAST_COLUMN: usize = 66;

const GUESS_LIMITS: Limits =
    Limits { time: Duration::from_secs(2), memory: 1024.0, is_background: true };

struct Note {
    style: Style,
    text: String,
}

struct Annotator<'a> {
    db: &'a dyn Db,
    file: File,
    engine: Engine,
    pool: Pool,
    runtime: Runtime,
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
        pool: Pool::new(Some(1)),
        runtime: Builder::new_current_thread().enable_all().build()?,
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
    /// Its type, a trace of one call and the result, and the gradient if the user gave the inputs.
    fn definition(&mut self, definition: &Definition) {
        let signature = format!("{}: {}", definition.name, definition.ty);
        self.add(self.line(definition.name_range.start()), Style::new().dimmed(), signature);
        let (place, fields) =
            (cursor(definition), json!({ "bindings": self.bindings, "ask": true }));
        let mut answer = self.ask(TRACE, place, fields.clone());
        let is_generated = answer.more.contains_key("missing");
        if is_generated {
            answer = self.guess(place);
            if answer.status != Status::Ok {
                return;
            }
        }
        self.trace(&answer);
        if answer.status != Status::Ok {
            // A trace computes even the `let`s that the result doesn't need.
            answer = self.ask(EVALUATE, place, fields.clone());
        }
        let has_gradient =
            answer.status == Status::Ok && definition.differentiable && !is_generated;
        self.result(definition.range, AnsiColor::Green, '=', answer);
        if has_gradient {
            let answer = self.ask(DIFFERENTIATE, place, fields);
            self.result(definition.range, AnsiColor::Cyan, '∇', answer);
        }
    }

    fn ask(&mut self, command: &str, range: TextRange, fields: Value) -> Answer {
        let question = Question { command: command.into(), fields, seed: self.seed };
        let span = Span { file: self.file, range };
        selection::answer(&mut self.engine, self.db, span, &question, &Surroundings::default()).0
    }

    /// A trace on generated inputs. Those may keep a loop from ending, so a worker runs it.
    fn guess(&self, range: TextRange) -> Answer {
        let fields = json!({ "bindings": self.bindings });
        let recipe = Recipe {
            documents: vec![Document::of(self.db, self.file)],
            selection: (range.start().into(), range.end().into()),
            question: Question { command: TRACE.into(), fields, seed: self.seed },
            surroundings: Surroundings::default(),
        };
        self.runtime.block_on(self.pool.run(&recipe, None, GUESS_LIMITS))
    }

    /// The values of one line share a note, as far as they fit.
    fn trace(&mut self, answer: &Answer) {
        let is_here = |note: &&selection::Note| note.location.uri.as_str() == answer.sources[0];
        let notes = answer.notes.iter().filter(|it| it.kind != NoteKind::Result).filter(is_here);
        let lines = notes.map(|note| (note.location.range.end.line as usize, note.inline.clone()));
        let joined =
            lines.coalesce(|a, b| match a.0 == b.0 && a.1.width() + b.1.width() < LAST_COLUMN {
                true => Ok((a.0, format!("{}, {}", a.1, b.1))),
                false => Err((a, b)),
            });
        for (line, text) in joined {
            self.add(line, AnsiColor::Yellow.on_default(), text);
        }
    }

    /// Only what was asked for counts as a failure: a comment may be there to show one.
    fn result(&mut self, range: TextRange, colour: AnsiColor, mark: char, answer: Answer) {
        let has_failed = answer.status != Status::Ok;
        let (colour, mark) = if has_failed { (AnsiColor::Red, '✗') } else { (colour, mark) };
        let inputs = answer.more.get("inputs").and_then(Value::as_array);
        let is_asked = inputs.is_some_and(|all| all.iter().all(|it| it["source"] == "binding"));
        let origin = answer.more.get("origin").and_then(Value::as_str).filter(|_| !is_asked);
        let origin = origin.map(|it| format!(" ({it})")).unwrap_or_default();
        let text = format!("{mark} {}{origin}", answer.summary);
        self.add(self.line(range.end()), colour.on_default(), text);
        self.failed.extend((has_failed && is_asked || answer.internal).then_some(answer));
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
