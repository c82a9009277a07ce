//! Taylor series, less the leading terms that the methods add with more care.

use super::number::Fit;

/// From `x² / 2`.
pub const EXP: Fit = Fit { single: &taylor::<6>(2, 1, 1.0), double: &taylor::<12>(2, 1, 1.0) };
/// From `-x³ / 6`.
pub const SIN: Fit = Fit { single: &taylor::<4>(3, 2, -1.0), double: &taylor::<8>(3, 2, -1.0) };
/// From `x⁴ / 24`.
pub const COS: Fit = Fit { single: &taylor::<4>(4, 2, 1.0), double: &taylor::<8>(4, 2, 1.0) };

/// `1 / n!`, for `n` from `first` by `step`, and with signs that alternate if `step` is two.
const fn taylor<const COUNT: usize>(first: usize, step: usize, sign: f64) -> [f64; COUNT] {
    let (mut terms, mut factorial, mut n) = ([0.0; COUNT], 1.0, 1);
    while n < first + step * COUNT {
        factorial *= n as f64;
        if n >= first && (n - first).is_multiple_of(step) {
            let at = (n - first) / step;
            terms[at] = (if step == 2 && at % 2 == 1 { -sign } else { sign }) / factorial;
        }
        n += 1;
    }
    terms
}
