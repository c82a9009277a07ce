//! The length of an axis, as a polynomial over the natural numbers, so that equal means identical.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};

use itertools::Itertools;

use super::{Lookup, Solution, Var};
use crate::Span;
use crate::with_stack;

/// Multiplying out sums is exponential, so a larger product is left as it stands.
const MAX_TERMS: usize = 64;

#[derive(Clone, Debug, Default)]
pub struct Length {
    /// The coefficient, never 0, of each sorted product of variables. The constant's is empty.
    terms: BTreeMap<Vec<Var>, u64>,
    /// The source that gave an array this length, or asked for it. Equality ignores it.
    pub origin: Option<Span>,
}

impl Length {
    pub fn constant(value: u64) -> Length {
        Length::from_terms([(Vec::new(), value)])
    }

    pub fn var(var: Var) -> Length {
        Length::from_terms([(vec![var], 1)])
    }

    fn from_terms(terms: impl IntoIterator<Item = (Vec<Var>, u64)>) -> Length {
        let mut sum = BTreeMap::<_, u64>::new();
        for (product, coefficient) in terms.into_iter().filter(|term| term.1 > 0) {
            let slot = sum.entry(product).or_default();
            *slot = slot.saturating_add(coefficient);
        }
        Length { terms: sum, origin: None }
    }

    pub fn at(self, origin: Span) -> Length {
        Length { origin: Some(origin), ..self }
    }

    pub fn terms(&self) -> impl DoubleEndedIterator<Item = (&[Var], u64)> + Clone {
        self.terms.iter().map(|(product, &coefficient)| (&product[..], coefficient))
    }

    pub fn vars(&self) -> impl Iterator<Item = Var> {
        self.terms.keys().flatten().copied()
    }

    pub fn as_constant(&self) -> Option<u64> {
        self.vars().next().is_none().then(|| self.terms.values().sum())
    }

    /// `(v, c)` if this is `v * c`.
    pub fn as_multiple(&self) -> Option<(Var, u64)> {
        match self.terms().exactly_one().ok()? {
            (&[var], coefficient) => Some((var, coefficient)),
            _ => None,
        }
    }

    pub fn plus(&self, other: &Length) -> Length {
        let terms = self.terms.clone().into_iter().chain(other.terms.clone());
        Length { origin: self.origin, ..Length::from_terms(terms) }
    }

    /// `None` if the product is too large to write out.
    pub fn times(&self, other: &Length) -> Option<Length> {
        let by_constant = self.as_constant().or(other.as_constant()).is_some();
        let size = |length: &Length| length.terms.len().max(length.vars().count());
        (by_constant || size(self) * size(other) <= MAX_TERMS).then(|| self.product(other))
    }

    fn product(&self, other: &Length) -> Length {
        let terms = self
            .terms()
            .cartesian_product(other.terms())
            .map(|((a, m), (b, n))| (a.iter().merge(b).copied().collect(), m.saturating_mul(n)));
        Length { origin: self.origin, ..Length::from_terms(terms) }
    }

    pub fn divided(&self, divisor: u64) -> Option<Length> {
        let exact = self.terms.values().all(|coefficient| coefficient % divisor == 0);
        let terms =
            self.terms().map(|(product, coefficient)| (product.to_vec(), coefficient / divisor));
        exact.then(|| Length { origin: self.origin, ..Length::from_terms(terms) })
    }

    /// What is left once all that it has in common with `other` is taken away.
    pub fn beyond(&self, other: &Length) -> Length {
        let terms = self.terms().map(|(product, coefficient)| {
            (product.to_vec(), coefficient.saturating_sub(*other.terms.get(product).unwrap_or(&0)))
        });
        Length { origin: self.origin, ..Length::from_terms(terms) }
    }

    pub fn substitute(&self, lookup: Lookup<'_>) -> Length {
        let solved = |var| match lookup(var) {
            Some(Solution::Length(length)) => with_stack(|| length.substitute(lookup)),
            _ => Length::var(var),
        };
        if let Some((var, 1)) = self.as_multiple() {
            // A bare variable only passes a length on, so the origin is that of its solution.
            let length = solved(var);
            return Length { origin: length.origin.or(self.origin), ..length };
        }
        let terms = self.terms().flat_map(|(product, coefficient)| {
            let factors = product.iter().map(|&var| solved(var));
            factors
                .fold(Length::constant(coefficient), |product, factor| product.product(&factor))
                .terms
        });
        Length { origin: self.origin, ..Length::from_terms(terms) }
    }
}

impl PartialEq for Length {
    fn eq(&self, other: &Length) -> bool {
        self.terms == other.terms
    }
}

impl Eq for Length {}

impl Hash for Length {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.terms.hash(state);
    }
}
