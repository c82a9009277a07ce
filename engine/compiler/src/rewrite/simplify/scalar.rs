//! The rules for arithmetic. Integers wrap, so the laws of a ring hold for them exactly. A rule for
//! floats keeps every bit.

use super::{Rule, Simplifier, range};
use crate::ir::BinaryOp::{self, *};
use crate::ir::{Atom, Op, Prim, Scalar, UnaryOp};
use crate::rewrite::nature;

pub(super) const RULES: &[Rule] = &[
    fold_constants,
    order_operands,
    neutral_operand,
    zero_added_again,
    absorbing_operand,
    equal_operands,
    gather_constants,
    cancel_terms,
    cheaper_operation,
    negation,
    negated_term,
    conversion,
    selection,
    nested_selection,
    test_of_selection,
    range::decide_comparison,
    range::decide_extremum,
    range::wrap_once,
    range::divide_naturals,
];

impl Simplifier<'_> {
    pub(super) fn binary(&mut self, op: BinaryOp, a: Atom, b: Atom) -> Atom {
        self.emit(Op::Binary(op, a, b))
    }

    fn unary(&mut self, op: UnaryOp, a: Atom) -> Atom {
        self.emit(Op::Unary(op, a))
    }

    /// The operands of the operation that gave `atom`, if it was this one.
    fn operands(&self, op: BinaryOp, atom: Atom) -> Option<(Atom, Atom)> {
        match *self.definition(atom)? {
            Op::Binary(found, a, b) if found == op => Some((a, b)),
            _ => None,
        }
    }
}

fn is_float(atom: Atom) -> bool {
    atom.ty().prim().is_float()
}

/// By the interpreter's own definitions.
fn fold_constants(_: &mut Simplifier<'_>, op: &Op) -> Option<Atom> {
    use Atom::Const;
    Some(Const(match *op {
        Op::Unary(op, Const(a)) => op.apply(a),
        Op::Binary(op, Const(a), Const(b)) => op.apply(a, b),
        Op::Fma(Const(a), Const(b), Const(c)) => a.fma(b, c),
        Op::Convert(prim, Const(a)) => a.convert(prim),
        Op::Bitcast(prim, Const(a)) => Scalar::from_bits(prim, a.bits()),
        _ => return None,
    }))
}

/// A commutative operation has one spelling: the older operand first, and a constant last.
fn order_operands(s: &mut Simplifier<'_>, op: &Op) -> Option<Atom> {
    let Op::Binary(op @ (Add | Mul | And | Or | Xor | Min | Max | Eq | Ne), a, b) = *op else {
        return None;
    };
    if nature::favours_first(op, a.ty()) {
        return None;
    }
    let age = |atom: Atom| atom.as_var().map_or(u32::MAX, |var| var.id);
    (age(a) > age(b)).then(|| s.binary(op, b, a))
}

/// `x + 0`, `x * 1` and the like are `x`.
fn neutral_operand(_: &mut Simplifier<'_>, op: &Op) -> Option<Atom> {
    let Op::Binary(op, a, Atom::Const(b)) = *op else { return None };
    let neutral = match op {
        // The least of a NaN and an infinity is the infinity.
        Min | Max if is_float(a) => return None,
        // `-0.0 + 0.0` is `0.0`.
        Add if is_float(a) => Scalar::from_f64(b.prim(), -0.0),
        Sub | Shl | Shr => Scalar::zero(b.prim()),
        Div | Quot | Pow => Scalar::from_i64(b.prim(), 1),
        Eq if b.prim() == Prim::Bool => Scalar::from_bool(true),
        Ne if b.prim() == Prim::Bool => Scalar::from_bool(false),
        _ => op.identity(b.prim())?,
    };
    (b == neutral).then_some(a)
}

