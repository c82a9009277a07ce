//! Runs a loop a block of iterations at a time, in stages that meet in buffers on the stack. The last
//! stage is the loop itself.
//!
//! One stage writes the arguments of elementary functions, and a kernel with wide vectors replaces
//! them by the results. And additions at neighbouring indices, as in a stencil's gradient, get a stage
//! each: a processor stalls when it loads a vector that overlaps one that it has just stored.

use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{InstBuilder, StackSlotData, StackSlotKind, Value};
use indexmap::IndexSet;
use itertools::izip;
use kernels::{Function, LANES};
use rustc_hash::{FxHashMap, FxHashSet};

use super::elementary::elementary;
use super::emitter::Emitter;
use super::lanes::{Facts, Sink, is_arithmetic, survey};
use super::parallel::Range;
use super::place::{Place, Val};
use super::unit::Unit;
use crate::ir::{Atom, BinaryOp, Body, Op, Stmt, Type, Var};

const BLOCK: i64 = 256;
/// For a loop of constant length below this, calls cost less than a block.
const SHORTEST: i64 = 4;
/// With more, the buffers would leave the fastest cache.
const MOST_BUFFERS: usize = 24;
/// How many operations from the index a value may be, to be computed again rather than kept.
const CHEAP_STEPS: usize = 4;

/// Each result of the body goes to a buffer, and has the function applied to it there, if any.
struct Stage {
    body: Body,
    buffers: Vec<(Var, Option<Function>)>,
}

impl Emitter<'_, '_> {
    /// `finish` emits the loop itself, for a range and an element: these, if there are no stages.
    pub fn in_stages(
        &mut self,
        (start, end): Range,
        element: &Body,
        state: Vec<Val>,
        finish: impl FnOnce(&mut Self, Range, &Body, Vec<Val>) -> Vec<Val>,
    ) -> Vec<Val> {
        let length = self.known_length((start, end));
        let is_long = length.is_none_or(|length| length >= SHORTEST);
        let stages = is_long.then(|| plan(element, self.unit)).flatten();
        let Some(mut stages) = stages.filter(|_| !self.is_slight(length, element)) else {
            return finish(self, (start, end), element, state);
        };
        let last = stages.pop().expect("the loop itself is a stage").body;
        let functions = stages.iter().flat_map(|stage| &stage.buffers).filter_map(|it| it.1);
        self.remark(element).blocks = functions.collect();
        let block = |e: &mut Self, range, state| {
            stages
                .iter()
                .for_each(|stage| e.stage(stage, range, length.unwrap_or(BLOCK).min(BLOCK)));
            finish(e, range, &last, state)
        };
        if length.is_some_and(|length| length <= BLOCK) {
            return block(self, (start, end), state);
        }
        let (none, size, length) = (self.word(0), self.word(BLOCK), self.ins().isub(end, start));
        let padded = self.ins().iadd_imm_s(length, BLOCK - 1);
        let count = self.ins().udiv(padded, size);
        self.repeat((none, count), state, |e, number, state| {
            let offset = e.mul(number, size);
            let first = e.add(start, offset);
            let next = e.add(first, size);
            let next = e.ins().umin(next, end);
            block(e, (first, next), state)
        })
    }

    fn stage(&mut self, stage: &Stage, range: Range, room: i64) {
        let buffers = stage.buffers.iter().map(|&(var, _)| self.buffer(var, range.0, room));
        let (addresses, places): (Vec<Value>, Vec<Place>) = buffers.unzip();
        self.fill_from(range, &stage.body, &places);
        let count = self.ins().isub(range.1, range.0);
        for (&(var, function), address) in stage.buffers.iter().zip(addresses) {
            if let Some(function) = function {
                let kernel = kernels::block_kernel(function, var.ty.prim().bytes());
                self.call(kernel as _, &[address, count]);
            }
        }
    }

