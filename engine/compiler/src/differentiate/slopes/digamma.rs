//! The slope of `lgamma`, in `f64`.

use std::f64::consts::PI;

use super::Maths;
use crate::ir::{Atom, BinaryOp, UnaryOp};

/// The function's positive root, as the nearest float and what is left over.
const ROOT: (f64, f64) = (1.461_632_144_968_362_2, 9.549_995_429_965_697e-17);
/// How far an argument is raised before the asymptotic series is used.
const STEPS: u8 = 10;
/// `log z - digamma z`, by powers of `1 / z` from the first.
const SERIES: [f64; 12] = [
    0.5,
    1. / 12.,
    0.,
    -1. / 120.,
    0.,
    1. / 252.,
    0.,
    -1. / 240.,
    0.,
    1. / 132.,
    0.,
    -691. / 32760.,
];

impl Maths<'_> {
    pub(super) fn digamma(&mut self, x: Atom) -> Atom {
        let (zero, one) = (self.number(0.0), self.number(1.0));
        let is_negative = self.builder.binary(BinaryOp::Lt, x, zero);
        let reflected = self.builder.sub(one, x);
        let positive = self.builder.select(is_negative, reflected, x);
        let digamma = self.digamma_of_positive(positive);
        // Whole periods go first, as their product with π would round the rest away.
        let whole = self.apply(UnaryOp::Round, x);
        let fraction = self.builder.sub(x, whole);
        let angle = self.times(PI, fraction);
        let angle = self.builder.select(is_negative, angle, one);
        let tangent = self.apply(UnaryOp::Tan, angle);
        let reflection = self.div(self.number(PI), tangent);
        let reflection = self.builder.select(is_negative, reflection, zero);
        let slope = self.builder.sub(digamma, reflection);
        self.unless_equal(x, self.number(f64::INFINITY), slope, x)
    }

    /// Each term is taken less its value at the root. All of them then have the sign of the distance
    /// from there, so nothing cancels.
    fn digamma_of_positive(&mut self, x: Atom) -> Atom {
        let distance = self.builder.sub(x, self.number(ROOT.0));
        let distance = self.builder.sub(distance, self.number(ROOT.1));
        let at_root = 1.0 / (ROOT.0 + f64::from(STEPS));
        let growth = self.times(at_root, distance);
        let mut total = self.apply(UnaryOp::Log1p, growth);
        for step in (0..STEPS).map(f64::from) {
            let raised = self.builder.add(x, self.number(step));
            let share = self.times(1.0 / (ROOT.0 + step), distance);
            let term = self.div(share, raised);
            total = self.builder.add(total, term);
        }
        let raised = self.builder.add(x, self.number(STEPS.into()));
        let inverse = self.div(self.number(1.0), raised);
        // Horner's rule twice over gives the series' divided difference between the two points.
        let (mut coefficient, mut divided) = (0.0, self.number(0.0));
        for term in SERIES.into_iter().rev() {
            coefficient = coefficient * at_root + term;
            let carried = self.mul(divided, inverse);
            divided = self.builder.add(carried, self.number(coefficient));
        }
        let gap = self.mul(growth, inverse);
        let series = self.mul(gap, divided);
        self.builder.add(total, series)
    }
}
