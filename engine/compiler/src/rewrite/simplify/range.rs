//! What is known of conditions and integers at a point, and the rules that it decides.
//!
//! A goal is a linear form, over unbounded integers, that should be at least zero. The prover
//! eliminates the goal's newest variable by a fact about it or by its definition, until only a
//! constant is left. An operation counts as its exact self only once it's proved not to wrap. A
//! fact that came from a check passes that check's proof to whatever is concluded from it.

use rustc_hash::FxHashMap;

use super::{Guarded, Simplifier};
use crate::ir::BinaryOp::*;
use crate::ir::{Atom, Op, Scalar, UnaryOp, Var};

/// The steps that one proof may take.
const FUEL: u32 = 96;
/// How many parts of a condition are recorded, so that a long chain of `&&` stays linear.
const CONJUNCTS: usize = 24;
/// How many of the oldest facts about a variable are tried, and as many of the newest.
const FACTS_TRIED: usize = 6;
const LONGEST_TABLE: usize = 256;
/// Coefficients and constants stay below this, so that the product of two can't overflow.
const LARGEST: i128 = 1 << 90;
const LARGEST_COEFFICIENT: i128 = 1 << 32;

#[derive(Default)]
pub(super) struct Facts {
    conditions: FxHashMap<Var, Guarded>,
    /// Forms that are at least zero, with their proofs, under their newest variable.
    bounds: FxHashMap<Var, Vec<(Linear, Vec<Var>)>>,
    trail: Vec<Var>,
}

impl Facts {
    pub fn condition(&self, atom: Atom) -> Option<&Guarded> {
        self.conditions.get(&atom.as_var().filter(|var| var.ty == crate::ir::Type::BOOL)?)
    }

    pub fn mark(&self) -> usize {
        self.trail.len()
    }

    pub fn forget_since(&mut self, mark: usize) {
        for var in self.trail.drain(mark..) {
            if self.conditions.remove(&var).is_none() {
                self.bounds.get_mut(&var).and_then(Vec::pop);
            }
        }
    }
}

#[derive(Clone, Default, PartialEq)]
struct Linear {
    constant: i128,
    terms: Vec<(Var, i128)>,
}

impl Linear {
    fn of(atom: Atom) -> Linear {
        match atom {
            Atom::Const(value) => Linear { constant: value.to_i128(), terms: Vec::new() },
            Atom::Var(var) => Linear { constant: 0, terms: vec![(var, 1)] },
        }
    }

    /// `high - low - gap`.
    fn gap(low: Atom, high: Atom, gap: i128) -> Linear {
        Linear::of(high).plus(-1, &Linear::of(low)).offset(-gap)
    }

    fn offset(mut self, by: i128) -> Linear {
        self.constant += by;
        self
    }

    fn times(&self, factor: i128) -> Linear {
        Linear::default().plus(factor, self)
    }

    fn plus(mut self, factor: i128, other: &Linear) -> Linear {
        self.constant += factor * other.constant;
        for &(var, coefficient) in &other.terms {
            match self.terms.iter_mut().find(|term| term.0 == var) {
                Some(term) => term.1 += factor * coefficient,
                None => self.terms.push((var, factor * coefficient)),
            }
        }
        self.terms.retain(|term| term.1 != 0);
        self
    }

    fn coefficient(&self, var: Var) -> i128 {
        self.terms.iter().find(|term| term.0 == var).map_or(0, |term| term.1)
    }

    fn is_modest(&self) -> bool {
        self.constant.abs() < LARGEST
            && self.terms.iter().all(|term| term.1.abs() <= LARGEST_COEFFICIENT)
    }

    /// The least that the variables' types allow.
    fn minimum(&self) -> i128 {
        self.constant + self.terms.iter().map(|&(var, k)| k * limit(var, k.signum())).sum::<i128>()
    }
}

/// The lowest value of the variable's type for `side` 1, and the highest for -1.
fn limit(var: Var, side: i128) -> i128 {
    if side > 0 { Scalar::lowest(var.ty.prim()) } else { Scalar::highest(var.ty.prim()) }.to_i128()
}

fn is_integer(atom: Atom) -> bool {
    atom.ty().prim().is_integer()
}

