//! Reads a table's parts side by side, and joins their numbers while they are still in the cache.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::cells::{Cells, Run};
use crate::heading::Heading;
use crate::text::Text;
use crate::{Host, MOST_CELLS};

/// The first run has all the plain numbers of each column.
#[derive(Default)]
struct Joined {
    runs: Vec<Run>,
    /// Those that were finished before their turn.
    early: BTreeMap<usize, Run>,
}

pub fn read(
    (text, parts): (&(impl Text + ?Sized), &[Range<usize>]),
    delimiter: u8,
    heading: &Heading,
    host: Host<'_>,
) -> Vec<Run> {
    let (cells, next) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let admit = |count: usize| cells.fetch_add(count, Relaxed) + count <= MOST_CELLS;
    let joined = Mutex::new(Joined::default());
    let work = || {
        let mut buffer = Vec::new();
        let numbers = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
        for (number, part) in numbers.map_while(|number| Some((number, parts.get(number)?))) {
            let run = Run::read(text.part(part.clone(), &mut buffer), delimiter, heading, admit);
            let mut joined = joined.lock().expect("nothing panics under this lock");
            joined.add(number, run, parts.len(), host);
            (host.progress)(joined.runs.len() as f64 / parts.len() as f64);
        }
    };
    match parts.len() {
        0 | 1 => work(),
        _ => drop(rayon::broadcast(|_| work())),
    }
    joined.into_inner().expect("nothing panics under this lock").runs
}

impl Joined {
    fn add(&mut self, number: usize, run: Run, count: usize, host: Host<'_>) {
        self.early.insert(number, run);
        while let Some(mut run) = self.early.remove(&self.runs.len()) {
            match self.runs.first_mut() {
                Some(first) => {
                    for pair in first.columns.iter_mut().zip(&mut run.columns) {
                        if let (Cells::Numbers(all), Cells::Numbers(more)) = pair {
                            all.extend(std::mem::take(more));
                        }
                    }
                }
                None if count > 1 => make_room(&mut run, count, host),
                None => {}
            }
            self.runs.push(run);
        }
    }
}

/// For as many runs like this one. Room that stays unused is only addresses.
fn make_room(first: &mut Run, count: usize, host: Host<'_>) {
    let most = MOST_CELLS / first.columns.len().max(1);
    for column in &mut first.columns {
        if let Cells::Numbers(numbers) = column {
            let mut all = Vec::with_capacity((numbers.len() * count / 4 * 5).min(most));
            host.announce_room(&all);
            all.append(numbers);
            *numbers = all;
        }
    }
}
