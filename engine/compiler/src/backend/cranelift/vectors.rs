//! The operations that move lanes about, or that must mind a vector's being shorter than its register.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, InstBuilder, types};
use itertools::Itertools;

use super::translate::{Translator, register};
use crate::machine::{Action, Inst, Op, Type, Value};

/// A short vector is moved as one integer.
pub fn in_memory(ty: Type) -> clif::Type {
    register(if is_short(ty) { Type::integer(ty.bytes()) } else { ty })
}

fn is_short(ty: Type) -> bool {
    ty.is_vector() && ty.bytes() < 16
}

impl Translator<'_> {
    /// With these bits in its lanes, over and over.
    pub fn vector_constant(&mut self, ty: Type, lanes: &[u64]) -> clif::Value {
        let bytes = lanes.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(ty.width()));
        let bytes = bytes.cycle().take(16).collect_vec();
        let constant = self.cursor.func.dfg.constants.insert(bytes.into());
        self.cursor.ins().vconst(register(ty), constant)
    }

    pub fn as_loaded(&mut self, ty: Type, loaded: clif::Value) -> clif::Value {
        if !is_short(ty) {
            return loaded;
        }
        let vector =
            self.cursor.ins().scalar_to_vector(register(Type::integer(ty.bytes()).by(2)), loaded);
        self.bitcast(register(ty), vector)
    }

    pub fn as_stored(&mut self, ty: Type, value: clif::Value) -> clif::Value {
        if !is_short(ty) {
            return value;
        }
        let whole = self.bitcast(register(Type::integer(ty.bytes()).by(2)), value);
        self.cursor.ins().extractlane(whole, 0)
    }

    pub fn any(&mut self, ty: Type, mask: clif::Value) -> clif::Value {
        let bits = self.cursor.ins().vhigh_bits(types::I32, mask);
        let bits = if is_short(ty) {
            self.cursor.ins().band_imm_u(bits, (1 << ty.count()) - 1)
        } else {
            bits
        };
        self.cursor.ins().icmp_imm_u(IntCC::NotEqual, bits, 0)
    }

    pub fn part(&mut self, ty: Type, whole: Value, first: usize) -> clif::Value {
        let (vector, bytes) = (self.get(whole), ty.bytes());
        match (ty.is_vector(), first) {
            (false, _) => self.cursor.ins().extractlane(vector, first as u8),
            (true, 0) => vector,
            (true, _) => self.shuffle(ty, [vector; 2], |at| first * ty.width() + at % bytes),
        }
    }

    pub fn pack(&mut self, ty: Type, pieces: &[Value]) -> clif::Value {
        if let Some(lanes) = pieces.iter().map(|piece| piece.bits()).collect::<Option<Vec<_>>>() {
            let each = pieces[0].ty.count();
            let lanes = lanes.into_iter().flat_map(|bits| std::iter::repeat_n(bits, each));
            return self.vector_constant(ty, &lanes.collect_vec());
        }
        if !pieces[0].ty.is_vector() {
            let first = self.get(pieces[0]);
            let first = match ty.width() {
                1 => self.cursor.ins().splat(register(ty), first),
                _ => self.cursor.ins().scalar_to_vector(register(ty), first),
            };
            return (1..pieces.len()).fold(first, |vector, lane| {
                let value = self.get(pieces[lane]);
                self.cursor.ins().insertlane(vector, value, lane as u8)
            });
        }
        let narrowed = |piece: &Value| {
            let inst = self.definition(*piece).filter(|it| it.action == Action::Op(Op::Narrow))?;
            Some(inst.args[0]).filter(|source| !ty.is_float() && source.ty.bytes() == 16)
        };
        if let Some(&[low, high]) =
            pieces.iter().map(narrowed).collect::<Option<Vec<_>>>().as_deref()
        {
            let unshifted = |source: Value| {
                let inst =
                    self.definition(source).filter(|it| it.action == Action::Op(Op::UShr))?;
                (inst.args[1].known() == Some(ty.bits().into())).then_some(inst.args[0])
            };
            let (sources, half) = match (unshifted(low), unshifted(high)) {
                (Some(low), Some(high)) => ([low, high], 1),
                _ => ([low, high], 0),
            };
            let sources = sources.map(|source| self.get(source));
            return self.halves(ty, sources, half);
        }
        let (low, high) = pieces.split_at(pieces.len() / 2);
        let (half, bytes) = (ty.by(ty.count() / 2), ty.bytes() / 2);
        let halves =
            [low, high].map(|it| if let [one] = it { self.get(*one) } else { self.pack(half, it) });
        // Interleaving is one instruction.
        self.shuffle(ty, halves, |at| at / bytes % 2 * 16 + at / (2 * bytes) * bytes + at % bytes)
    }

    /// Of widened 32-bit lanes and a short constant, as in a division. Cranelift needs one multiplication
    /// for it, and not three, if it sees that both factors are widened.
    pub fn widening_product(&mut self, inst: &Inst) -> Option<clif::Value> {
        let widened =
            self.definition(inst.args[0]).filter(|it| it.action == Action::Op(Op::UExtend))?;
        let (short, factor) = (widened.args[0].ty, u32::try_from(inst.args[1].bits()?).ok()?);
        (short.is_vector() && short.width() == 4).then(|| {
            let (a, b) = (self.get(inst.args[0]), self.vector_constant(short, &[factor.into()]));
            let b = self.cursor.ins().uwiden_low(b);
            self.cursor.ins().imul(a, b)
        })
    }

    pub fn convert_vector(&mut self, op: Op, to: Type, from: Type, a: clif::Value) -> clif::Value {
        match op {
            Op::Extend if to.is_float() => self.cursor.ins().fvpromote_low(a),
            Op::Narrow if to.is_float() => self.cursor.ins().fvdemote(a),
            Op::Extend => self.cursor.ins().swiden_low(a),
            Op::UExtend => self.cursor.ins().uwiden_low(a),
            Op::Narrow => self.halves(to, [a; 2], 0),
            Op::ToFloat if from.width() < to.width() => {
                let longs = self.cursor.ins().swiden_low(a);
                self.convert(op, to, longs)
            }
            _ => self.convert(op, to, a),
        }
    }

    /// Of each lane of both vectors, the lower half or, for 1, the upper.
    fn halves(&mut self, to: Type, vectors: [clif::Value; 2], half: usize) -> clif::Value {
        let width = to.width();
        self.shuffle(to, vectors, |at| (at / width * 2 + half) * width + at % width)
    }

    /// Each byte comes from the position that `source` gives among those of both vectors.
    fn shuffle(
        &mut self,
        ty: Type,
        vectors: [clif::Value; 2],
        source: impl Fn(usize) -> usize,
    ) -> clif::Value {
        let [a, b] = vectors.map(|vector| self.bitcast(types::I8X16, vector));
        let positions = (0..16).map(|at| source(at) as u8).collect_vec();
        let positions = self.cursor.func.dfg.immediates.push(positions.into());
        let bytes = self.cursor.ins().shuffle(a, b, positions);
        self.bitcast(register(ty), bytes)
    }
}
