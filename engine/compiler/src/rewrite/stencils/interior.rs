//! Finds the box of a nest's iterations in which each place is a loop's index plus a fixed offset.
//!
//! Clamps, wrapped indices and tests for an edge all come out there as they do at the middle iteration.
//! Each of them narrows the box, by code that runs ahead of the nest.

use itertools::{Itertools, izip};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::BinaryOp::*;
use crate::ir::{Atom, BinaryOp, Body, Builder, Op, Stmt, UnaryOp, Var};
use crate::rewrite::nature;

/// The sum of a few numbers below this can't wrap.
const MODEST: i64 = 1 << 59;

/// How a scalar behaves in the interior.
#[derive(Clone, Copy)]
pub enum Regular {
    Steady(Atom),
    /// The index of one of the loops, plus an offset.
    Shifted(usize, Atom),
}

/// One loop of the nest.
pub struct Axis {
    pub index: Var,
    pub extent: Atom,
    middle: Atom,
    /// The interior has the indices from `low` up to `high`.
    pub low: Atom,
    pub high: Atom,
}

/// What an iteration adds at its own indices plus `offsets`.
pub struct Term {
    pub offsets: Vec<Atom>,
    pub value: Atom,
}

pub struct Interior {
    accumulator: Var,
    /// All that the nest binds.
    local: FxHashSet<Var>,
    pub axes: Vec<Axis>,
    /// Unless all of these hold, there is no interior.
    pub conditions: Vec<Atom>,
    pub regular: FxHashMap<Var, Regular>,
    /// The rest of an iteration, with no check and no effect.
    pub work: Vec<Stmt>,
    pub terms: Vec<Term>,
}

impl Interior {
    /// Nothing unless the nest has a loop for each axis of the accumulator, and every addition is regular.
    pub fn of(builder: &mut Builder, nest: &Stmt, accumulator: Var) -> Option<Interior> {
        let mut local = FxHashSet::default();
        nest.for_each_stmt(&mut |stmt| {
            local.extend(stmt.results.iter().chain(stmt.op.bodies().flat_map(|it| &it.params)));
        });
        let (axes, conditions, regular, work, terms) = Default::default();
        let mut interior = Interior { accumulator, local, axes, conditions, regular, work, terms };
        interior.enter(builder, nest, 0)?;
        Some(interior)
    }

    fn enter(&mut self, builder: &mut Builder, stmt: &Stmt, depth: usize) -> Option<()> {
        let (extent, element) = match &stmt.op {
            Op::Build { extent, element, .. } => (*extent, element),
            Op::Reduce { extent, element, combine, .. } if !has_accumulator(combine) => {
                (*extent, element)
            }
            _ => return None,
        };
        let is_fixed = extent.as_var().is_none_or(|var| !self.local.contains(&var));
        (is_fixed && depth == self.axes.len() && depth < self.accumulator.ty.rank())
            .then_some(())?;
        let (index, middle) = (element.params[0], builder.binary(Shr, extent, Atom::i64(1)));
        self.require_modest(builder, extent);
        self.axes.push(Axis { index, extent, middle, low: Atom::i64(0), high: extent });
        self.regular.insert(index, Regular::Shifted(depth, Atom::i64(0)));
        element.stmts.iter().try_for_each(|stmt| self.stmt(builder, stmt, depth + 1))
    }

    fn stmt(&mut self, builder: &mut Builder, stmt: &Stmt, depth: usize) -> Option<()> {
        let adds = additions(std::slice::from_ref(stmt), self.accumulator) > 0;
        match &stmt.op {
            Op::Accumulate { indices, value, .. } if adds => {
                (indices.len() == depth && value.ty().rank() == 0).then_some(())?;
                let offsets = indices.iter().enumerate().map(|(own, &it)| match self.kind(it)? {
                    Regular::Shifted(axis, offset) if axis == own => Some(offset),
                    _ => None,
                });
                let offsets: Vec<Atom> = offsets.collect::<Option<_>>()?;
                offsets.iter().for_each(|&offset| self.require_modest(builder, offset));
                self.terms.push(Term { offsets, value: *value });
            }
            Op::Accumulate { .. } => {}
            Op::Assert { condition, .. } => self.require(builder, *condition, true)?,
            Op::Branch { condition, then, otherwise } if adds || nature::can_fail(&stmt.op) => {
                let weight =
                    |arm: &Body| (additions(&arm.stmts, self.accumulator), nature::size(arm));
                let holds = weight(then) > weight(otherwise);
                self.require(builder, *condition, holds)?;
                let arm = if holds { then } else { otherwise };
                arm.stmts.iter().try_for_each(|stmt| self.stmt(builder, stmt, depth))?;
                for (&var, &value) in izip!(&stmt.results, &arm.results) {
                    self.stmt(builder, &nature::copy(stmt, var, value), depth)?;
                }
            }
            _ if adds => self.enter(builder, stmt, depth)?,
            op if nature::can_fail(op) || op.bodies().any(has_accumulator) => return None,
            _ if stmt.results.iter().any(|result| result.ty.is_accumulator()) => return None,
            op => match self.follow(builder, op) {
                Some(kind) => _ = self.regular.insert(stmt.results[0], kind),
                None => self.work.push(self.unchecked(stmt)),
            },
        }
        Some(())
    }

    /// The nest's own checks are among the conditions of the interior.
    fn unchecked(&self, stmt: &Stmt) -> Stmt {
        let mut alone = Body { stmts: vec![stmt.clone()], ..Body::default() };
        nature::inside_out(&mut alone, &mut |body| {
            body.stmts.iter_mut().for_each(|it| it.after.retain(|it| !self.local.contains(it)));
            true
        });
        alone.stmts.remove(0)
    }

