//! The loop that writes what a filter keeps: its blocks on threads, and its steps without a branch.

use itertools::{Itertools, izip};

use super::descriptor::Operand;
use super::planner::Planner;
use crate::ir::{Atom, Body, Op};
use crate::machine::Control;

impl Planner<'_, '_> {
    /// A reduction whose steps write to different places. Nothing if it's to run in order.
    pub fn in_disjoint_steps(
        &mut self,
        extent: Atom,
        element: &Body,
        start: &[Atom],
        combine: &Body,
    ) -> Option<Vec<Operand>> {
        start.iter().all(|field| field.ty().rank() > 0).then_some(())?;
        let extent = self.scalar(extent);
        let shared = self.parallel_loop(extent, element, Some(combine))?;
        let arrays = start.iter().map(|&array| self.take_unique(array).into()).collect_vec();
        let chunks = self.count_chunks(&shared);
        self.in_chunks(&shared, chunks, &arrays, |p, chunk| {
            p.for_each_index(chunk.range, |p, index| {
                p.with_element(element, index, |p, element| {
                    // Each step finds the arrays unshared, and hands the same reference back.
                    let (state, rest) = combine.params.split_at(start.len());
                    p.bind(rest, element);
                    let references = p.bind_owned(state, chunk.extras.clone());
                    p.evaluate(combine, references);
                });
            });
        });
        Some(arrays)
    }

    /// Nothing unless one arm only writes a scalar to each of some arrays, in place, and the other gives them
    /// as they are.
    pub fn update_or_discard(
        &mut self,
        condition: Atom,
        then: &Body,
        otherwise: &Body,
    ) -> Option<Vec<Operand>> {
        let count = then.results.len();
        (count > 0 && then.stmts.len() == count && otherwise.stmts.is_empty()).then_some(())?;
        let writes =
            izip!(&then.stmts, &then.results, &otherwise.results).map(|(stmt, &new, &old)| {
                let Op::Update { array, indices, value } = &stmt.op else { return None };
                let is_plain = (*array, stmt.results[0].into()) == (old, new)
                    && value.ty().rank() == 0
                    && self.unit.analysis.in_place.contains(stmt.results[0]);
                is_plain.then_some((indices, *value))
            });
        let writes: Vec<_> = writes.collect::<Option<_>>()?;
        let (condition, references) = (self.scalar(condition), self.scope.give_up_dying());
        let (arrays, nowhere) = (self.evaluate(otherwise, references), self.scratch(1));
        for (array, (indices, value)) in izip!(&arrays, writes) {
            let (indices, value) = (self.scalars(indices), self.operand(value));
            let mut place = self.part(&array.clone().into_array(), &indices);
            place.data = self.select(condition, place.data, nowhere);
            self.write(place, value);
        }
        Some(arrays)
    }
}
