//! Expressions that start with a keyword, and whose last part runs as far right as it can.

use super::expressions::{after, at_expr, expr};
use super::*;

/// The code of a `let` that neither `in` nor another `let` follows.
const MISSING_IN: &str = "missing-in";

/// `None`, with nothing consumed, if no such expression starts here.
pub(super) fn block(p: &mut Parser<'_>, follow: TokenSet) -> Option<Completed> {
    let (kind, rule): (_, fn(&mut Parser<'_>, TokenSet)) = match p.current() {
        LetKw => (LetExpr, lets),
        IfKw => (IfExpr, conditional),
        LoopKw => (LoopExpr, loop_expr),
        MatchKw => (MatchExpr, match_expr),
        Backslash => (LambdaExpr, lambda),
        AssertKw => (AssertExpr, assert),
        HashBracket if !at_anchor(p) => (AttributeExpr, attributed),
        _ => return None,
    };
    let m = p.start();
    rule(p, follow);
    Some(m.complete(p, kind))
}

fn lets(p: &mut Parser<'_>, follow: TokenSet) {
    loop {
        let (keyword, errors) = (p.range(), p.error_count());
        p.block(expressions::FIRST.with(InKw), |p| binding(p, follow));
        let has_in = p.eat(InKw);
        if p.at(LetKw) {
            continue;
        }
        if !has_in && p.error_count() == errors {
            missing_in(p, keyword);
        }
        if has_in || at_expr(p) {
            expr(p, follow);
        }
        return;
    }
}

fn missing_in(p: &mut Parser<'_>, keyword: crate::TextRange) {
    let error = SyntaxError::new(keyword, "this `let` has no `in`").with_code(MISSING_IN);
    let body = crate::TextRange::empty(p.range().start());
    p.fail(if at_expr(p) { error.with_fix("Insert `in`", body, "in ") } else { error });
}

fn binding(p: &mut Parser<'_>, outer: TokenSet) {
    let follow = outer.with(LetKw).with(InKw);
    let head = follow.with(Equals);
    let m = p.start();
    p.bump();
    let kind = binding_kind(p);
    match kind {
        LetUpdate => {
            name(p);
            atoms::path(p, head);
            after(p, Equals, follow);
        }
        LetFunction => declarations::function(p, follow, function_head),
        _ => {
            p.heading(token_set![Comma, Colon, RParen, RBrace], |p| {
                while p.at(LBracket) {
                    types::size_param(p, head);
                }
                patterns::pattern(p, head);
            });
            after(p, Equals, follow);
        }
    }
    if !(p.at_end() || p.at_any(follow) || at_anchor(p) || p.at_line_start() && at_expr(p)) {
        recover(p, "`in`", follow);
    }
    m.complete(p, kind);
}

fn function_head(p: &mut Parser<'_>, follow: TokenSet) {
    name(p);
    types::generics(p, follow);
    if !p.at_any(patterns::FIRST) {
        missing(p, "a parameter");
    }
    patterns::params(p, follow);
}

fn binding_kind(p: &Parser<'_>) -> SyntaxKind {
    match p.nth(1) {
        _ if !p.at(Ident) => LetValue,
        Dot => LetUpdate,
        LBracket if p.touches(1) => LetUpdate,
        next if patterns::FIRST.with(LBracket).with(Quote).contains(next) => LetFunction,
        _ => LetValue,
    }
}

fn conditional(p: &mut Parser<'_>, follow: TokenSet) {
    loop {
        let m = p.start();
        p.bump();
        expr(p, follow.with(ThenKw).with(ElseKw));
        if expect(p, ThenKw, follow.with(ElseKw)) {
            expr(p, follow.with(ElseKw));
        }
        m.complete(p, IfBranch);
        if !expect(p, ElseKw, follow) {
            return;
        }
        if !p.at(IfKw) {
            expr(p, follow);
            return;
        }
    }
}

fn loop_expr(p: &mut Parser<'_>, follow: TokenSet) {
    const CONTINUATIONS: TokenSet = token_set![ForKw, WhileKw, Equals, Comma, RParen, RBrace];
    p.bump();
    p.heading(CONTINUATIONS, |p| loop_head(p, follow.with(DoKw)));
    after(p, DoKw, follow);
}

fn loop_head(p: &mut Parser<'_>, follow: TokenSet) {
    let before_form = follow.with(ForKw).with(WhileKw);
    patterns::pattern(p, before_form.with(Equals));
    if p.eat(Equals) {
        expr(p, before_form);
    }
    if !p.at(ForKw) && !p.at(WhileKw) {
        recover(p, "`for` or `while`", before_form);
    }
    if p.at(ForKw) || p.at(WhileKw) {
        loop_form(p, follow);
    }
}

fn loop_form(p: &mut Parser<'_>, follow: TokenSet) {
    let m = p.start();
    let kind = match (p.current(), p.nth(1), p.nth(2)) {
        (WhileKw, ..) => While,
        (_, Ident | Underscore, Less) => ForBelow,
        _ => ForIn,
    };
    p.bump();
    if kind != While {
        patterns::pattern(p, follow.with(InKw));
        if !p.eat(if kind == ForBelow { Less } else { InKw }) {
            missing(p, "`<` or `in`");
        }
    }
    expr(p, follow);
    m.complete(p, kind);
}

fn match_expr(p: &mut Parser<'_>, follow: TokenSet) {
    let follow = follow.with(CaseKw);
    p.bump();
    expr(p, follow);
    if !p.at(CaseKw) {
        recover(p, "`case`", follow);
    }
    while p.at(CaseKw) {
        let m = p.start();
        p.block(token_set![CaseKw], |p| {
            p.bump();
            patterns::pattern(p, follow.with(Arrow));
            after(p, Arrow, follow);
        });
        m.complete(p, Case);
    }
}

fn lambda(p: &mut Parser<'_>, follow: TokenSet) {
    let head = follow.with(Arrow);
    p.bump();
    patterns::atom(p, head);
    patterns::params(p, head);
    if p.eat(Colon) {
        types::term(p, head);
    }
    after(p, Arrow, follow);
}

fn assert(p: &mut Parser<'_>, follow: TokenSet) {
    p.bump();
    if atoms::atom(p, follow).is_some() {
        expr(p, follow);
    }
}

fn attributed(p: &mut Parser<'_>, follow: TokenSet) {
    attribute(p, follow);
    expr(p, follow);
}
