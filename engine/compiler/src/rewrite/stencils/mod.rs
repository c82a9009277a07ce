//! Turns a nest that adds at its neighbours' places, as the adjoint of a stencil does, into one that
//! reads from its neighbours. Additions that overlap wait for each other, and can't share an array
//! among threads.
//!
//! The *core* is the box of places to which every term comes from the nest's [interior]. Each of them
//! is computed as one sum. A loop around the border then adds what is left, and makes every check.

mod interior;
mod terms;

use std::mem;

use interior::{Interior, additions};
use itertools::{Itertools, izip};
use rustc_hash::FxHashMap;
use terms::Terms;

use super::accumulators::{Zeros, find_zeros, mentioned};
use super::nature::{self, for_each};
use crate::ir::BinaryOp::{And, Lt, Max, Min};
use crate::ir::{Atom, Body, Builder, LoopForm, Op, Stmt, Substitution, Type, Var};

/// A row that is known to be shorter is mostly border.
const SHORTEST_ROW: i64 = 64;
/// The work grows as the terms times the statements.
const LARGEST_NEST: usize = 1000;

pub fn gather(builder: &mut Builder, function: &mut Body) -> bool {
    if !nature::contains(function, |op| matches!(op, Op::Open(_))) {
        return false;
    }
    let mut zeros = FxHashMap::default();
    find_zeros(function, &mut zeros);
    gather_in(builder, function, &zeros, false)
}

fn gather_in(
    builder: &mut Builder,
    body: &mut Body,
    zeros: &FxHashMap<Var, Zeros>,
    is_in_map: bool,
) -> bool {
    let mut changed = false;
    // For each accumulator of this body, its start, if that is zeros and nothing has been added yet.
    let mut opened: FxHashMap<Var, Option<&Zeros>> = FxHashMap::default();
    for mut stmt in mem::take(&mut body.stmts) {
        let is_map = is_in_map || nature::elementwise(&stmt.op).is_some();
        stmt.op.bodies_mut().for_each(|it| changed |= gather_in(builder, it, zeros, is_map));
        for accumulator in if opened.is_empty() { Vec::new() } else { mentioned(&stmt) } {
            let Some(blank) = opened.get_mut(&accumulator).map(Option::take) else { continue };
            // An element's own vector is likely to be short, and its map to have the lanes.
            if is_in_map && accumulator.ty.rank() == 1 || !may_be_stencil(&stmt, accumulator) {
                continue;
            }
            builder.site = stmt.site.clone();
            builder.begin();
            let is_done = turn_around(builder, &stmt, accumulator, blank).is_some();
            let mut stmts = builder.end(Vec::new(), Vec::new()).stmts;
            if is_done {
                stmts.iter_mut().for_each(|it| it.after.extend(&stmt.after));
                body.stmts.retain(|it| blank.is_none() || it.results != [accumulator]);
                body.stmts.append(&mut stmts);
                drop_additions(&mut stmt, |target| target == accumulator.into());
                changed = true;
            }
        }
        if let Op::Open(Atom::Var(start)) = stmt.op {
            opened.insert(stmt.results[0], zeros.get(&start));
        }
        body.stmts.push(stmt);
    }
    changed
}

fn may_be_stencil(nest: &Stmt, accumulator: Var) -> bool {
    let Some((_, element)) = nature::elementwise(&nest.op) else { return false };
    let has_effect = |op: &Op| matches!(op, Op::Open(_) | Op::Call { .. } | Op::Probe { .. });
    // With checks in two loops, the lowest index might not fail first.
    let has_other_work = !nest.results.is_empty() || mentioned(nest).len() > 1;
    accumulator.ty.prim().is_float()
        && additions(&element.stmts, accumulator) > 1
        && nature::size(element) <= LARGEST_NEST
        && !nest.op.bodies().any(|body| nature::contains(body, has_effect))
        && !(has_other_work && nature::can_fail(&nest.op))
}

