//! Scatters and histograms.
//!
//! Of several writes to one place in a scatter the last wins. So each thread takes a range of the places,
//! and runs all of the loop in order. A histogram's
//! chunks have bins of their own, which are merged in order.

use itertools::Itertools;

use super::analysis::operator::fieldwise;
use super::descriptor::{Descriptor, Dimension, Operand};
use super::lanes::{LanePolicy, Sink};
use super::parallel::ParallelLoop;
use super::planner::{PAUSED, Planner};
use super::steps::Steps;
use crate::ir::{self, Atom, Body, Prim};
use crate::machine::{Carried, Control, Op, Range, Value};

/// With no more statements than this, an iteration is too little work for lanes, or to hide the loop's own.
const SLIGHT: usize = 8;
/// How many such iterations go in one round.
const UNROLLED: i64 = 4;

#[derive(Clone, Copy)]
struct Scatter<'a> {
    element: &'a Body,
    combine: Option<&'a Body>,
}

/// Where values go.
struct Bins<'a> {
    targets: &'a [Descriptor],
    /// If the bins start with nothing in them, which of them have a value yet.
    filled: Option<&'a Descriptor>,
    /// The index that their first stands for.
    first: Value,
}

impl Planner<'_, '_> {
    pub fn scatter(
        &mut self,
        targets: &[Atom],
        extent: Atom,
        element: &Body,
        combine: Option<&Body>,
    ) -> Vec<Operand> {
        let targets = targets.iter().map(|&target| self.take_unique(target)).collect_vec();
        let (scatter, extent) = (Scatter { element, combine }, self.scalar(extent));
        let ops = combine.and_then(fieldwise);
        let is_flat = targets.iter().all(|target| target.dimensions.len() == 1);
        let shared = match combine {
            None if has_effect_or_loop(element) => self.refuse_threads(
                element,
                "the last write to a place must win, and its elements are too much work to repeat",
            ),
            None => self.parallel_loop(extent, element, None),
            Some(_) if ops.is_none() && !is_flat => self
                .refuse_threads(element, "its operator is its own, and its bins aren't a vector"),
            Some(_) => self.parallel_loop(extent, element, combine),
        };
        match (shared, ops) {
            (Some(mut shared), Some(ops)) => {
                targets.iter().zip(ops).for_each(|(bins, op)| shared.add_bins(bins.clone(), op));
                let chunks = self.count_chunks(&shared);
                self.in_chunks(&shared, chunks, &[], |p, chunk| {
                    p.scatter_range(scatter, chunk.range, &Bins::full(&chunk.bins));
                });
            }
            (Some(shared), None) if combine.is_none() => {
                self.scatter_by_places(shared, scatter, extent, &targets)
            }
            (Some(shared), None) => {
                self.histogram_without_neutral(shared, scatter, extent, &targets)
            }
            (None, _) => self.scatter_in_order(scatter, extent, &targets),
        }
        targets.into_iter().map(Operand::from).collect()
    }

    fn scatter_in_order(&mut self, scatter: Scatter<'_>, extent: Value, targets: &[Descriptor]) {
        let bodies = &[scatter.element].into_iter().chain(scatter.combine).collect_vec();
        let extras = &targets.iter().cloned().map(Operand::from).collect_vec();
        let steps = Steps { count: Some(extent), bodies, extras, may_be_kernel: true };
        self.in_steps(steps, Vec::new(), |p, range, targets, nothing| {
            let targets = targets.iter().cloned().map(Operand::into_array).collect_vec();
            p.scatter_range(scatter, range, &Bins::full(&targets));
            (nothing, PAUSED)
        });
    }

