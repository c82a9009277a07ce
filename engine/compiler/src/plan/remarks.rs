//! What planning decided for each loop, and why, for users to read.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::planner::Planner;
use crate::ir::{Body, Var};

/// A clause that says why not: "its body makes an array".
pub type Reason = &'static str;

pub const LITTLE_WORK: Reason = "it has too little work at these sizes";

/// A loop is known by its index.
pub type Remarks = FxHashMap<Var, Remark>;

#[derive(Clone, Debug, Default)]
pub struct Remark {
    /// How many iterations run at a time.
    pub lanes: Option<Result<usize, Reason>>,
    /// The part of its time that lanes were expected to take, if the policy had a say.
    pub estimate: Option<f32>,
    /// Whether it runs in the lanes of a loop around it.
    pub in_outer_lanes: bool,
    /// The elementary functions that it applies to whole vectors.
    pub wide_functions: IndexSet<&'static str>,
    /// What it does by a call for each element, even in lanes: an operation, and the type of its operand.
    pub calls: IndexSet<(&'static str, &'static str)>,
    /// Whether an iteration by itself takes memory from the heap.
    pub allocates: bool,
    /// Whether it's shared when it has enough work.
    pub threads: Option<Result<(), Reason>>,
}

impl Planner<'_, '_> {
    pub fn remark(&mut self, element: &Body) -> &mut Remark {
        self.unit.plan.remarks.entry(element.params[0]).or_default()
    }

    /// Plans an array operation, which then gets the remarks on the code inside it.
    pub fn remarking<T>(&mut self, element: &Body, plan: impl FnOnce(&mut Self) -> T) -> T {
        self.loops.push(element.params[0]);
        let outer = self.nearest_loop.replace(element.params[0]);
        let result = plan(self);
        self.nearest_loop = outer;
        result
    }

    pub fn remark_on_nearest(&mut self, change: impl FnOnce(&mut Remark)) {
        if let Some(index) = self.nearest_loop.filter(|_| self.frequency > 0.0) {
            change(self.unit.plan.remarks.entry(index).or_default());
        }
    }
}
