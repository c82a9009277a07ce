//! Arithmetic on natural numbers with the checks that Heh asks for, and the bodies that hold them.

use analysis::heh::Ordinal;
use analysis::heh::hir::Operator;
use compiler::ir::{Atom, BinaryOp, Body, FailureKind, Op, Prim, Var};

use super::Lowering;
use super::staged::{Natural, Staged};

const MAX: u64 = Ordinal::MAX_COEFFICIENT;

/// A nested body, what it gives, and whether it may fail.
pub(super) struct Nested {
    pub body: Body,
    pub value: Staged,
    pub may_fail: bool,
}

impl Lowering<'_> {
    pub(super) fn operate(&mut self, operator: Operator, a: Natural, b: Natural) -> Option<Staged> {
        if operator.is_comparison() {
            return Some(Staged::Boolean(self.compare(operator, a, b)));
        }
        let (op, low, high) = match operator {
            Operator::Add => (BinaryOp::Add, a.low + b.low, a.high + b.high),
            Operator::Multiply => {
                (BinaryOp::Mul, a.low.saturating_mul(b.low), a.high.saturating_mul(b.high))
            }
            Operator::Subtract => {
                self.require(Operator::LessOrEqual, b, a)?;
                (BinaryOp::Sub, a.low.saturating_sub(b.high), a.high - b.low)
            }
            _ => {
                self.require(Operator::Less, Natural::constant(0), b)?;
                match (operator, a.exact().zip(b.exact())) {
                    (Operator::Divide, _) => {
                        (BinaryOp::Quot, a.low / b.high, a.high / b.low.max(1))
                    }
                    (_, Some((a, b))) => (BinaryOp::Rem, a % b, a % b),
                    (_, None) => (BinaryOp::Rem, 0, a.high.min(b.high - 1)),
                }
            }
        };
        let atom = self.b.binary(op, a.atom, b.atom);
        if high > i64::MAX as u64 {
            self.check_product(a.atom, b.atom, atom)?;
        }
        let unchecked = Natural { atom, low, high };
        self.require(Operator::LessOrEqual, unchecked, Natural::constant(MAX))?;
        Some(Staged::Natural(match low == high.min(MAX) {
            true => Natural::constant(low),
            false => Natural { high: high.min(MAX), ..unchecked },
        }))
    }

    /// That a product has not wrapped.
    fn check_product(&mut self, a: Atom, b: Atom, product: Atom) -> Option<()> {
        let upper = self.b.binary(BinaryOp::MulHigh, a, b);
        let is_one_word = self.b.binary(BinaryOp::Eq, upper, Atom::i64(0));
        let is_positive = self.b.binary(BinaryOp::Le, Atom::i64(0), product);
        self.check(is_one_word)?;
        self.check(is_positive)
    }

    pub(super) fn compare(&mut self, operator: Operator, a: Natural, b: Natural) -> Atom {
        // The outcomes at the two extremes, between which a number may also equal the other.
        let orders = [a.low.cmp(&b.high), a.high.cmp(&b.low)];
        let may_equal = a.low <= b.high && b.low <= a.high;
        let possible = orders.into_iter().chain(may_equal.then_some(std::cmp::Ordering::Equal));
        if let Ok(Some(truth)) =
            itertools::Itertools::all_equal_value(&mut possible.map(|it| operator.holds(it)))
        {
            return Atom::bool(truth);
        }
        let (op, a, b) = match operator {
            Operator::Equal => (BinaryOp::Eq, a, b),
            Operator::Unequal => (BinaryOp::Ne, a, b),
            Operator::Less => (BinaryOp::Lt, a, b),
            Operator::LessOrEqual => (BinaryOp::Le, a, b),
            Operator::Greater => (BinaryOp::Lt, b, a),
            _ => (BinaryOp::Le, b, a),
        };
        self.b.binary(op, a.atom, b.atom)
    }

    pub(super) fn require(&mut self, operator: Operator, a: Natural, b: Natural) -> Option<()> {
        let condition = self.compare(operator, a, b);
        self.check(condition)
    }

    /// It has no message, as the evaluator finds the failure again.
    fn check(&mut self, condition: Atom) -> Option<()> {
        match condition.as_const() {
            Some(truth) => truth.to_bool().then_some(()),
            None => {
                let proof = self.b.assert(FailureKind::Other, condition, Vec::new());
                self.proofs.push(proof);
                Some(())
            }
        }
    }

    /// An atom that can be had only once every check so far has passed, so that its bounds hold.
    pub(super) fn checked(&mut self, atom: Atom) -> Atom {
        self.b.guarded(atom, &self.proofs)
    }

    /// Keeps the statement that gave `results` alive for the sake of its checks.
    pub(super) fn keep(&mut self, results: &[Atom]) -> Option<()> {
        let hidden = self.b.value(Op::Opaque(*results.first()?));
        let number = self.b.convert(Prim::I64, hidden);
        let condition = self.b.binary(BinaryOp::Le, Atom::i64(0), number);
        self.check(condition)
    }

    /// A body whose results are the leaves of what `lower` gives.
    pub(super) fn body(
        &mut self,
        params: Vec<Var>,
        lower: impl FnOnce(&mut Self) -> Option<Staged>,
    ) -> Option<Nested> {
        let outer = self.proofs.len();
        self.b.begin();
        let value = lower(self)?;
        let proofs = self.proofs.split_off(outer);
        let leaves = value.leaves()?.into_iter();
        let results = leaves.map(|(atom, _)| self.b.guarded(atom, &proofs)).collect();
        Some(Nested { body: self.b.end(params, results), value, may_fail: !proofs.is_empty() })
    }

    /// Chooses between two values of one form. `arm` is told which one to lower.
    pub(super) fn branch(
        &mut self,
        condition: Atom,
        arm: &mut dyn FnMut(&mut Self, bool) -> Option<Staged>,
    ) -> Option<Staged> {
        if let Some(truth) = condition.as_const() {
            return arm(self, truth.to_bool());
        }
        let was_uncertain = std::mem::replace(&mut self.is_uncertain, true);
        let then = self.body(Vec::new(), |this| arm(this, true))?;
        let otherwise = self.body(Vec::new(), |this| arm(this, false))?;
        self.is_uncertain = was_uncertain;
        then.value.has_form_of(&otherwise.value).then_some(())?;
        let results =
            self.b.emit(Op::Branch { condition, then: then.body, otherwise: otherwise.body });
        if then.may_fail || otherwise.may_fail {
            self.keep(&results)?;
        }
        let pairs = then.value.leaves()?.into_iter().zip(otherwise.value.leaves()?);
        then.value.with_leaves(results.into_iter().zip(pairs.map(|(a, b)| a.1.max(b.1))))
    }
}