impl Simplifier<'_> {
    /// Records a condition's value, for the rest of the scope.
    pub(super) fn assume(&mut self, condition: Atom, holds: bool, proofs: &[Var]) {
        let mut pending = vec![(condition, holds)];
        for _ in 0..CONJUNCTS {
            let Some((condition, holds)) = pending.pop() else { return };
            let Some(var) =
                condition.as_var().filter(|var| !self.facts.conditions.contains_key(var))
            else {
                continue;
            };
            self.facts
                .conditions
                .insert(var, Guarded { atom: Atom::bool(holds), proofs: proofs.to_vec() });
            self.facts.trail.push(var);
            match (self.definition(condition), holds) {
                (Some(&Op::Unary(UnaryOp::Not, opposite)), _) => pending.push((opposite, !holds)),
                (Some(&Op::Binary(And, a, b)), true) | (Some(&Op::Binary(Or, a, b)), false) => {
                    pending.extend([(a, holds), (b, holds)]);
                }
                (Some(&Op::Binary(op, a, b)), _) if is_integer(a) => match (op, holds) {
                    (Lt | Le, true) => self.assume_gap(a, b, (op == Lt).into(), proofs),
                    (Lt | Le, false) => self.assume_gap(b, a, (op == Le).into(), proofs),
                    (Eq, true) | (Ne, false) => {
                        self.assume_gap(a, b, 0, proofs);
                        self.assume_gap(b, a, 0, proofs);
                    }
                    _ => self.assume_distinct(a, b, proofs),
                },
                _ => {}
            }
        }
    }

    fn assume_distinct(&mut self, a: Atom, b: Atom, proofs: &[Var]) {
        for (low, high) in [(a, b), (b, a)] {
            if let Some(more) = self.prove(&[(low, high, 0)]) {
                self.assume_gap(low, high, 1, &[proofs, &more].concat());
            }
        }
    }

    /// Records that `low + gap <= high`.
    pub(super) fn assume_gap(&mut self, low: Atom, high: Atom, gap: i128, proofs: &[Var]) {
        let fact = Linear::gap(low, high, gap);
        let Some(var) = self.newest(&fact) else { return };
        let facts = self.facts.bounds.entry(var).or_default();
        if !facts
            .iter()
            .rev()
            .take(FACTS_TRIED)
            .any(|known| known.0 == fact && known.1.len() <= proofs.len())
        {
            facts.push((fact, proofs.to_vec()));
            self.facts.trail.push(var);
        }
        // A sum that had wrapped upward would be negative.
        if let (Atom::Const(least), Some(&Op::Binary(Add, a, b))) = (low, self.definition(high))
            && least.to_i128() + gap >= 0
            && high.ty().prim().is_signed()
        {
            let excess = Linear::gap(a, high, 0).plus(-1, &Linear::of(b));
            self.facts.bounds.entry(var).or_default().push((excess, proofs.to_vec()));
            self.facts.trail.push(var);
        }
        // A count that was clamped at zero, and is above that, is the count before clamping.
        if let (Atom::Const(least), Some(&Op::Binary(Max, count, Atom::Const(floor)))) =
            (low, self.definition(high))
            && least.to_i128() + gap > floor.to_i128()
        {
            self.assume_gap(high, count, 0, proofs);
            self.assume_gap(low, count, gap, proofs);
        }
    }

    /// Whether `low + gap <= high` for each of these. If so, the proofs of that join the guards.
    pub(super) fn holds(&mut self, gaps: &[(Atom, Atom, i128)]) -> bool {
        self.prove(gaps).map(|proofs| self.depend_on(&proofs)).is_some()
    }

    fn all_hold(&mut self, goals: &[Linear]) -> bool {
        self.prove_all(goals.iter().cloned()).map(|proofs| self.depend_on(&proofs)).is_some()
    }

    fn prove(&self, gaps: &[(Atom, Atom, i128)]) -> Option<Vec<Var>> {
        self.prove_all(gaps.iter().map(|&(low, high, gap)| Linear::gap(low, high, gap)))
    }

    fn prove_all(&self, mut goals: impl Iterator<Item = Linear>) -> Option<Vec<Var>> {
        let mut prover = Prover { context: self, fuel: FUEL, proofs: Vec::new() };
        goals.all(|goal| prover.prove(&goal)).then_some(prover.proofs)
    }

    fn newest(&self, form: &Linear) -> Option<Var> {
        let age = |var: &Var| (self.known[var].level, self.known[var].serial);
        form.terms.iter().map(|term| term.0).max_by_key(age)
    }
}

struct Prover<'a, 'b> {
    context: &'a Simplifier<'b>,
    fuel: u32,
    proofs: Vec<Var>,
}

impl Prover<'_, '_> {
    fn prove(&mut self, goal: &Linear) -> bool {
        if self.fuel == 0 || !goal.is_modest() {
            return false;
        }
        self.fuel -= 1;
        if goal.minimum() >= 0 {
            return true;
        }
        let Some(var) = self.context.newest(goal) else { return false };
        let side = goal.coefficient(var).signum();
        let used = self.proofs.len();
        let proved = self.by_fact(goal, var) || self.by_definition(goal, var, side) || {
            self.proofs.truncate(used);
            goal.terms.len() > 1
                && self.with(goal, var, &Linear::default().offset(limit(var, side)))
        };
        if !proved {
            self.proofs.truncate(used);
        }
        proved
    }

