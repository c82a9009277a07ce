//! The prompt on a terminal: history, colours, completion and signatures.

use std::borrow::Cow;
use std::cell::RefCell;
use std::io;
use std::path::PathBuf;
use std::rc::Rc;

use analysis::assist::{self, Docs, Signature};
use analysis::entries::{self, Transcript};
use analysis::{Database, File, TextSize};
use anstyle::Style;
use rustyline::completion::{Completer, FilenameCompleter, Pair};
use rustyline::error::ReadlineError;
use rustyline::highlight::{CmdKind, Highlighter};
use rustyline::hint::{Hint, Hinter};
use rustyline::history::FileHistory;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{Cmd, CompletionType, Config, Context, KeyCode, KeyEvent, Modifiers};
use session::data::assist::Typed;
use session::kernel::Kernel;

use super::commands::{self, COMMANDS, Command};
use super::highlight::highlighted;

const PROMPT: &str = "> ";
const MOST_HISTORY: usize = 1000;
/// The database never forgets a text that it has checked, so it's replaced after this many prompts.
const PROMPTS_PER_DATABASE: usize = 100;

pub struct Editor {
    lines: rustyline::Editor<Helper, FileHistory>,
    history: Option<PathBuf>,
    prompts: usize,
}

struct Helper {
    kernel: Rc<Kernel>,
    state: RefCell<State>,
}

#[derive(Default)]
struct State {
    db: Database,
    /// The earlier entries. It's made when this prompt first needs it.
    earlier: Option<Transcript>,
    /// The last signature, and the start of the line that it's for.
    signature: (String, Option<Signature>),
}

/// Unlike a plain string, it isn't inserted by the right arrow.
struct Shown(String);

impl Editor {
    pub fn new(kernel: Rc<Kernel>) -> io::Result<Editor> {
        let config = Config::builder().completion_type(CompletionType::List).auto_add_history(true);
        let config = config.max_history_size(MOST_HISTORY).map_err(io::Error::other)?.build();
        let mut lines = rustyline::Editor::with_config(config).map_err(io::Error::other)?;
        lines.bind_sequence(KeyEvent(KeyCode::Enter, Modifiers::ALT), Cmd::Newline);
        let folder = dirs::state_dir().or_else(dirs::data_local_dir).map(|it| it.join("skald"));
        let folder = folder.filter(|folder| std::fs::create_dir_all(folder).is_ok());
        let history = folder.map(|it| it.join(format!("history.{}", kernel.language().name())));
        // There is none at first, and the prompt works without.
        let _ = history.as_ref().map(|path| lines.load_history(path));
        lines.set_helper(Some(Helper { kernel, state: RefCell::default() }));
        Ok(Editor { lines, history, prompts: 0 })
    }

    /// Nothing at the end of the input. Ctrl-C gives an empty text.
    pub fn read(&mut self) -> io::Result<Option<String>> {
        self.prompts += 1;
        if let Some(helper) = self.lines.helper_mut() {
            let db = std::mem::take(&mut helper.state.get_mut().db);
            let is_old = self.prompts.is_multiple_of(PROMPTS_PER_DATABASE);
            helper.state.replace(State {
                db: if is_old { Database::default() } else { db },
                ..State::default()
            });
        }
        match self.lines.readline(PROMPT) {
            Ok(text) => {
                let _ = self.history.as_ref().map(|path| self.lines.append_history(path));
                Ok(Some(text))
            }
            Err(ReadlineError::Interrupted) => Ok(Some(String::new())),
            Err(ReadlineError::Eof) => Ok(None),
            Err(error) => Err(io::Error::other(error)),
        }
    }
}

impl Helper {
    /// Asks about the end of `code`, as an entry that follows the session's.
    fn ask<T>(
        &self,
        code: &str,
        question: impl FnOnce(&Database, File, TextSize) -> T,
    ) -> Option<(Transcript, T)> {
        let (State { db, earlier, .. }, language) =
            (&mut *self.state.borrow_mut(), self.kernel.language());
        let path = self.kernel.transcript_path();
        if earlier.is_none() {
            for file in db.known_files() {
                if file.path(db) != path {
                    db.reload(file);
                }
            }
        }
        let mut transcript = earlier.get_or_insert_with(|| self.kernel.transcript(db)).clone();
        let line = db.set_text("<line>".as_ref(), language, code);
        transcript.add_cell(db, line, |_| Vec::new());
        let file = db.set_text(&path, language, &transcript.text());
        let answer = question(db, file, transcript.place(line, TextSize::of(code))?);
        Some((transcript, answer))
    }

