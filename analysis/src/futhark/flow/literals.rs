//! A number must fit the type that inference gave it.

use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

use super::Context;
use crate::Diagnostic;
use crate::futhark::hir::{Expr, ExprId, Literal, Prim};
use crate::futhark::ty::Ty;

pub(super) fn check(cx: Context<'_>) -> Vec<Diagnostic> {
    let negations = cx.body.exprs.iter().filter_map(|(id, expr)| match expr {
        Expr::Negate(operand) => Some((*operand, id)),
        _ => None,
    });
    let negations: FxHashMap<_, _> = negations.collect();
    let faults = cx.body.exprs.iter().filter_map(|(id, expr)| match (expr, cx.types.expr(id)) {
        (&Expr::Literal(literal), &Ty::Prim(prim)) => {
            check_literal(cx, id, literal, prim, negations.get(&id).copied())
        }
        _ => None,
    });
    faults.collect()
}

fn check_literal(
    cx: Context<'_>,
    id: ExprId,
    literal: Literal,
    prim: Prim,
    negation: Option<ExprId>,
) -> Option<Diagnostic> {
    let range = integer_range(prim);
    let fits = |sign: i128| match (literal, &range) {
        (Literal::Int { value, suffix: None }, Some(range)) => range.contains(&(sign * value)),
        (Literal::Int { value, suffix: None }, None) => is_finite(value as f64, prim),
        (Literal::Float { bits, suffix: None }, _) => is_finite(f64::from_bits(bits), prim),
        // A number with a suffix wraps, which programs use for bit patterns such as `0xffi8`.
        _ => true,
    };
    if fits(if negation.is_some() { -1 } else { 1 }) {
        return None;
    }
    let span = cx.spans().expr(negation.unwrap_or(id));
    // `-(1)` negates a number that fits, and so wraps.
    if span.range.end() != cx.spans().expr(id).range.end() && fits(1) {
        return None;
    }
    let error = Diagnostic::error(
        "literal-range",
        span,
        format!("this number doesn't fit in `{}`", prim.name()),
    );
    Some(match range {
        Some(range) => error.with_label(format!(
            "`{}` runs from {} to {}",
            prim.name(),
            range.start(),
            range.end()
        )),
        None => error.with_label("it would be infinite"),
    })
}

fn integer_range(prim: Prim) -> Option<RangeInclusive<i128>> {
    let signed = |bits: u32| -(1 << (bits - 1))..=(1 << (bits - 1)) - 1;
    let unsigned = |bits: u32| 0..=(1 << bits) - 1;
    Some(match prim {
        Prim::I8 => signed(8),
        Prim::I16 => signed(16),
        Prim::I32 => signed(32),
        Prim::I64 => signed(64),
        Prim::U8 => unsigned(8),
        Prim::U16 => unsigned(16),
        Prim::U32 => unsigned(32),
        Prim::U64 => unsigned(64),
        Prim::F16 | Prim::F32 | Prim::F64 | Prim::Bool => return None,
    })
}

fn is_finite(value: f64, prim: Prim) -> bool {
    match prim {
        Prim::F16 => half::f16::from_f64(value).is_finite(),
        Prim::F32 => (value as f32).is_finite(),
        _ => value.is_finite(),
    }
}
