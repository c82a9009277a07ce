//! Each primitive's slopes over its whole range, in both modes, against wider arithmetic.

use std::f64::consts::{FRAC_2_SQRT_PI, LN_2, LN_10};

use itertools::{Itertools, iproduct};

use super::{derivative, differentiate};
use crate::ir::{self, Prim, Program, Scalar, Value};

/// Forward and reverse mode of a function of these parameters.
fn both_modes(params: &str, body: &str) -> [Program; 2] {
    let program = ir::parse(&format!("fn main({params}) {{ {body} }}")).unwrap();
    [true, false].map(|forward| differentiate(derivative(&program, forward)).unwrap())
}

/// The slope in one of the scalar operands, by each mode.
fn slopes(modes: &[Program; 2], prim: Prim, operands: &[f64], operand: usize) -> [f64; 2] {
    [&modes[0], &modes[1]].map(|program| {
        let numbers = operands.iter().copied().chain([1.0]);
        let mut arguments = numbers.map(|x| Value::Scalar(Scalar::from_f64(prim, x))).collect_vec();
        // The operand that varies is the last parameter, and the others are captured.
        let varied = arguments.remove(operand);
        arguments.insert(operands.len() - 1, varied);
        ir::interpret(program, &arguments).unwrap()[0].get(0).to_f64()
    })
}

/// Programs from the other operands, the one that varies and a seed, to the slope.
fn partials(op: &str, prim: Prim, arity: usize, operand: usize) -> [Program; 2] {
    let (other, operands) = match (arity, operand) {
        (1, _) => (String::new(), "v"),
        (_, 0) => (format!("c: {prim}, "), "v c"),
        _ => (format!("c: {prim}, "), "c v"),
    };
    ["jvp", "vjp"].map(|mode| {
        let text = format!(
            "fn main({other}x: {prim}, seed: {prim}) {{ y, d = {mode} [x] [seed] {{ v => {op} {operands} }}; d }}"
        );
        differentiate(ir::parse(&text).unwrap()).unwrap()
    })
}

/// Numbers of both signs from the least to the greatest, and those next to 1.
fn range(prim: Prim, stride: usize) -> Vec<f64> {
    let (least, most, digits) = if prim == Prim::F16 { (-24, 15, 10) } else { (-149, 127, 23) };
    let spread = (least..=most).step_by(stride).chain([most]).map(|power| 1.7 * 2f64.powi(power));
    let near_one = iproduct!([-1.0, 1.0], [digits, digits / 2])
        .map(|(side, power)| 1.0 + side * 2f64.powi(-power));
    let sizes = spread.chain(near_one).chain([0.1, 0.5, 1.0, 1.461_632, 2.0, 3.0, 9.0, 40.0]);
    sizes.flat_map(|size| [size, -size]).map(|x| Scalar::from_f64(prim, x).to_f64()).collect()
}

/// Passes over a slope that the type can't hold, or that doesn't exist.
#[track_caller]
fn assert_near(found: [f64; 2], expected: f64, prim: Prim, case: &str) {
    let (tolerance, least) = match prim {
        Prim::F16 => (2e-3, 2f64.powi(-24)),
        Prim::F32 => (2e-5, 2f64.powi(-149)),
        _ => (1e-12, f64::from_bits(1)),
    };
    if Scalar::from_f64(prim, expected).to_f64().is_finite() {
        let is_near =
            |slope: &f64| (slope - expected).abs() <= tolerance * expected.abs() + 8.0 * least;
        assert!(found.iter().all(is_near), "{case} in {prim}: {found:?} is not {expected:e}");
    }
}

