//! Runs an innermost loop several iterations at a time, in SIMD lanes.
//!
//! A group of iterations assumes the usual: that its checks pass, that clamped indices aren't
//! clamped, that its lanes take the same branch. It writes nothing until it's sure. Where it's
//! wrong it retreats, and the scalar loop that serves as the tail does those iterations, so that
//! is where every failure is reported, in order.

mod control;
mod convert;
mod cost;
mod facts;
mod forms;
mod group;
mod memory;
mod survey;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Block, InstBuilder, Value};
pub use facts::Facts;
use forms::Lanes;
use group::Group;
pub use survey::{is_arithmetic, survey};

use super::emitter::Emitter;
use super::parallel::Range;
use super::place::{Place, Val};
use super::remarks::LITTLE_WORK;
use crate::ir::{BinaryOp, Body, Prim};
use crate::runtime::scalar::neutral;

/// What becomes of an element's results.
#[derive(Clone, Copy)]
pub enum Sink<'a> {
    Store(&'a [Place]),
    /// Each lane has a state of its own, which these commutative operations add to.
    Fold(&'a [BinaryOp]),
}

/// The loop's header. Its parameters are the index, the scalar loop's state and the lanes' states.
struct Head {
    block: Block,
    index: Value,
    state: Vec<Value>,
    sums: Vec<Lanes>,
}

impl Head {
    fn args(index: Value, state: &[Value], sums: &[Lanes]) -> Vec<Value> {
        [&[index], state, &Lanes::flatten(sums)].concat()
    }
}

impl Emitter<'_, '_> {
    /// `one_by_one` emits the scalar loop over a range. It's all there is if lanes wouldn't pay.
    pub fn in_lanes(
        &mut self,
        range: Range,
        element: &Body,
        sink: Sink<'_>,
        state: Vec<Val>,
        one_by_one: impl FnOnce(&mut Self, Range, Vec<Val>) -> Vec<Val>,
    ) -> Vec<Val> {
        let length = self.known_length(range);
        let plan =
            survey(element, sink, length).and_then(|plan| match self.is_slight(length, element) {
                true => Err(LITTLE_WORK),
                false => Ok(plan),
            });
        // Of a loop's stages, one with lanes speaks for all.
        let lanes = &mut self.remark(element).lanes;
        *lanes = lanes
            .filter(Result::is_ok)
            .or(Some(plan.as_ref().map(|it| it.count).map_err(|it| *it)));
        let Ok(plan) = plan else { return one_by_one(self, range, state) };
        let mut group = Group::new(self, element, sink, plan);
        match length == Some(group.count as i64) {
            true => group.all_at_once(range, state, one_by_one),
            false => group.in_a_loop(range, state, one_by_one),
        }
    }
}

impl<'f, 'p> Group<'_, 'f, 'p> {
    /// A short loop of constant length is a single group.
    fn all_at_once(
        &mut self,
        range: Range,
        state: Vec<Val>,
        one_by_one: impl FnOnce(&mut Emitter<'f, 'p>, Range, Vec<Val>) -> Vec<Val>,
    ) -> Vec<Val> {
        let (test, body) = self.skip_test();
        let results = self.element(range.0);
        let totals = Val::flatten(&self.totals(&state, &results));
        let join = self.e.block_like(&totals);
        self.e.jump(join, &totals);

        self.e.switch_to(test);
        self.has_unit_strides().into_iter().for_each(|adjacent| self.assume(adjacent));
        self.e.jump(body, &[]);
        if let Some(retreat) = self.retreat {
            self.e.switch_to(retreat);
            let state = one_by_one(self.e, range, state.clone());
            self.e.jump(join, &Val::flatten(&state));
        }
        Val::rebuild(&state, self.e.switch_to(join))
    }

    fn in_a_loop(
        &mut self,
        (start, end): Range,
        state: Vec<Val>,
        one_by_one: impl FnOnce(&mut Emitter<'f, 'p>, Range, Vec<Val>) -> Vec<Val>,
    ) -> Vec<Val> {
        let (neutrals, count) = (self.neutrals(), self.count as i64);
        let first = Head::args(start, &Val::flatten(&state), &neutrals);
        let head = self.head(&first, state.len(), &neutrals);
        let (test, body) = self.skip_test();
        let results = self.element(head.index);
        let sums = self.fields().into_iter().zip(head.sums.iter().zip(&results));
        let sums: Vec<Lanes> =
            sums.map(|((op, prim), (sum, new))| self.combine(op, prim, sum, new)).collect();
        let next = self.e.ins().iadd_imm_s(head.index, count);
        self.e.jump(head.block, &Head::args(next, &head.state, &sums));

        self.e.switch_to(test);
        let last_start = self.last_start(end);
        self.e.jump(head.block, &first);
        let tail = self.e.block_like(&[end]);
        self.e.switch_to(head.block);
        let fits = self.e.ins().icmp(IntCC::SignedLessThanOrEqual, head.index, last_start);
        self.e.guard(fits, tail, &[end]);
        self.e.jump(body, &[]);

        if let Some(retreat) = self.retreat {
            self.e.switch_to(retreat);
            let stop = self.e.ins().iadd_imm_s(head.index, count);
            self.e.jump(tail, &[stop]);
        }
        let stop = self.e.switch_to(tail)[0];
        let is_even = self.e.known_length((start, end)).is_some_and(|length| length % count == 0);
        if is_even && self.retreat.is_none() && self.unit_strides.is_empty() {
            return self.totals(&state, &head.sums);
        }
        let state = one_by_one(self.e, (head.index, stop), Val::rebuild(&state, head.state));
        if self.retreat.is_some() {
            let done = self.e.ins().icmp(IntCC::Equal, stop, end);
            self.e.guard(done, head.block, &Head::args(stop, &Val::flatten(&state), &head.sums));
        }
        self.totals(&state, &head.sums)
    }

    /// The test of the strides comes first, but only the body can say which they are. So this
    /// leaves an empty block for it, and goes on in another.
    fn skip_test(&mut self) -> (Block, Block) {
        let [test, body] = [(); 2].map(|()| self.e.block_like(&[]));
        self.e.jump(test, &[]);
        self.e.switch_to(body);
        (test, body)
    }

    /// Nothing if it has assumed no stride.
    fn has_unit_strides(&mut self) -> Option<Value> {
        let strides = self.unit_strides.iter().map(|(&stride, &unit)| (stride, self.e.word(unit)));
        let strides: Vec<_> = strides.collect();
        self.e.all_equal(strides)
    }

    /// The last index at which a group may start: none, unless the strides are as it assumed.
    fn last_start(&mut self, end: Value) -> Value {
        let last = self.e.ins().iadd_imm_s(end, -(self.count as i64));
        let Some(adjacent) = self.has_unit_strides() else { return last };
        let none = self.e.word(-1);
        self.e.ins().select(adjacent, last, none)
    }

    fn head(&mut self, args: &[Value], fields: usize, models: &[Lanes]) -> Head {
        let block = self.e.block_like(args);
        let mut params = self.e.builder.block_params(block).iter().copied();
        let index = params.next().expect("the index is first");
        let state = params.by_ref().take(fields).collect();
        Head { block, index, state, sums: Lanes::rebuild(models, params) }
    }

    /// The operation and the type of each field that's folded.
    fn fields(&self) -> Vec<(BinaryOp, Prim)> {
        let ops = if let Sink::Fold(ops) = self.sink { ops } else { &[] };
        ops.iter()
            .zip(&self.element.results)
            .map(|(&op, result)| (op, result.ty().prim()))
            .collect()
    }

    fn neutrals(&mut self) -> Vec<Lanes> {
        let neutrals = self.fields().into_iter().map(|(op, prim)| {
            let neutral = self.e.constant(neutral(op, prim).expect("it's fieldwise"));
            self.natural(&Lanes::Uniform(neutral), prim)
        });
        neutrals.collect()
    }

    /// The scalar state, with every lane's folded in.
    fn totals(&mut self, state: &[Val], sums: &[Lanes]) -> Vec<Val> {
        let totals =
            self.fields().into_iter().zip(state).zip(sums).map(|(((op, prim), state), sum)| {
                let sum = self.total(op, prim, sum);
                Val::Scalar(self.e.binary(op, prim, state.scalar(), sum))
            });
        totals.collect()
    }
}
