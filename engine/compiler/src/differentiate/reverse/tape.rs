//! Decides what the forward part of a body must keep for its backward part, and what that computes again.

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::prepare::Buffers;
use crate::differentiate::{emit_as, has_axes};
use crate::ir::{Atom, BinaryOp, Body, Builder, FailureKind, Op, Stmt, Type, UnaryOp, Var};

/// The most statements in a branch or a build that is computed again, rather than kept.
const LARGEST_REPLAY: usize = 256;
/// How many scalars it's worth keeping, to let go of one array.
const ARRAY_WEIGHT: usize = 16;

pub struct Tape {
    pub saved: Vec<Var>,
    /// What gives the rest, from those and from outer variables.
    pub replay: Vec<Stmt>,
}

/// A body's two parts. `index` is a parameter that the backward part has anyway.
pub struct Parts<'a> {
    pub forward: &'a Body,
    pub backward: &'a Body,
    pub index: Option<Var>,
}

/// What is cheaper to compute again than to keep.
pub struct Costs<'a> {
    pub buffers: &'a Buffers,
    /// In lanes, an elementary function costs less than a trip to memory.
    pub has_lanes: bool,
    /// These are stored anyway.
    pub stored: &'a [Atom],
}

impl Parts<'_> {
    fn params(&self) -> impl Iterator<Item = Var> {
        self.forward.params.iter().copied().filter(|&param| Some(param) != self.index)
    }

    /// Keeps either what the backward part reads or what that is computed from, whichever is less.
    pub fn tape(&self, costs: &Costs<'_>) -> Tape {
        let needed: FxHashSet<Var> = self.backward.free_vars().into_iter().collect();
        let inputs: Vec<Option<IndexSet<Var>>> = self
            .forward
            .stmts
            .iter()
            .map(|stmt| costs.is_cheap(stmt).then(|| stmt.free_vars()))
            .collect();
        let mut sources = needed.clone();
        for (stmt, inputs) in self.forward.stmts.iter().zip(&inputs).rev() {
            if stmt.results.iter().any(|result| sources.contains(result)) {
                sources.extend(inputs.iter().flatten());
            }
        }
        let weight = |saved: &Vec<Var>| -> usize {
            let extra = saved.iter().filter(|&&var| !costs.stored.contains(&var.into()));
            extra.map(|var| if var.ty.rank() > 0 { ARRAY_WEIGHT } else { 1 }).sum()
        };
        let choices = [&needed, &sources].map(|wanted| self.least_for(wanted, &inputs));
        let saved = choices.into_iter().min_by_key(weight).expect("there are two");
        Tape { replay: self.slice(needed, &saved.iter().copied().collect()).0, saved }
    }

    /// Keeps parameters alone, and computes all else again.
    pub fn checkpoint(&self) -> Tape {
        let needed = self.backward.free_vars().into_iter().collect();
        let (replay, needed) = self.slice(needed, &FxHashSet::default());
        Tape { saved: self.params().filter(|param| needed.contains(param)).collect(), replay }
    }

    /// The wanted variables that don't follow cheaply from earlier ones.
    fn least_for(&self, wanted: &FxHashSet<Var>, inputs: &[Option<IndexSet<Var>>]) -> Vec<Var> {
        let (mut saved, mut lost): (Vec<Var>, FxHashSet<Var>) = Default::default();
        let mut keep_or_lose = |var: Var, lost: &mut FxHashSet<Var>| match wanted.contains(&var) {
            true => saved.push(var),
            false => _ = lost.insert(var),
        };
        self.params().for_each(|param| keep_or_lose(param, &mut lost));
        for (stmt, inputs) in self.forward.stmts.iter().zip(inputs) {
            if inputs.as_ref().is_none_or(|inputs| inputs.iter().any(|var| lost.contains(var))) {
                stmt.results.iter().for_each(|&result| keep_or_lose(result, &mut lost));
            }
        }
        saved
    }

    /// The statements that give what is needed and not saved, and all that is needed with them.
    fn slice(
        &self,
        mut needed: FxHashSet<Var>,
        saved: &FxHashSet<Var>,
    ) -> (Vec<Stmt>, FxHashSet<Var>) {
        let wholes = self.whole_accumulators();
        let (mut replay, mut skipped) = (Vec::new(), Vec::new());
        for stmt in self.forward.stmts.iter().rev() {
            let mut is_needed = stmt
                .results
                .iter()
                .any(|result| needed.contains(result) && !saved.contains(result));
            if !wholes.is_empty() {
                stmt.for_each_use(&mut |var| {
                    is_needed |= wholes.get(&var).is_some_and(|whole| needed.contains(whole))
                });
            }
            if is_needed {
                stmt.for_each_use(&mut |var| _ = needed.insert(var));
                replay.push(stmt.clone());
            } else if let Op::Close(Atom::Var(accumulator)) = stmt.op {
                skipped.push((accumulator, stmt));
            }
        }
        replay.reverse();
        // A statement that is needed for its results may add to a sum that isn't.
        let opened = skipped.into_iter().filter(|(accumulator, _)| needed.contains(accumulator));
        replay.extend(opened.map(|(_, close)| close.clone()));
        (replay, needed)
    }

    /// For each accumulator that the body opens, and each view of it, the accumulator.
    fn whole_accumulators(&self) -> FxHashMap<Var, Var> {
        let mut wholes = FxHashMap::default();
        for stmt in &self.forward.stmts {
            let Some(&result) = stmt.results.first().filter(|var| var.ty.is_accumulator()) else {
                continue;
            };
            let mut whole = matches!(stmt.op, Op::Open(_)).then_some(result);
            stmt.for_each_use(&mut |var| whole = whole.or(wholes.get(&var).copied()));
            wholes.extend(whole.map(|whole| (result, whole)));
        }
        wholes
    }
}

