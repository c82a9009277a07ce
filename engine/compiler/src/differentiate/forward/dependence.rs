//! Tells a structural zero, which says that one value doesn't depend on another, from a computed one.
//!
//! A derivative is linear in its seeds. Beside each value that they reach travels its *dependence*,
//! as a tangent would: one for a seed that isn't zero, and for a result the sum of its operands'. That
//! can't cancel, so it's zero just where no seed has arrived. Such a value stays zero, whatever
//! slope multiplies it.

use indexmap::IndexMap;

use super::{Carried, Forward};
use crate::differentiate::activity::Activities;
use crate::differentiate::flow::Mode;
use crate::differentiate::{Pass, bind, copy, sum_over_inner_axis};
use crate::ir::{Atom, BinaryOp, Body, Builder, Op, Scalar, Stmt};

/// Emits a derivative, which is given as a function of its seeds.
pub fn keeping_zeros(pass: &mut Pass, derivative: &Body, seeds: &[Atom]) -> Option<Vec<Atom>> {
    let mut activities = Activities::new(Mode::Forward, IndexMap::new());
    let activity = activities.of_operand(pass, derivative)?;
    bind(&mut pass.builder, &derivative.params, seeds);
    let mut forward = Forward::new(pass, Carried::Dependence(activities), activity);
    for (&param, &seed) in derivative.params.iter().zip(seeds) {
        let (builder, prim) = (&mut forward.pass.builder, seed.ty().prim());
        let shape = builder.shape(seed);
        let dependence = builder.tabulate(&shape, &mut |builder, at| {
            let number = builder.index(seed, at);
            let is_seeded = builder.binary(BinaryOp::Ne, number, Scalar::zero(prim).into());
            builder.convert(prim, is_seeded)
        });
        forward.tangents.insert(param, dependence);
    }
    derivative.stmts.iter().for_each(|stmt| forward.stmt(stmt));
    Some(derivative.results.clone())
}

impl Forward<'_> {
    /// Emits an operation that could make a NaN of a zero, with its dependence. Nothing for any other.
    pub(super) fn keep_zeros(&mut self, stmt: &Stmt) -> Option<()> {
        let (Op::Binary(BinaryOp::Mul | BinaryOp::Div, left, right) | Op::Contract { left, right }) =
            stmt.op
        else {
            return None;
        };
        let operands = [left, right].map(|operand| (operand, self.known_tangent(operand)));
        let builder = &mut self.pass.builder;
        let [value, dependence] = match stmt.op {
            Op::Binary(op, ..) => scale(builder, op, operands),
            _ => [0, 1].map(|part| {
                sum_over_inner_axis(builder, stmt, &|builder, positions| {
                    let elements = [0, 1].map(|side| {
                        let (matrix, dependence) = operands[side];
                        let mut read = |array| builder.index(array, &positions[side]);
                        (read(matrix), dependence.map(read))
                    });
                    scale(builder, BinaryOp::Mul, elements)[part]
                })
            }),
        };
        builder.push(copy(stmt, stmt.results[0], value));
        self.tangents.insert(stmt.results[0], dependence);
        Some(())
    }
}

/// A product or a quotient, and its dependence, from the same of each operand.
fn scale(builder: &mut Builder, op: BinaryOp, operands: [(Atom, Option<Atom>); 2]) -> [Atom; 2] {
    let mut value = builder.binary(op, operands[0].0, operands[1].0);
    let zero = Scalar::zero(value.ty().prim()).into();
    let factors = if op == BinaryOp::Mul { &operands[..] } else { &operands[..1] };
    for &(factor, dependence) in factors {
        let Some(dependence) = dependence else { continue };
        // A custom derivative may give more than zero for an adjoint of zero.
        let zeros = [factor, dependence].map(|number| builder.binary(BinaryOp::Eq, number, zero));
        let is_structural = builder.all(zeros);
        value = builder.select(is_structural, zero, value);
    }
    let dependences = operands.into_iter().filter_map(|(_, dependence)| dependence);
    [value, dependences.reduce(|a, b| builder.add(a, b)).unwrap_or(zero)]
}
