//! Judges one slope by central differences at several steps.
//!
//! A difference is blurred by the rounding of the function's values, which grows as the step shrinks,
//! and by the function's bending, which does the opposite. A verdict needs both to be small.

use compiler::ir::Prim;

/// Multiples of the usual step, in the order tried. Shorter ones suit a kink or a pole nearby, and
/// longer ones a function whose value is large.
const STEPS: [f64; 7] = [1.0, 1. / 16., 1. / 256., 16.0, 256.0, 4096.0, 1. / 4096.];

/// From the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Agrees,
    /// The differences can't tell, at this precision or at these steps.
    Inconclusive,
    Differs,
}

pub struct Judgement {
    pub verdict: Verdict,
    pub difference: f64,
    /// Whether it agrees only in that both numbers are too small to matter.
    pub is_negligible: bool,
}

pub struct Judge {
    /// The type that the function is written in.
    pub written: Prim,
    /// The type that its values are computed in.
    pub computed: Prim,
    pub largest_slope: f64,
    pub largest_input: f64,
    /// The function's value at the point.
    pub centre: f64,
}

/// Moves one element by about a step, and gives where it landed and the function's value there.
pub type Sampler<'a> = dyn FnMut(f64) -> (f64, f64) + 'a;

#[derive(Clone, Copy)]
struct Difference {
    step: f64,
    slope: f64,
    /// How far rounding may have moved the slope.
    rounding: f64,
    /// Half the gap between the slopes on the two sides.
    bend: f64,
}

impl Difference {
    /// How far the true slope may be from this one, given the difference at half the step.
    fn blur(self, finer: Difference) -> f64 {
        // Of a smooth function, half the step leaves half the bend. What is left over is a kink.
        let kink = (2.0 * finer.bend - self.bend).abs();
        finer.rounding + 2.0 * (self.slope - finer.slope).abs() + kink
    }

    /// Whether the function clearly rises on one side and falls on the other, about as steeply.
    fn climbs(&self) -> bool {
        self.slope.abs() > (4.0 * self.bend).max(self.rounding)
    }
}

impl Judge {
    pub fn tolerance(&self) -> f64 {
        match self.written {
            Prim::F16 => 1e-1,
            Prim::F32 => 1e-2,
            _ => 1e-5,
        }
    }

    /// A slope of this size is as good as zero beside the rest of the gradient.
    pub fn negligible(&self) -> f64 {
        self.tolerance() * if self.largest_slope > 0.0 { self.largest_slope.min(1.0) } else { 1.0 }
    }

    pub fn judge(&self, derivative: f64, x: f64, sample: &mut Sampler<'_>) -> Judgement {
        let judged = |verdict, difference| Judgement { verdict, difference, is_negligible: false };
        let usual = usual_step(self.computed, x);
        let relative = (x != 0.0 && x.abs() < 1.0).then(|| usual * x.abs());
        let mut tried = Vec::new();
        for step in STEPS.map(|factor| usual * factor).into_iter().chain(relative) {
            let found = self.difference(step, sample);
            let is_flat = found.slope == 0.0;
            // A step may be lost in rounding, or land a whole period away, after another has climbed.
            let has_climbed = tried.iter().any(Difference::climbs);
            if is_flat && derivative == 0.0 && found.rounding <= self.negligible() && !has_climbed {
                // A staircase, as rounding to a few decimals makes, is flat only at short steps.
                let coarse = self.difference(usual_step(self.written, x), sample);
                return match coarse.climbs() && coarse.slope.abs() > self.negligible() {
                    true => judged(Verdict::Inconclusive, coarse.slope),
                    false => judged(Verdict::Agrees, 0.0),
                };
            }
            if !is_flat && relative_error(derivative, found.slope) <= self.tolerance() {
                return judged(Verdict::Agrees, found.slope);
            }
            if !is_flat || step >= usual {
                tried.push(found);
            }
        }
        let mut blurred = Vec::new();
        for &found in &tried {
            let finer = self.difference(found.step / 2.0, sample);
            // Richardson's extrapolation takes out the bending, so that a long step can serve.
            let extrapolated = (4.0 * finer.slope - found.slope) / 3.0;
            if derivative != 0.0 && relative_error(derivative, extrapolated) <= self.tolerance() {
                return judged(Verdict::Agrees, extrapolated);
            }
            blurred.push((found, found.blur(finer)));
        }
        let sharpest = blurred
            .into_iter()
            .filter(|(_, blur)| blur.is_finite())
            .min_by(|a, b| a.1.total_cmp(&b.1));
        let Some((best, blur)) = sharpest else {
            let verdict =
                if derivative.is_nan() { Verdict::Differs } else { Verdict::Inconclusive };
            return judged(verdict, tried[0].slope);
        };
        let difference = if best.slope.abs() <= blur { 0.0 } else { best.slope };
        let gap = (derivative - difference).abs();
        // A long step may stride over a ripple that the short ones see.
        let is_confirmed = tried.iter().filter(|it| it.step < best.step).all(|it| {
            let slack = 10.0 * (it.rounding + blur) + 0.1 * best.slope.abs() + 1e-5 * gap;
            !it.slope.is_finite() || (it.slope - best.slope).abs() <= slack
        });
        // A small value may be what is left of large ones, and have their rounding. Then only a slope
        // that two steps both measure is sure.
        let hidden = 2.0 * epsilon(self.computed) * self.largest_input.max(1.0) / best.step;
        let alike = tried.iter().filter(|it| relative_error(it.slope, difference) < 1e-3).count();
        let error = relative_error(derivative, difference);
        let is_clear = gap > 4.0 * (blur + hidden) || difference != 0.0 && alike > 1 && error > 0.5;
        if derivative.is_nan() || is_clear && is_confirmed && error > self.tolerance() {
            return judged(Verdict::Differs, difference);
        }
        if derivative.abs().max(difference.abs()) + blur <= self.negligible() {
            return Judgement { is_negligible: true, ..judged(Verdict::Agrees, difference) };
        }
        judged(Verdict::Inconclusive, best.slope)
    }

    fn difference(&self, step: f64, sample: &mut Sampler<'_>) -> Difference {
        let [(ahead, high), (behind, low)] = [step, -step].map(sample);
        let (width, height) = (ahead - behind, high.abs().max(low.abs()));
        Difference {
            step,
            slope: (high - low) / width,
            rounding: 4.0 * epsilon(self.computed) * height / width,
            bend: ((high - self.centre) + (low - self.centre)).abs() / width,
        }
    }
}

/// Relative to the larger of the two. It's infinite if either isn't finite.
pub fn relative_error(a: f64, b: f64) -> f64 {
    match a.abs().max(b.abs()) {
        _ if !a.is_finite() || !b.is_finite() => f64::INFINITY,
        0.0 => 0.0,
        size => (a - b).abs() / size,
    }
}

/// It balances rounding against bending, for a function whose derivatives are about as large as it is.
fn usual_step(prim: Prim, x: f64) -> f64 {
    epsilon(prim).cbrt() * x.abs().max(1.0)
}

fn epsilon(prim: Prim) -> f64 {
    match prim {
        Prim::F16 => 1e-3,
        Prim::F32 => f32::EPSILON.into(),
        _ => f64::EPSILON,
    }
}
