//! Heh's grammar, down to its bracketed forms. Chains of operators, arguments and indices stay flat.

mod open;

use super::SyntaxKind::{self, *};
use super::ast::Operator;
use super::{MAX_NUMERAL, numeral};
use crate::parser::{self, TokenSet};
use crate::{SyntaxError, token_set};

type Parser<'t> = parser::Parser<'t, SyntaxKind>;
type Completed = parser::Completed<SyntaxKind>;

/// What starts an operand, but for a bar, which depends on [`Bars`].
const START: TokenSet<SyntaxKind> = token_set![IDENT, DATA, NUMERAL, OMEGA, TRUE_KW, FALSE_KW]
    .union(token_set![L_PAREN, L_BRACKET, BACKSLASH, IF_KW, LETREC_KW, IMAP_KW, ISLIM_KW]);
/// Tokens that some enclosing rule is likely to be waiting for.
const ANCHOR: TokenSet<SyntaxKind> =
    token_set![R_PAREN, R_BRACKET, IN_KW, THEN_KW, ELSE_KW, LETREC_KW];

/// What a `|` means here.
#[derive(Clone, Copy, PartialEq)]
enum Bars {
    /// It opens a shape.
    Open,
    /// It ends the expression in hand.
    Close,
}

pub(super) fn program(p: &mut Parser<'_>) {
    if p.at(LETREC_KW) {
        open::block(p, Bars::Open, |p| p.retry_with_layout(open::binding));
    } else {
        expr(p, Bars::Open);
    }
}

fn expr(p: &mut Parser<'_>, bars: Bars) {
    expr_before(p, bars, EOF);
}

/// An expression that ends at the first `stop` outside brackets and open forms.
fn expr_before(p: &mut Parser<'_>, bars: Bars, stop: SyntaxKind) {
    let continues = |p: &Parser<'_>| !p.at(stop) && Operator::from_kind(p.current()).is_some();
    p.nested(|p| {
        let first = application(p, bars);
        if continues(p) {
            let m = first.precede(p);
            while continues(p) {
                p.bump();
                application(p, bars);
            }
            m.complete(p, CHAIN);
        }
        Some(())
    });
}

fn at_operand(p: &Parser<'_>, bars: Bars) -> bool {
    p.at_any(START) || p.at(BAR) && bars == Bars::Open
}

fn application(p: &mut Parser<'_>, bars: Bars) -> Completed {
    let first = unary(p, bars);
    if !at_operand(p, bars) && !p.at(UNKNOWN) {
        return first;
    }
    // A stray character between two operands was most likely meant as an operator.
    let m = first.precede(p);
    loop {
        if p.at(UNKNOWN) {
            unknown(p);
        } else if at_operand(p, bars) {
            unary(p, bars);
        } else {
            return m.complete(p, APPLICATION);
        }
    }
}

fn unary(p: &mut Parser<'_>, bars: Bars) -> Completed {
    if p.at(ISLIM_KW) {
        let m = p.start();
        p.bump();
        p.nested(|p| Some(unary(p, bars)));
        return m.complete(p, ISLIM);
    }
    let first = primary(p, bars);
    if !p.at(DOT) {
        return first;
    }
    let m = first.precede(p);
    while p.eat(DOT) {
        primary(p, bars);
    }
    m.complete(p, SELECTION)
}

fn primary(p: &mut Parser<'_>, bars: Bars) -> Completed {
    match p.current() {
        IDENT | DATA => p.leaf(NAME_REF),
        NUMERAL => number(p),
        OMEGA | TRUE_KW | FALSE_KW => p.leaf(LITERAL),
        L_PAREN => parens(p),
        L_BRACKET => array(p),
        BAR if bars == Bars::Open => shape(p),
        BACKSLASH => open::lambda(p, bars),
        IF_KW => open::conditional(p, bars),
        LETREC_KW => open::block(p, bars, open::binding),
        IMAP_KW => open::imap(p, bars),
        _ => missing(p),
    }
}

fn missing(p: &mut Parser<'_>) -> Completed {
    let m = p.start();
    match p.current() {
        UNKNOWN => unknown(p),
        BAR => p.error("expected an expression: a shape here needs parentheses, as in `(|a|)`"),
        MINUS => p.error("expected an expression: Heh has no negative numbers"),
        _ => p.error_expected("an expression"),
    }
    m.complete(p, MISSING)
}

/// Skips characters that are no part of Heh, with one complaint.
fn unknown(p: &mut Parser<'_>) {
    let error = match p.text() {
        "}" => SyntaxError::new(p.range(), "the brace of an `imap` is never closed").with_fix(
            "Remove `}`",
            p.range(),
            "",
        ),
        text => {
            SyntaxError::new(p.range(), format!("`{}` means nothing in Heh", text.escape_debug()))
        }
    };
    p.report(error);
    p.skip_until(|p| !p.at(UNKNOWN));
}

fn number(p: &mut Parser<'_>) -> Completed {
    if numeral(p.text()).is_none() {
        let message = format!("this is above the largest number, {MAX_NUMERAL}");
        p.report(SyntaxError::new(p.range(), message));
    }
    p.leaf(LITERAL)
}

fn parens(p: &mut Parser<'_>) -> Completed {
    let m = p.start();
    p.bump();
    expr(p, Bars::Open);
    close(p, R_PAREN);
    m.complete(p, PARENS)
}

fn array(p: &mut Parser<'_>) -> Completed {
    let m = p.start();
    p.bump();
    if !p.at(R_BRACKET) {
        expr(p, Bars::Open);
        while p.eat(COMMA) {
            expr(p, Bars::Open);
        }
    }
    close(p, R_BRACKET);
    m.complete(p, ARRAY)
}

fn shape(p: &mut Parser<'_>) -> Completed {
    let m = p.start();
    p.bump();
    expr(p, Bars::Close);
    p.expect(BAR);
    m.complete(p, SHAPE)
}

/// Consumes `closer`. If something else is in its way, skips that, as far as the next anchor.
fn close(p: &mut Parser<'_>, closer: SyntaxKind) -> bool {
    if p.expect(closer) {
        return true;
    }
    skip_to(p, ANCHOR.with(closer));
    p.eat(closer)
}

/// Skips to the next of `anchors` that isn't inside brackets opened on the way.
fn skip_to(p: &mut Parser<'_>, anchors: TokenSet<SyntaxKind>) {
    let mut depth = 0_usize;
    p.skip_until(|p| {
        if depth == 0 && p.at_any(anchors) {
            return true;
        }
        match p.current() {
            L_PAREN | L_BRACKET => depth += 1,
            R_PAREN | R_BRACKET => depth = depth.saturating_sub(1),
            _ => {}
        }
        false
    });
}
