//! Scatters and histograms, restated for reverse mode. Only a histogram of sums stays as it is.

use super::folds::{Field, fields, lowest_index, renamed, update_all};
use super::normalise::Normaliser;
use super::{is_inside, read_all};
use crate::ir::{Atom, BinaryOp, Body, Op, Type};

impl Normaliser<'_> {
    pub fn scatter(&mut self, op: &Op, varying: &[bool], repeats: bool) -> Option<Vec<Atom>> {
        let Op::Scatter { targets, extent, element, combine } = op else {
            unreachable!("the caller matched a scatter")
        };
        let kinds = combine.as_ref().and_then(|combine| fields(element, combine, varying));
        if kinds.as_ref().is_some_and(|kinds| kinds.iter().all(|&kind| kind == Field::Sum)) {
            return None;
        }
        let element = self.lightened(*extent, element);
        Some(match (&targets[..], kinds.as_deref(), combine) {
            // It visits every bin, which a few additions in each step of a loop wouldn't pay for.
            (&[target], Some([Field::Extreme]), Some(combine)) if !repeats => {
                vec![self.extreme_bins(target, *extent, &element, combine)]
            }
            _ => self.writes(targets, *extent, &element, combine.as_ref()),
        })
    }

    /// A bin follows its old value if that is still the extreme, and otherwise the first such element.
    fn extreme_bins(&mut self, target: Atom, extent: Atom, element: &Body, combine: &Body) -> Atom {
        let builder = self.builder();
        let (copy, combine) = (renamed(builder, element), Some(renamed(builder, combine)));
        let bins =
            builder.value(Op::Scatter { targets: vec![target], extent, element: copy, combine });
        let shape = builder.shape(target);
        let candidates = builder.body([Type::I64], |builder, index| {
            let mut at = builder.inline(element, index);
            let value = at.pop().expect("an element ends with its value");
            let condition = is_inside(builder, target, &at);
            let then = builder.body([], |builder, _| {
                let best = builder.index(bins, &at);
                let is_best = builder.binary(BinaryOp::Eq, value, best);
                vec![builder.select(is_best, index[0], extent)]
            });
            let otherwise = Body { results: vec![extent], ..Body::default() };
            at.push(builder.value(Op::Branch { condition, then, otherwise }));
            at
        });
        let (targets, combine) =
            (vec![builder.tabulate(&shape, &mut |_, _| extent)], Some(lowest_index(builder)));
        let firsts = builder.value(Op::Scatter { targets, extent, element: candidates, combine });
        let equal = builder.tabulate(&shape, &mut |builder, at| {
            let [old, best, first] = [target, bins, firsts].map(|array| builder.index(array, at));
            let conditions = [
                builder.binary(BinaryOp::Ne, old, best),
                builder.binary(BinaryOp::Lt, first, extent),
            ];
            let condition = builder.all(conditions);
            let then = builder
                .body([], |builder, _| builder.inline(element, &[first]).split_off(at.len()));
            let otherwise = Body { results: vec![old], ..Body::default() };
            builder.value(Op::Branch { condition, then, otherwise })
        });
        self.with_slope_of(bins, equal)
    }

    /// One write at a time, so that of several to one place only the last has a slope.
    fn writes(
        &mut self,
        targets: &[Atom],
        extent: Atom,
        element: &Body,
        combine: Option<&Body>,
    ) -> Vec<Atom> {
        self.repeat(extent, targets, |this, targets, index| {
            let item = this.apply(element, &[index]);
            let (at, values) = item.split_at(item.len() - targets.len());
            let checks: Vec<Atom> =
                targets.iter().map(|&target| is_inside(this.builder(), target, at)).collect();
            let condition = this.builder().all(checks);
            let write = |this: &mut Self| {
                let mut new = values.to_vec();
                if let Some(combine) = combine {
                    let old = read_all(this.builder(), targets, at);
                    new = this.apply(combine, &[old, new].concat());
                }
                update_all(this.builder(), targets, at, &new)
            };
            this.choose(condition, write, |_| targets.to_vec())
        })
    }
}
