//! What the times of some runs come to, and whether two sets of them really differ.
//!
//! Times are skewed, and each leans on the last, so all of this goes by their order and assumes no
//! distribution.

use std::fmt;
use std::time::Duration;

use crate::printing::short_duration;
use crate::protocol::Timing;

/// Processes differ by some percent for no reason in the program, such as where its memory lies.
const LEAST_CHANGE: f64 = 0.05;
/// With fewer, chance alone often keeps two sets apart.
const FEWEST_RUNS: usize = 3;

impl Timing {
    /// Nothing if there are no times.
    pub fn of(times: &[Duration]) -> Option<Timing> {
        let mut sorted: Vec<f64> = times.iter().map(|it| it.as_secs_f64() * 1000.0).collect();
        sorted.sort_by(f64::total_cmp);
        let (runs, last) = (sorted.len(), sorted.len().checked_sub(1)?);
        // How many runs lie below the true median is binomial, with a deviation of √runs / 2.
        let rank = ((runs as f64 - 1.96 * (runs as f64).sqrt()) / 2.0).round() as usize;
        let outside = rank.saturating_sub(1);
        Some(Timing {
            runs,
            median: sorted[last / 2].midpoint(sorted[runs / 2]),
            low: sorted[runs / 4],
            high: sorted[last - runs / 4],
            interval: [sorted[outside], sorted[last - outside]],
        })
    }

    /// Both the interval and the middle half of the runs. Many runs make the former narrower than
    /// a machine's drift from one minute to the next.
    fn spread(&self) -> [f64; 2] {
        [self.low.min(self.interval[0]), self.high.max(self.interval[1])]
    }
}

/// A time in milliseconds, for people to read.
pub fn shown(milliseconds: f64) -> String {
    short_duration(Duration::try_from_secs_f64(milliseconds / 1000.0).unwrap_or_default())
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Change {
    /// By this factor.
    Faster(f64),
    Slower(f64),
    /// With the ratio of the new median to the old.
    Noise(f64),
    TooFewRuns(f64),
}

impl Change {
    pub fn between(before: &Timing, after: &Timing) -> Change {
        let ratio = after.median / before.median;
        let ([old_low, old_high], [new_low, new_high]) = (before.spread(), after.spread());
        match () {
            _ if before.runs.min(after.runs) < FEWEST_RUNS => Change::TooFewRuns(ratio),
            _ if new_low > old_high && ratio > 1.0 + LEAST_CHANGE => Change::Slower(ratio),
            _ if new_high < old_low && 1.0 / ratio > 1.0 + LEAST_CHANGE => {
                Change::Faster(1.0 / ratio)
            }
            _ => Change::Noise(ratio),
        }
    }
}

impl fmt::Display for Change {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let percent = |ratio: f64| format!("{:+.1}%", 100.0 * (ratio - 1.0));
        match *self {
            Change::Faster(factor) => write!(out, "{factor:.2}× faster"),
            Change::Slower(factor) => write!(out, "{factor:.2}× slower"),
            Change::Noise(ratio) => write!(out, "within the noise ({})", percent(ratio)),
            Change::TooFewRuns(ratio) => write!(out, "too few runs to tell ({})", percent(ratio)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn timing(milliseconds: impl IntoIterator<Item = u64>) -> Timing {
        Timing::of(&milliseconds.into_iter().map(Duration::from_millis).collect::<Vec<_>>())
            .unwrap()
    }

    #[test]
    fn the_interval_has_the_ranks_of_the_binomial_tables() {
        for (runs, ranks) in [(1, [1., 1.]), (6, [1., 6.]), (10, [2., 9.]), (100, [40., 61.])] {
            let Timing { median, interval, .. } = timing((1..=runs).rev());
            assert_eq!((median, interval), ((runs + 1) as f64 / 2.0, ranks));
        }
    }

    #[test]
    fn a_change_is_real_only_if_it_is_clear_of_the_noise_and_large_enough() {
        let change = |before, after| Change::between(&timing(before), &timing(after)).to_string();
        assert_eq!(change(100..111, 205..216), "2.00× slower");
        assert_eq!(change(205..216, 100..111), "2.00× faster");
        assert_eq!(change(100..201, 115..216), "within the noise (+10.0%)");
        assert_eq!(change(995..1006, 1015..1026), "within the noise (+2.0%)");
        assert_eq!(change(100..101, 195..206), "too few runs to tell (+100.0%)");
    }

    #[test]
    fn runs_from_one_source_seldom_seem_to_differ() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut draw = || timing((0..10).map(|_| 100 + (300.0 * random.f64().powi(3)) as u64));
        let is_noise = |_: &i32| matches!(Change::between(&draw(), &draw()), Change::Noise(_));
        assert!((0..1000).filter(is_noise).count() >= 990);
    }
}
