//! The kernels that need no particular vectors.

use std::marker::PhantomData;

use crate::elementary::{is_ordinary, of_ordinary};
use crate::{Format, Function, LANES, Machine, Operation, Real};

#[inline(always)]
pub(crate) fn of_one<T: Real, const F: usize>(arguments: [T; 2]) -> T {
    let machine = &mut Scalar(PhantomData);
    match is_ordinary::<_, F>(machine, arguments) {
        true => of_ordinary::<_, F>(machine, arguments),
        false => Function::ALL[F].of_any(arguments),
    }
}

/// # Safety
/// As for [`crate::block_kernel`].
#[inline(always)]
pub(crate) unsafe fn of_block<T: Real, const F: usize>(a: *mut T, b: *const T, count: usize) {
    let machine = &mut Scalar(PhantomData);
    for at in (0..count).step_by(LANES) {
        // SAFETY: the caller's promise.
        let [xs, ys] = unsafe { [a.add(at), b.add(at)].map(|p| p.cast::<[T; LANES]>().read()) };
        let (mut results, mut unusual) = (xs, 0);
        for lane in 0..LANES {
            results[lane] = of_ordinary::<_, F>(machine, [xs[lane], ys[lane]]);
            unusual |= u32::from(!is_ordinary::<_, F>(machine, [xs[lane], ys[lane]])) << lane;
        }
        if unusual != 0 {
            mend(Function::ALL[F], [&xs, &ys], unusual, &mut results);
        }
        // SAFETY: likewise.
        unsafe { a.add(at).cast::<[T; LANES]>().write(results) };
    }
}

/// Asks the C library for the results of the lanes whose bits are set.
#[cold]
#[inline(never)]
pub(crate) fn mend<T: Real>(
    function: Function,
    [a, b]: [&[T]; 2],
    mut lanes: u32,
    results: &mut [T],
) {
    while lanes != 0 {
        let lane = lanes.trailing_zeros() as usize;
        results[lane] = function.of_any([a[lane], b[lane]]);
        lanes &= lanes - 1;
    }
}

/// Computes at once, with one float at a time. The compiler makes vectors of a loop over it.
pub(crate) struct Scalar<T>(pub PhantomData<T>);

impl<T: Real> Machine for Scalar<T> {
    type Float = T;
    type Mask = bool;

    #[inline(always)]
    fn format(&self) -> &'static Format {
        T::FORMAT
    }

    #[inline(always)]
    fn with_bits(&mut self, bits: u64) -> T {
        T::from_word(bits)
    }

    #[inline(always)]
    fn apply(&mut self, operation: Operation, a: T, b: T) -> T {
        a.apply(operation, b)
    }

    #[inline(always)]
    fn fma(&mut self, a: T, b: T, c: T) -> T {
        a.fma(b, c)
    }

    #[inline(always)]
    fn sqrt(&mut self, a: T) -> T {
        a.sqrt()
    }

    #[inline(always)]
    fn shift(&mut self, a: T, count: i32) -> T {
        a.shift(count)
    }

    #[inline(always)]
    fn less(&mut self, a: T, b: T) -> bool {
        a < b
    }

    #[inline(always)]
    fn equal(&mut self, a: T, b: T) -> bool {
        a == b
    }

    #[inline(always)]
    fn either(&mut self, a: bool, b: bool) -> bool {
        a | b
    }

    #[inline(always)]
    fn both(&mut self, a: bool, b: bool) -> bool {
        a & b
    }

    #[inline(always)]
    fn select(&mut self, mask: bool, yes: T, no: T) -> T {
        std::hint::select_unpredictable(mask, yes, no)
    }
}
