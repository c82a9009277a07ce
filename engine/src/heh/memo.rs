//! The cells that an imap remembers, in memory that grows with their number and not with the frame.

use analysis::heh::Ordinal;
use rustc_hash::FxHashMap;

use super::value::{Ordinals, Value};

/// A position goes into the flat table if that stays within this many slots for each cell, and
/// [`SLACK`] more.
const SPARSENESS: usize = 4;
const SLACK: usize = 64;

#[derive(Clone, Default)]
pub enum Slot {
    #[default]
    Vacant,
    /// Its body is running.
    Busy,
    Known(Value),
}

#[derive(Default)]
pub struct Memo {
    count: usize,
    /// By row-major position.
    near: Vec<Slot>,
    far: FxHashMap<u64, Slot>,
    /// For the indices that have no finite position.
    beyond: FxHashMap<Ordinals, Slot>,
}

impl Memo {
    #[inline]
    pub fn get(&self, frame: &[Ordinal], index: &[Ordinal]) -> Slot {
        let slot = match position(frame, index) {
            Some(position) => match self.near.get(position as usize) {
                None | Some(Slot::Vacant) => self.far.get(&position),
                near => near,
            },
            None => self.beyond.get(index),
        };
        slot.cloned().unwrap_or_default()
    }

    pub fn set(&mut self, frame: &[Ordinal], index: &[Ordinal], slot: Slot) {
        self.count += usize::from(matches!(slot, Slot::Busy));
        match position(frame, index) {
            Some(position) if position < (self.count * SPARSENESS + SLACK) as u64 => {
                if self.near.len() <= position as usize {
                    self.near.resize(position as usize + 1, Slot::Vacant);
                }
                self.near[position as usize] = slot;
                if !self.far.is_empty() {
                    self.far.remove(&position);
                }
            }
            Some(position) => drop(self.far.insert(position, slot)),
            None => drop(self.beyond.insert(index.into(), slot)),
        }
    }
}

/// The row-major position of an index that is in bounds, if it fits in a word.
#[inline]
pub fn position(shape: &[Ordinal], index: &[Ordinal]) -> Option<u64> {
    let Some((first, rest)) = index.split_first() else { return Some(0) };
    rest.iter().zip(&shape[1..]).try_fold(first.finite()?, |position, (entry, extent)| {
        position.checked_mul(extent.finite()?)?.checked_add(entry.finite()?)
    })
}

/// The index at a row-major position that a finite shape has.
pub fn index_at(shape: &[Ordinal], mut position: u64) -> Ordinals {
    let mut index: Ordinals = shape.iter().map(|_| Ordinal::ZERO).collect();
    for (entry, extent) in index.iter_mut().zip(shape).rev() {
        let extent = extent.finite().expect("the shape is finite");
        *entry = Ordinal::Finite(position % extent);
        position /= extent;
    }
    index
}

/// How many elements a shape has, at most `u64::MAX`, unless they are infinitely many.
pub fn count(shape: &[Ordinal]) -> Option<u64> {
    if shape.iter().any(Ordinal::is_zero) {
        return Some(0);
    }
    shape.iter().try_fold(1_u64, |count, extent| Some(count.saturating_mul(extent.finite()?)))
}
