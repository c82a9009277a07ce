//! The ways in which people and programs spell a number.

/// From here on, a float lacks some whole numbers.
pub const EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

const MISSING: [&str; 8] = ["", "-", "na", "n/a", "#n/a", "<na>", "null", "none"];
/// Of every word that is a number, a boolean or missing, but for `none`.
const WORD_STARTS: [u16; 6] =
    [pair(b"fa"), pair(b"in"), pair(b"n/"), pair(b"na"), pair(b"nu"), pair(b"tr")];
/// Beside the point or the comma, whichever isn't the decimal mark.
const GROUPERS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    Point,
    Comma,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Missing,
    /// The same number with either decimal mark.
    Plain,
    /// A number with this mark only.
    Marked(Mark),
    /// `1.234` or `1,234`, in which this mark may also part the thousands.
    Ambiguous(Mark),
    Boolean,
    Text,
}

impl Kind {
    #[inline]
    pub fn of(cell: &[u8]) -> Kind {
        // Most text is told at once from the few words that mean something here.
        if let [first, second, ..] = cell
            && first.is_ascii_alphabetic()
            && !(WORD_STARTS.contains(&pair(&[first | 0x20, second | 0x20]))
                | (cell.len() == 4) & (first | 0x20 == b'n'))
        {
            return Kind::Text;
        }
        Kind::parsed(cell)
    }

    fn parsed(cell: &[u8]) -> Kind {
        match [Mark::Point, Mark::Comma].map(|mark| number(cell, mark)) {
            [Some(point), Some(comma)] if point.to_bits() == comma.to_bits() => Kind::Plain,
            [Some(_), Some(_)] if cell.contains(&b'.') => Kind::Ambiguous(Mark::Point),
            [Some(_), Some(_)] => Kind::Ambiguous(Mark::Comma),
            [Some(_), None] => Kind::Marked(Mark::Point),
            [None, Some(_)] => Kind::Marked(Mark::Comma),
            _ if MISSING.iter().any(|it| cell.eq_ignore_ascii_case(it.as_bytes())) => Kind::Missing,
            _ if boolean(cell).is_some() => Kind::Boolean,
            _ => Kind::Text,
        }
    }

    pub fn is_number(self) -> bool {
        matches!(self, Kind::Plain | Kind::Marked(_) | Kind::Ambiguous(_))
    }
}

const fn pair(letters: &[u8; 2]) -> u16 {
    u16::from_le_bytes(*letters)
}

/// A number as programs write it, or an empty cell. A whole number that may have been rounded is neither.
#[inline]
pub fn plain(cell: &[u8]) -> Option<f64> {
    match fast_float2::parse::<f64, _>(cell) {
        Ok(large) if large.abs() >= EXACT && integer(cell).is_some() => None,
        Ok(number) => Some(number),
        Err(_) => cell.is_empty().then_some(f64::NAN),
    }
}

/// The [`plain`] number that a text starts with, and its length. Where there is none, the cell may be empty.
#[inline]
pub fn leading(text: &[u8]) -> Option<(f64, usize)> {
    crate::decimal::leading(text).or_else(|| leading_of_any_form(text))
}

#[inline(never)]
fn leading_of_any_form(text: &[u8]) -> Option<(f64, usize)> {
    match fast_float2::parse_partial::<f64, _>(text) {
        Ok((large, length)) if large.abs() >= EXACT => Some((plain(&text[..length])?, length)),
        parsed => Some(parsed.unwrap_or((f64::NAN, 0))),
    }
}

/// Whether text is more likely a number gone wrong than a name: `about 2`, `(5)`, `#DIV/0!`.
pub fn is_spoilt(text: &str) -> bool {
    let has_figure =
        |word: &str| !word.starts_with(char::is_alphabetic) && word.contains(char::is_numeric);
    text.split(' ').any(has_figure) || text.starts_with('#') && text.ends_with(['!', '?'])
}

/// What stands beside the number in `0.5 h`, `12%` or `$3`.
pub fn unit(cell: &[u8]) -> Option<&str> {
    let text = std::str::from_utf8(cell).ok()?;
    let is_in_number = |it: char| it.is_ascii_digit() || "+-.,".contains(it);
    let (after, before) =
        (text.trim_start_matches(is_in_number), text.trim_end_matches(is_in_number));
    match (after.len() < text.len(), ["$", "€", "£"].contains(&before.trim())) {
        (true, _) => Some(after).filter(|it| !it.is_empty() && !it.contains(char::is_numeric)),
        (_, is_currency) => is_currency.then_some(before),
    }
}

pub fn integer(cell: &[u8]) -> Option<i64> {
    std::str::from_utf8(cell).ok()?.parse().ok()
}

pub fn boolean(cell: &[u8]) -> Option<bool> {
    let is = |word: &[u8]| cell.eq_ignore_ascii_case(word);
    (is(b"true") || is(b"false")).then(|| is(b"true"))
}

pub fn number(cell: &[u8], mark: Mark) -> Option<f64> {
    let (decimal, grouper) = if mark == Mark::Point { ('.', ',') } else { (',', '.') };
    if let Ok(number) = fast_float2::parse(cell)
        && (mark == Mark::Point || !cell.contains(&b'.'))
    {
        return Some(number);
    }
    if cell.first()?.is_ascii_alphabetic() {
        return None;
    }
    let text = std::str::from_utf8(cell).ok()?.trim();
    let digits = text.strip_prefix(['-', '−', '+']).unwrap_or(text);
    let (whole, fraction) = digits.split_once(decimal).unwrap_or((digits, ""));
    let groups = whole.split(|it| it == grouper || GROUPERS.contains(&it));
    if groups.clone().nth(1).is_some() && !are_thousands(groups.clone()) {
        return None;
    }
    let point = if whole.len() < digits.len() { "." } else { "" };
    let (mut buffer, mut length) = ([0; 64], 0);
    for part in groups.chain([point, fraction]) {
        buffer.get_mut(length..length + part.len())?.copy_from_slice(part.as_bytes());
        length += part.len();
    }
    let size: f64 = fast_float2::parse(&buffer[..length]).ok()?;
    let is_negative = text.starts_with(['-', '−']);
    (!digits.starts_with(['-', '+'])).then_some(if is_negative { -size } else { size })
}

fn are_thousands<'a>(mut groups: impl Iterator<Item = &'a str>) -> bool {
    let is_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    let leads = |it: &str| (1..=3).contains(&it.len()) && is_digits(it) && !it.starts_with('0');
    groups.next().is_some_and(leads) && groups.all(|it| it.len() == 3 && is_digits(it))
}
