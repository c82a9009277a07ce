//! Builds one function. It shares what has been computed already, gives scalars the lanes of the vectors
//! that they meet, and does one lane at a time what the target can't do to a vector.

use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::{
    Action, Block, BlockId, Edge, Exit, Function, Inst, Op, Routine, Source, Target, Type, Value,
    Values,
};

type Key = (Op, Type, Values);

pub struct Builder {
    pub target: Target,
    /// Given to each instruction.
    pub site: u32,
    /// About how often the blocks that are begun now will run. It's zero for those that hardly ever do.
    pub frequency: f32,
    pub(super) function: Function,
    pub(super) frequencies: Vec<f32>,
    /// For each value, its block, and its instruction unless it's a parameter.
    pub(super) definitions: Vec<(BlockId, Option<u32>)>,
    /// For each block, how many others were begun before it.
    pub(super) beginnings: Vec<u32>,
    begun: u32,
    current: BlockId,
    /// For each block, how many values there were when it was made.
    births: Vec<u32>,
    /// What has been computed on every path to here, oldest first.
    computed: Vec<(Key, u32)>,
    available: FxHashMap<Key, Value>,
}

impl Builder {
    /// Also gives the function's parameters.
    pub fn new(target: Target, params: &[Type], results: Vec<Type>) -> (Builder, Vec<Value>) {
        let mut builder = Builder {
            target,
            site: 0,
            frequency: 1.0,
            function: Function { results, ..Function::default() },
            frequencies: Vec::new(),
            definitions: Vec::new(),
            beginnings: Vec::new(),
            begun: 0,
            current: BlockId(0),
            births: Vec::new(),
            computed: Vec::new(),
            available: FxHashMap::default(),
        };
        let entry = builder.block();
        builder.add_params(entry, params.iter().copied());
        let params = builder.switch_to(entry);
        (builder, params)
    }

    pub fn finish(mut self) -> Function {
        self.function.value_count = self.value_count();
        super::clean::clean(&mut self.function);
        self.function
    }

    pub fn value_count(&self) -> u32 {
        self.definitions.len() as u32
    }

    pub fn result_types(&self) -> &[Type] {
        &self.function.results
    }

    pub fn definition(&self, value: Value) -> Option<(Op, &[Value])> {
        let (block, position) = self.definitions[value.number()?];
        let inst = &self.function.block(block).insts[position? as usize];
        match inst.action {
            Action::Op(op) => Some((op, &inst.args)),
            _ => None,
        }
    }

    fn define(&mut self, ty: Type, block: BlockId, position: Option<u32>) -> Value {
        self.definitions.push((block, position));
        Value { ty, source: Source::Defined(self.value_count() - 1) }
    }
}

/// Blocks.
impl Builder {
    /// Every path to it must pass through here, as it will use what has been computed so far.
    pub fn block(&mut self) -> BlockId {
        self.function.blocks.push(Block::default());
        self.frequencies.push(0.0);
        self.beginnings.push(u32::MAX);
        self.births.push(self.value_count());
        BlockId(self.births.len() as u32 - 1)
    }

    pub fn cold_block(&mut self) -> BlockId {
        let block = self.block();
        self.function.blocks[block.0 as usize].is_cold = true;
        block
    }

    /// A block with a parameter for each of these.
    pub fn block_like(&mut self, values: &[Value]) -> BlockId {
        let block = self.block();
        self.add_params(block, values.iter().map(|value| value.ty));
        block
    }

    pub fn add_params(&mut self, block: BlockId, types: impl IntoIterator<Item = Type>) {
        let params = types.into_iter().map(|ty| self.define(ty, block, None)).collect();
        self.function.blocks[block.0 as usize].params = params;
    }

    /// Goes on in `block`, and gives its parameters.
    pub fn switch_to(&mut self, block: BlockId) -> Vec<Value> {
        let at = block.0 as usize;
        while let Some((key, _)) = self.computed.pop_if(|(_, number)| *number >= self.births[at]) {
            self.available.remove(&key);
        }
        (self.current, self.begun) = (block, self.begun + 1);
        self.beginnings[at] = self.beginnings[at].min(self.begun);
        let block = &mut self.function.blocks[at];
        block.is_cold |= self.frequency == 0.0;
        self.frequencies[at] = if block.is_cold { 0.0 } else { self.frequency };
        block.params.clone()
    }

