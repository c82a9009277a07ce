//! `skald lsp`: the language server. Only this module sees LSP's types.

mod backend;
mod diagnostics;
mod disk;
mod features;
mod host;
mod live;
mod positions;
mod shipped;
mod workspace;

use std::time::Duration;

use tokio::io;
use tower::ServiceExt;
use tower_lsp::jsonrpc::Request;
use tower_lsp::{LspService, Server};

use crate::failure::Failure;
use backend::Backend;

/// How long requests may go on after the client has closed our input.
const GRACE: Duration = Duration::from_secs(1);

pub fn run(threads: Option<usize>) -> Result<(), Failure> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .thread_stack_size(crate::STACK_BYTES)
        .build()?;
    runtime.block_on(serve(threads));
    runtime.shutdown_background();
    Ok(())
}

async fn serve(threads: Option<usize>) {
    let (service, socket) = LspService::build(|client| Backend::new(client, threads))
        .custom_method("window/workDoneProgress/cancel", Backend::cancel_progress)
        .finish();
    let mut shut_down = false;
    let service = service.map_request(move |request| follow_lifecycle(request, &mut shut_down));

    // tower-lsp finishes every request before it returns, however long the client has been gone.
    let (input, mut relay) = io::duplex(1 << 16);
    let client_gone = async move {
        if let Err(error) = io::copy(&mut io::stdin(), &mut relay).await {
            tracing::warn!("reading from the client: {error}");
        }
        drop(relay);
        tokio::time::sleep(GRACE).await;
    };
    // Evaluations wait in their handlers, and any limit would let them shut out everything else.
    let server = Server::new(input, io::stdout(), socket).concurrency_level(usize::MAX);
    tokio::select! {
        () = server.serve(service) => {}
        () = client_gone => {}
    }
}

/// tower-lsp outlives `exit` while its input is open, and refuses the `"params": null` that some
/// clients send with `shutdown`.
fn follow_lifecycle(request: Request, shut_down: &mut bool) -> Request {
    match (request.method(), request.id()) {
        ("exit", _) => std::process::exit(if *shut_down { 0 } else { 1 }),
        ("shutdown", Some(id)) => {
            *shut_down = true;
            Request::build("shutdown").id(id.clone()).finish()
        }
        _ => request,
    }
}
