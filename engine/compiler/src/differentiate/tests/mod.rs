//! Both modes against central differences, and then the same again for their own output.

mod costs;
mod generated;
mod generator;
mod ranges;
mod zeros;

use super::differentiate;
use crate::ir::{self, Atom, Builder, Op, Prim, Program, Scalar, Value, Zeros};

const STEP: f64 = 1e-6;

/// `main` takes `f64` scalars and arrays of these shapes, and gives only such values.
#[track_caller]
fn check(text: &str, shapes: &[&[usize]]) {
    let mut random = fastrand::Rng::with_seed(7);
    let program = ir::parse(text).unwrap();
    let point: Vec<Value> = shapes.iter().map(|shape| noise(&mut random, shape)).collect();
    for (derivative, point) in agree(&program, &point, &mut random) {
        agree(&derivative, &point, &mut random);
    }
}

/// Checks `u · J v` three ways. Gives each mode's program, with a point to try it at.
#[track_caller]
fn agree(
    program: &Program,
    point: &[Value],
    random: &mut fastrand::Rng,
) -> [(Program, Vec<Value>); 2] {
    let plain = run(program, point);
    let [v, u]: [Vec<Value>; 2] =
        [point, &plain].map(|like| like.iter().map(|value| noise(random, value.shape())).collect());
    let [ahead, behind] = [STEP, -STEP].map(|step| dot(&run(program, &moved(point, &v, step)), &u));
    let expected = (ahead - behind) / (2.0 * STEP);

    [(true, &v, &u), (false, &u, &v)].map(|(forward, seeds, weights)| {
        let (derivative, point) = (derivative(program, forward), [point, seeds].concat());
        let results = run(&derivative, &point);
        let value = dot(&results[..plain.len()], &u);
        assert!((value - dot(&plain, &u)).abs() <= 1e-12 * value.abs().max(1.0));
        let found = dot(&results[plain.len()..], weights);
        assert!(
            (found - expected).abs() <= 1e-5 * expected.abs().max(1.0),
            "forward: {forward}, {found} is not {expected}"
        );
        (derivative, point)
    })
}

/// A program that takes a point and seeds, and applies `jvp` or `vjp` to `main`.
fn derivative(program: &Program, forward: bool) -> Program {
    derivative_with(program, forward, Zeros::Numeric)
}

fn derivative_with(program: &Program, forward: bool, zeros: Zeros) -> Program {
    let original = &program.function(program.main).body;
    let inputs: Vec<_> = original.params.iter().map(|param| param.ty).collect();
    let seeds = if forward { inputs.clone() } else { original.result_types() };
    let mut builder = Builder::extending(program.clone());
    let body = builder.body([inputs.clone(), seeds].concat(), |builder, params| {
        let function = builder.body(inputs.clone(), |builder, args| builder.inline(original, args));
        let (at, seeds): (Vec<Atom>, Vec<Atom>) =
            (params[..inputs.len()].into(), params[inputs.len()..].into());
        builder.emit(if forward {
            Op::Jvp { function, at, tangents: seeds, zeros }
        } else {
            Op::Vjp { function, at, adjoints: seeds, zeros }
        })
    });
    let main = builder.declare("derivative");
    builder.define(main, body);
    builder.finish(main)
}

/// Interprets the bare derivative, and requires the whole pipeline to agree with it.
fn run(program: &Program, arguments: &[Value]) -> Vec<Value> {
    let bare = differentiate(program.clone()).unwrap();
    ir::verify(&bare).unwrap_or_else(|fault| panic!("{fault}\n{bare}"));
    let results = ir::interpret(&bare, arguments).unwrap();
    let optimised = ir::interpret(&crate::optimise(program.clone()).unwrap(), arguments).unwrap();
    let numbers = |values: &[Value]| {
        values.iter().flat_map(Value::scalars).map(Scalar::to_f64).collect::<Vec<_>>()
    };
    for (a, b) in itertools::zip_eq(numbers(&results), numbers(&optimised)) {
        assert!((a - b).abs() <= 1e-9 * a.abs().max(1.0), "rewriting turned {a} into {b}");
    }
    results
}

fn noise(random: &mut fastrand::Rng, shape: &[usize]) -> Value {
    let number = || Scalar::from_f64(Prim::F64, 0.2 + 0.7 * random.f64());
    Value::from_scalars(Prim::F64, shape.to_vec(), std::iter::repeat_with(number))
}

