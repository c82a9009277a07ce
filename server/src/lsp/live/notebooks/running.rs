//! One notebook's kernel, and the running of a cell.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use analysis::Language;
use analysis::entries::{self, Known};
use serde_json::{Value, json};
use session::dependencies::Event;
use session::kernel::{KeptValue, Kernel, Outcome, Source};
use session::protocol::{Action, Status};
use session::worker::{Limits, Session};

use crate::lsp::live::jobs;

/// Between two words of progress, and before the first.
const PAUSE: Duration = Duration::from_millis(250);

pub struct Notebook {
    pub kernel: Kernel,
    bound: Mutex<Bound>,
}

/// What each entry that names a data file bound when it last ran. No checker can tell those types.
#[derive(Clone, Default)]
pub struct Bound(HashMap<String, Vec<Known>>);

impl Bound {
    pub fn of(&self, language: Language, entry: &str) -> Option<Vec<Known>> {
        self.0.get(&Bound::key(language, entry)).cloned()
    }

    /// Comments and layout don't count.
    fn key(language: Language, entry: &str) -> String {
        entries::words(language, entry).join(" ")
    }
}

impl Notebook {
    pub fn new(kernel: Kernel) -> Notebook {
        Notebook { kernel, bound: Mutex::default() }
    }

    pub fn bound(&self) -> MutexGuard<'_, Bound> {
        self.bound.lock().expect("nothing panics under this lock")
    }

    /// Runs a cell's entries, up to the first that fails. `tell` hears how a long one is going.
    pub async fn run(
        &self,
        session: &Session,
        cell: Source,
        limits: Limits,
        tell: impl Fn(String) + Sync,
    ) -> Vec<Value> {
        let (mut outcomes, mut told) = (Vec::new(), Instant::now());
        for range in entries::split(self.kernel.language(), &cell.text) {
            let mut traces = Vec::new();
            let mut listener = |event: &Event| {
                let line = match event {
                    Event::Trace(line) => traces.push_mut(line.clone()).clone(),
                    Event::Reading { path, percent } => {
                        format!("Reading {}: {percent}%", path.display())
                    }
                    _ => return,
                };
                if told.elapsed() >= PAUSE {
                    told = Instant::now();
                    tell(line);
                }
            };
            let entry = (Action::Run, cell.part(range));
            let Outcome { answer, defined, .. } =
                self.kernel.run(session, entry, limits, &mut listener).await;
            let has_failed = answer.status != Status::Ok;
            let has_array = answer.shape.as_ref().is_some_and(|shape| !shape.is_empty())
                || self
                    .kernel
                    .last_result()
                    .is_some_and(|data| data.leaves.iter().any(|leaf| !leaf.shape().is_empty()));
            self.remember(&cell.text[range], defined.as_deref().unwrap_or_default());
            outcomes.push(json!({
                "answer": jobs::plain(answer), "defined": defined, "traces": traces, "hasArray": has_array,
            }));
            if has_failed {
                break;
            }
        }
        outcomes
    }

    fn remember(&self, entry: &str, names: &[String]) {
        let language = self.kernel.language();
        let is_data = |word: &&str| syntax::data::Mention::starting(word).is_some();
        if entries::words(language, entry).iter().any(is_data) {
            let own = self.kernel.values().into_iter().filter(|it| names.contains(&it.name));
            let known = own.map(|KeptValue { name, ty, shape, .. }| Known { name, ty, shape });
            self.bound().0.insert(Bound::key(language, entry), known.collect());
        }
    }
}
