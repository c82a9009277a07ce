//! Decides whether a loop's body can run in lanes, whether that would pay, and in how many.

use super::Sink;
use super::facts::Facts;
use super::forms::packs;
use crate::codegen::fold::reordered;
use crate::codegen::scalar::calls_library;
use crate::codegen::statement::operands;
use crate::ir::{Atom, BinaryOp, Body, LoopForm, Op, Prim, Stmt, UnaryOp};

/// Past this many instructions a lane, more code costs more to compile than it's likely to save.
const LARGEST_BODY: i32 = 600;
/// A body up to this size has four registers for each value, and a larger one two.
const SMALL_BODY: i32 = 12;
const DEEPEST_BODY: usize = 8;
/// A reduction of constant length up to this is too short for lanes of its own.
const SHORT_REDUCTION: i64 = 7;
/// How much more an operation counts for being in an inner loop.
const ROUNDS: i32 = 4;

struct Survey {
    facts: Facts,
    size: i32,
    /// Operations that vectors do at once, less those that make them take a vector apart.
    gain: i32,
    has_wide: bool,
    has_apart: bool,
    has_while: bool,
}

/// How many lanes to use, if any: a multiple of four, so that every type fills its registers.
pub fn survey(element: &Body, sink: Sink<'_>, length: Option<i64>) -> Option<(usize, Facts)> {
    is_possible(element, 0).then_some(())?;
    let (size, gain, has_wide, has_apart, has_while) = Default::default();
    let mut survey =
        Survey { facts: Facts::of(element), size, gain, has_wide, has_apart, has_while };
    survey.body(element)?;
    for result in &element.results {
        (result.ty().rank() == 0 && result.ty().prim() != Prim::F16).then_some(())?;
        survey.note(result.ty().prim(), 1);
    }
    let few_sums = !matches!(sink, Sink::Fold(ops) if ops.len() > 2);
    let count = match (survey.size <= SMALL_BODY && few_sums, survey.has_wide) {
        (true, false) if !survey.has_apart => 16,
        (true, _) | (_, false) => 8,
        // Each round waits for the last, so there must be other work to do meanwhile.
        _ if survey.has_while => 8,
        (false, true) => 4,
    };
    (survey.gain > 0 && survey.size <= LARGEST_BODY).then_some(())?;
    let count = match length {
        None => count,
        Some(length @ 4..) if length % 4 == 0 && length <= count => length,
        Some(length) => {
            [count, 8, 4].into_iter().find(|&lanes| lanes <= count && length >= 2 * lanes)?
        }
    };
    Some((count as usize, survey.facts))
}

/// Whether vectors can do an operation on scalars. A shift must also be by one count in all lanes.
pub fn is_packed(op: &Op) -> bool {
    use {BinaryOp::*, UnaryOp::*};
    let float = |a: Atom| a.ty().prim().is_float();
    match *op {
        Op::Unary(op, a) => {
            packs(a.ty().prim()) && (float(a) || matches!(op, Neg | Abs | Sign | Not))
        }
        Op::Binary(op, a, _) => {
            packs(a.ty().prim()) && (float(a) || !matches!(op, Div | Mod | Quot | Rem | MulHigh))
        }
        Op::Fma(a, ..) | Op::Select(_, a, _) | Op::Bitcast(_, a) => packs(a.ty().prim()),
        Op::Convert(to, a) => {
            [to, a.ty().prim()].iter().all(|p| matches!(p, Prim::I32 | Prim::U32))
        }
        _ => false,
    }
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

/// Whether it makes no array and no call, and has no loop that would rather have the lanes itself.
fn is_possible(body: &Body, depth: usize) -> bool {
    let is_possible_here = |stmt: &Stmt| match &stmt.op {
        Op::Copy(_) | Op::Opaque(_) | Op::Extent { .. } | Op::Assert { .. } | Op::Index { .. } => {
            true
        }
        Op::Branch { .. } | Op::Loop { form: LoopForm::For(_), .. } => true,
        Op::Loop { .. } => stmt.op.bodies().all(is_total),
        Op::Reduce { extent, order, combine, .. } => {
            extent.as_const().is_some_and(|extent| extent.to_i64() <= SHORT_REDUCTION)
                || reordered(*order, combine).is_none()
        }
        Op::Accumulate { value, .. } => {
            depth == 0 && value.ty().rank() == 0 && value.ty().prim() != Prim::F16
        }
        op => is_arithmetic(op) && !calls_library(op),
    };
    depth <= DEEPEST_BODY
        && body.stmts.iter().all(|stmt| {
            stmt.results.iter().all(|result| result.ty.rank() == 0)
                && stmt
                    .op
                    .bodies()
                    .all(|body| body.results.iter().all(|atom| atom.ty().rank() == 0))
                && stmt.op.bodies().all(|body| is_possible(body, depth + 1))
                && is_possible_here(stmt)
        })
}

impl Survey {
    fn body(&mut self, body: &Body) -> Option<()> {
        body.stmts.iter().try_for_each(|stmt| self.statement(stmt))
    }

    fn statement(&mut self, stmt: &Stmt) -> Option<()> {
        let gain_before = self.gain;
        stmt.op.bodies().try_for_each(|body| self.body(body))?;
        let varies = stmt.results.iter().any(|&result| self.facts.varies(result.into()));
        match &stmt.op {
            Op::Accumulate { accumulator, indices, .. } => self.access(*accumulator, indices),
            Op::Branch { condition, .. } => {
                (!self.facts.is_loaded(*condition) || stmt.op.bodies().all(is_total))
                    .then_some(())?;
            }
            Op::Loop { form: LoopForm::For(count), .. } | Op::Reduce { extent: count, .. } => {
                (!self.facts.varies(*count)).then_some(())?;
                self.gain += ROUNDS * (self.gain - gain_before);
            }
            Op::Loop { .. } => {
                self.has_while = true;
                self.gain += ROUNDS * (self.gain - gain_before);
            }
            Op::Index { array, indices } if varies => self.access(*array, indices),
            op if is_arithmetic(op) && varies => self.arithmetic(op),
            _ => {}
        }
        self.has_wide |= varies && stmt.results.iter().any(|result| result.ty.prim() == Prim::F64);
        Some(())
    }

    fn arithmetic(&mut self, op: &Op) {
        use BinaryOp::*;
        let prim = operands(op).last().expect("arithmetic has operands").ty().prim();
        match op {
            Op::Unary(UnaryOp::Exp | UnaryOp::Log | UnaryOp::Tanh, _) => self.note(prim, 30),
            _ if is_packed(op) => self.note(prim, 1),
            // Checks, and steps from the loop's index, are done once for all lanes.
            Op::Binary(Add | Sub | Min | Max | Eq | Ne | Lt | Le, ..) if prim == Prim::I64 => {}
            Op::Binary(..) | Op::Unary(..) if prim == Prim::Bool => {}
            _ => self.lose(1),
        }
    }

    fn access(&mut self, array: Atom, indices: &[Atom]) {
        let (last, leading) = indices.split_last().expect("a scalar is found by indices");
        match self.facts.is_loaded(*last) || leading.iter().any(|&index| self.facts.varies(index)) {
            true => self.lose(3),
            false => self.note(array.ty().prim(), 1),
        }
    }

    fn note(&mut self, prim: Prim, size: i32) {
        self.size += size;
        self.gain += if packs(prim) { size } else { 0 };
        self.has_wide |= prim == Prim::F64;
        self.has_apart |= !packs(prim);
    }

    fn lose(&mut self, size: i32) {
        self.size += size;
        self.gain -= size;
        self.has_apart = true;
    }
}
