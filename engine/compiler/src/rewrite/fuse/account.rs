//! Tells users which operations were fused, and why an array that is left had to be stored.

use rustc_hash::{FxHashMap, FxHashSet};

use super::serial::{Serial, outermost_arrays};
use super::survey::{Survey, Use};
use super::{FEW_READS, is_build};
use crate::ir::{Body, Program, Site, Var};
use crate::rewrite::nature::{self, Roots};

/// For the site of each loop, those of the operations that were moved into it.
#[derive(Default)]
pub struct Fusions(FxHashMap<Site, Vec<Site>>);

impl Fusions {
    pub(super) fn note(&mut self, moved: &Site, host: &Site) {
        self.0.entry(host.clone()).or_default().push(moved.clone());
    }

    /// How many other operations a loop holds, directly or through those.
    pub fn count(&self, host: &Site) -> usize {
        let (mut seen, mut pending) = (FxHashSet::default(), vec![host]);
        while let Some(site) = pending.pop() {
            if seen.insert(site) {
                pending.extend(self.0.get(site).into_iter().flatten());
            }
        }
        seen.len() - 1
    }
}

/// For the index of each `build` that isn't just its body's result, why it wasn't fused.
pub fn reasons_to_store(program: &Program) -> FxHashMap<Var, &'static str> {
    let mut reasons = FxHashMap::default();
    for function in &program.functions {
        let roots = Roots::new(&function.body);
        let outermost = outermost_arrays(&function.body);
        let mut explain = |body: &Body| {
            if body.stmts.iter().any(is_build) {
                explain(body, &roots, &outermost, &mut reasons);
            }
        };
        explain(&function.body);
        function.body.for_each_stmt(&mut |stmt| stmt.op.bodies().for_each(&mut explain));
    }
    reasons
}

fn explain(
    body: &Body,
    roots: &Roots,
    outermost: &FxHashSet<Var>,
    reasons: &mut FxHashMap<Var, &'static str>,
) {
    let (survey, serial) = (Survey::new(body, roots), Serial::new(body, outermost));
    for (position, stmt) in body.stmts.iter().enumerate().filter(|(_, stmt)| is_build(stmt)) {
        let (uses, traits) = (&survey.uses[position], survey.traits(stmt, position, roots));
        let is_result = |used: &Use| used.position == body.stmts.len();
        let reason = match uses.last() {
            _ if uses.iter().any(is_result) => continue,
            _ if uses.iter().any(|used| used.index.is_none()) => "the whole array is needed",
            Some(last) if last.position >= traits.deadline => {
                "what it reads is updated before it's used"
            }
            _ if serial.holds_back(stmt, uses) => {
                "its elements have loops, and its reader runs in order"
            }
            _ if !uses.iter().all(|read| read.is_once) => "an element may be read more than once",
            _ if traits.is_strict => {
                "each element must be computed, for its checks or its additions"
            }
            _ if uses.len() > FEW_READS => "it has too many readers",
            _ => "its readers would repeat costly work",
        };
        reasons.extend(nature::counted(&stmt.op).map(|(_, index)| (index, reason)));
    }
}
