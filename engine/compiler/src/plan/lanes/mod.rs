//! Runs an array operation several iterations at a time, in SIMD lanes.
//!
//! A group of iterations runs its body once, under a mask where they part ways. Whether that pays is
//! found by planning it and adding up what its instructions cost, beside those of the scalar loop.
//!
//! The scalar loop is always there. It does the tail, and it does again any group in which a check
//! fails, so that is where every failure is reported, in order.

mod access;
mod arrays;
mod branches;
mod choice;
mod group;
mod linear;
mod loops;
mod policy;
mod sink;
mod survey;

pub use choice::Pinned;
use choice::{Attempt, Choice};
use group::{Exits, Group};
use itertools::Itertools;
pub use policy::LanePolicy;
pub use sink::Sink;

use super::descriptor::Operand;
use super::planner::Planner;
use super::remarks::Reason;
use crate::ir::Body;
use crate::machine::{BlockId, Carried, Control, GUESSED_ROUNDS, Op, Range, Routine, Value};

/// How long a kernel's own loop is taken to be.
const GUESSED_CHUNK: f32 = 1024.0;

/// The loop in hand.
#[derive(Clone, Copy)]
struct Loop<'a> {
    range: Range,
    element: &'a Body,
    sink: Sink<'a>,
    state: &'a [Operand],
    /// About how many iterations it has.
    rounds: f32,
}

impl Planner<'_, '_> {
    /// Threads a state through a range. `one` plans a single iteration, which is all there is if lanes
    /// wouldn't pay.
    pub fn in_lanes(
        &mut self,
        range: Range,
        element: &Body,
        sink: Sink<'_>,
        state: Vec<Operand>,
        one: impl FnOnce(&mut Self, Value, Vec<Operand>) -> Vec<Operand>,
    ) -> Vec<Operand> {
        self.remarking(element, |p| p.plan_loop(range, element, sink, state, one))
    }

    fn plan_loop(
        &mut self,
        range: Range,
        element: &Body,
        sink: Sink<'_>,
        state: Vec<Operand>,
        one: impl FnOnce(&mut Self, Value, Vec<Operand>) -> Vec<Operand>,
    ) -> Vec<Operand> {
        let length = self.length(range);
        let guess = if self.frequency > 1.0 { GUESSED_ROUNDS } else { GUESSED_CHUNK };
        let rounds = length.map_or(guess, |length| length.max(1) as f32);
        let one = |p: &mut Self, index, state| p.repeated(length, |p| one(p, index, state));
        let it = Loop { range, element, sink, state: &state, rounds };
        let survey = match self.survey(it) {
            Ok(survey) => survey,
            Err(reason) => {
                self.remark_on_lanes(element, Err(reason));
                return self.repeat_about(rounds, range, state.clone(), one);
            }
        };

        // `resume` takes an index and a state, and `singly` an index, where to stop, and a state.
        let first = [vec![range.0], Operand::flatten(&state)].concat();
        let whole = [vec![range.0, range.1], Operand::flatten(&state)].concat();
        let (resume, singly) = (self.block_like(&first), self.block_like(&whole));
        let (before, start) = (self.block(), self.mark());
        self.jump(before, &[]);
        let params = self.switch_to(singly);
        let carried = Operand::rebuild(&state, params[2..].iter().copied());
        let last = self.repeat_about(rounds, (params[0], params[1]), carried, one);
        let (after, scalar) = (self.block(), start..self.mark());
        self.jump(after, &[]);

        let scalar_cost = self.cost(&scalar) / rounds;
        let choice = self.choose_lanes(it, &survey, before, scalar_cost);
        self.remark_on_lanes(element, choice.as_ref().map(|it| it.lanes).map_err(|it| *it));
        self.switch_to(before);
        let Ok(choice) = choice else {
            self.jump(singly, &whole);
            self.switch_to(after);
            return last;
        };
        self.jump(resume, &first);
        let tail = self.groups(it, &choice, [resume, singly]);
        self.reweigh(&scalar, tail / rounds);
        self.switch_to(after);
        let is_done = self.binary(Op::Le, range.1, params[1]);
        self.guard(is_done, resume, &[vec![params[1]], Operand::flatten(&last)].concat());
        last
    }

    fn remark_on_lanes(&mut self, element: &Body, lanes: Result<usize, Reason>) {
        self.remark(element).lanes = Some(lanes);
        if lanes.is_ok() {
            let inner = survey::inner_loops(element);
            inner.into_iter().for_each(|inner| self.remark(inner).in_outer_lanes = true);
        }
    }

