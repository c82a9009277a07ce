//! Splits text into tokens. The longest match wins, and a symbol beats a name of the same length.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::LazyLock;

use super::SyntaxKind::{self, *};
use super::{Builtin, Form};
use crate::data::Mention;
use crate::parser::Token;

const PUNCTUATION: &[(SyntaxKind, &[&str])] = &[
    (L_PAREN, &["("]),
    (R_PAREN, &[")"]),
    (L_BRACKET, &["["]),
    (R_BRACKET, &["]"]),
    (L_BRACE, &["{"]),
    (R_BRACE, &["}"]),
    (L_ANGLE, &["⟨"]),
    (R_ANGLE, &["⟩"]),
    (COMMA, &[","]),
    (SEMICOLON, &[";"]),
    (DOT, &["."]),
    (QUESTION, &["?"]),
    (BRANCH, &[",."]),
    (BACKSLASH, &["λ", "\\"]),
    (OPEN_BLOCK, &["⸎"]),
    (LAZY_ARROW, &["←", "<-"]),
    (STRICT_ARROW, &["⟜"]),
    (POLYMORPHIC_ARROW, &["⇐"]),
    (HAS_TYPE, &["::"]),
    (HAS_SHAPE, &[":~"]),
    (ARROW, &["→", "->"]),
    (TIMES, &["×"]),
    (CONS, &["`Cons`"]),
    (RING, &["∘"]),
    (BOOLEAN, &["#t", "#f"]),
    (SCALAR_KW, &["int", "float", "bool"]),
    (ARR_KW, &["Arr"]),
    (VEC_KW, &["Vec"]),
    (MATRIX_KW, &["M"]),
    (NIL_KW, &["Nil"]),
    (PREFIX, &["cyc.", BARE_EYE]),
];

/// `👁️` without its variation selector, which some editors drop.
const BARE_EYE: &str = "\u{1F441}";

const CONSTANTS: &[(&str, f64)] = &[
    ("𝜋", std::f64::consts::PI),
    ("¼", 1. / 4.),
    ("½", 1. / 2.),
    ("¾", 3. / 4.),
    ("⅐", 1. / 7.),
    ("⅑", 1. / 9.),
    ("⅒", 1. / 10.),
    ("⅓", 1. / 3.),
    ("⅔", 2. / 3.),
    ("⅕", 1. / 5.),
    ("⅖", 2. / 5.),
    ("⅗", 3. / 5.),
    ("⅘", 4. / 5.),
    ("⅙", 1. / 6.),
    ("⅚", 5. / 6.),
    ("⅛", 1. / 8.),
    ("⅜", 3. / 8.),
    ("⅝", 5. / 8.),
    ("⅞", 7. / 8.),
];

/// Every fixed spelling under its first byte, longest first.
static SYMBOLS: LazyLock<HashMap<u8, Vec<(&str, SyntaxKind)>>> = LazyLock::new(|| {
    let builtins =
        Builtin::ALL.iter().map(|builtin| (kind_of(builtin.form()), builtin.spellings()));
    let constants = CONSTANTS.iter().map(|(text, _)| (FLOAT, std::slice::from_ref(text)));
    let mut symbols = HashMap::<_, Vec<_>>::new();
    // The sort is stable, so punctuation has the last word on `->` and `cyc.`.
    for (kind, spellings) in PUNCTUATION.iter().copied().chain(constants).chain(builtins) {
        for text in spellings {
            symbols.entry(text.as_bytes()[0]).or_default().push((*text, kind));
        }
    }
    symbols.values_mut().for_each(|group| group.sort_by_key(|(text, _)| Reverse(text.len())));
    symbols
});

pub fn lex(text: &str) -> Vec<Token<SyntaxKind>> {
    let mut tokens = Vec::new();
    let mut start = 0;
    let mut in_cells = false;
    while let Some(first) = text[start..].chars().next() {
        let rest = &text[start..];
        let (kind, length) = match first {
            '\u{FEFF}' if start == 0 => (WHITESPACE, first.len_utf8()),
            'o' if in_cells => (RING, 1),
            '}' if in_cells => (R_BRACE, 1),
            ',' if in_cells => (COMMA, 1),
            _ => token(rest).unwrap_or((UNKNOWN, first.len_utf8())),
        };
        in_cells = match kind {
            ADVERB => rest[..length].ends_with('{'),
            WHITESPACE | COMMENT | INTEGER | COMMA | RING | L_BRACKET | R_BRACKET => in_cells,
            _ => false,
        };
        tokens.push(Token::new(kind, start..start + length));
        start += length;
    }
    tokens
}

/// The builtin that a token's text stands for.
pub(super) fn builtin(text: &str) -> Option<Builtin> {
    Builtin::from_spelling(text).or_else(|| match text {
        BARE_EYE => Some(Builtin::Identity),
        _ if text.starts_with("->") => Some(Builtin::Field),
        _ => cells_opener(text).map(|_| Builtin::Rank),
    })
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Integer(i64),
    Float(f64),
}

