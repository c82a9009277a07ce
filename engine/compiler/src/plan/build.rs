//! Builds, whose rows are made where they belong.

use itertools::Itertools;

use super::descriptor::{Descriptor, Operand};
use super::lanes::Sink;
use super::planner::Planner;
use crate::ir::{Atom, Body, Op, Var};
use crate::machine::{Control, Range, Value};

impl Planner<'_, '_> {
    pub fn build(
        &mut self,
        results: &[Var],
        extent: Atom,
        shapes: &[Vec<Atom>],
        element: &Body,
    ) -> Vec<Operand> {
        let extent = self.scalar(extent);
        let arrays = results.iter().zip(shapes).map(|(&result, shape)| {
            let inner = self.scalars(shape);
            self.room_for(result, extent, &inner).into()
        });
        let arrays: Vec<Operand> = arrays.collect();
        match self.parallel_loop(extent, element, None) {
            None => self.fill((Value::word(0), extent), element, &arrays),
            Some(shared) => {
                let in_chunks = |p: &mut Self, shared| {
                    let chunks = p.count_chunks(&shared);
                    p.in_chunks(&shared, chunks, &arrays, |p, it| {
                        p.fill(it.range, element, &it.extras)
                    });
                    Vec::new()
                };
                self.unless_short(shared, element, in_chunks, |p, range| {
                    p.for_each_index(range, |p, index| {
                        let rows = p.parts(&arrays, index);
                        p.fill_rows(index, element, rows);
                    });
                    Vec::new()
                });
            }
        }
        arrays
    }

    /// Writes the element's results at each index of a range.
    fn fill(&mut self, range: Range, element: &Body, arrays: &[Operand]) {
        let outputs = arrays.iter().cloned().map(Operand::into_array).collect_vec();
        self.in_lanes(range, element, Sink::Store(&outputs), Vec::new(), |p, index, nothing| {
            let rows = p.parts(arrays, index);
            p.fill_rows(index, element, rows);
            nothing
        });
    }

    /// A row that the element makes afresh is made in its place, and not copied there.
    fn fill_rows(&mut self, index: Value, element: &Body, rows: Vec<Descriptor>) {
        let arrays = element.results.iter().map(|&result| original_array(element, result));
        let mut offered = Vec::new();
        for (array, row) in arrays.zip(&rows) {
            let array = array.filter(|var| !self.destinations.contains_key(var));
            self.destinations.extend(array.map(|var| (var, row.clone())));
            offered.push(array);
        }
        self.with_element(element, index, |p, results| {
            for ((row, result), offered) in rows.into_iter().zip(results).zip(offered) {
                if offered.is_none_or(|var| p.destinations.remove(&var).is_some()) {
                    p.write(row, result);
                }
            }
        });
    }

    /// Lends the element's results to `consume`.
    pub fn with_element<T>(
        &mut self,
        element: &Body,
        index: Value,
        consume: impl FnOnce(&mut Self, Vec<Operand>) -> T,
    ) -> T {
        self.bind(&element.params, [Operand::Scalar(index)]);
        self.enter(element, Vec::new(), |p| {
            let results = p.operands(&element.results);
            consume(p, results)
        })
    }
}

/// The array that a body makes as its result, behind any copies that carry its guards.
fn original_array(body: &Body, result: Atom) -> Option<Var> {
    let result = result.as_var().filter(|var| var.ty.rank() > 0)?;
    Some(body.stmts.iter().rev().fold(result, |array, stmt| match stmt.op {
        Op::Copy(Atom::Var(source)) if stmt.results[0] == array => source,
        _ => array,
    }))
}
