//! Runs an innermost loop several iterations at a time, in SIMD lanes.
//!
//! A group of iterations assumes the usual: that its checks pass, that clamped indices aren't
//! clamped, that its lanes take the same branch. It writes nothing until it's sure. Where it's
//! wrong it retreats, and the scalar loop that serves as the tail does those iterations, so that
//! is where every failure is reported, in order.

mod control;
mod facts;
mod forms;
mod group;
mod memory;
mod survey;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Block, InstBuilder, Value};
use forms::Lanes;
use group::Group;
pub use survey::survey;

use super::emitter::Emitter;
use super::parallel::Range;
use super::place::{Place, Val};
use crate::ir::{BinaryOp, Body};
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
        (start, end): Range,
        element: &Body,
        sink: Sink<'_>,
        state: Vec<Val>,
        one_by_one: impl FnOnce(&mut Self, Range, Vec<Val>) -> Vec<Val>,
    ) -> Vec<Val> {
        let Some((count, facts)) = survey(element, sink, self.known(end)) else {
            return one_by_one(self, (start, end), state);
        };
        let ops = if let Sink::Fold(ops) = sink { ops } else { &[] };
        let prims = || element.results.iter().map(|result| result.ty().prim());
        let mut group = Group::new(self, count, facts);
        let neutrals = ops.iter().zip(prims()).map(|(&op, prim)| {
            let neutral = group.e.constant(neutral(op, prim).expect("it's fieldwise"));
            group.natural(&Lanes::Uniform(neutral), prim)
        });
        let neutrals: Vec<Lanes> = neutrals.collect();

        // The test of the strides comes first, but only the body can say which they are.
        let [test, body] = [(); 2].map(|()| group.e.block_like(&[]));
        group.e.jump(test, &[]);
        let first = Head::args(start, &Val::flatten(&state), &neutrals);
        let head = group.head(&first, state.len(), &neutrals);
        group.e.switch_to(body);
        let sums = group.element(element, head.index, sink, &head.sums);
        let next = group.e.ins().iadd_imm_s(head.index, count as i64);
        group.e.jump(head.block, &Head::args(next, &head.state, &sums));

        let last_start = group.last_start(test, end);
        group.e.jump(head.block, &first);
        let tail = group.e.block_like(&[end]);
        group.e.switch_to(head.block);
        let fits = group.e.ins().icmp(IntCC::SignedLessThanOrEqual, head.index, last_start);
        group.e.guard(fits, tail, &[end]);
        group.e.jump(body, &[]);

        let retreat = group.retreat;
        if let Some(retreat) = retreat {
            group.e.switch_to(retreat);
            let stop = group.e.ins().iadd_imm_s(head.index, count as i64);
            group.e.jump(tail, &[stop]);
        }
        let stop = group.e.switch_to(tail)[0];
        let state = one_by_one(group.e, (head.index, stop), Val::rebuild(&state, head.state));
        if retreat.is_some() {
            let done = group.e.ins().icmp(IntCC::Equal, stop, end);
            group.e.guard(done, head.block, &Head::args(stop, &Val::flatten(&state), &head.sums));
        }

        let fields = state.iter().zip(&head.sums).zip(ops.iter().zip(prims()));
        let totals = fields.map(|((state, sum), (&op, prim))| {
            let sum = group.total(op, prim, sum);
            Val::Scalar(group.e.binary(op, prim, state.scalar(), sum))
        });
        totals.collect()
    }
}

impl Group<'_, '_, '_> {
    fn head(&mut self, args: &[Value], fields: usize, models: &[Lanes]) -> Head {
        let block = self.e.block_like(args);
        let mut params = self.e.builder.block_params(block).iter().copied();
        let index = params.next().expect("the index is first");
        let state = params.by_ref().take(fields).collect();
        Head { block, index, state, sums: Lanes::rebuild(models, params) }
    }

    /// The last index at which a group may start: none, unless the strides are as it assumed.
    fn last_start(&mut self, test: Block, end: Value) -> Value {
        self.e.switch_to(test);
        let last = self.e.ins().iadd_imm_s(end, -(self.count as i64));
        let strides = self.unit_strides.iter().map(|(&stride, &unit)| (stride, self.e.word(unit)));
        let strides: Vec<_> = strides.collect();
        let Some(adjacent) = self.e.all_equal(strides) else { return last };
        let none = self.e.word(-1);
        self.e.ins().select(adjacent, last, none)
    }
}
