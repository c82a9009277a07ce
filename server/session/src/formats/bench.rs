//! The JSON in which `futhark bench` gives its results.

use std::collections::BTreeMap;
use std::path::{Component, Path};
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// By program.
#[derive(Default, Serialize, Deserialize)]
pub struct Results(BTreeMap<String, Program>);

#[derive(Default, Serialize, Deserialize)]
struct Program {
    datasets: BTreeMap<String, Outcome>,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "a dataset has `runtimes`, in microseconds, or is a message")]
pub enum Outcome {
    Timed {
        /// In microseconds.
        runtimes: Vec<serde_json::Number>,
        /// The peak in each space of memory, which skald doesn't give.
        #[serde(default)]
        bytes: BTreeMap<String, u64>,
    },
    Failed(String),
}

impl Results {
    pub fn add(&mut self, program: &str, dataset: &str, outcome: Outcome) {
        self.0.entry(program.into()).or_default().datasets.insert(dataset.into(), outcome);
    }

    /// None if it has no such case, or the case failed. `./a.fut` is the same program as `a.fut`.
    pub fn times(&self, program: &str, dataset: &str) -> Vec<Duration> {
        let parts = |name| Path::new(name).components().filter(|it| *it != Component::CurDir);
        let found = self.0.iter().find(|(name, _)| parts(name.as_str()).eq(parts(program)));
        found.and_then(|(_, it)| it.datasets.get(dataset)).map(Outcome::times).unwrap_or_default()
    }
}

impl Outcome {
    pub fn timed(times: &[Duration]) -> Outcome {
        let runtimes = times.iter().map(|it| (it.as_nanos().div_ceil(1000) as u64).into());
        Outcome::Timed { runtimes: runtimes.collect(), bytes: BTreeMap::new() }
    }

    /// None is less than the format's unit, so that any two have a ratio.
    pub fn times(&self) -> Vec<Duration> {
        let Outcome::Timed { runtimes, .. } = self else { return Vec::new() };
        let time = |micros: f64| Duration::from_nanos((1000.0 * micros.max(1.0)) as u64);
        runtimes.iter().filter_map(serde_json::Number::as_f64).map(time).collect()
    }
}
