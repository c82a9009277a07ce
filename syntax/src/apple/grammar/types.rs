//! Annotations, and the types and shapes in them.

use super::*;

pub(super) fn annotation(p: &mut Parser<'_>) {
    let m = p.start();
    if p.eat(HAS_TYPE) {
        ty(p);
    } else {
        p.bump();
        shape(p);
    }
    m.complete(p, ANNOTATION);
}

fn ty(p: &mut Parser<'_>) {
    let Some(first) = base(p) else { return };
    if p.at(ARROW) {
        let m = first.precede(p);
        while p.eat(ARROW) {
            base(p);
        }
        m.complete(p, FUNCTION_TYPE);
    }
}

fn base(p: &mut Parser<'_>) -> Option<Completed> {
    p.nested(|p| match p.current() {
        SCALAR_KW => Some(p.leaf(SCALAR_TYPE)),
        L_PAREN => {
            let m = p.start();
            p.bump();
            list(p, R_PAREN, ty);
            Some(m.complete(p, TUPLE_TYPE))
        }
        ARR_KW | VEC_KW | MATRIX_KW => Some(array(p)),
        _ => {
            p.error_expected("a type");
            p.at(IDENT).then(|| p.leaf(ERROR))
        }
    })
}

fn array(p: &mut Parser<'_>) -> Completed {
    let m = p.start();
    if !p.eat(MATRIX_KW) {
        p.bump();
        shape(p);
    } else if p.eat(SUBSCRIPT) && p.expect(COMMA) {
        p.expect(SUBSCRIPT);
    }
    base(p);
    m.complete(p, ARRAY_TYPE)
}

fn shape(p: &mut Parser<'_>) {
    p.nested(|p| {
        let m = p.start();
        term(p);
        while p.at_any(token_set![TIMES, CONS]) || p.text() == "+" && is_term(p.nth(1)) {
            p.bump();
            term(p);
        }
        Some(m.complete(p, SHAPE))
    });
}

fn is_term(kind: SyntaxKind) -> bool {
    matches!(kind, INTEGER | IDENT | NIL_KW | L_PAREN)
}

fn term(p: &mut Parser<'_>) {
    if p.eat(L_PAREN) {
        shape(p);
        close(p, R_PAREN);
    } else if is_term(p.current()) {
        p.bump();
    } else {
        p.error_expected("a length or a shape");
    }
}
