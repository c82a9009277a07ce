//! Two vectors in step, so that one has work to do while the other waits for a result.

use super::Vectors;
use crate::{Format, Machine, Operation};

pub(crate) struct Pair<V>(V);

impl<V: Vectors> Vectors for Pair<V> {
    type Element = V::Element;
    const LANES: usize = 2 * V::LANES;

    #[inline(always)]
    unsafe fn new() -> Self {
        // SAFETY: the caller's promise.
        Pair(unsafe { V::new() })
    }

    #[inline(always)]
    unsafe fn load(&mut self, from: *const V::Element) -> Self::Float {
        // SAFETY: the caller's promise.
        unsafe { [self.0.load(from), self.0.load(from.add(V::LANES))] }
    }

    #[inline(always)]
    fn bits(&mut self, mask: Self::Mask) -> u32 {
        self.0.bits(mask[0]) | self.0.bits(mask[1]) << V::LANES
    }
}

impl<V: Machine> Machine for Pair<V> {
    type Float = [V::Float; 2];
    type Mask = [V::Mask; 2];

    #[inline(always)]
    fn format(&self) -> &'static Format {
        self.0.format()
    }

    #[inline(always)]
    fn with_bits(&mut self, bits: u64) -> Self::Float {
        [self.0.with_bits(bits); 2]
    }

    #[inline(always)]
    fn apply(&mut self, operation: Operation, a: Self::Float, b: Self::Float) -> Self::Float {
        [self.0.apply(operation, a[0], b[0]), self.0.apply(operation, a[1], b[1])]
    }

    #[inline(always)]
    fn fma(&mut self, a: Self::Float, b: Self::Float, c: Self::Float) -> Self::Float {
        [self.0.fma(a[0], b[0], c[0]), self.0.fma(a[1], b[1], c[1])]
    }

    #[inline(always)]
    fn sqrt(&mut self, a: Self::Float) -> Self::Float {
        [self.0.sqrt(a[0]), self.0.sqrt(a[1])]
    }

    #[inline(always)]
    fn shift(&mut self, a: Self::Float, count: i32) -> Self::Float {
        [self.0.shift(a[0], count), self.0.shift(a[1], count)]
    }

    #[inline(always)]
    fn less(&mut self, a: Self::Float, b: Self::Float) -> Self::Mask {
        [self.0.less(a[0], b[0]), self.0.less(a[1], b[1])]
    }

    #[inline(always)]
    fn equal(&mut self, a: Self::Float, b: Self::Float) -> Self::Mask {
        [self.0.equal(a[0], b[0]), self.0.equal(a[1], b[1])]
    }

    #[inline(always)]
    fn both(&mut self, a: Self::Mask, b: Self::Mask) -> Self::Mask {
        [self.0.both(a[0], b[0]), self.0.both(a[1], b[1])]
    }

    #[inline(always)]
    fn either(&mut self, a: Self::Mask, b: Self::Mask) -> Self::Mask {
        [self.0.either(a[0], b[0]), self.0.either(a[1], b[1])]
    }

    #[inline(always)]
    fn select(&mut self, mask: Self::Mask, yes: Self::Float, no: Self::Float) -> Self::Float {
        [self.0.select(mask[0], yes[0], no[0]), self.0.select(mask[1], yes[1], no[1])]
    }
}
