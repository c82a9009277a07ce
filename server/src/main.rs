//! The `skald` binary: the command line, the language server, and the worker that evaluates for it.

mod cli;
mod failure;
mod futhark;
mod lsp;
mod npy;
mod platform;
mod printing;
mod report;
mod selection;
mod verdicts;
mod worker;

use std::process::ExitCode;
use std::thread::{self, JoinHandle};

use clap::Parser;
use failure::Failure;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Address space only: a page costs memory once it's touched.
const STACK_BYTES: usize = 256 << 20;

fn main() -> ExitCode {
    let arguments = cli::Arguments::parse();
    start_log(arguments.log);
    engine::on_large_buffer(platform::ask_for_huge_pages);
    let outcome = spawn_with_large_stack(|| cli::run(arguments))
        .join()
        .unwrap_or_else(|_| Err(Failure::internal("it panicked")));
    outcome.map_or_else(Failure::finish, |()| ExitCode::SUCCESS)
}

fn start_log(level: LevelFilter) {
    // Salsa notes each of thousands of queries as information.
    let queries = if level == LevelFilter::TRACE { level } else { level.min(LevelFilter::WARN) };
    let log = tracing_subscriber::fmt().with_writer(std::io::stderr).with_max_level(level).finish();
    log.with(Targets::new().with_default(level).with_target("salsa", queries)).init();
}

fn spawn_with_large_stack<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> JoinHandle<T> {
    thread::Builder::new().stack_size(STACK_BYTES).spawn(work).expect("a thread can be started")
}
