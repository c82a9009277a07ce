//! Integers that go up evenly from lane to lane, as indices do. They need no vector: one scalar operation
//! serves the whole group, and what they index is adjacent.
//!
//! A group that speculates also assumes that a comparison with such an index comes out the same in every
//! lane, as it does everywhere but at an array's edges.

use rustc_hash::{FxHashMap, FxHashSet};

use super::group::{Group, Lanes};
use crate::ir::{self, Atom, BinaryOp, Body, Prim, UnaryOp, Var};
use crate::machine::{Control, Op, Type, Value};

/// No group is long enough for a smaller step to go round twice.
const SMALL_STEP: i64 = 1 << 20;

#[derive(Default)]
pub struct Facts {
    /// The first lanes of linear values that are far from wrapping around.
    moderate: FxHashSet<Value>,
    /// The conditions that must hold if checks are to pass.
    checked: FxHashSet<Var>,
    /// For a mask, a scalar condition under which it's set in every lane, and which in a group without
    /// a mask is false only at a failure, or for absurd indices.
    sufficient: FxHashMap<Value, Value>,
}

impl Facts {
    /// No loop lives to count so high that its index could wrap.
    pub fn note_index(&mut self, index: Value) {
        self.moderate.insert(index);
    }

    pub fn note_checks(&mut self, body: &Body) {
        for stmt in body.stmts.iter().rev() {
            match stmt.op {
                ir::Op::Assert { condition, .. } => self.checked.extend(condition.as_var()),
                ir::Op::Binary(BinaryOp::And, a, b) if self.checked.contains(&stmt.results[0]) => {
                    self.checked.extend([a, b].into_iter().filter_map(Atom::as_var));
                }
                _ => {}
            }
        }
    }

    pub fn sufficient_for(&self, mask: Value) -> Option<Value> {
        self.sufficient.get(&mask).copied()
    }

    fn is_moderate(&self, value: Value) -> bool {
        self.moderate.contains(&value) || value.known().is_some_and(|it| it.abs_diff(0) < 1 << 32)
    }
}

/// A linear value whose step is small and known.
#[derive(Clone, Copy)]
struct Run {
    first: Value,
    last: Value,
    step: i64,
    prim: Prim,
}

impl Run {
    fn ends(self) -> [Value; 2] {
        if self.step < 0 { [self.last, self.first] } else { [self.first, self.last] }
    }
}

