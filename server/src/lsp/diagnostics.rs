//! Publishes every fault in the open documents, and the errors in the files that they import.

use std::collections::{HashMap, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind};

use analysis::{Diagnostic, File, Severity};
use itertools::Itertools;
use tokio::sync::mpsc;
use tower_lsp::Client;
use tower_lsp::lsp_types::{self as lsp, Url};

use super::shipped;
use super::workspace::Workspace;

#[derive(Clone, Default)]
pub struct Publisher {
    outbox: Option<mpsc::UnboundedSender<Message>>,
}

enum Message {
    Report(Url, Report),
    /// A round has ended, and these are the files that it covered.
    Covered(HashSet<Url>),
}

#[derive(Clone, PartialEq)]
struct Report {
    version: Option<i32>,
    diagnostics: Vec<lsp::Diagnostic>,
}

impl Publisher {
    pub fn start(client: Client) -> Self {
        let (outbox, messages) = mpsc::unbounded_channel();
        tokio::spawn(publish(client, messages));
        Self { outbox: Some(outbox) }
    }

    /// One round. A change waits for the snapshot to drop, so rounds never overtake each other.
    pub fn check(&self, workspace: &Workspace) {
        // The change that cancels a round starts the next one.
        let _ = salsa::Cancelled::catch(AssertUnwindSafe(|| self.round(workspace)));
    }

    fn round(&self, workspace: &Workspace) {
        let open = workspace.open_files();
        let imported = open.iter().flat_map(|&file| {
            surviving(|| analysis::reachable_files(&workspace.db, file)).unwrap_or_default()
        });
        let mut covered = HashSet::new();
        for file in open.iter().copied().chain(imported).unique() {
            let Some(uri) = workspace.uri(file) else { continue };
            let diagnostics =
                surviving(|| faults(workspace, file)).unwrap_or_else(|| vec![crash()]);
            covered.insert(uri.clone());
            self.send(Message::Report(
                uri,
                Report { version: workspace.version(file), diagnostics },
            ));
        }
        self.send(Message::Covered(covered));
    }

    fn send(&self, message: Message) {
        // The receiver is gone only while the server ends.
        let _ = self.outbox.as_ref().map(|outbox| outbox.send(message));
    }
}

pub fn convert(workspace: &Workspace, fault: &Diagnostic) -> lsp::Diagnostic {
    let related = fault.related.iter().filter_map(|label| {
        let location = workspace.location(label.span)?;
        Some(lsp::DiagnosticRelatedInformation { location, message: label.message.clone() })
    });
    let related: Vec<_> = related.collect();

    let mut lines = vec![fault.message.clone()];
    lines.extend(fault.label.clone());
    if !workspace.abilities.related_locations {
        let line = |it: &lsp::DiagnosticRelatedInformation| it.location.range.start.line + 1;
        lines.extend(related.iter().map(|it| format!("line {}: {}", line(it), it.message)));
    }
    lines.extend(fault.hints.iter().map(|hint| format!("hint: {hint}")));

    let abilities = workspace.abilities;
    let page = abilities.code_descriptions.then(|| shipped::explanation(fault.code));
    let is_faded = abilities.diagnostic_tags && fault.code == "unused-name";

    lsp::Diagnostic {
        range: workspace.positions(fault.span.file).range(fault.span.range),
        severity: Some(match fault.severity {
            Severity::Error => lsp::DiagnosticSeverity::ERROR,
            Severity::Warning => lsp::DiagnosticSeverity::WARNING,
            Severity::Note => lsp::DiagnosticSeverity::INFORMATION,
        }),
        code: Some(lsp::NumberOrString::String(fault.code.into())),
        code_description: page.flatten().map(|href| lsp::CodeDescription { href }),
        source: Some("skald".into()),
        message: lines.join("\n"),
        related_information: (abilities.related_locations && !related.is_empty())
            .then_some(related),
        tags: is_faded.then(|| vec![lsp::DiagnosticTag::UNNECESSARY]),
        ..Default::default()
    }
}

fn faults(workspace: &Workspace, file: File) -> Vec<lsp::Diagnostic> {
    let is_open = workspace.version(file).is_some();
    let all = workspace.db.diagnostics(file);
    all.iter()
        .filter(|fault| is_open || fault.is_error())
        .map(|it| convert(workspace, it))
        .collect()
}

/// Keeps a panic in one file from silencing the others. Cancellation passes through.
fn surviving<T>(work: impl FnOnce() -> T) -> Option<T> {
    match catch_unwind(AssertUnwindSafe(work)) {
        Err(payload) if matches!(payload.downcast_ref(), Some(salsa::Cancelled::PendingWrite)) => {
            std::panic::resume_unwind(payload)
        }
        outcome => outcome.ok(),
    }
}

fn crash() -> lsp::Diagnostic {
    let message = session::report::internal("checking this file failed; see the server's log");
    lsp::Diagnostic::new_simple(lsp::Range::default(), message)
}

/// Sends what differs from the client's picture.
async fn publish(client: Client, mut messages: mpsc::UnboundedReceiver<Message>) {
    let mut shown: HashMap<Url, Report> = HashMap::new();
    while let Some(message) = messages.recv().await {
        match message {
            Message::Report(uri, report) => {
                if shown.insert(uri.clone(), report.clone()).as_ref() != Some(&report) {
                    client.publish_diagnostics(uri, report.diagnostics, report.version).await;
                }
            }
            Message::Covered(covered) => {
                for (uri, _) in shown.extract_if(|uri, _| !covered.contains(uri)).collect_vec() {
                    client.publish_diagnostics(uri, Vec::new(), None).await;
                }
            }
        }
    }
}