#[test]
fn narrow_slopes_of_one_operand_match_the_textbook_in_f64() {
    type Slope = fn(f64) -> f64;
    let textbook: &[(&str, Slope)] = &[
        ("sqrt", |x| 0.5 / x.sqrt()),
        ("cbrt", |x| x.cbrt() / (3.0 * x)),
        ("exp", f64::exp),
        ("log", f64::recip),
        ("log2", |x| 1.0 / (x * LN_2)),
        ("log10", |x| 1.0 / (x * LN_10)),
        ("log1p", |x| 1.0 / (1.0 + x)),
        ("sin", f64::cos),
        ("cos", |x| -x.sin()),
        ("tan", |x| x.cos().powi(-2)),
        ("asin", |x| 1.0 / (1.0 - x * x).sqrt()),
        ("acos", |x| -1.0 / (1.0 - x * x).sqrt()),
        ("atan", |x| 1.0 / (1.0 + x * x)),
        ("sinh", f64::cosh),
        ("cosh", f64::sinh),
        ("tanh", |x| x.cosh().powi(-2)),
        ("asinh", |x| 1.0 / (x * x + 1.0).sqrt()),
        ("acosh", |x| 1.0 / (x * x - 1.0).sqrt()),
        ("atanh", |x| if x.abs() < 1.0 { 1.0 / (1.0 - x * x) } else { f64::NAN }),
        ("erf", |x| FRAC_2_SQRT_PI * (-x * x).exp()),
        ("erfc", |x| -FRAC_2_SQRT_PI * (-x * x).exp()),
    ];
    for (prim, (op, slope)) in iproduct!([Prim::F16, Prim::F32], textbook) {
        let modes = partials(op, prim, 1, 0);
        for x in range(prim, 1) {
            assert_near(slopes(&modes, prim, &[x], 0), slope(x), prim, &format!("{op} {x:e}"));
        }
    }
}

#[test]
fn narrow_slopes_of_two_operands_match_the_textbook_in_f64() {
    type Slopes = fn(f64, f64) -> [f64; 2];
    let textbook: &[(&str, Slopes)] = &[
        ("mul", |x, y| [y, x]),
        ("div", |x, y| [1.0 / y, -x / (y * y)]),
        ("mod", |x, y| [1.0, -((x - x % y) / y).round()]),
        ("pow", |x, y| [y * (x.powf(y) / x), x.powf(y) * x.ln()]),
        ("atan2", |x, y| [y, -x].map(|top| top / (x * x + y * y))),
        ("hypot", |x, y| [x, y].map(|top| top / x.hypot(y))),
    ];
    for ((prim, stride), (op, slope), operand) in
        iproduct!([(Prim::F16, 4), (Prim::F32, 13)], textbook, 0..2)
    {
        let (modes, range) = (partials(op, prim, 2, operand), range(prim, stride));
        for (&x, &y) in iproduct!(&range, &range) {
            // A subnormal quotient has no more digits than its dividend, and nor has its slope.
            if *op == "div" && x.abs().max((x / y).abs()) < f32::MIN_POSITIVE.into() {
                continue;
            }
            let case = format!("operand {operand} of {op} {x:e} {y:e}");
            assert_near(slopes(&modes, prim, &[x, y], operand), slope(x, y)[operand], prim, &case);
        }
    }
}

/// The expected slopes were computed with 60 digits.
#[test]
fn f64_slopes_hold_at_the_ends_of_the_range() {
    let cases: &[(&str, &[f64], usize, f64)] = &[
        ("tanh", &[20.0], 0, 1.69934170211664e-17),
        ("tanh", &[-350.0], 0, 3.94387061750391e-304),
        ("atan", &[1e155], 0, 1e-310),
        ("asinh", &[-1e300], 0, 1e-300),
        ("acosh", &[1e300], 0, 1e-300),
        ("acosh", &[1.00000001], 0, 7071.06781567491),
        ("asin", &[0.99999999], 0, 7071.06781177794),
        ("atanh", &[0.99999999], 0, 49999999.998762),
        ("log10", &[1e308], 0, 4.34294481903252e-309),
        ("lgamma", &[1.4616321449683622], 0, -9.24126552172943e-17),
        ("lgamma", &[1e-300], 0, -1e300),
        ("lgamma", &[1e300], 0, 690.775527898214),
        ("lgamma", &[-1000000000000.25], 0, 30.7726137695191),
        ("lgamma", &[-1e-10], 0, 9999999999.42278),
        ("gamma", &[1.4616], 0, -2.75477954695108e-05),
        ("gamma", &[-100.5], 0, -1.5477701007776e-158),
        ("pow", &[1e-310, 1e-05], 0, 9.92887401325046e304),
        ("pow", &[1e-310, 0.0], 0, 0.0),
        ("pow", &[-1.0, 1e300], 0, -1e300),
        ("pow", &[1.0001, 7100000.0], 1, 2.15597644212312e304),
        ("atan2", &[1e-200, 1e-200], 0, 5e199),
        ("atan2", &[1e200, 1e200], 1, -5e-201),
        ("hypot", &[1.2e308, 1.6e308], 0, 0.6),
        ("hypot", &[5e-324, 1e-323], 1, 0.894427190999916),
        ("mod", &[1.0, 0.1], 1, -9.0),
    ];
    for &(op, operands, operand, expected) in cases {
        let found =
            slopes(&partials(op, Prim::F64, operands.len(), operand), Prim::F64, operands, operand);
        assert_near(found, expected, Prim::F64, &format!("{op} {operands:?}"));
    }
}

