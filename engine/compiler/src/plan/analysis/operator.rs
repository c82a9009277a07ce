//! What a fold's or a histogram's operator is known to do.

use itertools::Itertools;

use crate::ir::{Atom, BinaryOp, Body, Op, Order};
use crate::plan::partials::Field;

/// The operation for each field, if all that `combine` does is to apply one that is commutative
/// and associative to each pair of fields.
pub fn fieldwise(combine: &Body) -> Option<Vec<BinaryOp>> {
    let fields = combine.results.len();
    if combine.params.len() != 2 * fields || combine.stmts.len() != fields {
        return None;
    }
    let ops = combine.results.iter().enumerate().map(|(field, result)| {
        let pair = [field, fields + field].map(|at| Atom::Var(combine.params[at]));
        match *definition(combine, *result)? {
            Op::Binary(op, a, b) if pair == [a, b] || pair == [b, a] => {
                op.identity(a.ty().prim()).map(|_| op)
            }
            _ => None,
        }
    });
    ops.collect()
}

/// Likewise, if the order of the elements is free: as it is, whatever is declared, without rounding.
pub fn fields(order: Order, combine: &Body) -> Option<Vec<Field>> {
    let ops = fieldwise(combine).filter(|_| order != Order::Sequential || !rounds(combine))?;
    let prims = combine.results.iter().map(|result| result.ty().prim());
    Some(ops.into_iter().zip(prims).map(|(op, prim)| Field { op, prim }).collect())
}

pub fn rounds(combine: &Body) -> bool {
    combine.results.iter().any(|result| result.ty().prim().is_float())
}

/// For a search among floats, as for the least and its place: a condition, and the value that it has
/// when the whole state is kept.
pub fn keeps_state(combine: &Body) -> Option<(Atom, bool)> {
    let fields = combine.results.iter().zip(&combine.params);
    let mut tests = fields.map(|(&result, &state)| match *definition(combine, result)? {
        Op::Select(condition, a, b) if [a, b].contains(&state.into()) => {
            Some((condition, a == state.into()))
        }
        _ => None,
    });
    tests.all_equal_value().ok()?.filter(|_| rounds(combine))
}

fn definition(body: &Body, atom: Atom) -> Option<&Op> {
    let var = atom.as_var()?;
    Some(&body.stmts.iter().find(|stmt| stmt.results.first() == Some(&var))?.op)
}
