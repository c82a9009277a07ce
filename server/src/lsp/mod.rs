//! `skald lsp`: the language server. Only this module sees LSP's types.

mod abilities;
mod backend;
mod background;
mod capabilities;
mod client;
mod diagnostics;
mod disk;
mod editing;
mod host;
mod live;
mod positions;
mod settings;
mod shipped;
mod text;
mod transport;
mod workspace;

use backend::Backend;
use tower_lsp::LspService;

pub fn run(threads: Option<usize>) -> std::io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .thread_stack_size(session::stack::STACK_BYTES)
        .build()?;
    let in_good_order = runtime.block_on(async {
        let (service, socket) = LspService::build(|client| Backend::new(client, threads))
            .custom_method("skald/notebook", Backend::notebook)
            .custom_method("window/workDoneProgress/cancel", Backend::cancel_progress)
            .custom_method("skald/trust", Backend::trust)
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
