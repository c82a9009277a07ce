//! Computes what an iteration of the interior adds, from the place where it's added.

use itertools::{Itertools, izip};
use rustc_hash::{FxHashMap, FxHashSet};

use super::interior::{Interior, Regular};
use crate::ir::{Atom, Body, Builder, Stmt, Substitution, Type, Var};
use crate::rewrite::nature;

/// What costs no more than this is computed again for each term, rather than stored.
const LIGHT: usize = 4;
const MOST_STORED: usize = 8;

pub struct Terms<'a> {
    interior: &'a Interior,
    /// For the costly scalars that terms share, their values throughout the interior.
    stored: FxHashMap<Var, Atom>,
}

impl<'a> Terms<'a> {
    /// Emits the arrays that are worth storing. `counts` are the extents of the interior.
    pub fn new(builder: &mut Builder, interior: &'a Interior, counts: &[Atom]) -> Option<Self> {
        let mut terms = Terms { interior, stored: FxHashMap::default() };
        let shared = terms.worth_storing();
        (shared.len() <= MOST_STORED).then_some(())?;
        if !shared.is_empty() {
            let wanted = shared.iter().map(|&var| var.into()).collect_vec();
            let lows = interior.axes.iter().map(|axis| axis.low).collect_vec();
            let arrays = tabulate_all(builder, counts, &[], wanted.len(), &|builder, at| {
                terms.evaluate(builder, &wanted, at, &lows)
            });
            terms.stored = izip!(shared, arrays).collect();
        }
        Some(terms)
    }

    /// The sum of all that is added at a place to which each term comes from the interior.
    pub fn sum(&self, builder: &mut Builder, place: &[Atom]) -> Atom {
        let values = self.interior.terms.iter().map(|term| {
            let back = term.offsets.iter().map(|&it| builder.sub(Atom::i64(0), it)).collect_vec();
            self.evaluate(builder, &[term.value], place, &back)[0]
        });
        let values = values.collect_vec();
        values.into_iter().tree_reduce(|a, b| builder.add(a, b)).expect("a stencil has terms")
    }

    fn worth_storing(&self) -> Vec<Var> {
        let cost = |wanted: &[Atom]| -> usize {
            self.slice(wanted, |_| false).0.iter().map(|stmt| nature::cost(&stmt.op)).sum()
        };
        let values = self.interior.terms.iter().map(|term| term.value).collect_vec();
        let apart: usize = values.iter().map(|&value| cost(&[value])).sum();
        if apart <= 2 * cost(&values) + LIGHT * values.len() {
            return Vec::new();
        }
        let readers = values.iter().flat_map(|&value| self.slice(&[value], |_| false).1).counts();
        let is_worthy = |var: Var| {
            matches!(var.ty, Type::Scalar(_)) && readers[&var] > 1 && cost(&[var.into()]) > LIGHT
        };
        let reached = self.slice(&values, is_worthy).1;
        reached.into_iter().filter(|&var| is_worthy(var)).sorted().collect()
    }

    /// The work that gives these values from those that are given, and every variable that it reads.
    fn slice(
        &self,
        wanted: &[Atom],
        is_given: impl Fn(Var) -> bool,
    ) -> (Vec<&'a Stmt>, FxHashSet<Var>) {
        let mut needed: FxHashSet<Var> = wanted.iter().filter_map(|it| it.as_var()).collect();
        let mut stmts = Vec::new();
        for stmt in self.interior.work.iter().rev() {
            if stmt.results.iter().any(|&var| needed.contains(&var) && !is_given(var)) {
                needed.extend(stmt.free_vars());
                stmts.push(stmt);
            }
        }
        stmts.reverse();
        (stmts, needed)
    }

    /// Emits the values in the iteration whose indices are `at` plus `shifts`.
    fn evaluate(
        &self,
        builder: &mut Builder,
        wanted: &[Atom],
        at: &[Atom],
        shifts: &[Atom],
    ) -> Vec<Atom> {
        let (stmts, needed) = self.slice(wanted, |var| self.stored.contains_key(&var));
        let moved = |builder: &mut Builder, axis: usize, offset: Atom| {
            let offset = builder.add(shifts[axis], offset);
            builder.add(at[axis], offset)
        };
        let mut names = Substitution::default();
        for var in needed.into_iter().sorted() {
            let value = match (self.interior.regular.get(&var), self.stored.get(&var)) {
                (Some(&Regular::Steady(value)), _) => value,
                (Some(&Regular::Shifted(axis, offset)), _) => moved(builder, axis, offset),
                (_, Some(&array)) => {
                    let place = self.interior.axes.iter().enumerate().map(|(axis, it)| {
                        let back = builder.sub(Atom::i64(0), it.low);
                        moved(builder, axis, back)
                    });
                    let place = place.collect_vec();
                    builder.index(array, &place)
                }
                _ => continue,
            };
            names.insert(var, value);
        }
        let stmts = stmts.into_iter().cloned().collect();
        builder
            .inline_with(&Body { params: Vec::new(), stmts, results: wanted.to_vec() }, &mut names)
    }
}

type Element<'a> = &'a dyn Fn(&mut Builder, &[Atom]) -> Vec<Atom>;

/// An array of this shape for each of `count` scalars. `at` has the indices so far.
fn tabulate_all(
    builder: &mut Builder,
    shape: &[Atom],
    at: &[Atom],
    count: usize,
    element: Element<'_>,
) -> Vec<Atom> {
    let Some((&extent, inner)) = shape.split_first() else { return element(builder, at) };
    builder.build(extent, vec![inner.to_vec(); count], |builder, index| {
        tabulate_all(builder, inner, &[at, &[index]].concat(), count, element)
    })
}
