//! Decides whether a loop's body can run in lanes, whether that would pay, and in how many.

use super::Sink;
use super::cost::{Estimate, estimate};
use super::facts::Facts;
use super::forms::Packing;
use crate::codegen::elementary::elementary;
use crate::codegen::operator::reordered;
use crate::codegen::remarks::{LITTLE_WORK, Reason};
use crate::codegen::scalar::calls_library;
use crate::ir::{BinaryOp, Body, LoopForm, Op, Prim, Stmt};

/// Past this many operations, more code costs more to compile than it's likely to save.
const LARGEST_BODY: usize = 600;
/// A body up to this size has four registers for each value, and a larger one two.
const SMALL_BODY: usize = 12;
/// A loop of constant length is one group if that takes at most so many vector operations.
const LARGEST_GROUP: usize = 96;
const DEEPEST_BODY: usize = 8;
/// A reduction of constant length up to this is too short for lanes of its own.
const SHORT_REDUCTION: i64 = 7;
/// Lanes must be expected to take no more than this part of the time.
const WORTHWHILE: f32 = 0.8;

pub struct Plan {
    /// How many lanes: enough for every packed type to fill its registers.
    pub count: usize,
    pub packing: Packing,
    pub facts: Facts,
}

pub fn survey(element: &Body, sink: Sink<'_>, length: Option<i64>) -> Result<Plan, Reason> {
    possible(element, 0)?;
    if element.results.iter().any(|result| result.ty().prim() == Prim::F16) {
        return Err(USES_LIBRARY);
    }
    let facts = Facts::of(element);
    element.stmts.iter().try_for_each(|stmt| lanes_agree(stmt, &facts))?;
    let mut from_first_addition = element.stmts.iter().skip_while(|stmt| !adds_inside(stmt));
    if !from_first_addition.all(|stmt| assumes_nothing(stmt, &facts)) {
        return Err("it adds to an accumulator inside a branch or a loop");
    }
    let choices = Packing::ALL.map(|packing| (packing, estimate(element, sink, &facts, packing)));
    let fits = |(_, estimate): &(Packing, Estimate)| {
        length.is_none_or(|length| length >= estimate.least_count as i64)
    };
    let cheapest = choices.into_iter().filter(fits).min_by(|a, b| a.1.cost.total_cmp(&b.1.cost));
    let (packing, estimate) = cheapest.ok_or(LITTLE_WORK)?;
    if estimate.size > LARGEST_BODY {
        return Err("its body is too long");
    }
    if !estimate.has_packed || estimate.cost > WORTHWHILE * estimate.scalar_cost {
        return Err("too little of its work suits vectors");
    }
    Ok(Plan { count: count(&estimate, sink, length)?, packing, facts })
}

fn count(estimate: &Estimate, sink: Sink<'_>, length: Option<i64>) -> Result<usize, Reason> {
    let few_sums = !matches!(sink, Sink::Fold(ops) if ops.len() > 2);
    let (least, per_register) = (estimate.least_count, 16 / estimate.widest);
    let wanted = match estimate.size <= SMALL_BODY && few_sums {
        // Each round waits for the last, so there must be other work to do meanwhile.
        _ if estimate.has_while => 8,
        _ if estimate.has_apart => 4,
        true => (4 * per_register).min(32),
        false => 2 * per_register,
    };
    let wanted = wanted.max(least);
    let Some(length) = length.map(|length| length as usize) else { return Ok(wanted) };
    let is_one_group = length <= wanted
        || (length <= 16
            && !estimate.has_apart
            && length / per_register * estimate.size <= LARGEST_GROUP);
    if is_one_group && length.is_multiple_of(least) {
        return Ok(length);
    }
    let fits = |&lanes: &usize| (least..=wanted).contains(&lanes) && length >= 2 * lanes;
    [wanted, 16, 8, 4].into_iter().find(fits).ok_or(LITTLE_WORK)
}

pub fn is_arithmetic(op: &Op) -> bool {
    use Op::*;
    matches!(op, Unary(..) | Binary(..) | Fma(..) | Convert(..) | Bitcast(..) | Select(..))
}

/// Whether it does no harm to run a body in lanes that wouldn't have run it.
pub fn is_total(body: &Body) -> bool {
    body.stmts.iter().all(|stmt| match &stmt.op {
        Op::Copy(_) | Op::Opaque(_) | Op::Extent { .. } => true,
        Op::Branch { .. } => stmt.op.bodies().all(is_total),
        op => is_arithmetic(op),
    })
}

