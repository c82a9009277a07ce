//! A program's plans, each made when a kernel first needs it.

use std::sync::OnceLock;

use crate::debug::debugging;
use crate::ir::Program;
use crate::machine::Target;
use crate::plan::{self, LanePolicy, Options, Pinned, Plan};

/// Planning recurses into nested bodies. Pages that it doesn't reach cost nothing.
pub const STACK_BYTES: usize = 256 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tier {
    Scalar,
    /// Cranelift's lanes.
    Narrow,
    /// The C compiler's.
    Wide,
}

/// Which plan some code is from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Version {
    pub tier: Tier,
    pub policy: LanePolicy,
}

impl Version {
    pub fn usual(tier: Tier) -> Version {
        let policy = if tier == Tier::Scalar { LanePolicy::Pinned } else { LanePolicy::Usual };
        Version { tier, policy }
    }
}

pub struct Plans {
    pub program: Program,
    /// Of the wide tier.
    pub target: Target,
    is_eager: bool,
    pinned: Pinned,
    /// By tier and by policy.
    made: [[OnceLock<Plan>; 4]; 3],
}

impl Plans {
    pub fn new(program: Program, target: Target, is_eager: bool) -> Plans {
        let (pinned, made) = Default::default();
        let mut plans = Plans { program, target, is_eager, pinned, made };
        if plan::accumulates_floats(&plans.program) {
            plans.pinned = plans.get(Version::usual(Tier::Narrow)).pinned.clone();
        }
        plans
    }

    pub fn get(&self, version: Version) -> &Plan {
        self.made[version.tier as usize][version.policy as usize].get_or_init(|| {
            let target = if version.tier == Tier::Wide { self.target } else { Target::Narrow };
            let options = Options { target, policy: version.policy, is_eager: self.is_eager };
            let plan = stacker::maybe_grow(STACK_BYTES / 8, STACK_BYTES, || {
                plan::plan(&self.program, options, self.pinned.clone())
            });
            if debugging("machine") {
                eprintln!("-- {options:?}\n{}", plan.module);
            }
            plan
        })
    }
}
