//! A small LSP client, for timing what an editor waits for.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::measure;

/// The server ends with its input, so dropping this leaves nothing running.
pub struct Client {
    server: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    /// Messages that came while we waited for another.
    backlog: VecDeque<Value>,
    requests: u64,
}

impl Client {
    /// Starts a server, and initialises it with these parameters.
    pub fn start(command: &mut Command, initialize: Value) -> Result<Client> {
        let mut client = Client::spawn(command)?;
        client.request("initialize", initialize)?;
        client.notify("initialized", json!({}))?;
        Ok(client)
    }

    /// Sends nothing yet, so it serves for the debug adapter too.
    pub fn spawn(command: &mut Command) -> Result<Client> {
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let input = server.stdin.take().expect("it was piped");
        let output = BufReader::new(server.stdout.take().expect("it was piped"));
        Ok(Client { server, input, output, backlog: VecDeque::new(), requests: 0 })
    }

    /// Opens a file as version 1, and gives its URI.
    pub fn open(&mut self, path: &Path, text: &str) -> Result<String> {
        let uri = url::Url::from_file_path(path).ok().context("the path must be absolute")?;
        let item = json!({ "uri": uri.as_str(), "languageId": "", "version": 1, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": item }))?;
        Ok(uri.into())
    }

    pub fn notify(&mut self, method: &str, params: Value) -> Result<()> {
        self.send(json!({ "method": method, "params": params }))
    }

    /// The result of a request, which must not fail.
    pub fn request(&mut self, method: &str, params: Value) -> Result<Value> {
        let id = self.start_request(method, params)?;
        let mut response = self.response(id)?;
        ensure!(response.get("error").is_none(), "`{method}` failed: {}", response["error"]);
        Ok(response["result"].take())
    }

    /// Sends a request without waiting for it, and gives its number.
    pub fn start_request(&mut self, method: &str, params: Value) -> Result<u64> {
        self.requests += 1;
        self.send(json!({ "id": self.requests, "method": method, "params": params }))?;
        Ok(self.requests)
    }

    pub fn response(&mut self, id: u64) -> Result<Value> {
        self.receive(|it| it["id"] == id && it.get("method").is_none())
    }

    /// Drops the messages that nobody has taken, so that a long session doesn't search through them.
    pub fn forget(&mut self) {
        self.backlog.clear();
    }

    pub fn process(&self) -> u32 {
        self.server.id()
    }

    /// The first message of a kind that hasn't been taken yet. The server's requests get `null`.
    pub fn receive(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Result<Value> {
        let earlier = self.backlog.iter().position(&is_wanted);
        if let Some(message) = earlier.and_then(|at| self.backlog.remove(at)) {
            return Ok(message);
        }
        loop {
            let message = self.read()?;
            if let (Some(id), Some(_)) = (message.get("id"), message.get("method")) {
                self.send(json!({ "id": id, "result": null }))?;
            }
            if is_wanted(&message) {
                return Ok(message);
            }
            self.backlog.push_back(message);
        }
    }

    /// Ends the server, and gives its greatest resident size in MiB.
    pub fn finish(self) -> Result<f64> {
        let Client { server, input, mut output, .. } = self;
        drop(input);
        std::io::copy(&mut output, &mut std::io::sink())?;
        Ok(measure::wait(server)?.1)
    }

    pub fn send(&mut self, mut message: Value) -> Result<()> {
        message["jsonrpc"] = "2.0".into();
        let body = message.to_string();
        let framed = format!("Content-Length: {}\r\n\r\n{body}", body.len());
        Ok(self.input.write_all(framed.as_bytes())?)
    }

    fn read(&mut self) -> Result<Value> {
        let mut length = 0;
        loop {
            let mut line = String::new();
            ensure!(self.output.read_line(&mut line)? > 0, "the server has ended");
            match line.trim_end().split_once(": ") {
                Some(("Content-Length", value)) => length = value.parse()?,
                Some(_) => {}
                None => break,
            }
        }
        let mut body = vec![0; length];
        self.output.read_exact(&mut body)?;
        Ok(serde_json::from_slice(&body)?)
    }
}
