//! The child's side: answers one job after another, and keeps the latest values.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::{OnceLock, mpsc};
use std::time::Duration;

use analysis::{Database, File, Language, Span};
use engine::{Engine, Outcome};

use super::memory::Watchdog;
use super::{Job, Message, Recipe};
use crate::data::{Folder, Store};
use crate::dependencies::Document;
use crate::kept::Shelf;
use crate::protocol::{Answer, Status};
use crate::selection::inspect::{self, Inspection};
use crate::selection::{self, Surroundings};

/// The database never forgets a text that it has checked, so it's replaced after this many jobs.
const JOBS_PER_DATABASE: usize = 200;

/// How many results a worker keeps for the inspector, and how many bytes of values beside the latest.
const MOST_RESULTS: usize = 32;
const MOST_BYTES: usize = 1 << 30;

/// The session's, which is the same in every job.
static FOLDER: OnceLock<Option<PathBuf>> = OnceLock::new();

#[derive(Default)]
struct Worker {
    engine: Engine,
    db: Database,
    jobs: usize,
    shelf: Shelf,
    /// The one used last is first.
    results: VecDeque<(u64, Vec<Outcome>)>,
}

pub fn serve() -> io::Result<()> {
    crate::platform::yield_to_others();
    let (mut worker, watchdog, mut store) = (Worker::default(), Watchdog::start(), None);
    for line in incoming() {
        send(&Message::Accepted)?;
        let mut job: Job<Recipe, Inspection> = serde_json::from_str(&line)?;
        worker.shelf.supply(&mut job.recipe.log);
        let store = store
            .get_or_insert_with(|| Store::new(FOLDER.get_or_init(|| job.folder.clone()).clone()));
        let kept = store.bytes()
            + worker.shelf.bytes()
            + worker.results.iter().map(|(_, values)| bytes(values)).sum::<usize>();
        let limit = job.memory_limit.saturating_add(kept as u64);
        let answer = Box::new(watchdog.during(limit, || worker.answer(&job, store))?);
        worker.forget_old_results();
        send(&Message::Done { answer, kept: worker.results.iter().map(|it| it.0).collect() })?;
    }
    Ok(())
}

fn send(message: &Message) -> io::Result<()> {
    writeln!(io::stdout(), "{}", serde_json::to_string(message)?)
}

/// The input closes when the server ends, however it ends, and that ends us even in mid-evaluation.
fn incoming() -> mpsc::Receiver<String> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let _ = io::stdin().lines().map_while(Result::ok).try_for_each(|line| sender.send(line));
        // A session that was killed has left its folder, and lets go of it at about this time.
        if let Some(Some(folder)) = FOLDER.get()
            && !Folder::remove_if_abandoned(folder)
        {
            std::thread::sleep(Duration::from_millis(50));
            Folder::remove_if_abandoned(folder);
        }
        std::process::exit(0)
    });
    receiver
}

impl Worker {
    fn answer(&mut self, job: &Job<Recipe, Inspection>, store: &Store) -> io::Result<Answer> {
        let Job { recipe, inspection, .. } = job;
        // Scrolling through a lazy value must not lose what it has computed.
        if inspection.is_none() && self.jobs >= JOBS_PER_DATABASE {
            self.renew_database();
        }
        self.jobs += 1;
        let span = self.load(recipe)?;
        let surroundings = &Surroundings {
            result: recipe.result,
            roots: &recipe.roots,
            documents: &recipe.documents,
            replay: recipe.data.as_deref(),
            store,
            log: &recipe.log,
            // If the session has gone, so soon will this process.
            send: &|event| drop(send(&Message::Event(event))),
        };
        let kept = self.results.iter().position(|(result, _)| *result == surroundings.result);
        let (answer, values) = match kept.and_then(|at| self.results.remove(at)) {
            Some((_, values)) if inspection.is_some() => (Answer::default(), values),
            _ => {
                selection::answer(&mut self.engine, &self.db, span, &recipe.question, surroundings)
            }
        };
        let answer = match inspection {
            Some(Inspection { keeping: Some(keeping), view, .. }) if !values.is_empty() => {
                let (asked, wanted) = ((span, &recipe.question), (keeping, &*view.handle));
                selection::keep((&mut self.engine, &self.db), asked, surroundings, wanted, &values)
            }
            Some(inspection) if answer.status == Status::Ok || !values.is_empty() => {
                inspect::answer(&self.db, span.file.language(&self.db), inspection, &values)
            }
            _ => answer,
        };
        if !values.is_empty() {
            self.results.push_front((surroundings.result, values));
        }
        Ok(answer)
    }

    /// Gives each file the recipe's text, or else the disk's.
    fn load(&mut self, recipe: &Recipe) -> io::Result<Span> {
        let db = &mut self.db;
        let set = |it: &Document| {
            Some(db.set_text(&it.path, Language::from_name(&it.language)?, &it.text))
        };
        let open: Vec<File> = recipe.documents.iter().filter_map(set).collect();
        for file in db.known_files() {
            if !open.contains(&file) {
                db.reload(file);
            }
        }
        let &file = open.first().ok_or_else(|| io::Error::other("the job has no document"))?;
        Ok(Span { file, range: recipe.selection.into() })
    }

    /// Compiled code and lazy values name places in the old one, so they go with it.
    fn renew_database(&mut self) {
        (self.db, self.engine, self.jobs) = Default::default();
        self.results.retain(|(_, values)| values.iter().all(|it| matches!(it, Outcome::Data(_))));
    }

    fn forget_old_results(&mut self) {
        let mut total = 0;
        let older = self.results.iter().skip(1).take(MOST_RESULTS - 1);
        let fitting = older.take_while(|(_, values)| {
            total += bytes(values);
            total <= MOST_BYTES
        });
        let count = 1 + fitting.count();
        self.results.truncate(count);
    }
}

fn bytes(values: &[Outcome]) -> usize {
    let leaves = values.iter().flat_map(|value| match value {
        Outcome::Data(data) => &data.leaves[..],
        Outcome::Lazy(_) => &[],
    });
    leaves.map(|leaf| leaf.scalars().len() * leaf.ty().prim().bytes()).sum()
}
