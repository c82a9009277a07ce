//! What code generation decided for each loop, and why, for users to read.

use rustc_hash::FxHashMap;

use super::emitter::Emitter;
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
    /// Whether it runs in the lanes of a loop around it.
    pub in_outer_lanes: bool,
    /// The elementary functions that it applies to whole blocks.
    pub blocks: Vec<kernels::Function>,
    /// Whether it's shared when it has enough work.
    pub threads: Option<Result<(), Reason>>,
}

impl Emitter<'_, '_> {
    pub fn remark(&mut self, body: &Body) -> &mut Remark {
        let index = *body.params.last().expect("a counted loop has an index");
        self.unit.tables.remarks.entry(index).or_default()
    }
}