impl Group<'_, '_, '_> {
    /// An operation's result, if it can be had without vectors, or more cheaply than from them.
    pub(super) fn on_linear(&mut self, op: &ir::Op, result: Var, args: &[Lanes]) -> Option<Lanes> {
        use BinaryOp::*;
        args.iter().find(|arg| matches!(arg, Lanes::Linear { .. }))?;
        let mut terms = args.iter().map(|&arg| match arg {
            Lanes::Linear { first, step } => Some((first, step)),
            plain => plain.uniform().map(|value| (value, value.ty.with_bits(0))),
        });
        let (first, step) = terms.next()??;
        match *op {
            ir::Op::Unary(UnaryOp::Neg, _) => {
                Some(linear([first, step].map(|it| self.unary(Op::Neg, it))))
            }
            ir::Op::Binary(op @ (Add | Sub), ..) => {
                let ((other, other_step), op) =
                    (terms.next()??, if op == Add { Op::Add } else { Op::Sub });
                let sum = self.binary(op, first, other);
                if first.ty == Type::WORD
                    && self.facts.is_moderate(first)
                    && self.facts.is_moderate(other)
                {
                    self.facts.moderate.insert(sum);
                }
                Some(linear([sum, self.binary(op, step, other_step)]))
            }
            ir::Op::Binary(Mul, ..) => {
                let (other, other_step) = terms.next()??;
                let (step, factor) = args[1]
                    .uniform()
                    .map(|it| (step, it))
                    .or(args[0].uniform().map(|it| (other_step, it)))?;
                Some(linear([self.mul(first, other), self.mul(step, factor)]))
            }
            ir::Op::Binary(Shl, a, _) => {
                let count = args[1].uniform()?;
                Some(linear([first, step].map(|it| self.apply(Shl, a.ty().prim(), it, count))))
            }
            ir::Op::Binary(op @ (Eq | Ne | Lt | Le), a, _)
                if args[1].uniform().is_none() && terms.next()??.1 == step =>
            {
                self.in_parallel(op, a.ty().prim(), args)
            }
            ir::Op::Binary(op, a, _) => self.against_uniform(op, a.ty().prim(), result, args),
            ir::Op::Select(..) => {
                let (condition, yes, no) = (args[0].uniform()?, terms.next()??, terms.next()??);
                match condition.known() {
                    Some(holds) => Some(args[if holds != 0 { 1 } else { 2 }]),
                    None if yes.1 == no.1 => {
                        Some(linear([self.select(condition, yes.0, no.0), yes.1]))
                    }
                    None => None,
                }
            }
            ir::Op::Convert(to, a) => self.convert_linear(to, a.ty().prim(), first, step),
            _ => None,
        }
    }

    fn run(&mut self, prim: Prim, lanes: Lanes) -> Option<Run> {
        let Lanes::Linear { first, step } = lanes else { return None };
        let limit = if prim.bytes() < 4 { 2 } else { SMALL_STEP };
        let step = step.known().filter(|step| step.abs_diff(0) < limit as u64)?;
        let distance = step * (self.lanes as i64 - 1);
        Some(Run { first, last: self.with(Op::Add, first, distance), step, prim })
    }

    /// Whether it doesn't wrap around within the group.
    fn is_in_order(&mut self, run: Run) -> Value {
        let [low, high] = run.ends();
        match run.prim == Prim::I64 && self.facts.moderate.contains(&run.first) {
            true => Value::bool(true),
            false => self.apply(BinaryOp::Le, run.prim, low, high),
        }
    }

    fn convert_linear(&mut self, to: Prim, from: Prim, first: Value, step: Value) -> Option<Lanes> {
        if to.is_integer() && to.bytes() <= from.bytes() {
            return Some(linear([first, step].map(|it| self.resize(it, to.bytes(), false))));
        }
        let run = self.run(from, Lanes::Linear { first, step })?;
        let word = self.resize(first, 8, from.is_signed());
        match to {
            _ if from.bytes() < 4 || from == Prim::U64 => None,
            Prim::I64 | Prim::U64 if self.speculates && self.can_retreat => {
                let is_in_order = self.is_in_order(run);
                self.assume(is_in_order);
                self.facts.moderate.insert(word);
                Some(linear([word, Value::word(run.step)]))
            }
            Prim::F32 | Prim::F64 if from == Prim::I64 => {
                // Vectors of 32-bit integers convert in one step.
                let shifted = self.with(Op::Add, first, 1 << 30);
                let is_short = self.with(Op::ULt, shifted, 1 << 31);
                let shorts = linear([first, step].map(|it| self.resize(it, 4, false)));
                let (shorts, longs) =
                    (self.plain(shorts), self.plain(Lanes::Linear { first, step }));
                let convert = |integers| {
                    move |g: &mut Self| vec![g.convert(Op::ToFloat, Type::of(to), integers)]
                };
                Some(Lanes::Plain(self.either(is_short, convert(shorts), convert(longs))[0]))
            }
            _ => None,
        }
    }

    fn against_uniform(
        &mut self,
        op: BinaryOp,
        prim: Prim,
        result: Var,
        args: &[Lanes],
    ) -> Option<Lanes> {
        use BinaryOp::*;
        let is_left = args[1].uniform().is_some();
        let (own, other) =
            if is_left { (args[0], args[1].uniform()?) } else { (args[1], args[0].uniform()?) };
        let (run, is_checked) = (self.run(prim, own)?, self.facts.checked.contains(&result));
        let [low, high] = run.ends();
        // Inside a loop, what changes there would put an edge in every group.
        let may_assume = self.speculates
            && self.can_retreat
            && (self.loop_depth == 0 || !self.start.precedes(other));
        let is_in_order = self.is_in_order(run);
        match op {
            Lt | Le => {
                // If it holds in the lane where it's hardest, it holds in all.
                let pairs = if is_left {
                    [(high, other), (low, other)]
                } else {
                    [(other, low), (other, high)]
                };
                let [hardest, easiest] = pairs.map(|(a, b)| self.apply(op, prim, a, b));
                if is_checked {
                    let [a, b] = [args[0], args[1]].map(|arg| self.plain(arg));
                    let (mask, enough) =
                        (self.apply(op, prim, a, b), self.and(is_in_order, hardest));
                    self.facts.sufficient.insert(mask, enough);
                    return Some(Lanes::Plain(mask));
                }
                may_assume.then(|| {
                    let agree = self.binary(Op::Eq, hardest, easiest);
                    self.assume_both(is_in_order, agree);
                    Lanes::Plain(hardest)
                })
            }
            _ if !may_assume => None,
            Eq | Ne if run.step != 0 => {
                let (distance, span) = (self.sub(other, low), self.sub(high, low));
                let is_outside = self.binary(Op::ULt, span, distance);
                self.assume(is_outside);
                Some(Lanes::Plain(Value::bool(op == Ne)))
            }
            Min | Max => {
                let (less, more) = if op == Min { (high, other) } else { (other, low) };
                let is_unclamped = self.apply(Le, prim, less, more);
                self.assume_both(is_in_order, is_unclamped);
                Some(own)
            }
            Div | Mod | Quot | Rem if is_left && run.step == 1 => {
                self.within_a_row(op, run, other, is_in_order)
            }
            And | Or | Xor | Shr
                if prim == Prim::I64 && run.step == 1 && (is_left || op != Shr) =>
            {
                self.within_a_block(op, run, other)
            }
            _ => None,
        }
    }

    /// Two values that go up by the same step compare alike in every lane, unless one wraps around.
    fn in_parallel(&mut self, op: BinaryOp, prim: Prim, args: &[Lanes]) -> Option<Lanes> {
        let runs = [self.run(prim, args[0])?, self.run(prim, args[1])?];
        if matches!(op, BinaryOp::Lt | BinaryOp::Le) {
            (self.speculates && self.can_retreat).then_some(())?;
            let [first, second] = runs.map(|run| self.is_in_order(run));
            self.assume_both(first, second);
        }
        Some(Lanes::Plain(self.apply(op, prim, runs[0].first, runs[1].first)))
    }

    /// In a sorting network or a fast transform, an index meets a power of two. The group is taken to start at a
    /// multiple of its lanes, and the bits that tell those apart to be all kept or all dropped.
    fn within_a_block(&mut self, op: BinaryOp, run: Run, other: Value) -> Option<Lanes> {
        let low = self.lanes as i64 - 1;
        let (is_neat, keeps) = match op {
            BinaryOp::Shr => {
                let count = self.with(Op::And, other, 63);
                (self.binary(Op::Le, Value::word(low.count_ones().into()), count), false)
            }
            _ => {
                let is_mask = match self.definition(other) {
                    Some((Op::Add, &[_, less])) => less.known() == Some(-1),
                    _ => other.known().is_some_and(|it| it & low == low),
                };
                let keeps_all = op == BinaryOp::And && is_mask;
                let bits = self.with(Op::And, other, low);
                let is_neat = self.with(Op::Eq, bits, if keeps_all { low } else { 0 });
                (is_neat, keeps_all || op != BinaryOp::And)
            }
        };
        let offset = self.with(Op::And, run.first, low);
        let is_aligned = self.with(Op::Eq, offset, 0);
        let is_shifted = matches!(self.definition(run.first), Some((Op::Add, &[_, by])) if by.known().is_some_and(|it| it & low != 0));
        if is_neat.known() == Some(0) || is_shifted {
            return None;
        }
        self.assume_both(is_neat, is_aligned);
        self.outcome.divides = true;
        let first = self.apply(op, run.prim, run.first, other);
        Some(if keeps { Lanes::counting_from(first) } else { Lanes::Plain(first) })
    }

    /// A flat index is divided by the length of a row, and the group is taken to lie in one.
    fn within_a_row(
        &mut self,
        op: BinaryOp,
        run: Run,
        length: Value,
        is_in_order: Value,
    ) -> Option<Lanes> {
        use BinaryOp::*;
        let lanes = self.lanes as i64;
        if length.known().is_some_and(|length| length < 4 * lanes) || run.prim.bytes() < 4 {
            return None;
        }
        let (zero, prim) = (length.ty.int(0), run.prim);
        let (is_natural, is_long) = (
            self.binary(Op::Le, zero, run.first),
            self.binary(Op::Le, length.ty.int(lanes), length),
        );
        let is_plain = self.and(is_natural, is_long);
        self.assume_both(is_plain, is_in_order);
        let (column, last_start) =
            (self.apply(Mod, prim, run.first, length), self.with(Op::Add, length, -lanes));
        let fits = self.binary(Op::Le, column, last_start);
        self.assume(fits);
        self.outcome.divides = true;
        Some(match op {
            Div | Quot => Lanes::Plain(self.apply(Div, prim, run.first, length)),
            _ => Lanes::counting_from(column),
        })
    }

    pub(super) fn note_conjunction(&mut self, result: Value, halves: &[Value]) {
        let enough = |half: Value| {
            if half.ty.is_vector() { self.facts.sufficient_for(half) } else { Some(half) }
        };
        if let (true, Some(a), Some(b)) =
            (result.ty.is_vector(), enough(halves[0]), enough(halves[1]))
        {
            let both = self.and(a, b);
            self.facts.sufficient.insert(result, both);
        }
    }

    fn assume(&mut self, condition: Value) {
        let retreat = self.exits.retreat;
        self.outcome.retreats |= condition != Value::bool(true);
        self.guard(condition, retreat, &[]);
    }

    fn assume_both(&mut self, first: Value, second: Value) {
        self.assume(first);
        self.assume(second);
    }
}

fn linear([first, step]: [Value; 2]) -> Lanes {
    if step.known() == Some(0) { Lanes::Plain(first) } else { Lanes::Linear { first, step } }
}
