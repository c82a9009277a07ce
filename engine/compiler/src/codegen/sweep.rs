//! Builds, whose rows are made where they belong.

use cranelift_codegen::ir::Value;

use super::emitter::Emitter;
use super::lanes::Sink;
use super::parallel::Range;
use super::place::{Place, Val};
use crate::ir::{Atom, Body, Op, Var};

impl Emitter<'_, '_> {
    pub fn build(
        &mut self,
        results: &[Var],
        extent: Atom,
        shapes: &[Vec<Atom>],
        element: &Body,
    ) -> Vec<Val> {
        let extent = self.scalar(extent);
        let arrays = results.iter().zip(shapes).map(|(&result, shape)| {
            let inner = self.scalars(shape);
            self.room_for(result, extent, &inner).into()
        });
        let arrays: Vec<Val> = arrays.collect();
        let Some(team) = self.team(extent, element, None) else {
            let start = self.word(0);
            self.fill((start, extent), element, &arrays);
            return arrays;
        };
        let chunks = self.count_chunks(&team);
        self.in_chunks(&team, chunks, &arrays, |e, chunk| {
            e.fill(chunk.range, element, &chunk.extras);
        });
        arrays
    }

    fn fill(&mut self, range: Range, element: &Body, arrays: &[Val]) {
        let arrays: Vec<Place> = arrays.iter().cloned().map(Val::into_place).collect();
        self.in_stages(range, element, Vec::new(), |e, range, element, state| {
            e.fill_from(range, element, &arrays);
            state
        });
    }

    /// Writes the element's results at each index of a range.
    pub fn fill_from(&mut self, range: Range, element: &Body, arrays: &[Place]) {
        self.in_lanes(range, element, Sink::Store(arrays), Vec::new(), |e, range, state| {
            e.repeat(range, state, |e, index, state| {
                let rows = arrays.iter().map(|array| e.part(array, &[index])).collect();
                e.fill_rows(index, element, rows);
                state
            })
        });
    }

    /// A row that the element makes afresh is made in its place, and not copied there.
    fn fill_rows(&mut self, index: Value, element: &Body, rows: Vec<Place>) {
        let arrays = element.results.iter().map(|&result| original_array(element, result));
        let mut offered = Vec::new();
        for (array, row) in arrays.zip(&rows) {
            let array = array.filter(|var| !self.destinations.contains_key(var));
            self.destinations.extend(array.map(|var| (var, row.clone())));
            offered.push(array);
        }
        self.with_element(element, index, |e, vals| {
            for ((row, val), offered) in rows.into_iter().zip(vals).zip(offered) {
                if offered.is_none_or(|var| e.destinations.remove(&var).is_some()) {
                    e.write(row, val);
                }
            }
        });
    }

    /// Lends the element's results to `consume`.
    pub fn with_element<T>(
        &mut self,
        element: &Body,
        index: Value,
        consume: impl FnOnce(&mut Self, Vec<Val>) -> T,
    ) -> T {
        self.bind(&element.params, [Val::Scalar(index)]);
        self.enter(element, Vec::new(), |e| {
            let vals = e.vals(&element.results);
            consume(e, vals)
        })
    }

    pub fn write_all(&mut self, places: Vec<Place>, vals: Vec<Val>) {
        places.into_iter().zip(vals).for_each(|(place, val)| self.write(place, val));
    }
}

/// The array that a body's result is, behind any copies that carry its guards.
fn original_array(body: &Body, result: Atom) -> Option<Var> {
    let result = result.as_var().filter(|var| var.ty.rank() > 0)?;
    Some(body.stmts.iter().rev().fold(result, |array, stmt| match stmt.op {
        Op::Copy(Atom::Var(source)) if stmt.results[0] == array => source,
        _ => array,
    }))
}
