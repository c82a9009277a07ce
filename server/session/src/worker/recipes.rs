//! What each recent result was computed from, so that a handle names one value for good.

use std::collections::VecDeque;
use std::mem::take;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard};

use analysis::TextRange;
use serde::{Deserialize, Serialize};

use crate::data::DataVersion;
use crate::dependencies::{Dependencies, Document};
use crate::kept::Logged;
use crate::protocol::ByteRange;
use crate::selection::Question;

/// How many recipes are kept, and how many bytes of text beside the latest one's.
const MOST_RECIPES: usize = 512;
const MOST_BYTES: usize = 64 << 20;

#[derive(Default)]
pub struct Recipes {
    /// The one used last is first, each with the length of its texts.
    kept: Mutex<VecDeque<(Arc<Recipe>, usize)>>,
}

/// Before its run, what is asked. After it, all that the result depends on.
#[derive(Serialize, Deserialize)]
pub struct Recipe {
    /// The first holds the selection. Any other file's text is the disk's.
    pub documents: Vec<Document>,
    pub(super) selection: ByteRange,
    pub(super) question: Question,
    /// Starts the handle of each value.
    pub(super) result: u64,
    /// The workspace's folders.
    pub(super) roots: Vec<PathBuf>,
    /// What the run read, once there has been one.
    pub(super) data: Option<Vec<DataVersion>>,
    /// The entries whose names typed text sees.
    pub(super) log: Vec<Logged>,
}

impl Recipe {
    pub fn new(
        documents: Vec<Document>,
        selection: TextRange,
        question: Question,
        roots: Vec<PathBuf>,
    ) -> Recipe {
        // An editor may still hold the handles of a server that has been restarted.
        static RESULTS: LazyLock<AtomicU64> = LazyLock::new(|| fastrand::u64(..1 << 48).into());
        let result = RESULTS.fetch_add(1, Ordering::Relaxed);
        let (selection, log) = (selection.into(), Vec::new());
        Recipe { documents, selection, question, result, roots, data: None, log }
    }

    pub(crate) fn after(self, log: Vec<Logged>) -> Recipe {
        Recipe { log, ..self }
    }

    pub(super) fn completed(mut self, read: &mut Dependencies) -> Recipe {
        // A worker that was ended at once has named none.
        if !read.sources.is_empty() {
            self.documents.retain(|document| read.sources.contains(&document.path));
        }
        self.documents.append(&mut read.documents);
        Recipe { data: Some(take(&mut read.data)), ..self }
    }
}

impl Recipes {
    pub fn keep(&self, recipe: Arc<Recipe>) {
        let bytes = recipe.documents.iter().map(|document| document.text.len()).sum();
        let mut kept = self.kept();
        kept.truncate(MOST_RECIPES - 1);
        let mut total = 0;
        kept.retain(|(_, bytes)| {
            total += bytes;
            total <= MOST_BYTES
        });
        kept.push_front((recipe, bytes));
    }

    pub fn find(&self, result: u64) -> Option<Arc<Recipe>> {
        let mut kept = self.kept();
        let at = kept.iter().position(|(recipe, _)| recipe.result == result)?;
        kept.make_contiguous()[..=at].rotate_right(1);
        Some(Arc::clone(&kept[0].0))
    }

    fn kept(&self) -> MutexGuard<'_, VecDeque<(Arc<Recipe>, usize)>> {
        self.kept.lock().expect("nothing panics under this lock")
    }
}
