//! Module expressions, and module type expressions (signatures).

use super::*;

const ATOM_FIRST: TokenSet = token_set![Ident, LParen, LBrace];

pub(super) fn module_expr(p: &mut Parser<'_>, follow: TokenSet) -> Option<Completed> {
    p.nested(|p| {
        let mut module = match p.current() {
            Backslash => lambda(p, follow),
            ImportKw if p.nth(1) == Str => import(p),
            _ => application(p, follow)?,
        };
        while p.at(Colon) {
            let m = module.precede(p);
            p.bump();
            sig(p, follow);
            module = m.complete(p, AscribeModule);
        }
        Some(module)
    })
}

pub(super) fn import(p: &mut Parser<'_>) -> Completed {
    let m = p.start();
    p.bump();
    if p.at(Str) {
        literal(p);
    } else {
        missing(p, "a path in double quotes");
    }
    m.complete(p, ImportModule)
}

fn lambda(p: &mut Parser<'_>, follow: TokenSet) -> Completed {
    let m = p.start();
    p.bump();
    if p.at(LParen) {
        param(p, follow.with(Arrow));
    } else {
        missing(p, "a parameter in parentheses");
    }
    if p.eat(Colon) {
        refined_sig(p, follow.with(Arrow));
    }
    if expect(p, Arrow, follow) {
        module_expr(p, follow);
    }
    m.complete(p, LambdaModule)
}

/// `(name : sig)`
pub(super) fn param(p: &mut Parser<'_>, follow: TokenSet) {
    let m = p.start();
    p.bump();
    name(p);
    if expect(p, Colon, follow.with(RParen)) {
        sig(p, follow.with(RParen));
    }
    expect(p, RParen, follow);
    m.complete(p, ModuleParam);
}

fn application(p: &mut Parser<'_>, follow: TokenSet) -> Option<Completed> {
    let function = atom(p, follow)?;
    if !p.at_any(ATOM_FIRST) {
        return Some(function);
    }
    let m = function.precede(p);
    while p.at_any(ATOM_FIRST) {
        atom(p, follow);
    }
    Some(m.complete(p, ApplyModule))
}

fn atom(p: &mut Parser<'_>, follow: TokenSet) -> Option<Completed> {
    match p.current() {
        Ident => Some(name_as(p, NameModule)),
        LParen => Some(parenthesised(p, ParenModule, follow, module_expr)),
        LBrace => Some(braces(p, StructModule, |p| declarations::declarations(p, true, |_| false))),
        _ => {
            recover(p, "a module", follow);
            None
        }
    }
}

fn parenthesised(
    p: &mut Parser<'_>,
    kind: SyntaxKind,
    follow: TokenSet,
    inner: fn(&mut Parser<'_>, TokenSet) -> Option<Completed>,
) -> Completed {
    let m = p.start();
    p.bump();
    inner(p, follow.with(RParen));
    expect(p, RParen, follow);
    m.complete(p, kind)
}

fn braces(p: &mut Parser<'_>, kind: SyntaxKind, entries: fn(&mut Parser<'_>)) -> Completed {
    let m = p.start();
    let open = p.range();
    p.bump();
    entries(p);
    if !p.eat(RBrace) {
        p.fail(SyntaxError::new(open, "this `{` is never closed"));
    }
    m.complete(p, kind)
}

pub(super) fn sig(p: &mut Parser<'_>, follow: TokenSet) -> Option<Completed> {
    p.nested(|p| {
        let m = if p.at(LParen) && p.nth(1) == Ident && p.nth(2) == Colon {
            let m = p.start();
            param(p, follow.with(Arrow));
            m
        } else {
            let param = refined_sig(p, follow)?;
            if !p.at(Arrow) {
                return Some(param);
            }
            param.precede(p)
        };
        if expect(p, Arrow, follow) {
            sig(p, follow);
        }
        Some(m.complete(p, ArrowSig))
    })
}

/// `sig with t = a with u = b`
fn refined_sig(p: &mut Parser<'_>, follow: TokenSet) -> Option<Completed> {
    let base = match p.current() {
        Ident => name_as(p, NameSig),
        LParen => parenthesised(p, ParenSig, follow, sig),
        LBrace => braces(p, SpecsSig, declarations::specs),
        _ => {
            recover(p, "a module type", follow);
            return None;
        }
    };
    if !p.at(WithKw) {
        return Some(base);
    }
    let m = base.precede(p);
    while p.at(WithKw) {
        refinement(p, follow.with(WithKw));
    }
    Some(m.complete(p, WithSig))
}

fn refinement(p: &mut Parser<'_>, follow: TokenSet) {
    let m = p.start();
    p.bump();
    qualified_name(p);
    types::generics(p, follow.with(Equals));
    if expect(p, Equals, follow) {
        types::ty(p, follow);
    }
    m.complete(p, Refinement);
}
