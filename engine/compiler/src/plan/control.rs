//! Branches, sequential loops, functions and calls.

use itertools::{Itertools, izip};

use super::descriptor::{Operand, registers};
use super::planner::{DONE, PAUSED, Planner};
use super::steps::Steps;
use crate::ir::{Atom, Body, FunctionId, LoopForm, Var};
use crate::machine::{Action, Carried, Control, GUESSED_ROUNDS, Op, Range, Routine, Type, Value};
use crate::runtime::offsets;

/// A sequential loop is a kernel only if it's begun no more often than this.
const SELDOM: f64 = 64.0;

impl Planner<'_, '_> {
    /// Each arm inherits the references that end here, so that it can update in place.
    pub fn branch(&mut self, condition: Atom, then: &Body, otherwise: &Body) -> Vec<Operand> {
        let (condition, references) = (self.scalar(condition), self.scope.give_up_dying());
        self.choose(condition, |p, holds| {
            p.evaluate(if holds { then } else { otherwise }, references.clone())
        })
    }

    pub fn sequential_loop(
        &mut self,
        results: &[Var],
        start: &[Atom],
        form: &LoopForm,
        body: &Body,
    ) -> Vec<Operand> {
        let (count, test) = match form {
            LoopForm::For(count) => (Some(self.scalar(*count)), None),
            LoopForm::While(test) => (None, Some(test)),
        };
        let is_settled = body.params.iter().map(|&it| self.unit.analysis.in_place.contains(it));
        let is_settled = is_settled.take(start.len()).collect_vec();
        let (mut settled, mut state) = (Vec::new(), Vec::new());
        for (&result, &atom, &stays) in izip!(results, start, &is_settled) {
            match stays {
                true => settled.push(self.take_to_update(result, atom).into()),
                false => state.push(self.take(atom)),
            }
        }
        // What stays in place is no part of the state that goes from round to round.
        let whole = |settled: &[Operand], state: Vec<Operand>| {
            let (mut settled, mut state) = (settled.iter().cloned(), state.into_iter());
            is_settled
                .iter()
                .flat_map(|&it| if it { settled.next() } else { state.next() })
                .collect_vec()
        };
        let round = |p: &mut Planner<'_, '_>, settled: &[Operand], state: Vec<Operand>| {
            let references = p.bind_owned(&body.params, whole(settled, state));
            let next = izip!(p.evaluate(body, references), &is_settled);
            next.filter_map(|(field, &stays)| (!stays).then_some(field)).collect_vec()
        };

        let bodies = test.into_iter().chain([body]).collect_vec();
        let is_seldom = self.times <= SELDOM;
        let steps = Steps { count, bodies: &bodies, extras: &settled, may_be_kernel: is_seldom };
        let last = self.in_steps(steps, state, |p, range, settled, state| {
            p.repeated(count.and_then(Value::known), |p| match test {
                Some(test) => p.while_loop(
                    range,
                    state,
                    |p, state| {
                        p.bind(&test.params, whole(settled, state.to_vec()));
                        p.evaluate(test, Vec::new())[0].scalar()
                    },
                    |p, state| round(p, settled, state),
                ),
                None => {
                    let last = p.repeat(range, state, |p, index, state| {
                        p.bind(&body.params[start.len()..], [Operand::Scalar(index)]);
                        round(p, settled, state)
                    });
                    (last, PAUSED)
                }
            })
        });
        whole(&settled, last)
    }

    /// Goes round at most once for each index of the range, unless that is without end.
    fn while_loop(
        &mut self,
        (start, end): Range,
        state: Vec<Operand>,
        test: impl FnOnce(&mut Self, &[Operand]) -> Value,
        round: impl FnOnce(&mut Self, Vec<Operand>) -> Vec<Operand>,
    ) -> (Vec<Operand>, Value) {
        let with =
            |first: Value, state: &[Operand]| [vec![first], Operand::flatten(state)].concat();
        let first = with(start, &state);
        let (head, exit) = (self.block_like(&first), self.block_like(&first));
        self.jump(head, &first);
        self.weighted(GUESSED_ROUNDS, |p| {
            let params = p.switch_to(head);
            let state = Operand::rebuild(&state, params[1..].iter().copied());
            if end.known().is_none() {
                let has_time = p.binary(Op::Lt, params[0], end);
                p.guard(has_time, exit, &with(PAUSED, &state));
            }
            let holds = test(p, &state);
            p.guard(holds, exit, &with(DONE, &state));
            let (next, index) = (round(p, state), p.with(Op::Add, params[0], 1));
            p.jump(head, &with(index, &next));
        });
        let params = self.switch_to(exit);
        (Operand::rebuild(&state, params[1..].iter().copied()), params[0])
    }

    /// It reads its arguments from the frame, and writes its results over them.
    pub fn main(&mut self, body: &Body, frame: Value) -> Value {
        let args = self.read_frame(frame, &body.params.iter().map(|it| it.ty).collect_vec());
        let references = self.bind_owned(&body.params, args);
        let results = self.evaluate(body, references);
        self.write_frame(frame, 0, &results);
        DONE
    }

    /// A function owns its array arguments, and its caller the results.
    pub fn function(&mut self, body: &Body, params: &[Value]) -> Vec<Value> {
        let args = of_registers(&body.params, params);
        let references = self.bind_owned(&body.params, args);
        [vec![DONE], Operand::flatten(&self.evaluate(body, references))].concat()
    }

    pub fn call_function(
        &mut self,
        results: &[Var],
        id: FunctionId,
        args: &[Atom],
    ) -> Vec<Operand> {
        let gives_arrays = results.iter().any(|var| var.ty.rank() > 0);
        let args = args.iter().map(|&arg| self.argument(arg, gives_arrays)).collect_vec();

        let (context, depth) = (self.context, self.scratch(1));
        let limit = self.load(Type::WORD, context, offsets::STACK_LIMIT);
        let has_room = self.binary(Op::ULt, limit, depth);
        self.require(has_room, |p| _ = p.run(Routine::FAIL_DEPTH, &[]));

        let callee = self.unit.function(id, self.in_region);
        let types = results.iter().flat_map(|result| registers(result.ty));
        let types = [Type::WORD].into_iter().chain(types).collect_vec();
        let args = [vec![context], Operand::flatten(&args)].concat();
        let values = self.push(Action::Call(callee), &args, &types);
        self.succeed(values[0]);
        of_registers(results, &values[1..])
    }

    /// An array that the caller keeps and the callee can't give back is only lent, so that threads
    /// don't contend for its count.
    fn argument(&mut self, arg: Atom, may_return: bool) -> Operand {
        match self.operand(arg) {
            operand if arg.ty().is_accumulator() => operand,
            Operand::Array(array) if !may_return => match self.hand_over(arg) {
                true => array.into(),
                false => array.lent().into(),
            },
            _ => self.take(arg),
        }
    }
}

fn of_registers(vars: &[Var], values: &[Value]) -> Vec<Operand> {
    let mut values = values.iter().copied();
    vars.iter().map(|var| Operand::from_values(var.ty, &mut values)).collect()
}
