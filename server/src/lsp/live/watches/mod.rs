//! Pinned results and `>>>` comments: where each is, as the text is edited, and what it last gave.

mod refresh;

use std::collections::{HashMap, HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use analysis::{Edit, File, TextRange, TextSize};
use session::dependencies::Dependencies;
use session::protocol::Given;
use session::selection::commands::EVALUATE;
use session::selection::{Question, comments};
use session::worker::Session;
use tokio::sync::Notify;
use tower_lsp::Client;

use crate::lsp::host::Host;
use crate::lsp::workspace::{Change, Workspace};

/// In one document. Further comments can still be evaluated by their lenses.
const MOST_WATCHES: usize = 200;

#[derive(Clone, Default)]
pub struct Watches {
    state: Arc<Mutex<State>>,
    /// Wakes the task that runs them.
    changed: Arc<Notify>,
}

/// Documents go by their paths, which outlive a database.
#[derive(Default)]
struct State {
    documents: HashMap<PathBuf, Vec<Watch>>,
    made: u64,
    /// The watches that may be stale. Each joins at the back, so that steady typing starves none.
    queue: VecDeque<(PathBuf, String)>,
    /// The documents that the client may need to be told of.
    touched: HashSet<PathBuf>,
}

struct Watch {
    id: String,
    is_pin: bool,
    /// A pin's selection, or a comment.
    range: TextRange,
    /// The code that a pin's selection was last taken to mean.
    extent: Option<TextRange>,
    question: Question,
    is_queued: bool,
    /// What it read when it was last checked. While that isn't known, any change may concern it.
    dependencies: Option<Dependencies>,
    runs: u64,
    running: bool,
    last: Option<refresh::Run>,
}

pub struct Shown {
    pub id: String,
    pub is_pin: bool,
    pub range: TextRange,
    /// The last result, for the end of a line.
    pub inline: Option<String>,
}

impl Watches {
    pub(super) fn start(&self, host: Host, client: Client, session: Arc<Session>) {
        let watches = self.clone();
        host.observe(move |workspace, change| watches.follow(workspace, change));
        tokio::spawn(refresh::Refresher::new(self.clone(), host, client, session).run());
    }

    pub fn pin(
        &self,
        workspace: &Workspace,
        file: File,
        range: TextRange,
        question: Question,
    ) -> Result<String, &'static str> {
        if !workspace.is_trusted {
            return Err("nothing runs in the background until the workspace is trusted");
        }
        let mut state = self.state();
        let watch = state.watch(true, range, question);
        let (id, path) = (watch.id.clone(), file.path(&workspace.db));
        let is_same = |old: &Watch| {
            let [old, new] = [old, &watch].map(|it| {
                (it.is_pin, it.range, it.question.command.name(), &it.question.given.expression)
            });
            old == new
        };
        let all = state.documents.entry(path.into()).or_default();
        all.retain(|old| !is_same(old));
        all.insert(0, watch);
        state.enqueue(|_, watch| watch.id == id);
        self.changed.notify_one();
        Ok(id)
    }

    /// Removes the pin with this id or, without one, those of the file.
    pub fn unpin(&self, id: Option<&str>, file: Option<&Path>) {
        let State { documents, touched, .. } = &mut *self.state();
        for (path, all) in documents {
            let is_meant =
                |it: &mut Watch| it.is_pin && id.map_or(file == Some(path), |id| id == it.id);
            if all.extract_if(.., is_meant).count() > 0 {
                touched.insert(path.clone());
            }
        }
        self.changed.notify_one();
    }

    /// After a change that no document shows.
    pub fn check_all(&self) {
        self.state().enqueue(|_, _| true);
        self.changed.notify_one();
    }

    pub fn shown(&self, file: &Path) -> Vec<Shown> {
        let state = self.state();
        let shown = state.documents.get(file).into_iter().flatten().map(|watch| Shown {
            id: watch.id.clone(),
            is_pin: watch.is_pin,
            range: watch.range,
            inline: watch.last.as_ref().map(|run| run.response.answer.inline.clone()),
        });
        shown.collect()
    }

    fn follow(&self, workspace: &Workspace, change: &Change) {
        let mut state = self.state();
        let path = |file: File| file.path(&workspace.db);
        let changed = match *change {
            Change::Opened(file) => {
                state.documents.remove(path(file));
                state.find_comments(workspace, file);
                Some(file)
            }
            Change::Edited(file) => {
                let all = state.documents.entry(path(file).into()).or_default();
                for edit in &workspace.last_edits {
                    all.iter_mut()
                        .for_each(|it| it.extent = it.extent.and_then(|old| moved(old, edit)));
                    all.retain_mut(|it| moved(it.range, edit).map(|to| it.range = to).is_some());
                }
                state.find_comments(workspace, file);
                Some(file)
            }
            Change::Closed(file) => {
                state.documents.remove(path(file));
                Some(file)
            }
            Change::Disk | Change::Settings | Change::Renewed => None,
        };
        match changed {
            Some(file) => {
                let paths: Vec<&Path> =
                    [file].into_iter().chain(workspace.twins(file)).map(path).collect();
                state.touched.insert(path(file).into());
                state.enqueue(|own, watch| own == path(file) || watch.may_read(&paths));
            }
            None => state.enqueue(|_, _| true),
        }
        self.changed.notify_one();
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }
}

