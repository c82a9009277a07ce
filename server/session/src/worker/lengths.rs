//! The lengths that runs have found for the arrays of each file, which hover shows.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use analysis::TextRange;
use itertools::Itertools;

use crate::dependencies::{Document, Measurements};

#[derive(Default)]
pub struct Lengths(Mutex<HashMap<PathBuf, Measured>>);

#[derive(Default)]
struct Measured {
    /// What the ranges are in. They mean nothing in any other text.
    text: String,
    by_range: HashMap<TextRange, Vec<Vec<u64>>>,
}

impl Lengths {
    /// What a run didn't reach keeps the lengths that it had.
    pub(super) fn record(&self, documents: &[Document], found: Vec<Measurements>) {
        let mut files = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        for Measurements { path, lengths } in found {
            let Some(Document { text, .. }) = documents.iter().find(|it| it.path == path) else {
                continue;
            };
            let known = files.entry(path).or_default();
            if known.text != *text {
                *known = Measured { text: text.clone(), by_range: HashMap::new() };
            }
            known
                .by_range
                .extend(lengths.into_iter().map(|(range, it)| (range.into(), it)).into_group_map());
        }
    }

    pub fn at(&self, path: &Path, text: &str, range: TextRange) -> Vec<Vec<u64>> {
        let files = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = files.get(path).filter(|known| known.text == text);
        known.and_then(|known| known.by_range.get(&range).cloned()).unwrap_or_default()
    }
}
