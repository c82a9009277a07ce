//! A session of entries, for a prompt or a notebook. It holds the log and owns the files of the kept
//! values, and each entry is a job for whichever worker is free.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use analysis::entries::{self, EntryKind, LAST_RESULT, Transcript};
use analysis::{Db, Language, TextRange};
use engine::Data;
use serde::Serialize;
use tokio::sync::Notify;
use ts_rs::TS;

use crate::dependencies::{Document, Event};
pub use crate::kept::Source;
use crate::kept::{self, Kept, Log, Logged};
use crate::protocol::{Action, Answer, Details, Entered, EntryRequest, Given, Status};
use crate::selection::Question;
use crate::selection::commands::Command;
use crate::worker::{Limits, Recipe, Session};

pub struct Kernel {
    language: Language,
    /// Where the paths in entries start.
    home: PathBuf,
    state: Mutex<State>,
    /// Entries run one at a time, in the order asked.
    turn: tokio::sync::Mutex<()>,
    interrupts: Notify,
}

struct State {
    loaded: Option<PathBuf>,
    log: Log,
    /// As of the last reply.
    stale: Vec<String>,
    seed: u64,
}

/// How an entry ended.
pub struct Outcome {
    /// For an expression, its value cut short, with a handle for [`Session::inspect`]. The path of a
    /// `failure` is a source's label, or a file's.
    pub answer: Answer,
    /// The names that a binding or a declaration has defined. None for an expression.
    pub defined: Option<Vec<String>>,
    pub is_interrupted: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct KeptValue {
    pub name: String,
    #[serde(rename = "type")]
    pub ty: String,
    pub shape: Vec<usize>,
    pub bytes: usize,
    /// Whether the code that made it has changed since.
    pub stale: bool,
}

impl Kernel {
    /// `seed` decides the random numbers of all its entries.
    pub fn new(language: Language, home: PathBuf, seed: u64) -> io::Result<Kernel> {
        let (turn, interrupts) = Default::default();
        let state =
            Mutex::new(State { loaded: None, log: Log::new(language)?, stale: Vec::new(), seed });
        Ok(Kernel { language, home, state, turn, interrupts })
    }

    pub fn language(&self) -> Language {
        self.language
    }

    /// Each later entry sees this file's definitions, as they are then saved.
    pub fn load(&self, file: &Path) {
        self.state().loaded = Some(self.home.join(file));
    }

    pub fn loaded(&self) -> Option<PathBuf> {
        self.state().loaded.clone()
    }

    /// Acts on one entry; [`entries::split`] finds those of a cell. `listener` hears its traces as they
    /// come. An error, a limit, an interrupt or dropping this future leaves the session as it was.
    pub async fn run(
        &self,
        session: &Session,
        (action, source): (Action, Source),
        limits: Limits,
        listener: &mut (dyn FnMut(&Event) + Send),
    ) -> Outcome {
        let entry = entries::classify(self.language, source.entry());
        let defined = entry.filter(|it| it.kind != EntryKind::Expression).map(|it| it.names);
        let work = async {
            let _turn = self.turn.lock().await;
            // What an entry that was cut short has written goes before the next can need its room.
            self.state().log.tidy();
            let finished = session.run_heard(self.recipe(action, source), limits, listener).await;
            self.record(finished.answer)
        };
        tokio::select! {
            biased;
            () = self.interrupts.notified() => {
                Outcome { answer: Answer::error("interrupted"), defined: None, is_interrupted: true }
            }
            answer = work => {
                let defined = defined.filter(|_| answer.status == Status::Ok);
                Outcome { answer, defined, is_interrupted: false }
            }
        }
    }

    /// The answer that is a kept value, with a handle for [`Session::inspect`]. It doesn't wait for the
    /// entry in progress.
    pub async fn show(&self, session: &Session, name: &str, limits: Limits) -> Answer {
        let recipe = self.recipe(Action::Show, Source::new("<value>", name));
        Answer { details: None, ..session.run(recipe, limits).await.answer }
    }

    /// Ends the entry in progress, and those that wait for it.
    pub fn interrupt(&self) {
        self.interrupts.notify_waiters();
    }

    /// Interrupts, and forgets every entry and value. The loaded file stays.
    pub async fn restart(&self) {
        self.interrupt();
        let _turn = self.turn.lock().await;
        self.state().log.clear();
    }

    /// Oldest first. Whether one is stale is as of the last entry, which may be an empty one.
    pub fn values(&self) -> Vec<KeptValue> {
        let state = self.state();
        let listed = |kept: &Kept| KeptValue {
            name: kept.name.clone(),
            ty: kept.ty().into(),
            shape: kept.shape.clone(),
            bytes: kept.stored.bytes,
            stale: state.stale.contains(&kept.name),
        };
        kept::visible(state.log.entries()).into_iter().map(listed).collect()
    }

    /// All of a kept value, mapped. A function or a lazy array has none.
    pub fn data(&self, name: &str) -> Option<Data> {
        kept::find(self.state().log.entries(), name)?.as_value()?.stored.map()
    }

    pub fn last_result(&self) -> Option<Data> {
        self.data(LAST_RESULT)
    }

    /// What the next entry will see, for `analysis` to check it in or complete from. Give its text to
    /// a file at [`Self::transcript_path`].
    pub fn transcript(&self, db: &dyn Db) -> Transcript {
        let (state, language) = (self.state(), self.language);
        let loaded = state.loaded.as_ref().map(|path| db.file(path, language));
        let mut transcript = Transcript::new(db, language, loaded);
        for logged in state.log.entries() {
            match logged {
                Logged::Code(it) => {
                    transcript.add(db, it.source.span(db, language), Some(&it.names))
                }
                Logged::Value(it) => _ = transcript.add_kept(&it.name, &it.types[0], &it.shape),
            }
        }
        transcript
    }

    /// Beside the loaded file, whose imports it has.
    pub fn transcript_path(&self) -> PathBuf {
        self.loaded().map_or(self.home.join(PLACEHOLDER), |file| file.with_file_name(PLACEHOLDER))
    }

    fn recipe(&self, action: Action, source: Source) -> Recipe {
        let mut state = self.state();
        state.seed = state.seed.wrapping_add(1);
        let (loaded, folder) = (state.loaded.clone(), state.log.folder().into());
        let command = Command::Entry(EntryRequest { action, source, loaded, folder });
        let question = Question { command, given: Given::default(), seed: state.seed };
        let (path, language) = (self.home.join(PLACEHOLDER), self.language.name().into());
        let documents = vec![Document { path, language, text: String::new() }];
        Recipe::new(documents, TextRange::default(), question, Vec::new())
            .after(state.log.entries().into())
    }

    fn record(&self, mut answer: Answer) -> Answer {
        if let Some(Details::Entered(Entered { logged, stale })) = answer.details.take() {
            let mut state = self.state();
            state.log.extend(logged);
            state.stale = stale;
        }
        answer
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("nothing panics under this lock")
    }
}

/// Stands where a job's document would.
const PLACEHOLDER: &str = "<session>";
