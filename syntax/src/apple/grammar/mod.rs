//! Apple's grammar, down to application. Chains of operators and of arguments stay flat.

mod atoms;
mod types;

use super::SyntaxKind::{self, *};
use super::{Builtin, Fixity, Form, lexer};
use crate::parser::{self, TokenSet};
use crate::{SyntaxError, token_set};

type Parser<'t> = parser::Parser<'t, SyntaxKind>;
type Completed = parser::Completed<SyntaxKind>;

const ATOM_START: TokenSet<SyntaxKind> =
    token_set![IDENT, DATA, INTEGER, FLOAT, BOOLEAN, PREFIX, SHORTHAND, UNKNOWN]
        .union(token_set![L_PAREN, L_BRACKET, L_BRACE, L_ANGLE]);
/// The forms that reach as far to the right as they can.
const OPEN_START: TokenSet<SyntaxKind> = token_set![BACKSLASH, QUESTION, OPEN_BLOCK];
const BINDING_ARROW: TokenSet<SyntaxKind> = token_set![LAZY_ARROW, STRICT_ARROW, POLYMORPHIC_ARROW];
/// Tokens that some enclosing rule is likely to be waiting for.
const ANCHOR: TokenSet<SyntaxKind> = token_set![R_PAREN, R_BRACKET, R_BRACE, R_ANGLE, SEMICOLON];

pub(super) fn program(p: &mut Parser<'_>) {
    expr(p);
}

fn expr(p: &mut Parser<'_>) {
    operand_of(p, None);
}

/// Whatever an operator of this fixity takes on its right.
fn operand_of(p: &mut Parser<'_>, fixity: Option<Fixity>) {
    p.nested(|p| {
        let first = operand(p)?;
        Some(chain(p, first, fixity))
    });
}

/// The rest of an expression whose first item has been parsed.
fn expr_after(p: &mut Parser<'_>, first_item: Completed) {
    let first = application(p, first_item);
    chain(p, first, None);
}

fn chain(p: &mut Parser<'_>, first: Completed, outer: Option<Fixity>) -> Completed {
    let continues = |p: &Parser<'_>| match (p.current(), form(p)) {
        (INFIX, Some(Form::Infix(next))) => outer.is_none_or(|outer| !outer.applies_before(next)),
        _ => false,
    };
    if !continues(p) {
        return first;
    }
    let m = first.precede(p);
    while continues(p) {
        operator(p);
        if p.at(R_PAREN) {
            p.error("expected an expression: in a section, only one item can precede the operator");
        }
        operand(p);
    }
    m.complete(p, CHAIN)
}

fn operand(p: &mut Parser<'_>) -> Option<Completed> {
    if at_item(p, 0) {
        let first = item(p);
        return Some(application(p, first));
    }
    if p.text() == "-" {
        let error = SyntaxError::new(p.range(), "`-` only subtracts: a negative starts with `_`");
        p.fail(error.with_fix("Negate with `_`", p.range(), "_"));
        let minus = p.leaf(ERROR);
        return Some(application(p, minus));
    }
    p.error_expected("an expression");
    None
}

/// Whether the `n`th token starts an item, or an open form. A new binding means a forgotten `;`.
fn at_item(p: &Parser<'_>, n: usize) -> bool {
    ATOM_START.union(OPEN_START).contains(p.nth(n)) && !at_binding(p, n)
}

fn at_binding(p: &Parser<'_>, n: usize) -> bool {
    p.nth(n) == IDENT && BINDING_ARROW.contains(p.nth(n + 1))
}

/// The arguments, annotations and adverb that follow a first item.
fn application(p: &mut Parser<'_>, first: Completed) -> Completed {
    if !at_item(p, 0) && !p.at_any(token_set![ADVERB, OUTER, HAS_TYPE, HAS_SHAPE]) {
        return first;
    }
    let m = first.precede(p);
    let (mut items, mut wanted, mut has_adverb) = (1, 0, false);
    loop {
        match p.current() {
            HAS_TYPE | HAS_SHAPE => types::annotation(p),
            ADVERB | OUTER => {
                let (before, after) = match form(p) {
                    Some(Form::Adverb(operands)) => (1, operands),
                    _ => (2, 1),
                };
                if items == before && !has_adverb {
                    operator(p);
                } else {
                    misplaced_adverb(p);
                }
                (wanted, has_adverb) = (items + after, true);
            }
            _ if at_item(p, 0) => {
                item(p);
                items += 1;
            }
            _ => break,
        }
    }
    if items < wanted {
        p.error_expected("another operand");
    }
    m.complete(p, APPLICATION)
}

