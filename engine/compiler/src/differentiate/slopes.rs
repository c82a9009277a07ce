//! The partial derivatives of scalar operations. Both modes share them, as scalars commute.

use std::f64::consts::{FRAC_2_SQRT_PI, LN_2, LN_10, PI};

use crate::ir::{Atom, BinaryOp, Builder, Op, Prim, UnaryOp};

/// The leading operands of a scalar operation that have a slope.
pub fn sloped_operands(op: &Op) -> Vec<Atom> {
    use BinaryOp as B;
    use UnaryOp as U;
    match *op {
        Op::Unary(U::Not, a) if a.ty().prim() == Prim::Bool => vec![a],
        Op::Unary(U::Not | U::PopCount | U::LeadingZeros | U::TrailingZeros, _) => Vec::new(),
        Op::Unary(U::Sign | U::Floor | U::Ceil | U::Trunc | U::Round, _) => Vec::new(),
        Op::Unary(_, a) => vec![a],
        Op::Binary(B::And | B::Or, a, b) if a.ty().prim() == Prim::Bool => vec![a, b],
        Op::Binary(B::And | B::Or | B::Xor | B::Shl | B::Shr | B::MulHigh, ..) => Vec::new(),
        Op::Binary(op, ..) if op.is_comparison() => Vec::new(),
        Op::Binary(B::Pow | B::Mod | B::Rem, a, _) if a.ty().prim().is_integer() => vec![a],
        Op::Binary(B::CopySign | B::NextAfter | B::Ldexp, a, _) => vec![a],
        Op::Binary(_, a, b) => vec![a, b],
        Op::Fma(a, b, c) => vec![a, b, c],
        _ => Vec::new(),
    }
}

/// `seed` times the slope of `result = op` in one of its sloped operands.
pub fn scaled(builder: &mut Builder, op: &Op, operand: usize, result: Atom, seed: Atom) -> Atom {
    let mut maths = Maths { prim: result.ty().prim(), builder };
    match *op {
        Op::Unary(op, x) => maths.of_unary(op, x, result, seed),
        Op::Binary(op, x, y) if operand == 0 => maths.of_left(op, x, y, result, seed),
        Op::Binary(op, x, y) => maths.of_right(op, x, y, result, seed),
        Op::Fma(x, y, _) if operand < 2 => maths.mul(seed, [y, x][operand]),
        _ => seed,
    }
}

/// The sum of two derivatives, which may be arrays.
pub fn sum(builder: &mut Builder, a: Atom, b: Atom) -> Atom {
    if a.ty().rank() == 0 {
        return builder.binary(addition(a.ty().prim()), a, b);
    }
    let shape = builder.shape(a);
    builder.tabulate(&shape, &mut |builder, at| {
        let [a, b] = [a, b].map(|array| builder.index(array, at));
        sum(builder, a, b)
    })
}

fn addition(prim: Prim) -> BinaryOp {
    if prim == Prim::Bool { BinaryOp::Or } else { BinaryOp::Add }
}

/// Arithmetic at one type.
struct Maths<'a> {
    builder: &'a mut Builder,
    prim: Prim,
}

