//! Type expressions, and type and size parameters.

use super::*;

const ATOM_FIRST: TokenSet = token_set![Ident, LParen, LBrace, LBracket];

pub(super) fn ty(p: &mut Parser<'_>, follow: TokenSet) -> Option<Completed> {
    let m = if p.at(Question) {
        return p.nested(|p| Some(existential(p, follow)));
    } else if p.at(LParen) && p.nth(1) == Ident && p.nth(2) == Colon {
        p.nested(|p| Some(named_param(p, follow)))?.precede(p)
    } else {
        let param = term(p, follow)?;
        if !p.at(Arrow) {
            return Some(param);
        }
        param.precede(p)
    };
    if expect(p, Arrow, follow) {
        p.nested(|p| ty(p, follow));
    }
    Some(m.complete(p, FunctionType))
}

fn existential(p: &mut Parser<'_>, follow: TokenSet) -> Completed {
    let m = p.start();
    p.bump();
    if !p.at(LBracket) {
        missing(p, "a size in square brackets");
    }
    while p.at(LBracket) {
        size_param(p, follow.with(Dot));
    }
    if expect(p, Dot, follow) {
        ty(p, follow);
    }
    m.complete(p, ExistentialType)
}

fn named_param(p: &mut Parser<'_>, follow: TokenSet) -> Completed {
    let m = p.start();
    p.bump();
    name(p);
    p.bump();
    ty(p, follow.with(RParen));
    expect(p, RParen, follow);
    m.complete(p, NamedParam)
}

/// A type with no arrow or `?` outside brackets.
pub(super) fn term(p: &mut Parser<'_>, follow: TokenSet) -> Option<Completed> {
    p.nested(|p| match p.current() {
        Star => {
            let m = p.start();
            p.bump();
            term(p, follow);
            Some(m.complete(p, UniqueType))
        }
        Constructor => Some(sum(p, follow)),
        Ident => Some(application(p, follow)),
        _ => atom(p, follow),
    })
}

fn sum(p: &mut Parser<'_>, follow: TokenSet) -> Completed {
    let m = p.start();
    loop {
        let variant = p.start();
        p.bump();
        while p.at_any(ATOM_FIRST) {
            atom(p, follow);
        }
        variant.complete(p, Variant);
        if !p.eat(Pipe) {
            break;
        }
        if !p.at(Constructor) {
            missing(p, "a constructor");
            break;
        }
    }
    m.complete(p, SumType)
}

/// A name, and its arguments if it has any.
fn application(p: &mut Parser<'_>, follow: TokenSet) -> Completed {
    let m = p.start();
    qualified_name(p);
    let kind = if p.at_any(ATOM_FIRST) { ApplyType } else { NameType };
    while p.at_any(ATOM_FIRST) {
        if p.at(LBracket) {
            size(p, follow);
        } else {
            atom(p, follow);
        }
    }
    m.complete(p, kind)
}

fn atom(p: &mut Parser<'_>, follow: TokenSet) -> Option<Completed> {
    Some(match p.current() {
        Ident => name_as(p, NameType),
        LParen => parens(p, [ParenType, TupleType], follow, |p, follow| _ = ty(p, follow)),
        LBrace => bracketed(p, RecordType, follow, field),
        LBracket => {
            let m = p.start();
            size(p, follow);
            term(p, follow);
            m.complete(p, ArrayType)
        }
        _ => {
            recover(p, "a type", follow);
            return None;
        }
    })
}

fn field(p: &mut Parser<'_>, follow: TokenSet) {
    let m = p.start();
    field_name(p);
    if expect(p, Colon, follow) {
        ty(p, follow);
    }
    m.complete(p, FieldType);
}

fn size(p: &mut Parser<'_>, follow: TokenSet) {
    let m = p.start();
    p.bump();
    if !p.at(RBracket) {
        expressions::expr(p, follow.with(RBracket));
    }
    expect(p, RBracket, follow);
    m.complete(p, Size);
}

/// `[n] 't '^u`
pub(super) fn generics(p: &mut Parser<'_>, follow: TokenSet) {
    while p.at(LBracket) || p.at(Quote) {
        if p.at(LBracket) {
            size_param(p, follow);
        } else {
            let m = p.start();
            p.bump();
            liftedness(p);
            name(p);
            m.complete(p, TypeParam);
        }
    }
}

pub(super) fn size_param(p: &mut Parser<'_>, follow: TokenSet) {
    let m = p.start();
    p.bump();
    name(p);
    expect(p, RBracket, follow.with(LParen));
    m.complete(p, SizeParam);
}

pub(super) fn liftedness(p: &mut Parser<'_>) {
    if p.at(Caret) || p.at(Tilde) {
        p.bump();
    }
}
