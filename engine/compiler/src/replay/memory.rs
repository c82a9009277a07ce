//! The values that a replay keeps so as not to start from the beginning: the states of loops at
//! intervals, and costly results.

use std::collections::BTreeMap;

use super::path::{Path, Step};
use crate::ir::{Value, element_count};

/// Beside the values that the latest moment itself needs.
const MOST_BYTES: usize = 512 << 20;
/// Fresh memory is slow to touch, so there is room for only this many of the largest entry, or else for
/// this many bytes.
const ENOUGH: (usize, usize) = (16, 64 << 20);
/// What an entry costs beside its elements.
const ENTRY_BYTES: usize = 256;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    at: Path,
    stmt: usize,
    part: Part,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    /// What this turn of a loop or a call starts from.
    Turn(i64),
    Results,
    Shapes,
    Extent,
}

#[derive(Default)]
pub struct Memory {
    entries: BTreeMap<Key, Entry>,
    bytes: usize,
    /// How many bytes the last thinning had to leave because they were needed.
    needed_bytes: usize,
    largest: usize,
    clock: u64,
}

struct Entry {
    values: Vec<Value>,
    bytes: usize,
    age: u64,
}

impl Key {
    pub fn turn(at: &[Step], step: Step) -> Key {
        Key { at: at.to_vec(), stmt: step.stmt, part: Part::Turn(step.turn) }
    }

    pub fn results(at: &[Step], stmt: usize) -> Key {
        Key { at: at.to_vec(), stmt, part: Part::Results }
    }

    pub fn shapes(at: &[Step], stmt: usize) -> Key {
        Key { at: at.to_vec(), stmt, part: Part::Shapes }
    }

    pub fn extent(at: &[Step], stmt: usize) -> Key {
        Key { at: at.to_vec(), stmt, part: Part::Extent }
    }

    /// Whether a fragment at the latest key may need this one.
    fn is_needed_at(&self, latest: &Key) -> bool {
        let Some(rest) = latest.at.strip_prefix(&self.at[..]) else { return false };
        match self.part {
            Part::Turn(turn) => {
                self == latest || rest.first() == Some(&Step { stmt: self.stmt, turn })
            }
            _ => true,
        }
    }
}

impl Memory {
    pub fn get(&self, key: &Key) -> Option<Vec<Value>> {
        self.entries.get(key).map(|entry| entry.values.clone())
    }

    /// The last turn of a loop, up to this one, whose state is kept.
    pub fn nearest(&self, at: &[Step], step: Step) -> Option<(i64, Vec<Value>)> {
        let turns = Key::turn(at, Step { turn: 0, ..step })..=Key::turn(at, step);
        match self.entries.range(turns).next_back()? {
            (Key { part: Part::Turn(turn), .. }, entry) => Some((*turn, entry.values.clone())),
            _ => None,
        }
    }

    pub fn keep(&mut self, key: Key, values: Vec<Value>) {
        let size = |value: &Value| element_count(value.shape()) * value.ty().prim().bytes();
        let bytes = ENTRY_BYTES + size_of_val(&key.at[..]) + values.iter().map(size).sum::<usize>();
        self.clock += 1;
        let old = self.entries.insert(key.clone(), Entry { values, bytes, age: self.clock });
        self.bytes = self.bytes + bytes - old.map_or(0, |old| old.bytes);
        self.largest = self.largest.max(bytes);
        let room = self.largest.saturating_mul(ENOUGH.0).clamp(ENOUGH.1, MOST_BYTES);
        while self.bytes > room + self.needed_bytes {
            self.thin(&key);
        }
    }

    /// Drops every second entry, so the states that are left lie further apart the older they are.
    fn thin(&mut self, latest: &Key) {
        let (needed, spare): (Vec<_>, Vec<_>) =
            self.entries.iter().partition(|(key, _)| key.is_needed_at(latest));
        self.needed_bytes = needed.iter().map(|(_, entry)| entry.bytes).sum();
        let mut spare: Vec<(u64, Key)> =
            spare.into_iter().map(|(key, entry)| (entry.age, key.clone())).collect();
        spare.sort_unstable_by_key(|(age, _)| *age);
        for (_, key) in spare.iter().step_by(2) {
            self.bytes -= self.entries.remove(key).map_or(0, |entry| entry.bytes);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::{Array, Prim};

    #[test]
    fn it_stays_within_its_bound_and_keeps_what_the_latest_moment_needs() {
        let state = vec![Value::Array(Array::zeros(Prim::U8, vec![MOST_BYTES / 16]))];
        let (mut memory, step) = (Memory::default(), |turn| Step { stmt: 1, turn });
        memory.keep(Key::results(&[], 0), state.clone());
        for turn in 0..1000 {
            memory.keep(Key::turn(&[], step(turn)), state.clone());
            assert!(memory.entries.len() <= 18);
        }
        assert!(memory.get(&Key::results(&[], 0)).is_some());
        assert_eq!(memory.nearest(&[], step(2000)).unwrap().0, 999);
        assert!(memory.nearest(&[], step(995)).unwrap().0 > 990);
    }
}
