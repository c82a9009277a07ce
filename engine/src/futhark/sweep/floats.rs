//! Floats, against arithmetic in double precision.

use std::f64::consts::PI;

use super::*;

fn case(text: &str, expected: impl Fn(f64, f64) -> f64 + 'static) -> Case<f64> {
    Case { text: text.into(), expected: Box::new(expected) }
}

/// How many floats may lie between a library function's result and the expected one.
const SLACK: u64 = 4;

fn edges(prim: Prim) -> Vec<Scalar> {
    let largest = Scalar::from_bits(prim, Scalar::highest(prim).bits() - 1);
    let numbers = [0.0, -0.0, 1.0, -2.5, 0.3, 1001.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
    let numbers = numbers.map(|x| Scalar::from_f64(prim, x));
    numbers.into_iter().chain([Scalar::from_bits(prim, 1), largest]).collect()
}

fn function(name: &str, expected: impl Fn(f64) -> f64 + 'static) -> Case<f64> {
    case(&format!("T.{name} $a"), move |a, _| expected(a))
}

/// Those whose every bit is decided.
fn exact() -> Vec<Case<f64>> {
    let mut cases = vec![
        case("$a + $b", |a, b| a + b),
        case("$a - $b", |a, b| a - b),
        case("$a * $b", |a, b| a * b),
        case("$a / $b", |a, b| a / b),
        case("$a % $b", |a, b| a % b),
        case("$a == $b", |a, b| f64::from(a == b)),
        case("$a != $b", |a, b| f64::from(a != b)),
        case("$a < $b", |a, b| f64::from(a < b)),
        case("$a <= $b", |a, b| f64::from(a <= b)),
        case("!($a > $b)", |a, b| 1.0 - f64::from(a > b)),
        case("!($a >= $b)", |a, b| 1.0 - f64::from(a >= b)),
        case("T.min $a $b", |a, b| if a == b { a } else { a.min(b) }),
        case("T.max $b $a", |a, b| if a == b { b } else { b.max(a) }),
        case("T.copysign $a $b", f64::copysign),
        case("T.fma $a $b (-$a)", |a, b| a.mul_add(b, -a)),
        case("T.ldexp $a 3", |a, _| a * 8.0),
        case("-$a", |a, _| -a),
        function("abs", f64::abs),
        function("sgn", |a| if a == 0.0 { 0.0 } else { a.signum() }),
        function("ceil", f64::ceil),
        function("floor", f64::floor),
        function("trunc", f64::trunc),
        function("round", f64::round_ties_even),
        function("sqrt", f64::sqrt),
        function("recip", f64::recip),
        function("isnan", |a| a.is_nan().into()),
        function("isinf", |a| a.is_infinite().into()),
    ];
    // An integer type is given only what all of them can hold, and what none can.
    let converted = |to: Prim| match to.is_integer() {
        true => case(&format!("{to}.T (if T.isinf $a then $a else T.abs $a % 100)"), |a, _| {
            a.abs() % 100.0
        }),
        false => case(&format!("{to}.T $a"), |a, _| a),
    };
    cases.extend(Prim::ALL.map(converted));
    cases
}

/// The sine and the cosine of so many half turns.
fn half_turns(a: f64) -> (f64, f64) {
    let a = a % 2.0;
    let (sine, cosine) = (PI * a).sin_cos();
    if (2.0 * a).fract() == 0.0 { (sine.round(), cosine.round()) } else { (sine, cosine) }
}

fn approximate() -> Vec<Case<f64>> {
    vec![
        case("$a ** $b", f64::powf),
        case("T.atan2 $a $b", f64::atan2),
        case("T.atan2pi $a $b", |a, b| a.atan2(b) / PI),
        case("T.hypot $a $b", f64::hypot),
        function("rsqrt", |a| a.sqrt().recip()),
        function("cbrt", f64::cbrt),
        function("exp", f64::exp),
        function("log", f64::ln),
        function("log2", f64::log2),
        function("log10", f64::log10),
        function("log1p", f64::ln_1p),
        function("sin", f64::sin),
        function("cos", f64::cos),
        function("tan", f64::tan),
        function("sinpi", |a| half_turns(a).0),
        function("cospi", |a| half_turns(a).1),
        case("T.abs (T.tanpi $a)", |a, _| (half_turns(a).0 / half_turns(a).1).abs()),
        function("asin", f64::asin),
        function("acos", f64::acos),
        function("atan", f64::atan),
        function("asinpi", |a| a.asin() / PI),
        function("acospi", |a| a.acos() / PI),
        function("atanpi", |a| a.atan() / PI),
        function("sinh", f64::sinh),
        function("cosh", f64::cosh),
        function("tanh", f64::tanh),
        function("asinh", libm::asinh),
        function("acosh", |a| if a < 1.0 { f64::NAN } else { libm::acosh(a) }),
        function("atanh", libm::atanh),
        function("gamma", libm::tgamma),
        function("lgamma", libm::lgamma),
        function("erf", libm::erf),
        function("erfc", libm::erfc),
    ]
}

fn is_within(slack: u64, case: &Case<f64>, [a, b]: [Scalar; 2], found: Scalar) -> bool {
    let expected = Scalar::from_f64(found.prim(), (case.expected)(a.to_f64(), b.to_f64()));
    let (x, y) = (found.to_f64(), expected.to_f64());
    let is_near = x.is_finite() && y.is_finite() && found.bits().abs_diff(expected.bits()) <= slack;
    found == expected || x.is_nan() && y.is_nan() || slack > 0 && (is_near || x == y)
}

#[test]
fn exact_operations() {
    for prim in [Prim::F16, Prim::F32, Prim::F64] {
        sweep(&edges(prim), &exact(), |case, row, found| is_within(0, case, row, found));
    }
}

#[test]
fn library_functions() {
    for prim in [Prim::F16, Prim::F32, Prim::F64] {
        sweep(&edges(prim), &approximate(), |case, row, found| is_within(SLACK, case, row, found));
    }
}