fn drop_additions(stmt: &mut Stmt, is_dropped: impl Fn(Atom) -> bool) {
    for body in stmt.op.bodies_mut() {
        nature::inside_out(body, &mut |body| {
            body.stmts.retain(
                |it| !matches!(it.op, Op::Accumulate { accumulator, .. } if is_dropped(accumulator)),
            );
            true
        });
    }
}

/// Consecutive indices along one axis.
#[derive(Clone, Copy)]
struct Span {
    start: Atom,
    count: Atom,
}

impl Span {
    /// Those whose neighbours, `before` them and `after`, are in the span too.
    fn narrowed(self, builder: &mut Builder, before: Atom, after: Atom) -> Span {
        let lost = builder.add(before, after);
        let count = builder.sub(self.count, lost);
        Span {
            start: builder.add(self.start, before),
            count: builder.binary(Max, count, Atom::i64(0)),
        }
    }
}

fn is_inside(builder: &mut Builder, spans: &[Span], at: &[Atom]) -> Atom {
    let tests = izip!(spans, at).map(|(span, &index)| {
        let offset = builder.sub(index, span.start);
        builder.in_bounds(offset, span.count)
    });
    let tests = tests.collect_vec();
    builder.all(tests)
}

/// The boxes into which a nest is cut.
struct Stencil {
    accumulator: Var,
    indices: Vec<Atom>,
    interior: Vec<Span>,
    core: Vec<Span>,
    /// The iterations that add to the core alone.
    depths: Vec<Span>,
}

/// Emits all of the nest's additions to the accumulator, and opens that afresh if it's `blank`.
fn turn_around(
    builder: &mut Builder,
    nest: &Stmt,
    accumulator: Var,
    blank: Option<&Zeros>,
) -> Option<()> {
    let interior = Interior::of(builder, nest, accumulator)?;
    let overlaps = !interior.terms.iter().map(|term| term.offsets.last()).all_equal();
    let is_short =
        interior.axes.last()?.extent.as_const().is_some_and(|it| it.to_i64() < SHORTEST_ROW);
    (overlaps && !is_short).then_some(())?;

    let stencil = Stencil::new(builder, &interior, accumulator);
    let counts = stencil.interior.iter().map(|span| span.count).collect_vec();
    let terms = Terms::new(builder, &interior, &counts)?;
    match blank {
        Some(zeros) => stencil.open_with_core(builder, &terms, zeros),
        None => stencil.add_core(builder, &terms, &[]),
    }
    let mut nest = nest.clone();
    drop_additions(&mut nest, |target| target != accumulator.into());
    builder.begin();
    stencil.add_border(builder, &nest, 0);
    let border = builder.end(Vec::new(), Vec::new());
    builder.inline_with(&border, &mut Substitution::default());
    Some(())
}

impl Stencil {
    fn new(builder: &mut Builder, found: &Interior, accumulator: Var) -> Stencil {
        let zero = Atom::i64(0);
        let exists = builder.all(found.conditions.iter().copied().unique());
        let (mut interior, mut core, mut depths) = (Vec::new(), Vec::new(), Vec::new());
        for (number, axis) in found.axes.iter().enumerate() {
            let [least, most] = [Min, Max].map(|op| {
                let offsets = found.terms.iter().map(|term| term.offsets[number]).unique();
                let extreme = offsets.reduce(|a, b| builder.binary(op, a, b));
                builder.select(exists, extreme.expect("a stencil has terms"), zero)
            });
            let count = builder.sub(axis.high, axis.low);
            let own = Span { start: axis.low, count: builder.select(exists, count, zero) };
            let (behind, spread) = (builder.sub(zero, least), builder.sub(most, least));
            core.push(own.narrowed(builder, most, behind));
            depths.push(own.narrowed(builder, spread, spread));
            interior.push(own);
        }
        let indices = found.axes.iter().map(|axis| axis.index.into()).collect();
        Stencil { accumulator, indices, interior, core, depths }
    }

