//! Scatters and histograms.
//!
//! Of several writes to one place in a scatter the last wins, so it runs in order. A histogram's
//! chunks have bins of their own, which are merged in order.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value};

use super::emitter::Emitter;
use super::operator::fieldwise;
use super::parallel::{Range, Team};
use super::place::{Place, Val};
use crate::ir::{Atom, Body, Prim, Scalar};

#[derive(Clone, Copy)]
struct Scatter<'a> {
    element: &'a Body,
    combine: Option<&'a Body>,
}

/// Where values go.
struct Bins<'a> {
    targets: &'a [Place],
    /// If the bins start with nothing in them, which of them have a value yet.
    filled: Option<&'a Place>,
}

impl Emitter<'_, '_> {
    pub fn scatter(
        &mut self,
        targets: &[Atom],
        extent: Atom,
        element: &Body,
        combine: Option<&Body>,
    ) -> Vec<Val> {
        let targets: Vec<Place> = targets.iter().map(|&target| self.take_unique(target)).collect();
        let (scatter, range) = (Scatter { element, combine }, (self.word(0), self.scalar(extent)));
        let ops = combine.and_then(fieldwise);
        let is_flat = targets.iter().all(|target| target.axes.len() == 1);
        let team = match combine {
            None => self.refuse_threads(element, "the last write to a place must win"),
            Some(_) if ops.is_none() && !is_flat => self
                .refuse_threads(element, "its operator is its own, and its bins aren't a vector"),
            Some(_) => self.team(range.1, element, combine),
        };
        self.remark(element).lanes = Some(Err("each iteration writes where it chooses"));
        match (team, ops) {
            (Some(mut team), Some(ops)) => {
                targets.iter().zip(ops).for_each(|(bins, op)| team.add_bins(bins.clone(), op));
                let chunks = self.count_chunks(&team);
                self.in_chunks(&team, chunks, &[], |e, chunk| {
                    e.scatter_range(scatter, chunk.range, &Bins::full(&chunk.bins));
                });
            }
            (Some(team), None) => self.histogram_without_neutral(team, scatter, range, &targets),
            (None, _) => self.scatter_range(scatter, range, &Bins::full(&targets)),
        }
        targets.into_iter().map(Val::from).collect()
    }

    /// With no neutral element to fill a chunk's bins with, each has a flag.
    fn histogram_without_neutral(
        &mut self,
        mut team: Team,
        scatter: Scatter<'_>,
        range: Range,
        targets: &[Place],
    ) {
        let length = targets[0].axes[0].extent;
        // An operator of the program's own may not be associative, though it should be.
        team.exact = false;
        team.own_elements = Some(length);
        let chunks = self.count_chunks(&team);
        let is_divided = self.ins().icmp_imm_u(IntCC::NotEqual, chunks, 1);
        self.choose(is_divided, |e, is_divided| {
            if !is_divided {
                let was_in_region = std::mem::replace(&mut e.in_region, true);
                e.scatter_range(scatter, range, &Bins::full(targets));
                e.in_region = was_in_region;
                return Vec::new();
            }
            let prims = targets.iter().map(|target| target.prim).chain([Prim::Bool]);
            let partials: Vec<Val> =
                prims.map(|prim| e.allocate(prim, &[chunks, length]).into()).collect();
            e.in_chunks(&team, chunks, &partials, |e, chunk| {
                let mut own = e.parts(&chunk.extras, chunk.number);
                let filled = own.pop().expect("the flags are last");
                e.clear(&filled);
                e.scatter_range(
                    scatter,
                    chunk.range,
                    &Bins { targets: &own, filled: Some(&filled) },
                );
            });
            e.repeat((range.0, chunks), Vec::new(), |e, chunk, nothing| {
                let partial = e.parts(&partials, chunk);
                e.merge_partial(scatter, partial, targets);
                nothing
            });
            e.release_all(&partials);
            Vec::new()
        });
    }