    /// The goal with `bound` in place of the variable.
    fn with(&mut self, goal: &Linear, var: Var, bound: &Linear) -> bool {
        let k = goal.coefficient(var);
        bound.is_modest()
            && self.prove(&goal.clone().plus(-k, &Linear::of(var.into())).plus(k, bound))
    }

    /// The goal less the multiple of `fact` that cancels the variable.
    fn using(&mut self, goal: &Linear, var: Var, fact: &Linear) -> bool {
        let (wanted, given) = (goal.coefficient(var), fact.coefficient(var));
        wanted.signum() == given.signum()
            && fact.is_modest()
            // An integer above -1 is at least zero, which recovers what scaling would round away.
            && self.prove(&goal.times(given.abs()).plus(-wanted.abs(), fact).offset(given.abs() - 1))
    }

    fn by_fact(&mut self, goal: &Linear, var: Var) -> bool {
        let facts = self.context.facts.bounds.get(&var).map_or(&[][..], Vec::as_slice);
        let (oldest, rest) = facts.split_at(facts.len().min(FACTS_TRIED));
        let mut tried = oldest.iter().chain(rest.iter().rev().take(FACTS_TRIED));
        let found = tried.find(|fact| self.using(goal, var, &fact.0));
        found.map(|fact| self.proofs.extend(&fact.1)).is_some()
    }

    /// `side` is 1 if the goal needs a lower bound of the variable, and -1 for an upper one.
    fn by_definition(&mut self, goal: &Linear, var: Var, side: i128) -> bool {
        let of = Linear::of;
        let zero = Linear::default();
        let Some(definition) = self.context.definition(var.into()) else { return false };
        match *definition {
            Op::Extent { .. } => side > 0 && self.with(goal, var, &zero),
            Op::Convert(_, a) if !a.ty().prim().is_float() => {
                self.unwrapped(goal, var, side, &of(a))
            }
            Op::Unary(UnaryOp::Neg, a) => self.unwrapped(goal, var, side, &of(a).times(-1)),
            Op::Binary(Add, a, b) => self.unwrapped(goal, var, side, &of(a).plus(1, &of(b))),
            Op::Binary(Sub, a, b) => self.unwrapped(goal, var, side, &of(a).plus(-1, &of(b))),
            Op::Binary(Mul, a @ Atom::Var(_), Atom::Const(b)) => {
                self.unwrapped(goal, var, side, &of(a).times(b.to_i128()))
            }
            Op::Binary(op @ (Min | Max), a, b) if (op == Max) == (side > 0) => {
                self.with(goal, var, &of(b)) || self.with(goal, var, &of(a))
            }
            Op::Binary(Min | Max, a, b) => {
                self.with(goal, var, &of(b)) && self.with(goal, var, &of(a))
            }
            Op::Select(condition, a, b) => {
                self.in_case(goal, var, b, (condition, false))
                    && self.in_case(goal, var, a, (condition, true))
            }
            Op::Binary(And, a, b) => [b, a].into_iter().any(|mask| {
                let most = of(mask);
                self.with(goal, var, if side > 0 { &zero } else { &most }) && self.prove(&most)
            }),
            // Neither sets a bit above those of its operands.
            Op::Binary(Or | Xor, a, b) => {
                let room = u128::try_from(goal.constant).map_or(0, |room| (room + 1).ilog2());
                let ones = zero.clone().offset((1 << room) - 1);
                self.with(goal, var, if side > 0 { &zero } else { &ones })
                    && [of(a), of(b)].iter().all(|operand| {
                        self.prove(operand)
                            && (side > 0 || self.prove(&ones.clone().plus(-1, operand)))
                    })
            }
            Op::Unary(UnaryOp::LeadingZeros | UnaryOp::TrailingZeros | UnaryOp::PopCount, a) => {
                let bits = if side > 0 { 0 } else { a.ty().prim().bits() };
                self.with(goal, var, &zero.offset(bits.into()))
            }
            Op::Index { array, .. } => self
                .table_limit(array, side)
                .is_some_and(|limit| self.with(goal, var, &zero.offset(limit))),
            Op::Binary(op @ (Mod | Rem), a, b) => {
                let last = of(b).offset(-1);
                self.with(goal, var, if side > 0 { &zero } else { &last })
                    && self.prove(&last)
                    && (op == Mod || side < 0 || self.prove(&of(a)))
            }
            Op::Binary(op @ (Div | Quot | Shr), a, Atom::Const(b)) => {
                let divisor = if op == Shr {
                    1 << (b.bits() % u64::from(b.prim().bits()))
                } else {
                    b.to_i128()
                };
                let remainder = of(a).plus(-divisor, &of(var.into()));
                let fact =
                    if side > 0 { remainder.times(-1).offset(divisor - 1) } else { remainder };
                divisor > 0 && self.using(goal, var, &fact) && (op != Quot || self.prove(&of(a)))
            }
            Op::Binary(op @ (Div | Quot | Shr), a, b) => {
                let most = of(a);
                self.with(goal, var, if side > 0 { &zero } else { &most })
                    && self.prove(&most)
                    && (op == Shr || self.prove(&of(b).offset(-1)))
            }
            _ => false,
        }
    }

