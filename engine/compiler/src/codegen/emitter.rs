//! The state of one function's translation, and what every part of it needs: words,
//! frames, calls to the runtime, and the way out on a failure.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{
    Block, FuncRef, InstBuilder, InstructionData, MemFlagsData, Opcode, SigRef, StackSlot,
    StackSlotData, StackSlotKind, Value,
};
use cranelift_frontend::{FuncInstBuilder, FunctionBuilder};
use cranelift_module::{FuncId, Module};
use rustc_hash::FxHashMap;

use super::outline::Shelf;
use super::ownership::Scope;
use super::place::{Place, Val};
use super::scalar::machine_type;
use super::unit::Unit;
use crate::ir::{Atom, Site, Type, Var};
use crate::runtime::{self, Status, array};

/// For memory that's known to be there, but not to be aligned for a vector.
pub const MEMORY: MemFlagsData = MemFlagsData::new().with_notrap();

pub struct Emitter<'f, 'p> {
    pub unit: &'f mut Unit<'p>,
    pub builder: FunctionBuilder<'f>,
    /// The runtime's `Context`.
    pub context: Value,
    pub scope: Scope,
    /// Where to build the arrays that are rows of another, which is being built around them.
    pub destinations: FxHashMap<Var, Place>,
    /// Whether this code is already one thread's share of a loop.
    pub in_region: bool,
    /// How often this code runs: without end, unless that's known.
    pub times: f64,
    /// Of the statement being translated.
    pub site: Site,
    /// In a segment of a long body, where the variables from before it are, and at what address.
    pub shelf: Option<(Shelf, Value)>,
    vals: FxHashMap<Var, Val>,
    callees: FxHashMap<FuncId, FuncRef>,
    /// The frame for every call that this function makes.
    scratch: StackSlot,
    signatures: FxHashMap<usize, SigRef>,
    /// Takes a site, adds it to the trace, and returns.
    unwind: Option<Block>,
}

impl<'f, 'p> Emitter<'f, 'p> {
    /// Starts a function, and gives its parameters after the context.
    pub fn new(unit: &'f mut Unit<'p>, mut builder: FunctionBuilder<'f>) -> (Self, Vec<Value>) {
        let entry = builder.create_block();
        builder.append_block_params_for_function_params(entry);
        builder.switch_to_block(entry);
        let mut params = builder.block_params(entry).to_vec();
        let slot = StackSlotData::new(StackSlotKind::ExplicitSlot, 8, 3);
        let emitter = Emitter {
            unit,
            context: params.remove(0),
            scratch: builder.create_sized_stack_slot(slot),
            builder,
            scope: Scope::default(),
            destinations: FxHashMap::default(),
            in_region: false,
            times: f64::INFINITY,
            site: Site::default(),
            shelf: None,
            vals: FxHashMap::default(),
            callees: FxHashMap::default(),
            signatures: FxHashMap::default(),
            unwind: None,
        };
        (emitter, params)
    }

    pub fn finish(mut self) {
        self.leave(Status::Done);
        if let Some(unwind) = self.unwind {
            let site = self.switch_to(unwind)[0];
            self.call(runtime::trace as _, &[self.context, site]);
            self.leave(Status::Failed);
        }
        self.builder.seal_all_blocks();
        self.builder.finalize(self.unit.module().target_config());
    }

    fn leave(&mut self, status: Status) {
        let status = self.word(status as i64);
        self.ins().return_(&[status]);
    }

    pub fn ins(&mut self) -> FuncInstBuilder<'_, 'f> {
        self.builder.ins()
    }

    pub fn type_of(&self, value: Value) -> cranelift_codegen::ir::Type {
        self.builder.func.dfg.value_type(value)
    }
}

/// Variables.
impl Emitter<'_, '_> {
    pub fn bind(&mut self, vars: &[Var], vals: impl IntoIterator<Item = Val>) {
        for (&var, val) in vars.iter().zip(vals) {
            let val = match val {
                Val::Array(place) if self.unit.density.is_dense(var) => {
                    self.known_dense(place).into()
                }
                val => val,
            };
            self.vals.insert(var, val);
        }
    }

