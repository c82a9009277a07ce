//! Block kernels in the wide vectors of x86-64.

mod pair;
mod registers;

pub(crate) use pair::Pair;
pub(crate) use registers::{F32x8, F32x16, F64x4, F64x8};

use crate::elementary::{is_ordinary, of_ordinary};
use crate::scalar::mend;
use crate::{Function, Machine, Real};

/// A machine whose floats are vectors, laid out as arrays.
pub(crate) trait Vectors: Machine {
    type Element: Real;
    const LANES: usize;

    /// # Safety
    /// The processor has the features that these vectors need.
    unsafe fn new() -> Self;
    /// # Safety
    /// There are `LANES` floats, aligned to 16 bytes.
    unsafe fn load(&mut self, from: *const Self::Element) -> Self::Float;
    /// A bit for each lane.
    fn bits(&mut self, mask: Self::Mask) -> u32;
}

/// Takes groups of `A` while they last, and then at most one of `B` and one of `C`. Each has the
/// lanes of the one before or half of them, and `C` has [`crate::LANES`].
///
/// # Safety
/// As for [`crate::block_kernel`], and the processor has each kind of vector.
#[inline(always)]
pub(crate) unsafe fn of_block<A, B, C, const F: usize>(
    a: *mut A::Element,
    b: *const A::Element,
    count: usize,
) where
    A: Vectors,
    B: Vectors<Element = A::Element>,
    C: Vectors<Element = A::Element>,
{
    let mut at = 0;
    // SAFETY: the caller's promise.
    unsafe {
        while count - at >= A::LANES {
            of_group::<A, F>(a.add(at), b.add(at));
            at += A::LANES;
        }
        if const { B::LANES < A::LANES } && count - at >= B::LANES {
            of_group::<B, F>(a.add(at), b.add(at));
            at += B::LANES;
        }
        if const { C::LANES < B::LANES } && at < count {
            of_group::<C, F>(a.add(at), b.add(at));
        }
    }
}

/// # Safety
/// As for [`Vectors::new`] and [`Vectors::load`].
#[inline(always)]
unsafe fn of_group<V: Vectors, const F: usize>(a: *mut V::Element, b: *const V::Element) {
    // SAFETY: the caller's promise. Both arguments are read before `a` is written.
    unsafe {
        let (function, machine) = (Function::ALL[F], &mut V::new());
        let x = machine.load(a);
        let y = if function.arity() == 2 { machine.load(b) } else { x };
        let ordinary = is_ordinary::<_, F>(machine, [x, y]);
        let unusual = machine.bits(ordinary) ^ (u32::MAX >> (32 - V::LANES));
        a.cast::<V::Float>().write_unaligned(of_ordinary::<_, F>(machine, [x, y]));
        if unusual != 0 {
            let saved = [x, y];
            let elements = std::slice::from_raw_parts(saved.as_ptr().cast(), 2 * V::LANES);
            let results = std::slice::from_raw_parts_mut(a, V::LANES);
            mend(function, elements.split_at(V::LANES).into(), unusual, results);
        }
    }
}
