//! Values from the middle of a run: what each probe stands for, and who is told of them.

use analysis::{Db, Span};
use compiler::ir::{Observer, Value};
use compiler::replay::Stack;
use indexmap::IndexMap;

use super::{Data, Layout};

/// A place in the source whose values are wanted.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Probe {
    pub span: Span,
    pub kind: ProbeKind,
    /// Of the parameter or `let`, or a trace's tag. It may be empty.
    pub name: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ProbeKind {
    /// Its values take the place of the result. `repeats` tells that it's in a lambda or a loop.
    Selection {
        repeats: bool,
    },
    Parameter,
    Let,
    /// A loop's counter, or a part of its state.
    Loop,
    /// The program's own.
    Trace,
}

/// Is told what the probes of a run see.
pub trait ProbeSink: Send {
    /// Gives the number that this probe goes by from now on.
    fn enlist(&mut self, db: &dyn Db, probe: &Probe) -> usize;

    /// Called each time that a probe is reached. [`see`](Self::see) follows a yes.
    fn wants(&mut self, probe: usize) -> bool;

    fn see(&mut self, probe: usize, value: Data);
}

/// Wants nothing.
impl ProbeSink for () {
    fn enlist(&mut self, _: &dyn Db, _: &Probe) -> usize {
        0
    }

    fn wants(&mut self, _: usize) -> bool {
        false
    }

    fn see(&mut self, _: usize, _: Data) {}
}

/// Keeps the first values of each probe, and counts them all. Of any but a selection it keeps the last
/// too, and all as one array.
#[derive(Default)]
pub struct Recorder {
    pub samples: IndexMap<Probe, Samples>,
}

#[derive(Default)]
pub struct Samples {
    pub first: Vec<Data>,
    pub count: u64,
    /// Unless it's among the first, or copying each value to have it would have taken too long.
    pub last: Option<Data>,
    all: Option<Stack>,
    /// Who wants the value that is under way: `first`, `last` and `all`.
    wanted: [bool; 3],
    /// How many scalars have been copied, with a share for each value.
    copied: usize,
}

impl Recorder {
    /// How many of a probe's first values are kept.
    pub const MOST_VALUES: usize = 10;
    /// No further one is kept once they hold this many scalars.
    const MOST_SCALARS: usize = 1 << 24;
    /// Past this many, the array of all values is a sample.
    const MOST_STACKED: usize = 1 << 22;
    const MOST_COPIED: usize = 1 << 28;
    const COST_OF_A_VALUE: usize = 64;
}

impl Samples {
    /// All the values as an array, if they have one shape, and the distance between two that it has.
    pub fn take_all(&mut self) -> Option<(Data, u64)> {
        let (all, layout) = (self.all.take()?, self.first.first()?.layout.clone().array(1));
        let (kept, stride) = (all.kept, all.stride);
        Some((Data { layout, leaves: all.finish(&[kept]).filter(|it| !it.is_empty())? }, stride))
    }
}

impl ProbeSink for Recorder {
    fn enlist(&mut self, _: &dyn Db, probe: &Probe) -> usize {
        let entry = self.samples.entry(probe.clone());
        let number = entry.index();
        let is_whole = !matches!(probe.kind, ProbeKind::Selection { .. });
        let all = is_whole.then(|| Stack::new(Self::MOST_STACKED));
        entry.or_insert(Samples { all, ..Samples::default() });
        number
    }

    fn wants(&mut self, probe: usize) -> bool {
        let Samples { first, count, last, all, wanted, copied } = &mut self.samples[probe];
        *count += 1;
        *last = None;
        let is_first = *count <= Self::MOST_VALUES as u64
            && first.iter().map(Data::size).fold(0, usize::saturating_add) < Self::MOST_SCALARS;
        let is_last = !is_first && all.is_some() && *copied < Self::MOST_COPIED;
        *wanted = [is_first, is_last, all.as_mut().is_some_and(Stack::wants)];
        wanted.contains(&true)
    }

    fn see(&mut self, probe: usize, value: Data) {
        let Samples { first, last, all, wanted, copied, .. } = &mut self.samples[probe];
        *copied = copied.saturating_add(value.size()).saturating_add(Self::COST_OF_A_VALUE);
        if let Some(all) = all.as_mut().filter(|_| wanted[2]) {
            let is_like = first.first().is_none_or(|first| first.layout == value.layout);
            all.push(if is_like { &value.leaves } else { &[] });
        }
        match wanted {
            [true, ..] => first.push(value),
            [_, true, _] => *last = Some(value),
            _ => {}
        }
    }
}

/// Passes what the IR's probes record on to a sink.
pub struct Relay<'a> {
    sink: &'a mut dyn ProbeSink,
    /// By key.
    probes: Vec<(usize, &'a Layout)>,
}

impl<'a> Relay<'a> {
    pub fn new(db: &dyn Db, probes: &'a [(Probe, Layout)], sink: &'a mut dyn ProbeSink) -> Self {
        let probes = probes.iter().map(|(probe, layout)| (sink.enlist(db, probe), layout));
        Relay { probes: probes.collect(), sink }
    }
}

impl Observer for Relay<'_> {
    fn wants(&mut self, key: u32) -> bool {
        self.probes.get(key as usize).is_some_and(|&(probe, _)| self.sink.wants(probe))
    }

    fn record(&mut self, key: u32, leaves: Vec<Value>) {
        let (probe, layout) = self.probes[key as usize];
        self.sink.see(probe, Data { layout: layout.clone(), leaves });
    }
}