    pub fn current_block(&self) -> BlockId {
        self.current
    }

    pub fn end(&mut self, exit: Exit) {
        self.function.blocks[self.current.0 as usize].exit = exit;
    }

    pub fn jump(&mut self, block: BlockId, args: &[Value]) {
        self.end(Exit::Jump(Edge { block, args: args.to_vec() }));
    }

    pub fn fork(&mut self, condition: Value, yes: (BlockId, &[Value]), no: (BlockId, &[Value])) {
        match (condition.known(), self.definition(condition)) {
            (Some(0), _) => self.jump(no.0, no.1),
            (Some(_), _) => self.jump(yes.0, yes.1),
            (_, Some((Op::Xor, &[opposite, one]))) if one == Value::bool(true) => {
                self.fork(opposite, no, yes);
            }
            _ => {
                let edges = [yes, no].map(|(block, args)| Edge { block, args: args.to_vec() });
                self.end(Exit::Branch(condition, edges));
            }
        }
    }

    /// Goes on if `condition` holds, and otherwise jumps. Both halves of a conjunction get a branch
    /// of their own, which is cheaper than computing it where the branches are foreseen.
    pub fn guard(&mut self, condition: Value, otherwise: BlockId, args: &[Value]) {
        let is_rare = self.function.block(otherwise).is_cold;
        match self.definition(condition) {
            Some((Op::And, &[first, second])) if is_rare && condition.ty == Type::BOOL => {
                self.guard(first, otherwise, args);
                self.guard(second, otherwise, args);
            }
            _ if condition.known().is_some_and(|holds| holds != 0) => {}
            _ => {
                let next = self.block();
                self.fork(condition, (next, &[]), (otherwise, args));
                self.switch_to(next);
            }
        }
    }
}

/// Instructions.
impl Builder {
    /// Exactly this instruction.
    pub fn push(&mut self, action: Action, args: &[Value], results: &[Type]) -> Values {
        let block = self.current;
        let position = self.function.block(block).insts.len() as u32;
        let results: Values =
            results.iter().map(|&ty| self.define(ty, block, Some(position))).collect();
        let inst = Inst { results: results[..].into(), action, args: args.into(), site: self.site };
        self.function.blocks[block.0 as usize].insts.push(inst);
        results
    }

    /// A pure operation whose operands have the types that it needs.
    pub fn compute(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        if let Some(simpler) = self.fold(op, ty, args) {
            return simpler;
        }
        if ty.is_vector() && self.is_better_apart(op, ty, args) {
            return self.lane_by_lane(args, |b, args| b.compute(op, ty.by(1), args));
        }
        let key = (op, ty, args.into());
        if let Some(&value) = self.available.get(&key) {
            return value;
        }
        let value = self.push(Action::Op(op), args, &[ty])[0];
        self.computed.push((key.clone(), self.value_count() - 1));
        self.available.insert(key, value);
        value
    }

    /// Two addresses to a vector gain nothing, if they have just been read one by one.
    fn is_better_apart(&self, op: Op, ty: Type, args: &[Value]) -> bool {
        use Op::*;
        let is_apart = |arg: &Value| match self.definition(*arg) {
            Some((Pack | Splat, lanes)) => !lanes[0].ty.is_vector(),
            _ => arg.number().is_none() || !arg.ty.is_vector(),
        };
        let is_gathered = |arg: &Value| matches!(self.definition(*arg), Some((Pack, lanes)) if lanes[0].number().is_some());
        let is_addressing = matches!(op, Extend | UExtend | Add | Sub | Mul | Shl | And)
            && ty.by(1) == Type::WORD
            && !self.target.is_wide();
        !self.target.has(op, ty, args)
            || (is_addressing && args.iter().all(is_apart) && args.iter().any(is_gathered))
    }

