//! The `skald` binary: the command line, the language server, and the worker that evaluates for it.

mod cli;
mod dap;
mod lsp;

use std::process::ExitCode;

use clap::Parser;
use cli::{Arguments, Command, Failure};
use session::platform;
use session::stack::spawn_with_large_stack;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    start_log(arguments.log);
    engine::on_large_buffer(platform::ask_for_huge_pages);
    let outcome = spawn_with_large_stack(|| run(arguments))
        .join()
        .unwrap_or_else(|_| Err(Failure::internal("it panicked")));
    outcome.map_or_else(Failure::finish, |()| ExitCode::SUCCESS)
}

fn run(Arguments { command, lang, threads, seed, .. }: Arguments) -> Result<(), Failure> {
    let threads = threads.map(usize::from);
    if let Some(threads) = threads {
        engine::set_threads(threads);
    }
    match command {
        Command::Lsp { stdio: _ } => Ok(lsp::run(threads)?),
        Command::Dap => Ok(dap::run(threads, seed.unwrap_or_else(|| fastrand::u64(..)))?),
        Command::Worker { c_compiler } => {
            c_compiler.into_iter().for_each(engine::choose_compiler);
            Ok(session::worker::serve()?)
        }
        Command::Task(task) => {
            let (given_seed, seed) = (seed, seed.unwrap_or_else(|| fastrand::u64(..)));
            cli::run(task, cli::Options { language: lang, seed, given_seed }, threads)
        }
    }
}

fn start_log(level: LevelFilter) {
    // Salsa notes each of thousands of queries as information.
    let queries = if level == LevelFilter::TRACE { level } else { level.min(LevelFilter::WARN) };
    let log = tracing_subscriber::fmt().with_writer(std::io::stderr).with_max_level(level).finish();
    log.with(Targets::new().with_default(level).with_target("salsa", queries)).init();
}
