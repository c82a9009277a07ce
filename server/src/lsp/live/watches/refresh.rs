//! Runs watches in the background, one at a time. After a change, a worker first lowers each one, which
//! is quick, and only those whose lowered form differs run again.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use analysis::File;
use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Value, json};
use session::selection::commands::FINGERPRINT;
use session::selection::{Answer, Status};
use session::worker::{Limits, Recipe};
use tower_lsp::Client;
use tower_lsp::lsp_types::notification::Notification;
use tower_lsp::lsp_types::{Range, Url};

use super::{MOST_WATCHES, State, Watch, Watches};
use crate::lsp::host::Host;
use crate::lsp::live::commands::Runner;
use crate::lsp::live::recipes;
use crate::lsp::workspace::Workspace;

/// Gathers a burst of keystrokes into one run.
const DELAY: Duration = Duration::from_millis(120);

/// How often the data files of pins are looked at.
const DATA_INTERVAL: Duration = Duration::from_secs(1);

/// One evaluation of a watch, and what it was of.
pub struct Run {
    pub answer: Answer,
    fingerprint: Answer,
    limits: Limits,
}

pub struct Refresher {
    watches: Watches,
    host: Host,
    client: Client,
    runner: Arc<Runner>,
    /// What the client was last told of each document, but for the answers.
    told: HashMap<Url, Value>,
    data_files: Vec<(PathBuf, Option<SystemTime>)>,
}

/// A watch that may be stale.
struct Task {
    /// It means nothing once `revision` has passed.
    file: File,
    id: String,
    revision: u64,
    recipe: Recipe,
    limits: Limits,
}

enum WatchesChanged {}

impl Notification for WatchesChanged {
    type Params = Value;
    const METHOD: &'static str = "skald/watches";
}

impl Refresher {
    pub fn new(watches: Watches, host: Host, client: Client, runner: Arc<Runner>) -> Self {
        Self { watches, host, client, runner, told: HashMap::new(), data_files: Vec::new() }
    }

    pub async fn run(mut self) {
        loop {
            self.await_change().await;
            tokio::time::sleep(DELAY).await;
            self.tell().await;
            let mut after = None;
            while let Some(task) = self.next_task(after.take()).await {
                after = Some(task.id.clone());
                self.refresh(task).await;
            }
        }
    }

    async fn await_change(&mut self) {
        while !self.data_files.is_empty() {
            if tokio::time::timeout(DATA_INTERVAL, self.watches.changed.notified()).await.is_ok() {
                return;
            } else if self.data_files.iter().any(|(path, seen)| modified(path) != *seen) {
                return self.watches.state().revision += 1;
            }
        }
        self.watches.changed.notified().await;
    }

    async fn next_task(&mut self, after: Option<String>) -> Option<Task> {
        let watches = self.watches.clone();
        let find = move |workspace: &Workspace| {
            let state = watches.state();
            let files = state
                .active(workspace)
                .flat_map(|(file, it)| it.data_files(file.path(&workspace.db)));
            (state.stale(workspace, after.as_deref()), files.collect_vec())
        };
        let (task, files) = self.host.read(find).await.ok()?;
        if task.is_some() || files.is_empty() {
            self.data_files =
                files.into_iter().map(|path| (path.clone(), modified(&path))).collect();
        }
        task
    }

    async fn refresh(&mut self, Task { file, id, revision, recipe, limits }: Task) {
        let mut probe = recipe.clone();
        probe.question.command = FINGERPRINT.into();
        let fingerprint = self.runner.run(probe, limits).await;
        self.place(file, &id, revision, &fingerprint).await;
        let is_stale = self.watches.update(&id, |watch| {
            watch.checked = Some(revision);
            watch.running =
                watch.last.as_ref().is_none_or(|run| run.is_outdated_by(&fingerprint, limits));
            watch.running
        });
        self.tell().await;
        if is_stale != Some(true) {
            return;
        }
        // What can't even be lowered in time can't be run in time.
        let answer = match fingerprint.status {
            Status::Timeout => fingerprint.clone(),
            _ => self.runner.run(recipe, limits).await,
        };
        self.watches.update(&id, |watch| {
            (watch.runs, watch.running) = (watch.runs + 1, false);
            watch.last = Some(Run { answer, fingerprint, limits });
        });
        self.tell().await;
    }

    /// Notes which code a pin stands for, unless the text has moved on meanwhile.
    async fn place(&self, file: File, id: &str, revision: u64, found: &Answer) -> Option<()> {
        let range = Range::deserialize(found.more.get("range")?).ok()?;
        let (watches, id) = (self.watches.clone(), id.to_owned());
        let note = move |workspace: &Workspace| {
            let is_current = watches.state().revision == revision;
            let extent = is_current.then(|| workspace.positions(file).text_range(range))?;
            watches.update(&id, |watch| watch.extent = Some(extent))
        };
        self.host.read(note).await.ok()?
    }

