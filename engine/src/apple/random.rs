//! Random numbers as a hash of the seed and the path to the draw: the applications that led to it,
//! and the indices of the loops around it. They need no state, so they vectorise, and don't depend
//! on the order of evaluation, on what else is evaluated, or on which calls are inlined.

use analysis::apple::hir::ExprId;
use analysis::apple::ty::Ty;
use compiler::ir::{Atom, BinaryOp, Builder, FailureKind, Prim, Scalar, Var};

use super::{Data, Lowerer, Result};

/// The constants of SplitMix64 (Steele, Lea and Flood).
const GAMMA: u64 = 0x9E37_79B9_7F4A_7C15;
const ROUNDS: [(u64, u64); 2] = [(30, 0xBF58_476D_1CE4_E5B9), (27, 0x94D0_49BB_1331_11EB)];
const LAST_SHIFT: u64 = 31;

/// What a path's key is multiplied by at each step: an odd number with no pattern in its bits.
const STEP: u64 = 0xD134_2543_DE82_EF95;

/// A source of independent draws. Its key is linear in the variables, so a function that is passed
/// its caller's key goes on exactly as an inlined copy would.
#[derive(Clone)]
pub(super) struct Stream {
    constant: u64,
    /// Each variable that is added to the constant, with its factor.
    terms: Vec<(Var, u64)>,
    /// How many streams have been split from this one.
    splits: u64,
    is_outermost: bool,
}

impl Stream {
    pub fn new(seed: u64) -> Self {
        Self { constant: scramble(seed), terms: Vec::new(), splits: 0, is_outermost: true }
    }

    /// One that goes on from the key in a function's parameter.
    pub fn keyed(key: Var) -> Self {
        Self { constant: 0, terms: vec![(key, 1)], splits: 0, is_outermost: false }
    }

    /// The stream of an expression, whatever has been drawn around it.
    pub fn at(&self, expr: ExprId) -> Stream {
        self.step(u64::from(expr.into_raw().into_u32()))
    }

    /// Another stream, which shares no draw with this one.
    pub fn split(&mut self) -> Stream {
        self.splits += 1;
        self.step(self.splits.wrapping_neg())
    }

    /// The stream of a function's body. That of the request's own function is the outermost, so that
    /// a part of it draws the same numbers when it is selected alone.
    pub fn for_call(&mut self) -> Stream {
        if self.is_outermost { self.clone() } else { self.split() }
    }

    /// One that differs on each turn of a loop.
    pub fn indexed(&mut self, index: Var) -> Stream {
        let mut stream = self.split();
        stream.terms.push((index, GAMMA));
        stream
    }

    fn step(&self, label: u64) -> Stream {
        let terms = self.terms.iter().map(|&(var, factor)| (var, factor.wrapping_mul(STEP)));
        let constant = self.constant.wrapping_mul(STEP).wrapping_add(scramble(label));
        Stream { constant, terms: terms.collect(), splits: 0, is_outermost: false }
    }
}

fn scramble(number: u64) -> u64 {
    fastrand::Rng::with_seed(number).u64(..)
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

    /// Does `work` with its draws from this stream.
    pub(super) fn drawing_from<T>(
        &mut self,
        stream: Stream,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = std::mem::replace(&mut self.context.stream, stream);
        let result = work(self);
        self.context.stream = outer;
        result
    }

    /// The key of the current stream, as an integer.
    pub(super) fn stream_key(&mut self) -> Atom {
        let Stream { constant, terms, .. } = &self.context.stream;
        self.drawn_from.extend(terms.iter().map(|term| term.0));
        terms.iter().fold(Atom::i64(*constant as i64), |key, &(var, factor)| {
            let term = self.b.mul(var.into(), Atom::i64(factor as i64));
            self.b.add(key, term)
        })
    }

    /// An integer with 64 new random bits.
    fn random_bits(&mut self) -> Atom {
        let stream = self.context.stream.split();
        let key = self.drawing_from(stream, Self::stream_key);
        let key = self.b.convert(Prim::U64, key);
        let hash = mix(&mut self.b, key);
        self.b.convert(Prim::I64, hash)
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
