//! Futhark's grammar: one function a rule, and the pieces that the rules share.
//!
//! A rule's `follow` holds the tokens that enclosing rules are waiting for. Recovery skips
//! anything else, but never one of those, nor the start of a declaration.

mod atoms;
mod blocks;
pub(super) mod declarations;
mod expressions;
mod modules;
mod patterns;
pub(super) mod slips;
mod types;

use super::SyntaxKind::{self, *};
use super::literal::Literal;
use crate::{SyntaxError, parser, token_set};

pub(super) type Parser<'t> = parser::Parser<'t, SyntaxKind>;
type Completed = parser::Completed<SyntaxKind>;
type TokenSet = parser::TokenSet<SyntaxKind>;

/// Keywords that start a declaration or a specification, and occur in no expression or type.
pub(super) const ANCHORS: TokenSet =
    token_set![DefKw, EntryKw, TypeKw, ModuleKw, OpenKw, ImportKw, LocalKw, ValKw, IncludeKw];
const OPERATORS: TokenSet = SyntaxKind::OPERATORS;

pub(super) fn lone_expression(p: &mut Parser<'_>) {
    p.retry_with_layout(|p| _ = expressions::expr(p, TokenSet::EMPTY));
}

/// Whether a declaration starts here, perhaps with attributes.
fn at_anchor(p: &Parser<'_>) -> bool {
    // Bounded, so that a long run of attributes isn't scanned once for each.
    const LOOKAHEAD: usize = 64;
    let mut in_attribute = false;
    for n in 0..LOOKAHEAD {
        match p.nth(n) {
            HashBracket if !in_attribute => in_attribute = true,
            RBracket if in_attribute => in_attribute = false,
            Ident | Int | LParen | RParen | Comma if in_attribute => {}
            kind => return !in_attribute && ANCHORS.contains(kind),
        }
    }
    false
}

/// Reports that `what` should be here.
fn missing(p: &mut Parser<'_>, what: &str) {
    if let Some(error) = slips::joined_sign(p) {
        return p.fail(error);
    }
    match p.text().chars().next().filter(|_| p.at(Unknown)) {
        Some(c) => p.error(format!("unexpected character `{c}` (U+{:04X})", u32::from(c))),
        None => p.error_expected(what),
    }
}

/// Skips to a declaration, or to where `stop` holds outside any brackets that open on the way.
fn skip_balanced(p: &mut Parser<'_>, stop: impl Fn(&Parser<'_>) -> bool) {
    let mut depth = 0usize;
    p.skip_until(|p| {
        if at_anchor(p) || depth == 0 && stop(p) {
            return true;
        }
        match p.current() {
            LParen | LBracket | LBrace | HashBracket => depth += 1,
            RParen | RBracket | RBrace => depth = depth.saturating_sub(1),
            _ => {}
        }
        false
    });
}

/// Reports that `what` should be here, and skips to `follow`.
fn recover(p: &mut Parser<'_>, what: &str, follow: TokenSet) {
    missing(p, what);
    skip_balanced(p, |p| p.at_any(follow));
}

/// Consumes a token of this kind, skipping to it if it comes before anything in `follow`.
fn expect(p: &mut Parser<'_>, kind: SyntaxKind, follow: TokenSet) -> bool {
    if kind == Arrow && slips::eat_fat_arrow(p) {
        return true;
    }
    if matches!(kind, ThenKw | DoKw) {
        slips::assignment(p);
    }
    if !p.at(kind) {
        recover(p, parser::Kind::describe(kind), follow.with(kind));
    }
    p.eat(kind)
}