    /// `each` is given the scalars of one lane, and gives that lane of the result.
    pub fn lane_by_lane(
        &mut self,
        args: &[Value],
        mut each: impl FnMut(&mut Builder, &[Value]) -> Value,
    ) -> Value {
        let lanes = (0..lanes_of(args)).map(|lane| {
            let scalars: Values = args.iter().map(|&arg| self.lane(arg, lane)).collect();
            each(self, &scalars)
        });
        let lanes: Vec<Value> = lanes.collect();
        self.pack(&lanes)
    }

    pub fn unary(&mut self, op: Op, a: Value) -> Value {
        self.compute(op, a.ty, &[a])
    }

    pub fn binary(&mut self, op: Op, a: Value, b: Value) -> Value {
        let lanes = lanes_of(&[a, b]);
        let a = self.splat(a, lanes);
        let b = match b.bits() {
            Some(count) if op.is_shift() => a.ty.by(1).with_bits(count),
            _ if op.is_shift() => b,
            _ => self.splat(b, lanes),
        };
        self.compute(op, if op.is_comparison() { a.ty.truth() } else { a.ty }, &[a, b])
    }

    /// With a constant of the first operand's type.
    pub fn with(&mut self, op: Op, a: Value, constant: i64) -> Value {
        self.binary(op, a, a.ty.int(constant))
    }

    pub fn add(&mut self, a: Value, b: Value) -> Value {
        self.binary(Op::Add, a, b)
    }

    pub fn sub(&mut self, a: Value, b: Value) -> Value {
        self.binary(Op::Sub, a, b)
    }

    pub fn mul(&mut self, a: Value, b: Value) -> Value {
        self.binary(Op::Mul, a, b)
    }

    pub fn fma(&mut self, args: [Value; 3]) -> Value {
        let lanes = lanes_of(&args);
        let args = args.map(|arg| self.splat(arg, lanes));
        self.compute(Op::Fma, args[0].ty, &args)
    }

    /// A mask may have any width.
    pub fn select(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        let lanes = lanes_of(&[condition, yes, no]);
        let (yes, no) = (self.splat(yes, lanes), self.splat(no, lanes));
        let condition = match condition.ty.is_vector() {
            true => self.resize(condition, yes.ty.width(), true),
            false => condition,
        };
        self.compute(Op::Select, yes.ty, &[condition, yes, no])
    }

    /// To lanes of the type `to`.
    pub fn convert(&mut self, op: Op, to: Type, a: Value) -> Value {
        self.compute(op, to.by(a.ty.count()), &[a])
    }

    /// Extends or cuts integers.
    pub fn resize(&mut self, mut a: Value, width: usize, signed: bool) -> Value {
        while a.ty.width() != width {
            let (own, is_stepwise) = (a.ty.width(), a.ty.is_vector());
            let (op, next) = match own < width {
                true => (if signed { Op::Extend } else { Op::UExtend }, 2 * own),
                false => (Op::Narrow, own / 2),
            };
            a = self.convert(op, Type::integer(if is_stepwise { next } else { width }), a);
        }
        a
    }

    /// A vector stays as it is.
    pub fn splat(&mut self, a: Value, lanes: usize) -> Value {
        if a.ty.count() >= lanes { a } else { self.compute(Op::Splat, a.ty.by(lanes), &[a]) }
    }

    pub fn pack(&mut self, pieces: &[Value]) -> Value {
        self.compute(Op::Pack, pieces[0].ty.by(pieces.len() * pieces[0].ty.count()), pieces)
    }

    pub fn part(&mut self, vector: Value, first: usize, lanes: usize) -> Value {
        self.compute(Op::Part, vector.ty.by(lanes), &[vector, Value::word(first as i64)])
    }

    /// A scalar is the same in every lane.
    pub fn lane(&mut self, a: Value, lane: usize) -> Value {
        if a.ty.is_vector() { self.part(a, lane, 1) } else { a }
    }
}

/// Conditions: scalars that are 0 or 1, and masks.
impl Builder {
    pub fn mask(&mut self, condition: Value, ty: Type) -> Value {
        if condition.ty.is_vector() {
            return self.resize(condition, ty.width(), true);
        }
        let one = self.resize(condition, ty.width(), false);
        let ones = self.unary(Op::Neg, one);
        self.splat(ones, ty.count())
    }

