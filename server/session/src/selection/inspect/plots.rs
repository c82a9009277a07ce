//! Summaries of many numbers that are small enough to send: statistics, envelopes, bins and thumbnails.

use itertools::Itertools;

use super::Grid;
use crate::protocol::{
    Answer, Envelope, Histogram, HistogramRequest, ImageRequest, Pixels, PlotRequest, Refusal,
    Reply, Statistics,
};

/// The most points, bins, or pixels along one side.
const FINEST: u64 = 4096;
const MOST_CHANNELS: u64 = 4;

/// What is known of some numbers, none of them NaN.
#[derive(Clone, Copy)]
struct Tally {
    low: f64,
    high: f64,
    sum: f64,
    count: u64,
}

impl Tally {
    const EMPTY: Tally = Tally { low: f64::INFINITY, high: f64::NEG_INFINITY, sum: 0.0, count: 0 };

    fn add(&mut self, number: f64) {
        self.low = if number < self.low { number } else { self.low };
        self.high = if number > self.high { number } else { self.high };
        (self.sum, self.count) = (self.sum + number, self.count + 1);
    }

    fn add_finite(&mut self, number: f64) {
        if number.is_finite() {
            self.add(number);
        }
    }

    fn mean(self) -> f64 {
        self.sum / self.count as f64
    }
}

pub fn statistics(grid: &Grid<'_>) -> Result<Statistics, Refusal> {
    let mut tally = Tally::EMPTY;
    grid.for_each_number(|_, number| {
        if !number.is_nan() {
            tally.add(number);
        }
    })?;
    let known = |number: f64| (tally.count > 0).then(|| number.into());
    let (minimum, maximum, mean) = (known(tally.low), known(tally.high), known(tally.mean()));
    Ok(Statistics { minimum, maximum, mean, nans: grid.size() - tally.count, count: grid.size() })
}

/// The lowest and highest of each run of elements, so that no spike is lost.
pub fn line(whole: &Grid<'_>, &PlotRequest { axis, points }: &PlotRequest) -> Reply<Envelope> {
    let axis = axis.unwrap_or(whole.axes.len().saturating_sub(1));
    let grid = whole.along(&[axis])?;
    let (step, points) = blocks(grid.count[axis], points.unwrap_or(1000));
    let mut runs = vec![Tally::EMPTY; points];
    grid.for_each_number(|index, number| runs[(index[axis] / step) as usize].add_finite(number))?;
    Ok(Answer::default().with(Envelope {
        step,
        x: (0..points as u64).map(|run| grid.start[axis] + run * step).collect(),
        low: runs.iter().map(|run| finite(run.low)).collect(),
        high: runs.iter().map(|run| finite(run.high)).collect(),
    }))
}

fn finite(number: f64) -> Option<f64> {
    number.is_finite().then_some(number)
}

pub fn histogram(
    grid: &Grid<'_>,
    &HistogramRequest { bins }: &HistogramRequest,
) -> Reply<Histogram> {
    let (mut all, mut are_whole) = (Tally::EMPTY, true);
    grid.for_each_number(|_, number| {
        all.add_finite(number);
        are_whole &= !number.is_finite() || number == number as i64 as f64;
    })?;
    let edges = edges(all, are_whole, bins.unwrap_or(50).clamp(1, FINEST));
    let mut counts = vec![0_u64; edges.len() - 1];
    let (low, last) = (edges[0], counts.len() - 1);
    // In halves, as the whole range may overflow.
    let width = (edges[last + 1] / 2.0 - low / 2.0) / counts.len() as f64;
    grid.for_each_number(|_, number| {
        if number.is_finite() {
            counts[(((number / 2.0 - low / 2.0) / width) as usize).min(last)] += 1;
        }
    })?;
    Ok(Answer::default().with(Histogram { edges, counts, skipped: grid.size() - all.count }))
}

/// Each bin gets as many whole numbers as the next, or else the picture would be a comb.
fn edges(all: Tally, are_whole: bool, most: u64) -> Vec<f64> {
    let (low, high) = if all.count == 0 { (0.0, 0.0) } else { (all.low, all.high) };
    let (low, high, bins) = if are_whole || low == high {
        let (step, bins) = blocks(((high - low) as u64).saturating_add(1), most);
        (low - 0.5, low - 0.5 + step as f64 * bins as f64, bins as u64)
    } else {
        (low, high, most)
    };
    let share = |edge| edge as f64 / bins as f64;
    (0..=bins).map(|edge| low * (1.0 - share(edge)) + high * share(edge)).collect()
}

pub fn image(whole: &Grid<'_>, options: &ImageRequest) -> Reply<Pixels> {
    let (rows, columns) = (options.rows.unwrap_or(0), options.columns.unwrap_or(1));
    let free = [rows, columns].into_iter().chain(options.channels).collect_vec();
    let grid = whole.along(&free)?;
    let channels = options.channels.map_or(1, |axis| grid.count[axis]);
    if channels > MOST_CHANNELS {
        return Err(format!("an image has at most {MOST_CHANNELS} channels").into());
    }
    let (down, height) = blocks(grid.count[rows], options.height.unwrap_or(512));
    let (across, width) = blocks(grid.count[columns], options.width.unwrap_or(512));
    let mut pixels = vec![Tally::EMPTY; height * width * channels as usize];
    grid.for_each_number(|index, number| {
        let pixel = index[rows] / down * width as u64 + index[columns] / across;
        let channel = options.channels.map_or(0, |axis| index[axis]);
        pixels[(pixel * channels + channel) as usize].add_finite(number);
    })?;
    let seen = || pixels.iter().filter(|pixel| pixel.count > 0);
    Ok(Answer::default().with(Pixels {
        height,
        width,
        channels,
        step: [down, across],
        values: pixels.iter().map(|pixel| finite(pixel.mean())).collect(),
        minimum: seen().map(|pixel| pixel.low).reduce(f64::min).unwrap_or_default(),
        maximum: seen().map(|pixel| pixel.high).reduce(f64::max).unwrap_or_default(),
    }))
}

/// The length of a block, and how many there are, when `count` things go into at most `most` blocks.
fn blocks(count: u64, most: u64) -> (u64, usize) {
    let step = count.div_ceil(most.clamp(1, FINEST)).max(1);
    (step, count.div_ceil(step) as usize)
}
