//! Conversions between vectors, whose lanes may differ in width.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F64, F64X2, I8X16, I32, I64};
use cranelift_codegen::ir::{InstBuilder, Type, Value};

use super::forms::{Lanes, vector_of};
use super::group::Group;
use crate::codegen::scalar::machine_type;
use crate::ir::{Prim, Scalar};

/// With a small integer added to its bits, this is that much greater.
const ANCHOR: f64 = 1.5 * (1u64 << 52) as f64;

impl Group<'_, '_, '_> {
    /// One of the conversions that `Packing::does`, or of a linear value.
    pub fn convert(&mut self, to: Prim, from: Prim, lanes: &Lanes) -> Vec<Value> {
        let lane = machine_type(to);
        if from == Prim::Bool {
            let one = self.e.bits_as(vector_of(lane.as_int()), Scalar::from_i64(to, 1).bits());
            let masks = self.packed(lanes, from, lane);
            return self.each(masks, |group, mask| {
                let bits = group.e.ins().band(mask, one);
                group.e.bitcast(vector_of(lane), bits)
            });
        }
        if let Lanes::Linear(first) = *lanes {
            return self.convert_linear(to, first);
        }
        let vectors = self.packed(lanes, from, machine_type(from));
        match (from, to) {
            _ if from == to => vectors,
            (Prim::F32, _) => self.promote(vectors),
            (Prim::F64, _) => self.demote(vectors),
            (_, Prim::F64) => self.doubles_of(vectors, from.is_signed()),
            (Prim::U32, Prim::F32) => {
                self.each(vectors, |group, it| group.e.ins().fcvt_from_uint(vector_of(lane), it))
            }
            (_, Prim::F32) => {
                let words = self.resize(vectors, I32, from.is_signed());
                self.each(words, |group, it| group.e.ins().fcvt_from_sint(vector_of(lane), it))
            }
            _ => self.resize(vectors, lane, from.is_signed()),
        }
    }

    fn convert_linear(&mut self, to: Prim, first: Value) -> Vec<Value> {
        if to.is_integer() {
            return self.counting_from(first, to);
        }
        let shifted = self.e.ins().iadd_imm_s(first, 1 << 51);
        let is_exact = self.e.ins().icmp_imm_u(IntCC::UnsignedLessThan, shifted, 1 << 52);
        self.assume(is_exact);
        let first = self.e.ins().fcvt_from_sint(F64, first);
        let doubles = self.counting_from(first, Prim::F64);
        if to == Prim::F64 { doubles } else { self.demote(doubles) }
    }

    /// Vectors whose lanes are one greater each. An integer is first cut to the type.
    pub fn counting_from(&mut self, first: Value, prim: Prim) -> Vec<Value> {
        let first = self.e.resize(machine_type(prim), false, first);
        let first = self.e.ins().splat(vector_of(machine_type(prim)), first);
        let steps = self.constants(prim, |lane| Scalar::from_i64(prim, lane as i64).bits());
        self.each(steps, |group, step| group.e.binary(crate::ir::BinaryOp::Add, prim, first, step))
    }

    /// Vectors with the bits that `bits` gives for each lane.
    pub fn constants(&mut self, prim: Prim, bits: impl Fn(usize) -> u64) -> Vec<Value> {
        let lanes =
            (0..self.count).flat_map(|at| bits(at).to_le_bytes().into_iter().take(prim.bytes()));
        let bytes: Vec<u8> = lanes.collect();
        let vectors = bytes.chunks(16).map(|bytes| {
            let constant = self.e.builder.func.dfg.constants.insert(bytes.into());
            self.e.ins().vconst(vector_of(machine_type(prim)), constant)
        });
        vectors.collect()
    }

    /// Extends or cuts each lane of integers, or of masks, which are signed.
    pub fn resize(&mut self, mut vectors: Vec<Value>, lane: Type, signed: bool) -> Vec<Value> {
        loop {
            let own = self.e.type_of(vectors[0]).lane_type();
            vectors = match own.half_width() {
                _ if own == lane => return vectors,
                Some(half) if own.bits() > lane.bits() => {
                    let size = half.bytes() as u8;
                    let low = |at: u8| at / size * 2 * size + at % size;
                    vectors
                        .chunks(2)
                        .map(|it| self.shuffle(vector_of(half), [it[0], it[1]], low))
                        .collect()
                }
                _ => vectors.into_iter().flat_map(|vector| self.widen(vector, signed)).collect(),
            };
        }
    }

    fn widen(&mut self, vector: Value, signed: bool) -> [Value; 2] {
        match signed {
            true => [self.e.ins().swiden_low(vector), self.e.ins().swiden_high(vector)],
            false => [self.e.ins().uwiden_low(vector), self.e.ins().uwiden_high(vector)],
        }
    }

    /// Of integers of at most 32 bits.
    fn doubles_of(&mut self, vectors: Vec<Value>, signed: bool) -> Vec<Value> {
        let [bits, anchor] = [F64X2.as_int(), F64X2].map(|ty| self.e.bits_as(ty, ANCHOR.to_bits()));
        let longs = self.resize(vectors, I64, signed);
        self.each(longs, |group, long| {
            let sum = group.e.ins().iadd(long, bits);
            let sum = group.e.bitcast(F64X2, sum);
            group.e.ins().fsub(sum, anchor)
        })
    }

    fn promote(&mut self, vectors: Vec<Value>) -> Vec<Value> {
        let halves = vectors.into_iter().flat_map(|low| {
            let high = self.shuffle(self.e.type_of(low), [low, low], |at| 8 + at % 8);
            [low, high].map(|half| self.e.ins().fvpromote_low(half))
        });
        halves.collect()
    }

    fn demote(&mut self, vectors: Vec<Value>) -> Vec<Value> {
        let pairs = vectors.chunks(2).map(|pair| {
            let halves = [pair[0], pair[1]].map(|half| self.e.ins().fvdemote(half));
            self.shuffle(self.e.type_of(halves[0]), halves, |at| at / 8 * 16 + at % 8)
        });
        pairs.collect()
    }

    /// Each byte comes from the position that `source` gives among those of both vectors.
    fn shuffle(&mut self, ty: Type, vectors: [Value; 2], source: impl Fn(u8) -> u8) -> Value {
        let [a, b] = vectors.map(|vector| self.e.bitcast(I8X16, vector));
        let mask: Vec<u8> = (0..16).map(source).collect();
        let mask = self.e.builder.func.dfg.immediates.push(mask.into());
        let bytes = self.e.ins().shuffle(a, b, mask);
        self.e.bitcast(ty, bytes)
    }

    pub fn each(
        &mut self,
        values: Vec<Value>,
        f: impl Fn(&mut Self, Value) -> Value,
    ) -> Vec<Value> {
        values.into_iter().map(|value| f(self, value)).collect()
    }
}
