//! Values from the middle of a run: what each probe stands for, and who is told of them.

use analysis::{Db, Span};
use compiler::ir::{Observer, Value};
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

/// Keeps the first values of each probe, and counts them all.
#[derive(Default)]
pub struct Recorder {
    pub samples: IndexMap<Probe, Samples>,
}

#[derive(Default)]
pub struct Samples {
    pub first: Vec<Data>,
    pub count: u64,
}

impl Recorder {
    /// How many values of one probe are kept.
    pub const MOST_VALUES: usize = 10;
    /// No further value is kept once a probe's hold this many scalars.
    const MOST_SCALARS: usize = 1 << 24;
}

impl ProbeSink for Recorder {
    fn enlist(&mut self, _: &dyn Db, probe: &Probe) -> usize {
        let entry = self.samples.entry(probe.clone());
        let number = entry.index();
        entry.or_default();
        number
    }

    fn wants(&mut self, probe: usize) -> bool {
        let Samples { first, count } = &mut self.samples[probe];
        *count += 1;
        *count <= Self::MOST_VALUES as u64
            && first.iter().map(Data::size).fold(0, usize::saturating_add) < Self::MOST_SCALARS
    }

    fn see(&mut self, probe: usize, value: Data) {
        self.samples[probe].first.push(value);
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
