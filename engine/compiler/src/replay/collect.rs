//! The values of all visits to some probes, as arrays with an axis for each loop around them.

use rustc_hash::FxHashMap;

use super::instrument::{CLOSE, Instrument, OPEN, Report, VISIT};
use super::path::{Step, index_of};
use super::search::{Direction, Found};
use super::stack::Stack;
use super::watch::{Events, Watch};
use super::{Error, Replay, Result};
use crate::ir::{Body, Failure, Observer, Value, Var, element_count};

/// Of more numbers than this, an even sample is kept.
pub const MOST_NUMBERS: usize = 1 << 24;
/// How many values are kept if their shapes differ.
const MOST_RAGGED: usize = 10;

pub struct Collected {
    pub visits: Visits,
    /// Of all visits, kept or not.
    pub count: u64,
    /// What ended the run after them.
    pub failure: Option<Failure>,
}

pub enum Visits {
    Stacked {
        /// Each has the visits' axes before its own.
        leaves: Vec<Value>,
        /// For each of those axes, how many turns or visits lie from one that is kept to the next.
        strides: Vec<i64>,
    },
    /// The first few, as they don't all have one shape.
    Ragged(Vec<Vec<Value>>),
}

struct Collector {
    first: Vec<Vec<Value>>,
    stack: Stack,
    /// Whether the stack wants the visit that is under way.
    is_stacked: bool,
    /// How many visits or inner loops the run, and then each loop under way, has had.
    open: Vec<usize>,
    /// The turns of the loops at each depth.
    extents: FxHashMap<usize, usize>,
    /// How many loops are around each visit.
    depth: Option<usize>,
    is_regular: bool,
}

impl Replay {
    /// Takes the path of the first visit, and how many of each probe's first values are wanted.
    pub fn collect(&mut self, watch: &Watch, first: &[Step], leaves: usize) -> Result<Collected> {
        self.collect_at_most(watch, first, leaves, MOST_NUMBERS)
    }

    pub(super) fn collect_at_most(
        &mut self,
        watch: &Watch,
        first: &[Step],
        leaves: usize,
        most_numbers: usize,
    ) -> Result<Collected> {
        let sample = match self.sample(watch, first, leaves, most_numbers) {
            Err(Error::Failed(_)) => None,
            sample => sample?,
        };
        let strides: FxHashMap<Var, i64> = sample.iter().flat_map(|it| it.0.clone()).collect();
        let program = self.program.clone();
        let events = Events::new(&program, &self.kept, watch.clone());
        let mut builder = self.builder();
        let (main, report) =
            (&program.function(program.main).body, Report::Show { leaves, strides: &strides });
        let body = Instrument::new(&program, &events).body(&mut builder, main, report);
        let code = self.compiled(self.finish(builder, Body { results: Vec::new(), ..body }))?;

        let mut collector = Collector::new(most_numbers);
        let failure = code.run_observed(&self.args, &mut collector).err();
        let (strides, count) = sample.unzip();
        let count = count.unwrap_or(collector.stack.count);
        let strides = strides.into_iter().flatten().map(|(_, stride)| stride).collect();
        Ok(Collected { visits: collector.finish(strides), count, failure })
    }

    /// If there are too many visits, and one in every turn of the loops around the first: a stride for
    /// each of those loops, by its index, and the number of visits.
    fn sample(
        &mut self,
        watch: &Watch,
        first: &[Step],
        leaves: usize,
        most_numbers: usize,
    ) -> Result<Option<(Strides, u64)>> {
        let indices: Vec<_> = self.statements(first).iter().map(|it| index_of(&it.op)).collect();
        let mut loops = Vec::new();
        for (level, index) in indices.into_iter().enumerate() {
            let Some(index) = index else { continue };
            match self.most_turns(&first[..level], first[level].stmt)? {
                i64::MAX => return Ok(None),
                turns => loops.push((index, turns as usize, 1)),
            }
        }
        let shapes = self.shapes(first, &self.shown(first)[..leaves])?;
        let size = shapes.iter().map(|shape| element_count(shape).max(1)).sum::<usize>();
        let kept = |&(_, turns, stride): &(Var, usize, usize)| turns.div_ceil(stride);
        let visits = |loops: &[_]| element_count(&loops.iter().map(kept).collect::<Vec<_>>());
        let (count, most) = (visits(&loops) as u64, (most_numbers / size.max(1)).max(1));
        if count <= most as u64
            || self.find(watch, &[], Direction::Forward, u64::MAX)? != Found::Only(count)
        {
            return Ok(None);
        }
        while visits(&loops) > most
            && let Some(longest) = loops.iter_mut().max_by_key(|it| kept(it))
        {
            longest.2 += longest.2.div_ceil(4);
        }
        Ok(Some((loops.iter().map(|it| (it.0, it.2 as i64)).collect(), count)))
    }
}

type Strides = Vec<(Var, i64)>;

impl Collector {
    fn new(most_numbers: usize) -> Collector {
        Collector {
            first: Vec::new(),
            stack: Stack::new(most_numbers),
            is_stacked: false,
            open: vec![0],
            extents: FxHashMap::default(),
            depth: None,
            is_regular: true,
        }
    }

    fn add_to_innermost(&mut self) {
        if let Some(innermost) = self.open.last_mut() {
            *innermost += 1;
        }
    }

    fn close(&mut self, turns: usize) {
        let had = self.open.pop();
        let extent = *self.extents.entry(self.open.len()).or_insert(turns);
        self.is_regular &= had == Some(turns) && extent == turns;
        self.add_to_innermost();
    }

    /// `strides` are those of the loops, if they were sampled.
    fn finish(self, mut strides: Vec<i64>) -> Visits {
        let depths = 1..=self.depth.unwrap_or(0);
        let mut axes: Vec<usize> = depths.filter_map(|it| self.extents.get(&it).copied()).collect();
        if self.is_regular && self.open == [1] && element_count(&axes) == self.stack.kept {
            strides.resize(axes.len(), 1);
        } else if self.stack.count == 1 && axes.is_empty() {
            strides.clear();
        } else {
            let stride = strides.iter().product::<i64>() * self.stack.stride as i64;
            (axes, strides) = (vec![self.stack.kept], vec![stride]);
        }
        match self.stack.finish(&axes) {
            Some(leaves) => Visits::Stacked { leaves, strides },
            None => Visits::Ragged(self.first),
        }
    }
}

impl Observer for Collector {
    fn wants(&mut self, key: u32) -> bool {
        match key {
            OPEN => self.open.push(0),
            VISIT => {
                let depth = self.open.len() - 1;
                self.is_regular &= *self.depth.get_or_insert(depth) == depth;
                self.add_to_innermost();
                self.is_stacked = self.stack.wants();
                return self.is_stacked || self.first.len() < MOST_RAGGED;
            }
            _ => {}
        }
        key == CLOSE
    }

    fn record(&mut self, key: u32, values: Vec<Value>) {
        if key == CLOSE {
            return self.close(values[0].get(0).to_i64().max(0) as usize);
        }
        if self.is_stacked {
            self.stack.push(&values);
        }
        if self.first.len() < MOST_RAGGED {
            self.first.push(values);
        }
    }
}