fn misplaced_adverb(p: &mut Parser<'_>) {
    let usage = lexer::builtin(p.text()).map_or("", Builtin::usage);
    p.error(format!("this takes single items, as in `` {usage} ``: add parentheses"));
    let m = p.start();
    operator(p);
    m.complete(p, ERROR);
}

fn item(p: &mut Parser<'_>) -> Completed {
    let atom = atoms::atom(p);
    if !p.at(FIELD) {
        return atom;
    }
    let m = atom.precede(p);
    while p.at(FIELD) {
        p.leaf(BUILTIN);
    }
    m.complete(p, PROJECTION)
}

fn form(p: &Parser<'_>) -> Option<Form> {
    let is_builtin = p.at_any(token_set![INFIX, ADVERB, SHORTHAND]);
    is_builtin.then(|| lexer::builtin(p.text())).flatten().map(Builtin::form)
}

/// An infix builtin or an adverb, with the numbers that are part of it.
fn operator(p: &mut Parser<'_>) {
    let builtin = lexer::builtin(p.text());
    let m = p.start();
    p.bump();
    match builtin {
        Some(Builtin::Windows) => number(p),
        Some(Builtin::Convolve) if p.expect(L_BRACE) => numbers(p, R_BRACE),
        Some(Builtin::Rank) => list(p, R_BRACE, cell),
        _ => {}
    }
    m.complete(p, BUILTIN);
}

/// Whether an operator that has sections starts here, and a `)` follows it.
fn at_operator_then_close(p: &Parser<'_>) -> bool {
    let inside = token_set![INTEGER, COMMA, RING, L_BRACKET, R_BRACKET];
    let past_brace = |from: usize| (from..).find(|&n| !inside.contains(p.nth(n))).map(|n| n + 1);
    let length = match lexer::builtin(p.text()) {
        _ if !at_section_operator(p) => None,
        Some(Builtin::Windows) => Some(2),
        Some(Builtin::Convolve) => past_brace(2),
        Some(Builtin::Rank) => past_brace(1),
        _ => Some(1),
    };
    length.is_some_and(|length| p.nth(length) == R_PAREN)
}

fn at_section_operator(p: &Parser<'_>) -> bool {
    p.at(INFIX) || form(p) == Some(Form::Adverb(1))
}

fn cell(p: &mut Parser<'_>) {
    let m = p.start();
    if p.expect(INTEGER) && p.eat(RING) && p.expect(L_BRACKET) {
        numbers(p, R_BRACKET);
    }
    m.complete(p, CELL);
}

fn number(p: &mut Parser<'_>) {
    p.expect(INTEGER);
}

fn numbers(p: &mut Parser<'_>, closer: SyntaxKind) {
    list(p, closer, number);
}

/// One or more elements with commas between them, and the closing bracket.
fn list(p: &mut Parser<'_>, closer: SyntaxKind, element: fn(&mut Parser<'_>)) {
    element(p);
    while p.eat(COMMA) {
        element(p);
    }
    close(p, closer);
}

fn close(p: &mut Parser<'_>, closer: SyntaxKind) {
    if !p.expect(closer) {
        skip_to_anchor(p);
        p.eat(closer);
    }
}

/// Skips to the next anchor or binding that isn't inside brackets opened on the way.
fn skip_to_anchor(p: &mut Parser<'_>) {
    let mut depth = 0_usize;
    p.skip_until(|p| {
        if depth == 0 && (p.at_any(ANCHOR) || at_binding(p, 0)) {
            return true;
        }
        match p.current() {
            L_PAREN | L_BRACKET | L_BRACE | L_ANGLE => depth += 1,
            R_PAREN | R_BRACKET | R_BRACE | R_ANGLE => depth -= 1,
            _ => {}
        }
        false
    });
}
