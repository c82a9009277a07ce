//! Checks a file again after an edit, without asking about every definition.
//!
//! Salsa would run no query for an untouched definition, but it must visit each to find that out.
//! All that one definition learns of a value is its signature. So if an edit is inside values, and
//! their signatures stay, whatever had nothing to report still has nothing.

#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use syntax::{Parse, SyntaxError, TextRange};

use super::hir::{self, Bone, DefId, Skeleton};
use super::report::{self, verdict};
use super::ty::Scheme;
use crate::project::{FutharkVersion, settings};
use crate::{Database, Diagnostic, File, reachable_files};

/// How many items a thread takes at a time. A file with few isn't worth another thread.
const BATCH: usize = 16;
const MAX_THREADS: usize = 4;
/// Address space only. Salsa recurses along a chain of definitions.
const STACK_BYTES: usize = 256 << 20;

/// What the last check of a file saw and found.
pub struct Checked {
    skeleton: Skeleton,
    bones: Arc<Vec<Bone>>,
    errors: Vec<SyntaxError>,
    imported: Vec<(File, Parse)>,
    /// Of the file, and of each import.
    versions: Vec<FutharkVersion>,
    items: Arc<[Item]>,
    /// The indices of the items with something to report.
    faulty: BTreeSet<usize>,
}

struct Item {
    def: DefId,
    bone: usize,
    signature: Option<Arc<Scheme>>,
}

impl Checked {
    pub fn new(db: &Database, file: File, last: Option<&Self>) -> Self {
        let files = reachable_files(db, file);
        let imported = files.iter().copied().skip(1);
        let mut this = Self {
            skeleton: hir::file_skeleton(db, file).clone(),
            bones: hir::bones(db, file).clone(),
            errors: file.parse(db).errors.clone(),
            imported: imported.map(|other| (other, other.parse(db).clone())).collect(),
            versions: files.iter().map(|&it| settings(db, it).futhark).collect(),
            items: Arc::default(),
            faulty: BTreeSet::new(),
        };
        let suspects = last.and_then(|last| Some((last.items.clone(), this.suspects(db, last)?)));
        (this.items, this.faulty) = suspects.unwrap_or_else(|| check_all(db, file, last));
        this.faulty.retain(|&index| !verdict(db, this.items[index].def).is_clean());
        this
    }

    pub fn diagnostics(&self, db: &Database, file: File) -> Vec<Diagnostic> {
        report::messages(db, file, self.faulty.iter().map(|&index| self.items[index].def))
    }

    /// The items that may have something to report, unless the edits since `last` reach further.
    fn suspects(&self, db: &Database, last: &Self) -> Option<BTreeSet<usize>> {
        if self.imported != last.imported
            || self.versions != last.versions
            || self.skeleton != last.skeleton
        {
            return None;
        }
        let mut suspects = last.faulty.clone();
        for (index, item) in last.items.iter().enumerate() {
            let (old, new) = (&last.bones[item.bone], &self.bones[item.bone]);
            let is_edited = !old.is_shared_with(new) && old.green != new.green;
            let is_touched = is_edited || !last.errors_in(old).eq(self.errors_in(new));
            if !is_touched || !item.def.has_body(db) {
                continue;
            }
            item.signature
                .as_ref()
                .filter(|&it| Some(it) == verdict(db, item.def).signature.as_ref())?;
            suspects.insert(index);
        }
        Some(suspects)
    }

    fn errors_in(&self, bone: &Bone) -> impl Iterator<Item = TextRange> {
        hir::errors_within(&self.errors, bone.range)
    }
}

fn check_all(db: &Database, file: File, last: Option<&Checked>) -> (Arc<[Item]>, BTreeSet<usize>) {
    let tree = hir::item_tree(db, file);
    let defs: Vec<DefId> = tree.items.keys().copied().collect();
    share_out(db, &defs);
    // Keys are never freed, so the results of a definition that has gone would stay for good.
    // Asking again puts empty ones in their place.
    let earlier = last.iter().flat_map(|last| last.items.iter());
    for gone in earlier.filter(|item| !tree.items.contains_key(&item.def)) {
        verdict(db, gone.def);
    }
    let mut faulty = BTreeSet::new();
    let items = defs.into_iter().enumerate().map(|(index, def)| {
        let verdict = verdict(db, def);
        faulty.extend((!verdict.is_clean()).then_some(index));
        let bone = hir::bone_of(db, file, def).expect("each item of the tree has a node");
        Item { def, bone, signature: verdict.signature.clone() }
    });
    (items.collect(), faulty)
}

/// Checks the items on several threads, roughly in source order, so that few wait for another.
fn share_out(db: &Database, defs: &[DefId]) {
    let taken = AtomicUsize::new(0);
    let work = |db: &Database| {
        while let Some(batch) = defs.chunks(BATCH).nth(taken.fetch_add(1, Ordering::Relaxed)) {
            batch.iter().for_each(|&def| _ = verdict(db, def));
        }
    };
    let wanted = (defs.len() / (4 * BATCH)).min(MAX_THREADS);
    let cores = || thread::available_parallelism().map_or(1, usize::from);
    thread::scope(|scope| {
        for _ in 1..if wanted > 1 { wanted.min(cores()) } else { 1 } {
            let db = db.clone();
            // What a helper leaves undone, for whatever reason, the caller meets again itself.
            let help = move || drop(salsa::Cancelled::catch(AssertUnwindSafe(|| work(&db))));
            drop(thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, help));
        }
        work(db);
    });
}
