//! Spells one function in Cranelift's instructions.

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::condcodes::{CondCode, FloatCC, IntCC};
use cranelift_codegen::ir::immediates::{Ieee32, Ieee64};
use cranelift_codegen::ir::{
    self as clif, AbiParam, BlockArg, Endianness, ExtFuncData, ExternalName, InstBuilder,
    InstructionData, MemFlagsData, Signature, StackSlotData, StackSlotKind, UserExternalName,
    types,
};
use cranelift_codegen::isa::{CallConv, TargetIsa};
use cranelift_module::FuncId;
use itertools::{Itertools, izip};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::machine::{
    Action, Edge, Exit, Function, Inst, Lane, Module, Op, Routine, Source, Type, Value,
};

/// For memory that's known to be there, but not to be aligned for a vector.
const MEMORY: MemFlagsData = MemFlagsData::new().with_notrap();
/// Lets Cranelift put off a load until its use, which saves registers.
const INPUT: MemFlagsData = MEMORY.with_readonly().with_can_move();

pub struct Translator<'a> {
    pub cursor: FuncCursor<'a>,
    function: &'a Function,
    convention: CallConv,
    /// Whether one instruction selects by the top bit of each byte.
    has_blend: bool,
    values: Vec<Option<clif::Value>>,
    /// The instruction that makes each value.
    definitions: Vec<Option<&'a Inst>>,
    blocks: Vec<clif::Block>,
    slots: Vec<clif::StackSlot>,
    routines: FxHashMap<Routine, clif::SigRef>,
    callees: FxHashMap<u32, clif::FuncRef>,
}

/// A vector that is shorter than a register has its low lanes.
pub fn register(ty: Type) -> clif::Type {
    let lane =
        [types::I8, types::I16, types::I32, types::I64, types::F32, types::F64][ty.lane as usize];
    if ty.is_vector() { lane.by(16 / lane.bytes()).expect("it fills a register") } else { lane }
}

pub fn signature(function: &Function, isa: &dyn TargetIsa) -> Signature {
    signature_of(function.params(), &function.results, isa.default_call_conv())
}

fn signature_of(
    params: impl Iterator<Item = Type>,
    results: &[Type],
    convention: CallConv,
) -> Signature {
    let mut signature = Signature::new(convention);
    signature.params.extend(params.map(|ty| AbiParam::new(register(ty))));
    signature.returns.extend(results.iter().map(|&ty| AbiParam::new(register(ty))));
    signature
}

/// No vector of `function` is longer than a register.
pub fn translate(
    module: &Module,
    function: &Function,
    ids: &FxHashMap<u32, FuncId>,
    isa: &dyn TargetIsa,
    output: &mut clif::Function,
) {
    output.signature = signature(function, isa);
    let count = function.value_count as usize;
    let mut values = vec![None; count];
    let blocks = function.blocks.iter().map(|block| {
        let made = output.dfg.make_block();
        output.layout.append_block(made);
        if block.is_cold {
            output.layout.set_cold(made);
        }
        for param in &block.params {
            values[number(*param)] = Some(output.dfg.append_block_param(made, register(param.ty)));
        }
        made
    });
    let blocks = blocks.collect_vec();
    let slots = function.slots.iter().map(|&bytes| {
        let spare = if bytes >= 64 { 48 } else { 0 };
        output.create_sized_stack_slot(StackSlotData::new(
            StackSlotKind::ExplicitSlot,
            bytes + spare,
            4,
        ))
    });
    let slots = slots.collect();
    let (routines, callees) = Default::default();
    let (cursor, convention, definitions) =
        (FuncCursor::new(output), isa.default_call_conv(), vec![None; count]);
    let mut it = Translator {
        cursor,
        function,
        convention,
        has_blend: isa.has_blendv_lowering(types::I8X16),
        values,
        definitions,
        blocks,
        slots,
        routines,
        callees,
    };
    for (at, block) in function.blocks.iter().enumerate() {
        it.cursor.goto_bottom(it.blocks[at]);
        for inst in &block.insts {
            it.cursor.set_srcloc(clif::SourceLoc::new(inst.site));
            let results = match inst.action {
                Action::Op(Op::Store) => it.store(inst),
                Action::Op(op) => SmallVec::from_slice(&[it.operation(op, inst)]),
                Action::Routine(routine) => it.call_routine(routine, inst),
                Action::Call(callee) => {
                    it.call(callee, &module.functions[callee as usize], ids[&callee], inst)
                }
            };
            for (&old, new) in izip!(&inst.results, results) {
                (it.values[number(old)], it.definitions[number(old)]) = (Some(new), Some(inst));
            }
        }
        it.exit(at, &block.exit);
    }
}

