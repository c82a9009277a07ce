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

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Address space only: a page costs memory once it's touched.
const STACK_BYTES: usize = 256 << 20;

fn main() -> ExitCode {
    let arguments = cli::Arguments::parse();
    tracing_subscriber::fmt().with_writer(std::io::stderr).with_max_level(arguments.log).init();
    let outcome = spawn_with_large_stack(|| cli::run(arguments))
        .join()
        .unwrap_or_else(|_| Err(Failure::internal("it panicked")));
    outcome.map_or_else(Failure::finish, |()| ExitCode::SUCCESS)
}

fn spawn_with_large_stack<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> JoinHandle<T> {
    thread::Builder::new().stack_size(STACK_BYTES).spawn(work).expect("a thread can be started")
}
