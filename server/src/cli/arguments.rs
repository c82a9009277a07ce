//! The command line's grammar. Doc comments here are the text of `--help`.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use analysis::Language;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand};
use tracing::level_filters::LevelFilter;

/// Errors, types, shapes, values and gradients for Futhark, Apple and Heh.
#[derive(Parser)]
#[command(name = "skald", version, after_help = examples(""))]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// The language [default: by the file's ending, or futhark without a file]
    #[arg(long, global = true, value_parser = language(), help_heading = "Common options")]
    pub lang: Option<Language>,
    /// The most threads that evaluation uses [default: every core]
    #[arg(long, global = true, value_name = "N", help_heading = "Common options")]
    pub threads: Option<NonZeroUsize>,
    /// Makes random numbers repeatable
    #[arg(long, global = true, value_name = "N", help_heading = "Common options")]
    pub seed: Option<u64>,
    /// How much to log on standard error: off, error, warn, info, debug or trace
    #[arg(
        long,
        global = true,
        value_name = "LEVEL",
        default_value = "error",
        help_heading = "Common options"
    )]
    pub log: LevelFilter,
}

#[derive(Subcommand)]
pub enum Command {
    /// Serve an editor on standard input and output
    Lsp {
        /// Accepted for the editors that always pass it
        #[arg(long)]
        stdio: bool,
    },
    /// Serve an editor's debugger on standard input and output
    Dap,
    #[command(flatten)]
    Task(Task),
    /// Evaluate for `skald lsp`, which starts this itself
    #[command(hide = true)]
    Worker {
        #[arg(long)]
        c_compiler: Option<OsString>,
    },
}

/// The commands that do one job and end.
#[derive(Subcommand)]
pub enum Task {
    /// Parse and type-check files, and what they import
    #[command(after_help = examples("check"))]
    Check(super::check::Flags),
    /// Evaluate an expression
    #[command(after_help = examples("eval"))]
    Eval {
        #[command(flatten)]
        context: Context,
        /// Print where and when the value stopped being finite, and fail if it did
        #[arg(long)]
        find_nan: bool,
        #[arg(allow_negative_numbers = true)]
        expression: String,
    },
    /// Differentiate a function at some arguments
    #[command(after_help = examples("grad"))]
    Grad {
        #[command(flatten)]
        context: Context,
        /// Compare the gradient with central differences, and fail if they disagree
        #[arg(long, conflicts_with = "path")]
        check: bool,
        /// Print the operation that made the value or the gradient NaN or infinite, and fail if one did
        #[arg(long, conflicts_with = "check")]
        find_nan: bool,
        /// An expression, such as a name from FILE or a lambda
        function: String,
        /// An expression for each parameter
        #[arg(required = true, allow_negative_numbers = true)]
        arguments: Vec<String>,
    },
    /// Run a program
    #[command(after_help = examples("run"))]
    Run(Run),
    /// Evaluate one entry after another, and keep their values
    #[command(after_help = examples("repl"))]
    Repl(super::repl::Flags),
    /// Speak Futhark's server protocol, so that Python or another tool can call a program
    #[command(after_help = examples("server"))]
    Server { file: PathBuf },
    /// Run Futhark's test blocks, and the `>>>` comments that state a result
    #[command(after_help = examples("test"))]
    Test(super::test::Flags),
    /// Time the cases in the test blocks of Futhark files
    #[command(after_help = examples("bench"))]
    Bench(super::bench::Bench),
    /// Run an expression, and show which lines take its time
    #[command(after_help = examples("profile"))]
    Profile(super::profile::Flags),
    /// Lay files out in place, or standard input onto standard output
    #[command(after_help = examples("fmt"))]
    Fmt {
        /// Files, and folders to search
        paths: Vec<PathBuf>,
        /// Change nothing, and fail if anything would change
        #[arg(long)]
        check: bool,
    },
    /// Print a file with its types and values beside it
    #[command(after_help = examples("annotate"))]
    Annotate {
        file: PathBuf,
        /// An input. Functions that have all theirs show a value and a gradient too
        #[arg(long, value_name = "NAME=EXPRESSION", value_parser = binding)]
        bind: Vec<(String, String)>,
    },
    /// Print the script that completes skald's commands in a shell
    #[command(after_help = examples("completions"))]
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct Context {
    /// Bring this file's top-level definitions into scope
    #[arg(short, long)]
    pub file: Option<PathBuf>,
    /// Print the value and its type as JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Args)]
pub struct Output {
    /// Save the result in place of printing it: as .csv, .tsv, .txt, .npy, .npz, .png, or Futhark's .in or .bin
    #[arg(short = 'o', long = "output", value_name = "FILE", value_parser = output, conflicts_with = "json")]
    pub path: Option<PathBuf>,
}

#[derive(Args)]
pub struct Run {
    pub file: PathBuf,
    /// Expressions to apply the program to
    #[arg(help_heading = "Apple and Heh")]
    pub arguments: Vec<String>,
    /// Print the value and its type as JSON
    #[arg(long, help_heading = "Apple and Heh")]
    pub json: bool,
    #[command(flatten)]
    pub output: Output,
    #[command(flatten)]
    pub futhark: super::run::Flags,
}

/// The help's examples for one command, or for all.
fn examples(command: &str) -> String {
    let lines = include_str!("examples.txt").lines();
    let lines = lines.filter(|line| line.contains(&format!("skald {command}")));
    lines.fold("Examples:".into(), |text, line| text + "\n  " + line)
}

fn language() -> impl TypedValueParser<Value = Language> {
    let names = PossibleValuesParser::new(Language::ALL.map(Language::name));
    names.map(|name| Language::from_name(&name).expect("clap lets only these names through"))
}

/// A run may be long, so a name that can't be saved under is refused before it.
fn output(path: &str) -> Result<PathBuf, String> {
    let path = PathBuf::from(path);
    session::saving::format_of(&path)?;
    match path.parent().filter(|it| !it.as_os_str().is_empty() && !it.is_dir()) {
        Some(folder) => Err(format!("there is no folder {}", folder.display())),
        None => Ok(path),
    }
}

fn binding(text: &str) -> Result<(String, String), &'static str> {
    let (name, expression) = text.split_once('=').ok_or("there is no `=` after the name")?;
    Ok((name.trim().into(), expression.into()))
}
