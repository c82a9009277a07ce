//! `skald annotate`: a file as the editor would show it, with types and results beside the source.

use std::collections::{BTreeMap, HashSet};
use std::io::Write;
use std::path::Path;
use std::time::Duration;

use analysis::{Db, Definition, File, Span, TextRange, TextSize, line_index};
use anstyle::{AnsiColor, Style};
use engine::Engine;
use itertools::Itertools;
use serde_json::{Value, json};
use session::selection::commands::{CHECK_BINDING, DIFFERENTIATE, EVALUATE, INPUTS, TRACE};
use session::selection::{self, Answer, NoteKind, Question, Status, Surroundings, comments};
use session::worker::{Document, Limits, Pool, Recipe};
use tokio::runtime::{Builder, Runtime};
use unicode_width::UnicodeWidthStr;

use super::failure::Failure;
use super::{Options, check};

/// Notes line up after the longest line that has one, unless that would put them further right than this.
const LAST_COLUMN: usize = 66;

/// Inputs that the command line didn't give may keep a loop from ending, so a worker runs those, for
/// this long. Generated ones are only a guess.
const WRITTEN_TIME: Duration = Duration::from_secs(60);
const GENERATED_TIME: Duration = Duration::from_secs(2);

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
    /// The line and name of each definition, which shows its own value.
    defined: HashSet<(usize, String)>,
    /// By line.
    notes: BTreeMap<usize, Vec<Note>>,
    failed: Vec<Answer>,
}

pub fn run(path: &Path, inputs: Vec<(String, String)>, options: Options) -> Result<(), Failure> {
    let db = &*super::database();
    let file = super::open(db, path, options.language)?;
    let support = analysis::support(file.language(db));
    let definitions = support.definitions(db, file);

    let mut annotator = Annotator {
        db,
        file,
        engine: Engine::default(),
        pool: Pool::new(Some(engine::threads())),
        runtime: Builder::new_current_thread().enable_all().build()?,
        bindings: inputs.iter().cloned().collect(),
        seed: options.seed,
        defined: definitions
            .iter()
            .map(|it| line_of(db, file, it.name_range.start()))
            .zip(definitions.iter().map(|it| it.name.clone()))
            .collect(),
        notes: BTreeMap::new(),
        failed: Vec::new(),
    };
    let found = definitions.iter().map(|it| annotator.ask(INPUTS, cursor(it))).collect_vec();
    let is_named = |name: &str, it: &Value| it["name"] == name;
    let is_known = |name: &str| found.iter().any(|it| supplies(it).any(|it| is_named(name, it)));
    if let Some((name, _)) = inputs.iter().find(|(name, _)| !is_known(name)) {
        return Err(Failure::Call(format!(
            "nothing in {} has an input named `{name}`",
            path.display()
        )));
    }
    definitions
        .iter()
        .zip(&found)
        .for_each(|(definition, found)| annotator.definition(definition, found));
    for comment in comments::all(file.text(db), support.comment_marker()) {
        let fields = json!({ "expression": &file.text(db)[comment.expression] });
        let answer = annotator.ask_worker(EVALUATE, comment.range, fields, WRITTEN_TIME);
        annotator.result(comment.range, AnsiColor::Green, '=', &answer);
    }
    print(file.text(db), support.comment_marker(), &annotator.notes)?;
    check::require_no_errors(db, file)?;
    verdict(&annotator.failed)
}

fn cursor(definition: &Definition) -> TextRange {
    TextRange::empty(definition.name_range.start())
}

/// An answer's inputs, and its instance of a parametric module.
fn supplies(answer: &Answer) -> impl Iterator<Item = &Value> {
    let inputs = answer.more.get("inputs").and_then(Value::as_array);
    inputs.into_iter().flatten().chain(answer.more.get("instance"))
}

fn line_of(db: &dyn Db, file: File, offset: TextSize) -> usize {
    line_index(db, file).line_col(offset).line as usize
}