fn possible(body: &Body, depth: usize) -> Result<(), Reason> {
    if depth > DEEPEST_BODY {
        return Err("its body is nested too deeply");
    }
    for stmt in &body.stmts {
        possible_here(stmt)?;
        stmt.op.bodies().try_for_each(|body| possible(body, depth + 1))?;
        if stmt.results.iter().any(|result| result.ty.rank() > 0) {
            return Err(HAS_ARRAYS);
        }
    }
    match body.results.iter().map(|result| result.ty()).find(|ty| ty.rank() > 0) {
        Some(_) => Err(HAS_ARRAYS),
        None => Ok(()),
    }
}

const HAS_ARRAYS: Reason = "its body makes or changes an array";
const HAS_LOOP: Reason = "it isn't the innermost loop";

fn possible_here(stmt: &Stmt) -> Result<(), Reason> {
    let unless = |holds: bool, reason| if holds { Ok(()) } else { Err(reason) };
    match &stmt.op {
        Op::Copy(_) | Op::Opaque(_) | Op::Extent { .. } | Op::Assert { .. } | Op::Index { .. } => {
            Ok(())
        }
        Op::Branch { .. } | Op::Loop { form: LoopForm::For(_), .. } => Ok(()),
        Op::Loop { .. } => {
            unless(stmt.op.bodies().all(is_total), "a `while` in it does more than arithmetic")
        }
        Op::Reduce { extent, order, combine, .. } => {
            let is_short = extent.as_const().is_some_and(|it| it.to_i64() <= SHORT_REDUCTION);
            unless(is_short || reordered(*order, combine).is_none(), HAS_LOOP)
        }
        Op::Build { .. } | Op::Scan { .. } | Op::Scatter { .. } => Err(HAS_LOOP),
        Op::Accumulate { value, .. } => {
            unless(value.ty().rank() == 0, HAS_ARRAYS)?;
            unless(value.ty().prim() != Prim::F16, USES_LIBRARY)
        }
        Op::Call { .. } => Err("it calls a function that wasn't inlined"),
        Op::Probe { .. } => Err("it's being traced"),
        op if is_arithmetic(op) => {
            unless(!calls_library(op) || elementary(op).is_some(), USES_LIBRARY)
        }
        _ => Err(HAS_ARRAYS),
    }
}

const USES_LIBRARY: Reason = "it computes with `f16`, or with a function that has no vector form";

/// Whether the lanes can be expected to go the same way wherever they must.
fn lanes_agree(stmt: &Stmt, facts: &Facts) -> Result<(), Reason> {
    match &stmt.op {
        Op::Branch { condition, .. }
            if facts.is_loaded(*condition) && !stmt.op.bodies().all(is_total) =>
        {
            Err("it branches on its data, to more than arithmetic")
        }
        Op::Loop { form: LoopForm::For(count), .. } | Op::Reduce { extent: count, .. }
            if facts.varies(*count) =>
        {
            Err("an inner loop's length differs from one iteration to the next")
        }
        op => op.bodies().flat_map(|body| &body.stmts).try_for_each(|it| lanes_agree(it, facts)),
    }
}

fn adds_inside(stmt: &Stmt) -> bool {
    let mut inner = stmt.op.bodies().flat_map(|body| &body.stmts);
    inner.any(|stmt| matches!(stmt.op, Op::Accumulate { .. }) || adds_inside(stmt))
}

/// Whether a group is sure not to retreat from it. An addition in an inner body can't be put off, so
/// all from there on must be so.
fn assumes_nothing(stmt: &Stmt, facts: &Facts) -> bool {
    use BinaryOp::*;
    let holds_here = match stmt.op {
        Op::Assert { .. } => false,
        Op::Branch { condition, .. } if facts.varies(condition) => stmt.op.bodies().all(is_total),
        Op::Binary(Eq | Ne | Lt | Le | Min | Max, a, b) if a.ty().prim() == Prim::I64 => {
            !facts.varies(a) && !facts.varies(b)
        }
        ref op => elementary(op).is_none(),
    };
    let mut inner = stmt.op.bodies().flat_map(|body| &body.stmts);
    holds_here && inner.all(|stmt| assumes_nothing(stmt, facts))
}
