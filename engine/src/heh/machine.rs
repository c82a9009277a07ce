//! The lazy evaluator: one loop over its own stack, so that depth costs a few words a level.

use std::rc::Rc;

use analysis::Span;
use analysis::heh::hir::{Hir, Operator};
use analysis::heh::{Evaluation, Ordinal, Watched};

use super::access::{Fault, Need, Step, Stop, fail};
use super::code::{self, Address, Code, Op};
use super::jit::{Compiling, Jit};
use super::value::{Closure, Held, Knots, Ordinals, Partial, Pending, Value};

/// The most calls and elements that may wait for one another.
pub const MAX_DEPTH: usize = 5_000_000;
/// The most values that they may hold between them.
const MAX_STACK: usize = 1 << 25;
/// How many values a probe keeps.
const MAX_SEEN: usize = 10;
/// Where a frame returns to when Rust started it.
const HALT: Address = Address::MAX;

pub struct Machine {
    pub program: Rc<Program>,
    /// How many more routines may be entered.
    pub steps: u64,
    /// For each probe.
    pub seen: Vec<Seen>,
    pub(super) stack: Vec<Value>,
    /// The callers of the running routine.
    pub(super) frames: Vec<Frame>,
    /// The next instruction, and the place on the stack of the running routine's owner.
    pub(super) frame: Frame,
    pub(super) jit: Jit,
    pub(super) knots: Knots,
}

pub struct Program {
    pub hir: Hir,
    pub code: Code,
}

#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub next: Address,
    pub base: u32,
    /// Whether the instruction at `next` has been tried, and waits for something that it needs.
    pub is_retry: bool,
}

#[derive(Clone, Default)]
pub struct Seen {
    pub first: Vec<Value>,
    pub count: u64,
}

/// Why a run ended early.
pub struct Failed {
    pub fault: Fault,
    /// The failing expression, and then those that waited for it.
    pub stack: Vec<Span>,
}

impl Machine {
    pub fn new(evaluation: Evaluation, watched: &[Watched], compiling: Compiling) -> Machine {
        let (code, hir) = (code::translate(&evaluation, watched), evaluation.hir);
        Machine {
            program: Rc::new(Program { hir, code }),
            steps: u64::MAX,
            seen: vec![Seen::default(); watched.len()],
            stack: Vec::new(),
            frames: Vec::new(),
            frame: Frame { next: HALT, base: 0, is_retry: false },
            // Compiled code has no probes.
            jit: Jit::new(if watched.is_empty() { compiling } else { Compiling::Never }),
            knots: Knots::default(),
        }
    }

    /// Runs the program, as far as its own strictness asks.
    pub fn start(&mut self, data: Vec<Value>) -> Result<Value, Failed> {
        // The program's frame has no owner, so anything will do in that place.
        self.stack.push(Value::Boolean(false));
        self.stack.extend(data);
        let entered = self.enter(0, self.stack.len() - 1, false);
        self.run(entered)?;
        Ok(self.pop())
    }

    /// Computes whatever `read` needs. The machine stays usable after a failure.
    pub fn demand<T>(&mut self, mut read: impl FnMut() -> Step<T>) -> Result<T, Failed> {
        loop {
            match read() {
                Ok(found) => return Ok(found),
                Err(stop) => self.run(Err(stop))?,
            }
        }
    }

    fn run(&mut self, mut outcome: Step<()>) -> Result<(), Failed> {
        let program = self.program.clone();
        loop {
            while let Err(stop) = outcome {
                outcome = match stop {
                    Stop::Need(need) => self.meet(need),
                    Stop::Fault(fault) => return Err(self.unwind(*fault)),
                };
            }
            let address = self.frame.next;
            let Some(op) = program.code.ops.get(address as usize) else { return Ok(()) };
            self.frame.next += 1;
            outcome = self.execute(op, &program);
            if outcome.is_err() {
                self.frame.next = address;
            }
        }
    }