fn moved(point: &[Value], direction: &[Value], step: f64) -> Vec<Value> {
    let number =
        |(x, v): (Scalar, Scalar)| Scalar::from_f64(Prim::F64, x.to_f64() + step * v.to_f64());
    let value = |(x, v): (&Value, &Value)| {
        Value::from_scalars(Prim::F64, x.shape().to_vec(), x.scalars().zip(v.scalars()).map(number))
    };
    point.iter().zip(direction).map(value).collect()
}

fn dot(left: &[Value], right: &[Value]) -> f64 {
    let [left, right] = [left, right].map(|values| values.iter().flat_map(Value::scalars));
    itertools::zip_eq(left, right).map(|(a, b)| a.to_f64() * b.to_f64()).sum()
}

#[test]
fn scalar_functions() {
    let unary = "neg abs floor sqrt cbrt exp log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh asinh atanh gamma lgamma erf erfc";
    for op in unary.split(' ') {
        check(&format!("fn main(x: f64) {{ {op} x }}"), &[&[]]);
    }
    check("fn main(x: f64) { (acosh (add x 1.0)), (lgamma (sub x 3.0)), (abs (neg x)) }", &[&[]]);
    for op in "add sub mul div mod pow min max atan2 hypot copysign".split(' ') {
        check(&format!("fn main(x: f64, y: f64) {{ ({op} x y), ({op} y (neg x)) }}"), &[&[], &[]]);
    }
    check("fn main(x: f64, y: f64) { select (lt x y) (fma x y x) (ldexp y 3i32) }", &[&[], &[]]);
}

#[test]
fn a_round_trip_through_the_bits_keeps_the_slope() {
    check("fn main(x: f64) { sin (bitcast f64 (opaque (bitcast u64 x))) }", &[&[]]);
}

#[test]
fn builds_that_capture_scalars_and_gather() {
    check(
        "fn main(xs: []f64, a: f64) {
           build 5 of [[3]] { i => build 3 { j => mul a (mul (index xs [(mod (add i j) 4)]) (index xs [j])) } } }",
        &[&[4], &[]],
    );
}

#[test]
fn sums_extremes_and_other_folds() {
    for combine in ["add s y", "max s y", "min s y", "mul s y", "sub (sin s) y"] {
        for fold in ["reduce", "scan"] {
            check(
                &format!(
                    "fn main(xs: []f64, a: f64) {{ {fold} sequential 5 [a] {{ i => sin (index xs [i]) }} {{ s, y => {combine} }} }}"
                ),
                &[&[5], &[]],
            );
        }
    }
}

#[test]
fn views_share_their_source_s_accumulator() {
    check(
        "fn main(m: [][]f64) {
           t = view m [0, 0] [3 along 1, 2 along 0];
           row = index t [1];
           twice = view row [0] [2, 2 along 0];
           flat = flatten t;
           (concat [flat, row]), (contract twice m), (literal [row, row]), m }",
        &[&[2, 3]],
    );
}

#[test]
fn branches() {
    check(
        "fn main(xs: []f64, a: f64) {
           build 6 { i => x = index xs [i]; if (lt x a) { mul x a } else { exp (index xs [0]) } } }",
        &[&[6], &[]],
    );
}

#[test]
fn loops_that_update_what_they_read() {
    check(
        "fn main(xs: []f64, a: f64) {
           for 3 [xs] { ys, k => for 3 [ys] { zs, i =>
             update zs [(add i 1)] (mul a (sin (add (index zs [i]) (index zs [3])))) } } }",
        &[&[4], &[]],
    );
}

#[test]
fn conditional_updates() {
    check(
        "fn main(xs: []f64) {
           for 4 [xs] { ys, i =>
             zs = if (lt (index ys [i]) 0.5) { update ys [0] (mul (index ys [i]) (index ys [0])) } else { ys };
             update zs [i] (add (index zs [0]) (index ys [3])) } }",
        &[&[4]],
    );
}

#[test]
fn a_while_loop_whose_state_grows() {
    check(
        "fn main(xs: []f64) {
           while [xs] { ys => lt (extent ys 0) 7 } { zs =>
             concat [zs, (build (extent zs 0) { i => mul (index zs [i]) (index xs [0]) })] } }",
        &[&[2]],
    );
}

#[test]
fn scatters_and_histograms() {
    for op in ["scatter 5 [xs] {E}", "histogram 5 [xs] {E} { old, new => mul old new }"] {
        let op = op.replace("{E}", "{ i => (sub (mod (mul i 2) 6) 1), (sin (index vs [i])) }");
        check(&format!("fn main(xs: []f64, vs: []f64) {{ {op} }}"), &[&[3], &[5]]);
    }
}