    /// An operand, with no reference of its own.
    pub fn val(&mut self, atom: Atom) -> Val {
        match atom {
            Atom::Var(var) => self.vals.get(&var).cloned().unwrap_or_else(|| self.fetch(var)),
            Atom::Const(scalar) => Val::Scalar(self.constant(scalar)),
        }
    }

    pub fn vals(&mut self, atoms: &[Atom]) -> Vec<Val> {
        atoms.iter().map(|&atom| self.val(atom)).collect()
    }

    pub fn scalar(&mut self, atom: Atom) -> Value {
        self.val(atom).scalar()
    }

    pub fn scalars(&mut self, atoms: &[Atom]) -> Vec<Value> {
        atoms.iter().map(|&atom| self.scalar(atom)).collect()
    }

    pub fn place(&mut self, atom: Atom) -> Place {
        self.val(atom).into_place()
    }
}

/// Arithmetic on words. It folds constants at once, since what's emitted next depends on them.
impl Emitter<'_, '_> {
    pub fn word(&mut self, word: i64) -> Value {
        self.ins().iconst(I64, word)
    }

    pub fn definition(&self, value: Value) -> Option<InstructionData> {
        let dfg = &self.builder.func.dfg;
        Some(dfg.insts[dfg.value_def(value).inst()?])
    }

    /// The bits of an integer constant.
    pub fn known(&self, value: Value) -> Option<i64> {
        match self.definition(value)? {
            InstructionData::UnaryImm { opcode: Opcode::Iconst, imm } => Some(imm.bits()),
            _ => None,
        }
    }

    /// How many indices a range has, if they start at zero.
    pub fn known_length(&self, (start, end): (Value, Value)) -> Option<i64> {
        self.known(end).filter(|_| self.known(start) == Some(0))
    }

    /// The comparison of integers that a value is.
    pub fn comparison(&self, value: Value) -> Option<(IntCC, [Value; 2])> {
        match self.definition(value)? {
            InstructionData::IntCompare { cond, args, .. } => Some((cond, args)),
            _ => None,
        }
    }

    pub fn same(&self, a: Value, b: Value) -> bool {
        a == b || self.known(a).is_some_and(|a| Some(a) == self.known(b))
    }

    pub fn add(&mut self, a: Value, b: Value) -> Value {
        match (self.known(a), self.known(b)) {
            (Some(a), Some(b)) => self.word(a.wrapping_add(b)),
            (Some(0), _) => b,
            (_, Some(0)) => a,
            _ => self.ins().iadd(a, b),
        }
    }

    pub fn mul(&mut self, a: Value, b: Value) -> Value {
        match (self.known(a), self.known(b)) {
            (Some(a), Some(b)) => self.word(a.wrapping_mul(b)),
            (Some(1), _) | (_, Some(0)) => b,
            (Some(0), _) | (_, Some(1)) => a,
            _ => self.ins().imul(a, b),
        }
    }

    /// Whether each pair is equal; nothing if that's known already.
    pub fn all_equal(&mut self, pairs: impl IntoIterator<Item = (Value, Value)>) -> Option<Value> {
        pairs.into_iter().fold(None, |all, (a, b)| {
            if self.same(a, b) {
                return all;
            }
            let equal = self.ins().icmp(IntCC::Equal, a, b);
            Some(all.map_or(equal, |all| self.ins().band(all, equal)))
        })
    }
}

/// Frames, calls and failures.
impl Emitter<'_, '_> {
    /// The address of room for this many words, which is good until the next call is prepared.
    pub fn scratch(&mut self, words: usize) -> Value {
        let slot = self.scratch;
        let size = &mut self.builder.func.sized_stack_slots[slot].size;
        *size = (*size).max(8 * words as u32);
        self.ins().stack_addr(I64, slot, 0)
    }

    /// Writes values to a frame, laid out as the runtime reads them.
    pub fn write_frame(&mut self, frame: Value, vals: &[Val]) {
        self.write_frame_at(frame, 0, vals);
    }

