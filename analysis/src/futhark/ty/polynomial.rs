//! What sizes would be if the language did arithmetic. It doesn't, so this serves only to show them.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Fold, Head, Size, Ty};
use crate::futhark::hir::Operator;
use crate::with_stack;

/// The most terms that a polynomial may have, and the most nodes that are visited to find it.
const BUDGET: usize = 2000;

/// Each product of atoms, as their sorted indices, with its coefficient.
type Polynomial = FxHashMap<Vec<usize>, i128>;

struct Normaliser<'a> {
    atoms: Vec<Size>,
    /// What a part that is no sum or product stands for, if anything.
    meaning: &'a mut dyn FnMut(&Size) -> Option<Size>,
    budget: usize,
}

impl Ty {
    pub fn simplified(&self) -> Self {
        (|size: &Size| Some(size.simplified())).ty(self)
    }
}

impl Size {
    /// `n - 3` for `1 + (n - 3 - 1)`. It stays as it is unless that is shorter.
    pub fn simplified(&self) -> Self {
        let mut quotient = |size: &Self| {
            let (&Head::Binary(operator), [a, b]) = (size.head(), size.operands()) else {
                return None;
            };
            let [a, b] = [a, b].map(Self::simplified);
            let simple = match (operator, a.as_int(), b.as_int()) {
                (Operator::Divide, Some(a), Some(b @ 1..)) => Self::int(a.div_euclid(b)),
                (Operator::Divide, _, Some(1)) => a,
                _ => Self::binary(operator, a, b),
            };
            (simple != *size).then_some(simple)
        };
        let normal = self.normalised(&mut quotient);
        normal.filter(|it| it.weight() < self.weight()).unwrap_or_else(|| self.clone())
    }

    /// As a sum of products: what is added, then what is taken away, each with its constant last.
    pub(crate) fn normalised(
        &self,
        meaning: &mut dyn FnMut(&Self) -> Option<Self>,
    ) -> Option<Self> {
        let mut normaliser = Normaliser { atoms: Vec::new(), meaning, budget: BUDGET };
        let terms =
            normaliser.polynomial(self)?.into_iter().filter(|(_, coefficient)| *coefficient != 0);
        let terms = terms.sorted_by_key(|(atoms, coefficient)| {
            (*coefficient < 0, atoms.is_empty(), atoms.clone())
        });
        let mut total = None;
        for (atoms, coefficient) in terms {
            let operator = if coefficient < 0 { Operator::Subtract } else { Operator::Add };
            let factor = if total.is_some() { coefficient.checked_abs()? } else { coefficient };
            let factor = (factor != 1 || atoms.is_empty()).then(|| Self::int(factor));
            let factors =
                factor.into_iter().chain(atoms.iter().map(|&it| normaliser.atoms[it].clone()));
            let term = factors.reduce(|a, b| Self::binary(Operator::Multiply, a, b))?;
            total = Some(total.map_or(term.clone(), |total| Self::binary(operator, total, term)));
        }
        Some(total.unwrap_or_else(|| Self::int(0)))
    }
}

impl Normaliser<'_> {
    fn polynomial(&mut self, size: &Size) -> Option<Polynomial> {
        self.budget = self.budget.checked_sub(1)?;
        let constant = |value| Polynomial::from_iter([(Vec::new(), value)]);
        match (size.head(), size.operands()) {
            (Head::Int(value, _), _) => Some(constant(*value)),
            (Head::Negate, [a]) => product(&constant(-1), &self.polynomial(a)?),
            (Head::Binary(Operator::Add), [a, b]) => sum(self.polynomial(a)?, self.polynomial(b)?),
            (Head::Binary(Operator::Subtract), [a, b]) => {
                sum(self.polynomial(a)?, product(&constant(-1), &self.polynomial(b)?)?)
            }
            (Head::Binary(Operator::Multiply), [a, b]) => {
                product(&self.polynomial(a)?, &self.polynomial(b)?)
            }
            _ => match (self.meaning)(size) {
                Some(meaning) => with_stack(|| self.polynomial(&meaning)),
                None => Some(Polynomial::from_iter([(vec![self.atom(size)], 1)])),
            },
        }
    }

    fn atom(&mut self, size: &Size) -> usize {
        self.atoms.iter().position(|atom| atom == size).unwrap_or_else(|| {
            self.atoms.push(size.clone());
            self.atoms.len() - 1
        })
    }
}

fn sum(
    mut total: Polynomial,
    terms: impl IntoIterator<Item = (Vec<usize>, i128)>,
) -> Option<Polynomial> {
    for (atoms, coefficient) in terms {
        let entry = total.entry(atoms).or_default();
        *entry = entry.checked_add(coefficient)?;
    }
    Some(total)
}

fn product(a: &Polynomial, b: &Polynomial) -> Option<Polynomial> {
    if a.len() * b.len() > BUDGET {
        return None;
    }
    let terms = itertools::iproduct!(a, b).map(|((a_atoms, a), (b_atoms, b))| {
        let mut atoms = [a_atoms.as_slice(), b_atoms].concat();
        atoms.sort_unstable();
        Some((atoms, a.checked_mul(*b)?))
    });
    sum(Polynomial::default(), terms.collect::<Option<Vec<_>>>()?)
}