/// The value of a numeric token. Digits that overflow an integer can only be a float.
pub fn number(text: &str) -> Option<Number> {
    if let Some((_, value)) = CONSTANTS.iter().find(|(spelling, _)| *spelling == text) {
        return Some(Number::Float(*value));
    }
    let ascii = text.chars().map(|c| match c {
        '_' => '-',
        '₀'..='₉' => char::from(b'0' + (c as u32 - '₀' as u32) as u8),
        _ => c,
    });
    let text: String = ascii.collect();
    if let Some((sign, digits)) = text.split_once("0x") {
        // Sixteen digits are a bit pattern, and may set the sign.
        let bits = u64::from_str_radix(digits, 16).ok()?.cast_signed();
        return Some(Number::Integer(if sign.is_empty() { bits } else { bits.wrapping_neg() }));
    }
    text.parse().map(Number::Integer).or_else(|_| text.parse().map(Number::Float)).ok()
}

fn kind_of(form: Form) -> SyntaxKind {
    match form {
        Form::Prefix => PREFIX,
        Form::Infix(_) => INFIX,
        Form::Shorthand(_) => SHORTHAND,
        Form::Adverb(_) => ADVERB,
        Form::Outer => OUTER,
        Form::Postfix => FIELD,
    }
}

fn token(text: &str) -> Option<(SyntaxKind, usize)> {
    if text.starts_with("--") {
        return Some((COMMENT, run(text, |c| c != '\n' && c != '\r')));
    }
    let field = text.strip_prefix("->").map(digits).filter(|&count| count > 0);
    // Of equally long candidates, the last is taken.
    let candidates = [
        Some((WHITESPACE, run(text, is_space))),
        Some((SUBSCRIPT, run(text, |c| matches!(c, '₀'..='₉')))),
        name(text).map(|length| (IDENT, length)),
        numeral(text),
        Mention::starting(text).map(|it| (DATA, it.length)),
        field.map(|count| (FIELD, "->".len() + count)),
        cells_opener(text).map(|length| (ADVERB, length)),
        symbol(text),
    ];
    candidates.into_iter().flatten().max_by_key(|&(_, length)| length).filter(|token| token.1 > 0)
}

fn symbol(text: &str) -> Option<(SyntaxKind, usize)> {
    let group = SYMBOLS.get(text.as_bytes().first()?)?;
    let (symbol, kind) = group.iter().find(|(symbol, _)| text.starts_with(symbol))?;
    Some((*kind, symbol.len()))
}

/// A backtick and a brace, which white space may part.
fn cells_opener(text: &str) -> Option<usize> {
    let after = text.strip_prefix('`')?.trim_start_matches(is_space).strip_prefix('{')?;
    Some(text.len() - after.len())
}

fn numeral(text: &str) -> Option<(SyntaxKind, usize)> {
    let sign = usize::from(text.starts_with('_'));
    let hex = |digits| run(digits, |c| matches!(c, '0'..='9' | 'a'..='f'));
    if let Some(count @ 1..) = text[sign..].strip_prefix("0x").map(hex) {
        return Some((INTEGER, sign + "0x".len() + count));
    }
    // The end of `lead` and at least one digit, if they stand at `start`.
    let part = |start: usize, lead: &str| {
        let count = digits(text[start..].strip_prefix(lead)?);
        (count > 0).then_some(start + lead.len() + count)
    };
    let whole = part(sign, "")?;
    Some(match part(whole, ".") {
        Some(end) => (FLOAT, part(end, "e").or_else(|| part(end, "e-")).unwrap_or(end)),
        None => (INTEGER, whole),
    })
}

fn name(text: &str) -> Option<usize> {
    let first = text.chars().next()?;
    let after_first = &text[first.len_utf8()..];
    let is_subscript = |c| matches!(c, '\u{2080}'..='\u{2089}' | '\u{2090}'..='\u{209C}');
    let rest = match first {
        'λ' | 'Λ' => return None,
        '∫' | '𝛻' | '∇' => after_first,
        '\u{1D434}'..='\u{1D467}' | '\u{1D6E2}'..='\u{1D71B}' => {
            after_first.trim_start_matches(is_subscript)
        }
        _ if is_letter(first) => after_first
            .trim_start_matches(|c: char| is_letter(c) || c.is_ascii_digit() || c == '_')
            .trim_start_matches(is_subscript),
        _ => return None,
    };
    Some(text.len() - rest.strip_prefix(['′', '″', '‴', '⁗']).unwrap_or(rest).len())
}

fn is_letter(c: char) -> bool {
    matches!(c, 'a'..='z' | 'A'..='Z' | 'α'..='ω' | 'Α'..='Ω')
}

fn is_space(c: char) -> bool {
    matches!(c, ' ' | '\t'..='\r')
}

fn digits(text: &str) -> usize {
    run(text, |c| c.is_ascii_digit())
}

fn run(text: &str, accept: impl Fn(char) -> bool) -> usize {
    text.len() - text.trim_start_matches(accept).len()
}
