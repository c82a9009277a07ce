//! Runs watches in the background, one at a time. After a change to anything that one has read, a
//! worker first lowers it, which is quick, and it runs again only if its lowered form differs.

use std::collections::HashMap;
use std::mem::take;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use analysis::File;
use itertools::Itertools;
use session::protocol::{Answer, Details, Fingerprint, OnBehalf, Status};
use session::selection::Question;
use session::selection::commands::Command;
use session::worker::{Limits, Recipe, Session};
use tower_lsp::Client;
use tower_lsp::lsp_types::Range;

use super::{MOST_WATCHES, State, Watch, Watches};
use crate::lsp::host::Host;
use crate::lsp::live::jobs::{self, Addresses};
use crate::lsp::live::outdated;
use crate::lsp::live::wire::{self, Response, WatchKind, WatchList};
use crate::lsp::workspace::Workspace;

/// Gathers a burst of keystrokes into one run.
const DELAY: Duration = Duration::from_millis(120);

/// One evaluation of a watch, and what it was of.
pub struct Run {
    pub response: Response,
    lowering: Lowering,
    limits: Limits,
}

/// What came of lowering a watch.
struct Lowering {
    fingerprint: Option<Fingerprint>,
    /// Why there is none.
    message: String,
    origin: Option<String>,
}

pub struct Refresher {
    watches: Watches,
    host: Host,
    client: Client,
    session: Arc<Session>,
    told: HashMap<PathBuf, Outline>,
}

/// What the client is told of a document, but for the answers: its version, and each watch's id, range,
/// runs and whether it's running.
type Outline = (i32, Vec<(String, Range, u64, bool)>);

/// A watch that may be stale.
struct Task {
    path: PathBuf,
    id: String,
    lowering: Recipe,
    run: Recipe,
    addresses: Addresses,
    /// Whether the recipes hold every open document.
    is_complete: bool,
    limits: Limits,
}

impl Refresher {
    pub fn new(watches: Watches, host: Host, client: Client, session: Arc<Session>) -> Self {
        Self { watches, host, client, session, told: HashMap::new() }
    }

    pub async fn run(mut self) {
        loop {
            let change = tokio::time::timeout(outdated::INTERVAL, self.watches.changed.notified());
            if change.await.is_ok() {
                tokio::time::sleep(DELAY).await;
            }
            self.watches.state().look_at_disk();
            self.tell().await;
            while let Some(task) = self.next_task().await {
                self.refresh(task).await;
                self.tell().await;
            }
        }
    }

    async fn next_task(&self) -> Option<Task> {
        self.watches.state().queue.front()?;
        let watches = self.watches.clone();
        self.host.read(move |workspace| watches.state().next_task(workspace)).await.ok()?
    }

    async fn refresh(&mut self, task: Task) -> Option<()> {
        let Task { path, id, lowering, run, addresses, is_complete, limits } = task;
        let mut lowered = self.session.run(lowering, limits).await;
        let lowering = Lowering::of(&lowered.answer);
        let is_stale = {
            let mut state = self.watches.state();
            let watch = state.find(&path, &id)?;
            let read = watch.dependencies.insert(take(&mut lowered.dependencies));
            if read.has_searched && !is_complete {
                // It must look again, through the open documents too.
                state.enqueue(|_, watch| watch.id == id);
                return None;
            }
            // One that is queued again may have moved meanwhile.
            if !watch.is_queued
                && let Some(range) = lowered.answer.range
            {
                watch.extent = Some(range.into());
            }
            watch.running =
                watch.last.as_ref().is_none_or(|run| run.is_outdated_by(&lowering, limits));
            watch.running
        };
        is_stale.then_some(())?;
        self.tell().await;
        // What can't even be lowered in time can't be run in time.
        let finished = match lowered.answer.status {
            Status::Timeout => lowered,
            _ => self.session.run(run, limits).await,
        };
        let mut state = self.watches.state();
        let watch = state.find(&path, &id)?;
        (watch.runs, watch.running) = (watch.runs + 1, false);
        watch.last = Some(Run { response: addresses.response(finished), lowering, limits });
        Some(())
    }

    /// Tells the client of each document whose watches have changed.
    async fn tell(&mut self) {
        if self.watches.state().touched.is_empty() {
            return;
        }
        let (watches, mut told) = (self.watches.clone(), take(&mut self.told));
        let describe = move |workspace: &Workspace| {
            let mut state = watches.state();
            let touched = take(&mut state.touched).into_iter();
            let news =
                touched.filter_map(|path| state.news(workspace, &path, &mut told)).collect_vec();
            (told, news, workspace.abilities)
        };
        let Ok((told, news, abilities)) = self.host.read(describe).await else { return };
        self.told = told;
        if abilities.watches {
            for list in news {
                self.client.send_notification::<WatchList>(list).await;
            }
        } else if abilities.refreshes_lenses && !news.is_empty() {
            let client = self.client.clone();
            tokio::spawn(async move { client.code_lens_refresh().await });
        }
    }
}

