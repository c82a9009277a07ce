//! Decides whether a loop's body can run in lanes, whether that would pay, and in how many.

use rustc_hash::FxHashSet;

use super::Sink;
use super::forms::packs;
use crate::codegen::scalar::calls_library;
use crate::codegen::statement::operands;
use crate::ir::{Atom, BinaryOp, Body, Op, Prim, Stmt, UnaryOp, Var};

/// Past this many instructions a lane, more code costs more to compile than it's likely to save.
const LARGEST_BODY: i32 = 600;
/// A body up to this size has four registers for each value, and a larger one two.
const SMALL_BODY: i32 = 12;
const DEEPEST_BRANCH: usize = 8;

#[derive(Default)]
struct Survey {
    size: i32,
    /// Operations that vectors do at once, less those that make them take a vector apart.
    gain: i32,
    has_wide: bool,
    has_apart: bool,
    /// What depends on memory, and so may differ from one lane to the next in any way.
    loaded: FxHashSet<Var>,
}

/// A multiple of four, so that every type fills its registers.
pub fn lane_count(element: &Body, sink: Sink<'_>, length: Option<i64>) -> Option<usize> {
    let mut survey = Survey::default();
    survey.body(element, 0)?;
    for result in &element.results {
        (result.ty().rank() == 0 && result.ty().prim() != Prim::F16).then_some(())?;
        survey.note(result.ty().prim(), 1);
    }
    let few_sums = !matches!(sink, Sink::Fold(ops) if ops.len() > 2);
    let count = match (survey.size <= SMALL_BODY && few_sums, survey.has_wide) {
        (true, false) if !survey.has_apart => 16,
        (true, _) | (_, false) => 8,
        (false, true) => 4,
    };
    let fitting = [count, count / 2, count / 4].into_iter().filter(|&count| count >= 4);
    let count =
        fitting.into_iter().find(|&count| length.is_none_or(|length| length >= 2 * count))?;
    (survey.gain > 0 && survey.size <= LARGEST_BODY).then_some(count as usize)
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

impl Survey {
    fn body(&mut self, body: &Body, depth: usize) -> Option<()> {
        (depth <= DEEPEST_BRANCH).then_some(())?;
        body.stmts.iter().try_for_each(|stmt| self.statement(stmt, depth))
    }

    fn statement(&mut self, stmt: &Stmt, depth: usize) -> Option<()> {
        stmt.results.iter().all(|result| result.ty.rank() == 0).then_some(())?;
        let reads_loaded = self.is_loaded(&operands(&stmt.op));
        match &stmt.op {
            Op::Copy(_) | Op::Opaque(_) | Op::Extent { .. } | Op::Assert { .. } => {}
            Op::Index { array, indices } => self.access(*array, indices),
            Op::Accumulate { accumulator, indices, value } => {
                (depth == 0 && value.ty().rank() == 0 && value.ty().prim() != Prim::F16)
                    .then_some(())?;
                self.access(*accumulator, indices);
            }
            Op::Branch { .. } => {
                stmt.op.bodies().try_for_each(|body| self.body(body, depth + 1))?;
                (!reads_loaded || stmt.op.bodies().all(is_total)).then_some(())?;
            }
            op if is_arithmetic(op) && !calls_library(op) => self.arithmetic(op),
            _ => return None,
        }
        let gives_loaded = stmt.op.bodies().any(|body| self.is_loaded(&body.results));
        if reads_loaded || gives_loaded || matches!(stmt.op, Op::Index { .. }) {
            self.loaded.extend(&stmt.results);
        }
        self.has_wide |= stmt.results.iter().any(|result| result.ty.prim() == Prim::F64);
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
        if self.is_loaded(indices) { self.lose(3) } else { self.note(array.ty().prim(), 1) }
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

    fn is_loaded(&self, atoms: &[Atom]) -> bool {
        atoms.iter().filter_map(|atom| atom.as_var()).any(|var| self.loaded.contains(&var))
    }
}
