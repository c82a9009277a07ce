//! What `skald.benchmark` and `skald.profile` are asked, and what they add to their answers.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Location, Locator};

#[derive(Clone, PartialEq, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct TimedRequest {
    #[serde(default)]
    #[ts(as = "Option<_>", optional)]
    pub gradient: bool,
    /// The length of each axis of the generated inputs.
    pub size: Option<u32>,
    /// An earlier benchmark, to compare with.
    pub previous: Option<Timing>,
}

/// In milliseconds.
#[derive(Clone, PartialEq, Serialize, Deserialize, TS)]
pub struct Timing {
    pub runs: usize,
    pub median: f64,
    /// The quartiles.
    pub low: f64,
    pub high: f64,
    /// Holds the true median, with a confidence of 95%.
    pub interval: [f64; 2],
}

/// Shares are of the time, from 0 to 1.
#[derive(Clone, Serialize, Deserialize, TS)]
#[ts(concrete(L = Location))]
pub struct Profile<L = Location> {
    pub samples: usize,
    pub lines: Vec<ProfiledLine<L>>,
    pub functions: Vec<ProfiledFunction<L>>,
}

#[derive(Clone, Serialize, Deserialize, TS)]
#[ts(concrete(L = Location))]
pub struct ProfiledLine<L = Location> {
    pub location: L,
    pub own: f64,
    pub total: f64,
    /// The part of `own` that is a backward pass.
    pub backward: f64,
    pub remarks: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize, TS)]
#[ts(concrete(L = Location))]
pub struct ProfiledFunction<L = Location> {
    pub name: String,
    pub location: L,
    pub own: f64,
    pub total: f64,
    pub callers: Vec<Caller>,
}

#[derive(Clone, Serialize, Deserialize, TS)]
pub struct Caller {
    pub name: String,
    /// The part of the callee's total that is for this one.
    pub total: f64,
}

impl Profile {
    pub(super) fn located<T: Locator>(self, locator: &T) -> Profile<T::Location> {
        let line = |ProfiledLine { location, own, total, backward, remarks }| {
            let location = locator.location(&location)?;
            Some(ProfiledLine { location, own, total, backward, remarks })
        };
        let function = |ProfiledFunction { name, location, own, total, callers }| {
            let location = locator.location(&location)?;
            Some(ProfiledFunction { name, location, own, total, callers })
        };
        Profile {
            samples: self.samples,
            lines: self.lines.into_iter().filter_map(line).collect(),
            functions: self.functions.into_iter().filter_map(function).collect(),
        }
    }
}
