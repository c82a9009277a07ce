//! How much lanes must promise before a loop gets them.
//!
//! The estimate is a guess where a group's lanes may part ways or wait for memory. So a kernel that runs for long
//! is planned under several policies, and the results are timed against each other.

use crate::plan::remarks::Remark;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LanePolicy {
    /// Only the loops that are pinned get lanes.
    Pinned,
    Wary,
    Usual,
    Bold,
}

impl LanePolicy {
    /// Lanes must be expected to take less than this part of the time.
    pub(super) fn bound(self) -> f32 {
        match self {
            LanePolicy::Pinned => 0.0,
            LanePolicy::Wary => 0.45,
            LanePolicy::Usual => 0.85,
            LanePolicy::Bold => 1.7,
        }
    }

    /// Whether it would decide on a loop otherwise than the usual policy has.
    pub fn overturns(self, usual: &Remark) -> bool {
        let differs = |it: f32| (it < self.bound()) != (it < LanePolicy::Usual.bound());
        !usual.in_outer_lanes && usual.estimate.is_some_and(differs)
    }
}
