//! `skald lsp`: the language server. Only this module sees LSP's types.

mod abilities;
mod backend;
mod capabilities;
mod client;
mod diagnostics;
pub mod disk;
mod editing;
mod host;
pub mod live;
mod positions;
mod settings;
mod shipped;
mod transport;
mod workspace;

use backend::Backend;
use tower_lsp::LspService;

use crate::failure::Failure;

pub fn run(threads: Option<usize>) -> Result<(), Failure> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .thread_stack_size(crate::STACK_BYTES)
        .build()?;
    let in_good_order = runtime.block_on(async {
        let (service, socket) = LspService::build(|client| Backend::new(client, threads))
            .custom_method("window/workDoneProgress/cancel", Backend::cancel_progress)
            .finish();
        transport::serve(service, socket).await
    });
    runtime.shutdown_background();
    if !in_good_order {
        // The status that LSP gives to `exit` without `shutdown`.
        std::process::exit(1);
    }
    Ok(())
}
