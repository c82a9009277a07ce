//! Declarations and specifications, and the lists that they stand in.

use super::*;

const DECLARATION_FIRST: TokenSet =
    token_set![DefKw, EntryKw, LetKw, TypeKw, ModuleKw, OpenKw, ImportKw, LocalKw, HashBracket];
const SPEC_FIRST: TokenSet = token_set![ValKw, TypeKw, ModuleKw, IncludeKw, HashBracket];

/// Parses declarations until the input or the module ends, or `stop` holds between two of them.
pub(in crate::futhark) fn declarations(
    p: &mut Parser<'_>,
    in_module: bool,
    mut stop: impl FnMut(&Parser<'_>) -> bool,
) {
    let follow = if in_module { token_set![RBrace] } else { TokenSet::EMPTY };
    while !p.at_end() && !p.at_any(follow) && !stop(p) {
        if p.at_any(DECLARATION_FIRST) {
            declaration(p, follow);
        } else {
            stray(p, "a declaration", follow);
        }
        if !in_module {
            resume(p);
        }
    }
}

/// After the nesting limit, goes on from the next declaration outside all braces.
fn resume(p: &mut Parser<'_>) {
    p.resume(|p| p.at_any(ANCHORS) && p.at_line_start() && p.indentation() == 0);
}

pub(super) fn specs(p: &mut Parser<'_>) {
    const FOLLOW: TokenSet = token_set![RBrace];
    // A keyword that only a declaration can start with means that the `}` is missing.
    let at_outer_declaration = |p: &Parser<'_>| p.at_any(ANCHORS) && p.indentation() == 0;
    while !p.at_end() && !p.at(RBrace) {
        if p.at_any(SPEC_FIRST) {
            spec(p, FOLLOW);
        } else if at_outer_declaration(p) && p.at_line_start() {
            break;
        } else {
            stray(p, "`val`, `type`, `module` or `include`", FOLLOW);
        }
    }
}

/// Skips text that starts no entry of the list.
fn stray(p: &mut Parser<'_>, what: &str, follow: TokenSet) {
    unexpected(p, what);
    let (start, indentation) = (p.position(), p.indentation());
    if p.at_any(ANCHORS.with(LetKw)) {
        p.skip_until(|p| p.position() > start);
    }
    skip_to_next(p, indentation, follow);
}

fn unexpected(p: &mut Parser<'_>, what: &str) {
    if p.at(Unknown) {
        missing(p, what);
    } else {
        p.error(format!("expected {what}, found `{}`", p.text()));
    }
}

/// A `let` starts the next declaration only if it's indented no more than the last.
fn skip_to_next(p: &mut Parser<'_>, indentation: usize, follow: TokenSet) {
    let at_let =
        |p: &Parser<'_>| p.at(LetKw) && p.at_line_start() && p.indentation() <= indentation;
    skip_balanced(p, |p| p.at_any(follow) || at_let(p));
}

fn declaration(p: &mut Parser<'_>, follow: TokenSet) {
    let m = p.start();
    while p.at(HashBracket) || p.at(LocalKw) {
        if !p.eat(LocalKw) {
            attribute(p, follow);
        }
    }
    let kind = match p.current() {
        DefKw | EntryKw | LetKw => entry(p, ValueDecl, follow, value),
        TypeKw => entry(p, TypeDecl, follow, type_declaration),
        ModuleKw if p.nth(1) == TypeKw => module_type(p, follow),
        ModuleKw => module(p, follow),
        OpenKw => {
            p.bump();
            modules::module_expr(p, follow);
            OpenDecl
        }
        ImportKw => {
            modules::import(p);
            ImportDecl
        }
        _ => {
            missing(p, "a declaration");
            Error
        }
    };
    m.complete(p, kind);
}

/// Parses an entry that holds no other, together with whatever junk trails it.
fn entry(
    p: &mut Parser<'_>,
    kind: SyntaxKind,
    follow: TokenSet,
    rule: fn(&mut Parser<'_>, TokenSet),
) -> SyntaxKind {
    let siblings = if p.at(LetKw) { token_set![LetKw] } else { TokenSet::EMPTY };
    let indentation = p.indentation();
    p.retry_with_layout(|p| {
        let errors = p.error_count();
        p.block(siblings, |p| rule(p, follow));
        let at_next = p.at_end() || p.at_any(DECLARATION_FIRST.union(SPEC_FIRST).union(follow));
        if !at_next {
            unexpected(p, "the end of the definition");
        }
        if !at_next || p.error_count() > errors {
            skip_to_next(p, indentation, follow);
        }
    });
    kind
}

fn value(p: &mut Parser<'_>, follow: TokenSet) {
    p.bump();
    function(p, follow, value_head);
}

fn value_head(p: &mut Parser<'_>, head: TokenSet) {
    let is_infix = match p.current() {
        Ident if slips::at_signed_value(p) => false,
        Ident => OPERATORS.with(Backtick).with(Bang).contains(p.nth(1)),
        _ => p.at_any(patterns::FIRST) && !at_parenthesised_operator(p),
    };
    if is_infix {
        infix_head(p, head);
    } else {
        value_name(p);
        types::generics(p, head);
        patterns::params(p, head);
    }
}

/// `left + right`
fn infix_head(p: &mut Parser<'_>, follow: TokenSet) {
    let first = p.range();
    patterns::atom(p, follow.union(OPERATORS));
    if p.at_any(OPERATORS) {
        p.leaf(Name);
    } else if p.at(Bang) {
        p.error("`!` is a prefix, and can't be defined as an operator");
        p.bump();
    } else if p.at(Backtick) && p.nth(1) == Ident && p.nth(2) == Backtick {
        tokens_as(p, 3, Name);
    } else {
        let range = first.cover(p.previous_range());
        return p.fail(SyntaxError::new(range, "a definition binds one name, not a pattern"));
    }
    patterns::atom(p, follow);
}

/// `head : result = body`
pub(super) fn function(p: &mut Parser<'_>, follow: TokenSet, head: fn(&mut Parser<'_>, TokenSet)) {
    const CONTINUATIONS: TokenSet =
        token_set![LParen, LBracket, LBrace, Quote, Colon, Arrow, Comma, RParen, RBrace];
    p.heading(CONTINUATIONS, |p| {
        head(p, follow.with(Colon).with(Equals));
        if p.eat(Colon) {
            types::ty(p, follow.with(Equals));
        }
    });
    expressions::after(p, Equals, follow);
}

/// `type^ name generics`
fn type_head(p: &mut Parser<'_>, follow: TokenSet) {
    p.bump();
    types::liftedness(p);
    name(p);
    types::generics(p, follow.with(Equals));
}

fn type_declaration(p: &mut Parser<'_>, follow: TokenSet) {
    type_head(p, follow);
    if expect(p, Equals, follow) {
        types::ty(p, follow);
    }
}

fn module_type(p: &mut Parser<'_>, follow: TokenSet) -> SyntaxKind {
    p.bump();
    p.bump();
    name(p);
    expect(p, Equals, follow.with(LBrace));
    modules::sig(p, follow);
    ModuleTypeDecl
}

fn module(p: &mut Parser<'_>, follow: TokenSet) -> SyntaxKind {
    p.bump();
    name(p);
    while p.at(LParen) {
        modules::param(p, follow.with(Equals));
    }
    if p.eat(Colon) {
        modules::sig(p, follow.with(Equals));
    }
    expect(p, Equals, follow.with(LBrace));
    modules::module_expr(p, follow);
    ModuleDecl
}

fn spec(p: &mut Parser<'_>, follow: TokenSet) {
    let m = p.start();
    while p.at(HashBracket) {
        attribute(p, follow);
    }
    let kind = match p.current() {
        ValKw => entry(p, ValueSpec, follow, value_spec),
        TypeKw => entry(p, TypeSpec, follow, type_spec),
        ModuleKw => {
            p.bump();
            name(p);
            expect(p, Colon, follow.with(LBrace));
            modules::sig(p, follow);
            ModuleSpec
        }
        IncludeKw => {
            p.bump();
            modules::sig(p, follow);
            IncludeSpec
        }
        _ => {
            missing(p, "a specification");
            Error
        }
    };
    m.complete(p, kind);
}

fn value_spec(p: &mut Parser<'_>, follow: TokenSet) {
    p.bump();
    if p.at_any(OPERATORS) {
        p.leaf(Name);
    } else {
        value_name(p);
    }
    types::generics(p, follow.with(Colon));
    if expect(p, Colon, follow) {
        types::ty(p, follow);
    }
}

fn type_spec(p: &mut Parser<'_>, follow: TokenSet) {
    type_head(p, follow);
    if p.eat(Equals) {
        types::ty(p, follow);
    }
}
