//! The protocol's messages, each behind a `Content-Length` header on standard input or output.

use std::io::{BufRead, Read, Write};
use std::sync::atomic::{AtomicU64, Ordering};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::mpsc;

#[derive(Deserialize)]
pub struct Request {
    pub seq: i64,
    pub command: String,
    #[serde(default)]
    pub arguments: Value,
}

/// A response's body, or its message.
pub type Outcome = Result<Value, String>;

impl Request {
    pub fn arguments<T: DeserializeOwned>(&self) -> Result<T, String> {
        let arguments = if self.arguments.is_null() { &json!({}) } else { &self.arguments };
        T::deserialize(arguments)
            .map_err(|error| format!("bad `{}` request: {error}", self.command))
    }

    pub fn respond(&self, outcome: Outcome) {
        let mut response =
            json!({ "request_seq": self.seq, "command": self.command, "success": outcome.is_ok() });
        match outcome {
            Ok(body) => response["body"] = body,
            Err(message) => (response["message"], response["body"]) = (message.into(), json!({})),
        }
        send("response", response);
    }
}

pub fn event(name: &str, body: Value) {
    send("event", json!({ "event": name, "body": body }));
}

/// A line for the client's console.
pub fn output(category: &str, line: &str) {
    event("output", json!({ "category": category, "output": format!("{line}\n") }));
}

fn send(kind: &str, mut message: Value) {
    static SEQUENCE: AtomicU64 = AtomicU64::new(1);
    (message["type"], message["seq"]) =
        (kind.into(), SEQUENCE.fetch_add(1, Ordering::Relaxed).into());
    let (text, mut out) = (message.to_string(), std::io::stdout().lock());
    // If the client has gone, the input ends too.
    let _ = write!(out, "Content-Length: {}\r\n\r\n{text}", text.len()).and_then(|()| out.flush());
}

/// It ends with the input, or where that stops being messages.
pub fn requests() -> mpsc::UnboundedReceiver<Request> {
    let (sender, receiver) = mpsc::unbounded_channel();
    std::thread::spawn(move || {
        while let Some(body) = next_body(&mut std::io::stdin().lock()) {
            match serde_json::from_slice(&body) {
                Ok(request) => drop(sender.send(request)),
                Err(error) => output("stderr", &format!("a message is no request: {error}")),
            }
        }
    });
    receiver
}

fn next_body(input: &mut impl BufRead) -> Option<Vec<u8>> {
    let mut length = None;
    for line in input.by_ref().lines() {
        match line.ok()?.split_once(':') {
            Some((name, value)) if name.eq_ignore_ascii_case("Content-Length") => {
                length = value.trim().parse::<u64>().ok();
            }
            Some(_) => {}
            None => break,
        }
    }
    let mut body = Vec::new();
    input.take(length?).read_to_end(&mut body).ok()?;
    Some(body)
}