    /// Both as scalars, or as masks of one type.
    pub fn alike(&mut self, a: Value, b: Value) -> [Value; 2] {
        match [a, b].into_iter().find(|it| it.ty.is_vector()) {
            Some(model) => [a, b].map(|condition| self.mask(condition, model.ty)),
            None => [a, b],
        }
    }

    pub fn logic(&mut self, op: Op, a: Value, b: Value) -> Value {
        let [a, b] = self.alike(a, b);
        self.binary(op, a, b)
    }

    pub fn and(&mut self, a: Value, b: Value) -> Value {
        self.logic(Op::And, a, b)
    }

    pub fn not(&mut self, condition: Value) -> Value {
        match condition.ty.is_vector() {
            true => self.unary(Op::Not, condition),
            false => self.with(Op::Xor, condition, 1),
        }
    }

    pub fn any(&mut self, condition: Value) -> Value {
        match condition.ty.is_vector() {
            true => self.compute(Op::Any, Type::BOOL, &[condition]),
            false => condition,
        }
    }

    pub fn all(&mut self, condition: Value) -> Value {
        let fails = self.not(condition);
        let some_fail = self.any(fails);
        self.not(some_fail)
    }

    pub fn all_equal(&mut self, pairs: impl IntoIterator<Item = (Value, Value)>) -> Value {
        pairs.into_iter().fold(Value::bool(true), |all, (a, b)| {
            let equal = self.binary(Op::Eq, a, b);
            self.and(all, equal)
        })
    }
}

/// Memory and calls.
impl Builder {
    /// The number of a new area of the stack.
    pub fn new_slot(&mut self, bytes: usize) -> usize {
        self.function.slots.push(bytes as u32);
        self.function.slots.len() - 1
    }

    /// The address of an area, which is made at least this large.
    pub fn slot(&mut self, slot: usize, bytes: usize) -> Value {
        self.function.slots[slot] = self.function.slots[slot].max(bytes as u32);
        self.compute(Op::Slot, Type::WORD, &[Value::word(slot as i64)])
    }

    pub fn stack(&mut self, bytes: usize) -> Value {
        let slot = self.new_slot(bytes);
        self.slot(slot, bytes)
    }

    pub fn load(&mut self, ty: Type, address: Value, offset: usize) -> Value {
        let place = self.displaced(address, offset);
        self.push(Action::Op(Op::Load), &place, &[ty])[0]
    }

    pub fn load_input(&mut self, ty: Type, address: Value, offset: usize) -> Value {
        let place = self.displaced(address, offset);
        self.compute(Op::LoadInput, ty, &place)
    }

    pub fn gather(&mut self, ty: Type, address: Value, offsets: Value) -> Value {
        self.push(Action::Op(Op::Gather), &[address, offsets], &[ty])[0]
    }

    pub fn store(&mut self, address: Value, offset: usize, value: Value) {
        let mut args = self.displaced(address, offset);
        args.push(value);
        self.push(Action::Op(Op::Store), &args, &[]);
    }

    /// Moves a small constant from the address to the offset.
    fn displaced(&self, address: Value, offset: usize) -> Values {
        let offset = offset as i64;
        match self.definition(address) {
            Some((Op::Add, &[base, more]))
                if let Some(more) = more.known().filter(|it| it.unsigned_abs() < 1 << 28) =>
            {
                smallvec![base, Value::word(offset + more)]
            }
            _ => smallvec![address, Value::word(offset)],
        }
    }

    /// # Panics
    /// Unless the arguments have the types that the routine takes.
    pub fn call(&mut self, routine: Routine, args: &[Value]) -> Option<Value> {
        let types = args.iter().map(|arg| arg.ty);
        assert!(types.eq(routine.params().iter().copied()), "{} got {args:?}", routine.name());
        self.push(Action::Routine(routine), args, routine.result().as_slice()).first().copied()
    }

    /// For a routine that gives something.
    pub fn ask(&mut self, routine: Routine, args: &[Value]) -> Value {
        self.call(routine, args).expect("this routine has a result")
    }
}

fn lanes_of(values: &[Value]) -> usize {
    values.iter().map(|value| value.ty.count()).max().unwrap_or(1)
}