    /// The goal with one choice of a `select` for the variable, given its condition's outcome.
    fn in_case(&mut self, goal: &Linear, var: Var, choice: Atom, given: (Atom, bool)) -> bool {
        if self.with(goal, var, &Linear::of(choice)) {
            return true;
        }
        let fact = match (self.context.definition(given.0), given.1) {
            (Some(&Op::Binary(_, a, _)), _) if !is_integer(a) => return false,
            (Some(&Op::Binary(op @ (Lt | Le), a, b)), true) => Linear::gap(a, b, (op == Lt).into()),
            (Some(&Op::Binary(op @ (Lt | Le), a, b)), _) => Linear::gap(b, a, (op == Le).into()),
            _ => return false,
        };
        let weakened = goal.clone().plus(-goal.coefficient(var).abs(), &fact);
        self.with(&weakened, var, &Linear::of(choice))
    }

    /// The least entry of a short constant table for `side` 1, and the greatest for -1.
    fn table_limit(&self, array: Atom, side: i128) -> Option<i128> {
        let Op::Constant(table) = self.context.definition(array)? else { return None };
        let count = Some(table.shape().iter().product()).filter(|&it| it <= LONGEST_TABLE)?;
        Some(side * (0..count).map(|at| side * table.get(at).to_i128()).min()?)
    }

    /// A result is at least its exact value unless that's too high, and at most unless it's too low.
    fn unwrapped(&mut self, goal: &Linear, var: Var, side: i128, exact: &Linear) -> bool {
        self.with(goal, var, exact)
            && self.prove(&exact.times(-side).offset(side * limit(var, -side)))
    }
}

/// A comparison whose outcome follows from the ranges. That's how checks go.
pub(super) fn decide_comparison(s: &mut Simplifier<'_>, op: &Op) -> Option<Atom> {
    let Op::Binary(op, a, b) = *op else { return None };
    let outcome = match op {
        _ if !is_integer(a) => return None,
        Lt | Le if s.holds(&[(a, b, (op == Lt).into())]) => true,
        Lt | Le if s.holds(&[(b, a, (op == Le).into())]) => false,
        Eq | Ne if s.holds(&[(a, b, 0), (b, a, 0)]) => op == Eq,
        Eq | Ne if s.holds(&[(a, b, 1)]) || s.holds(&[(b, a, 1)]) => op == Ne,
        _ => return None,
    };
    Some(Atom::bool(outcome))
}

/// The least or greatest of two integers whose order is known.
pub(super) fn decide_extremum(s: &mut Simplifier<'_>, op: &Op) -> Option<Atom> {
    let Op::Binary(op @ (Min | Max), a, b) = *op else { return None };
    let mut orders = [(a, b), (b, a)].into_iter().filter(|_| is_integer(a));
    let (low, high) = orders.find(|&(low, high)| s.holds(&[(low, high, 0)]))?;
    Some(if op == Min { low } else { high })
}

/// An index that is at most one turn out of range wraps without a division.
pub(super) fn wrap_once(s: &mut Simplifier<'_>, op: &Op) -> Option<Atom> {
    let Op::Binary(Mod, a, b) = *op else { return None };
    let zero = Atom::i64(0);
    if a.ty() != zero.ty() {
        return None;
    }
    let [low, high] = [Linear::gap(zero, a, 0), Linear::gap(a, b, 1)];
    let [lower, higher] = [&low, &high].map(|bound| bound.clone().plus(1, &Linear::of(b)));
    if s.all_hold(&[low.clone(), high.clone()]) {
        return Some(a);
    }
    let (condition, turned) = if s.all_hold(&[low, higher]) {
        (s.binary(Le, b, a), s.binary(Sub, a, b))
    } else if s.all_hold(&[lower, high, Linear::gap(zero, b, 1)]) {
        (s.binary(Lt, a, zero), s.binary(Add, a, b))
    } else {
        return None;
    };
    Some(s.emit(Op::Select(condition, turned, a)))
}

/// With no negative operand, rounding down is rounding toward zero, which the machine does.
pub(super) fn divide_naturals(s: &mut Simplifier<'_>, op: &Op) -> Option<Atom> {
    let Op::Binary(op @ (Div | Mod), a, b) = *op else { return None };
    let zero = Scalar::zero(a.ty().prim()).into();
    let applies = a.ty().prim().is_signed() && s.holds(&[(zero, a, 0), (zero, b, 1)]);
    applies.then(|| s.binary(if op == Div { Quot } else { Rem }, a, b))
}
