//! The command line: each command's way from its arguments to its output.

mod annotate;
mod arguments;
mod bench;
mod check;
mod evaluate;
mod failure;
mod format;
mod nan;
mod paths;
mod profile;
mod repl;
mod run;
mod server;
mod terminal;
mod test;

use std::io::Write;
use std::mem::ManuallyDrop;
use std::path::Path;

use analysis::{Database, Db, File, Language};
pub use arguments::{Arguments, Command};
use arguments::{Run, Task};
use clap::CommandFactory;
pub use failure::Failure;
use itertools::Itertools;

/// What the options that every command takes come to.
#[derive(Clone, Copy)]
pub struct Options {
    pub language: Option<Language>,
    /// A random one, unless it's given.
    pub seed: u64,
    pub given_seed: Option<u64>,
}

pub fn run(task: Task, options: Options, threads: Option<usize>) -> Result<(), Failure> {
    let lang = options.language;
    match task {
        Task::Completions { shell } => completions(shell),
        Task::Check(flags) => check::run(&flags, lang),
        Task::Eval { context, find_nan: true, expression } => {
            nan::run(&context, &expression, &[], options)
        }
        Task::Grad { context, find_nan: true, function, arguments, .. } => {
            nan::run(&context, &function, &arguments, options)
        }
        Task::Eval { context, expression, .. } => evaluate::eval(&context, &expression, options),
        Task::Grad { context, check: true, function, arguments, .. } => {
            evaluate::check_gradient(&context, &function, &arguments, options)
        }
        Task::Grad { context, check: false, function, arguments, .. } => {
            evaluate::grad(&context, &function, &arguments, options)
        }
        Task::Run(run) => run_program(&run, options),
        Task::Repl(flags) => repl::run(&flags, options, threads),
        Task::Server { file } => server::run(&file, lang),
        Task::Test(flags) => test::run(&flags, options, threads),
        Task::Bench(flags) => bench::run(&flags, lang),
        Task::Profile(flags) => profile::run(flags, options),
        Task::Fmt { paths, check } => format::run(&paths, lang, check),
        Task::Annotate { file, bind } => annotate::run(&file, bind, options),
    }
}

fn completions(shell: clap_complete::Shell) -> Result<(), Failure> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "skald", &mut script);
    Ok(std::io::stdout().write_all(&script)?)
}

fn run_program(run: &Run, options: Options) -> Result<(), Failure> {
    let db = &*database();
    let file = open(db, &run.file, options.language)?;
    let refuse = |reason: &str| Err(Failure::Call(reason.into()));
    match file.language(db) {
        Language::Futhark if run.json || !run.arguments.is_empty() => refuse(
            "a Futhark program reads its arguments from standard input; \
             for expressions or JSON, use `skald eval -f`",
        ),
        Language::Futhark => run::run(db, file, &run.futhark, run.output.path.as_deref()),
        Language::Apple | Language::Heh if run.futhark.are_given() => {
            refuse("-e, -r, -t and -b are for Futhark only")
        }
        Language::Apple | Language::Heh => evaluate::run(db, file, run, options),
    }
}

/// The process is about to end, so freeing the database would only delay that.
pub fn database() -> ManuallyDrop<Database> {
    ManuallyDrop::new(Database::default())
}

/// A file that the command line names, unless its project's settings are at fault.
pub fn open(db: &dyn Db, path: &Path, language: Option<Language>) -> Result<File, Failure> {
    let file = read(db, path, language)?;
    let faults = analysis::project::faults(db, file);
    terminal::print(db, faults);
    if faults.is_empty() { Ok(file) } else { Err(Failure::Reported) }
}

fn read(db: &dyn Db, path: &Path, language: Option<Language>) -> Result<File, Failure> {
    let language = language.or_else(|| Language::from_path(path)).ok_or_else(|| {
        let endings = Language::ALL.into_iter().flat_map(Language::extensions).join(", .");
        Failure::Call(format!(
            "{} ends in none of .{endings}: name its language with --lang",
            path.display()
        ))
    })?;
    let file = db.file(path, language);
    match file.unreadable(db) {
        Some(reason) => Err(Failure::Call(format!("can't read {}: {reason}", path.display()))),
        None => Ok(file),
    }
}
