//! Expressions that can be arguments, and the fields and slices that may follow them.

use super::expressions::{at_expr, expr, operator, operator_ahead, unascribed};
use super::*;

const LITERALS: TokenSet = token_set![Int, Float, Char, Str, TrueKw, FalseKw];
pub(super) const FIRST: TokenSet =
    LITERALS.union(token_set![Ident, Constructor, Hole, Data, LParen, LBracket, LBrace]);

pub(super) fn atom(p: &mut Parser<'_>, follow: TokenSet) -> Option<Completed> {
    // `f"text"[0]` passes two arguments.
    let can_index = !matches!(p.current(), Str | Hole | Constructor);
    let base = match p.current() {
        kind if LITERALS.contains(kind) => {
            let m = p.start();
            literal(p);
            m.complete(p, LiteralExpr)
        }
        Hole | Data => p.leaf(HoleExpr),
        Constructor => p.leaf(ConstructorExpr),
        Ident => name_or_open(p, follow),
        LParen => parenthesised(p, follow),
        LBracket => bracketed(p, ArrayExpr, follow, element),
        LBrace => bracketed(p, RecordExpr, follow, field),
        _ => {
            recover(p, "an expression", follow);
            return None;
        }
    };
    if !(p.at(Dot) || can_index && at_index(p)) {
        return Some(base);
    }
    let m = base.precede(p);
    path(p, follow);
    Some(m.complete(p, AccessExpr))
}

fn element(p: &mut Parser<'_>, follow: TokenSet) {
    expr(p, follow);
}

/// `a.b` or `a.b.(body)`
fn name_or_open(p: &mut Parser<'_>, follow: TokenSet) -> Completed {
    let m = p.start();
    qualified_name(p);
    if !(p.at(Dot) && p.nth(1) == LParen) {
        return m.complete(p, NameExpr);
    }
    p.bump();
    p.bump();
    expr(p, follow.with(RParen));
    expect(p, RParen, follow);
    m.complete(p, OpenExpr)
}

/// A tuple, a section, or plain parentheses.
fn parenthesised(p: &mut Parser<'_>, follow: TokenSet) -> Completed {
    let m = p.start();
    p.bump();
    let inside = follow.with(RParen);
    let kind = if p.at(RParen) {
        TupleExpr
    } else if p.eat(Dot) {
        bare_path(p, inside);
        PathSection
    } else if operator_ahead(p).is_some() && (!p.at(Minus) || p.nth(1) == RParen) {
        operator(p);
        if !p.at(RParen) {
            unascribed(p, inside);
        }
        OperatorSection
    } else {
        let first = expressions::before_section(p, inside.with(Comma));
        if operator_ahead(p).is_none() {
            if let Some(first) = first {
                expressions::ascriptions(p, first, inside.with(Comma));
            }
            if !follow.contains(Equals) {
                slips::assignment(p);
            }
            let is_tuple = rest_of_list(p, RParen, follow, element);
            return m.complete(p, if is_tuple { TupleExpr } else { ParenExpr });
        }
        operator(p);
        OperatorSection
    };
    expect(p, RParen, follow);
    m.complete(p, kind)
}

fn field(p: &mut Parser<'_>, follow: TokenSet) {
    let m = p.start();
    let is_shorthand = p.at(Ident) && p.nth(1) != Equals;
    field_name(p);
    if !is_shorthand && expect(p, Equals, follow) {
        expr(p, follow);
    }
    m.complete(p, FieldExpr);
}

/// `a[i]` indexes, while `a [i]` applies.
fn at_index(p: &Parser<'_>) -> bool {
    p.at(LBracket) && p.touches(0)
}

/// `.a[i].b`
pub(super) fn path(p: &mut Parser<'_>, follow: TokenSet) {
    let m = p.start();
    steps(p, follow);
    m.complete(p, Path);
}

/// A path whose first field has no dot: `a[i].b` or `[i].b`.
pub(super) fn bare_path(p: &mut Parser<'_>, follow: TokenSet) {
    let m = p.start();
    if p.at(LBracket) {
        bracketed(p, Slice, follow, dimension);
    } else {
        field_name(p);
    }
    steps(p, follow);
    m.complete(p, Path);
}

fn steps(p: &mut Parser<'_>, follow: TokenSet) {
    loop {
        if p.eat(Dot) {
            field_name(p);
        } else if at_index(p) {
            bracketed(p, Slice, follow, dimension);
        } else {
            break;
        }
    }
}

/// `i` or `start:end:stride`
fn dimension(p: &mut Parser<'_>, follow: TokenSet) {
    let m = p.start();
    if !p.at(Colon) {
        unascribed(p, follow.with(Colon));
    }
    let kind = if p.at(Colon) { SliceRange } else { Index };
    for _ in 0..2 {
        if p.eat(Colon) && at_expr(p) {
            unascribed(p, follow.with(Colon));
        }
    }
    m.complete(p, kind);
}
