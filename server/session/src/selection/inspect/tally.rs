//! What is known of a block of numbers, and how a length is cut into blocks.

/// The most points, bins, or pixels along one side.
pub const FINEST: u64 = 4096;

/// Of the finite numbers only.
#[derive(Clone, Copy)]
pub struct Tally {
    pub low: f64,
    pub high: f64,
    pub sum: f64,
    pub count: u64,
}

impl Tally {
    pub const EMPTY: Tally =
        Tally { low: f64::INFINITY, high: f64::NEG_INFINITY, sum: 0.0, count: 0 };

    pub fn add(&mut self, number: f64) {
        if number.is_finite() {
            self.merge(Tally { low: number, high: number, sum: number, count: 1 });
        }
    }

    pub fn merge(&mut self, other: Tally) {
        self.low = if other.low < self.low { other.low } else { self.low };
        self.high = if other.high > self.high { other.high } else { self.high };
        (self.sum, self.count) = (self.sum + other.sum, self.count + other.count);
    }

    pub fn bounds(self) -> Option<[f64; 2]> {
        (self.count > 0).then_some([self.low, self.high])
    }

    /// It lies within the bounds, though the sum is rounded and may overflow.
    pub fn mean(self) -> Option<f64> {
        self.bounds().map(|[low, high]| (self.sum / self.count as f64).max(low).min(high))
    }
}

/// The length of a block, and how many there are, when `count` things go into at most `most` blocks.
pub fn blocks(count: u64, most: u64) -> (u64, usize) {
    let step = count.div_ceil(most.clamp(1, FINEST)).max(1);
    (step, count.div_ceil(step) as usize)
}
