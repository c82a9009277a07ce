//! Evaluation runs in child processes, so that an endless loop or a huge allocation costs a child and
//! never the server. This is the child's side: one line of JSON comes in, an empty line
//! says that it has, and one line of JSON goes out.

mod memory;
mod pool;

use std::collections::VecDeque;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::mpsc;

use analysis::{Database, Db, File, Language, Span, TextRange};
use engine::{Engine, Outcome};
use memory::Watchdog;
pub use pool::{Limits, Pool};
use serde::{Deserialize, Serialize};

use crate::selection::{self, Answer, Question, Status, Surroundings};

/// The exit status for a fault of our own.
pub const INTERNAL: u8 = 70;

/// The database never forgets a text that it has checked, so it's replaced after this many jobs.
const JOBS_PER_DATABASE: usize = 200;

/// How many results a worker keeps for the inspector, and how many bytes of values beside the latest.
const MOST_RESULTS: usize = 32;
const MOST_BYTES: usize = 1 << 30;

/// All that a result depends on, but for files on disk.
#[derive(Clone, Serialize, Deserialize)]
pub struct Recipe {
    /// The first holds the selection. The others are those whose text may differ from the disk's.
    pub documents: Vec<Document>,
    /// In bytes.
    pub selection: (u32, u32),
    pub question: Question,
    pub surroundings: Surroundings,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Document {
    pub path: PathBuf,
    pub language: String,
    pub text: String,
}

impl Document {
    pub fn of(db: &dyn Db, file: File) -> Self {
        let (path, text) = (file.path(db).into(), file.text(db).into());
        Document { path, language: file.language(db).name().into(), text }
    }
}

#[derive(Serialize, Deserialize)]
struct Job<R, Q> {
    recipe: R,
    /// An inspector's question about the recipe's result, which is computed only if it isn't kept.
    view: Option<Q>,
    /// In bytes.
    memory_limit: u64,
}

#[derive(Serialize, Deserialize)]
struct Report {
    answer: Answer,
    /// The results that the worker now keeps.
    kept: Vec<u64>,
}

#[derive(Default)]
struct Worker {
    engine: Engine,
    db: Database,
    jobs: usize,
    /// The one used last is first.
    results: VecDeque<(u64, Vec<Outcome>)>,
}

pub fn serve() -> io::Result<()> {
    crate::platform::yield_to_others();
    let (mut worker, watchdog) = (Worker::default(), Watchdog::start());
    for line in incoming() {
        writeln!(io::stdout())?;
        let job: Job<Recipe, Question> = serde_json::from_str(&line).map_err(io::Error::from)?;
        let kept = worker.results.iter().map(|(_, values)| bytes(values) as u64).sum();
        let answer =
            watchdog.during(job.memory_limit.saturating_add(kept), || worker.answer(&job))?;
        worker.forget_old_results();
        let report = Report { answer, kept: worker.results.iter().map(|it| it.0).collect() };
        writeln!(io::stdout(), "{}", serde_json::to_string(&report).map_err(io::Error::from)?)?;
    }
    Ok(())
}

/// The input closes when the server ends, however it ends, and that ends us even in mid-evaluation.
fn incoming() -> mpsc::Receiver<String> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let _ = io::stdin().lines().map_while(Result::ok).try_for_each(|line| sender.send(line));
        std::process::exit(0)
    });
    receiver
}

impl Worker {
    fn answer(&mut self, Job { recipe, view, .. }: &Job<Recipe, Question>) -> io::Result<Answer> {
        let Recipe { question, surroundings, .. } = recipe;
        // Scrolling through a lazy value must not lose what it has computed.
        if view.is_none() && self.jobs >= JOBS_PER_DATABASE {
            self.renew_database();
        }
        self.jobs += 1;
        let span = self.load(recipe)?;
        let kept = self.results.iter().position(|(result, _)| *result == surroundings.result);
        let (answer, values) = match kept.and_then(|at| self.results.remove(at)) {
            Some((_, values)) if view.is_some() => (Answer::default(), values),
            _ => selection::answer(&mut self.engine, &self.db, span, question, surroundings),
        };
        let answer = match view {
            Some(view) if answer.status == Status::Ok || !values.is_empty() => {
                selection::look_at(&mut self.engine, &self.db, span, view, &values)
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
            if !file.embedded(db) && !open.contains(&file) {
                db.reload(file);
            }
        }
        let &file = open.first().ok_or_else(|| io::Error::other("the job has no document"))?;
        Ok(Span {
            file,
            range: TextRange::new(recipe.selection.0.into(), recipe.selection.1.into()),
        })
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
