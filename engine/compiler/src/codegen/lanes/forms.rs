//! The forms in which a group holds a variable, and the conversions among them.

use cranelift_codegen::ir::types::I8;
use cranelift_codegen::ir::{InstBuilder, Type, Value};

use super::group::Group;
use crate::codegen::scalar::machine_type;
use crate::codegen::statement::operands;
use crate::ir::{BinaryOp, Op, Prim, UnaryOp};

/// One variable's value in each iteration of a group.
#[derive(Clone)]
pub enum Lanes {
    /// The same in all.
    Uniform(Value),
    /// An `i64` that's this in the first, and one more in each of the next.
    Linear(Value),
    /// Vectors. A boolean is a lane of all ones or none, as wide as what was compared.
    Packed(Vec<Value>),
    /// A scalar for each.
    Apart(Vec<Value>),
}

/// Which types a group holds in vectors, beside floats and integers of 32 bits.
#[derive(Clone, Copy)]
pub struct Packing {
    /// Integers of 64 bits, unless they are mostly indices, which are wanted apart.
    long: bool,
    /// Booleans, and integers of 8 and 16 bits, which take many lanes to fill a register.
    narrow: bool,
}

impl Packing {
    pub const ALL: [Packing; 4] = [
        Packing { long: false, narrow: false },
        Packing { long: true, narrow: false },
        Packing { long: false, narrow: true },
        Packing { long: true, narrow: true },
    ];

    pub fn packs(self, prim: Prim) -> bool {
        match prim {
            Prim::F32 | Prim::F64 | Prim::I32 | Prim::U32 => true,
            Prim::I64 | Prim::U64 => self.long,
            Prim::F16 => false,
            _ => self.narrow,
        }
    }

    /// Whether vectors do an operation on numbers. A shift must also be by one count in all lanes.
    pub fn does(self, op: &Op) -> bool {
        use BinaryOp::*;
        use UnaryOp::*;
        let prim = operands(op).last().expect("arithmetic has operands").ty().prim();
        let is_possible = match *op {
            Op::Convert(Prim::Bool, _) => false,
            Op::Convert(to, _) if prim == Prim::Bool => return self.packs(to),
            Op::Convert(to, _) if to.is_float() => {
                self.packs(to) && (prim.is_float() || prim.bytes() < 8)
            }
            Op::Convert(to, _) => self.packs(to) && !prim.is_float(),
            _ if prim.is_float() => true,
            Op::Unary(op, _) => matches!(op, Neg | Abs | Sign | Not),
            Op::Binary(Mul, ..) => prim.bytes() > 1,
            Op::Binary(op, ..) => !matches!(op, Div | Mod | Quot | Rem | MulHigh),
            _ => true,
        };
        is_possible && self.packs(prim)
    }

    pub fn converts_index_to(self, prim: Prim) -> bool {
        prim != Prim::Bool && self.packs(prim)
    }
}

pub fn vector_of(lane: Type) -> Type {
    lane.by(16 / lane.bytes()).expect("each lane type has a vector of 128 bits")
}

impl Lanes {
    pub fn values(&self) -> &[Value] {
        match self {
            Lanes::Uniform(value) | Lanes::Linear(value) => std::slice::from_ref(value),
            Lanes::Packed(values) | Lanes::Apart(values) => values,
        }
    }

    pub fn with_values(&self, values: Vec<Value>) -> Lanes {
        match self {
            Lanes::Uniform(_) => Lanes::Uniform(values[0]),
            Lanes::Linear(_) => Lanes::Linear(values[0]),
            Lanes::Packed(_) => Lanes::Packed(values),
            Lanes::Apart(_) => Lanes::Apart(values),
        }
    }

    pub fn flatten(all: &[Lanes]) -> Vec<Value> {
        all.iter().flat_map(Lanes::values).copied().collect()
    }

    /// The same forms as `models`, of other values.
    pub fn rebuild(models: &[Lanes], mut values: impl Iterator<Item = Value>) -> Vec<Lanes> {
        let like =
            |model: &Lanes| model.with_values(values.by_ref().take(model.values().len()).collect());
        models.iter().map(like).collect()
    }

