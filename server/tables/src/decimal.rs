//! Decimals such as `-12.5`, read eight digits at a time. A general parser spends most of a table's
//! time on guessing wrongly where each number ends.

/// A sign, eight digits, a point, three times eight digits, and what follows.
const WINDOW: usize = 40;
/// As many as always fit a `u64`.
const MOST_DIGITS: usize = 19;
const POWERS: [u64; MOST_DIGITS + 1] = {
    let (mut powers, mut at) = ([1; MOST_DIGITS + 1], 1);
    while at <= MOST_DIGITS {
        powers[at] = powers[at - 1] * 10;
        at += 1;
    }
    powers
};
/// 2¹²⁶ over each power, once that is shifted up to its top bit.
const RECIPROCALS: [u64; MOST_DIGITS + 1] = {
    let (mut all, mut at) = (POWERS, 0);
    while at <= MOST_DIGITS {
        all[at] = ((1 << 126) / (all[at] << all[at].leading_zeros()) as u128) as u64;
        at += 1;
    }
    all
};

/// The number that a text starts with, correctly rounded, and its length. Gives nothing if it has an
/// exponent, too many digits or none before its point, is near the text's end, or is too close to call.
#[inline]
pub fn leading(text: &[u8]) -> Option<(f64, usize)> {
    let text: &[u8; WINDOW] = text.first_chunk()?;
    let start = usize::from(text[0] == b'-');
    let (whole, count @ 1..8) = digits(text, start) else { return None };
    let point = start + count;
    let (size, end) = match text[point] {
        b'.' => with_fraction(text, point + 1, whole, count)?,
        _ => (f64::from(whole as u32), point),
    };
    let number = f64::from_bits(size.to_bits() | (start as u64) << 63);
    (text[end] | 0x20 != b'e').then_some((number, end))
}

#[inline]
fn with_fraction(
    text: &[u8; WINDOW],
    start: usize,
    whole: u64,
    whole_digits: usize,
) -> Option<(f64, usize)> {
    let (first, count) = digits(text, start);
    let mantissa = whole * POWERS[count] + first;
    if count < 8 {
        // Both are exact as floats, so the division rounds correctly.
        return Some((mantissa as i64 as f64 / POWERS[count] as i64 as f64, start + count));
    }
    let [(second, more), third] = [8, 16].map(|at| digits(text, start + at));
    let (third, last) = std::hint::select_unpredictable(more == 8, third, (0, 0));
    let places = 8 + more + last;
    if places + whole_digits * usize::from(whole > 0) > MOST_DIGITS {
        return None;
    }
    let mantissa = (mantissa * POWERS[more] + second) * POWERS[last] + third;
    Some((quotient(mantissa, places)?, start + places))
}

/// The value of up to eight digits, and how many there are.
#[inline]
fn digits(text: &[u8; WINDOW], at: usize) -> (u64, usize) {
    const EACH: u64 = u64::from_le_bytes([1; 8]);
    let bytes = text[at..].first_chunk().copied().unwrap_or_default();
    let values = u64::from_le_bytes(bytes) ^ (EACH * u64::from(b'0'));
    let above_nine = (values.wrapping_add(EACH * 0x76) | values) & (EACH * 0x80);
    let count = above_nine.trailing_zeros() / 8;
    // With zeros in front, neighbours are joined: into twos, then fours, then all eight.
    let ones = values << (32 - 4 * count) << (32 - 4 * count);
    let twos = (ones.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (twos.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    (fours.wrapping_mul(10_000 << 32 | 1) >> 32, count as usize)
}

/// `mantissa` over a power of ten. The product falls short of the scaled quotient by less than two, so it
/// gives nothing only if the ends of that range round to different floats.
#[inline]
fn quotient(mantissa: u64, places: usize) -> Option<f64> {
    let (up, down) = (mantissa.leading_zeros(), POWERS[places].leading_zeros());
    let product = u128::from(mantissa.checked_shl(up)?) * u128::from(RECIPROCALS[places]);
    let [low, high] = [0, 2].map(|excess| ((product >> 64) as i64 + excess) as f64);
    (low == high).then(|| low * f64::from_bits(u64::from(1023 - 62 + down - up) << 52))
}
