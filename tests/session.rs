//! A small LSP client, talking to a real `skald lsp`.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::ops::Range;
use std::process::{Child, ChildStdout, Stdio};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use serde_json::{Value, json};
use tower_lsp::lsp_types::Url;

use crate::project::Project;

/// Only a failing test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(90);

pub struct Session {
    pub project: Project,
    pub server: Child,
    pub capabilities: Value,
    incoming: Receiver<Value>,
    /// Messages that came while we waited for another.
    backlog: VecDeque<Value>,
    requests: u64,
}

/// The client's copy of an open file.
pub struct Document {
    pub uri: String,
    pub text: String,
    pub version: i32,
    /// How many columns a character takes.
    width: fn(char) -> usize,
}

impl Session {
    pub fn start(files: &[(&str, &str)]) -> Session {
        Session::with_encoding(files, "utf-16")
    }

    pub fn with_encoding(files: &[(&str, &str)], encoding: &str) -> Session {
        let capabilities = json!({
            "general": { "positionEncodings": [encoding] },
            "textDocument": {
                "hover": { "contentFormat": ["markdown"] },
                "publishDiagnostics": { "relatedInformation": true, "codeDescriptionSupport": true },
            },
        });
        Session::with_params(files, json!({ "capabilities": capabilities }))
    }

    /// With these parameters for `initialize`.
    pub fn with_params(files: &[(&str, &str)], params: Value) -> Session {
        Session::spawn(Project::new(files), Stdio::inherit()).initialize(params)
    }

    /// A server that hasn't been initialised.
    pub fn spawn(project: Project, log: Stdio) -> Session {
        Session::spawn_with(project, log, &[])
    }

    pub fn spawn_with(project: Project, log: Stdio, flags: &[&str]) -> Session {
        let mut command = project.command();
        let mut server = command.args(["lsp", "--stdio"]).args(flags).stderr(log).spawn().unwrap();
        let (output, (sender, incoming)) = (server.stdout.take().unwrap(), channel());
        std::thread::spawn(move || relay(BufReader::new(output), &sender));
        let (capabilities, backlog) = (Value::Null, VecDeque::new());
        Session { project, server, capabilities, incoming, backlog, requests: 0 }
    }

    pub fn initialize(mut self, params: Value) -> Session {
        self.capabilities = self.request("initialize", params)["capabilities"].take();
        self.notify("initialized", json!({}));
        self
    }

    pub fn uri(&self, name: &str) -> String {
        Url::from_file_path(self.project.path(name)).unwrap().into()
    }

    /// Opens a file with this text, whatever is on disk.
    pub fn open(&mut self, name: &str, text: &str) -> Document {
        self.open_uri(self.uri(name), "", text)
    }

    pub fn open_uri(&mut self, uri: String, language: &str, text: &str) -> Document {
        let item = json!({ "uri": uri, "languageId": language, "version": 1, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": item }));
        let width = match self.capabilities["positionEncoding"].as_str() {
            Some("utf-8") => char::len_utf8,
            Some("utf-32") => |_| 1,
            _ => char::len_utf16,
        };
        Document { uri, text: text.into(), version: 1, width }
    }

    pub fn close(&mut self, document: Document) {
        self.notify("textDocument/didClose", json!({ "textDocument": { "uri": document.uri } }));
    }

    /// Replaces the first `old`, and sends only that change.
    pub fn edit(&mut self, document: &mut Document, old: &str, new: &str) {
        let start = document.text.find(old).unwrap();
        self.splice(document, start..start + old.len(), new);
    }

    /// Replaces some bytes, and sends only that change.
    pub fn splice(&mut self, document: &mut Document, old: Range<usize>, new: &str) {
        let change = json!({ "range": document.span(old.clone()), "text": new });
        document.text.replace_range(old, new);
        document.version += 1;
        let identifier = json!({ "uri": document.uri, "version": document.version });
        self.notify(
            "textDocument/didChange",
            json!({ "textDocument": identifier, "contentChanges": [change] }),
        );
    }

    /// Waits until the document's current version has this many errors, and gives them.
    #[track_caller]
    pub fn errors(&mut self, document: &Document, count: usize) -> Vec<Value> {
        self.errors_at(&document.uri, json!(document.version), count)
    }

    #[track_caller]
    pub fn errors_at(&mut self, uri: &str, version: Value, count: usize) -> Vec<Value> {
        loop {
            let is_report = |it: &Value| it["method"] == "textDocument/publishDiagnostics";
            let report = &self.receive(|it| is_report(it) && it["params"]["uri"] == uri)["params"];
            let all = report["diagnostics"].as_array().unwrap();
            let errors: Vec<Value> = all.iter().filter(|it| it["severity"] == 1).cloned().collect();
            if report["version"] == version && errors.len() == count {
                return errors;
            }
            eprintln!("waiting for {count} errors, and passing over {report}");
        }
    }

    /// Asks about the start of the first `needle`.
    pub fn ask(&mut self, method: &str, document: &Document, needle: &str) -> Value {
        let params = json!({ "textDocument": { "uri": document.uri }, "position": document.range(needle)["start"] });
        self.request(&format!("textDocument/{method}"), params)
    }

    pub fn hover(&mut self, document: &Document, needle: &str) -> String {
        self.ask("hover", document, needle)["contents"]["value"].as_str().unwrap_or_default().into()
    }

    pub fn code_actions(&mut self, document: &Document, range: Value) -> Vec<Value> {
        let params = json!({ "textDocument": { "uri": document.uri }, "range": range, "context": { "diagnostics": [] } });
        serde_json::from_value(self.request("textDocument/codeAction", params)).unwrap()
    }

    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.send_request(method, params);
        let mut response = self.response(id);
        assert!(response.get("error").is_none(), "{response}");
        response["result"].take()
    }

    pub fn send_request(&mut self, method: &str, params: Value) -> u64 {
        self.requests += 1;
        self.send(json!({ "id": self.requests, "method": method, "params": params }));
        self.requests
    }

    #[track_caller]
    pub fn response(&mut self, id: u64) -> Value {
        self.receive(|message| message["id"] == id && message.get("method").is_none())
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({ "method": method, "params": params }));
    }