    /// Binds a variable to room on the stack, whose first element has the index `first`.
    fn buffer(&mut self, var: Var, first: Value, room: i64) -> (Value, Place) {
        let prim = var.ty.prim();
        let bytes = (room as usize).next_multiple_of(LANES) * prim.bytes();
        let slot = StackSlotData::new(StackSlotKind::ExplicitSlot, bytes as u32 + 48, 4);
        let slot = self.builder.create_sized_stack_slot(slot);
        // The stack is aligned to 16 bytes, and a wide vector shouldn't straddle two cache lines.
        let address = self.ins().stack_addr(I64, slot, 48);
        let address = self.ins().band_imm_s(address, -64);
        let (back, extent) = (self.word(-(prim.bytes() as i64)), self.word(room));
        let offset = self.mul(first, back);
        let (owner, data) = (self.no_owner(), self.add(address, offset));
        let place = Place { prim, owner, data, axes: self.dense_axes(prim, &[extent]) };
        self.bind(&[var], [place.clone().into()]);
        (address, place)
    }
}

/// The stages, of which the last has the element's results. There are none unless every check can be
/// in the first, so that failures keep their order.
fn plan(element: &Body, unit: &mut Unit<'_>) -> Option<Vec<Stage>> {
    let may_gain = |op: &Op| elementary(op).is_some() || matches!(op, Op::Accumulate { .. });
    let is_wanted = element.stmts.iter().any(|stmt| may_gain(&stmt.op));
    (is_wanted && makes_only_scalars(element)).then_some(())?;
    let facts = Facts::of(element);
    let is_call =
        |stmt: &Stmt| elementary(&stmt.op).is_some() && facts.varies(stmt.results[0].into());
    let (homes, last) = homes(element, is_call, turns(element, &facts))?;
    let mut plan = Plan::new(element, &facts, last);
    for (stmt, home) in element.stmts.iter().zip(homes) {
        stmt.for_each_use(&mut |var| plan.obtain(var, home, unit));
        match stmt.op {
            Op::Unary(_, argument) if is_call(stmt) => {
                plan.keep(stmt.results[0], argument, home, elementary(&stmt.op), unit);
            }
            _ => plan.push(stmt.clone(), home),
        }
        plan.makers.extend(stmt.results.iter().map(|&result| (result, (stmt, home))));
    }
    element
        .results
        .iter()
        .filter_map(|it| it.as_var())
        .for_each(|var| plan.obtain(var, last, unit));
    plan.stages[last].body.results.clone_from(&element.results);
    (plan.buffers.len() <= MOST_BUFFERS).then_some(plan.stages)
}

/// Then a copy of the body holds no references, of which only the original's uses are known.
fn makes_only_scalars(body: &Body) -> bool {
    use Op::*;
    body.results.iter().all(|result| result.ty().rank() == 0)
        && body.stmts.iter().all(|Stmt { op, results, .. }| {
            let is_plain = matches!(
                op,
                Copy(_) | Extent { .. } | Index { .. } | Assert { .. } | Accumulate { .. }
            );
            (is_plain || is_arithmetic(op) || op.bodies().next().is_some())
                && results.iter().all(|result| result.ty.rank() == 0)
                && op.bodies().all(makes_only_scalars)
        })
}

/// For each statement, how many stages ahead of the last it should be, so that the additions to one
/// accumulator in each stage are all in one column.
fn turns(element: &Body, facts: &Facts) -> Vec<usize> {
    let mut columns: FxHashMap<Atom, IndexSet<Atom>> = FxHashMap::default();
    let turns = element.stmts.iter().rev().map(|stmt| {
        let Op::Accumulate { accumulator, indices, .. } = &stmt.op else { return None };
        let column = indices.last().filter(|&&it| facts.varies(it) && !facts.is_loaded(it))?;
        Some(columns.entry(*accumulator).or_default().insert_full(*column).0)
    });
    let mut turns: Vec<usize> = turns.map(Option::unwrap_or_default).collect();
    turns.reverse();
    if turns.iter().any(|&turn| turn > 0) && survey(element, Sink::Store(&[]), None).is_err() {
        turns.fill(0);
    }
    turns
}

