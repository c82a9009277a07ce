//! Publishes every fault in the open documents, and the errors in the files that they import and in
//! those that are [checked in the background](super::background).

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
    /// Likewise for the background. A round's own reports are newer, and come first.
    Unopened(Url, Report),
    UnopenedCovered(HashSet<Url>),
}

#[derive(Clone, Default, PartialEq)]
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

    /// One round in the background, for as long as it `goes_on`. Tells whether it came to the end.
    pub fn check_unopened(
        &self,
        mirror: &Workspace,
        files: &[File],
        goes_on: impl Fn() -> bool,
    ) -> bool {
        let mut covered = HashSet::new();
        for (uri, report) in reports(mirror, files, false) {
            if !goes_on() {
                return false;
            }
            covered.insert(uri.clone());
            self.send(Message::Unopened(uri, report));
        }
        self.send(Message::UnopenedCovered(covered));
        true
    }

    fn round(&self, workspace: &Workspace) {
        let mut covered = HashSet::new();
        for (uri, report) in reports(workspace, &workspace.open_files(), true) {
            covered.insert(uri.clone());
            self.send(Message::Report(uri, report));
        }
        self.send(Message::Covered(covered));
    }

    fn send(&self, message: Message) {
        // The receiver is gone only while the server ends.
        if let Some(outbox) = &self.outbox {
            let _ = outbox.send(message);
        }
    }
}

/// For these files, for all that they import, and for their settings if those are at fault. Each is
/// worked out when it's asked for. Only urgent work covers the open documents, and takes several threads.
fn reports(
    workspace: &Workspace,
    files: &[File],
    is_urgent: bool,
) -> impl Iterator<Item = (Url, Report)> {
    let db = &workspace.db;
    let imported = (files.iter())
        .flat_map(|&file| surviving(|| analysis::reachable_files(db, file)).unwrap_or_default());
    let sources = files.iter().copied().chain(imported).unique();
    let sources = sources.filter(move |&file| is_urgent || workspace.version(file).is_none());
    let sources = sources.map(move |file| {
        (file, surviving(|| faults(workspace, file, is_urgent)).unwrap_or_else(|| vec![crash()]))
    });
    let settings = files.iter().map(|&file| analysis::project::faults(db, file)).unique();
    let settings = settings.filter_map(|faults| {
        Some((faults.first()?.span.file, faults.iter().map(|it| convert(workspace, it)).collect()))
    });
    sources.chain(settings).filter_map(|(file, diagnostics)| {
        Some((workspace.uri(file)?, Report { version: workspace.version(file), diagnostics }))
    })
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

fn faults(workspace: &Workspace, file: File, is_urgent: bool) -> Vec<lsp::Diagnostic> {
    let (db, is_open) = (&workspace.db, workspace.version(file).is_some());
    let all = if is_urgent { db.diagnostics(file) } else { analysis::diagnostics(db, file) };
    all.iter()
        .filter(|fault| is_open || fault.concerns_importers())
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
    let [mut shown, mut latest, mut unopened] = <[HashMap<Url, Report>; 3]>::default();
    while let Some(message) = messages.recv().await {
        let touched = match message {
            Message::Report(uri, report) => {
                unopened.remove(&uri);
                latest.insert(uri.clone(), report);
                vec![uri]
            }
            Message::Covered(covered) => {
                latest.extract_if(|uri, _| !covered.contains(uri)).map(|it| it.0).collect()
            }
            Message::Unopened(uri, report) => {
                match report.diagnostics.is_empty() {
                    true => unopened.remove(&uri),
                    false => unopened.insert(uri.clone(), report),
                };
                vec![uri]
            }
            Message::UnopenedCovered(covered) => {
                unopened.extract_if(|uri, _| !covered.contains(uri)).map(|it| it.0).collect()
            }
        };
        for uri in touched {
            let report = latest.get(&uri).or(unopened.get(&uri)).cloned();
            let before = match &report {
                Some(report) => shown.insert(uri.clone(), report.clone()),
                None => shown.remove(&uri),
            };
            if before != report {
                let Report { version, diagnostics } = report.unwrap_or_default();
                client.publish_diagnostics(uri, diagnostics, version).await;
            }
        }
    }
}