impl State {
    fn look_at_disk(&mut self) {
        let mut is_current = HashMap::new();
        self.enqueue(|_, watch| {
            let mut files = watch.dependencies.iter().flat_map(|read| &read.files);
            files.any(|file| !*is_current.entry(file.stamp).or_insert_with(|| file.is_current()))
        });
    }

    fn next_task(&mut self, workspace: &Workspace) -> Option<Task> {
        loop {
            let (path, id) = self.queue.pop_front()?;
            let Some(watch) = self.find(&path, &id) else { continue };
            watch.is_queued = false;
            if let Some(file) = workspace.db.known_file(&path).filter(|_| watch.may_run(workspace))
            {
                return Some(watch.task(workspace, file));
            }
            watch.dependencies = None;
        }
    }

    /// The notification about a document, unless it would say what the client was `told` last.
    fn news(
        &self,
        workspace: &Workspace,
        path: &Path,
        told: &mut HashMap<PathBuf, Outline>,
    ) -> Option<WatchList> {
        let (before, file) = (told.remove(path), workspace.db.known_file(path)?);
        let (uri, version) = (workspace.uri(file)?, workspace.version(file)?);
        let active =
            self.documents.get(path)?.iter().take(MOST_WATCHES).filter(|it| it.may_run(workspace));
        let range = |it: &Watch| workspace.positions(file).range(it.extent.unwrap_or(it.range));
        let listed = active.clone().map(|it| (it.id.clone(), range(it), it.runs, it.running));
        let outline =
            Some((version, listed.collect_vec())).filter(|(_, listed)| !listed.is_empty());
        told.extend(outline.clone().map(|outline| (path.into(), outline)));
        let watches = active.map(|it| wire::Watch {
            id: it.id.clone(),
            kind: if it.is_pin { WatchKind::Pin } else { WatchKind::Comment },
            range: range(it),
            runs: it.runs,
            running: it.running,
            answer: it.last.as_ref().map(|run| run.response.clone()),
        });
        (outline != before).then(|| WatchList { uri, version, watches: watches.collect() })
    }
}

impl Lowering {
    fn of(answer: &Answer) -> Lowering {
        let fingerprint = match answer.details {
            Some(Details::Fingerprint(fingerprint)) => Some(fingerprint),
            _ => None,
        };
        Lowering { fingerprint, message: answer.text.clone(), origin: answer.origin.clone() }
    }
}

impl Run {
    fn is_outdated_by(&self, now: &Lowering, limits: Limits) -> bool {
        let (answer, then) = (&self.response.answer, &self.lowering);
        let names_places = answer.failure.is_some() || !answer.notes.is_empty();
        let compared = |it: Fingerprint| (it.meaning, names_places.then_some(it.places));
        then.fingerprint.map(compared) != now.fingerprint.map(compared)
            || (&then.message, &then.origin) != (&now.message, &now.origin)
            || answer.setting.is_some() && self.limits != limits
    }
}

impl Watch {
    fn may_run(&self, workspace: &Workspace) -> bool {
        workspace.is_trusted
            && (self.is_pin || workspace.settings.get("evaluateComments").unwrap_or(true))
    }

    /// It's sent only the documents that it can reach, as there may be hundreds open, each with a watch.
    fn task(&mut self, workspace: &Workspace, file: File) -> Task {
        let (db, read) = (&workspace.db, self.dependencies.take().unwrap_or_default());
        let others = if read.has_searched {
            jobs::unsaved(workspace, file)
        } else {
            let earlier = read.sources.iter().filter_map(|path| db.known_file(path));
            let reached = analysis::reachable_files(db, file).into_iter().chain(earlier).unique();
            let is_open = |file: File| workspace.version(file).is_some();
            reached
                .filter(|&it| is_open(it) || workspace.twins(it).into_iter().any(is_open))
                .collect()
        };
        let command =
            Command::Fingerprint(OnBehalf { command: Some(self.question.command.name().into()) });
        let recipe = |question| jobs::recipe(workspace, file, &others, self.range, question);
        let (run, addresses) = recipe(self.question.clone());
        Task {
            path: file.path(db).into(),
            id: self.id.clone(),
            lowering: recipe(Question { command, ..self.question.clone() }).0,
            run,
            addresses,
            is_complete: read.has_searched,
            limits: jobs::limits(workspace, true),
        }
    }
}
