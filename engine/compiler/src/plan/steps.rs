//! Makes a long sequential loop into a kernel, which the runtime calls for one run of its iterations after
//! another. So faster code can take over in the middle of it.

use itertools::Itertools;

use super::descriptor::Operand;
use super::frame::frame_words;
use super::planner::Planner;
use super::work::free_vars;
use crate::ir::Body;
use crate::machine::{Carried, Range, Routine, Value};

pub struct Steps<'a> {
    /// None for a loop that ends when it chooses.
    pub count: Option<Value>,
    pub bodies: &'a [&'a Body],
    /// What it needs besides its state and its bodies' variables.
    pub extras: &'a [Operand],
    pub may_be_kernel: bool,
}

impl Planner<'_, '_> {
    /// `plan` is given a range of iterations, the extras and a state. It gives the state after them, and
    /// `PAUSED` unless the loop has chosen to end.
    pub fn in_steps(
        &mut self,
        steps: Steps<'_>,
        state: Vec<Operand>,
        plan: impl FnOnce(
            &mut Planner<'_, '_>,
            Range,
            &[Operand],
            Vec<Operand>,
        ) -> (Vec<Operand>, Value),
    ) -> Vec<Operand> {
        let count = steps.count.unwrap_or(Value::word(i64::MAX));
        let whole = (Value::word(0), count);
        if self.in_region || !steps.may_be_kernel {
            return plan(self, whole, steps.extras, state).0;
        }
        let captured = free_vars(steps.bodies.iter().copied());
        let work = self.weigh(steps.bodies.iter().copied(), &captured);
        if work.is_little(count) {
            return plan(self, whole, steps.extras, state).0;
        }

        let captured = captured.into_iter().collect_vec();
        let mut seen = captured.iter().map(|&var| self.operand(var.into())).collect_vec();
        seen.extend_from_slice(steps.extras);
        let work = self.work_value(work);
        let frame = self.scratch(frame_words(&state) + frame_words(&seen));
        let mut next = self.write_state(frame, &state);
        let captures = self.capture(&seen, frame, &mut next);
        let (site, times, nearest_loop) = (self.site, self.times, self.nearest_loop);
        let kernel = self.unit.define_kernel(site, captures.clone(), |p, call| {
            (p.times, p.nearest_loop) = (times, nearest_loop);
            let extras = p.enter_kernel(&captured, &captures, call.frame);
            let state = p.read_state(call.frame, &state);
            let (state, status) = plan(p, call.range, &extras, state);
            p.write_state(call.frame, &state);
            status
        });
        // The kernel has traced its own failure.
        let status = self.run(Routine::RUN_STEPS, &[kernel, frame, count, work]);
        self.pass_on(status.expect("it gives a status"));
        self.read_state(frame, &state)
    }

    fn write_state(&mut self, frame: Value, state: &[Operand]) -> usize {
        let values = Operand::flatten(state).into_iter().map(Operand::Scalar).collect_vec();
        self.write_frame(frame, 0, &values)
    }

    fn read_state(&mut self, frame: Value, models: &[Operand]) -> Vec<Operand> {
        let types = Operand::flatten(models).into_iter().map(|value| value.ty);
        let values = types.enumerate().map(|(at, ty)| self.load(ty, frame, 8 * at));
        Operand::rebuild(models, values)
    }
}
