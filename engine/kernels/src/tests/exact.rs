//! Results that a float can hold, and that users expect to the last bit.

use super::arguments::arguments;
use crate::Function::{self, *};
use crate::Real;

#[track_caller]
fn check<T: Real>(function: Function, a: f64, b: f64, expected: f64) {
    let actual: f64 = function.apply(T::nearest(a), T::nearest(b)).into();
    let expected: f64 = T::nearest(expected).into();
    assert_eq!(actual.to_bits(), expected.to_bits(), "{function:?} {a:e} {b:e}: {actual:e}");
}

fn check_powers<T: Real>() {
    for [x, _] in arguments::<T>(Exp) {
        let x: f64 = x.into();
        if !x.is_nan() {
            check::<T>(Pow, x, 0.0, 1.0);
            check::<T>(Pow, x, 1.0, x);
            check::<T>(Pow, x, 2.0, x * x);
        }
    }
    for base in (2..3000).map(f64::from) {
        let powers = std::iter::successors(Some(base), |power| Some(power * base));
        for (power, n) in powers.take_while(|&power| power < 2.0 * T::FORMAT.whole()).zip(1..) {
            check::<T>(Pow, base, n.into(), power);
            check::<T>(Pow, -base, n.into(), if n % 2 == 0 { power } else { -power });
            match n {
                2 => check::<T>(Pow, power, 0.5, base),
                3 => check::<T>(Cbrt, -power, 0.0, -base),
                4 => check::<T>(Pow, power, 0.75, base * base * base),
                _ => {}
            }
        }
    }
}

fn check_others<T: Real>() {
    let format = T::FORMAT;
    for k in 2 - format.exponent_range() as i32..=format.bias as i32 {
        check::<T>(Pow, 2.0, k.into(), libm::ldexp(1.0, k));
        check::<T>(Log2, libm::ldexp(1.0, k), 0.0, k.into());
    }
    for k in format.choose(-37..39, -307..309) {
        check::<T>(Log10, format!("1e{k}").parse().unwrap(), 0.0, k.into());
    }
    for k in 0..format.choose(11, 23) {
        check::<T>(Pow, 10.0, k.into(), 10f64.powi(k));
    }
    for (m, n) in (1..60).flat_map(|m| (0..m).map(move |n| (f64::from(m), f64::from(n)))) {
        check::<T>(Hypot, m * m - n * n, 2.0 * m * n, m * m + n * n);
    }
    for function in [Exp, Cos, Cosh, Erfc] {
        check::<T>(function, 0.0, 0.0, 1.0);
    }
    check::<T>(LogGamma, 2.0, 0.0, 0.0);
    for function in [Log, Acos, Acosh, LogGamma] {
        check::<T>(function, 1.0, 0.0, 0.0);
    }
    for function in [Sin, Tan, Asin, Atan, Sinh, Tanh, Asinh, Atanh, Log1p, Erf, Cbrt, Atan2] {
        check::<T>(function, 0.0, 0.0, 0.0);
        check::<T>(function, -0.0, 0.0, -0.0);
    }
    for (function, a, b, eighths) in [
        (Atan, 1.0, 0.0, 1.0),
        (Asin, 1.0, 0.0, 2.0),
        (Acos, -1.0, 0.0, 4.0),
        (Atan2, 0.0, -1.0, 4.0),
    ] {
        check::<T>(function, a, b, eighths * std::f64::consts::FRAC_PI_4);
    }
    check::<T>(Erf, 30.0, 0.0, 1.0);
    check::<T>(Erfc, 30.0, 0.0, 0.0);
    check::<T>(Erfc, -30.0, 0.0, 2.0);
}

#[test]
fn powers_and_roots_are_exact() {
    check_powers::<f32>();
    check_powers::<f64>();
}

#[test]
fn landmarks_are_exact() {
    check_others::<f32>();
    check_others::<f64>();
}
