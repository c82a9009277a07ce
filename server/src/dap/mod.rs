//! `skald dap`: the debug adapter. Only this module sees the Debug Adapter Protocol.
//!
//! It holds the breakpoints and the position, and a worker works out everything else.

mod adapter;
mod breakpoints;
mod motion;
mod sources;
mod target;
mod variables;
mod wire;

use adapter::Adapter;

pub fn run(threads: Option<usize>, seed: u64) -> std::io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(Adapter::new(threads, seed).serve());
    runtime.shutdown_background();
    Ok(())
}
