//! Every version that this processor can run, against the C library and against the others.

mod arguments;
mod exact;

use self::arguments::arguments;
use crate::{Function, LANES, Real};

unsafe extern "C" {
    safe fn erf(x: f64) -> f64;
    safe fn erfc(x: f64) -> f64;
    safe fn asinh(x: f64) -> f64;
    safe fn acosh(x: f64) -> f64;
    safe fn atanh(x: f64) -> f64;
}

fn reference<T: Real>(function: Function, arguments: [T; 2]) -> T {
    let library = match function {
        Function::Erf => erf,
        Function::Erfc => erfc,
        Function::Asinh => asinh,
        Function::Acosh => acosh,
        Function::Atanh => atanh,
        // For `cbrt` that is `libm`'s, which rounds correctly. glibc's is off by up to three units.
        _ => return function.of_any(arguments),
    };
    T::nearest(library(arguments[0].into()))
}

/// In units in the last place. Where it's over one, the C library's own error makes it so: singles
/// are compared with its doubles, which are as good as exact.
fn allowance<T: Real>(function: Function) -> u64 {
    use Function::*;
    match function {
        Tanh | Log10 | Sinh | Asinh | Acosh | Atanh => T::FORMAT.choose(1, 2),
        LogGamma => T::FORMAT.choose(1, 3),
        Erfc => T::FORMAT.choose(1, 4),
        _ => 1,
    }
}

fn check_accuracy<T: Real>() {
    for &function in Function::ALL {
        for [a, b] in arguments::<T>(function) {
            let (actual, expected) = (function.apply(a, b), reference(function, [a, b]));
            let are_nan = [actual, expected].iter().all(|&y| y.into().is_nan());
            let units = actual.to_word().abs_diff(expected.to_word());
            let (a, b) = (a.into(), b.into());
            assert!(
                are_nan || units <= allowance::<T>(function),
                "{function:?} {a:e} {b:e}: {units}"
            );
        }
    }
}

#[repr(align(64))]
struct Block<T>([T; 5 * LANES]);

fn check_versions<T: Real>() {
    for &function in Function::ALL {
        let arguments = arguments::<T>(function);
        for version in T::versions().iter().filter(|version| (version.is_supported)()) {
            let (block, scalar) =
                (version.blocks[function as usize], version.scalars[function as usize]);
            for (at, pairs) in arguments.chunks_exact(5 * LANES).step_by(3).enumerate() {
                let [mut a, b] = [0, 1].map(|side| Block(std::array::from_fn(|i| pairs[i][side])));
                let (count, is_aliased) = (LANES * (1 + at % 5), at % 7 == 6);
                let first = a.0.as_mut_ptr();
                // SAFETY: the version is supported, and the blocks are long enough and aligned.
                unsafe { block(first, if is_aliased { first } else { b.0.as_ptr() }, count) };
                for (lane, &[x, y]) in pairs.iter().enumerate() {
                    let y = if is_aliased { x } else { y };
                    let (result, place) = (function.apply(x, y), (function, x.into(), y.into()));
                    let expected = if lane < count { result } else { x };
                    assert_eq!(a.0[lane].to_word(), expected.to_word(), "{place:?}");
                    // SAFETY: the version is supported.
                    assert_eq!(unsafe { scalar(x, y) }.to_word(), result.to_word(), "{place:?}");
                }
            }
        }
    }
}

#[test]
fn doubles_are_near_the_c_library() {
    check_accuracy::<f64>();
}

#[test]
fn singles_are_near_the_c_library() {
    check_accuracy::<f32>();
}

/// The C library's `erfc` is too loose a check. These values are mpmath's, at 40 digits.
#[test]
fn erfc_is_near_its_true_value() {
    let values: [(f64, f64); 12] = [
        (-1.7, 1.9837904585907746),
        (-0.3, 1.3286267594591274),
        (0.01, 0.9887165844441503),
        (0.6, 0.3961439091520741),
        (1.2, 0.08968602177036464),
        (2.1, 0.002979466656332984),
        (3.7, 1.6715105790914599e-07),
        (6.3, 5.124221687395715e-19),
        (11.9, 1.492507107898131e-63),
        (19.4, 1.0279620021975444e-165),
        (26.4, 4.4017768588035426e-305),
        (27.1, 2.33e-321),
    ];
    for (x, expected) in values {
        assert!(Function::Erfc.apply(x, x).to_bits().abs_diff(expected.to_bits()) <= 1, "{x}");
    }
}

/// Likewise, and on each side of every change of method.
#[test]
fn log_gamma_is_near_its_true_value() {
    let values: [(f64, f64); 16] = [
        (1e-09, 20.723265836369194),
        (0.11, 2.1532362791078685),
        (0.366, 0.8881953447083105),
        (0.4999, 0.5725613186041184),
        (0.5, 0.5723649429247001),
        (0.93, 0.04457948658927966),
        (1.0000001, -5.772155829918507e-08),
        (1.4616, -0.12148629003589732),
        (1.5, -0.12078223763524522),
        (1.9999, -4.227520877215346e-05),
        (2.3, 0.15418945495963046),
        (2.5, 0.2846828704729192),
        (3.1, 0.7873750832738625),
        (9.75, 12.242204940050762),
        (171.3, 708.1149470389969),
        (4000000000000000.0, 1.3970028302412229e+17),
    ];
    for (x, expected) in values {
        assert!(Function::LogGamma.apply(x, x).to_bits().abs_diff(expected.to_bits()) <= 1, "{x}");
    }
}

#[test]
fn every_version_gives_the_same_bits() {
    check_versions::<f64>();
    check_versions::<f32>();
}

#[test]
fn common_arguments_need_no_c_library() {
    fn check<T: Real>(function: Function, arguments: [f64; 2]) {
        let machine = &mut crate::scalar::Scalar(std::marker::PhantomData);
        let is_ordinary = function.is_ordinary(machine, arguments.map(T::nearest));
        assert!(is_ordinary, "{function:?} {arguments:?}");
    }
    let harmless = Function::ALL.iter().map(|&function| (function, [function.harmless(); 2]));
    let powers = [[-2.0, 3.0], [-2.5, -4.0], [0.0, 2.5], [0.0, 0.0], [-0.0, -1.0], [0.01, 500.0]];
    let zeros = [Function::Atan2, Function::Hypot, Function::Cbrt].map(|f| (f, [0.0; 2]));
    let ones = [Function::Asin, Function::Acos, Function::Acosh].map(|f| (f, [1.0; 2]));
    let powers = powers.map(|arguments| (Function::Pow, arguments));
    for (function, arguments) in harmless.chain(powers).chain(zeros).chain(ones) {
        check::<f32>(function, arguments);
        check::<f64>(function, arguments);
    }
}
