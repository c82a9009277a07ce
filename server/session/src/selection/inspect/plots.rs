//! Summaries of many numbers that are small enough to send: statistics, envelopes and bins.

use super::Grid;
use super::tally::{FINEST, Tally, blocks};
use crate::protocol::{
    Answer, Envelope, Histogram, HistogramRequest, PlotRequest, Refusal, Reply, Statistics,
};

pub fn statistics(grid: &Grid<'_>) -> Result<Statistics, Refusal> {
    let (mut finite, mut infinite) = (Tally::EMPTY, Tally::EMPTY);
    let (mut first_nan, mut first_infinity) = (None, None);
    grid.for_each_number(|index, number| {
        if number.is_finite() {
            finite.add(number);
        } else if number.is_nan() {
            first_nan.get_or_insert_with(|| grid.absolute(index));
        } else {
            first_infinity.get_or_insert_with(|| grid.absolute(index));
            infinite.merge(Tally { low: number, high: number, sum: number, count: 1 });
        }
    })?;
    let mut all = finite;
    all.merge(infinite);
    let known = |number: f64| (all.count > 0).then(|| number.into());
    Ok(Statistics {
        minimum: known(all.low),
        maximum: known(all.high),
        mean: known(all.sum / all.count as f64),
        bounds: finite.bounds(),
        nans: grid.size() - all.count,
        infinities: infinite.count,
        first_nan,
        first_infinity,
        count: grid.size(),
    })
}

/// The lowest and highest of each run of elements, so that no spike is lost.
pub fn line(whole: &Grid<'_>, request: &PlotRequest) -> Reply<Envelope> {
    let axis = request.axis.unwrap_or(whole.axes.len().saturating_sub(1));
    let (grid, is_sampled) = (whole.along(&[axis])?, request.sampled == Some(true));
    let (step, points) = blocks(grid.count[axis], request.points.unwrap_or(1000));
    let (mut runs, mut odd) = (vec![Tally::EMPTY; points], vec![None; points]);
    grid.for_each_number(|index, number| {
        let (run, is_first) = ((index[axis] / step) as usize, index[axis].is_multiple_of(step));
        if !number.is_finite() {
            odd[run].get_or_insert(grid.start[axis] + index[axis]);
        } else if is_first || !is_sampled {
            runs[run].add(number);
        }
    })?;
    let (low, high) = runs.iter().map(|run| run.bounds().map(Into::into).unzip()).unzip();
    Ok(Answer::default().with(Envelope {
        step,
        x: (0..points as u64).map(|run| grid.start[axis] + run * step).collect(),
        low,
        high,
        odd: odd.into_iter().flatten().collect(),
    }))
}

pub fn histogram(
    grid: &Grid<'_>,
    &HistogramRequest { bins, within }: &HistogramRequest,
) -> Reply<Histogram> {
    let [from, to] = within.unwrap_or([f64::MIN, f64::MAX]);
    let (mut all, mut are_whole, mut skipped) = (Tally::EMPTY, true, 0);
    grid.for_each_number(|_, number| {
        skipped += u64::from(!number.is_finite());
        are_whole &= !number.is_finite() || number == number as i64 as f64;
        if (from..=to).contains(&number) {
            all.add(number);
        }
    })?;
    let asked = within.map(|_| if are_whole { [from.ceil(), to.floor()] } else { [from, to] });
    let bounds = asked.filter(|[low, high]| low <= high).or(all.bounds());
    let bounds = bounds.or(within.map(|_| [from.round(); 2])).unwrap_or_default();
    let edges = edges(bounds, are_whole, bins.unwrap_or(50).clamp(1, FINEST));
    let mut counts = vec![0_u64; edges.len() - 1];
    let (low, last) = (edges[0], counts.len() - 1);
    // In halves, as the whole range may overflow.
    let width = (edges[last + 1] / 2.0 - low / 2.0) / counts.len() as f64;
    grid.for_each_number(|_, number| {
        if (from..=to).contains(&number) {
            counts[(((number / 2.0 - low / 2.0) / width) as usize).min(last)] += 1;
        }
    })?;
    Ok(Answer::default().with(Histogram { edges, counts, skipped }))
}

/// Each bin gets as many whole numbers as the next, or else the picture would be a comb.
fn edges([low, high]: [f64; 2], are_whole: bool, most: u64) -> Vec<f64> {
    let (low, high, bins) = if are_whole || low == high {
        let (step, bins) = blocks(((high - low) as u64).saturating_add(1), most);
        (low - 0.5, low - 0.5 + step as f64 * bins as f64, bins as u64)
    } else {
        (low, high, most)
    };
    let share = |edge| edge as f64 / bins as f64;
    (0..=bins).map(|edge| low * (1.0 - share(edge)) + high * share(edge)).collect()
}
