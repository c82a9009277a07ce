//! Patterns.

use super::*;

pub(super) const FIRST: TokenSet = token_set![
    Ident,
    Underscore,
    LParen,
    LBrace,
    Constructor,
    Minus,
    Int,
    Float,
    Char,
    TrueKw,
    FalseKw
];

pub(super) fn pattern(p: &mut Parser<'_>, follow: TokenSet) {
    p.nested(|p| match p.current() {
        HashBracket if !at_anchor(p) => {
            let m = p.start();
            attribute(p, follow);
            pattern(p, follow);
            Some(m.complete(p, AttributePat))
        }
        Constructor if FIRST.contains(p.nth(1)) => {
            let m = p.start();
            p.bump();
            params(p, follow);
            Some(m.complete(p, ConstructorPat))
        }
        _ => ascribed(p, follow),
    });
}

fn ascribed(p: &mut Parser<'_>, follow: TokenSet) -> Option<Completed> {
    let pattern = atom(p, follow)?;
    if !p.at(Colon) {
        return Some(pattern);
    }
    let m = pattern.precede(p);
    p.bump();
    types::ty(p, follow);
    Some(m.complete(p, AscribePat))
}

/// Any number of atoms.
pub(super) fn params(p: &mut Parser<'_>, follow: TokenSet) {
    while p.at_any(FIRST) {
        atom(p, follow);
    }
}

pub(super) fn atom(p: &mut Parser<'_>, follow: TokenSet) -> Option<Completed> {
    Some(match p.current() {
        _ if p.at(Ident) || at_parenthesised_operator(p) => {
            let m = p.start();
            value_name(p);
            m.complete(p, NamePat)
        }
        Underscore => p.leaf(WildcardPat),
        Constructor => p.leaf(ConstructorPat),
        LParen => parens(p, [ParenPat, TuplePat], follow, pattern),
        LBrace => bracketed(p, RecordPat, follow, field),
        Minus | Int | Float | Char | TrueKw | FalseKw => {
            let m = p.start();
            if p.eat(Minus) && !matches!(p.current(), Int | Float) {
                missing(p, "a number");
            } else {
                literal(p);
            }
            m.complete(p, LiteralPat)
        }
        _ => {
            recover(p, "a pattern", follow);
            return None;
        }
    })
}

fn field(p: &mut Parser<'_>, follow: TokenSet) {
    let m = p.start();
    field_name(p);
    if p.eat(Equals) {
        pattern(p, follow);
    } else if p.eat(Colon) {
        types::ty(p, follow);
    }
    m.complete(p, FieldPat);
}
