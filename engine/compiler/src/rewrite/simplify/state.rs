//! What stays the same in the state of a loop or a fold.

use itertools::{Itertools, izip};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Guarded, Simplifier};
use crate::ir::{Atom, BinaryOp, Body, Op, Var};

/// What loops leave as it started, by their results. A walk finds that out at the end of a loop's
/// body, and so it's the next walk that knows it inside.
#[derive(Default)]
pub struct Invariants {
    values: FxHashSet<Var>,
    extents: FxHashSet<(Var, usize)>,
    small_shapes: FxHashMap<Var, Vec<usize>>,
}

impl Invariants {
    pub fn keeps_shape(&self, result: Var) -> bool {
        (0..result.ty.rank()).all(|axis| self.extents.contains(&(result, axis)))
    }

    /// If it's an array of a few elements, with the same constant extents throughout.
    pub fn small_shape(&self, result: Var) -> Option<&[usize]> {
        self.small_shapes.get(&result).map(Vec::as_slice)
    }

    pub fn len(&self) -> usize {
        self.values.len() + self.extents.len()
    }
}

impl Simplifier<'_> {
    /// A field that a loop's step doesn't change is what it started as.
    pub(super) fn drop_unchanged(&mut self, results: &[Var], start: &[Atom], step: &Body) {
        for (&result, &first, &param, &next) in izip!(results, start, &step.params, &step.results) {
            if self.stays(first, param.into(), next) {
                self.invariants.values.insert(result);
                self.replace(result, first);
            }
        }
    }

    /// Each of `sources` has a value that each field may take.
    pub(super) fn note_small(&mut self, results: &[Var], sources: &[&[Atom]]) {
        for (field, &result) in results.iter().enumerate() {
            let mut shapes = sources.iter().map(|values| self.small_shape(values[field]));
            if let Ok(Some(shape)) = shapes.all_equal_value() {
                self.invariants.small_shapes.insert(result, shape);
            }
        }
    }

    /// Whether `next` is `first` again, given that `state` is.
    fn stays(&self, first: Atom, state: Atom, next: Atom) -> bool {
        let is_first = |atom| atom == first || atom == state;
        is_first(next)
            || matches!(self.definition(next), Some(&Op::Binary(BinaryOp::Min | BinaryOp::Max, a, b)) if is_first(a) && is_first(b))
    }

    pub(super) fn enter_state(&mut self, params: &[Var], results: &[Var], start: &[Atom]) {
        for (&param, &result, &first) in izip!(params, results, start) {
            if self.invariants.values.contains(&result) {
                self.replacements.insert(param, Guarded { atom: first, proofs: Vec::new() });
            }
            let shape = self.kept_extents(result, first);
            self.complete_shape(param, |axis| shape[axis].clone());
        }
    }

    fn kept_extents(&self, result: Var, first: Atom) -> Vec<Option<Guarded>> {
        let extents = self.shape(first).iter().enumerate();
        extents
            .map(|(axis, extent)| {
                self.invariants.extents.contains(&(result, axis)).then(|| extent.clone())
            })
            .collect()
    }

    /// Takes every extent of the state to be invariant, and drops those for which the step doesn't
    /// then give the same again. What remains holds by induction, even if arrays change places.
    pub(super) fn invariant_shapes(
        &mut self,
        results: &[Var],
        start: &[Atom],
        step: &Body,
    ) -> Vec<Vec<Option<Guarded>>> {
        let mut candidates = Vec::new();
        for (&result, &first, &param, &next) in izip!(results, start, &step.params, &step.results) {
            let extents =
                izip!(self.shape(first), self.shape(param.into()), self.shape(next)).enumerate();
            candidates
                .extend(extents.map(|(axis, (a, b, c))| ((result, axis), a.atom, b.atom, c.atom)));
        }
        loop {
            let assumed: FxHashMap<Atom, Atom> =
                candidates.iter().map(|&(_, first, now, _)| (now, first)).collect();
            let count = candidates.len();
            candidates.retain(|(_, first, _, next)| assumed.get(next).unwrap_or(next) == first);
            if candidates.len() == count {
                break;
            }
        }
        self.invariants.extents.extend(candidates.iter().map(|candidate| candidate.0));
        izip!(results, start).map(|(&result, &first)| self.kept_extents(result, first)).collect()
    }
}
