//! Every version that this processor can run, against the C library and against the others.

use crate::blocks::versions;
use crate::{Function, LANES, Real};

const FUNCTIONS: [Function; 5] =
    [Function::Exp, Function::Log, Function::Tanh, Function::Sin, Function::Cos];

/// Special values, every binade, dense runs of modest numbers, and angles near a quarter turn.
fn arguments<T: Real>() -> Vec<T> {
    let golden = |at: u32| (f64::from(at) * 0.618_033_988_749_894_9).fract();
    let special = [0.0, f64::INFINITY, f64::NAN, f64::MIN_POSITIVE, 5e-324, 1e-40, 1.0, f64::MAX];
    let binades = (0..8400).map(|at| (1.0 + golden(at)) * f64::from(at as i32 / 4 - 1076).exp2());
    let runs = [1.0, 4.0, 25.0, 110.0, 760.0, 4e4, 2e8]
        .into_iter()
        .flat_map(|scale| (0..20_000).map(move |at| scale * golden(at)));
    let turns = (0..20_000).map(|at| f64::from(at) * std::f64::consts::FRAC_PI_2);
    let sizes: Vec<f64> = special.into_iter().chain(binades).chain(runs).chain(turns).collect();
    [1.0, -1.0].iter().flat_map(|sign| sizes.iter().map(move |x| T::nearest(sign * x))).collect()
}

fn check<T: Real>() {
    let arguments = arguments::<T>();
    for function in FUNCTIONS {
        let versions = versions(function, size_of::<T>());
        // SAFETY: the processor has the features of each version that is listed.
        let of_one = |x: T| T::from_word(unsafe { versions[0].1(x.to_word()) });
        for &x in &arguments {
            let (actual, expected) = (of_one(x), T::nearest(function.of_any(x.into())));
            let are_nan = [actual, expected].iter().all(|&y| y.into().is_nan());
            // The C library's own `tanh` is off by up to two.
            let allowed = if function == Function::Tanh { 2 } else { 1 };
            let units = actual.to_word().abs_diff(expected.to_word());
            assert!(are_nan || units <= allowed, "{function:?} {:e}: {units}", x.into());
        }
        for (block, _) in &versions {
            for xs in arguments.chunks(3 * LANES - 5).step_by(3) {
                let mut ys = [xs[0]; 3 * LANES];
                ys[..xs.len()].copy_from_slice(xs);
                // SAFETY: likewise, and there is room up to a multiple of the lanes.
                unsafe { block(ys.as_mut_ptr().cast(), xs.len()) };
                for (&x, y) in xs.iter().zip(ys) {
                    assert_eq!(y.to_word(), of_one(x).to_word(), "{function:?} {:e}", x.into());
                }
            }
        }
    }
}

#[test]
fn doubles_are_near_the_c_library_and_the_same_in_every_version() {
    check::<f64>();
}

#[test]
fn singles_are_near_the_c_library_and_the_same_in_every_version() {
    check::<f32>();
}
