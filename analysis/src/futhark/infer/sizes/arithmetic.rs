//! What two sizes would be to each other if the language did arithmetic. It doesn't, so this only
//! chooses the wording of a mismatch and its fix.

use rustc_hash::FxHashMap;

use super::Checker;
use crate::futhark::hir::Operator;
use crate::futhark::ty::{Arg, Fold, Head, Size, VarId};
use crate::with_stack;

/// The most terms that a polynomial may have, and the most nodes that are visited to find it.
const BUDGET: usize = 2000;

/// Each product of atoms, as their sorted indices, with its coefficient.
type Polynomial = FxHashMap<Vec<usize>, i128>;

pub(super) struct Difference {
    /// `found - expected`
    pub(super) value: i128,
    /// What had to be looked through, and what it stands for: a `let`-bound name or a `length`.
    pub(super) alias: Option<(Size, Size)>,
}

struct Normaliser<'a, 'c> {
    checker: &'c mut Checker<'a>,
    atoms: Vec<Size>,
    looks_through: bool,
    alias: Option<(Size, Size)>,
    budget: usize,
}

impl Checker<'_> {
    /// By how much two sizes differ, if that is a constant.
    pub(super) fn difference(&mut self, expected: &Size, found: &Size) -> Option<Difference> {
        let gap = Size::binary(Operator::Subtract, found.clone(), expected.clone());
        [false, true].into_iter().find_map(|looks_through| {
            let mut normaliser = Normaliser {
                checker: self,
                atoms: Vec::new(),
                looks_through,
                alias: None,
                budget: BUDGET,
            };
            let mut polynomial = normaliser.polynomial(&gap)?;
            let value = polynomial.remove(&Vec::new()).unwrap_or(0);
            polynomial
                .values()
                .all(|coefficient| *coefficient == 0)
                .then_some(Difference { value, alias: normaliser.alias })
        })
    }
}

impl Normaliser<'_, '_> {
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
            _ => match self.meaning(size) {
                Some(meaning) => {
                    self.alias.get_or_insert_with(|| (size.clone(), meaning.clone()));
                    with_stack(|| self.polynomial(&meaning))
                }
                None => Some(Polynomial::from_iter([(vec![self.atom(size)], 1)])),
            },
        }
    }

    fn meaning(&mut self, size: &Size) -> Option<Size> {
        let db = self.checker.at.db;
        let meaning = match (size.head(), size.operands()) {
            _ if !self.looks_through => None,
            (Head::Var(var), _) => {
                let VarId::Local(binding) = var.id else { return None };
                self.checker.definitions.get(&binding).or(self.checker.out.let_size(binding))
            }
            (Head::Apply, [function, _]) => match function.head() {
                Head::Global(global)
                    if global.name(db) == "length" && global.def(db).file(db).embedded(db) =>
                {
                    function
                        .args()
                        .iter()
                        .find_map(|arg| if let Arg::Size(size) = arg { Some(size) } else { None })
                }
                _ => None,
            },
            _ => None,
        };
        Some(self.checker.solver.size(&meaning?.clone()))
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