    /// The paths or the columns after an `@`.
    fn data(&self, text: &str) -> Option<(usize, Vec<Pair>)> {
        let (start, language, folder) = (0.into(), self.kernel.language(), "".as_ref());
        let found = Typed { text, start, language, folder }.completions(TextSize::of(text))?.items;
        let start = found.first().map_or(0, |it| it.range.start().into());
        Some((
            start,
            found.into_iter().map(|it| Pair { display: it.label, replacement: it.text }).collect(),
        ))
    }

    fn names(&self, code: &str) -> Option<(usize, Vec<Pair>)> {
        let (transcript, found) =
            self.ask(code, |db, file, offset| assist::completions(db, file, offset, Docs::Omit))?;
        let start = transcript.origin(found.items.first()?.range)?.range.start().into();
        let typed = code.get(start..)?;
        let fitting = found.items.into_iter().filter(|it| it.label.starts_with(typed));
        let pairs = fitting.map(|it| Pair { display: it.label, replacement: it.text });
        Some((start, pairs.collect()))
    }
}

/// Where the code starts in a line that may have a command before it.
fn code_start(line: &str) -> usize {
    let rest = line.strip_prefix(':').map(|text| commands::parse(text).map_or("", |it| it.1));
    rest.map_or(0, |rest| line.len() - rest.len())
}

impl Completer for Helper {
    type Candidate = Pair;

    fn complete(
        &self,
        line: &str,
        at: usize,
        _: &Context<'_>,
    ) -> rustyline::Result<(usize, Vec<Pair>)> {
        let typed = &line[..at];
        if let Some(text) = typed.strip_prefix(':') {
            if !text.contains(' ') {
                let names = COMMANDS.iter().map(|row| row.1).filter(|name| name.starts_with(text));
                let pair =
                    |name| Pair { display: format!(":{name}"), replacement: format!(":{name} ") };
                return Ok((0, names.map(pair).collect()));
            }
            if let Ok((Command::Load | Command::Save, rest)) = commands::parse(text)
                && !rest.trim_start().contains(' ')
            {
                return FilenameCompleter::new().complete_path(line, at);
            }
        }
        let start = code_start(typed);
        let code = &typed[start..];
        let (offset, pairs) = self.data(code).or_else(|| self.names(code)).unwrap_or_default();
        Ok((if pairs.is_empty() { at } else { start + offset }, pairs))
    }
}

impl Hinter for Helper {
    type Hint = Shown;

    /// The signature of the call being written. It's found again only as an argument starts.
    fn hint(&self, line: &str, at: usize, _: &Context<'_>) -> Option<Shown> {
        let code = &line[code_start(line)..];
        let code = &code[..=code.rfind(' ').filter(|_| at == line.len())?];
        if self.state.borrow().signature.0 != code {
            let found = self.ask(code, |db, file, offset| assist::signature_help(db, file, offset));
            self.state.borrow_mut().signature = (code.into(), found.and_then(|it| it.1));
        }
        Some(Shown(format!("\n  {}", self.state.borrow().signature.1.as_ref()?.label)))
    }
}

impl Hint for Shown {
    fn display(&self) -> &str {
        &self.0
    }

    fn completion(&self) -> Option<&str> {
        None
    }
}

impl Highlighter for Helper {
    fn highlight<'l>(&self, line: &'l str, _: usize) -> Cow<'l, str> {
        let (command, code) = line.split_at(code_start(line));
        format!("{command}{}", highlighted(self.kernel.language(), code)).into()
    }

    fn highlight_hint<'h>(&self, hint: &'h str) -> Cow<'h, str> {
        let Some(Signature { label, parameters, active, .. }) = &self.state.borrow().signature.1
        else {
            return hint.into();
        };
        let (dim, range) = (Style::new().dimmed(), &parameters[*active]);
        let (before, active, after) =
            (&label[..range.start], &label[range.clone()], &label[range.end..]);
        format!("\n  {dim}{before}{dim:#}{active}{dim}{after}{dim:#}").into()
    }

    fn highlight_char(&self, _: &str, _: usize, kind: CmdKind) -> bool {
        kind != CmdKind::MoveCursor
    }
}

impl Validator for Helper {
    /// Enter on an empty line ends even an unfinished entry.
    fn validate(&self, context: &mut ValidationContext<'_>) -> rustyline::Result<ValidationResult> {
        let (language, text) = (self.kernel.language(), context.input());
        let last = entries::split(language, text).pop().map_or("", |range| &text[range]);
        let waits = !text.ends_with('\n') && entries::is_unfinished(language, last);
        Ok(if waits { ValidationResult::Incomplete } else { ValidationResult::Valid(None) })
    }
}

impl rustyline::Helper for Helper {}
