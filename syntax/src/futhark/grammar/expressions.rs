//! Operators and application.

use super::*;
use crate::futhark::Precedence;

const BLOCK_FIRST: TokenSet = token_set![IfKw, LoopKw, MatchKw, AssertKw, Backslash];
pub(super) const FIRST: TokenSet =
    atoms::FIRST.union(BLOCK_FIRST).union(token_set![LetKw, HashBracket, Minus, Bang]);
const RANGE_ENDS: TokenSet = token_set![DotDotDot, DotDotLess, DotDotGreater];

pub(super) fn at_expr(p: &Parser<'_>) -> bool {
    p.at_any(FIRST) && !at_anchor(p)
}

pub(super) fn expr(p: &mut Parser<'_>, follow: TokenSet) -> Option<Completed> {
    let value = unascribed(p, follow)?;
    Some(ascriptions(p, value, follow))
}

/// `token`, then an expression. If the token is forgotten, the expression is still parsed.
pub(super) fn after(p: &mut Parser<'_>, token: SyntaxKind, follow: TokenSet) {
    let starts = if p.at_line_start() { FIRST } else { BLOCK_FIRST.with(LetKw) };
    if expect(p, token, follow.union(starts)) || at_expr(p) {
        expr(p, follow);
    }
}

pub(super) fn ascriptions(p: &mut Parser<'_>, mut value: Completed, follow: TokenSet) -> Completed {
    while p.at(Colon) || p.at(ColonGreater) {
        let kind = if p.at(Colon) { AscribeExpr } else { CoerceExpr };
        let m = value.precede(p);
        p.bump();
        types::ty(p, follow);
        value = m.complete(p, kind);
    }
    value
}

/// An expression that a `:` ends, as in a slice.
pub(super) fn unascribed(p: &mut Parser<'_>, follow: TokenSet) -> Option<Completed> {
    tighter_than(p, Precedence::Lowest, follow)
}

/// Like [`unascribed`], but leaves an operator that `)` follows, which makes a section.
pub(super) fn before_section(p: &mut Parser<'_>, follow: TokenSet) -> Option<Completed> {
    operators(p, Precedence::Lowest, follow, |p| {
        operator_ahead(p).is_some_and(|(length, _)| p.nth(length) == RParen)
    })
}

fn tighter_than(p: &mut Parser<'_>, floor: Precedence, follow: TokenSet) -> Option<Completed> {
    operators(p, floor, follow, |_| false)
}

/// Precedence climbing, in which a whole run of one precedence makes one node.
fn operators(
    p: &mut Parser<'_>,
    floor: Precedence,
    follow: TokenSet,
    stop: fn(&Parser<'_>) -> bool,
) -> Option<Completed> {
    let next = |p: &Parser<'_>| precedence_ahead(p).filter(|&level| level > floor && !stop(p));
    p.nested(|p| {
        let mut left = operand(p, follow)?;
        while let Some(level) = next(p) {
            let m = left.precede(p);
            let kind = match level {
                Precedence::Range => range(p, follow),
                Precedence::With => {
                    while p.at(WithKw) {
                        update(p, follow);
                    }
                    UpdateExpr
                }
                _ => {
                    while next(p) == Some(level) {
                        operator(p);
                        tighter_than(p, level, follow);
                    }
                    BinaryExpr
                }
            };
            left = m.complete(p, kind);
        }
        Some(left)
    })
}

fn precedence_ahead(p: &Parser<'_>) -> Option<Precedence> {
    match p.current() {
        WithKw => Some(Precedence::With),
        kind if RANGE_ENDS.with(DotDot).contains(kind) => Some(Precedence::Range),
        _ => operator_ahead(p).map(|(_, level)| level),
    }
}

/// The length in tokens, and the precedence, of an operator that starts here.
pub(super) fn operator_ahead(p: &Parser<'_>) -> Option<(usize, Precedence)> {
    if p.at(Backtick) {
        let name = (1..).take_while(|&n| matches!(p.nth(n), Ident | Dot)).count();
        return Some((name + 2, Precedence::Backticks));
    }
    let mut n = 0;
    while p.nth(n) == Ident && p.nth(n + 1) == Dot && p.touches(n + 1) && p.touches(n + 2) {
        n += 2;
    }
    OPERATORS.contains(p.nth(n)).then(|| (n + 1, Precedence::of_symbol(p.nth_text(n))))
}

pub(super) fn operator(p: &mut Parser<'_>) {
    let m = p.start();
    if p.eat(Backtick) {
        qualified_name(p);
        p.expect(Backtick);
    } else if let Some((length, _)) = operator_ahead(p) {
        tokens_as(p, length, QualName);
    }
    m.complete(p, Operator);
}

/// `..second...end`
fn range(p: &mut Parser<'_>, follow: TokenSet) -> SyntaxKind {
    let dots = p.range();
    if p.eat(DotDot) {
        tighter_than(p, Precedence::Range, follow);
    }
    if p.at_any(RANGE_ENDS) {
        p.bump();
        tighter_than(p, Precedence::Range, follow);
    } else {
        let message = "a range ends with `...` (inclusive), `..<` or `..>`";
        p.fail(SyntaxError::new(dots, message).with_fix("Use `..<`", dots, "..<"));
    }
    RangeExpr
}

/// `with path = value`
fn update(p: &mut Parser<'_>, follow: TokenSet) {
    let m = p.start();
    p.bump();
    atoms::bare_path(p, follow.with(Equals));
    if expect(p, Equals, follow) {
        tighter_than(p, Precedence::With, follow);
    }
    m.complete(p, Update);
}

fn operand(p: &mut Parser<'_>, follow: TokenSet) -> Option<Completed> {
    match p.current() {
        Minus | Bang => {
            let m = p.start();
            p.bump();
            tighter_than(p, Precedence::Prefix, follow);
            Some(m.complete(p, PrefixExpr))
        }
        Constructor => {
            let m = p.start();
            p.bump();
            arguments(p, follow);
            Some(m.complete(p, ConstructorExpr))
        }
        _ => blocks::block(p, follow).or_else(|| application(p, follow)),
    }
}

fn application(p: &mut Parser<'_>, follow: TokenSet) -> Option<Completed> {
    let function = atoms::atom(p, follow)?;
    if !at_argument(p) {
        return Some(function);
    }
    let m = function.precede(p);
    arguments(p, follow);
    Some(m.complete(p, ApplyExpr))
}

fn at_argument(p: &Parser<'_>) -> bool {
    p.at_any(atoms::FIRST) && operator_ahead(p).is_none()
        || p.at(Backslash)
        || p.at_any(BLOCK_FIRST) && !p.at_line_start()
}

fn arguments(p: &mut Parser<'_>, follow: TokenSet) {
    while at_argument(p) {
        if p.at_any(BLOCK_FIRST) {
            // A lambda may go without, as the last argument.
            if !p.at(Backslash) {
                p.error(format!("an argument that starts with `{}` needs parentheses", p.text()));
            }
            p.nested(|p| blocks::block(p, follow));
        } else {
            atoms::atom(p, follow);
        }
    }
}
