//! Makes an outermost loop into a kernel, which the runtime calls for each chunk of its iterations.
//!
//! A short loop is a single chunk, on the caller's thread.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::analysis::reaches_float_addition;
use super::descriptor::{Descriptor, Operand};
use super::frame::frame_words;
use super::planner::{DONE, Planner};
use super::remarks::{LITTLE_WORK, Reason};
use super::work::{Work, free_vars};
use crate::ir::{Atom, BinaryOp, Body, Op, Var};
use crate::machine::{Range, Routine, Value};
use crate::runtime::array::addition;
use crate::runtime::region::{Target, preamble};

/// A loop that is known to be shorter leaves the threads to large loops inside it.
const SHORT_LOOP: i64 = 8;

/// A loop that threads may share.
pub struct ParallelLoop {
    extent: Value,
    work: Work,
    /// The variables from outside that it only reads.
    captured: Vec<Var>,
    /// They are the first of `targets`. The rest are a histogram's bins.
    accumulators: Vec<Var>,
    targets: Vec<(Descriptor, Target)>,
    /// The size of what each chunk keeps for itself besides, if that is large.
    pub own_elements: Value,
    /// Whether the result is the same however it's divided.
    pub exact: bool,
}

/// What a kernel has to work with, besides its variables.
pub struct Chunk {
    pub range: Range,
    pub bins: Vec<Descriptor>,
    pub extras: Vec<Operand>,
    pub number: Value,
}

impl ParallelLoop {
    pub fn add_bins(&mut self, bins: Descriptor, op: BinaryOp) {
        self.add_target(bins, Target { op, own_index: false });
    }

    fn add_target(&mut self, array: Descriptor, target: Target) {
        self.exact &= !array.prim.is_float();
        self.targets.push((array, target));
    }

    pub fn without_targets(self) -> ParallelLoop {
        ParallelLoop { accumulators: Vec::new(), targets: Vec::new(), ..self }
    }

    /// What its frame starts with.
    fn head(&self) -> Vec<Operand> {
        let words = preamble(self.exact, self.targets.iter().map(|(_, target)| *target));
        let words = words.into_iter().map(|word| Operand::Scalar(Value::word(word as i64)));
        words.chain(self.targets.iter().map(|(array, _)| array.clone().into())).collect()
    }
}

impl Planner<'_, '_> {
    /// Nothing if the loop is inside another that's shared, or is sure to be short.
    pub fn parallel_loop(
        &mut self,
        extent: Value,
        element: &Body,
        combine: Option<&Body>,
    ) -> Option<ParallelLoop> {
        if self.in_region {
            return self.refuse_threads(element, "an outer loop has the threads");
        }
        if extent.known().is_some_and(|extent| extent < 2) {
            return self.refuse_threads(element, LITTLE_WORK);
        }
        if free_vars(combine).iter().any(|var| var.ty.is_accumulator()) {
            return self.refuse_threads(element, "its operator adds to an accumulator");
        }
        let bodies = || [element].into_iter().chain(combine);
        let free = free_vars(bodies());
        let work = self.weigh(bodies(), &free);
        if work.is_little(extent) {
            return self.refuse_threads(element, LITTLE_WORK);
        }
        let is_short = extent.known().is_some_and(|extent| extent < SHORT_LOOP);
        if is_short && work.is_large() && has_long_array_operation(element) {
            return self.refuse_threads(element, "it's short, so its inner loops have the threads");
        }
        self.remark(element).threads = Some(Ok(()));

        let (accumulators, captured): (Vec<Var>, _) =
            free.into_iter().partition(|var| var.ty.is_accumulator());
        let (own_axes, own_elements) = (own_axes(element), Value::word(0));
        let targets = Vec::new();
        let mut shared = ParallelLoop {
            extent,
            work,
            captured,
            accumulators,
            targets,
            own_elements,
            // Where its groups of lanes begin decides the order of such additions, even to its own arrays.
            exact: !reaches_float_addition(self.unit.program, element),
        };
        for var in shared.accumulators.clone() {
            let own_index = own_axes.get(&var).is_some_and(|axes| *axes != 0);
            let target = Target { op: addition(var.ty.prim()), own_index };
            shared.add_target(self.array(var.into()), target);
        }
        Some(shared)
    }