#[test]
fn a_product_s_slopes_outlive_its_overflow() {
    let cases: &[(Prim, &[f64])] = &[
        (Prim::F32, &[0.0, 0.0, 1e20, 1e20]),
        (Prim::F32, &[1e20, 1e20, 0.0, 1e-20]),
        (Prim::F32, &[1e30, 1e-30, 1e-30, 1e30]),
        (Prim::F32, &[1e-30, 1e-30, 1e30, -1e30]),
        (Prim::F32, &[1e30, 1e30, 1e-30]),
        (Prim::F16, &[300.0, 300.0, 0.001, 0.0]),
        (Prim::F64, &[2.0, 0.0, 3.0]),
    ];
    for (&(prim, factors), is_counted) in itertools::iproduct!(cases, [false, true]) {
        let count = if is_counted { factors.len().to_string() } else { "(extent xs 0)".into() };
        let modes = both_modes(
            &format!("xs: []{prim}"),
            &format!(
                "reduce commutative {count} [1.0{prim}] {{ i => index xs [i] }} {{ a, b => mul a b }}"
            ),
        );
        let array = |numbers: Vec<f64>| {
            Value::from_scalars(
                prim,
                vec![numbers.len()],
                numbers.into_iter().map(|x| Scalar::from_f64(prim, x)),
            )
        };
        let xs = array(factors.to_vec());
        for at in 0..factors.len() {
            let unit = array((0..factors.len()).map(|i| f64::from(i == at)).collect());
            let one = Value::Scalar(Scalar::from_f64(prim, 1.0));
            let found =
                [(&modes[0], unit, 0), (&modes[1], one, at)].map(|(program, seed, position)| {
                    ir::interpret(program, &[xs.clone(), seed]).unwrap()[1].get(position).to_f64()
                });
            let others = xs.scalars().enumerate().filter(|&(i, _)| i != at);
            let expected = others.map(|(_, factor)| factor.to_f64()).product();
            assert_near(found, expected, prim, &format!("factor {at} of {factors:?}"));
        }
    }
}

#[test]
fn the_slopes_of_running_products_outlive_their_overflow() {
    let scan = "scan associative (extent xs 0) [1.0f32] { i => index xs [i] } { a, b => mul a b }";
    let modes = both_modes("xs: []f32", scan);
    let array = |numbers: [f64; 4]| {
        Value::from_scalars(Prim::F32, vec![4], numbers.map(|x| Scalar::from_f64(Prim::F32, x)))
    };
    let unit = |at: usize| array([0, 1, 2, 3].map(|i| f64::from(i == at)));
    for factors in [[0.0, 0.0, 1e20, 1e20], [0.0, 1e20, 1e20, 0.0], [1e-30, 2.0, 1e25, 1e25]] {
        for (output, input) in itertools::iproduct!(0..4, 0..4) {
            let others = (0..=output).filter(|&i| i != input).map(|i| factors[i]);
            let expected = if input <= output { others.product::<f64>() as f32 } else { 0.0 };
            let ways = [(&modes[0], input, output), (&modes[1], output, input)];
            for (mode, seed, read) in ways {
                let results = ir::interpret(mode, &[array(factors), unit(seed)]).unwrap();
                let found = results[1].scalars().nth(read).unwrap().to_f64() as f32;
                let is_close = found == expected || (found / expected - 1.0).abs() < 1e-6;
                assert!(is_close, "{found}, not {expected}, of {output} in {input} at {factors:?}");
            }
        }
    }
}

#[test]
fn a_product_with_zeros_has_second_derivatives() {
    let text = "fn main(xs: []f64) { reduce 3 [1.0] { i => index xs [i] } { a, b => mul a b } }";
    let point = Value::from_scalars(
        Prim::F64,
        vec![3],
        [0.0, 0.0, 3.0].map(|x| Scalar::from_f64(Prim::F64, x)),
    );
    let mut random = fastrand::Rng::with_seed(7);
    for (derivative, point) in super::agree(&ir::parse(text).unwrap(), &[point], &mut random) {
        super::agree(&derivative, &point, &mut random);
    }
}
