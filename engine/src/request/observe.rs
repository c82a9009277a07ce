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
pub trait Witness: Send {
    /// Gives the number that this probe goes by from now on.
    fn enlist(&mut self, db: &dyn Db, probe: &Probe) -> usize;

    /// Called each time that a probe is reached. [`see`](Self::see) follows a yes.
    fn wants(&mut self, probe: usize) -> bool;

    fn see(&mut self, probe: usize, value: Data);
}

/// Wants nothing.
impl Witness for () {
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
    pub sightings: IndexMap<Probe, Sighting>,
}

#[derive(Default)]
pub struct Sighting {
    pub first: Vec<Data>,
    pub count: u64,
}

impl Recorder {
    /// How many values of one probe are kept.
    pub const MOST_VALUES: usize = 10;
    /// No further value is kept once a probe's hold this many scalars.
    const MOST_SCALARS: usize = 1 << 24;
}

impl Witness for Recorder {
    fn enlist(&mut self, _: &dyn Db, probe: &Probe) -> usize {
        let entry = self.sightings.entry(probe.clone());
        let number = entry.index();
        entry.or_default();
        number
    }

    fn wants(&mut self, probe: usize) -> bool {
        let Sighting { first, count } = &mut self.sightings[probe];
        *count += 1;
        *count <= Self::MOST_VALUES as u64
            && first.iter().map(Data::size).fold(0, usize::saturating_add) < Self::MOST_SCALARS
    }

    fn see(&mut self, probe: usize, value: Data) {
        self.sightings[probe].first.push(value);
    }
}

/// Passes what the IR's probes record on to a witness.
pub struct Relay<'a> {
    witness: &'a mut dyn Witness,
    /// By key.
    probes: Vec<(usize, &'a Layout)>,
}

impl<'a> Relay<'a> {
    pub fn new(db: &dyn Db, probes: &'a [(Probe, Layout)], witness: &'a mut dyn Witness) -> Self {
        let probes = probes.iter().map(|(probe, layout)| (witness.enlist(db, probe), layout));
        Relay { probes: probes.collect(), witness }
    }
}

impl Observer for Relay<'_> {
    fn wants(&mut self, key: u32) -> bool {
        self.probes.get(key as usize).is_some_and(|&(probe, _)| self.witness.wants(probe))
    }

    fn record(&mut self, key: u32, leaves: Vec<Value>) {
        let (probe, layout) = self.probes[key as usize];
        self.witness.see(probe, Data { layout: layout.clone(), leaves });
    }
}
