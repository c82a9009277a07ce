//! The values of literal tokens.

use super::SyntaxKind;

#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    /// Digits alone, or with an integer suffix. Without one it may still take a float type, so a
    /// value of more than 128 bits is given as a [`Literal::Float`].
    Int {
        value: u128,
        suffix: Option<Suffix>,
    },
    /// Has a point, an exponent or a float suffix. Infinite if it's too large for `f64`.
    Float {
        value: f64,
        suffix: Option<Suffix>,
    },
    /// Stands for its code point, as an integer without a suffix does.
    Char(char),
    /// Stands for its UTF-8 bytes.
    String(String),
    Bool(bool),
}

/// The type that a number is written with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Suffix {
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F16,
    F32,
    F64,
}

impl Suffix {
    const ALL: [Suffix; 11] = {
        use Suffix::*;
        [I8, I16, I32, I64, U8, U16, U32, U64, F16, F32, F64]
    };

    pub fn name(self) -> &'static str {
        ["i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f16", "f32", "f64"][self as usize]
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }
}

impl Literal {
    /// The value of a token, or what is wrong with it.
    pub fn decode(kind: SyntaxKind, text: &str) -> Result<Self, String> {
        match kind {
            SyntaxKind::TrueKw => Ok(Self::Bool(true)),
            SyntaxKind::FalseKw => Ok(Self::Bool(false)),
            SyntaxKind::Str => string(text).map(Self::String),
            SyntaxKind::Char => character(text).map(Self::Char),
            SyntaxKind::Int => Ok(integer(text)),
            SyntaxKind::Float => float(text).ok_or_else(|| format!("`{text}` isn't a number")),
            _ => Err(format!("`{text}` isn't a literal")),
        }
    }
}

/// The digits without separators, and the suffix if it's one for this kind of number.
fn split_suffix(text: &str, is_float: bool) -> (String, Option<Suffix>) {
    let suffix = Suffix::ALL
        .into_iter()
        .find(|suffix| suffix.is_float() == is_float && text.ends_with(suffix.name()));
    let digits = &text[..text.len() - suffix.map_or(0, |suffix| suffix.name().len())];
    (digits.replace('_', ""), suffix)
}

fn integer(text: &str) -> Literal {
    let (digits, suffix) = split_suffix(text, false);
    let (radix, digits) = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &digits[2..]),
        [b'0', b'b' | b'B', ..] => (2, &digits[2..]),
        [b'0', b'r' | b'R', ..] => return Literal::Int { value: roman(&digits[2..]), suffix },
        _ => (10, &digits[..]),
    };
    match u128::from_str_radix(digits, radix) {
        Ok(value) => Literal::Int { value, suffix },
        Err(_) if suffix.is_some() => Literal::Int { value: u128::MAX, suffix },
        Err(_) if radix == 10 => {
            Literal::Float { value: digits.parse().unwrap_or(f64::INFINITY), suffix }
        }
        Err(_) => Literal::Float { value: approximate(digits, radix), suffix },
    }
}

fn approximate(digits: &str, radix: u32) -> f64 {
    let digits = digits.chars().filter_map(|digit| digit.to_digit(radix));
    digits.fold(0.0, |value, digit| value * f64::from(radix) + f64::from(digit))
}

/// A numeral counts against the total when a larger one follows it.
fn roman(numerals: &str) -> u128 {
    const VALUES: [i128; 7] = [1, 5, 10, 50, 100, 500, 1000];
    let values = numerals.chars().rev().filter_map(|numeral| "IVXLCDM".find(numeral));
    let (total, _) = values.map(|index| VALUES[index]).fold((0, 0), |(total, next), value| {
        (if value < next { total - value } else { total + value }, value)
    });
    total.unsigned_abs()
}

fn float(text: &str) -> Option<Literal> {
    let (digits, suffix) = split_suffix(text, true);
    let value = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => hexadecimal_float(&digits[2..])?,
        _ => digits.parse().ok()?,
    };
    Some(Literal::Float { value, suffix })
}

fn hexadecimal_float(text: &str) -> Option<f64> {
    let (mantissa, exponent) = text.split_once(['p', 'P'])?;
    let fraction = mantissa.split_once('.')?.1;
    let exponent = exponent.parse::<f64>().ok()? - 4.0 * fraction.len() as f64;
    // In two steps, since the power alone may be out of range when the product isn't.
    let exponent = exponent.clamp(-2046.0, 2046.0) as i32;
    let scale = |exponent: i32| 2f64.powi(exponent);
    Some(approximate(mantissa, 16) * scale(exponent / 2) * scale(exponent - exponent / 2))
}

/// The contents of a string token.
pub fn string(token: &str) -> Result<String, String> {
    unescape(&token[1..], '"')
}

fn character(token: &str) -> Result<char, String> {
    unescape(&token[1..], '\'')?.parse().map_err(|_| format!("{token} isn't one character"))
}

/// The characters before the closing `quote`.
fn unescape(text: &str, quote: char) -> Result<String, String> {
    let mut value = String::new();
    let mut rest = text;
    while let Some(next) = rest.chars().next() {
        rest = &rest[next.len_utf8()..];
        match next {
            // Stands for nothing: it only ends a numeric escape.
            '\\' if rest.starts_with('&') => rest = &rest[1..],
            '\\' => value.push(escape(&mut rest)?),
            _ if next == quote => return Ok(value),
            _ => value.push(next),
        }
    }
    Err(format!("this has no closing `{quote}` on its line"))
}

/// ASCII's names for the codes from 0 to 32.
const CONTROL_NAMES: &str = "NUL SOH STX ETX EOT ENQ ACK BEL BS HT LF VT FF CR SO SI DLE DC1 DC2 \
    DC3 DC4 NAK SYN ETB CAN EM SUB ESC FS GS RS US SP";

/// Takes what follows a backslash.
fn escape(rest: &mut &str) -> Result<char, String> {
    let first = rest.chars().next().unwrap_or(' ');
    let unknown = || format!("`\\{first}` isn't an escape sequence");
    if let Some(index) = "abfnrtv\\\"'".find(first) {
        *rest = &rest[1..];
        return Ok(char::from(b"\x07\x08\x0c\n\r\t\x0b\\\"'"[index]));
    }
    if let [b'^', letter @ b'@'..=b'_', ..] = rest.as_bytes() {
        let code = letter - b'@';
        *rest = &rest[2..];
        return Ok(char::from(code));
    }
    let mut named = (0u8..).zip(CONTROL_NAMES.split(' ')).chain([(127, "DEL")]);
    if let Some((code, name)) = named.find(|(_, name)| rest.starts_with(name)) {
        *rest = &rest[name.len()..];
        return Ok(char::from(code));
    }
    let (radix, digits) = match first {
        'x' => (16, &rest[1..]),
        'o' => (8, &rest[1..]),
        _ => (10, *rest),
    };
    *rest = digits.trim_start_matches(|digit: char| digit.is_digit(radix));
    let digits = &digits[..digits.len() - rest.len()];
    u32::from_str_radix(digits, radix).ok().and_then(char::from_u32).ok_or_else(unknown)
}
