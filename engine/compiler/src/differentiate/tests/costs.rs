//! What gradients allocate and copy as their input grows, by counting.

use super::{derivative, float, noise};
use crate::codegen::compile;
use crate::runtime::Usage;
use crate::{ir, optimise};

/// Buffers come in powers of two.
const SIZES: [usize; 2] = [500, 4000];

const HELPERS: &str = "
  fn total(xs: []f64, k: i64) -> (f64) {
    if (le k 0) { 0.0 } else { sin (add (index xs [(sub k 1)]) (call total [xs, (sub k 1)])) } }
  fn fill(xs: []f64, k: i64) -> ([]f64) {
    if (le k 1) { xs } else { call fill [(update xs [(sub k 2)] (sin (index xs [(sub k 1)]))), (sub k 1)] } }
  fn chain(a: f64, k: i64) -> (f64) {
    if (le k 0) { a } else { sin (reduce commutative (min k 1) [0.0] { i => call chain [a, (sub k 1)] } { s, x => add s x }) } }";

/// `body` sees `xs` and its length `n`, and gives a float.
#[track_caller]
fn usage(body: &str) -> [Usage; 2] {
    let program = ir::parse(&format!("{HELPERS} fn main(xs: []f64) {{ n = extent xs 0; {body} }}"));
    let compiled = compile(&optimise(derivative(&program.unwrap(), false)).unwrap()).unwrap();
    SIZES.map(|n| {
        let (results, usage) =
            compiled.run_on(1, &[noise(&mut fastrand::Rng::with_seed(1), &[n]), float(1.0)]);
        results.unwrap();
        assert_eq!(usage.allocations, usage.releases, "{body}");
        usage
    })
}

/// No step copies an array, and memory grows as the input does. A step may allocate `each` times.
#[track_caller]
fn check(body: &str, each: usize) {
    let [small, large] = usage(body);
    assert!(large.copies <= 4, "{large:?} for {body}");
    assert!(large.allocations <= 32 + each * SIZES[1], "{large:?} for {body}");
    assert!(large.peak_bytes <= 10 * small.peak_bytes, "{small:?} and then {large:?} for {body}");
}

fn sum(element: &str) -> String {
    format!(
        "reduce commutative n [0.0] {{ i => k = mod (mul i 7) (sub n 1); sin (if true {{ {element} }} else {{ 0.0 }}) }} {{ s, x => add s x }}"
    )
}

#[test]
fn a_read_through_any_alias_makes_no_array() {
    let setup = "ys = build n { j => exp (index xs [j]) }; m = view xs [0] [(div n 2) along 0 by 2, 2 along 0]";
    for element in [
        "index xs [k]",
        "zs = if (lt k 9) { xs } else { ys }; index zs [k]",
        "zs = if (lt k 9) { view xs [1] [(sub n 1) along 0] } else { if (lt k 99) { ys } else { xs } }; index zs [k]",
        "index (flatten m) [k]",
    ] {
        check(&format!("{setup}; {}", sum(element)), 0);
    }
    check(
        &format!("{setup}; {}", sum("call total [(if (lt k 9) { xs } else { ys }), (min k 1)]")),
        4,
    );
}

#[test]
fn an_arm_that_makes_an_array_has_an_adjoint_only_when_it_is_taken() {
    let made = "build n { j => exp (mul (index xs [j]) (index xs [k])) }";
    let [_, large] =
        usage(&sum(&format!("zs = if (eq i 9) {{ {made} }} else {{ xs }}; index zs [k]")));
    assert!(large.copies == 0 && large.allocations <= 2 * SIZES[1], "{large:?}");
}

#[test]
fn a_loop_never_tapes_the_array_that_it_updates() {
    let next = "(sin (mul (index ys [i]) (index ys [0])))";
    let window = "(reduce commutative (min i 20) [0.0] { j => sin (index ys [(sub i j)]) } { s, x => add s x })";
    for (step, each) in [
        (format!("update ys [i] {next}"), 0),
        (format!("if (lt (index ys [i]) 0.5) {{ update ys [i] {next} }} else {{ ys }}"), 0),
        // Those two are for the chunks of a fold that threads might share.
        (format!("update ys [i] {window}"), 2),
        ("update ys [i] (call total [ys, (min i 1)])".into(), 4),
        ("scatter (min i 2) [ys] { j => (sub i j), 0.5 }".into(), 6),
        ("update_view ys [i] [1 along 0] (literal [(sin (index ys [0]))])".into(), 3),
    ] {
        check(&format!("zs = for n [xs] {{ ys, i => {step} }}; {}", sum("index zs [k]")), each);
    }
}

