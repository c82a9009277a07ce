//! The cells that an imap remembers, in memory that grows with their number and not with the frame.

use analysis::heh::Ordinal;
use rustc_hash::FxHashMap;

use super::value::{Ordinals, Value};

/// A position goes into the flat table if that stays within this many slots for each cell, and
/// [`SLACK`] more.
const SPARSENESS: usize = 4;
const SLACK: usize = 64;
/// An imap that doesn't read itself starts afresh after so many cells, as any of them can be computed
/// again. So a long fold or an endless search runs in bounded memory.
const MAX_CELLS: usize = 1 << 23;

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
    /// How many cells have been started.
    count: usize,
    /// How many of them are [`Slot::Busy`].
    busy: u32,
    /// Whether one cell has been read while another was being computed.
    is_recursive: bool,
    /// By row-major position, counted from `origin`.
    near: Vec<Slot>,
    origin: u64,
    far: FxHashMap<u64, Slot>,
    /// For the indices that have no finite position.
    beyond: FxHashMap<Ordinals, Slot>,
}

impl Memo {
    #[inline]
    pub fn get(&mut self, frame: &[Ordinal], index: &[Ordinal]) -> Slot {
        self.is_recursive |= self.busy > 0;
        let slot = match position(frame, index) {
            Some(position) => match self.near.get(position.wrapping_sub(self.origin) as usize) {
                None | Some(Slot::Vacant) => self.far.get(&position),
                near => near,
            },
            None => self.beyond.get(index),
        };
        slot.cloned().unwrap_or_default()
    }

    /// Marks a vacant cell as busy.
    pub fn start(&mut self, frame: &[Ordinal], index: &[Ordinal]) {
        if self.count >= MAX_CELLS && !self.is_recursive {
            *self = Memo { origin: position(frame, index).unwrap_or(0), ..Memo::default() };
        }
        (self.count, self.busy) = (self.count + 1, self.busy + 1);
        self.set(frame, index, Slot::Busy);
    }

    /// Gives a busy cell its value, or makes it vacant again.
    pub fn finish(&mut self, frame: &[Ordinal], index: &[Ordinal], cell: Option<Value>) {
        self.busy = self.busy.saturating_sub(1);
        self.set(frame, index, cell.map_or(Slot::Vacant, Slot::Known));
    }

    fn set(&mut self, frame: &[Ordinal], index: &[Ordinal], slot: Slot) {
        let Some(position) = position(frame, index) else {
            return drop(self.beyond.insert(index.into(), slot));
        };
        let place = position.wrapping_sub(self.origin);
        if place >= (self.count * SPARSENESS + SLACK) as u64 {
            return drop(self.far.insert(position, slot));
        }
        if self.near.len() <= place as usize {
            self.near.resize(place as usize + 1, Slot::Vacant);
        }
        self.near[place as usize] = slot;
        if !self.far.is_empty() {
            self.far.remove(&position);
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

#[test]
fn only_a_memo_that_reads_itself_grows_without_bound() {
    let (frame, at) = ([Ordinal::omega()], |n| [Ordinal::Finite(n)]);
    for is_recursive in [false, true] {
        let mut memo = Memo::default();
        memo.start(&frame, &at(0));
        if is_recursive {
            memo.get(&frame, &at(1));
        }
        memo.finish(&frame, &at(0), Some(Value::natural(7)));
        memo.count = MAX_CELLS;
        memo.start(&frame, &at(5));
        assert!(matches!(memo.get(&frame, &at(5)), Slot::Busy));
        assert_eq!(matches!(memo.get(&frame, &at(0)), Slot::Known(_)), is_recursive);
    }
}