impl Annotator<'_> {
    /// Its type, and a trace of one call. `found` tells where that call's inputs come from.
    fn definition(&mut self, definition: &Definition, found: &Answer) {
        let signature = format!("{}: {}", definition.name, definition.ty);
        self.add(self.line(definition.name_range.start()), Style::new().dimmed(), signature);
        let has = |source: &str| supplies(found).any(|it| it["source"] == source);
        let is_bound =
            supplies(found).all(|it| it["source"] == "binding" || it["source"] == "workspace");
        if has("binding") && !is_bound {
            // No call may come of it, or none that is shown. A fault in a binding is in no file.
            let checked = self.ask(CHECK_BINDING, cursor(definition));
            if checked.status != Status::Ok && checked.failure.is_none() {
                self.result(definition.range, AnsiColor::Green, '=', &checked);
                return self.failed.push(checked);
            }
        }
        if has("missing") && found.status == Status::Ok {
            return;
        } else if is_bound && found.more.contains_key("range") {
            return self.bound_call(definition);
        }
        let time = if has("generated") { GENERATED_TIME } else { WRITTEN_TIME };
        let fields = json!({ "bindings": self.bindings });
        let answer = self.ask_worker(TRACE, cursor(definition), fields, time);
        if answer.status == Status::Ok || has("comment") || has("test") {
            self.trace(&answer);
            self.result(definition.range, AnsiColor::Green, '=', &answer);
        }
    }

    /// A call that the user asked for: it has a gradient too, and its failure is the command's.
    fn bound_call(&mut self, definition: &Definition) {
        let mut answer = self.ask(TRACE, cursor(definition));
        self.trace(&answer);
        if answer.status != Status::Ok {
            // A trace computes even the `let`s that the result doesn't need.
            answer = self.ask(EVALUATE, cursor(definition));
        }
        self.result(definition.range, AnsiColor::Green, '=', &answer);
        if answer.status == Status::Ok && definition.differentiable {
            answer = self.ask(DIFFERENTIATE, cursor(definition));
            self.result(definition.range, AnsiColor::Cyan, '∇', &answer);
        }
        self.failed.extend((answer.status != Status::Ok).then_some(answer));
    }

    fn ask(&mut self, command: &str, range: TextRange) -> Answer {
        let fields = json!({ "bindings": self.bindings });
        let question = Question { command: command.into(), fields, seed: self.seed };
        let span = Span { file: self.file, range };
        selection::answer(&mut self.engine, self.db, span, &question, &Surroundings::default()).0
    }

    fn ask_worker(&self, command: &str, range: TextRange, fields: Value, time: Duration) -> Answer {
        let recipe = Recipe {
            documents: vec![Document::of(self.db, self.file)],
            selection: (range.start().into(), range.end().into()),
            question: Question { command: command.into(), fields, seed: self.seed },
            surroundings: Surroundings::default(),
        };
        let limits = Limits { time, memory: f64::INFINITY, is_background: false };
        match self.runtime.block_on(self.pool.run(&recipe, None, limits)) {
            answer if answer.status == Status::Timeout => {
                Answer::error(format!("stopped after {time:?}"))
            }
            answer => answer,
        }
    }

    /// The values of one line share a note, as far as they fit.
    fn trace(&mut self, answer: &Answer) {
        let is_here = |note: &&selection::Note| note.location.uri.as_str() == answer.sources[0];
        let notes = answer.notes.iter().filter(|it| it.kind != NoteKind::Result).filter(is_here);
        let lines = notes.map(|note| (note.location.range.end.line as usize, note));
        let lines = lines.filter(|(line, it)| {
            it.kind != NoteKind::Let || !self.defined.contains(&(*line, it.name.clone()))
        });
        let lines = lines.map(|(line, note)| (line, note.inline.clone())).collect_vec().into_iter();
        let joined =
            lines.coalesce(|a, b| match a.0 == b.0 && a.1.width() + b.1.width() < LAST_COLUMN {
                true => Ok((a.0, format!("{}, {}", a.1, b.1))),
                false => Err((a, b)),
            });
        for (line, text) in joined {
            self.add(line, AnsiColor::Yellow.on_default(), text);
        }
    }

    fn result(&mut self, range: TextRange, colour: AnsiColor, mark: char, answer: &Answer) {
        let (colour, mark) =
            if answer.status == Status::Ok { (colour, mark) } else { (AnsiColor::Red, '✗') };
        let is_bound = supplies(answer).all(|it| it["source"] == "binding");
        let origin = answer.more.get("origin").and_then(Value::as_str).filter(|_| !is_bound);
        let origin = origin.map(|it| format!(" ({it})")).unwrap_or_default();
        self.add(
            self.line(range.end()),
            colour.on_default(),
            format!("{mark} {}{origin}", answer.summary),
        );
    }

    fn add(&mut self, line: usize, style: Style, text: String) {
        let notes = self.notes.entry(line).or_default();
        if notes.iter().all(|note| note.text != text) {
            notes.push(Note { style, text });
        }
    }

    fn line(&self, offset: TextSize) -> usize {
        line_of(self.db, self.file, offset)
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
