//! Evaluation runs in child processes, so that an endless loop or a huge allocation costs a child and
//! never the session. A job goes to a child as one line of JSON, and each message back is one too.

mod child;
mod lengths;
mod memory;
mod named;
mod pool;
mod recipes;

use std::path::PathBuf;
use std::sync::Arc;

pub use child::serve;
pub use lengths::Lengths;
pub use pool::Limits;
use pool::Pool;
pub use recipes::Recipe;
use recipes::Recipes;
use serde::{Deserialize, Serialize};

use crate::dependencies::{Dependencies, Event};
use crate::protocol::Answer;
use crate::selection::inspect::{Inspection, parse_handle};

/// The exit status for a fault of our own.
pub const INTERNAL: u8 = 70;

/// The workers, and the recipes of what they have computed. A front end has one.
pub struct Session {
    pool: Pool,
    recipes: Recipes,
    named: named::Named,
    pub lengths: Lengths,
}

pub struct Finished {
    pub answer: Answer,
    /// It now holds the texts that the answer's places are in, and no others.
    pub recipe: Arc<Recipe>,
    /// Its documents and data have moved to the recipe.
    pub dependencies: Dependencies,
}

#[derive(Serialize, Deserialize)]
struct Job<R, I> {
    recipe: R,
    /// A question about the recipe's result, which is computed only if it isn't kept.
    inspection: Option<I>,
    /// In bytes.
    memory_limit: u64,
    /// Holds the copies of data files.
    folder: Option<PathBuf>,
}

/// From a worker. The first is `Accepted`, and the last `Done`.
#[derive(Serialize, Deserialize)]
enum Message {
    Accepted,
    Event(Event),
    Done {
        answer: Box<Answer>,
        /// The results that the worker now keeps.
        kept: Vec<u64>,
    },
}

impl Session {
    pub fn new(threads: Option<usize>) -> Session {
        Session {
            pool: Pool::new(threads),
            recipes: Recipes::default(),
            named: Default::default(),
            lengths: Lengths::default(),
        }
    }

    /// Dropping this future ends the work.
    pub async fn run(&self, recipe: Recipe, limits: Limits) -> Finished {
        self.run_heard(recipe, limits, &mut |_| {}).await
    }

    /// `listener` hears each event as it comes.
    pub async fn run_heard(
        &self,
        recipe: Recipe,
        limits: Limits,
        listener: &mut (dyn FnMut(&Event) + Send),
    ) -> Finished {
        let (recipe, mut dependencies) = (self.named.tell(recipe), Dependencies::default());
        let mut hear = |event| {
            listener(&event);
            dependencies.add(event)
        };
        let answer = self.pool.run(&recipe, None, limits, &mut hear).await;
        let recipe = Arc::new(recipe.completed(&mut dependencies));
        self.lengths.record(&recipe.documents, std::mem::take(&mut dependencies.measurements));
        let answer = if answer.setting.is_some() { dependencies.salvaged(answer) } else { answer };
        if answer.has_handles() {
            self.recipes.keep(Arc::clone(&recipe));
        }
        Finished { answer, recipe, dependencies }
    }

    pub async fn inspect(&self, inspection: &Inspection, limits: Limits) -> Answer {
        let Some((result, _)) = parse_handle(&inspection.view.handle) else {
            return Answer { malformed: true, ..Answer::error("`handle` isn't one of ours") };
        };
        match self.recipes.find(result) {
            Some(recipe) => self.pool.run(&recipe, Some(inspection), limits, &mut drop).await,
            None => Answer::error("this result is too old to inspect: evaluate it again"),
        }
    }
}
