//! Each elementary function of a block of floats, and of one.

use std::marker::PhantomData;

use crate::elementary::Function;
use crate::machine::{Native, Real};

/// A block has room for a multiple of this many floats.
pub const LANES: usize = 16;

/// Replaces each of `count` floats by the function of it. What follows them, up to the next multiple
/// of [`LANES`], is overwritten. Like all that generated code calls, it gives a word: the count.
type Block = unsafe extern "C" fn(floats: *mut u8, count: usize) -> usize;
/// From the bits of a float to the bits of the result.
type Scalar = unsafe extern "C" fn(bits: u64) -> u64;

/// One function of one type, for each set of features: the widest that the processor has is first.
type Versions = Vec<(Block, Scalar)>;

/// For `f32` if `bytes` is four, and otherwise for `f64`.
pub fn block_kernel(function: Function, bytes: usize) -> Block {
    versions(function, bytes)[0].0
}

pub fn scalar_kernel(function: Function, bytes: usize) -> Scalar {
    versions(function, bytes)[0].1
}

pub(crate) fn versions(function: Function, bytes: usize) -> Versions {
    if bytes == 4 { versions_for::<f32>(function) } else { versions_for::<f64>(function) }
}

fn versions_for<T: Real>(function: Function) -> Versions {
    macro_rules! version {
        ($function:expr $(, $features:literal)?) => {{
            $(#[target_feature(enable = $features)])?
            unsafe extern "C" fn block<T: Real>(floats: *mut u8, count: usize) -> usize {
                // SAFETY: the promise of whoever calls a `Block`.
                of_block($function, unsafe { padded::<T>(floats.cast(), count) });
 count
            }
            $(#[target_feature(enable = $features)])?
            unsafe extern "C" fn scalar<T: Real>(bits: u64) -> u64 {
                of_one($function, T::from_word(bits)).to_word()
            }
            (block::<T> as Block, scalar::<T> as Scalar)
        }};
    }
    macro_rules! supported {
        ($function:expr) => {{
            let mut versions = Vec::new();
            #[cfg(target_arch = "x86_64")]
            {
                if is_x86_feature_detected!("avx512dq") {
                    versions.push(version!($function, "avx512dq"));
                }
                if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
                    versions.push(version!($function, "avx2,fma"));
                }
            }
            versions.push(version!($function));
            versions
        }};
    }
    match function {
        Function::Exp => supported!(Function::Exp),
        Function::Log => supported!(Function::Log),
        Function::Tanh => supported!(Function::Tanh),
        Function::Sin => supported!(Function::Sin),
        Function::Cos => supported!(Function::Cos),
    }
}

/// # Safety
/// There are `count` floats, and room up to the next multiple of [`LANES`].
#[inline(always)]
unsafe fn padded<'a, T: Real>(floats: *mut T, count: usize) -> &'a mut [[T; LANES]] {
    let groups = count.div_ceil(LANES);
    // SAFETY: the caller's promise. The padding is written before a reference covers it.
    unsafe {
        (count..groups * LANES).for_each(|at| floats.add(at).write(T::nearest(1.0)));
        std::slice::from_raw_parts_mut(floats.cast(), groups)
    }
}

#[inline(always)]
fn of_block<T: Real>(function: Function, groups: &mut [[T; LANES]]) {
    let (machine, floats) = (&mut Native(PhantomData), groups.as_flattened_mut());
    let mut are_ordinary = true;
    for &x in &*floats {
        are_ordinary &= function.is_ordinary(machine, x);
    }
    if are_ordinary {
        for x in floats {
            *x = function.of_ordinary(machine, *x);
        }
    } else {
        for x in floats {
            *x = of_one(function, *x);
        }
    }
}

#[inline(always)]
fn of_one<T: Real>(function: Function, x: T) -> T {
    let machine = &mut Native(PhantomData);
    match function.is_ordinary(machine, x) {
        true => function.of_ordinary(machine, x),
        false => T::nearest(function.of_any(x.into())),
    }
}
