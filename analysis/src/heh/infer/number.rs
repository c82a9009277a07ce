//! What is known of one ordinal: a range that it lies in, and perhaps a term that it equals.

use std::sync::Arc;

use crate::heh::hir::{BindingId, Operator};
use crate::heh::{Ordinal, Undefined};

/// A longer term would say less than it costs to read.
const MAX_TERM_SIZE: usize = 9;

#[derive(Clone, Debug, PartialEq)]
pub struct Number {
    pub low: Ordinal,
    /// It's less than this. There may be no such bound.
    pub below: Option<Ordinal>,
    /// Never for an exact one.
    pub term: Option<Arc<Term>>,
}

/// A value, in the names of the program.
#[derive(Debug, PartialEq)]
pub enum Term {
    Constant(Ordinal),
    Name(BindingId),
    /// `|a|.[k]`.
    Axis(BindingId, usize),
    /// `v.[k]`.
    Entry(BindingId, usize),
    Binary(Operator, Arc<Term>, Arc<Term>),
}

impl Number {
    pub const ANY: Self = Self { low: Ordinal::ZERO, below: None, term: None };

    pub fn exactly(ordinal: Ordinal) -> Self {
        Self { below: successor(&ordinal), low: ordinal, term: None }
    }

    pub fn between(low: Ordinal, below: Option<Ordinal>) -> Self {
        Self { low, below, term: None }
    }

    pub fn any_finite() -> Self {
        Self::between(Ordinal::ZERO, Some(Ordinal::omega()))
    }

    /// The same, with a term if it has none and needs one.
    pub fn called(self, term: Term) -> Self {
        match self.term.is_none() && self.exact().is_none() {
            true => Self { term: Some(Arc::new(term)), ..self },
            false => self,
        }
    }

    pub fn exact(&self) -> Option<&Ordinal> {
        let is_exact = match (&self.low, self.below.as_ref()?) {
            (Ordinal::Finite(low), below) => below.finite() == Some(low + 1),
            (low, below) => below.predecessor().as_ref() == Some(low),
        };
        is_exact.then_some(&self.low)
    }

    pub fn count(&self) -> Option<usize> {
        usize::try_from(self.exact()?.finite()?).ok()
    }

    pub fn is_finite(&self) -> bool {
        self.below.as_ref().is_some_and(|below| below.is_finite() || *below == Ordinal::omega())
    }

    pub fn admits(&self, ordinal: &Ordinal) -> bool {
        self.low <= *ordinal && self.below.as_ref().is_none_or(|below| ordinal < below)
    }

    /// The least ordinal that it can't exceed.
    pub fn ceiling(&self) -> Option<Ordinal> {
        self.below.as_ref().map(|below| below.predecessor().unwrap_or_else(|| below.clone()))
    }

    pub fn is_surely_below(&self, other: &Self) -> bool {
        self.below.as_ref().is_some_and(|below| *below <= other.low)
    }

    pub fn is_surely_at_most(&self, other: &Self) -> bool {
        self.ceiling().is_some_and(|ceiling| ceiling <= other.low)
    }

    pub fn surely_differs(&self, other: &Self) -> bool {
        self.is_surely_below(other) || other.is_surely_below(self)
    }

    /// With `widen`, a bound that `other` moves goes a long way, so that a loop soon stands still.
    pub fn join(&self, other: &Self, widen: bool) -> Self {
        let low = match widen && other.low < self.low {
            true => Ordinal::ZERO,
            false => self.low.clone().min(other.low.clone()),
        };
        let mut below = self.below.clone().zip(other.below.clone()).map(|(a, b)| a.max(b));
        if widen && below != self.below {
            below = (self.is_finite() && other.is_finite()).then(Ordinal::omega);
        }
        Self { low, below, term: self.term.clone().filter(|_| self.term == other.term) }
    }

    /// The outcome of a comparison, if it's certain.
    pub fn compare(&self, operator: Operator, other: &Self) -> Option<bool> {
        let either = |holds: bool, fails: bool| (holds || fails).then_some(holds);
        match operator {
            Operator::Less => either(self.is_surely_below(other), other.is_surely_at_most(self)),
            Operator::Equal => {
                let is_same = self.exact().is_some() && self.exact() == other.exact();
                either(is_same, self.surely_differs(other))
            }
            Operator::Greater => other.compare(Operator::Less, self),
            Operator::LessOrEqual => other.compare(Operator::Less, self).map(|truth| !truth),
            Operator::GreaterOrEqual => self.compare(Operator::Less, other).map(|truth| !truth),
            _ => self.compare(Operator::Equal, other).map(|truth| !truth),
        }
    }

