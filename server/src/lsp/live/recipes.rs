//! From a command's argument to a recipe for a worker, and the recipes of recent results, from which
//! their values can be computed again.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use analysis::{File, TextRange};
use itertools::Itertools;
use session::locator::Locator;
use session::selection::{Answer, Question, Surroundings};
use session::worker::{Document, Limits, Recipe};

use crate::lsp::workspace::Workspace;

/// How many recipes are kept, and how many bytes of text beside the latest one's.
const MOST_RECIPES: usize = 512;
const MOST_BYTES: usize = 64 << 20;

#[derive(Default)]
pub struct Recipes {
    /// The one used last is first, each with the length of its texts.
    kept: Mutex<VecDeque<(Arc<Recipe>, usize)>>,
}

pub fn recipe(workspace: &Workspace, file: File, range: TextRange, question: Question) -> Recipe {
    static RESULTS: AtomicU64 = AtomicU64::new(0);
    let db = &workspace.db;
    let open = workspace.open_files().into_iter().filter(|it| it.language(db) == file.language(db));
    let others = open.flat_map(|open| [open].into_iter().chain(workspace.twins(open)));
    let documents = [file].into_iter().chain(others).unique().map(|file| Document::of(db, file));
    let surroundings = Surroundings {
        result: RESULTS.fetch_add(1, Ordering::Relaxed),
        roots: workspace.roots.clone(),
        locator: locator(workspace),
    };
    let selection = (range.start().into(), range.end().into());
    Recipe { documents: documents.collect(), selection, question, surroundings }
}

fn locator(workspace: &Workspace) -> Locator {
    let entry = |file: File| Some((file.path(&workspace.db).into(), workspace.uri(file)?));
    let open = workspace.open_files().into_iter().filter_map(entry).collect();
    Locator { encoding: Some(workspace.abilities.encoding.kind()), open }
}

pub fn limits(workspace: &Workspace, is_background: bool) -> Limits {
    let amount = |name, default| {
        workspace.settings.get::<f64>(name).filter(|&amount| amount > 0.0).unwrap_or(default)
    };
    let seconds =
        if is_background { amount("backgroundTimeLimit", 2.0) } else { amount("timeLimit", 60.0) };
    let time = Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX);
    Limits { time, memory: amount("memoryLimit", 4096.0), is_background }
}

impl Recipes {
    /// Keeps the recipe if its answer has values to inspect.
    pub fn keep(&self, mut recipe: Recipe, answer: &Answer) {
        if answer.handle.is_none()
            && answer.notes.is_empty()
            && !answer.more.contains_key("iterations")
        {
            return;
        }
        let locator = &recipe.surroundings.locator;
        recipe.documents.retain(|document| locator.is_source(&document.path, &answer.sources));
        let bytes = recipe.documents.iter().map(|document| document.text.len()).sum();
        let mut kept = self.kept();
        kept.truncate(MOST_RECIPES - 1);
        let mut total = 0;
        kept.retain(|(_, bytes)| {
            total += bytes;
            total <= MOST_BYTES
        });
        kept.push_front((Arc::new(recipe), bytes));
    }

    pub fn find(&self, result: u64) -> Option<Arc<Recipe>> {
        let mut kept = self.kept();
        let at = kept.iter().position(|(recipe, _)| recipe.surroundings.result == result)?;
        kept.make_contiguous()[..=at].rotate_right(1);
        Some(Arc::clone(&kept[0].0))
    }

    fn kept(&self) -> MutexGuard<'_, VecDeque<(Arc<Recipe>, usize)>> {
        self.kept.lock().expect("nothing panics under this lock")
    }
}
