//! Numbers of twice the precision, for the steps whose rounding would show in a result.

use super::number::{Condition, Number, Operand};
use crate::Machine;

/// `high + low`, not yet added.
#[derive(Clone, Copy)]
pub struct Sum<N> {
    pub high: N,
    pub low: N,
}

impl<M: Machine> Number<'_, M> {
    #[inline(always)]
    pub fn exact_sum(self, other: Self) -> Sum<Self> {
        let high = self + other;
        let taken = high - self;
        Sum { high, low: (self - (high - taken)) + (other - taken) }
    }

    /// Exact if `self` is zero, or no smaller than `small`.
    #[inline(always)]
    pub fn plus_smaller(self, small: Self) -> Sum<Self> {
        let high = self + small;
        Sum { high, low: (self - high) + small }
    }

    /// `self + a * b`, where `self` is zero or about twice the product or more.
    #[inline(always)]
    pub fn plus_product(self, a: Self, b: impl Operand<M>) -> Sum<Self> {
        let high = a.fma(b, self);
        Sum { high, low: a.fma(b, self - high) }
    }

    #[inline(always)]
    pub fn exact_product(self, other: Self) -> Sum<Self> {
        let high = self * other;
        Sum { high, low: self.fma(other, -high) }
    }

    #[inline(always)]
    pub fn widened(self) -> Sum<Self> {
        // Adding a negative zero changes nothing, so compilers leave it out.
        Sum { high: self, low: self.constant(-0.0) }
    }
}

impl<'m, M: Machine> Sum<Number<'m, M>> {
    #[inline(always)]
    pub fn select(condition: Condition<'m, M>, yes: Self, no: Self) -> Self {
        Sum { high: condition.select(yes.high, no.high), low: condition.select(yes.low, no.low) }
    }

    #[inline(always)]
    pub fn rounded(self) -> Number<'m, M> {
        self.high + self.low
    }

    #[inline(always)]
    pub fn plus_low(self, low: Number<'m, M>) -> Self {
        Sum { high: self.high, low: self.low + low }
    }

    #[inline(always)]
    pub fn over(self, divisor: Self) -> Self {
        let reciprocal = 1.0 / divisor.high;
        let high = self.high * reciprocal;
        let residue = (-high).fma(divisor.high, self.high) + self.low;
        Sum { high, low: (-high).fma(divisor.low, residue) * reciprocal }
    }

    #[inline(always)]
    pub fn root(self) -> Self {
        let high = self.high.sqrt();
        let residue = (-high).fma(high, self.high) + self.low;
        // The least normal only keeps a root of zero from dividing by it.
        Sum { high, low: residue / high.fma(2.0, high.format().least_normal) }
    }
}
