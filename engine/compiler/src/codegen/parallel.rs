//! Makes an outermost loop into a kernel, which the runtime calls for each chunk of its iterations.
//!
//! The loop is compiled once: a short one is a single chunk, on the caller's thread.

use std::sync::Arc;

use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{InstBuilder, Value};
use rustc_hash::FxHashMap;

use super::emitter::Emitter;
use super::place::{Place, Val};
use super::remarks::{LITTLE_WORK, Reason};
use super::work::Work;
use crate::ir::{Atom, BinaryOp, Body, Op, Type, Var};
use crate::runtime::array::addition;
use crate::runtime::region::{self, CHUNK_WORK, Region, Target};

/// The first index, and the one after the last.
pub type Range = (Value, Value);

/// A loop that threads may share.
pub struct Team {
    extent: Value,
    work: Work,
    /// The variables from outside that it only reads.
    captured: Vec<Var>,
    /// They are the first of `targets`. The rest are a histogram's bins.
    accumulators: Vec<Var>,
    targets: Vec<(Place, Target)>,
    /// The size of what each chunk keeps for itself besides, if that is large.
    pub own_elements: Option<Value>,
    /// Whether the result is the same however it's divided.
    pub exact: bool,
}

/// What a kernel has to work with, besides its variables.
pub struct Chunk {
    pub range: Range,
    pub bins: Vec<Place>,
    pub extras: Vec<Val>,
    pub number: Value,
}

impl Team {
    pub fn add_bins(&mut self, bins: Place, op: BinaryOp) {
        self.add_target(bins, Target { op, own_index: false });
    }

    fn add_target(&mut self, place: Place, target: Target) {
        self.exact &= !place.prim.is_float();
        self.targets.push((place, target));
    }

    pub fn without_targets(self) -> Team {
        Team { accumulators: Vec::new(), targets: Vec::new(), ..self }
    }

    fn target_vals(&self) -> Vec<Val> {
        self.targets.iter().map(|(place, _)| place.clone().into()).collect()
    }
}

impl Emitter<'_, '_> {
    /// Nothing if the loop is inside another that's shared, or is sure to be short.
    pub fn team(&mut self, extent: Value, element: &Body, combine: Option<&Body>) -> Option<Team> {
        if self.in_region {
            return self.refuse_threads(element, "an outer loop has the threads");
        }
        if self.known(extent).is_some_and(|extent| extent < 2) {
            return self.refuse_threads(element, LITTLE_WORK);
        }
        let mut free = combine.map(Body::free_vars).unwrap_or_default();
        if free.iter().any(|var| var.ty.is_accumulator()) {
            return self.refuse_threads(element, "its operator adds to an accumulator");
        }
        free.extend(element.free_vars());
        free.retain(|var| var.ty != Type::Proof);
        let work = self.weigh([element].into_iter().chain(combine), &free);
        if let (Some(extent), Some(work)) = (self.known(extent), work.known())
            && extent as f64 * work < 2.0 * CHUNK_WORK
        {
            return self.refuse_threads(element, LITTLE_WORK);
        }
        self.remark(element).threads = Some(Ok(()));

        let (accumulators, captured): (Vec<Var>, _) =
            free.into_iter().partition(|var| var.ty.is_accumulator());
        let own_axes = own_axes(element);
        let targets = Vec::new();
        let mut team =
            Team { extent, work, captured, accumulators, targets, own_elements: None, exact: true };
        for var in team.accumulators.clone() {
            let own_index = own_axes.get(&var).is_some_and(|axes| *axes != 0);
            let target = Target { op: addition(var.ty.prim()), own_index };
            team.add_target(self.place(var.into()), target);
        }
        Some(team)
    }

    pub fn refuse_threads(&mut self, element: &Body, reason: Reason) -> Option<Team> {
        self.remark(element).threads.get_or_insert(Err(reason));
        None
    }

    /// How many chunks the loop will have: one at least, even if it's empty.
    pub fn count_chunks(&mut self, team: &Team) -> Value {
        let (region, frame) = (self.region(team), self.spill(&team.target_vals()));
        let work = self.work_value(team.work);
        let work = self.bitcast(I64, work);
        let own = team.own_elements.unwrap_or_else(|| self.word(0));
        self.call(region::divide as _, &[self.context, region, frame, team.extent, work, own])
    }

    /// Runs, for each chunk, a kernel that sees the team's variables and `extras`.
    pub fn in_chunks(
        &mut self,
        team: &Team,
        chunks: Value,
        extras: &[Val],
        emit: impl FnOnce(&mut Emitter<'_, '_>, Chunk),
    ) {
        let mut seen: Vec<Val> = team.captured.iter().map(|&var| self.val(var.into())).collect();
        seen.extend_from_slice(extras);
        let targets = team.target_vals();
        let frame = self.scratch(targets.iter().chain(&seen).map(Val::frame_words).sum());
        self.write_frame(frame, &targets);
        let parcel = self.pack(seen, frame, &mut targets.iter().map(Val::frame_words).sum());

        let (kernel, site) = (self.unit.declare(5), self.site.clone());
        self.unit.define(kernel, |e, params| {
            let &[frame, targets, number, start, end] = params else { unreachable!("as declared") };
            (e.in_region, e.site) = (true, site);
            let mut seen = e.unpack(&parcel, frame);
            let extras = seen.split_off(team.captured.len());
            e.bind(&team.captured, seen);
            let types =
                team.targets.iter().map(|(place, _)| Type::new(place.prim, place.axes.len()));
            let mut targets = e.read_frame(targets, types);
            let bins = targets.split_off(team.accumulators.len());
            e.bind(&team.accumulators, targets);
            let bins = bins.into_iter().map(|bins| e.known_dense(bins.into_place())).collect();
            emit(e, Chunk { range: (start, end), bins, extras, number });
        });

        let kernel = self.callee(kernel);
        let kernel = self.ins().func_addr(I64, kernel);
        let region = self.region(team);
        let args = [self.context, region, kernel, frame, team.extent, chunks];
        // The kernel has traced its own failure.
        let status = self.call(region::run as _, &args);
        self.pass_on(status);
    }

    fn region(&mut self, team: &Team) -> Value {
        let targets = team.targets.iter().map(|(_, target)| *target).collect();
        let region = Arc::new(Region { targets, exact: team.exact });
        let address = Arc::as_ptr(&region).expose_provenance();
        self.unit.tables.regions.push(region);
        self.word(address as i64)
    }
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
