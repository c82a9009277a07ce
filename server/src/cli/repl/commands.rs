//! The entries that start with a colon.

use std::io;
use std::path::Path;
use std::time::Duration;

use analysis::entries::{LAST_RESULT, words};
use analysis::{Db, Language};
use engine::ir::{Prim, Value};
use itertools::Itertools;
use session::protocol::{Action, Answer, Status};
use session::{printing, saving};

use super::{Repl, output};

#[derive(Clone, Copy, PartialEq)]
pub enum Command {
    Type,
    ModuleType,
    String,
    Gradient,
    Time,
    Profile,
    Save,
    Load,
    Values,
    Help,
    Quit,
}

/// The name, what follows it, and its help. Of those that start alike, a short form means the first.
pub const COMMANDS: &[(Command, &str, &str, &str)] = &[
    (Command::Type, "type", "EXPR", "Show an expression's type, without running it"),
    (Command::ModuleType, "mtype", "MODULE", "List the members of a Futhark module"),
    (Command::String, "string", "EXPR", "Print an array of bytes as text"),
    (Command::Gradient, "grad", "FUNCTION ARG...", "Differentiate a function at some arguments"),
    (Command::Time, "time", "ENTRY", "Run an entry, and show how long it took"),
    (Command::Profile, "profile", "EXPR", "Run an expression, and show which lines take its time"),
    (
        Command::Save,
        "save",
        "FILE [EXPR]",
        "Save a value, or `it`, in the format that FILE's ending names",
    ),
    (Command::Load, "load", "FILE", "Bring a file's definitions into scope, and follow it"),
    (Command::Values, "values", "", "List the kept values"),
    (Command::Help, "help", "", "Show this"),
    (Command::Quit, "quit", "", "Leave, as Ctrl-D does"),
];

/// The command that a text after the colon names, and the rest of that text.
pub fn parse(text: &str) -> Result<(Command, &str), String> {
    let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    let found = COMMANDS.iter().find(|(_, name, ..)| !word.is_empty() && name.starts_with(word));
    Ok((found.ok_or(format!("there is no command `:{word}`; `:help` lists them"))?.0, rest))
}

impl Repl {
    pub(super) async fn command(&mut self, text: &str) -> io::Result<()> {
        let (command, rest) = match parse(text) {
            Ok((command, rest)) => (command, rest.trim()),
            Err(message) => return self.refuse(message),
        };
        let row = COMMANDS.iter().find(|row| row.0 == command);
        if let Some((_, name, operands, _)) = row
            && operands.is_empty() != words(self.kernel.language(), rest).is_empty()
        {
            return self.refuse(format!("write it as `{}`", format!(":{name} {operands}").trim()));
        }
        match command {
            Command::Type => self.describe("type", Action::Type, rest).await,
            Command::ModuleType => self.describe("type", Action::ModuleType, rest).await,
            Command::String => self.string(rest).await,
            Command::Gradient => {
                let outcome = self.act(Action::Gradient, rest).await;
                self.print_outcome(&outcome)
            }
            Command::Time => self.time(rest).await,
            Command::Profile => self.describe("text", Action::Profile, rest).await,
            Command::Save => self.save(rest).await,
            Command::Load => self.load(Path::new(rest.trim_matches('"'))),
            Command::Values => {
                // An empty entry finds out which are stale.
                self.act(Action::Run, "").await;
                self.print_values()
            }
            Command::Help => self.print_text("text", &help(self.kernel.language())),
            Command::Quit => {
                self.has_quit = true;
                Ok(())
            }
        }
    }

    fn refuse(&mut self, message: impl Into<String>) -> io::Result<()> {
        self.print_failure(&Answer::error(message))
    }

    async fn describe(&mut self, key: &str, action: Action, text: &str) -> io::Result<()> {
        match self.act(action, text).await.answer {
            answer if answer.status == Status::Ok => self.print_text(key, &answer.text),
            answer => self.print_failure(&answer),
        }
    }