impl Tape {
    /// A proof is kept as a `true` that it guards.
    pub fn types(&self) -> Vec<Type> {
        self.saved
            .iter()
            .map(|var| if var.ty == Type::Proof { Type::BOOL } else { var.ty })
            .collect()
    }

    /// The values to keep, at the end of the forward part.
    pub fn values(&self, builder: &mut Builder) -> Vec<Atom> {
        let value = |&var: &Var| match var.ty {
            Type::Proof => builder.guarded(Atom::bool(true), &[var]),
            _ => var.into(),
        };
        self.saved.iter().map(value).collect()
    }

    /// Emits the backward part, given those values, and gives its results.
    pub fn play(&self, builder: &mut Builder, values: &[Atom], backward: Body) -> Vec<Atom> {
        for (&var, &value) in self.saved.iter().zip(values) {
            let op = match var.ty {
                Type::Proof => {
                    Op::Assert { kind: FailureKind::Other, condition: value, message: Vec::new() }
                }
                _ => Op::Copy(value),
            };
            emit_as(builder, vec![var], op);
        }
        self.replay.iter().cloned().chain(backward.stmts).for_each(|stmt| builder.push(stmt));
        backward.results
    }
}

impl<'a> Costs<'a> {
    pub fn in_sequence(buffers: &'a Buffers) -> Self {
        Costs { buffers, has_lanes: false, stored: &[] }
    }

    fn is_cheap(&self, stmt: &Stmt) -> bool {
        self.fits(stmt, &mut { LARGEST_REPLAY })
    }

    fn fits(&self, stmt: &Stmt, budget: &mut usize) -> bool {
        let is_stable = |atom: &Atom| {
            atom.as_var().is_none_or(|var| match var.ty {
                Type::Accumulator(..) | Type::Box => false,
                ty => !has_axes(ty) || !self.buffers.is_volatile(var),
            })
        };
        let is_stored = || stmt.results.iter().all(|&result| self.stored.contains(&result.into()));
        let mut fits = *budget > 0
            && match stmt.op {
                Op::Branch { .. } | Op::Build { .. } => !is_stored(),
                ref op if is_elementary(op) => self.has_lanes && !is_stored(),
                ref op => is_plain(op),
            };
        *budget = budget.saturating_sub(1);
        stmt.op.for_each_operand(|atom| fits &= is_stable(atom));
        fits && stmt.op.bodies().all(|body| {
            body.results.iter().all(is_stable)
                && body.stmts.iter().all(|stmt| self.fits(stmt, budget))
        })
    }
}

/// Whether it's a library function, and no single instruction.
fn is_elementary(op: &Op) -> bool {
    use BinaryOp as B;
    use UnaryOp as U;
    match *op {
        Op::Unary(U::Neg | U::Abs | U::Sign | U::Sqrt, _) => false,
        Op::Unary(U::Floor | U::Ceil | U::Trunc | U::Round, _) => false,
        Op::Unary(_, a) | Op::Binary(B::Mod, a, _) => a.ty().prim().is_float(),
        Op::Binary(B::Pow | B::Atan2 | B::Hypot, ..) => true,
        _ => false,
    }
}

/// Whether it has no body and no effect, and costs no more than its result's size.
pub fn is_plain(op: &Op) -> bool {
    use Op::*;
    matches!(op, Unary(..) | Binary(..) | Fma(..) | Convert(..) | Bitcast(..) | Select(..))
        || matches!(op, Copy(_) | Opaque(_) | Assert { .. } | Stripmine { .. } | Extent { .. })
        || matches!(
            op,
            Index { .. } | View { .. } | Flatten(_) | Constant(_) | Literal(_) | Concat(_)
        )
}