impl Maths<'_> {
    fn of_unary(&mut self, op: UnaryOp, x: Atom, y: Atom, seed: Atom) -> Atom {
        use UnaryOp::*;
        let slope = match op {
            Not => return seed,
            Neg => return self.neg(seed),
            Abs => self.apply(Sign, x),
            Exp => y,
            Sin => self.apply(Cos, x),
            Cos => {
                let sine = self.apply(Sin, x);
                self.neg(sine)
            }
            Tan => self.quadratic(1.0, 1.0, y),
            Sinh => self.apply(Cosh, x),
            Cosh => self.apply(Sinh, x),
            Tanh => self.quadratic(1.0, -1.0, y),
            Erf | Erfc => {
                let exponent = self.quadratic(0.0, -1.0, x);
                let bell = self.apply(Exp, exponent);
                self.times(if op == Erf { FRAC_2_SQRT_PI } else { -FRAC_2_SQRT_PI }, bell)
            }
            LogGamma => self.digamma(x),
            Gamma => {
                let digamma = self.digamma(x);
                self.mul(y, digamma)
            }
            _ => {
                let run = self.inverse_slope(op, x, y);
                return self.div(seed, run);
            }
        };
        self.mul(seed, slope)
    }

    /// The reciprocal of the slope, for the roots, logarithms and other inverse functions.
    fn inverse_slope(&mut self, op: UnaryOp, x: Atom, y: Atom) -> Atom {
        use UnaryOp::*;
        match op {
            Sqrt => self.times(2.0, y),
            Cbrt => self.quadratic(0.0, 3.0, y),
            Log => x,
            Log2 => self.times(LN_2, x),
            Log10 => self.times(LN_10, x),
            Log1p => self.builder.add(self.number(1.0), x),
            Atan => self.quadratic(1.0, 1.0, x),
            Atanh => self.quadratic(1.0, -1.0, x),
            Asin => self.root_of_quadratic(1.0, -1.0, x),
            Asinh => self.root_of_quadratic(1.0, 1.0, x),
            Acosh => self.root_of_quadratic(-1.0, 1.0, x),
            Acos => {
                let root = self.root_of_quadratic(1.0, -1.0, x);
                self.neg(root)
            }
            _ => unreachable!("{op:?} has no slope"),
        }
    }

    fn of_left(&mut self, op: BinaryOp, x: Atom, y: Atom, result: Atom, seed: Atom) -> Atom {
        use BinaryOp::*;
        let (zero, one) = (self.number(0.0), self.number(1.0));
        let slope = match op {
            And => return self.builder.select(y, seed, zero),
            Or => return self.builder.select(y, zero, seed),
            Min | Max => return self.unless_equal(result, x, zero, seed),
            Div if self.prim.is_float() => return self.div(seed, y),
            Ldexp => return self.builder.binary(Ldexp, seed, y),
            Mul => y,
            Div | Quot => self.div(one, y),
            Pow => {
                let flat = [self.builder.binary(Eq, x, zero), self.builder.binary(Lt, y, one)];
                let flat = self.builder.all(flat);
                let (base, lower) = (self.harmless_if(flat, x), self.builder.sub(y, one));
                let power = self.builder.binary(Pow, base, lower);
                let slope = self.mul(y, power);
                self.builder.select(flat, zero, slope)
            }
            Atan2 => self.over_squared_length(y, x, y),
            Hypot => self.div(x, result),
            CopySign => {
                let [from, to] = [x, y].map(|sign| self.builder.binary(CopySign, one, sign));
                self.mul(from, to)
            }
            _ => return seed,
        };
        self.mul(seed, slope)
    }

    fn of_right(&mut self, op: BinaryOp, x: Atom, y: Atom, result: Atom, seed: Atom) -> Atom {
        use BinaryOp::*;
        let zero = self.number(0.0);
        let descent = match op {
            Add => return seed,
            Sub => return self.neg(seed),
            And | Or | Mul | Hypot => return self.of_left(op, y, x, result, seed),
            Min | Max => return self.unless_equal(result, x, seed, zero),
            Pow => {
                let flat = self.builder.binary(Le, x, zero);
                let base = self.harmless_if(flat, x);
                let log = self.apply(UnaryOp::Log, base);
                let slope = self.mul(result, log);
                let slope = self.builder.select(flat, zero, slope);
                return self.mul(seed, slope);
            }
            Div if self.prim.is_float() => self.div(result, y),
            Div | Quot => {
                let square = self.mul(y, y);
                self.div(x, square)
            }
            Mod => {
                let quotient = self.div(x, y);
                self.apply(UnaryOp::Trunc, quotient)
            }
            Atan2 => self.over_squared_length(x, x, y),
            _ => unreachable!("{op:?} has no slope in its right operand"),
        };
        let scaled = self.mul(seed, descent);
        self.neg(scaled)
    }

    /// One in place of `x`, where what is made of it will be discarded. A further derivative would
    /// multiply that by zero, so it must be finite.
    fn harmless_if(&mut self, is_discarded: Atom, x: Atom) -> Atom {
        let one = self.number(1.0);
        self.builder.select(is_discarded, one, x)
    }

    /// The slope of `lgamma`: reflect a negative argument, step up by ten, then sum the asymptotic series.
    fn digamma(&mut self, x: Atom) -> Atom {
        const SERIES: [f64; 6] =
            [1. / 12., -1. / 120., 1. / 252., -1. / 240., 1. / 132., -691. / 32760.];
        let (zero, one) = (self.number(0.0), self.number(1.0));
        let negative = self.builder.binary(BinaryOp::Lt, x, zero);
        let reflected = self.builder.sub(one, x);
        let mut z = self.builder.select(negative, reflected, x);
        let angle = self.times(PI, x);
        let angle = self.builder.select(negative, angle, one);
        let tangent = self.apply(UnaryOp::Tan, angle);
        let reflection = self.div(self.number(PI), tangent);
        let mut deficit = self.builder.select(negative, reflection, zero);
        for _ in 0..10 {
            let step = self.div(one, z);
            deficit = self.builder.add(deficit, step);
            z = self.builder.add(z, one);
        }
        let inverse = self.div(one, z);
        let inverse_square = self.mul(inverse, inverse);
        let series = SERIES.iter().rev().fold(zero, |rest, &term| {
            let sum = self.builder.add(self.number(term), rest);
            self.mul(sum, inverse_square)
        });
        let half = self.times(0.5, inverse);
        let log = self.apply(UnaryOp::Log, z);
        [half, series, deficit].into_iter().fold(log, |total, part| self.builder.sub(total, part))
    }

    fn unless_equal(&mut self, a: Atom, b: Atom, different: Atom, equal: Atom) -> Atom {
        let same = self.builder.binary(BinaryOp::Eq, a, b);
        self.builder.select(same, equal, different)
    }

    /// `top / (x² + y²)`.
    fn over_squared_length(&mut self, top: Atom, x: Atom, y: Atom) -> Atom {
        let [x, y] = [x, y].map(|side| self.mul(side, side));
        let length = self.builder.add(x, y);
        self.div(top, length)
    }

    /// `constant + factor·x²`.
    fn quadratic(&mut self, constant: f64, factor: f64, x: Atom) -> Atom {
        let square = self.mul(x, x);
        let scaled = self.times(factor, square);
        self.builder.add(self.number(constant), scaled)
    }

    fn root_of_quadratic(&mut self, constant: f64, factor: f64, x: Atom) -> Atom {
        let radicand = self.quadratic(constant, factor, x);
        self.apply(UnaryOp::Sqrt, radicand)
    }

    fn number(&self, value: f64) -> Atom {
        Atom::number(self.prim, value)
    }

    fn apply(&mut self, op: UnaryOp, x: Atom) -> Atom {
        self.builder.unary(op, x)
    }

    fn neg(&mut self, x: Atom) -> Atom {
        self.apply(UnaryOp::Neg, x)
    }

    fn times(&mut self, factor: f64, x: Atom) -> Atom {
        self.mul(self.number(factor), x)
    }

    fn mul(&mut self, a: Atom, b: Atom) -> Atom {
        self.builder.mul(a, b)
    }

    fn div(&mut self, a: Atom, b: Atom) -> Atom {
        self.builder.binary(if self.prim.is_float() { BinaryOp::Div } else { BinaryOp::Quot }, a, b)
    }
}