/// The stage of each statement, and the last stage. A function's argument is made as soon as it can
/// be, and anything else only when it's needed.
fn homes(
    element: &Body,
    is_call: impl Fn(&Stmt) -> bool,
    turns: Vec<usize>,
) -> Option<(Vec<usize>, usize)> {
    let (mut ready, mut homes) = (FxHashMap::default(), Vec::new());
    for stmt in &element.stmts {
        let mut earliest = 0;
        stmt.for_each_use(&mut |var| earliest = earliest.max(*ready.get(&var).unwrap_or(&0)));
        ready.extend(stmt.results.iter().map(|&var| (var, earliest + usize::from(is_call(stmt)))));
        homes.push(earliest);
    }
    let last = ready.into_values().max()? + turns.iter().max()?;
    (1..=MOST_BUFFERS).contains(&last).then_some(())?;
    let mut needed: FxHashMap<Var, usize> = FxHashMap::default();
    for (stmt, home, turn) in izip!(&element.stmts, &mut homes, turns).rev() {
        let mut can_fail = false;
        stmt.for_each_stmt(&mut |inner| can_fail |= matches!(inner.op, Op::Assert { .. }));
        if can_fail {
            (*home == 0).then_some(())?;
        } else if !is_call(stmt) {
            let first_use = stmt.results.iter().filter_map(|var| needed.get(var)).min();
            *home = first_use.copied().unwrap_or(last - turn);
        }
        stmt.for_each_use(&mut |var| {
            let stage = needed.entry(var).or_insert(last);
            *stage = (*stage).min(*home);
        });
    }
    Some((homes, last))
}

struct Plan<'a> {
    facts: &'a Facts,
    stages: Vec<Stage>,
    /// For each variable so far, its statement and that one's stage.
    makers: FxHashMap<Var, (&'a Stmt, usize)>,
    /// The variables that each stage has.
    present: FxHashSet<(Var, usize)>,
    buffers: FxHashMap<Var, Var>,
}

impl<'a> Plan<'a> {
    fn new(element: &Body, facts: &'a Facts, last: usize) -> Self {
        let body = || Body { params: element.params.clone(), ..Body::default() };
        let stages = (0..=last).map(|_| Stage { body: body(), buffers: Vec::new() }).collect();
        let (makers, present, buffers) = Default::default();
        Plan { facts, stages, makers, present, buffers }
    }

    fn push(&mut self, stmt: Stmt, stage: usize) {
        self.present.extend(stmt.results.iter().map(|&result| (result, stage)));
        self.stages[stage].body.stmts.push(stmt);
    }

    /// Has a stage write `value` to a new buffer, from which later ones read `var`.
    fn keep(
        &mut self,
        var: Var,
        value: Atom,
        stage: usize,
        function: Option<Function>,
        unit: &mut Unit<'_>,
    ) {
        let buffer = unit.fresh(var.ty.stacked());
        self.stages[stage].body.results.push(value);
        self.stages[stage].buffers.push((buffer, function));
        self.buffers.insert(var, buffer);
    }

    /// Gives a stage a variable from an earlier one.
    fn obtain(&mut self, var: Var, stage: usize, unit: &mut Unit<'_>) {
        let Some(&(maker, home)) = self.makers.get(&var) else { return };
        if var.ty == Type::Proof || self.present.contains(&(var, stage)) {
            return;
        }
        if self.is_cheap(var.into(), CHEAP_STEPS) {
            maker.for_each_use(&mut |var| self.obtain(var, stage, unit));
            return self.push(maker.clone(), stage);
        }
        if !self.buffers.contains_key(&var) {
            self.keep(var, var.into(), home, None, unit);
        }
        let indices = vec![self.stages[stage].body.params[0].into()];
        let op = Op::Index { array: self.buffers[&var].into(), indices };
        self.push(
            Stmt { results: vec![var], op, after: Vec::new(), site: maker.site.clone() },
            stage,
        );
    }

    /// Whether it's a step from the index, which lanes need to see as such, or a read at one.
    fn is_cheap(&self, atom: Atom, steps: usize) -> bool {
        use BinaryOp::*;
        let Some((maker, _)) = atom.as_var().and_then(|var| self.makers.get(&var)) else {
            return true;
        };
        let is_step = |&atom: &Atom| {
            steps > 0 && !self.facts.is_loaded(atom) && self.is_cheap(atom, steps - 1)
        };
        match &maker.op {
            Op::Index { indices, .. } => indices.iter().all(is_step),
            Op::Binary(Add | Sub | Mul | Min | Max | Lt | Le | Eq, a, b) => {
                a.ty() == Type::I64 && is_step(a) && is_step(b)
            }
            Op::Select(holds, a, b) => {
                a.ty() == Type::I64 && [holds, a, b].into_iter().all(is_step)
            }
            _ => false,
        }
    }
}