    #[track_caller]
    pub fn receive(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(at) = self.backlog.iter().position(&wanted) {
                return self.backlog.remove(at).unwrap();
            }
            match self.incoming.recv_timeout(PATIENCE) {
                Ok(message) => self.backlog.push_back(message),
                Err(error) => panic!("{error}, with these unread: {:#?}", self.backlog),
            }
        }
    }

    /// Waits for a request from the server, answers it, and gives its parameters.
    #[track_caller]
    pub fn answer(&mut self, method: &str, result: Value) -> Value {
        let mut request = self.receive(|it| it["method"] == method);
        self.send(json!({ "id": request["id"], "result": result }));
        request["params"].take()
    }

    /// Waits for a line with this text in the log, which must be piped, and closes the log.
    #[track_caller]
    #[cfg(unix)]
    pub fn await_log(&mut self, text: &'static str) {
        let (log, (sender, found)) = (self.server.stderr.take().unwrap(), channel());
        let mut lines = BufReader::new(log).lines().map_while(Result::ok);
        std::thread::spawn(move || sender.send(lines.any(|line| line.contains(text))));
        assert_eq!(found.recv_timeout(PATIENCE), Ok(true));
    }

    /// What has come, and hasn't been asked for.
    pub fn unread(&self) -> impl Iterator<Item = &Value> {
        self.backlog.iter()
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = json!("2.0");
        self.send_body(&message.to_string());
    }

    pub fn send_body(&mut self, body: &str) {
        let framed = format!("Content-Length: {}\r\n\r\n{body}", body.len());
        self.server.stdin.as_mut().unwrap().write_all(framed.as_bytes()).unwrap();
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}

impl Document {
    /// Where `needle` first occurs.
    #[track_caller]
    pub fn range(&self, needle: &str) -> Value {
        let start = self.text.find(needle).unwrap();
        self.span(start..start + needle.len())
    }

    pub fn span(&self, bytes: Range<usize>) -> Value {
        json!({ "start": self.position(bytes.start), "end": self.position(bytes.end) })
    }

    /// The text after a list of LSP's edits.
    #[track_caller]
    pub fn edited(&self, edits: &Value) -> String {
        let offset = |position: &Value| {
            let mut offsets = (0..=self.text.len()).filter(|&at| self.text.is_char_boundary(at));
            offsets.find(|&at| self.position(at) == *position).unwrap()
        };
        let mut edits: Vec<_> = edits.as_array().unwrap().iter().collect();
        edits.sort_by_cached_key(|edit| offset(&edit["range"]["start"]));
        edits.iter().rev().fold(self.text.clone(), |mut text, edit| {
            let range = offset(&edit["range"]["start"])..offset(&edit["range"]["end"]);
            text.replace_range(range, edit["newText"].as_str().unwrap());
            text
        })
    }

    /// An empty range at the start of `needle`.
    pub fn cursor(&self, needle: &str) -> Value {
        let start = self.range(needle)["start"].take();
        json!({ "start": start, "end": start })
    }

    fn position(&self, offset: usize) -> Value {
        let before = &self.text[..offset];
        let column: usize = before.rsplit('\n').next().unwrap().chars().map(self.width).sum();
        json!({ "line": before.matches('\n').count(), "character": column })
    }
}

fn relay(mut output: BufReader<ChildStdout>, sender: &Sender<Value>) -> Option<()> {
    loop {
        let headers =
            output.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
        let length = headers
            .filter_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok())
            .last()?;
        let mut body = vec![0; length];
        output.read_exact(&mut body).ok()?;
        sender.send(serde_json::from_slice(&body).unwrap()).ok()?;
    }
}
