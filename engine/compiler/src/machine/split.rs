//! Cuts each vector into parts that fit the target's registers.

use std::borrow::Cow;

use super::{
    Action, BlockId, Builder, Edge, Exit, Function, Inst, Op, Target, Type, Value, Values,
};

/// A function's own parameters and results are scalars, and stay as they are.
pub fn split(function: &Function, target: Target) -> Cow<'_, Function> {
    let inputs = function.insts().flat_map(|inst| inst.results.iter().chain(&inst.args));
    let mut values = inputs.chain(function.blocks.iter().flat_map(|block| &block.params));
    if values.all(|value| value.ty.bytes() <= target.vector_bytes()) {
        return Cow::Borrowed(function);
    }
    let params: Vec<Type> = function.params().collect();
    let (mut builder, _) = Builder::new(target, &params, function.results.clone());
    builder.function.slots = function.slots.clone();
    let mut splitter = Splitter { builder, parts: vec![Vec::new(); function.value_count as usize] };
    for block in &function.blocks[1..] {
        let b = &mut splitter.builder;
        let new = if block.is_cold { b.cold_block() } else { b.block() };
        let types = block.params.iter().flat_map(|param| {
            let each = target.lanes_in_a_register(param.ty);
            std::iter::repeat_n(param.ty.by(each), param.ty.count() / each)
        });
        b.add_params(new, types);
    }
    for (at, block) in function.blocks.iter().enumerate() {
        let mut params = splitter.builder.switch_to(BlockId(at as u32)).into_iter();
        for &param in &block.params {
            let count = param.ty.count() / target.lanes_in_a_register(param.ty);
            splitter.define(param, params.by_ref().take(count).collect());
        }
        block.insts.iter().for_each(|inst| splitter.instruction(inst));
        let exit = splitter.exit(&block.exit);
        splitter.builder.end(exit);
    }
    Cow::Owned(splitter.builder.finish())
}

struct Splitter {
    builder: Builder,
    /// For each of the old values, the registers that hold it.
    parts: Vec<Vec<Value>>,
}

impl Splitter {
    fn define(&mut self, old: Value, pieces: Vec<Value>) {
        let each = self.builder.target.lanes_in_a_register(old.ty);
        let parts = pieces.chunks(each / pieces[0].ty.count()).map(|it| self.builder.pack(it));
        self.parts[old.number().expect("it's being defined")] = parts.collect();
    }

    /// Some lanes of a value, which are no more than a register holds. A scalar stands for itself.
    fn piece(&mut self, old: Value, first: usize, lanes: usize) -> Value {
        let (first, lanes) = if old.ty.is_vector() { (first, lanes) } else { (0, 1) };
        let Some(number) = old.number() else { return Value { ty: old.ty.by(lanes), ..old } };
        let each = self.parts[number][0].ty.count();
        self.builder.part(self.parts[number][first / each], first % each, lanes)
    }

    fn registers(&mut self, old: Value) -> Vec<Value> {
        let each = self.builder.target.lanes_in_a_register(old.ty);
        (0..old.ty.count()).step_by(each).map(|first| self.piece(old, first, each)).collect()
    }

    fn all(&mut self, old: &[Value]) -> Vec<Value> {
        old.iter().flat_map(|&value| self.registers(value)).collect()
    }

    fn exit(&mut self, exit: &Exit) -> Exit {
        let mut edge = |edge: &Edge| Edge { block: edge.block, args: self.all(&edge.args) };
        match exit {
            Exit::Open => Exit::Open,
            Exit::Jump(only) => Exit::Jump(edge(only)),
            Exit::Branch(condition, edges) => {
                let edges = edges.each_ref().map(edge);
                Exit::Branch(self.piece(*condition, 0, 1), edges)
            }
            Exit::Return(values) => Exit::Return(self.all(values)),
        }
    }

    fn instruction(&mut self, inst: &Inst) {
        self.builder.site = inst.site;
        let is_scalar = !inst.results.iter().chain(&inst.args).any(|value| value.ty.is_vector());
        match inst.action {
            Action::Op(Op::Store) => {
                let (address, offset) = (self.piece(inst.args[0], 0, 1), inst.args[1].immediate());
                for (at, part) in self.registers(inst.args[2]).into_iter().enumerate() {
                    let offset = Value::word(offset + (at * part.ty.bytes()) as i64);
                    self.builder.push(inst.action, &[address, offset, part], &[]);
                }
            }
            Action::Op(op) if !is_scalar => {
                let pieces = self.operation(op, inst.results[0].ty, &inst.args);
                self.define(inst.results[0], pieces);
            }
            action => {
                let types: Vec<Type> = inst.results.iter().map(|result| result.ty).collect();
                let args = self.all(&inst.args);
                for (&old, new) in inst.results.iter().zip(self.builder.push(action, &args, &types))
                {
                    self.define(old, vec![new]);
                }
            }
        }
    }

    fn operation(&mut self, op: Op, ty: Type, args: &[Value]) -> Vec<Value> {
        let target = self.builder.target;
        let firsts = |each: usize| (0..ty.count()).step_by(each);
        let each = target.lanes_in_a_register(ty);
        match op {
            Op::Pack => self.all(args),
            Op::Part => {
                let start = args[1].immediate() as usize;
                firsts(each).map(|first| self.piece(args[0], start + first, each)).collect()
            }
            Op::Load | Op::LoadInput => {
                let address = self.piece(args[0], 0, 1);
                let loads = firsts(each).map(|first| {
                    let offset = Value::word(args[1].immediate() + (first * ty.width()) as i64);
                    self.builder.push(Action::Op(op), &[address, offset], &[ty.by(each)])[0]
                });
                loads.collect()
            }
            Op::Gather => {
                let address = self.piece(args[0], 0, 1);
                let loads = self.registers(args[1]).into_iter().map(|offsets| {
                    self.builder.push(
                        Action::Op(op),
                        &[address, offsets],
                        &[ty.by(offsets.ty.count())],
                    )[0]
                });
                loads.collect()
            }
            Op::Any => {
                let mut masks = self.registers(args[0]);
                while masks.len() > 1 {
                    let pairs = masks.chunks(2).map(|it| self.builder.binary(Op::Or, it[0], it[1]));
                    masks = pairs.collect();
                }
                vec![self.builder.any(masks[0])]
            }
            _ => {
                let vectors = args.iter().filter(|arg| arg.ty.is_vector());
                let each =
                    vectors.map(|arg| target.lanes_in_a_register(arg.ty)).fold(each, usize::min);
                let pieces = firsts(each).map(|first| {
                    let args: Values = args.iter().map(|&it| self.piece(it, first, each)).collect();
                    self.builder.compute(op, ty.by(each), &args)
                });
                pieces.collect()
            }
        }
    }
}