    /// Runs an expression, and gives its value. If there is none, the user has been told why.
    async fn data(&mut self, text: &str) -> io::Result<Option<engine::Data>> {
        let answer = self.act(Action::Evaluate, text).await.answer;
        match self.kernel.last_result() {
            _ if answer.status != Status::Ok => self.print_failure(&answer)?,
            None => self.refuse("this takes data, not a function or an infinite array")?,
            data => return Ok(data),
        }
        Ok(None)
    }

    async fn string(&mut self, text: &str) -> io::Result<()> {
        let Some(data) = self.data(text).await? else { return Ok(()) };
        match data.part().as_value().and_then(lines_of) {
            Some(text) => self.print_text("text", &text),
            None => {
                self.refuse("this takes a vector of bytes, or a matrix with a line in each row")
            }
        }
    }

    async fn time(&mut self, text: &str) -> io::Result<()> {
        let outcome = self.act(Action::Run, text).await;
        self.print_outcome(&outcome)?;
        if outcome.answer.status == Status::Ok {
            let seconds = outcome.answer.milliseconds.unwrap_or_default() / 1000.0;
            output::note(&format!("took {}", printing::duration(Duration::from_secs_f64(seconds))));
        }
        Ok(())
    }

    async fn save(&mut self, text: &str) -> io::Result<()> {
        let quoted = text.strip_prefix('"').and_then(|rest| rest.split_once('"'));
        let (path, rest) = quoted.or(text.split_once(char::is_whitespace)).unwrap_or((text, ""));
        // Before the expression is run, which may take long.
        if let Err(message) = saving::format_of(path.as_ref()) {
            return self.refuse(message);
        }
        let expression = if rest.is_empty() { LAST_RESULT } else { rest.trim_start() };
        let Some(data) = self.data(expression).await? else { return Ok(()) };
        match saving::save(path.as_ref(), &data) {
            Ok(()) => self.print_text("text", &format!("saved {path}")),
            Err(unsaved) => self.refuse(unsaved),
        }
    }

    fn load(&mut self, path: &Path) -> io::Result<()> {
        let (language, shown) = (self.kernel.language(), path.display());
        if let Some(other) = Language::from_path(path).filter(|&other| other != language) {
            let (other, own) = (other.name(), language.name());
            return self.refuse(format!("{shown} is in {other}, but this session is in {own}"));
        }
        if let Some(reason) = self.db.file(path, language).unreadable(&self.db).clone() {
            return self.refuse(format!("can't read {shown}: {reason}"));
        }
        self.kernel.load(path);
        self.check_loaded();
        self.print_text("text", &format!("loaded {shown}"))
    }
}

/// Without the zeros that pad a table's text.
fn lines_of(value: &Value) -> Option<String> {
    let ([width] | [_, width]) = *value.shape() else { return None };
    let prim = value.ty().prim();
    let byte = |scalar: engine::ir::Scalar| u8::try_from(scalar.to_i128()).ok();
    let is_whole = !prim.is_float() && prim != Prim::Bool;
    let bytes: Vec<u8> = is_whole.then(|| value.scalars().map(byte).collect::<Option<_>>())??;
    let line = |row| String::from_utf8_lossy(row).trim_end_matches('\0').to_owned();
    Some(bytes.chunks(width.max(1)).map(line).join("\n"))
}

fn help(language: Language) -> String {
    let binding = match language {
        Language::Futhark => "let x = 1 + 2",
        Language::Apple => "x ← 1 + 2",
        Language::Heh => "letrec x = 1 + 2",
    };
    let rows = COMMANDS
        .iter()
        .map(|(_, name, operands, help)| format!("  {:24}{help}", format!(":{name} {operands}")));
    format!(
        "Type an expression to see its value, or `{binding}` to keep one. `it` is the last result.\n\
         Tab completes, Alt+Enter adds a line, and Ctrl-C stops only the entry in progress.\n\n{}",
        rows.format("\n")
    )
}
