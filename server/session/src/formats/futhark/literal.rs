//! The smallest parts of Futhark's textual values: a number or truth value, and a string's escape.

use engine::ir::{Prim, Scalar};

/// The reference has one reader in its executables and another in its tools.
#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Plain,
    /// An integer that is too large for its type wraps.
    Test,
    /// The reference reads `010` as 8 here and as 10 elsewhere, so it's refused.
    Executable,
}

/// A message quotes no more of a word than this.
const LONGEST_QUOTED: usize = 60;

/// The names of the characters from 0 to 32.
const CONTROLS: &str = "NUL SOH STX ETX EOT ENQ ACK BEL BS HT LF VT FF CR SO SI \
                        DLE DC1 DC2 DC3 DC4 NAK SYN ETB CAN EM SUB ESC FS GS RS US SP";

/// `word` is ASCII. Without a suffix, a number has the type `wanted`, or else `i32` or `f64`.
pub fn scalar(word: &str, wanted: Option<Prim>, dialect: Dialect) -> Result<Scalar, String> {
    if let Ok(truth) = word.parse() {
        return Ok(Scalar::from_bool(truth));
    }
    let quoted = &word[..word.len().min(LONGEST_QUOTED)];
    let unsigned = word.strip_prefix(['-', '+']).unwrap_or(word);
    let sign = if word.starts_with('-') { -1 } else { 1 };
    let signed = |prim, number: f64| {
        Scalar::from_f64(prim, if number.is_nan() { number } else { f64::from(sign) * number })
    };
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0'..=b'9', ..] | [b'.' | b'_', b'0'..=b'9', ..] => (10, unsigned),
        _ if word.is_empty() => return Err("expected a value".into()),
        _ => {
            let named = named_float(unsigned, wanted).map(|(prim, number)| signed(prim, number));
            return named.ok_or_else(|| format!("`{quoted}` is not a value"));
        }
    };
    // Until an exponent has begun, `f32` is three hexadecimal digits.
    let has_exponent = radix == 16 && digits.contains(['p', 'P']);
    let can_end = |prim: &Prim| radix == 10 || has_exponent || !prim.is_float();
    let suffix =
        Prim::ALL[1..].iter().copied().filter(can_end).find(|it| digits.ends_with(it.name()));
    let digits =
        digits[..digits.len() - suffix.map_or(0, |prim| prim.name().len())].replace('_', "");
    let whole = i128::from_str_radix(&digits, radix).ok().filter(|_| !digits.contains(['-', '+']));
    let prim = suffix.or(wanted).unwrap_or(if whole.is_some() { Prim::I32 } else { Prim::F64 });
    let looks_octal = radix == 10 && digits.starts_with('0') && whole >= Some(8);
    if looks_octal && prim.is_integer() && dialect == Dialect::Executable {
        return Err(format!("`{quoted}` could be octal or decimal: leave out the leading zero"));
    }
    let number = match (prim, radix, whole) {
        (Prim::Bool, ..) => None,
        // Rounding by way of `f64` could round twice.
        (Prim::F32, 10, _) => digits.parse::<f32>().ok().map(|it| signed(prim, it.into())),
        (Prim::F16 | Prim::F64, 10, _) => digits.parse().ok().map(|it| signed(prim, it)),
        (_, 16, None) if prim.is_float() => {
            let exponent = if has_exponent { "" } else { "p0" };
            hexf_parse::parse_hexf64(&format!("0x{digits}{exponent}"), false)
                .ok()
                .map(|it| signed(prim, it))
        }
        _ => whole.map(|whole| i128::from(sign) * whole).and_then(|whole| {
            let scalar = Scalar::from_i128(prim, whole);
            (dialect == Dialect::Test || prim.is_float() || scalar.to_i128() == whole)
                .then_some(scalar)
        }),
    };
    number.ok_or_else(|| format!("`{quoted}` is not a value of type {prim}"))
}

/// `f32.nan` and its like, or C's `inf`, `infinity` and `nan`.
fn named_float(word: &str, wanted: Option<Prim>) -> Option<(Prim, f64)> {
    let (prim, name) = match word.split_once('.') {
        Some((prim, name)) => (Prim::from_name(prim)?, name),
        None => (wanted.unwrap_or(Prim::F64), word),
    };
    let is_name = name.bytes().all(|byte| byte.is_ascii_alphabetic());
    Some((prim, name.parse().ok().filter(|_| is_name && prim.is_float())?))
}

/// What the text after a backslash stands for, as in Haskell, and how many bytes that takes.
pub fn escape(text: &[u8]) -> Option<(Option<char>, usize)> {
    let number = |start: usize, radix: u32| {
        let count = text[start..].iter().take_while(|&&it| char::from(it).is_digit(radix)).count();
        let code =
            u32::from_str_radix(str::from_utf8(&text[start..][..count]).ok()?, radix).ok()?;
        (code <= char::MAX.into()).then_some((code, start + count))
    };
    let (code, length) = match *text {
        [b'&', ..] => return Some((None, 1)),
        [own @ (b'\\' | b'"' | b'\''), ..] => (own.into(), 1),
        [b'^', letter @ b'@'..=b'_', ..] => ((letter - b'@').into(), 2),
        [b'x' | b'X', ..] => number(1, 16)?,
        [b'o' | b'O', ..] => number(1, 8)?,
        [b'0'..=b'9', ..] => number(0, 10)?,
        _ => {
            let letters = (7..).zip(["a", "b", "t", "n", "v", "f", "r"]);
            // `SOH` comes before `SO`.
            let mut names = letters.chain((0..).zip(CONTROLS.split(' '))).chain([(127, "DEL")]);
            names
                .find(|(_, name)| text.starts_with(name.as_bytes()))
                .map(|(code, name)| (code, name.len()))?
        }
    };
    Some((Some(char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER)), length))
}