#[test]
fn a_recursion_runs_once_in_each_direction() {
    check("call total [xs, n]", 2);
    check("index (call fill [xs, n]) [0]", 2);
    check("call chain [(index xs [0]), n]", 5);
}

#[test]
fn scans_and_long_loops_keep_a_few_arrays() {
    check(
        &format!(
            "zs = scan associative n [0.0] {{ i => index xs [i] }} {{ s, x => max s x }}; {}",
            sum("index zs [k]")
        ),
        0,
    );
    check(
        "y, k = while [1.0, 0] { s, i => lt i n } { s, i => (sin (mul s (index xs [i]))), (add i 1) }; y",
        0,
    );
}

#[test]
fn strips_shorten_the_tape() {
    let peak = |count: &str| {
        usage(&format!("for {count} [1.0] {{ s, i => sin (mul s (index xs [0])) }}"))[1].peak_bytes
    };
    assert!(10 * peak("(stripmine 2 (mul n 100))") < peak("(mul n 100)"));
}

#[test]
fn a_loop_that_carries_a_view_makes_no_array() {
    let rest = "(view ys [1] [(sub (extent ys 0) 1) along 0])";
    check(
        &format!(
            "y, zs = for n [0.0, xs] {{ s, ys, i => (sin (add s (index ys [0]))), {rest} }}; y"
        ),
        0,
    );
    let either = "(if (lt s 0.5) { ys } else { ws })";
    let ws = "ws = build n { j => exp (index xs [j]) }";
    check(
        &format!(
            "{ws}; y, zs = for n [0.0, xs] {{ s, ys, i => (sin (add s (index ys [i]))), {either} }}; y"
        ),
        0,
    );
}

#[test]
fn an_element_that_integrates_an_array_keeps_no_boxes() {
    let step = "build m { j => sin (mul (index ys [j]) (index xs [(mod (add i j) n)])) }";
    let element = format!(
        "zs = for (min n 20) [(build m {{ j => index xs [k] }})] {{ ys, t => {step} }}; index zs [0]"
    );
    let text = format!("fn main(xs: []f64) {{ n = extent xs 0; m = min n 5; {} }}", sum(&element));
    let gradient = optimise(derivative(&ir::parse(&text).unwrap(), false)).unwrap();
    assert!(!gradient.to_string().contains("pack"), "{gradient}");
}

#[test]
fn a_loop_that_maps_over_its_array_undoes_the_updates_in_its_branches() {
    let mean = "div (reduce commutative n [0.0] { j => sin (index ys [j]) } { s, x => add s x }) (convert f64 n)";
    let step = format!(
        "y = {mean}; if (lt (index ys [i]) y) {{ update (update ys [i] y) [0] (sin y) }} \
         else {{ if (lt y 0.4) {{ update ys [(sub (sub n 1) i)] (cos y) }} else {{ ys }} }}"
    );
    let body = format!("for (min n 200) [xs] {{ ys, i => {step} }}");
    super::check(&format!("fn main(xs: []f64) {{ n = extent xs 0; {body} }}"), &[&[7]]);
    let [_, large] = usage(&format!("index ({body}) [0]"));
    assert!(large.peak_bytes < 20 * 8 * SIZES[1], "{large:?}");
}

#[test]
fn the_adjoint_of_a_linear_recursion_is_a_loop() {
    let text = format!("{HELPERS} fn main(xs: []f64) {{ call total [xs, (extent xs 0)] }}");
    let before = derivative(&ir::parse(&text).unwrap(), false);
    let after = optimise(before.clone()).unwrap();
    assert_eq!(after.to_string().matches("call adjoint").count(), 1, "{after}");
    for n in [0, 1, 9] {
        let args = [noise(&mut fastrand::Rng::with_seed(1), &[n]), float(1.0)];
        assert_eq!(compile(&after).unwrap().run(&args), Ok(super::run(&before, &args)));
    }
}