    fn scatter_by_places(
        &mut self,
        shared: ParallelLoop,
        scatter: Scatter<'_>,
        extent: Value,
        targets: &[Descriptor],
    ) {
        let lengths = targets.iter().map(|target| target.dimensions[0].extent).unique();
        let places = lengths.reduce(|a, b| self.binary(Op::Max, a, b)).unwrap_or(Value::word(0));
        let (shared, chunks) = self.by_places(shared, places);
        let extras =
            [Operand::Scalar(extent)].into_iter().chain(targets.iter().cloned().map(Operand::from));
        self.in_chunks(&shared, chunks, &extras.collect_vec(), |p, chunk| {
            let (first, end) = chunk.range;
            let own = chunk.extras[1..].iter().map(|target| {
                let mut own = p.known_dense(target.clone().into_array());
                let Dimension { extent, stride } = own.dimensions[0];
                let [first, end] = [first, end].map(|it| p.binary(Op::Min, it, extent));
                own.dimensions[0].extent = p.sub(end, first);
                Descriptor { data: p.advance(own.data, first, stride), ..own }
            });
            let bins = Bins { targets: &own.collect_vec(), filled: None, first };
            p.scatter_range(scatter, (Value::word(0), chunk.extras[0].scalar()), &bins);
        });
    }

    /// With no neutral element to fill a chunk's bins with, each has a flag.
    fn histogram_without_neutral(
        &mut self,
        mut shared: ParallelLoop,
        scatter: Scatter<'_>,
        extent: Value,
        targets: &[Descriptor],
    ) {
        let length = targets[0].dimensions[0].extent;
        // An operator of the program's own may not be as associative as it's said to be.
        (shared.exact, shared.own_elements) = (false, length);
        let chunks = self.count_chunks(&shared);
        let is_divided = self.with(Op::Ne, chunks, 1);
        self.choose(is_divided, |p, is_divided| {
            if !is_divided {
                p.scatter_in_order(scatter, extent, targets);
                return Vec::<Value>::new();
            }
            let prims = targets.iter().map(|target| target.prim).chain([Prim::Bool]);
            let partials =
                prims.map(|prim| p.allocate(prim, &[chunks, length]).into()).collect_vec();
            p.in_chunks(&shared, chunks, &partials, |p, chunk| {
                let mut own = p.parts(&chunk.extras, chunk.number);
                let filled = own.pop().expect("the flags are last");
                p.for_each_index((Value::word(0), filled.dimensions[0].extent), |p, index| {
                    let flag = p.part(&filled, &[index]);
                    p.write(flag, Operand::Scalar(Value::bool(false)));
                });
                p.scatter_range(
                    scatter,
                    chunk.range,
                    &Bins { targets: &own, filled: Some(&filled), first: Value::word(0) },
                );
            });
            p.for_each_index((Value::word(0), chunks), |p, chunk| {
                let partial = p.parts(&partials, chunk);
                p.on_one_thread(|p| p.merge_partial(scatter, partial, targets));
            });
            p.release_all(&partials);
            Vec::new()
        });
    }

    /// The last of `partial` has the flags.
    fn merge_partial(
        &mut self,
        scatter: Scatter<'_>,
        partial: Vec<Descriptor>,
        targets: &[Descriptor],
    ) {
        self.for_each_index((Value::word(0), targets[0].dimensions[0].extent), |p, index| {
            let values = partial.iter().map(|bins| {
                let bin = p.part(bins, &[index]);
                p.read(bin)
            });
            let mut values = values.collect_vec();
            let is_filled = values.pop().expect("the flags are last").scalar();
            p.when((is_filled, 0.5), &[], |p| {
                p.put(scatter, &Bins::full(targets), &[index], values);
                Vec::<Value>::new()
            });
        });
    }

    fn scatter_range(&mut self, scatter: Scatter<'_>, range: Range, bins: &Bins<'_>) {
        let consume = |p: &mut Planner<'_, '_>, _, mut indices: Vec<Operand>, nothing| {
            let values = indices.split_off(indices.len() - bins.targets.len());
            let mut indices = Operand::flatten(&indices);
            indices[0] = p.sub(indices[0], bins.first);
            p.put(scatter, bins, &indices, values);
            nothing
        };
        let one = |p: &mut Self, index, nothing| {
            p.with_element(scatter.element, index, |p, element| consume(p, index, element, nothing))
        };
        let is_slight = |body: &Body| {
            body.stmts.len() <= SLIGHT
                && body.stmts.iter().all(|it| it.op.cost() <= 1 && it.op.bodies().next().is_none())
                && !has_effect_or_loop(body)
        };
        if self.unit.options.policy == LanePolicy::Pinned
            || self.length(range).is_some()
            || ![scatter.element].into_iter().chain(scatter.combine).all(is_slight)
        {
            self.in_lanes(range, scatter.element, Sink::InOrder(&consume), Vec::new(), one);
            return;
        }
        self.remark(scatter.element).lanes =
            Some(Err("it takes its elements in order, and they are little work"));
        self.remarking(scatter.element, |p| p.unrolled(range, |p, at| _ = one(p, at, Vec::new())));
    }

