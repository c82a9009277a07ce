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
use crate::machine::{self, Control, Range, Routine, Type, Value};
use crate::runtime::array::addition;
use crate::runtime::region::{CHUNK_WORK, SHORT_LOOP, Target, preamble};

/// An element up to this size is planned twice, if its loop may turn out to be short.
const LARGEST_DOUBLED: usize = 48;
/// A loop that is begun no more often than this loses nothing if it's divided for too little work.
const SELDOM: f64 = 64.0;
/// How much longer than was guessed its inner loops are then taken to be.
const BENEFIT_OF_THE_DOUBT: f64 = 100.0;
/// With fewer iterations, chunks that can't be joined again on one thread are too short for lanes.
const LONG_LOOP: i64 = 64;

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
        if is_short && work.is_large() && !long_array_operations(element).is_empty() {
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
        let (frame, mut work) = (self.spill(&shared.head()), self.work_value(shared.work));
        if shared.work.is_guessed() && self.times <= SELDOM && shared.targets.is_empty() {
            let least = Value::word(if shared.exact { 0 } else { LONG_LOOP });
            let is_safe = self.binary(machine::Op::Le, least, shared.extent);
            let more = self.mul(work, Type::F64.float(BENEFIT_OF_THE_DOUBT));
            work = self.select(is_safe, more, work);
        }
        let args = [frame, shared.extent, work, shared.own_elements];
        self.run(Routine::DIVIDE, &args).expect("it gives a count")
    }

    /// Plans a loop `in_chunks`. If it may be short and have long loops inside, it's also planned `in_turn`,
    /// which leaves the threads to those. The sizes alone choose.
    pub fn unless_short(
        &mut self,
        shared: ParallelLoop,
        element: &Body,
        in_chunks: impl FnOnce(&mut Self, ParallelLoop) -> Vec<Operand>,
        in_turn: impl FnOnce(&mut Self, Range) -> Vec<Operand>,
    ) -> Vec<Operand> {
        let (extent, mut size) = (shared.extent, 0);
        element.for_each_stmt(&mut |_| size += 1);
        let is_unrelated = |(length, _): &(Atom, &Body)| match length.as_var() {
            Some(var) => !shared.captured.contains(&var) || self.scalar(*length) != extent,
            None => length.as_const().is_some_and(|it| it.to_i64() as f64 > CHUNK_WORK),
        };
        let inner = long_array_operations(element).into_iter().filter(is_unrelated).collect_vec();
        if extent.known().is_some()
            || size > LARGEST_DOUBLED
            || shared.work.is_guessed()
            || inner.is_empty()
        {
            return in_chunks(self, shared);
        }
        let work = self.work_value(shared.work);
        let is_short = self.run(Routine::IS_SHORT, &[extent, work]).expect("it answers");
        let (mut in_turn, mut in_chunks) = (Some(in_turn), Some((in_chunks, shared)));
        let results = self.choose(is_short, |p, _| match in_turn.take() {
            Some(plan) => plan(p, (Value::word(0), extent)),
            None => {
                in_chunks.take().map(|(plan, shared)| plan(p, shared)).expect("there are two arms")
            }
        });
        for (_, inner) in inner {
            if let threads @ Some(Ok(())) = &mut self.remark(inner).threads {
                *threads = Some(Err("an outer loop has the threads, unless that is short"));
            }
        }
        results
    }

    /// The same loop, divided by the places that it writes: each chunk runs all of the iterations.
    pub fn by_places(&mut self, shared: ParallelLoop, places: Value) -> (ParallelLoop, Value) {
        let work = self.work_value(shared.work);
        let chunks = self.run(Routine::DIVIDE_PLACES, &[shared.extent, work, places]);
        let work = self.spread(shared.work, shared.extent, places);
        (ParallelLoop { extent: places, work, ..shared }, chunks.expect("it gives a count"))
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

/// Their extents and elements, if most of its work is likely to be in loops that threads can share.
fn long_array_operations(element: &Body) -> Vec<(Atom, &Body)> {
    let is_sequential =
        |op: &Op| matches!(op, Op::Loop { .. } | Op::Call { .. } | Op::Scatter { .. });
    let ops = || element.stmts.iter().map(|stmt| &stmt.op);
    let inner = ops().filter_map(|op| match op {
        Op::Build { extent, element, .. } | Op::Reduce { extent, element, .. } => {
            Some((*extent, element))
        }
        _ => None,
    });
    let long =
        inner.filter(|(extent, _)| extent.as_const().is_none_or(|it| it.to_i64() >= SHORT_LOOP));
    if ops().any(is_sequential) { Vec::new() } else { long.collect() }
}

/// For each accumulator, a bit for each axis that every use indexes by the element's own index, or by
/// that with one fixed offset.
fn own_axes(element: &Body) -> FxHashMap<Var, u64> {
    let (index, free) = (Atom::Var(element.params[0]), element.free_vars());
    let is_fixed = |atom: Atom| atom.as_var().is_none_or(|var| free.contains(&var));
    let shifted = element.stmts.iter().find_map(|stmt| match stmt.op {
        Op::Binary(BinaryOp::Add, a, b)
            if a == index && is_fixed(b) || b == index && is_fixed(a) =>
        {
            Some(stmt.results[0].into())
        }
        _ => None,
    });
    let mut axes = axes_indexed_by(element, index);
    for (var, more) in shifted.into_iter().flat_map(|it| axes_indexed_by(element, it)) {
        *axes.entry(var).or_default() |= more;
    }
    axes
}

fn axes_indexed_by(element: &Body, own: Atom) -> FxHashMap<Var, u64> {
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
