//! Everything that starts with a token of its own: names, brackets, lambdas, blocks.

use rowan::TextRange;

use super::*;

/// An atom or an open form. The caller has seen that one starts here.
pub(super) fn atom(p: &mut Parser<'_>) -> Completed {
    match p.current() {
        IDENT | DATA => p.leaf(NAME_REF),
        INTEGER | FLOAT | BOOLEAN => literal(p),
        PREFIX => p.leaf(BUILTIN),
        SHORTHAND => shorthand(p),
        L_PAREN => parens(p),
        L_BRACKET => bracketed(p, DFN, |p| {
            expr(p);
            close(p, R_BRACKET);
        }),
        L_ANGLE => bracketed(p, ARRAY, |p| list(p, R_ANGLE, expr)),
        L_BRACE => bracketed(p, BLOCK, |p| {
            block(p, true);
            close(p, R_BRACE);
        }),
        OPEN_BLOCK => bracketed(p, BLOCK, |p| block(p, false)),
        BACKSLASH => bracketed(p, LAMBDA, lambda),
        QUESTION => bracketed(p, CONDITIONAL, conditional),
        _ => {
            let character = p.text().chars().next().unwrap_or_default();
            let (shown, code) = (character.escape_debug(), u32::from(character));
            p.error(format!("`{shown}` (U+{code:04X}) means nothing in Apple"));
            p.leaf(ERROR)
        }
    }
}

/// A node of the current token and what `rest` parses.
fn bracketed(p: &mut Parser<'_>, kind: SyntaxKind, rest: fn(&mut Parser<'_>)) -> Completed {
    let m = p.start();
    p.bump();
    rest(p);
    m.complete(p, kind)
}

fn literal(p: &mut Parser<'_>) -> Completed {
    if p.at(INTEGER) && lexer::number(p.text()).is_none() {
        p.report(SyntaxError::new(p.range(), "this number needs more than 64 bits"));
    }
    p.leaf(LITERAL)
}

/// `ℯ` or `⅟`, applied to as much as the operator behind it would take.
fn shorthand(p: &mut Parser<'_>) -> Completed {
    let Some(Form::Shorthand(fixity)) = form(p) else { unreachable!("the lexer gave this kind") };
    if !at_item(p, 1) {
        if lexer::builtin(p.text()) == Some(Builtin::Reciprocal) {
            let error = SyntaxError::new(p.range(), "`⅟` needs an operand, or parentheses");
            p.report(error.with_fix("Write the function `(⅟)`", p.range(), "(⅟)"));
        }
        return p.leaf(BUILTIN);
    }
    let m = p.leaf(BUILTIN).precede(p);
    operand_of(p, Some(fixity));
    m.complete(p, APPLICATION)
}

fn parens(p: &mut Parser<'_>) -> Completed {
    let m = p.start();
    p.bump();
    let mut kind = p.nested(|p| Some(section_or_expr(p))).unwrap_or(PARENS);
    while matches!(kind, PARENS | TUPLE) && p.eat(COMMA) {
        expr(p);
        kind = TUPLE;
    }
    close(p, R_PAREN);
    m.complete(p, kind)
}

fn section_or_expr(p: &mut Parser<'_>) -> SyntaxKind {
    if p.at_any(token_set![FIELD, SHORTHAND]) && p.nth(1) == R_PAREN || at_operator_then_close(p) {
        operator(p);
        return LEFT_SECTION;
    }
    if at_section_operator(p) {
        let hole = p.start().complete(p, HOLE);
        expr_after(p, hole);
        return RIGHT_SECTION;
    }
    if !at_item(p, 0) {
        p.error_expected("an expression");
        return PARENS;
    }
    let first = item(p);
    if at_operator_then_close(p) {
        operator(p);
        return LEFT_SECTION;
    }
    expr_after(p, first);
    PARENS
}

fn lambda(p: &mut Parser<'_>) {
    if p.at(L_PAREN) {
        bracketed(p, TUPLE_PATTERN, |p| {
            name(p);
            p.expect(COMMA);
            list(p, R_PAREN, name);
        });
    } else {
        name(p);
    }
    p.expect(DOT);
    expr(p);
}

fn name(p: &mut Parser<'_>) {
    if p.at(IDENT) {
        p.leaf(NAME);
    } else {
        p.recover("a name", ANCHOR.with(DOT).with(COMMA));
    }
}

fn conditional(p: &mut Parser<'_>) {
    expr(p);
    for _ in 0..2 {
        if p.expect(BRANCH) {
            expr(p);
        }
    }
}

/// Bindings and a body. Between braces, a stray expression before a `;` costs only itself.
fn block(p: &mut Parser<'_>, braced: bool) {
    loop {
        if at_binding(p, 0) {
            binding(p);
            continue;
        }
        let m = p.start();
        expr(p);
        if braced && !p.at_any(ANCHOR) && !at_binding(p, 0) {
            p.error_expected("`}`");
            skip_to_anchor(p);
        }
        if !braced || !p.at(SEMICOLON) && !at_binding(p, 0) {
            return m.abandon();
        }
        p.error("only bindings, as in `a ← 1`, come before a block's last expression");
        p.eat(SEMICOLON);
        if p.at(R_BRACE) {
            return m.abandon();
        }
        m.complete(p, ERROR);
    }
}

fn binding(p: &mut Parser<'_>) {
    let m = p.start();
    p.leaf(NAME);
    p.bump();
    expr(p);
    if at_binding(p, 0) {
        let last = p.previous_range();
        let error = SyntaxError::new(last, "expected `;` before the next binding");
        p.fail(error.with_fix("Add `;`", TextRange::empty(last.end()), ";"));
    } else if !p.at(SEMICOLON) {
        p.error_expected("`;`");
        skip_to_anchor(p);
        // A stray closing bracket before the `;` can't be closing anything outside the block.
        if p.nth(1) == SEMICOLON && p.at_any(token_set![R_PAREN, R_BRACKET, R_ANGLE]) {
            p.leaf(ERROR);
        }
    }
    m.complete(p, BINDING);
    p.eat(SEMICOLON);
}
