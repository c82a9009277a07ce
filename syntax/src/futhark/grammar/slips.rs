//! Symbols that are typed in place of others, each with its cause and its fix.

use super::*;
use crate::{TextRange, TextSize};

/// An operator is as long as its symbols go on, so in `x=-1` there is no `=`.
pub(super) fn joined_sign(p: &Parser<'_>) -> Option<SyntaxError> {
    let (symbol, sign) = p.text().split_at_checked(p.text().len().checked_sub(1)?)?;
    let name = sign_name(sign).filter(|_| p.at(Op) && matches!(symbol, "=" | "->"))?;
    let message = format!("the {name} has joined `{symbol}`, and `{}` is one operator", p.text());
    let gap = TextRange::empty(p.range().start() + TextSize::of(symbol));
    Some(SyntaxError::new(p.range(), message).with_fix(
        &format!("Put a space before the {name}"),
        gap,
        " ",
    ))
}

/// Whether `name =-1` starts here, and not the definition of an operator, as in `a =- b = …`.
pub(super) fn at_signed_value(p: &Parser<'_>) -> bool {
    let is_heading = matches!(p.nth(3), Equals | Colon) || p.nth(2) == LParen && p.nth(4) == Colon;
    matches!(p.nth_text(1), "=-" | "=!") && !is_heading
}

/// Takes `=>` for `->`.
pub(super) fn eat_fat_arrow(p: &mut Parser<'_>) -> bool {
    let found = p.at(Op) && p.text() == "=>";
    if found {
        let error = SyntaxError::new(p.range(), "Futhark's arrow is `->`, not `=>`");
        p.fail(error.with_fix("Change to `->`", p.range(), "->"));
        p.bump();
    }
    found
}

/// Reports a `=` just after an expression, where only a comparison makes sense.
pub(super) fn assignment(p: &mut Parser<'_>) {
    if p.at(Equals) {
        let error = SyntaxError::new(p.range(), "`=` defines a name; to compare, write `==`");
        p.fail(error.with_fix("Change to `==`", p.range(), "=="));
    }
}

/// What a message calls a prefix operator.
pub fn sign_name(sign: &str) -> Option<&'static str> {
    match sign {
        "-" => Some("minus sign"),
        "!" => Some("`!`"),
        _ => None,
    }
}