    fn clear(&mut self, flags: &Place) {
        let range = (self.word(0), flags.axes[0].extent);
        self.repeat(range, Vec::new(), |e, index, nothing| {
            let (flag, no) = (e.part(flags, &[index]), e.constant(Scalar::from_bool(false)));
            e.write(flag, Val::Scalar(no));
            nothing
        });
    }

    /// The last of `partial` has the flags.
    fn merge_partial(&mut self, scatter: Scatter<'_>, partial: Vec<Place>, targets: &[Place]) {
        let range = (self.word(0), targets[0].axes[0].extent);
        self.repeat(range, Vec::new(), |e, index, nothing| {
            let (mut places, skip) = (partial.iter().collect::<Vec<_>>(), e.block_like(&[]));
            let flag = e.part(places.pop().expect("the flags are last"), &[index]);
            let is_filled = e.read(flag).scalar();
            e.guard(is_filled, skip, &[]);
            let values = places.into_iter().map(|bins| {
                let bin = e.part(bins, &[index]);
                e.read(bin)
            });
            let values = values.collect();
            e.put(scatter, &Bins::full(targets), &[index], values);
            e.jump(skip, &[]);
            e.switch_to(skip);
            nothing
        });
    }

    fn scatter_range(&mut self, scatter: Scatter<'_>, range: Range, bins: &Bins<'_>) {
        self.in_stages(range, scatter.element, Vec::new(), |e, range, element, nothing| {
            e.repeat(range, nothing, |e, index, nothing| {
                e.with_element(element, index, |e, mut indices| {
                    let values = indices.split_off(indices.len() - bins.targets.len());
                    e.put(scatter, bins, &Val::flatten(&indices), values);
                });
                nothing
            })
        });
    }

    /// Does nothing if the indices are out of range.
    fn put(&mut self, scatter: Scatter<'_>, bins: &Bins<'_>, indices: &[Value], values: Vec<Val>) {
        if scatter.combine.is_none() && values.iter().all(|it| matches!(it, Val::Scalar(_))) {
            return self.put_or_discard(bins.targets, indices, values);
        }
        let done = self.block_like(&[]);
        for target in bins.targets {
            for (&index, axis) in indices.iter().zip(&target.axes) {
                let inside = self.ins().icmp(IntCC::UnsignedLessThan, index, axis.extent);
                self.guard(inside, done, &[]);
            }
        }
        let places: Vec<Place> = bins.targets.iter().map(|it| self.part(it, indices)).collect();
        if let Some(filled) = bins.filled {
            let (flag, yes) = (self.part(filled, indices), self.constant(Scalar::from_bool(true)));
            let (is_filled, first) = (self.read(flag.clone()).scalar(), self.block_like(&[]));
            self.guard(is_filled, first, &[]);
            self.deposit(places.clone(), values.clone(), scatter.combine);
            self.jump(done, &[]);
            self.switch_to(first);
            self.write(flag, Val::Scalar(yes));
        }
        self.deposit(places, values, scatter.combine.filter(|_| bins.filled.is_none()));
        self.jump(done, &[]);
        self.switch_to(done);
    }

    /// A filter skips at random, which no branch could predict. So what is out of range is written too,
    /// where nothing reads it.
    fn put_or_discard(&mut self, targets: &[Place], indices: &[Value], values: Vec<Val>) {
        let nowhere = self.scratch(1);
        for (target, value) in targets.iter().zip(values) {
            let mut place = self.part(target, indices);
            for (&index, axis) in indices.iter().zip(&target.axes) {
                let inside = self.ins().icmp(IntCC::UnsignedLessThan, index, axis.extent);
                place.data = self.ins().select(inside, place.data, nowhere);
            }
            self.write(place, value);
        }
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
}

impl<'a> Bins<'a> {
    fn full(targets: &'a [Place]) -> Self {
        Bins { targets, filled: None }
    }
}
