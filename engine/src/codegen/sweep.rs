//! The loops that write arrays: builds, scatters and histograms.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value};

use super::emitter::Emitter;
use super::fold::fieldwise;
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
        let (chunks, no_states) = (self.count_chunks(&team), self.word(0));
        self.in_chunks(&team, chunks, no_states, &arrays, |e, chunk| {
            e.fill(chunk.range, element, &chunk.extras);
        });
        arrays
    }

    fn fill(&mut self, range: Range, element: &Body, arrays: &[Val]) {
        let arrays: Vec<Place> = arrays.iter().cloned().map(Val::into_place).collect();
        self.in_lanes(range, element, Sink::Store(&arrays), Vec::new(), |e, range, state| {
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

    /// Only a histogram whose operations have neutral elements is divided, since each chunk then
    /// has bins of its own. Of several writes to one place in a scatter, the last wins.
    pub fn scatter(
        &mut self,
        targets: &[Atom],
        extent: Atom,
        element: &Body,
        combine: Option<&Body>,
    ) -> Vec<Val> {
        let targets: Vec<Place> = targets.iter().map(|&target| self.take_unique(target)).collect();
        let extent = self.scalar(extent);
        let ops = combine.and_then(fieldwise);
        match ops.and_then(|ops| Some((self.team(extent, element, combine)?, ops))) {
            Some((mut team, ops)) => {
                targets.iter().zip(ops).for_each(|(bins, op)| team.add_bins(bins.clone(), op));
                let (chunks, no_states) = (self.count_chunks(&team), self.word(0));
                self.in_chunks(&team, chunks, no_states, &[], |e, chunk| {
                    e.scatter_range(chunk.range, &chunk.bins, element, combine);
                });
            }
            None => {
                let start = self.word(0);
                self.scatter_range((start, extent), &targets, element, combine);
            }
        }
        targets.into_iter().map(Val::from).collect()
    }

    fn scatter_range(
        &mut self,
        range: Range,
        targets: &[Place],
        element: &Body,
        combine: Option<&Body>,
    ) {
        self.repeat(range, Vec::new(), |e, index, state| {
            e.with_element(element, index, |e, mut indices| {
                let values = indices.split_off(indices.len() - targets.len());
                let (indices, skip) = (Val::flatten(&indices), e.block_like(&[]));
                for target in targets {
                    for (&index, axis) in indices.iter().zip(&target.axes) {
                        let inside = e.ins().icmp(IntCC::UnsignedLessThan, index, axis.extent);
                        e.guard(inside, skip, &[]);
                    }
                }
                let places = targets.iter().map(|target| e.part(target, &indices)).collect();
                e.deposit(places, values, combine);
                e.jump(skip, &[]);
                e.switch_to(skip);
            });
            state
        });
    }

    fn deposit(&mut self, places: Vec<Place>, values: Vec<Val>, combine: Option<&Body>) {
        let Some(combine) = combine else {
            return self.write_all(places, values);
        };
        let old = places.iter().map(|place| {
            let place = self.lent(place.clone());
            self.read(place)
        });
        let args = old.chain(values).collect::<Vec<_>>();
        self.bind(&combine.params, args);
        self.enter(combine, Vec::new(), |e| {
            let merged = e.vals(&combine.results);
            e.write_all(places, merged);
        });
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