fn number(value: Value) -> usize {
    value.number().expect("only a variable is defined")
}

type Results = SmallVec<[clif::Value; 2]>;

impl<'a> Translator<'a> {
    pub fn get(&mut self, value: Value) -> clif::Value {
        let (bits, ty) = match value.source {
            Source::Defined(at) => {
                return self.values[at as usize].expect("it's defined before its use");
            }
            Source::Constant(bits) => (bits, value.ty),
        };
        match ty.lane {
            _ if ty.is_vector() => self.vector_constant(ty, &[bits]),
            Lane::F32 => self.cursor.ins().f32const(Ieee32::with_bits(bits as u32)),
            Lane::F64 => self.cursor.ins().f64const(Ieee64::with_bits(bits)),
            _ => self.cursor.ins().iconst(register(ty), bits as i64),
        }
    }

    pub fn definition(&self, value: Value) -> Option<&'a Inst> {
        self.definitions[value.number()?]
    }

    fn all(&mut self, values: &[Value]) -> SmallVec<[clif::Value; 6]> {
        values.iter().map(|&value| self.get(value)).collect()
    }

    pub fn bitcast(&mut self, to: clif::Type, value: clif::Value) -> clif::Value {
        let flags = MemFlagsData::new().with_endianness(Endianness::Little);
        if self.cursor.func.dfg.value_type(value) == to {
            value
        } else {
            self.cursor.ins().bitcast(to, flags, value)
        }
    }

    fn exit(&mut self, at: usize, exit: &Exit) {
        let edge = |it: &mut Self, edge: &Edge| {
            (
                it.blocks[edge.block.0 as usize],
                it.all(&edge.args).into_iter().map(BlockArg::from).collect_vec(),
            )
        };
        match exit {
            Exit::Open => unreachable!("a finished block has an exit"),
            Exit::Jump(only) => {
                let (block, args) = edge(self, only);
                self.cursor.ins().jump(block, &args);
            }
            Exit::Return(values) => {
                let values = self.all(values);
                self.cursor.ins().return_(&values);
            }
            Exit::Branch(condition, edges) => {
                let (mut condition, [mut yes, mut no]) =
                    (self.get(*condition), edges.each_ref().map(|it| edge(self, it)));
                // Cranelift lays out the second target first, and it hoists nothing more from a loop once
                // it has come to a block outside. So the way on goes there.
                if edges[0].block.0 as usize == at + 1
                    && !self.function.block(edges[0].block).is_cold
                {
                    (condition, yes, no) = (self.negated(condition), no, yes);
                }
                self.cursor.ins().brif(condition, yes.0, &yes.1, no.0, &no.1);
            }
        }
    }

    fn negated(&mut self, condition: clif::Value) -> clif::Value {
        let dfg = &self.cursor.func.dfg;
        match dfg.value_def(condition).inst().map(|inst| dfg.insts[inst]) {
            Some(InstructionData::IntCompare { cond, args: [a, b], .. }) => {
                self.cursor.ins().icmp(cond.complement(), a, b)
            }
            Some(InstructionData::FloatCompare { cond, args: [a, b], .. }) => {
                self.cursor.ins().fcmp(cond.complement(), a, b)
            }
            _ => self.cursor.ins().icmp_imm_u(IntCC::Equal, condition, 0),
        }
    }

    fn call_routine(&mut self, routine: Routine, inst: &Inst) -> Results {
        let signature = *self.routines.entry(routine).or_insert_with(|| {
            let params = routine.params().iter().copied();
            self.cursor.func.import_signature(signature_of(
                params,
                routine.result().as_slice(),
                self.convention,
            ))
        });
        let address = self.get(Value::word(Routine::addresses()[routine.position()] as i64));
        let args = self.all(&inst.args);
        let call = self.cursor.ins().call_indirect(signature, address, &args);
        self.cursor.func.dfg.inst_results(call).into()
    }

    fn call(&mut self, number: u32, callee: &Function, id: FuncId, inst: &Inst) -> Results {
        let callee = *self.callees.entry(number).or_insert_with(|| {
            let func = &mut *self.cursor.func;
            let signature = func.import_signature(signature_of(
                callee.params(),
                &callee.results,
                self.convention,
            ));
            let name = func.declare_imported_user_function(UserExternalName::new(0, id.as_u32()));
            func.import_function(ExtFuncData {
                name: ExternalName::user(name),
                signature,
                colocated: true,
                patchable: false,
            })
        });
        let args = self.all(&inst.args);
        let call = self.cursor.ins().call(callee, &args);
        self.cursor.func.dfg.inst_results(call).into()
    }

    fn store(&mut self, inst: &Inst) -> Results {
        let (address, value) = (self.get(inst.args[0]), self.get(inst.args[2]));
        let value = self.as_stored(inst.args[2].ty, value);
        self.cursor.ins().store(MEMORY, value, address, inst.args[1].immediate() as i32);
        Results::new()
    }

    fn operation(&mut self, op: Op, inst: &Inst) -> clif::Value {
        let (ty, from) = (inst.results[0].ty, inst.args[0].ty);
        match op {
            Op::Slot => {
                let slot = inst.args[0].immediate() as usize;
                let is_aligned = self.function.slots[slot] >= 64;
                let address = self.cursor.ins().stack_addr(
                    types::I64,
                    self.slots[slot],
                    48 * i32::from(is_aligned),
                );
                if is_aligned { self.cursor.ins().band_imm_s(address, -64) } else { address }
            }
            Op::Load | Op::LoadInput => {
                let (address, offset) = (self.get(inst.args[0]), inst.args[1].immediate() as i32);
                let flags = if op == Op::Load { MEMORY } else { INPUT };
                let loaded =
                    self.cursor.ins().load(super::vectors::in_memory(ty), flags, address, offset);
                self.as_loaded(ty, loaded)
            }
            Op::Mul if let Some(product) = self.widening_product(inst) => product,
            Op::Pack => self.pack(ty, &inst.args),
            Op::Part => self.part(ty, inst.args[0], inst.args[1].immediate() as usize),
            _ => {
                let args = self.all(&inst.args);
                match op {
                    Op::Bitcast => self.bitcast(register(ty), args[0]),
                    Op::Splat => self.cursor.ins().splat(register(ty), args[0]),
                    Op::Any => self.any(from, args[0]),
                    Op::Select if from.is_vector() && self.has_blend => {
                        let [mask, yes, no] =
                            [0, 1, 2].map(|at| self.bitcast(types::I8X16, args[at]));
                        let blended = self.cursor.ins().blendv(mask, yes, no);
                        self.bitcast(register(ty), blended)
                    }
                    Op::Select => self.select(from, args[0], args[1], args[2]),
                    _ if op.is_conversion() && ty.is_vector() => {
                        self.convert_vector(op, ty, from, args[0])
                    }
                    _ if op.is_conversion() => self.convert(op, ty, args[0]),
                    _ if from.is_float() => self.on_floats(op, from, &args),
                    _ => self.on_integers(op, &args),
                }
            }
        }
    }

    fn select(
        &mut self,
        condition_type: Type,
        condition: clif::Value,
        yes: clif::Value,
        no: clif::Value,
    ) -> clif::Value {
        if !condition_type.is_vector() {
            return self.cursor.ins().select(condition, yes, no);
        }
        let mask = self.bitcast(self.cursor.func.dfg.value_type(yes), condition);
        self.cursor.ins().bitselect(mask, yes, no)
    }

    pub fn convert(&mut self, op: Op, to: Type, a: clif::Value) -> clif::Value {
        let (ins, ty) = (self.cursor.ins(), register(to));
        match op {
            Op::Extend if to.is_float() => ins.fpromote(ty, a),
            Op::Narrow if to.is_float() => ins.fdemote(ty, a),
            Op::Extend => ins.sextend(ty, a),
            Op::UExtend => ins.uextend(ty, a),
            Op::Narrow => ins.ireduce(ty, a),
            Op::ToFloat => ins.fcvt_from_sint(ty, a),
            Op::UToFloat => ins.fcvt_from_uint(ty, a),
            Op::ToInt => ins.fcvt_to_sint_sat(ty, a),
            Op::UToInt => ins.fcvt_to_uint_sat(ty, a),
            _ => unreachable!("{op:?} is no conversion"),
        }
    }

    fn on_floats(&mut self, op: Op, ty: Type, args: &[clif::Value]) -> clif::Value {
        let (ins, a, b) = (self.cursor.ins(), args[0], args[args.len().min(2) - 1]);
        match op {
            Op::Add => ins.fadd(a, b),
            Op::Sub => ins.fsub(a, b),
            Op::Mul => ins.fmul(a, b),
            Op::Div => ins.fdiv(a, b),
            Op::Fma => ins.fma(a, b, args[2]),
            Op::Neg => ins.fneg(a),
            Op::Abs => ins.fabs(a),
            Op::Sqrt => ins.sqrt(a),
            Op::Floor => ins.floor(a),
            Op::Ceil => ins.ceil(a),
            Op::Trunc => ins.trunc(a),
            Op::Round => ins.nearest(a),
            Op::And => ins.band(a, b),
            Op::Or => ins.bor(a, b),
            Op::Xor => ins.bxor(a, b),
            Op::Eq => ins.fcmp(FloatCC::Equal, a, b),
            Op::Ne => ins.fcmp(FloatCC::NotEqual, a, b),
            Op::Lt => ins.fcmp(FloatCC::LessThan, a, b),
            Op::Le => ins.fcmp(FloatCC::LessThanOrEqual, a, b),
            Op::Min | Op::Max => {
                // Cranelift knows this form for the machine's own minimum or maximum.
                let (low, high) = if op == Op::Min { (b, a) } else { (a, b) };
                let is_better = ins.fcmp(FloatCC::LessThan, low, high);
                self.select(ty, is_better, b, a)
            }
            _ => unreachable!("{op:?} of floats"),
        }
    }

    fn on_integers(&mut self, op: Op, args: &[clif::Value]) -> clif::Value {
        let (ins, a, b) = (self.cursor.ins(), args[0], args[args.len() - 1]);
        match op {
            Op::Add => ins.iadd(a, b),
            Op::Sub => ins.isub(a, b),
            Op::Mul => ins.imul(a, b),
            Op::UDiv => ins.udiv(a, b),
            Op::URem => ins.urem(a, b),
            Op::MulHigh => ins.smulhi(a, b),
            Op::UMulHigh => ins.umulhi(a, b),
            Op::Neg => ins.ineg(a),
            Op::Abs => ins.iabs(a),
            Op::Min => ins.smin(a, b),
            Op::Max => ins.smax(a, b),
            Op::UMin => ins.umin(a, b),
            Op::UMax => ins.umax(a, b),
            Op::And => ins.band(a, b),
            Op::Or => ins.bor(a, b),
            Op::Xor => ins.bxor(a, b),
            Op::Not => ins.bnot(a),
            Op::Shl => ins.ishl(a, b),
            Op::Shr => ins.sshr(a, b),
            Op::UShr => ins.ushr(a, b),
            Op::PopCount => ins.popcnt(a),
            Op::LeadingZeros => ins.clz(a),
            Op::TrailingZeros => ins.ctz(a),
            Op::Eq => ins.icmp(IntCC::Equal, a, b),
            Op::Ne => ins.icmp(IntCC::NotEqual, a, b),
            Op::Lt => ins.icmp(IntCC::SignedLessThan, a, b),
            Op::Le => ins.icmp(IntCC::SignedLessThanOrEqual, a, b),
            Op::ULt => ins.icmp(IntCC::UnsignedLessThan, a, b),
            Op::ULe => ins.icmp(IntCC::UnsignedLessThanOrEqual, a, b),
            _ => unreachable!("{op:?} of integers"),
        }
    }
}