    pub fn uniform(&self) -> Option<Value> {
        if let Lanes::Uniform(value) = self { Some(*value) } else { None }
    }
}

impl Group<'_, '_, '_> {
    /// The form that any value of this type can take.
    pub fn natural(&mut self, lanes: &Lanes, prim: Prim) -> Lanes {
        match self.packing.packs(prim) {
            true => Lanes::Packed(self.packed(lanes, prim, machine_type(prim))),
            false => Lanes::Apart(self.apart(lanes, prim)),
        }
    }

    pub fn apart(&mut self, lanes: &Lanes, prim: Prim) -> Vec<Value> {
        match lanes {
            Lanes::Uniform(value) => vec![*value; self.count],
            Lanes::Linear(first) => {
                (0..self.count).map(|lane| self.e.ins().iadd_imm_s(*first, lane as i64)).collect()
            }
            Lanes::Apart(values) => values.clone(),
            Lanes::Packed(vectors) => {
                let width = self.count / vectors.len();
                let extract = |lane: usize| {
                    let value =
                        self.e.ins().extractlane(vectors[lane / width], (lane % width) as u8);
                    if prim != Prim::Bool {
                        return value;
                    }
                    let byte = self.e.resize(I8, false, value);
                    self.e.ins().band_imm_u(byte, 1)
                };
                (0..self.count).map(extract).collect()
            }
        }
    }

    /// Vectors with lanes of this type; for a boolean, masks with lanes of its width.
    pub fn packed(&mut self, lanes: &Lanes, prim: Prim, lane: Type) -> Vec<Value> {
        let lane = if prim == Prim::Bool { lane.as_int() } else { lane };
        let (ty, width) = (vector_of(lane), vector_of(lane).lane_count() as usize);
        let widen = |group: &mut Self, value| match prim {
            Prim::Bool => group.e.ins().bmask(lane, value),
            _ => value,
        };
        match lanes {
            Lanes::Packed(vectors) => self.resize(vectors.clone(), lane, true),
            Lanes::Linear(first) => self.counting_from(*first, prim),
            Lanes::Uniform(value) => {
                let value = widen(self, *value);
                vec![self.e.ins().splat(ty, value); self.count / width]
            }
            _ => {
                let values = self.apart(lanes, prim);
                let values: Vec<Value> =
                    values.into_iter().map(|value| widen(self, value)).collect();
                let gather = |values: &[Value]| {
                    let first = self.e.ins().splat(ty, values[0]);
                    (1..width).fold(first, |vector, at| {
                        self.e.ins().insertlane(vector, values[at], at as u8)
                    })
                };
                values.chunks(width).map(gather).collect()
            }
        }
    }

    /// Combines each lane with its fellow. Both are in the natural form.
    pub fn combine(&mut self, op: BinaryOp, prim: Prim, left: &Lanes, right: &Lanes) -> Lanes {
        let pairs = left.values().iter().zip(right.values());
        left.with_values(pairs.map(|(&a, &b)| self.e.binary(op, prim, a, b)).collect())
    }

    /// Combines the lanes of a value in its natural form into one scalar, as a tree.
    pub fn total(&mut self, op: BinaryOp, prim: Prim, lanes: &Lanes) -> Value {
        let mut values = lanes.values().to_vec();
        loop {
            values = match (&values[..], self.e.type_of(values[0]).lane_count() as u8) {
                (&[mask], 1) if prim == Prim::Bool => return self.e.ins().band_imm_u(mask, 1),
                (&[total], 1) => return total,
                (&[vector], width) => {
                    (0..width).map(|lane| self.e.ins().extractlane(vector, lane)).collect()
                }
                _ => {
                    let pair = |pair: &[Value]| {
                        pair.get(1).map_or(pair[0], |&b| self.e.binary(op, prim, pair[0], b))
                    };
                    values.chunks(2).map(pair).collect()
                }
            };
        }
    }
}