    fn unrolled(&mut self, (start, end): Range, one: impl Fn(&mut Self, Value)) {
        let (count, each) = (self.sub(end, start), Value::word(UNROLLED));
        let rounds = self.with(Op::Shr, count, UNROLLED.ilog2().into());
        self.for_each_index((Value::word(0), rounds), |p, round| {
            let first = p.advance(start, round, each);
            for step in 0..UNROLLED {
                let index = p.with(Op::Add, first, step);
                one(p, index);
            }
        });
        let rest = self.advance(start, rounds, each);
        self.for_each_index((rest, end), one);
    }

    /// Does nothing if the indices are out of range.
    fn put(
        &mut self,
        scatter: Scatter<'_>,
        bins: &Bins<'_>,
        indices: &[Value],
        values: Vec<Operand>,
    ) {
        if scatter.combine.is_none() && values.iter().all(|it| matches!(it, Operand::Scalar(_))) {
            return self.put_or_discard(bins.targets, indices, values);
        }
        let (done, outside) = (self.block(), self.block());
        let bounds = bins.targets.iter().flat_map(|target| indices.iter().zip(&target.dimensions));
        for (&index, extent) in bounds.map(|(index, it)| (index, it.extent)).unique() {
            let inside = self.binary(Op::ULt, index, extent);
            self.guard(inside, outside, &[]);
        }
        let parts = bins.targets.iter().map(|it| self.part(it, indices)).collect_vec();
        if let Some(filled) = bins.filled {
            let flag = self.part(filled, indices);
            let (is_filled, first) = (self.read(flag.clone()).scalar(), self.block());
            self.guard(is_filled, first, &[]);
            self.deposit(parts.clone(), values.clone(), scatter.combine);
            self.jump(done, &[]);
            self.switch_to(first);
            self.write(flag, Operand::Scalar(Value::bool(true)));
        }
        self.deposit(parts, values, scatter.combine.filter(|_| bins.filled.is_none()));
        self.jump(done, &[]);
        self.weighted(0.1, |p| p.switch_to(outside));
        self.jump(done, &[]);
        self.switch_to(done);
    }

    /// A filter skips at random, which no branch could predict. So what is out of range is written too,
    /// where nothing reads it.
    fn put_or_discard(&mut self, targets: &[Descriptor], indices: &[Value], values: Vec<Operand>) {
        let nowhere = self.scratch(1);
        for (target, value) in targets.iter().zip(values) {
            let mut part = self.part(target, indices);
            for (&index, dimension) in indices.iter().zip(&target.dimensions) {
                let inside = self.binary(Op::ULt, index, dimension.extent);
                part.data = self.select(inside, part.data, nowhere);
            }
            self.write(part, value);
        }
    }

    fn deposit(&mut self, parts: Vec<Descriptor>, values: Vec<Operand>, combine: Option<&Body>) {
        let Some(combine) = combine else {
            return self.write_all(parts, values);
        };
        let old = parts.iter().map(|part| self.read(part.clone().lent()));
        let args = old.chain(values).collect_vec();
        self.bind(&combine.params, args);
        self.enter(combine, Vec::new(), |p| {
            let merged = p.operands(&combine.results);
            p.write_all(parts, merged);
        });
    }
}

impl<'a> Bins<'a> {
    fn full(targets: &'a [Descriptor]) -> Self {
        Bins { targets, filled: None, first: Value::word(0) }
    }
}

pub fn has_effect_or_loop(element: &Body) -> bool {
    let mut found = element.free_vars().iter().any(|var| var.ty.is_accumulator());
    element.for_each_stmt(&mut |stmt| {
        found |= match stmt.op {
            ir::Op::Branch { .. } => false,
            ir::Op::Call { .. } => true,
            ref op => op.bodies().next().is_some(),
        }
    });
    found
}