/// Adding `0.0` changes only `-0.0`, which these operations never give.
fn zero_added_again(s: &mut Simplifier<'_>, op: &Op) -> Option<Atom> {
    let Op::Binary(Add, a, zero @ Atom::Const(b)) = *op else { return None };
    let is_never_minus_zero = match *s.definition(a)? {
        Op::Binary(Add, _, term) => term == zero,
        Op::Convert(_, number) => !is_float(number),
        Op::Binary(Mul, x, y) => x == y,
        Op::Unary(op, _) => matches!(op, UnaryOp::Abs | UnaryOp::Exp),
        _ => false,
    };
    (b.bits() == 0 && is_never_minus_zero).then_some(a)
}

/// `x * 0` is 0, but not for floats, where `x` may be infinite.
fn absorbing_operand(_: &mut Simplifier<'_>, op: &Op) -> Option<Atom> {
    let Op::Binary(op, _, Atom::Const(b)) = *op else { return None };
    let absorbs = match op {
        Mul | And => b.bits() == 0 && !b.prim().is_float(),
        Or => Some(b) == And.identity(b.prim()),
        _ => false,
    };
    absorbs.then_some(b.into())
}

/// `x - x`, `x == x` and the like, which don't hold of a NaN.
fn equal_operands(_: &mut Simplifier<'_>, op: &Op) -> Option<Atom> {
    match *op {
        Op::Binary(_, a, b) if a != b => None,
        Op::Binary(Min | Max | And | Or, a, _) => Some(a),
        Op::Binary(_, a, _) if is_float(a) => None,
        Op::Binary(Sub | Xor, a, _) => Some(Scalar::zero(a.ty().prim()).into()),
        Op::Binary(op, ..) if op.is_comparison() => Some(Atom::bool(matches!(op, Eq | Le))),
        _ => None,
    }
}

/// For integers, `x - c` is `x + -c`, and `(x + c) + d` is `x + (c + d)`.
fn gather_constants(s: &mut Simplifier<'_>, op: &Op) -> Option<Atom> {
    let Op::Binary(op, a, Atom::Const(outer)) = *op else { return None };
    if is_float(a) {
        return None;
    }
    if op == Sub {
        return Some(s.binary(Add, a, UnaryOp::Neg.apply(outer).into()));
    }
    op.identity(outer.prim())?;
    let (x, inner) = s.operands(op, a)?;
    Some(s.binary(op, x, op.apply(inner.as_const()?, outer).into()))
}

/// For integers, `(x + y) - y`, `(x - y) + y` and `y - (y - x)` are `x`. Sizes are often written so.
fn cancel_terms(s: &mut Simplifier<'_>, op: &Op) -> Option<Atom> {
    let other =
        |pair: Option<(Atom, Atom)>, known| pair.filter(|pair| pair.1 == known).map(|pair| pair.0);
    let swap = |pair: Option<(Atom, Atom)>| pair.map(|(a, b)| (b, a));
    match *op {
        Op::Binary(_, a, _) if is_float(a) => None,
        Op::Binary(Add, a, b) => other(s.operands(Sub, a), b).or(other(s.operands(Sub, b), a)),
        Op::Binary(Sub, a, b) => {
            let sum = s.operands(Add, a);
            other(sum, b).or(other(swap(sum), b)).or(other(swap(s.operands(Sub, b)), a))
        }
        _ => None,
    }
}

/// A square is a product, `x * -1` a negation, and the reciprocal of a power of two is exact.
fn cheaper_operation(s: &mut Simplifier<'_>, op: &Op) -> Option<Atom> {
    let Op::Binary(op, a, Atom::Const(b)) = *op else { return None };
    let value = b.to_f64();
    match op {
        Pow if value == 2.0 => Some(s.binary(Mul, a, a)),
        Mul if value == -1.0 => Some(s.unary(UnaryOp::Neg, a)),
        Div if is_float(a) && libm::frexp(value).0.abs() == 0.5 => {
            let reciprocal = Scalar::from_f64(b.prim(), value.recip());
            (reciprocal.to_f64() * value == 1.0).then(|| s.binary(Mul, a, reciprocal.into()))
        }
        _ => None,
    }
}

