//! Control flow among Cranelift's blocks: jumps, guards, choices and counted loops.

use cranelift_codegen::ir::condcodes::{CondCode, IntCC};
use cranelift_codegen::ir::{Block, BlockArg, InstBuilder, InstructionData, Value};

use super::emitter::Emitter;
use super::place::Val;

/// A counted loop whose body is being emitted.
pub struct Round {
    pub index: Value,
    end: Value,
    body: Block,
    exit: Block,
    /// How often the code around it runs.
    times: f64,
}

fn block_args(values: &[Value]) -> Vec<BlockArg> {
    values.iter().map(|&value| value.into()).collect()
}

impl Emitter<'_, '_> {
    /// A block with a parameter for each of these.
    pub fn block_like(&mut self, values: &[Value]) -> Block {
        let block = self.builder.create_block();
        for &value in values {
            self.builder.append_block_param(block, self.type_of(value));
        }
        block
    }

    /// Goes on in `block`, and gives its parameters.
    pub fn switch_to(&mut self, block: Block) -> Vec<Value> {
        self.builder.switch_to_block(block);
        self.builder.block_params(block).to_vec()
    }

    pub fn jump(&mut self, block: Block, args: &[Value]) {
        self.ins().jump(block, &block_args(args));
    }

    pub fn fork(&mut self, condition: Value, yes: (Block, &[Value]), no: (Block, &[Value])) {
        self.ins().brif(condition, yes.0, &block_args(yes.1), no.0, &block_args(no.1));
    }

    /// Goes on if `condition` holds, and otherwise jumps.
    ///
    /// The way on is the branch's second target. Cranelift lays that out first, and it hoists
    /// nothing more from a loop once it has come to a block outside.
    pub fn guard(&mut self, condition: Value, otherwise: Block, args: &[Value]) {
        let (next, fails) = (self.block_like(&[]), self.negate(condition));
        self.fork(fails, (otherwise, args), (next, &[]));
        self.switch_to(next);
    }

    pub fn negate(&mut self, condition: Value) -> Value {
        match self.definition(condition) {
            Some(InstructionData::IntCompare { cond, args: [a, b], .. }) => {
                self.ins().icmp(cond.complement(), a, b)
            }
            Some(InstructionData::FloatCompare { cond, args: [a, b], .. }) => {
                self.ins().fcmp(cond.complement(), a, b)
            }
            _ => self.ins().icmp_imm_u(IntCC::Equal, condition, 0),
        }
    }

    /// What `arm` gives when it's told whether `condition` holds.
    pub fn choose(
        &mut self,
        condition: Value,
        mut arm: impl FnMut(&mut Self, bool) -> Vec<Val>,
    ) -> Vec<Val> {
        let otherwise = self.block_like(&[]);
        self.guard(condition, otherwise, &[]);
        let first = Val::flatten(&arm(self, true));
        let join = self.block_like(&first);
        self.jump(join, &first);
        self.switch_to(otherwise);
        let second = arm(self, false);
        self.jump(join, &Val::flatten(&second));
        Val::rebuild(&second, self.switch_to(join))
    }

    /// `usual` if `condition` holds, and otherwise what `rarely` gives, out of the way.
    pub fn unless(
        &mut self,
        condition: Value,
        usual: &[Value],
        rarely: impl FnOnce(&mut Self) -> Vec<Value>,
    ) -> Vec<Value> {
        let (join, cold) = (self.block_like(usual), self.block_like(&[]));
        self.builder.set_cold_block(cold);
        self.fork(condition, (join, usual), (cold, &[]));
        self.switch_to(cold);
        let values = rarely(self);
        self.jump(join, &values);
        self.switch_to(join)
    }

    /// Threads a state through `step` for each index from `start` up to `end`.
    pub fn repeat(
        &mut self,
        range: (Value, Value),
        state: Vec<Val>,
        step: impl FnOnce(&mut Self, Value, Vec<Val>) -> Vec<Val>,
    ) -> Vec<Val> {
        let (round, state) = self.begin_loop(range, state);
        let stepped = step(self, round.index, state);
        self.end_loop(round, stepped)
    }

    /// Goes on in a loop's body, with the state that a round starts from.
    pub fn begin_loop(
        &mut self,
        (start, end): (Value, Value),
        state: Vec<Val>,
    ) -> (Round, Vec<Val>) {
        let first = [vec![start], Val::flatten(&state)].concat();
        let (body, exit) = (self.block_like(&first), self.block_like(&first[1..]));
        let round =
            Round { index: self.builder.block_params(body)[0], end, body, exit, times: self.times };
        self.times *=
            self.known_length((start, end)).map_or(f64::INFINITY, |length| length.max(1) as f64);
        self.next_round(&round, &first);
        (round, Val::rebuild(&state, self.switch_to(body).split_off(1)))
    }

    /// Goes on after a loop, with its last state.
    pub fn end_loop(&mut self, round: Round, state: Vec<Val>) -> Vec<Val> {
        self.times = round.times;
        let next = self.ins().iadd_imm_s(round.index, 1);
        self.next_round(&round, &[vec![next], Val::flatten(&state)].concat());
        Val::rebuild(&state, self.switch_to(round.exit))
    }

    fn next_round(&mut self, round: &Round, values: &[Value]) {
        let more = self.ins().icmp(IntCC::SignedLessThan, values[0], round.end);
        self.fork(more, (round.body, values), (round.exit, &values[1..]));
    }
}
