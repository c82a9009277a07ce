//! Carries messages between the standard streams and tower-lsp's service. Its own transport won't do:
//! it ends at a malformed message or a panic, outlives `exit` and a closed input, and leaves an
//! unknown `$/` request unanswered.

use std::io::{self, BufRead, Read, Write};
use std::panic::AssertUnwindSafe;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use futures::{FutureExt, SinkExt, StreamExt};
use serde::Serialize;
use serde_json::{Value, json};
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use tokio::task::JoinSet;
use tower::Service;
use tower_lsp::jsonrpc::{Error, Id, Request, Response};
use tower_lsp::{ClientSocket, LanguageServer, LspService};

use super::abilities::Abilities;
use super::text;

/// How long requests may go on after the client has closed our input.
const GRACE: Duration = Duration::from_secs(1);

enum Incoming {
    Call(Request),
    Answer(Response),
    /// With the response that it gets.
    Malformed(Response),
}

/// Serves until `exit` or the end of the input. Tells whether the client left in good order.
pub async fn serve<S: LanguageServer>(mut service: LspService<S>, socket: ClientSocket) -> bool {
    let (mut incoming, outbox) = (read_messages(), Outbox::start());
    let (mut calls, mut answers) = socket.split();
    let (mut running, mut shut_down) = (JoinSet::new(), false);
    let forward = outbox.clone();
    tokio::spawn(async move {
        while let Some(call) = calls.next().await {
            forward.send(&as_text(call));
        }
    });
    while let Some(message) = incoming.recv().await {
        while running.try_join_next().is_some() {}
        match message {
            Incoming::Malformed(refusal) => outbox.send(&refusal),
            // tower-lsp panics at the answer to a request that we no longer wait for.
            Incoming::Answer(it) => drop(AssertUnwindSafe(answers.send(it)).catch_unwind().await),
            Incoming::Call(request) if request.method() == "exit" => {
                outbox.finish(running, Duration::ZERO).await;
                return shut_down;
            }
            Incoming::Call(request) => {
                shut_down |= request.method() == "shutdown";
                let is_awaited = matches!(request.method(), "initialize" | "shutdown");
                let reply = reply(&mut service, request, outbox.clone());
                // This runtime has one thread, and starts its tasks in the order of their making.
                if is_awaited { reply.await } else { drop(running.spawn(reply)) }
            }
        }
    }
    outbox.finish(running, GRACE).await;
    true
}

/// Every message for the user passes here, and may quote a setting, a path or a value.
fn as_text(call: Request) -> Request {
    match call.params().filter(|_| call.method() == "window/showMessage") {
        Some(params) => {
            let message = text::without_links(params["message"].as_str().unwrap_or_default());
            let params = json!({ "type": params["type"], "message": message });
            Request::build("window/showMessage").params(params).finish()
        }
        None => call,
    }
}

fn reply<S: LanguageServer>(
    service: &mut LspService<S>,
    request: Request,
    outbox: Outbox,
) -> impl Future<Output = ()> + use<S> {
    let id = request.id().cloned();
    let request = match (request.method(), &id) {
        // Some clients send `"params": null` with it, which tower-lsp refuses.
        ("shutdown", Some(id)) => Request::build("shutdown").id(id.clone()).finish(),
        ("initialize", Some(id)) => {
            let mut params = request.params().cloned().unwrap_or_default();
            Abilities::set_aside(&mut params);
            Request::build("initialize").id(id.clone()).params(params).finish()
        }
        _ => request,
    };
    let outcome = AssertUnwindSafe(service.call(request)).catch_unwind();
    async move {
        let error = match outcome.await {
            Ok(Ok(Some(response))) => return outbox.send(&response),
            Ok(_) => Error::method_not_found(),
            Err(_) => super::host::crashed(),
        };
        if let Some(id) = id {
            outbox.send(&Response::from_error(id, error));
        }
    }
}

fn read_messages() -> UnboundedReceiver<Incoming> {
    let (sender, receiver) = unbounded_channel();
    thread::spawn(move || {
        let mut input = io::stdin().lock();
        let bodies = std::iter::from_fn(|| read_body(&mut input));
        let _ = bodies.map(decode).try_for_each(|it| sender.send(it).map_err(drop));
    });
    receiver
}

/// Gives nothing at the end of the input. Without a length, the body is empty.
fn read_body(input: &mut impl BufRead) -> Option<Vec<u8>> {
    let mut length = 0;
    loop {
        let mut line = Vec::new();
        input.read_until(b'\n', &mut line).ok().filter(|&read| read > 0)?;
        let line = String::from_utf8_lossy(line.trim_ascii()).to_ascii_lowercase();
        if line.is_empty() {
            break;
        }
        // What precedes the name is the rest of a body that was longer than it said.
        if let Some((_, number)) = line.rsplit_once("content-length:") {
            length = number.trim().parse().unwrap_or(0);
        }
    }
    let mut body = Vec::new();
    input.take(length).read_to_end(&mut body).ok()?;
    Some(body)
}

fn decode(mut body: Vec<u8>) -> Incoming {
    text::replace_lone_surrogates(&mut body);
    let refuse = |id, error: Error, cause: serde_json::Error| {
        tracing::warn!("a malformed message: {cause}");
        let message = format!("{}: {cause}", error.message).into();
        Incoming::Malformed(Response::from_error(id, Error { message, ..error }))
    };
    let message: Value = match serde_json::from_str(&String::from_utf8_lossy(&body)) {
        Ok(message) => message,
        Err(cause) => return refuse(Id::Null, Error::parse_error(), cause),
    };
    let id = serde_json::from_value(message["id"].clone()).unwrap_or(Id::Null);
    let decoded = match message.get("method") {
        Some(_) => serde_json::from_value(message).map(Incoming::Call),
        None => serde_json::from_value(message).map(Incoming::Answer),
    };
    decoded.unwrap_or_else(|cause| refuse(id, Error::invalid_request(), cause))
}

/// Writes from a thread of its own, so that a client that is slow to read holds nothing up.
#[derive(Clone)]
struct Outbox(mpsc::Sender<Outgoing>);

enum Outgoing {
    Message(String),
    /// Dropped once all before it is written.
    Receipt(tokio::sync::oneshot::Sender<()>),
}

impl Outbox {
    fn start() -> Self {
        let (sender, queue) = mpsc::channel();
        thread::spawn(move || {
            let mut output = io::stdout().lock();
            for outgoing in queue {
                match outgoing {
                    Outgoing::Message(message) => {
                        if output.write_all(message.as_bytes()).and(output.flush()).is_err() {
                            // Nobody is listening. Workers end when their input closes with us.
                            std::process::exit(1);
                        }
                    }
                    Outgoing::Receipt(receipt) => drop(receipt),
                }
            }
        });
        Self(sender)
    }

    fn send(&self, message: &impl Serialize) {
        let body = serde_json::to_string(message).expect("a message is JSON already");
        let framed = format!("Content-Length: {}\r\n\r\n{body}", body.len());
        let _ = self.0.send(Outgoing::Message(framed));
    }

    /// Gives the requests that are running a last moment, and writes what is left to write.
    async fn finish(self, running: JoinSet<()>, patience: Duration) {
        let _ = tokio::time::timeout(patience, running.join_all()).await;
        let (receipt, written) = tokio::sync::oneshot::channel();
        let _ = self.0.send(Outgoing::Receipt(receipt));
        let _ = tokio::time::timeout(GRACE, written).await;
    }
}