/// What follows an opening bracket: items, commas, and `close`. Says whether there was a comma.
fn list(
    p: &mut Parser<'_>,
    close: SyntaxKind,
    follow: TokenSet,
    item: impl Fn(&mut Parser<'_>, TokenSet),
) -> bool {
    if p.eat(close) {
        return false;
    }
    item(p, follow.with(Comma).with(close));
    rest_of_list(p, close, follow, item)
}

/// The part of a [`list`] after its first item.
fn rest_of_list(
    p: &mut Parser<'_>,
    close: SyntaxKind,
    follow: TokenSet,
    item: impl Fn(&mut Parser<'_>, TokenSet),
) -> bool {
    let inside = follow.with(Comma).with(close);
    let mut items = 1;
    loop {
        if !p.at(Comma) && !p.at(close) {
            recover(p, parser::Kind::describe(close), inside);
        }
        if !p.eat(Comma) {
            break;
        }
        // `(a,)` isn't a tuple, so there the comma needs a second item.
        if p.at(close) && (items > 1 || close != RParen) {
            break;
        }
        item(p, inside);
        items += 1;
    }
    p.eat(close);
    items > 1
}

/// A parenthesised [`list`]: `single` if it has one item, or else `tuple`.
fn parens(
    p: &mut Parser<'_>,
    [single, tuple]: [SyntaxKind; 2],
    follow: TokenSet,
    item: impl Fn(&mut Parser<'_>, TokenSet),
) -> Completed {
    let m = p.start();
    p.bump();
    let is_tuple = p.at(RParen) | list(p, RParen, follow, item);
    m.complete(p, if is_tuple { tuple } else { single })
}

/// A [`list`] in braces or square brackets.
fn bracketed(
    p: &mut Parser<'_>,
    kind: SyntaxKind,
    follow: TokenSet,
    item: impl Fn(&mut Parser<'_>, TokenSet),
) -> Completed {
    let m = p.start();
    let close = if p.at(LBrace) { RBrace } else { RBracket };
    p.bump();
    list(p, close, follow, item);
    m.complete(p, kind)
}

fn name(p: &mut Parser<'_>) {
    if p.at(Ident) {
        p.leaf(Name);
    } else {
        missing(p, "a name");
    }
}

fn at_parenthesised_operator(p: &Parser<'_>) -> bool {
    p.at(LParen) && OPERATORS.contains(p.nth(1)) && p.nth(2) == RParen
}

/// `name` or `(+)`
fn value_name(p: &mut Parser<'_>) {
    if at_parenthesised_operator(p) {
        tokens_as(p, 3, Name);
    } else {
        name(p);
    }
}

/// Makes a node of the next `count` tokens.
fn tokens_as(p: &mut Parser<'_>, count: usize, kind: SyntaxKind) -> Completed {
    let m = p.start();
    (0..count).for_each(|_| p.bump());
    m.complete(p, kind)
}

/// `a.b.c`. A dot with nothing after it is kept, since that is where completion is asked for.
fn qualified_name(p: &mut Parser<'_>) {
    if !p.at(Ident) {
        return missing(p, "a name");
    }
    let m = p.start();
    p.bump();
    while p.at(Dot) && !matches!(p.nth(1), Int | LParen) {
        p.bump();
        if !p.eat(Ident) {
            missing(p, "a name");
            break;
        }
    }
    m.complete(p, QualName);
}

/// A node of this kind that holds only a qualified name.
fn name_as(p: &mut Parser<'_>, kind: SyntaxKind) -> Completed {
    let m = p.start();
    qualified_name(p);
    m.complete(p, kind)
}

fn at_field_name(p: &Parser<'_>) -> bool {
    p.at(Ident) || p.at(Int) && p.text().bytes().all(|byte| byte.is_ascii_digit())
}

fn field_name(p: &mut Parser<'_>) {
    if at_field_name(p) {
        p.leaf(FieldName);
    } else {
        missing(p, "a field name");
    }
}

/// Consumes a literal token, and reports it if it has no value.
fn literal(p: &mut Parser<'_>) {
    if matches!(p.current(), Str | Char)
        && let Err(message) = Literal::decode(p.current(), p.text())
    {
        p.report(SyntaxError::new(p.range(), message));
    }
    p.bump();
}

/// `#[term]`
fn attribute(p: &mut Parser<'_>, follow: TokenSet) {
    let m = p.start();
    p.bump();
    attribute_term(p, follow.with(RBracket));
    expect(p, RBracket, follow);
    m.complete(p, Attribute);
}

fn attribute_term(p: &mut Parser<'_>, follow: TokenSet) {
    if !matches!(p.current(), Ident | Int) {
        return recover(p, "an attribute", follow);
    }
    p.nested(|p| {
        let m = p.start();
        p.bump();
        if p.eat(LParen) {
            while !p.at(RParen) {
                attribute_term(p, follow.with(Comma).with(RParen));
                if !p.eat(Comma) {
                    break;
                }
            }
            expect(p, RParen, follow);
        }
        Some(m.complete(p, AttributeTerm))
    });
}
