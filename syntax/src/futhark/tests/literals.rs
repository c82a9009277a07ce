//! The values of literals.

use crate::futhark::ast::{Expr, ExprRoot};
use crate::futhark::literal::{Literal, Suffix};
use crate::futhark::parse_expression;

fn value(text: &str) -> Option<Literal> {
    match ExprRoot::from_green(parse_expression(text).green).expr() {
        Some(Expr::Literal(literal)) => literal.value(),
        other => panic!("`{text}` is {other:?}"),
    }
}

#[test]
fn integers() {
    for (text, expected, suffix) in [
        ("1_000", 1000, None),
        ("0x1f32", 0x1f32, None),
        ("0b101u8", 5, Some(Suffix::U8)),
        ("0rMCMXCIV_i16", 1994, Some(Suffix::I16)),
    ] {
        assert_eq!(value(text), Some(Literal::Int { value: expected, suffix }), "{text}");
    }
}

#[test]
fn floats() {
    for (text, expected, suffix) in [
        ("1_f32", 1.0, Some(Suffix::F32)),
        ("2.5e-1", 0.25, None),
        ("0x1.8p0_1f64", 3.0, Some(Suffix::F64)),
        ("0x1.fp3f16", 15.5, Some(Suffix::F16)),
        ("0x1.0p-1074", 5e-324, None),
        ("0x1.fffffffffffffp1023", f64::MAX, None),
        ("1e999", f64::INFINITY, None),
        ("1000000000000000000000000000000000000000", 1e39, None),
    ] {
        assert_eq!(value(text), Some(Literal::Float { value: expected, suffix }), "{text}");
    }
}

#[test]
fn text() {
    assert_eq!(value(r"'\''"), Some(Literal::Char('\'')));
    assert_eq!(value("'𝜋'"), Some(Literal::Char('𝜋')));
    assert_eq!(value(r#""é\n\65\&0\x41\ESC""#), Some(Literal::String("é\nA0A\x1b".into())));
    assert_eq!(value(r#""\^A\^\""#), Some(Literal::String("\x01\x1c".into())));
    assert_eq!(value(r#""\q""#), None);
    assert_eq!(value(r#""open"#), None);
}