    fn workspace(&mut self, bytes: usize) -> Value {
        match bytes {
            0 => Value::word(0),
            _ => {
                self.run(Routine::WORKSPACE, &[Value::word(bytes as i64)]).expect("it's an address")
            }
        }
    }

    /// The loop over groups, from `resume` to `singly`. Gives about how many iterations it leaves over.
    fn groups(&mut self, it: Loop<'_>, choice: &Choice, [resume, singly]: [BlockId; 2]) -> f32 {
        let (end, lanes) = (it.range.1, choice.lanes as i64);
        let params = self.switch_to(resume);
        let last_start = self.with(Op::Add, it.sink.limit(end), -lanes);
        let mut fits = self.binary(Op::Le, params[0], last_start);
        for (shape, capacity) in &choice.shapes {
            let has_room = arrays::fits_a_buffer(self, shape, *capacity);
            fits = self.and(fits, has_room);
        }
        self.guard(fits, singly, &[&[params[0], end], &params[1..]].concat());
        // An inner loop of scalar code may have moved the workspace, and a sink that is in order runs such code.
        let lasting = (!it.sink.is_in_order()).then(|| self.workspace(choice.workspace));
        let first = [params, it.sink.begin(self, choice.lanes)].concat();
        // `leave` takes where the scalar loop is to stop, and then the same as `head`.
        let (head, leave) =
            (self.block_like(&first), self.block_like(&[&[end], &first[..]].concat()));
        self.jump(head, &first);
        // A last group may do some iterations again, if doing so changes nothing.
        let overlaps = matches!(it.sink, Sink::Store(_)) && !choice.accumulates;

        self.weighted(it.rounds / lanes as f32, |p| {
            let params = p.switch_to(head);
            let (index, from) = (params[0], |stop: Value, rest: &[Value]| [&[stop], rest].concat());
            let workspace = lasting.unwrap_or_else(|| p.workspace(choice.workspace));
            let (abandon, step_aside) = (p.cold_block(), p.cold_block());
            let entries = choice.attempts.iter().map(|_| p.block()).collect_vec();
            let next = p.block_like(&params[1..]);
            p.jump(entries[0], &[]);
            for (at, attempt) in choice.attempts.iter().enumerate() {
                let exits =
                    Exits { abandon, retreat: entries.get(at + 1).copied().unwrap_or(step_aside) };
                p.weighted(if at == 0 { 1.0 } else { 0.05 }, |p| {
                    p.switch_to(entries[at]);
                    let carried =
                        p.attempt_group(it, attempt.clone(), exits, workspace, &params).carried;
                    p.jump(next, &carried);
                });
            }
            p.switch_to(abandon);
            p.jump(leave, &from(end, &params));
            p.switch_to(step_aside);
            let stop = p.with(Op::Add, index, if choice.keeps_step { lanes } else { 1 });
            p.jump(leave, &from(stop, &params));

            let carried = p.switch_to(next);
            let following = p.with(Op::Add, index, lanes);
            let (more, args) = (p.binary(Op::Le, following, last_start), from(following, &carried));
            if overlaps {
                let (more, again) =
                    (p.binary(Op::Lt, following, end), p.binary(Op::Min, following, last_start));
                p.fork(more, (head, &from(again, &carried)), (leave, &from(end, &args)));
            } else {
                p.fork(more, (head, &args), (leave, &from(end, &args)));
            }
        });

        let params = self.switch_to(leave);
        let (state, sums) = params[2..].split_at(Operand::flatten(it.state).len());
        let state = it.sink.end(self, state, sums);
        self.jump(singly, &[&[params[1], params[0]], &state[..]].concat());
        match self.length(it.range) {
            _ if overlaps => 0.01,
            Some(length) => (length % lanes) as f32 + 0.01,
            None => lanes as f32 / 2.0,
        }
    }

    /// One group. `params` are its first index, the state, and the sink's sums.
    fn attempt_group(
        &mut self,
        it: Loop<'_>,
        attempt: Attempt,
        exits: Exits,
        workspace: Value,
        params: &[Value],
    ) -> group::Outcome {
        let (index, (state, sums)) =
            (params[0], params[1..].split_at(Operand::flatten(it.state).len()));
        let inlines = std::mem::replace(&mut self.inlines_functions, attempt.inlines_functions);
        let mut group = Group::new(self, attempt, exits, workspace);
        let results = group.element(it.element, index);
        let state = Operand::rebuild(it.state, state.iter().copied());
        let carried = group.deliver(it, index, results, state, sums);
        let outcome = group.finish(carried);
        self.inlines_functions = inlines;
        outcome
    }
}
