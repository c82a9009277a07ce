//! The forms that reach as far to the right as they can: `λ`, `if`, `letrec` and `imap`.

use super::SyntaxKind::*;
use super::{Bars, Completed, Parser, START, close, expr, expr_before, skip_to};
use crate::{SyntaxError, token_set};

pub(super) fn lambda(p: &mut Parser<'_>, bars: Bars) -> Completed {
    let m = p.start();
    p.bump();
    name(p);
    p.expect(DOT);
    expr(p, bars);
    m.complete(p, LAMBDA)
}

pub(super) fn conditional(p: &mut Parser<'_>, bars: Bars) -> Completed {
    let m = p.start();
    while p.eat(IF_KW) {
        for keyword in [THEN_KW, ELSE_KW] {
            expr(p, Bars::Open);
            close(p, keyword);
        }
    }
    expr(p, bars);
    m.complete(p, CONDITIONAL)
}

pub(super) fn block(p: &mut Parser<'_>, bars: Bars, binding: fn(&mut Parser<'_>)) -> Completed {
    let m = p.start();
    while p.at(LETREC_KW) {
        binding(p);
    }
    expr(p, bars);
    m.complete(p, BLOCK)
}

pub(super) fn binding(p: &mut Parser<'_>) {
    let m = p.start();
    p.block(START.with(BAR), |p| {
        p.bump();
        name(p);
        if p.at(IDENT) {
            p.error("expected `=`: a function is written `letrec f = λx. …`");
            p.skip_until(|p| !p.at(IDENT));
        }
        p.expect(EQUAL);
        expr(p, Bars::Open);
        if !p.at(IN_KW) && !p.at_end() {
            p.error_expected("`in`");
            skip_to(p, token_set![IN_KW, LETREC_KW]);
        }
    });
    if !p.eat(IN_KW) {
        let last = p.previous_range();
        let error = SyntaxError::new(last, "expected `in` after this definition");
        p.fail(error.with_fix("Add `in`", rowan::TextRange::empty(last.end()), " in"));
    }
    m.complete(p, BINDING);
}

pub(super) fn imap(p: &mut Parser<'_>, bars: Bars) -> Completed {
    let m = p.start();
    p.bump();
    expr(p, if p.at(BAR) { Bars::Open } else { Bars::Close });
    if p.eat(BAR) {
        expr(p, Bars::Open);
    }
    if p.expect(L_BRACE) || p.at(UNDERSCORE) {
        part(p, bars);
        while p.eat(COMMA) {
            part(p, bars);
        }
    }
    m.complete(p, IMAP)
}

fn part(p: &mut Parser<'_>, bars: Bars) {
    let m = p.start();
    if p.eat(UNDERSCORE) {
        p.expect(L_PAREN);
        name(p);
        p.expect(R_PAREN);
    } else {
        expr_before(p, bars, LESS_EQUAL);
        if !p.eat(LESS_EQUAL) {
            p.error_expected("`<=` (a part starts with `_(i):` or `lower <= i < upper:`)");
        }
        name(p);
        if !p.expect(LESS) {
            p.eat(LESS_EQUAL);
        }
        expr(p, bars);
    }
    p.expect(COLON);
    expr(p, bars);
    m.complete(p, PART);
}

fn name(p: &mut Parser<'_>) {
    if p.at(IDENT) {
        p.leaf(NAME);
        return;
    }
    p.error_expected("a name");
    // A keyword or `_` in the name's place.
    if matches!(p.nth(1), DOT | EQUAL) && !p.at_any(token_set![DOT, EQUAL]) {
        let start = p.position();
        p.skip_until(|p| p.position() > start);
    }
}