    /// An instruction that stops leaves the stack as it found it, so that it can be tried again.
    #[inline(always)]
    fn execute(&mut self, op: &Op, program: &Program) -> Step<()> {
        match *op {
            Op::Ordinal(ref ordinal) => self.stack.push(Value::Ordinal(ordinal.clone())),
            Op::Boolean(truth) => self.stack.push(Value::Boolean(truth)),
            Op::Local(n) => self.stack.push(self.local(n).clone()),
            Op::Captured(n) => self.stack.push(self.local(0).captured()[n as usize].clone()),
            Op::Binary(operator) => self.binary(operator)?,
            Op::IsLimit => {
                let operand = self.top(0).ordinal(|| "the operand of `islim`".into())?;
                self.replace(1, Value::Boolean(operand.is_limit()));
            }
            Op::Shape => self.replace(1, Value::vector(&self.top(0).shape()?)),
            Op::Select => self.replace(2, self.top(1).element(&self.top(0).ordinals("an index")?)?),
            Op::SelectAt(rank) => self.select_at(rank as usize)?,
            Op::Alike(count) => self.check_alike(count as usize)?,
            Op::Complete(n) => {
                self.stack[(self.frame.base + n) as usize] = self.local(n).completed()?;
            }
            Op::Array(count) => self.make_array(count as usize)?,
            Op::Jump(to) => self.frame.next = to,
            Op::JumpUnless(to) => {
                if !self.top(0).boolean("a condition")? {
                    self.frame.next = to;
                }
                self.pop();
            }
            Op::Reserve(binding) => {
                let pending = Rc::new(Pending { binding, value: Default::default() });
                self.knots.add(&pending);
                self.stack.push(Value::Pending(pending));
            }
            Op::Define { is_reserved } => self.define(is_reserved)?,
            Op::Pop => drop(self.pop()),
            Op::Leave(count) => self.replace(count as usize + 1, self.top(0).clone()),
            Op::Closure(routine) => {
                let captured = self.take(program.code.routines[routine as usize].captures.len());
                self.stack.push(Value::Closure(Rc::new(Closure { routine, captured })));
            }
            Op::Imap(routine) => self.make_imap(routine, program)?,
            Op::Call(count) => self.call(count as usize, false, &program.code)?,
            Op::TailCall(count) => self.call(count as usize, true, &program.code)?,
            Op::Return => {
                let result = self.pop();
                self.leave();
                self.stack.push(result);
            }
            Op::Remember => self.remember()?,
            Op::StartFold => self.start_fold()?,
            Op::NextElement(exit) => self.next_element(exit)?,
            Op::Accumulate(next) => self.accumulate(next),
            Op::Filter => self.make_filter()?,
            Op::Candidate => self.candidate()?,
            Op::Record => self.record()?,
            Op::Settle => self.settle()?,
            Op::Probe(probe) => self.probe(probe as usize),
        }
        Ok(())
    }

    #[inline]
    fn binary(&mut self, operator: Operator) -> Step<()> {
        let result = match (self.top(1), self.top(0)) {
            (Value::Ordinal(left), Value::Ordinal(right)) => operate(operator, left, right)?,
            (left, right) => {
                let what = |side| move || format!("the {side} operand of `{}`", operator.symbol());
                operate(operator, &left.ordinal(what("left"))?, &right.ordinal(what("right"))?)?
            }
        };
        self.replace(2, result);
        Ok(())
    }

    fn select_at(&mut self, rank: usize) -> Step<()> {
        if let (1, &Value::Ordinal(Ordinal::Finite(position))) = (rank, self.top(0))
            && let Some(entry) = self.top(1).entry(position)
        {
            self.replace(2, entry);
            return Ok(());
        }
        let mut index = Ordinals::new();
        for entry in &self.stack[self.stack.len() - rank..] {
            index.push(match entry {
                Value::Ordinal(entry) => entry.clone(),
                other => other.ordinal(|| "each entry of an index".into())?,
            });
        }
        self.replace(rank + 1, self.top(rank).element(&index)?);
        Ok(())
    }

    fn define(&mut self, is_reserved: bool) -> Step<()> {
        let value = self.top(0).defined()?.into_owned();
        if is_reserved && let Value::Pending(pending) = self.top(1) {
            pending.value.replace(Held(Some(value.clone())));
        }
        self.replace(1 + usize::from(is_reserved), value);
        Ok(())
    }

