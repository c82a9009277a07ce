//! Branches, sequential loops, functions and calls.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{InstBuilder, Value};

use super::emitter::{Emitter, MEMORY};
use super::place::Val;
use crate::ir::{Atom, Body, FunctionId, Var};
use crate::runtime::{self, array};

impl Emitter<'_, '_> {
    /// Each arm inherits the references that end here, so that it can update in place.
    pub fn branch(&mut self, condition: Atom, then: &Body, otherwise: &Body) -> Vec<Val> {
        let (condition, references) = (self.scalar(condition), self.scope.give_up_dying());
        self.choose(condition, |e, holds| {
            e.evaluate(if holds { then } else { otherwise }, references.clone())
        })
    }

    pub fn for_loop(&mut self, start: &[Atom], count: Atom, body: &Body) -> Vec<Val> {
        let (range, start) = ((self.word(0), self.scalar(count)), self.first_state(start, body));
        let last = self.repeat(range, start.clone(), |e, index, state| {
            e.bind(&body.params[start.len()..], [Val::Scalar(index)]);
            e.round(body, &start, state)
        });
        self.settled(body, &start, last)
    }

    pub fn while_loop(&mut self, start: &[Atom], condition: &Body, body: &Body) -> Vec<Val> {
        let start = self.first_state(start, body);
        let values = Val::flatten(&start);
        let (head, exit) = (self.block_like(&values), self.block_like(&[]));
        self.jump(head, &values);
        let times = std::mem::replace(&mut self.times, f64::INFINITY);
        let state = Val::rebuild(&start, self.switch_to(head));
        let current = self.settled(body, &start, state.clone());
        self.bind(&condition.params, current.clone());
        let holds = self.evaluate(condition, Vec::new())[0].scalar();
        self.guard(holds, exit, &[]);
        let next = self.round(body, &start, state);
        self.jump(head, &Val::flatten(&next));
        self.switch_to(exit);
        self.times = times;
        current
    }

    fn first_state(&mut self, start: &[Atom], body: &Body) -> Vec<Val> {
        let fields = start.iter().zip(&body.params);
        let first = fields.map(|(&atom, &param)| match self.unit.in_place.contains(param) {
            true => self.take_unique(atom).into(),
            false => self.take(atom),
        });
        first.collect()
    }

    /// The next state. What stays in place is passed on unchanged, so Cranelift drops it from the loop.
    fn round(&mut self, body: &Body, start: &[Val], state: Vec<Val>) -> Vec<Val> {
        let current = self.settled(body, start, state.clone());
        let references = self.bind_owned(&body.params, current);
        let next = self.evaluate(body, references);
        self.settled(body, &state, next)
    }

    /// `state`, but for the arrays that stay in place, which are as in `earlier`.
    fn settled(&self, body: &Body, earlier: &[Val], state: Vec<Val>) -> Vec<Val> {
        let fields =
            itertools::izip!(&body.params, earlier, state).map(|(&param, earlier, now)| {
                if self.unit.in_place.contains(param) { earlier.clone() } else { now }
            });
        fields.collect()
    }

    /// A function owns its array arguments, and its caller the results.
    pub fn function(&mut self, body: &Body, frame: Value) {
        let args = self.read_frame(frame, body.params.iter().map(|param| param.ty));
        let references = self.bind_owned(&body.params, args);
        let results = self.evaluate(body, references);
        self.write_frame(frame, &results);
    }

    pub fn call_function(&mut self, results: &[Var], id: FunctionId, args: &[Atom]) -> Vec<Val> {
        let gives_arrays = results.iter().any(|var| var.ty.rank() > 0);
        let args: Vec<Val> = args.iter().map(|&arg| self.argument(arg, gives_arrays)).collect();
        let frame = self.scratch(results.iter().map(|var| array::words(var.ty)).sum());

        let limit = self.builder.ins().load(I64, MEMORY, self.context, 0);
        let has_room = self.ins().icmp(IntCC::UnsignedGreaterThan, frame, limit);
        self.require(has_room, |e| _ = e.call(runtime::fail_depth as _, &[e.context]));

        self.spill(&args);
        let callee = self.unit.function(id);
        let status = self.call_generated(callee, frame);
        self.succeed(status);
        self.read_frame(frame, results.iter().map(|var| var.ty))
    }

    /// An array that the caller keeps and the callee can't give back is only lent, so that threads
    /// don't contend for its count.
    fn argument(&mut self, arg: Atom, may_return: bool) -> Val {
        match self.val(arg) {
            val if arg.ty().is_accumulator() => val,
            Val::Array(place) if !may_return => match self.hand_over(arg) {
                true => place.into(),
                false => self.lent(place).into(),
            },
            _ => self.take(arg),
        }
    }
}
