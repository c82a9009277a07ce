//! Has each call leave its site on the thread's [trail](crate::runtime::trail), for the profiler.

use crate::machine::{Action, Function, Inst, Op, Routine, Source, Type, Value};
use crate::runtime::offsets;
use crate::runtime::trail::{Call, Trail};

/// `own` is the function's number. Its calls of itself leave nothing, so a recursion stays fast, and
/// however deep it is the call that began it stays in sight.
pub fn leave_trail(function: &mut Function, own: u32) {
    let (context, slot) = (function.blocks[0].params[0], function.slots.len());
    let (mut value_count, mut calls_functions) = (function.value_count, false);
    for block in &mut function.blocks {
        for inst in std::mem::take(&mut block.insts) {
            let (insts, site) = (&mut block.insts, inst.site);
            let mut out = Output { insts, value_count: &mut value_count, site };
            match inst.action {
                Action::Routine(Routine::FAIL_CHECK | Routine::FAIL_DEPTH | Routine::TRACE) => {}
                Action::Routine(_) => {
                    let trail = out.load(context, offsets::TRAIL);
                    out.store(trail, Trail::SITE, Value::word(site.into()));
                }
                Action::Call(callee) if callee != own => {
                    calls_functions = true;
                    out.listed_call(inst, context, slot);
                    continue;
                }
                _ => {}
            }
            block.insts.push(inst);
        }
    }
    function.value_count = value_count;
    function.slots.extend(calls_functions.then_some(size_of::<Call>() as u32));
}

struct Output<'a> {
    insts: &'a mut Vec<Inst>,
    value_count: &'a mut u32,
    site: u32,
}

impl Output<'_> {
    /// The entry is whole before it's on the list, since a sample may be taken at any instruction.
    fn listed_call(&mut self, call: Inst, context: Value, slot: usize) {
        let trail = self.load(context, offsets::TRAIL);
        let outer = self.load(trail, Trail::CALLS);
        let entry = self.compute(Op::Slot, &[Value::word(slot as i64)]);
        self.store(entry, Call::SITE, Value::word(self.site.into()));
        self.store(entry, Call::OUTER, outer);
        self.store(trail, Trail::CALLS, entry);
        self.insts.push(call);
        self.store(trail, Trail::CALLS, outer);
    }

    fn load(&mut self, address: Value, offset: usize) -> Value {
        self.compute(Op::Load, &[address, Value::word(offset as i64)])
    }

    fn store(&mut self, address: Value, offset: usize, value: Value) {
        self.push(Op::Store, &[address, Value::word(offset as i64), value], &[]);
    }

    fn compute(&mut self, op: Op, args: &[Value]) -> Value {
        let result = Value { ty: Type::WORD, source: Source::Defined(*self.value_count) };
        *self.value_count += 1;
        self.push(op, args, &[result]);
        result
    }

    fn push(&mut self, op: Op, args: &[Value], results: &[Value]) {
        let (action, site) = (Action::Op(op), self.site);
        self.insts.push(Inst { results: results.into(), action, args: args.into(), site });
    }
}
