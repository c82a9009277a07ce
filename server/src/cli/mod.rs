//! The command line: each command's way from its arguments to its output.

mod annotate;
mod arguments;
mod check;
mod evaluate;
mod format;

use std::io::Write;
use std::mem::ManuallyDrop;
use std::path::Path;

use analysis::{Database, Db, File, Language};
pub use arguments::Arguments;
use arguments::{Command, Run};
pub use check::require_no_errors;
use clap::CommandFactory;
pub use format::replace;
use itertools::Itertools;

use crate::failure::Failure;
use crate::futhark;

/// What the options that every command takes come to.
#[derive(Clone, Copy)]
pub struct Options {
    pub language: Option<Language>,
    pub seed: u64,
}

pub fn run(Arguments { command, lang, threads, seed, .. }: Arguments) -> Result<(), Failure> {
    let options = Options { language: lang, seed: seed.unwrap_or_else(|| fastrand::u64(..)) };
    let threads = threads.map(usize::from);
    if let Some(threads) = threads {
        engine::set_threads(threads);
    }
    match command {
        Command::Lsp { stdio: _ } => crate::lsp::run(threads),
        Command::Completions { shell } => completions(shell),
        Command::Worker => crate::worker::serve(),
        Command::Check { files, json } => check::run(&files, lang, json),
        Command::Eval { context, expression } => evaluate::eval(&context, &expression, options),
        Command::Grad { context, check: true, function, arguments } => {
            evaluate::check_gradient(&context, &function, &arguments, options)
        }
        Command::Grad { context, check: false, function, arguments } => {
            evaluate::grad(&context, &function, &arguments, options)
        }
        Command::Run(run) => run_program(&run, options),
        Command::Test { paths, exclude } => futhark::test::run(&paths, &exclude, threads),
        Command::Fmt { files, check } => format::run(&files, lang, check),
        Command::Annotate { file, bind } => annotate::run(&file, bind, options),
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
        Language::Futhark => futhark::run::run(db, file, &run.futhark),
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

/// A file that the command line names.
pub fn open(db: &dyn Db, path: &Path, language: Option<Language>) -> Result<File, Failure> {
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