    pub fn refuse_threads(&mut self, element: &Body, reason: Reason) -> Option<ParallelLoop> {
        self.remark(element).threads.get_or_insert(Err(reason));
        None
    }

    /// How many chunks the loop will have: one at least, even if it's empty.
    pub fn count_chunks(&mut self, shared: &ParallelLoop) -> Value {
        let (frame, work) = (self.spill(&shared.head()), self.work_value(shared.work));
        let args = [frame, shared.extent, work, shared.own_elements];
        self.run(Routine::DIVIDE, &args).expect("it gives a count")
    }

    /// Runs, for each chunk, a kernel that sees the loop's variables and `extras`.
    pub fn in_chunks(
        &mut self,
        shared: &ParallelLoop,
        chunks: Value,
        extras: &[Operand],
        plan: impl FnOnce(&mut Planner<'_, '_>, Chunk),
    ) {
        let mut seen = shared.captured.iter().map(|&var| self.operand(var.into())).collect_vec();
        seen.extend_from_slice(extras);
        let (head, work) = (shared.head(), self.work_value(shared.work));
        let frame = self.scratch(frame_words(&head) + frame_words(&seen));
        let mut next = self.write_frame(frame, 0, &head);
        let captures = self.capture(&seen, frame, &mut next);

        let (site, nearest_loop) = (self.site, self.nearest_loop);
        let kernel = self.unit.define_kernel(site, captures.clone(), |p, call| {
            (p.in_region, p.nearest_loop) = (true, nearest_loop);
            let extras = p.enter_kernel(&shared.captured, &captures, call.frame);
            let types = head[head.len() - shared.targets.len()..].iter().map(Operand::ty);
            let mut targets = p.read_frame(call.targets, &types.collect_vec());
            let bins = targets.split_off(shared.accumulators.len());
            p.bind(&shared.accumulators, targets);
            let bins = bins.into_iter().map(|bins| p.known_dense(bins.into_array())).collect();
            plan(p, Chunk { range: call.range, bins, extras, number: call.chunk });
            DONE
        });
        // The kernel has traced its own failure.
        let status = self.run(Routine::RUN_CHUNKS, &[kernel, frame, shared.extent, work, chunks]);
        self.pass_on(status.expect("it gives a status"));
    }
}

/// Whether most of its work is likely to be in loops that threads can share.
fn has_long_array_operation(element: &Body) -> bool {
    let is_sequential =
        |op: &Op| matches!(op, Op::Loop { .. } | Op::Call { .. } | Op::Scatter { .. });
    let is_long = |op: &Op| match op {
        Op::Build { extent, .. } | Op::Reduce { extent, .. } => {
            extent.as_const().is_none_or(|extent| extent.to_i64() >= SHORT_LOOP)
        }
        _ => false,
    };
    let ops = || element.stmts.iter().map(|stmt| &stmt.op);
    ops().any(is_long) && !ops().any(is_sequential)
}

/// For each accumulator, a bit for each axis that every use indexes by the element's own index.
fn own_axes(element: &Body) -> FxHashMap<Var, u64> {
    let own = Atom::Var(element.params[0]);
    let mut axes = FxHashMap::default();
    element.for_each_stmt(&mut |stmt| {
        let here = match &stmt.op {
            Op::Extent { .. } => u64::MAX,
            Op::Accumulate { indices, .. } | Op::Index { indices, .. } => {
                indices.iter().rev().fold(0, |bits, &index| bits << 1 | u64::from(index == own))
            }
            _ => 0,
        };
        stmt.op.for_each_operand(|atom| {
            if let Some(var) = atom.as_var().filter(|var| var.ty.is_accumulator()) {
                *axes.entry(var).or_insert(u64::MAX) &= here;
            }
        });
    });
    axes
}