#[test]
fn calls_and_recursion() {
    check(
        "fn power(xs: []f64, a: f64, n: i64) -> (f64) {
           if (eq n 0) { a } else { mul (index xs [n]) (call power [xs, (sin a), (sub n 1)]) } }
         fn main(ys: []f64, b: f64) { add (call power [ys, b, 3]) (call power [ys, 2.0, 2]) }",
        &[&[4], &[]],
    );
}

#[test]
fn a_custom_derivative_replaces_only_reverse_mode() {
    let custom = "{ y => custom 0 [y] { z => mul z z } { dz => mul dz 100.0 } }";
    let program = ir::parse(&format!(
        "fn main() {{ a, da = jvp [3.0] [1.0] {custom}; b, db = vjp [3.0] [1.0] {custom}; da, db }}"
    ));
    let results: Vec<f64> =
        run(&program.unwrap(), &[]).iter().map(|value| value.get(0).to_f64()).collect();
    assert_eq!(results, [6.0, 100.0]);
}

#[test]
fn recursion_through_its_own_derivative_is_refused() {
    let text = "fn f(x: f64) -> (f64) { y, dy = jvp [x] [1.0] { z => call f [z] }; dy } fn main() { call f [1.0] }";
    let failure = differentiate(ir::parse(text).unwrap()).unwrap_err();
    assert!(failure.message.contains("no finite order"));
}

#[test]
fn a_long_fold_is_differentiated_in_blocks() {
    let text = "fn main(a: f64) {
       p, q = reduce associative 5000 [1.0, a] { i => (sub 1.0 (mul a 0.0001)), (sin (mul a (convert f64 (mod i 7)))) }
         { s, t, x, y => (mul s x), (add (mul t x) y) };
       add p (mul q 0.001) }";
    agree(&ir::parse(text).unwrap(), &[float(0.4)], &mut fastrand::Rng::with_seed(7));
}

fn float(value: f64) -> Value {
    Value::Scalar(Scalar::from_f64(Prim::F64, value))
}

#[test]
fn what_the_result_ignores_makes_no_nan() {
    for body in [
        "y, change = for 3 [x, 0.0] { s, e, i => (mul s 2.0), (sqrt (sub s s)) }; y",
        "reduce commutative 2 [0.0] { i => r = reduce commutative i [0.0] { j => mul x x } { s, t => add s t };
           mul 8.0 (sqrt r) } { a, b => max a b }",
    ] {
        let program = derivative(&ir::parse(&format!("fn main(x: f64) {{ {body} }}")).unwrap(), false);
        assert_eq!(run(&program, &[float(1.0), float(1.0)])[1], float(8.0), "{body}");
    }
}

#[test]
fn a_probe_fires_once_in_either_mode() {
    let text = "fn f(x: f64) { probe 1 [x]; exp x }
       fn main(a: f64) {
         ys = build 3 { i => reduce commutative 2 [0.0] { j => probe 0 [j]; sin (call f [a]) } { s, y => max s y } };
         for (stripmine 2 4) [(index ys [1])] { s, k => probe 2 [k]; mul s s } }";
    let program = ir::parse(text).unwrap();
    let seen = |program: &Program, arguments: &[Value]| {
        let mut seen = Vec::new();
        let program = crate::optimise(program.clone()).unwrap();
        ir::interpret_observed(&program, arguments, &mut seen).unwrap();
        seen
    };
    let expected = seen(&program, &[float(0.5)]);
    assert_eq!(expected.len(), 16);
    for forward in [true, false] {
        assert_eq!(seen(&derivative(&program, forward), &[float(0.5), float(1.0)]), expected);
    }
}

#[test]
fn derivatives_nested_past_the_budget_are_refused() {
    let nest = (0..30).fold("sin x".to_owned(), |inner, _| {
        format!("y, d = jvp [x] [x] {{ x => {inner} }}; mul y d")
    });
    let failure =
        differentiate(ir::parse(&format!("fn main(x: f64) {{ {nest} }}")).unwrap()).unwrap_err();
    assert!(failure.message.contains("too much code"));
}

#[test]
fn a_replay_closes_an_accumulator_whose_sum_it_does_not_need() {
    check(
        "fn main(xs: []f64) {
           build 3 { i =>
             sum = open xs;
             ys = build 3 { j => accumulate sum [i] (index xs [j]); exp (index xs [j]) };
             add (index (close sum) [i]) (reduce 3 [0.0] { k => sin (index ys [k]) } { s, y => add s y }) } }",
        &[&[3]],
    );
}