    fn open_with_core(&self, builder: &mut Builder, terms: &Terms<'_>, zeros: &Zeros) {
        let shape = zeros.shape.iter().map(|&it| builder.guarded(it, &zeros.after)).collect_vec();
        let start = builder.tabulate(&shape, &mut |builder, at| {
            let condition = is_inside(builder, &self.core, at);
            let then = builder.body([], |builder, _| vec![terms.sum(builder, at)]);
            let results = vec![Atom::number(self.accumulator.ty.prim(), 0.0)];
            builder.value(Op::Branch {
                condition,
                then,
                otherwise: Body { results, ..Body::default() },
            })
        });
        let (results, site) = (vec![self.accumulator], builder.site.clone());
        builder.push(Stmt { results, op: Op::Open(start), after: Vec::new(), site });
    }

    /// `at` has the indices of the loops so far.
    fn add_core(&self, builder: &mut Builder, terms: &Terms<'_>, at: &[Atom]) {
        let op = match self.core.get(at.len()) {
            Some(span) => {
                let element = builder.body([Type::I64], |builder, done| {
                    let index = builder.add(done[0], span.start);
                    self.add_core(builder, terms, &[at, &[index]].concat());
                    Vec::new()
                });
                for_each(span.count, element)
            }
            None => Op::Accumulate {
                accumulator: self.accumulator.into(),
                indices: at.to_vec(),
                value: terms.sum(builder, at),
            },
        };
        builder.emit(op);
    }

    /// A sequential copy of one of the nest's loops, under its old names. The innermost skips the depths.
    fn add_border(&self, builder: &mut Builder, nest: &Stmt, depth: usize) {
        let (extent, element) = nature::elementwise(&nest.op).expect("the nest is made of maps");
        let Span { start, count } = self.depths[depth];
        let is_deep = match depth + 1 == self.indices.len() {
            true => is_inside(builder, &self.depths, &self.indices[..depth]),
            false => Atom::bool(false),
        };
        let gap = builder.select(is_deep, count, Atom::i64(0));
        let form = LoopForm::For(builder.sub(extent, gap));
        let body = builder.body([Type::I64], |builder, done| {
            let is_early = builder.binary(Lt, done[0], start);
            let late = builder.add(done[0], gap);
            let index = builder.select(is_early, done[0], late);
            builder.push(nature::copy(nest, element.params[0], index));
            self.add_what_the_core_lacks(builder, &element.stmts, depth + 1);
            Vec::new()
        });
        builder.emit_after(Op::Loop { start: Vec::new(), form, body }, &nest.after);
    }

    fn add_what_the_core_lacks(&self, builder: &mut Builder, stmts: &[Stmt], depth: usize) {
        for mut stmt in stmts.iter().cloned() {
            let index = nature::counted(&stmt.op).map(|(_, index)| Atom::Var(index));
            match &mut stmt.op {
                _ if index.is_some() && index == self.indices.get(depth).copied() => {
                    self.add_border(builder, &stmt, depth);
                    drop_additions(&mut stmt, |_| true);
                }
                Op::Branch { then, otherwise, .. } => {
                    for arm in [then, otherwise] {
                        builder.begin();
                        self.add_what_the_core_lacks(builder, &arm.stmts, depth);
                        arm.stmts = builder.end(Vec::new(), Vec::new()).stmts;
                    }
                }
                Op::Accumulate { indices, value, .. }
                    if depth == self.indices.len() && value.ty().rank() == 0 =>
                {
                    let from = is_inside(builder, &self.interior, &self.indices);
                    let to = is_inside(builder, &self.core, indices);
                    let is_there = builder.binary(And, from, to);
                    *value = builder.select(is_there, Atom::number(value.ty().prim(), 0.0), *value);
                }
                _ => {}
            }
            builder.push(stmt);
        }
    }
}