impl Watch {
    fn may_read(&self, paths: &[&Path]) -> bool {
        self.dependencies.as_ref().is_none_or(|read| {
            read.has_searched || read.sources.iter().any(|source| paths.contains(&source.as_path()))
        })
    }
}

impl State {
    fn watch(&mut self, is_pin: bool, range: TextRange, question: Question) -> Watch {
        self.made += 1;
        let id = self.made.to_string();
        Watch {
            id,
            is_pin,
            range,
            extent: None,
            question,
            is_queued: false,
            dependencies: None,
            runs: 0,
            running: false,
            last: None,
        }
    }

    /// `is_stale` is given each watch that isn't waiting already, and its document.
    fn enqueue(&mut self, mut is_stale: impl FnMut(&Path, &Watch) -> bool) {
        for (path, all) in &mut self.documents {
            for watch in
                all.iter_mut().take(MOST_WATCHES).filter(|it| !it.is_queued && is_stale(path, it))
            {
                watch.is_queued = true;
                self.queue.push_back((path.clone(), watch.id.clone()));
                self.touched.insert(path.clone());
            }
        }
    }

    /// Gives nothing if the watch has gone.
    fn find(&mut self, path: &Path, id: &str) -> Option<&mut Watch> {
        self.touched.insert(path.into());
        self.documents.get_mut(path)?.iter_mut().find(|it| it.id == id)
    }

    /// A comment keeps its watch if it's where that was, or has the same text.
    fn find_comments(&mut self, workspace: &Workspace, file: File) {
        let (text, language) = (file.text(&workspace.db), file.language(&workspace.db));
        let path = file.path(&workspace.db);
        let all = self.documents.remove(path).unwrap_or_default();
        let (mut all, mut old): (Vec<Watch>, Vec<Watch>) =
            all.into_iter().partition(|it| it.is_pin);
        for comment in comments::all(text, analysis::support(language).comment_marker()) {
            let given =
                Given { expression: Some(text[comment.expression].into()), ..Given::default() };
            let in_place = old.iter().position(|it| it.range.start() == comment.range.start());
            let same = in_place.or_else(|| old.iter().position(|it| it.question.given == given));
            let question = Question { command: EVALUATE, given, seed: comments::SEED };
            all.push(match same {
                Some(at) => Watch { range: comment.range, question, ..old.remove(at) },
                None => self.watch(false, comment.range, question),
            });
        }
        self.documents.insert(path.into(), all);
    }
}

/// Where a range is after an edit. It takes in what replaces a part of it, and is gone when all of it
/// is deleted, or replaced together with its surroundings.
fn moved(range: TextRange, edit: &Edit) -> Option<TextRange> {
    let inserted = TextRange::at(edit.range.start(), TextSize::of(&edit.text));
    let shifted = |offset: TextSize| offset - edit.range.end() + inserted.end();
    if edit.range.end() <= range.start() {
        return Some(TextRange::new(shifted(range.start()), shifted(range.end())));
    } else if edit.range.start() >= range.end() {
        return Some(range);
    } else if edit.range.contains_range(range) && (edit.range != range || inserted.is_empty()) {
        return None;
    }
    let end = if edit.range.end() < range.end() { shifted(range.end()) } else { inserted.end() };
    Some(TextRange::new(range.start().min(inserted.start()), end))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pin_follows_the_edits_around_it_and_in_it() {
        let after = |start: u32, end: u32, text: &str| {
            let edit = Edit { range: TextRange::new(start.into(), end.into()), text: text.into() };
            moved(TextRange::new(10.into(), 20.into()), &edit).map(std::ops::Range::<usize>::from)
        };
        assert_eq!(after(0, 4, "a"), Some(7..17));
        assert_eq!(after(10, 10, "ab"), Some(12..22));
        assert_eq!(after(12, 13, "abc"), Some(10..22));
        assert_eq!(after(18, 25, "a"), Some(10..19));
        assert_eq!(after(20, 20, "a"), Some(10..20));
        assert_eq!(after(10, 20, "abc"), Some(10..13));
        assert_eq!(after(10, 20, ""), None);
        assert_eq!(after(5, 25, "abc"), None);
    }
}