    fn call(&mut self, count: usize, is_tail: bool, code: &Code) -> Step<()> {
        let at = self.stack.len() - count - 1;
        if !self.stack[at].is_function() {
            self.stack[at] = self.stack[at].function("what is called")?;
        }
        let (closure, earlier) = match &self.stack[at] {
            Value::Closure(closure) => (closure, &[][..]),
            Value::Partial(partial) => (&partial.closure, &partial.arguments[..]),
            _ => unreachable!("it is a function"),
        };
        let routine = &code.routines[closure.routine as usize];
        if earlier.len() + count < routine.arity {
            let arguments = Held([earlier, &self.stack[at + 1..]].concat());
            let partial = Partial { closure: closure.clone(), arguments };
            self.replace(count + 1, Value::Partial(Rc::new(partial)));
            return Ok(());
        }
        if let Value::Partial(partial) = self.stack[at].clone() {
            self.stack[at] = Value::Closure(partial.closure.clone());
            self.stack.splice(at + 1..at + 1, partial.arguments.iter().cloned());
        }
        if !is_tail {
            return self.enter(routine.entries[0], routine.arity, false);
        }
        self.spend_step()?;
        self.stack.drain(self.frame.base as usize..at);
        self.frame.next = routine.entries[0];
        Ok(())
    }

    /// Starts a routine whose owner and arguments are on top of the stack.
    pub(super) fn enter(&mut self, entry: Address, arity: usize, is_retry: bool) -> Step<()> {
        self.spend_step()?;
        if self.frames.len() >= MAX_DEPTH || self.stack.len() >= MAX_STACK {
            let depth = self.frames.len();
            let message =
                format!("the recursion is too deep: {depth} calls and elements are waiting");
            return Err(Fault::Limit(message).into());
        }
        self.frames.push(Frame { is_retry, ..self.frame });
        self.frame =
            Frame { next: entry, base: (self.stack.len() - arity - 1) as u32, is_retry: false };
        Ok(())
    }

    pub(super) fn leave(&mut self) {
        self.stack.truncate(self.frame.base as usize);
        self.frame = self.frames.pop().expect("a routine is running");
    }

    fn spend_step(&mut self) -> Step<()> {
        self.steps = self.steps.checked_sub(1).ok_or(Fault::OutOfSteps)?;
        Ok(())
    }

    fn meet(&mut self, need: Need) -> Step<()> {
        match need {
            Need::Cell(imap, index) => self.start_cell(imap, index),
            Need::Test(filter, start) => self.start_test(filter, start),
            Need::Whole(imap) => {
                self.jit.tabulate(&self.program, &imap);
                imap.resists_compiling.set(true);
                Ok(())
            }
        }
    }

    /// Empties the stack, and frees the cells and stretches that were being computed.
    fn unwind(&mut self, fault: Fault) -> Failed {
        let (program, mut stack) = (self.program.clone(), Vec::new());
        let mut address = self.frame.next;
        while !self.frames.is_empty() {
            stack.push(program.hir.span(program.code.origins[address as usize]));
            self.abandon();
            self.leave();
            address = self.frame.next - u32::from(!self.frame.is_retry);
        }
        self.stack.clear();
        Failed { fault, stack }
    }

    fn probe(&mut self, probe: usize) {
        let value = self.top(0).clone();
        let seen = &mut self.seen[probe];
        seen.count += 1;
        if seen.first.len() < MAX_SEEN {
            seen.first.push(value);
        }
    }

    #[inline]
    pub(super) fn local(&self, n: u32) -> &Value {
        &self.stack[(self.frame.base + n) as usize]
    }

    /// The value with `n` others above it.
    #[inline]
    pub(super) fn top(&self, n: usize) -> &Value {
        &self.stack[self.stack.len() - 1 - n]
    }

    #[inline]
    pub(super) fn pop(&mut self) -> Value {
        self.stack.pop().expect("the translation balances the stack")
    }

    pub(super) fn take(&mut self, count: usize) -> Held<Vec<Value>> {
        Held(self.stack.drain(self.stack.len() - count..).collect())
    }

    /// Puts a value in the place of the top `count`.
    #[inline]
    pub(super) fn replace(&mut self, count: usize, value: Value) {
        for _ in 0..count {
            match self.stack.pop() {
                // Most values hold nothing to free, and this spares them the call that would find so.
                Some(plain @ (Value::Ordinal(Ordinal::Finite(_)) | Value::Single(_))) => {
                    std::mem::forget(plain);
                }
                other => drop(other),
            }
        }
        self.stack.push(value);
    }
}

#[inline]
fn operate(operator: Operator, left: &Ordinal, right: &Ordinal) -> Step<Value> {
    if operator.is_comparison() {
        return Ok(Value::Boolean(operator.holds(left.cmp(right)) == Some(true)));
    }
    match left.apply(operator, right) {
        Ok(result) => Ok(Value::Ordinal(result)),
        Err(undefined) => fail(undefined.message(left.as_operand(), operator, right.as_operand())),
    }
}
