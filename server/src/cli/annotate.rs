//! `skald annotate`: a file as the editor would show it, with types and results beside the source.

use std::collections::{BTreeMap, HashSet};
use std::io::Write;
use std::path::Path;
use std::time::Duration;

use analysis::{Db, Definition, File, Span, TextRange, TextSize, line_index};
use anstyle::{AnsiColor, Style};
use engine::Engine;
use itertools::Itertools;
use session::data::Store;
use session::dependencies::Document;
use session::protocol::{
    self, Answer, Binding, DerivativeRequest, Given, InputSource, InstanceSource, NoteKind,
    OnBehalf, Plain, Status,
};
use session::selection::commands::{Command, EVALUATE};
use session::selection::{self, Question, Surroundings, comments};
use session::worker::{Limits, Recipe, Session};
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
    store: Store,
    session: Session,
    runtime: Runtime,
    bound: Given,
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

    let bindings =
        inputs.iter().map(|(name, text)| (name.clone(), Binding::Expression(text.clone())));
    let mut annotator = Annotator {
        db,
        file,
        engine: Engine::default(),
        store: Store::default(),
        session: Session::new(Some(engine::threads())),
        runtime: Builder::new_current_thread().enable_all().build()?,
        bound: Given { bindings: Some(bindings.collect()), ..Given::default() },
        seed: options.seed,
        defined: definitions
            .iter()
            .map(|it| line_of(db, file, it.name_range.start()))
            .zip(definitions.iter().map(|it| it.name.clone()))
            .collect(),
        notes: BTreeMap::new(),
        failed: Vec::new(),
    };
    let found = definitions
        .iter()
        .map(|it| annotator.ask(Command::Inputs(OnBehalf::default()), cursor(it)))
        .collect_vec();
    let is_known = |name: &str| found.iter().any(|it| supplies(it).any(|it| it.0 == name));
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
        let given = Given {
            expression: Some(file.text(db)[comment.expression].into()),
            ..Given::default()
        };
        let answer = annotator.ask_worker(EVALUATE, comment.range, given, WRITTEN_TIME);
        annotator.result(comment.range, AnsiColor::Green, '=', &answer);
    }
    print(file.text(db), support.comment_marker(), &annotator.notes)?;
    check::require_no_errors(db, file)?;
    verdict(&annotator.failed)
}

fn cursor(definition: &Definition) -> TextRange {
    TextRange::empty(definition.name_range.start())
}

/// The name and the source of each of an answer's inputs, and of its instance of a parametric module.
/// One that the workspace applies is as good as one that is bound.
fn supplies(answer: &Answer) -> impl Iterator<Item = (&str, InputSource)> {
    let inputs = answer.inputs.iter().flatten().map(|input| (input.name.as_str(), input.source));
    inputs.chain(answer.instance.iter().map(|instance| {
        let source = match instance.source {
            InstanceSource::Binding | InstanceSource::Workspace => InputSource::Binding,
            InstanceSource::Comment => InputSource::Comment,
            InstanceSource::Generated => InputSource::Generated,
        };
        (instance.name.as_str(), source)
    }))
}

fn line_of(db: &dyn Db, file: File, offset: TextSize) -> usize {
    line_index(db, file).line_col(offset).line as usize
}

impl Annotator<'_> {
    /// Its type, and a trace of one call. `found` tells where that call's inputs come from.
    fn definition(&mut self, definition: &Definition, found: &Answer) {
        let signature = format!("{}: {}", definition.name, definition.ty);
        self.add(self.line(definition.name_range.start()), Style::new().dimmed(), signature);
        let has = |wanted| supplies(found).any(|(_, source)| source == wanted);
        let is_bound = supplies(found).all(|(_, source)| source == InputSource::Binding);
        if has(InputSource::Binding) && !is_bound {
            // No call may come of it, or none that is shown. A fault in a binding is in no file.
            let checked = self.ask(Command::CheckBinding(OnBehalf::default()), cursor(definition));
            if checked.status != Status::Ok && checked.failure.is_none() {
                self.result(definition.range, AnsiColor::Green, '=', &checked);
                return self.failed.push(checked);
            }
        }
        if has(InputSource::Missing) && found.status == Status::Ok {
            return;
        } else if is_bound && found.range.is_some() {
            return self.bound_call(definition);
        }
        let time = if has(InputSource::Generated) { GENERATED_TIME } else { WRITTEN_TIME };
        let answer =
            self.ask_worker(Command::Trace(Plain {}), cursor(definition), self.bound.clone(), time);
        if answer.status == Status::Ok || has(InputSource::Comment) || has(InputSource::Test) {
            self.trace(&answer);
            self.result(definition.range, AnsiColor::Green, '=', &answer);
        }
    }

    /// A call that the user asked for: it has a gradient too, and its failure is the command's.
    fn bound_call(&mut self, definition: &Definition) {
        let mut answer = self.ask(Command::Trace(Plain {}), cursor(definition));
        self.trace(&answer);
        if answer.status != Status::Ok {
            // A trace computes even the `let`s that the result doesn't need.
            answer = self.ask(EVALUATE, cursor(definition));
        }
        self.result(definition.range, AnsiColor::Green, '=', &answer);
        if answer.status == Status::Ok && definition.differentiable {
            answer =
                self.ask(Command::Differentiate(DerivativeRequest::default()), cursor(definition));
            self.result(definition.range, AnsiColor::Cyan, '∇', &answer);
        }
        self.failed.extend((answer.status != Status::Ok).then_some(answer));
    }

    fn ask(&mut self, command: Command, range: TextRange) -> Answer {
        let question = Question { command, given: self.bound.clone(), seed: self.seed };
        let (span, surroundings) =
            (Span { file: self.file, range }, Surroundings::local(&self.store));
        selection::answer(&mut self.engine, self.db, span, &question, &surroundings).0
    }

    fn ask_worker(
        &self,
        command: Command,
        range: TextRange,
        given: Given,
        time: Duration,
    ) -> Answer {
        let question = Question { command, given, seed: self.seed };
        let recipe =
            Recipe::new(vec![Document::of(self.db, self.file)], range, question, Vec::new());
        let limits = Limits { time, memory: f64::INFINITY, is_background: false };
        match self.runtime.block_on(self.session.run(recipe, limits)).answer {
            answer if answer.status == Status::Timeout => {
                Answer::error(format!("stopped after {time:?}"))
            }
            answer => answer,
        }
    }

    /// The values of one line share a note, as far as they fit.
    fn trace(&mut self, answer: &Answer) {
        let is_here = |note: &&protocol::Note| note.location.path == self.file.path(self.db);
        let notes = answer.notes.iter().filter(|it| it.kind != NoteKind::Result).filter(is_here);
        let lines = notes.map(|note| (self.line(TextRange::from(note.location.range).end()), note));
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
        let is_bound = supplies(answer).all(|(_, source)| source == InputSource::Binding)
            && answer.instance.as_ref().is_none_or(|it| it.source == InstanceSource::Binding);
        let origin = answer.origin.as_ref().filter(|_| !is_bound);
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