    /// An error only if the operation is sure to fail.
    pub fn apply(&self, operator: Operator, other: &Self) -> Result<Self, Undefined> {
        if let (Some(a), Some(b)) = (self.exact(), other.exact()) {
            return a.apply(operator, b).map(Self::exactly);
        }
        let (low, mut below) = self.bounds(operator, other)?;
        if self.is_finite() && other.is_finite() {
            below = Some(below.map_or_else(Ordinal::omega, |below| below.min(Ordinal::omega())));
        }
        let range = Self::between(low.unwrap_or(Ordinal::ZERO), below);
        let term = self.as_term().zip(other.as_term()).filter(|_| range.exact().is_none());
        Ok(Self { term: term.and_then(|(a, b)| Term::simplified(operator, a, b)), ..range })
    }

    /// Each operation is monotonic in both operands, though strictly so in one at most.
    fn bounds(
        &self,
        operator: Operator,
        other: &Self,
    ) -> Result<(Option<Ordinal>, Option<Ordinal>), Undefined> {
        let of = |a: Option<Ordinal>, b: Option<Ordinal>| a?.apply(operator, &b?).ok();
        let (least, other_least) = (Some(self.low.clone()), Some(other.low.clone()));
        Ok(match operator {
            Operator::Add => (of(least, other_least), of(self.ceiling(), other.below.clone())),
            Operator::Multiply => (
                of(least, other_least),
                of(self.ceiling(), other.ceiling()).and_then(|it| successor(&it)),
            ),
            Operator::Subtract if self.is_surely_below(other) => return Err(Undefined::Negative),
            Operator::Subtract => (of(least, other.ceiling()), of(self.below.clone(), other_least)),
            _ if other.count() == Some(0) => return Err(Undefined::DivisionByZero),
            Operator::Divide => {
                let greatest = of(self.ceiling(), other_least.max(Some(Ordinal::ONE)));
                (of(least, other.ceiling()), greatest.and_then(|it| successor(&it)))
            }
            _ => (None, [self.below.clone(), other.ceiling()].into_iter().flatten().min()),
        })
    }

    fn as_term(&self) -> Option<Arc<Term>> {
        self.term.clone().or_else(|| Some(Arc::new(Term::Constant(self.exact()?.clone()))))
    }
}

impl Term {
    /// By the laws of ordinals alone: `1 + n` is not `n + 1`, and `(n + 1) - 1` is not `n`.
    fn simplified(operator: Operator, left: Arc<Term>, right: Arc<Term>) -> Option<Arc<Term>> {
        use {Operator::*, Ordinal::Finite, Term::*};
        match (operator, &*left, &*right) {
            (Add | Subtract, _, Constant(Finite(0)))
            | (Multiply | Divide, _, Constant(Finite(1))) => Some(left),
            (Add, Constant(Finite(0)), _) | (Multiply, Constant(Finite(1)), _) => Some(right),
            (Subtract, Binary(Add, a, b), _) if *a == right => Some(b.clone()),
            (Add, _, Binary(Subtract, a, b)) if *b == left => Some(a.clone()),
            (Add, Binary(Add, a, b), Constant(c)) if let Constant(b) = &**b => {
                Some(Arc::new(Binary(Add, a.clone(), Arc::new(Constant(b.plus(c).ok()?)))))
            }
            _ => Some(Arc::new(Binary(operator, left, right)))
                .filter(|it| it.size() <= MAX_TERM_SIZE),
        }
    }

    fn size(&self) -> usize {
        match self {
            Self::Binary(_, left, right) => 1 + left.size() + right.size(),
            _ => 1,
        }
    }
}

/// As a bound, so it may be one more than the largest number.
fn successor(ordinal: &Ordinal) -> Option<Ordinal> {
    match ordinal {
        Ordinal::Finite(n) => Some(Ordinal::Finite(n + 1)),
        _ => ordinal.plus(&Ordinal::ONE).ok(),
    }
}

#[test]
fn a_range_holds_every_result() {
    use Operator::*;
    let points = ["0", "1", "2", "3", "7", "w", "w+1", "w+4", "w*2", "w*2+1", "w^2", "w^2+w+1"];
    let points = points.map(|text| text.parse::<Ordinal>().expect("it is an ordinal"));
    let mut rng = fastrand::Rng::with_seed(9);
    let mut sample = || {
        let at = rng.usize(..points.len());
        let below = points.get(rng.usize(at + 1..=points.len())).cloned();
        (points[at].clone(), Number::between(points[rng.usize(..=at)].clone(), below))
    };
    for _ in 0..3000 {
        let ((a, of_a), (b, of_b)) = (sample(), sample());
        for operator in [Add, Subtract, Multiply, Divide, Remainder] {
            if let Ok(result) = a.apply(operator, &b) {
                let range = of_a.apply(operator, &of_b);
                assert!(range.is_ok_and(|it| it.admits(&result)), "{of_a:?} {operator:?} {of_b:?}");
            }
        }
        for operator in [Equal, Unequal, Less, LessOrEqual, Greater, GreaterOrEqual] {
            assert_ne!(of_a.compare(operator, &of_b), operator.holds(a.cmp(&b)).map(|it| !it));
        }
    }
}