    fn kind(&self, atom: Atom) -> Option<Regular> {
        match atom {
            Atom::Var(var) if self.local.contains(&var) => self.regular.get(&var).copied(),
            _ => (atom.ty().rank() == 0).then_some(Regular::Steady(atom)),
        }
    }

    fn follow(&mut self, builder: &mut Builder, op: &Op) -> Option<Regular> {
        use Regular::*;
        (op.is_arithmetic() || matches!(op, Op::Copy(_))).then_some(())?;
        let kinds: Vec<Regular> =
            op.operands().iter().map(|&it| self.kind(it)).collect::<Option<_>>()?;
        Some(match (op, &kinds[..]) {
            (Op::Copy(_), &[kind]) => kind,
            (&Op::Binary(op, ..), &[Shifted(axis, offset), Steady(other)]) => {
                self.against(builder, op, (axis, offset), other)?
            }
            (&Op::Binary(op @ (Lt | Le), ..), &[Steady(other), Shifted(axis, offset)]) => {
                let opposite = if op == Lt { Le } else { Lt };
                let fails = self.compare(builder, opposite, (axis, offset), other);
                Steady(builder.unary(UnaryOp::Not, fails))
            }
            (
                &Op::Binary(op @ (Add | Min | Max | Eq | Ne), ..),
                &[Steady(other), Shifted(axis, offset)],
            ) => self.against(builder, op, (axis, offset), other)?,
            (Op::Select(..), &[Steady(condition), Shifted(axis, a), Shifted(other, b)]) => {
                (axis == other).then(|| Shifted(axis, builder.select(condition, a, b)))?
            }
            (&Op::Select(condition, ..), &[Steady(_), shifted @ Shifted(..), Steady(_)]) => {
                self.require(builder, condition, true).map(|()| shifted)?
            }
            (&Op::Select(condition, ..), &[Steady(_), Steady(_), shifted @ Shifted(..)]) => {
                self.require(builder, condition, false).map(|()| shifted)?
            }
            _ => {
                let values = kinds.iter().map(|kind| match *kind {
                    Steady(value) => Some(value),
                    Shifted(..) => None,
                });
                let mut values = values.collect::<Option<Vec<_>>>()?.into_iter();
                let mut op = op.clone();
                op.for_each_operand_mut(|atom| {
                    *atom = values.next().expect("there is one for each")
                });
                Steady(builder.value(op))
            }
        })
    }

    /// An operation whose first operand is shifted, and whose second is steady.
    fn against(
        &mut self,
        builder: &mut Builder,
        op: BinaryOp,
        shifted @ (axis, offset): (usize, Atom),
        other: Atom,
    ) -> Option<Regular> {
        let offset = match op {
            Add | Sub => builder.binary(op, offset, other),
            Lt | Le | Eq | Ne => {
                return Some(Regular::Steady(self.compare(builder, op, shifted, other)));
            }
            Min | Max => {
                let is_below =
                    self.compare(builder, if op == Min { Le } else { Lt }, shifted, other);
                self.conditions.push(builder.binary(Eq, is_below, Atom::bool(op == Min)));
                offset
            }
            Mod | Rem => {
                let (zero, middle) = (Atom::i64(0), self.axes[axis].middle);
                self.require_modest(builder, offset);
                let dividend = builder.add(middle, offset);
                self.conditions.push(builder.binary(Lt, zero, other));
                self.conditions.extend((op == Rem).then(|| builder.binary(Le, zero, dividend)));
                let remainder = builder.binary(op, dividend, other);
                let offset = builder.sub(remainder, middle);
                for bound in [zero, other] {
                    self.compare(builder, Lt, (axis, offset), bound);
                }
                offset
            }
            _ => return None,
        };
        Some(Regular::Shifted(axis, offset))
    }

    /// The outcome at the middle, to which the interior then keeps.
    fn compare(
        &mut self,
        builder: &mut Builder,
        op: BinaryOp,
        (axis, offset): (usize, Atom),
        other: Atom,
    ) -> Atom {
        self.require_modest(builder, offset);
        self.require_modest(builder, other);
        let equal = builder.sub(other, offset);
        let above = builder.add(equal, Atom::i64(1));
        let Axis { middle, low, high, .. } = &mut self.axes[axis];
        let turns = [(op != Le).then_some(equal), (op != Lt).then_some(above)];
        for turn in turns.into_iter().flatten() {
            let is_ahead = builder.binary(Lt, *middle, turn);
            let (raised, lowered) =
                (builder.binary(Max, *low, turn), builder.binary(Min, *high, turn));
            *low = builder.select(is_ahead, *low, raised);
            *high = builder.select(is_ahead, lowered, *high);
        }
        builder.binary(op, *middle, equal)
    }

    fn require(&mut self, builder: &mut Builder, condition: Atom, holds: bool) -> Option<()> {
        let Regular::Steady(value) = self.kind(condition)? else { return None };
        self.conditions.push(if holds { value } else { builder.unary(UnaryOp::Not, value) });
        Some(())
    }

    fn require_modest(&mut self, builder: &mut Builder, number: Atom) {
        let bounds = [Atom::i64(-MODEST), number, Atom::i64(MODEST)].into_iter().tuple_windows();
        self.conditions.extend(bounds.map(|(low, high)| builder.binary(Lt, low, high)));
    }
}

/// How often these statements name the accumulator.
pub fn additions(stmts: &[Stmt], accumulator: Var) -> usize {
    let mut count = 0;
    stmts
        .iter()
        .for_each(|it| it.for_each_use(&mut |var| count += usize::from(var == accumulator)));
    count
}

fn has_accumulator(body: &Body) -> bool {
    body.free_vars().iter().any(|var| var.ty.is_accumulator())
}
