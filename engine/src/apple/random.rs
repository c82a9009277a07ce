//! Random numbers as a hash of the seed, the place in the program and the indices of the loops
//! around it. They need no state, so they vectorise, and don't depend on the order of evaluation.

use analysis::apple::ty::Ty;
use compiler::ir::{Atom, BinaryOp, Builder, FailureKind, Prim, Scalar, Var};

use super::{Data, Lowerer, Result};

/// The constants of SplitMix64 (Steele, Lea and Flood).
const GAMMA: u64 = 0x9E37_79B9_7F4A_7C15;
const ROUNDS: [(u64, u64); 2] = [(30, 0xBF58_476D_1CE4_E5B9), (27, 0x94D0_49BB_1331_11EB)];
const LAST_SHIFT: u64 = 31;

/// A source of independent draws.
#[derive(Clone)]
pub(super) struct Stream {
    salts: fastrand::Rng,
    indices: Vec<Var>,
}

impl Stream {
    pub fn new(seed: u64) -> Self {
        Self { salts: fastrand::Rng::with_seed(seed), indices: Vec::new() }
    }

    /// Another stream, which shares no draw with this one.
    pub fn split(&mut self) -> Stream {
        Stream { salts: self.salts.fork(), indices: self.indices.clone() }
    }

    /// One that differs on each turn of a loop.
    pub fn indexed(&mut self, index: Var) -> Stream {
        let mut stream = self.split();
        stream.indices.push(index);
        stream
    }

    /// One that depends on nothing but a function's parameter.
    pub fn keyed(&mut self, key: Var) -> Stream {
        Stream { indices: vec![key], ..self.split() }
    }
}

impl Lowerer<'_> {
    pub(super) fn random(&mut self, bounds: &[Data], ty: &Ty) -> Result<Data> {
        let (shape, prim) = self.demanded_array(ty.uncurried().1)?;
        let (low, high) = (bounds[0].atom(), bounds[1].atom());
        let mut proofs = Vec::new();
        if !prim.is_float() {
            let ordered = self.b.binary(BinaryOp::Le, low, high);
            proofs = self.check(
                FailureKind::BadRange,
                ordered,
                "there is no integer from {} to {}",
                &[low, high],
            );
        }
        let width = self.b.sub(high, low);
        self.tabulate(&shape, &proofs, &mut |this, _| {
            let bits = this.random_bits();
            let offset = if prim.is_float() {
                fraction_of(&mut this.b, width, bits)
            } else {
                at_most(&mut this.b, width, bits)
            };
            Ok(this.b.add(low, offset).into())
        })
    }

    /// An integer with 64 new random bits.
    pub(super) fn random_bits(&mut self) -> Atom {
        let Stream { salts, indices } = &mut self.context.stream;
        self.drawn_from.extend(indices.iter().copied());
        let b = &mut self.b;
        let hash = indices.iter().fold(word(salts.u64(..)), |key, &index| {
            let index = b.convert(Prim::U64, index.into());
            let stride = b.mul(index, word(GAMMA));
            let state = b.add(key, stride);
            mix(b, state)
        });
        b.convert(Prim::I64, hash)
    }
}

fn word(bits: u64) -> Atom {
    Scalar::from_bits(Prim::U64, bits).into()
}

fn mix(b: &mut Builder, state: Atom) -> Atom {
    let stir = |b: &mut Builder, state, shift| {
        let high = b.binary(BinaryOp::Shr, state, word(shift));
        b.binary(BinaryOp::Xor, state, high)
    };
    let state = ROUNDS.iter().fold(state, |state, &(shift, factor)| {
        let stirred = stir(b, state, shift);
        b.mul(stirred, word(factor))
    });
    stir(b, state, LAST_SHIFT)
}

/// Uniform from 0 up to `width`, by as many bits as a float has digits.
fn fraction_of(b: &mut Builder, width: Atom, bits: Atom) -> Atom {
    let range = 1_i64 << f64::MANTISSA_DIGITS;
    let digits = b.binary(BinaryOp::And, bits, Atom::i64(range - 1));
    let whole = b.convert(Prim::F64, digits);
    let unit = b.mul(whole, Atom::number(Prim::F64, 1.0 / range as f64));
    b.mul(unit, width)
}

/// Uniform from 0 to `width` inclusive, which is taken as unsigned.
fn at_most(b: &mut Builder, width: Atom, bits: Atom) -> Atom {
    let count = b.add(width, Atom::i64(1));
    let [unsigned, choices] = [bits, count].map(|atom| b.convert(Prim::U64, atom));
    let scaled = b.binary(BinaryOp::MulHigh, unsigned, choices);
    let (is_everything, scaled) =
        (b.binary(BinaryOp::Eq, count, Atom::i64(0)), b.convert(Prim::I64, scaled));
    b.select(is_everything, bits, scaled)
}