    /// Tells the client of each document whose watches have changed.
    async fn tell(&mut self) {
        let (watches, mut told) = (self.watches.clone(), std::mem::take(&mut self.told));
        let describe = move |workspace: &Workspace| {
            let state = watches.state();
            told.retain(|uri, _| workspace.open_file(uri).is_some());
            let files = state.documents.keys();
            let news =
                files.filter_map(|&file| state.news(workspace, file, &mut told)).collect_vec();
            (told, news, workspace.abilities)
        };
        let Ok((told, news, abilities)) = self.host.read(describe).await else { return };
        self.told = told;
        if abilities.watches {
            for params in news {
                self.client.send_notification::<WatchesChanged>(params).await;
            }
        } else if abilities.refreshes_lenses && !news.is_empty() {
            let client = self.client.clone();
            tokio::spawn(async move { client.code_lens_refresh().await });
        }
    }
}

impl State {
    /// Those of a document that may run.
    fn active_in(&self, workspace: &Workspace, file: File) -> impl Iterator<Item = &Watch> {
        let all = self.documents.get(&file).into_iter().flatten();
        all.take(MOST_WATCHES).filter(|it| it.may_run(workspace))
    }

    fn active(&self, workspace: &Workspace) -> impl Iterator<Item = (File, &Watch)> {
        let of_file = |file| self.active_in(workspace, file).map(move |it| (file, it));
        workspace.open_files().into_iter().flat_map(of_file)
    }

    /// Goes round from the watch `after`, so that steady typing starves none.
    fn stale(&self, workspace: &Workspace, after: Option<&str>) -> Option<Task> {
        let mut all = self.active(workspace).collect_vec();
        let last = all.iter().position(|(_, it)| Some(it.id.as_str()) == after);
        all.rotate_left(last.map_or(0, |at| at + 1));
        let (file, watch) = all.into_iter().find(|(_, it)| it.checked != Some(self.revision))?;
        Some(Task {
            file,
            id: watch.id.clone(),
            revision: self.revision,
            recipe: recipes::recipe(workspace, file, watch.range, watch.question.clone()),
            limits: recipes::limits(workspace, true),
        })
    }

    /// The notification about a document, unless it would say what the client was `told` last.
    fn news(
        &self,
        workspace: &Workspace,
        file: File,
        told: &mut HashMap<Url, Value>,
    ) -> Option<Value> {
        let (active, version) =
            (self.active_in(workspace, file).collect_vec(), workspace.version(file));
        let mut list = active.iter().map(|it| it.outline(workspace, file)).collect_vec();
        let outline = if list.is_empty() { Value::Null } else { json!([version, list]) };
        let uri = workspace.uri(file)?;
        if told.insert(uri.clone(), outline.clone()).unwrap_or_default() == outline {
            return None;
        }
        for (entry, watch) in list.iter_mut().zip(active) {
            watch.last.iter().for_each(|run| entry["answer"] = json!(run.answer));
        }
        Some(json!({ "uri": uri, "version": version, "watches": list }))
    }
}

impl Run {
    fn is_outdated_by(&self, now: &Answer, limits: Limits) -> bool {
        let (answer, then) = (&self.answer, &self.fingerprint);
        let differs = |field| then.more.get(field) != now.more.get(field);
        let names_places = answer.failure.is_some() || !answer.notes.is_empty();
        then.text != now.text
            || differs("meaning")
            || differs("origin")
            || names_places && differs("places")
            || answer.more.contains_key("setting") && self.limits != limits
    }
}

impl Watch {
    fn may_run(&self, workspace: &Workspace) -> bool {
        workspace.is_trusted
            && (self.is_pin || workspace.settings.get("evaluateComments").unwrap_or(true))
    }

    fn outline(&self, workspace: &Workspace, file: File) -> Value {
        json!({
            "id": self.id,
            "kind": if self.is_pin { "pin" } else { "comment" },
            "range": workspace.positions(file).range(self.extent.unwrap_or(self.range)),
            "runs": self.runs,
            "running": self.running,
        })
    }

    fn data_files(&self, source: &Path) -> Vec<PathBuf> {
        let bindings = self.question.fields["bindings"].as_object().into_iter().flatten();
        let names = bindings.filter_map(|(_, binding)| binding["file"].as_str());
        names.filter_map(|name| Some(source.parent()?.join(name))).collect()
    }
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.modified().ok()
}
