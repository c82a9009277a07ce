//! The partial derivatives of scalar operations. Both modes share them, as scalars commute.
//!
//! No formula overflows or cancels on the way to a slope that the type can hold. Each chooses by
//! `select`, so that its loop stays in lanes.

mod digamma;
mod power;

use std::f64::consts::{FRAC_2_SQRT_PI, LOG2_E, LOG10_E};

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
    let prim = result.ty().prim();
    if let Some(wide) = working_precision(op, prim) {
        let mut op = op.clone();
        op.for_each_operand_mut(|atom| *atom = builder.convert(wide, *atom));
        let (result, seed) = (builder.value(op.clone()), builder.convert(wide, seed));
        let share = scaled(builder, &op, operand, result, seed);
        return builder.convert(prim, share);
    }
    let mut maths = Maths { prim, builder };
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

/// A wider type to compute a slope in, if the operation's own is too narrow for the formula.
fn working_precision(op: &Op, prim: Prim) -> Option<Prim> {
    use BinaryOp as B;
    use UnaryOp as U;
    match (op, prim) {
        (Op::Unary(U::Gamma | U::LogGamma, _), Prim::F16 | Prim::F32) => Some(Prim::F64),
        (Op::Unary(U::Neg | U::Abs, _), _) => None,
        (
            Op::Unary(..) | Op::Binary(B::Div | B::Mod | B::Pow | B::Atan2 | B::Hypot, ..),
            Prim::F16,
        ) => Some(Prim::F32),
        _ => None,
    }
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
            Tanh => self.squared_sech(x, y),
            Atan => self.over_squared_length(self.number(1.0), x, self.number(1.0)),
            Asinh => self.over_length(self.number(1.0), x),
            Log2 | Log10 => {
                let seed = self.times(if op == Log2 { LOG2_E } else { LOG10_E }, seed);
                return self.div(seed, x);
            }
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
            Log1p => self.builder.add(self.number(1.0), x),
            Atanh => self.one_less_square(x),
            Asin | Acos => {
                let radicand = self.one_less_square(x);
                let root = self.apply(Sqrt, radicand);
                if op == Asin { root } else { self.neg(root) }
            }
            Acosh => {
                let size = self.apply(Abs, x);
                let is_large = self.builder.binary(BinaryOp::Lt, self.number(1e9), size);
                let modest = self.builder.select(is_large, self.number(2.0), x);
                let radicand = self.builder.value(Op::Fma(modest, modest, self.number(-1.0)));
                let root = self.apply(Sqrt, radicand);
                self.builder.select(is_large, size, root)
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
            Pow => self.power_in_base(x, y, result),
            Atan2 => self.over_squared_length(y, x, y),
            Hypot => self.over_length(x, y),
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
                let slope = self.power_in_exponent(x, y, result);
                return self.mul(seed, slope);
            }
            Div if self.prim.is_float() => self.div(result, y),
            Div | Quot => {
                let square = self.mul(y, y);
                self.div(x, square)
            }
            Mod => {
                // `x / y` may round up to a whole number that the true quotient falls short of.
                let multiple = self.builder.sub(x, result);
                let quotient = self.div(multiple, y);
                self.apply(UnaryOp::Round, quotient)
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

    /// `1 - y²`, where `y` is `tanh x`. As `y` nears 1, it's `exp(-2|x|) · (1 + |y|)²` instead.
    fn squared_sech(&mut self, x: Atom, y: Atom) -> Atom {
        let [size, height] = [x, y].map(|number| self.apply(UnaryOp::Abs, number));
        let exponent = self.times(-2.0, size);
        let decay = self.apply(UnaryOp::Exp, exponent);
        let raised = self.builder.add(self.number(1.0), height);
        let square = self.mul(raised, raised);
        let (near, far) = (self.quadratic(1.0, -1.0, y), self.mul(decay, square));
        let is_near = self.builder.binary(BinaryOp::Lt, size, self.number(1.0));
        self.builder.select(is_near, near, far)
    }

    fn unless_equal(&mut self, a: Atom, b: Atom, different: Atom, equal: Atom) -> Atom {
        let same = self.builder.binary(BinaryOp::Eq, a, b);
        self.builder.select(same, equal, different)
    }

    /// `top / (x² + y²)`, where `top` is one of the two.
    fn over_squared_length(&mut self, top: Atom, x: Atom, y: Atom) -> Atom {
        let (square, scale) = self.scaled_squared_length(x, y);
        let top = self.mul(top, scale);
        let quotient = self.div(top, square);
        self.mul(quotient, scale)
    }

    /// `x / √(x² + y²)`.
    fn over_length(&mut self, x: Atom, y: Atom) -> Atom {
        let (square, scale) = self.scaled_squared_length(x, y);
        let length = self.apply(UnaryOp::Sqrt, square);
        // Scaling up comes first and scaling down last, so that nothing underflows early.
        let [up, down] = [BinaryOp::Max, BinaryOp::Min]
            .map(|op| self.builder.binary(op, scale, self.number(1.0)));
        let top = self.mul(x, up);
        let quotient = self.div(top, length);
        self.mul(quotient, down)
    }

    /// `(s·x)² + (s·y)²` and `s`, a power of two that keeps it in range. Ordinarily that is 1.
    fn scaled_squared_length(&mut self, x: Atom, y: Atom) -> (Atom, Atom) {
        let (bound, shift) = if self.prim == Prim::F32 { (60, 88) } else { (500, 600) };
        let [one, large, small, up, down] =
            [0, bound, -bound, shift, -shift].map(|power| self.number(2f64.powi(power)));
        let [width, height] = [x, y].map(|side| self.apply(UnaryOp::Abs, side));
        let size = self.builder.add(width, height);
        let is_large = self.builder.binary(BinaryOp::Lt, large, size);
        let is_small = self.builder.binary(BinaryOp::Lt, size, small);
        let scale = self.builder.select(is_small, up, one);
        let scale = self.builder.select(is_large, down, scale);
        let [x, y] = [x, y].map(|side| {
            let side = self.mul(side, scale);
            self.mul(side, side)
        });
        (self.builder.add(x, y), scale)
    }

    /// `1 - x²`, rounded once.
    fn one_less_square(&mut self, x: Atom) -> Atom {
        let negated = self.neg(x);
        self.builder.value(Op::Fma(negated, x, self.number(1.0)))
    }

    /// `constant + factor·x²`.
    fn quadratic(&mut self, constant: f64, factor: f64, x: Atom) -> Atom {
        let square = self.mul(x, x);
        let scaled = self.times(factor, square);
        self.builder.add(self.number(constant), scaled)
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