/// Two negations cancel, and a negated comparison is another, unless a NaN could fail both.
fn negation(s: &mut Simplifier<'_>, op: &Op) -> Option<Atom> {
    let Op::Unary(outer @ (UnaryOp::Neg | UnaryOp::Not), operand) = *op else { return None };
    match *s.definition(operand)? {
        Op::Unary(inner, a) if inner == outer => Some(a),
        Op::Binary(Eq, a, b) => Some(s.binary(Ne, a, b)),
        Op::Binary(Ne, a, b) => Some(s.binary(Eq, a, b)),
        Op::Binary(Lt, a, b) if !is_float(a) => Some(s.binary(Le, b, a)),
        Op::Binary(Le, a, b) if !is_float(a) => Some(s.binary(Lt, b, a)),
        _ => None,
    }
}

/// `x + -y` is `x - y`, and `x - -y` is `x + y`.
fn negated_term(s: &mut Simplifier<'_>, op: &Op) -> Option<Atom> {
    let Op::Binary(op @ (Add | Sub), a, b) = *op else { return None };
    let Op::Unary(UnaryOp::Neg, negated) = *s.definition(b)? else { return None };
    Some(s.binary(if op == Add { Sub } else { Add }, a, negated))
}

/// A conversion to the same type does nothing, nor does one there and back that loses no bits.
fn conversion(s: &mut Simplifier<'_>, op: &Op) -> Option<Atom> {
    let (Op::Convert(to, a) | Op::Bitcast(to, a)) = *op else { return None };
    let via = a.ty().prim();
    if via == to {
        return Some(a);
    }
    let keeps_bits =
        to.is_float() == via.is_float() && via != Prim::Bool && via.bits() >= to.bits();
    match (op, s.definition(a)?) {
        (Op::Convert(..), &Op::Convert(_, x)) if keeps_bits && x.ty().prim() == to => Some(x),
        (Op::Bitcast(..), &Op::Bitcast(_, x)) => Some(s.emit(Op::Bitcast(to, x))),
        _ => None,
    }
}

/// A choice that's already made, or that spells `and`, `or`, `not`, or an integer's `min` or `max`.
fn selection(s: &mut Simplifier<'_>, op: &Op) -> Option<Atom> {
    let Op::Select(condition, a, b) = *op else { return None };
    let (yes, no) = (Atom::bool(true), Atom::bool(false));
    match s.definition(condition) {
        _ if condition == yes || a == b => Some(a),
        _ if condition == no => Some(b),
        _ if b == no => Some(s.binary(And, condition, a)),
        _ if a == yes => Some(s.binary(Or, condition, b)),
        _ if (a, b) == (no, yes) => Some(s.unary(UnaryOp::Not, condition)),
        Some(&Op::Unary(UnaryOp::Not, opposite)) => Some(s.emit(Op::Select(opposite, b, a))),
        Some(&Op::Binary(Lt | Le, x, y)) if a.ty().prim().is_integer() => {
            let op =
                [((a, b), Min), ((b, a), Max)].into_iter().find(|choice| choice.0 == (x, y))?;
            Some(s.binary(op.1, a, b))
        }
        _ => None,
    }
}

/// An operand that was chosen by the same condition is the one that would be taken.
fn nested_selection(s: &mut Simplifier<'_>, op: &Op) -> Option<Atom> {
    let Op::Select(condition, a, b) = *op else { return None };
    let choices = |atom: Atom| match s.definition(atom) {
        Some(&Op::Select(inner, a, b)) if inner == condition => (a, b),
        _ => (atom, atom),
    };
    let taken = (choices(a).0, choices(b).1);
    (taken != (a, b)).then(|| s.emit(Op::Select(condition, taken.0, taken.1)))
}

/// Testing a tag that was just chosen from constants is testing what chose it.
fn test_of_selection(s: &mut Simplifier<'_>, op: &Op) -> Option<Atom> {
    let Op::Binary(op @ (Eq | Ne), tag, Atom::Const(wanted)) = *op else { return None };
    let Op::Select(condition, Atom::Const(a), Atom::Const(b)) = *s.definition(tag)? else {
        return None;
    };
    Some(s.emit(Op::Select(condition, op.apply(a, wanted).into(), op.apply(b, wanted).into())))
}