    pub fn write_frame_at(&mut self, frame: Value, first_word: usize, vals: &[Val]) {
        let mut words = Vec::new();
        for val in vals {
            if let Val::Array(place) = val {
                words.push(self.word(array::tag(place.prim, place.axes.len()) as i64));
            }
            words.extend(val.values());
        }
        for (at, word) in words.into_iter().enumerate() {
            self.ins().store(MEMORY, word, frame, 8 * (first_word + at) as i32);
        }
    }

    pub fn read_frame(&mut self, frame: Value, types: impl IntoIterator<Item = Type>) -> Vec<Val> {
        let mut end = 0;
        let read = |ty: Type| {
            let start = end;
            end += array::words(ty) as i32;
            let mut load = |ty, at: i32| self.ins().load(ty, MEMORY, frame, 8 * at);
            match ty.rank() {
                0 => Val::Scalar(load(machine_type(ty.prim()), start)),
                _ => Place::from_values(ty.prim(), (start + 1..end).map(|at| load(I64, at))).into(),
            }
        };
        types.into_iter().map(read).collect()
    }

    /// The address of a frame that holds these.
    pub fn spill(&mut self, vals: &[Val]) -> Value {
        let frame = self.scratch(vals.iter().map(Val::frame_words).sum());
        self.write_frame(frame, vals);
        frame
    }

    /// A generated function, as this one names it.
    pub fn callee(&mut self, id: FuncId) -> FuncRef {
        let Emitter { callees, builder, unit, .. } = self;
        *callees.entry(id).or_insert_with(|| unit.module().declare_func_in_func(id, builder.func))
    }

    pub fn call_generated(&mut self, id: FuncId, frame: Value) -> Value {
        let callee = self.callee(id);
        let call = self.builder.ins().call(callee, &[self.context, frame]);
        self.builder.inst_results(call)[0]
    }

    /// Calls a function of the runtime.
    pub fn call(&mut self, function: *const (), words: &[Value]) -> Value {
        let Emitter { signatures, builder, unit, .. } = self;
        let import = || builder.import_signature(unit.signature(words.len()));
        let signature = *signatures.entry(words.len()).or_insert_with(import);
        let address = self.word(function.expose_provenance() as i64);
        let call = self.ins().call_indirect(signature, address, words);
        self.builder.inst_results(call)[0]
    }

    /// Calls a function of the runtime on a frame of these, and fails here if it does.
    pub fn call_on(&mut self, function: *const (), vals: &[Val]) -> Value {
        let frame = self.spill(vals);
        let status = self.call(function, &[self.context, frame]);
        self.succeed(status);
        frame
    }

    /// Goes on unless `status` is zero. Then a failure has been recorded, and this is its place.
    pub fn succeed(&mut self, status: Value) {
        let (unwind, site) = self.unwind();
        self.guard(status, unwind, &[site]);
    }

    /// Goes on if `condition` holds. Otherwise `record` calls the runtime to say what went wrong.
    pub fn require(&mut self, condition: Value, record: impl FnOnce(&mut Self)) {
        self.or_exit(condition, |e| {
            record(e);
            let (unwind, site) = e.unwind();
            e.jump(unwind, &[site]);
        });
    }

    /// Goes on unless `status` is zero, for a failure whose trace needs nothing from here.
    pub fn pass_on(&mut self, status: Value) {
        self.or_exit(status, |e| e.leave(Status::Failed));
    }

    fn or_exit(&mut self, condition: Value, exit: impl FnOnce(&mut Self)) {
        let (cold, next) = (self.block_like(&[]), self.block_like(&[]));
        self.builder.set_cold_block(cold);
        let fails = self.negate(condition);
        self.fork(fails, (cold, &[]), (next, &[]));
        self.switch_to(cold);
        exit(self);
        self.switch_to(next);
    }

    fn unwind(&mut self) -> (Block, Value) {
        let site = self.word(self.unit.tables.sites.len() as i64);
        self.unit.tables.sites.push(self.site.clone());
        let block = self.unwind.unwrap_or_else(|| self.block_like(&[site]));
        self.builder.set_cold_block(block);
        self.unwind = Some(block);
        (block, site)
    }
}
