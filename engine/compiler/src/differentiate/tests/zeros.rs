//! Structural zeros stay zero, and computed ones don't.

use crate::ir;

/// The slopes of `body` in the two elements of `xs`, weighted by `seed`, which is given to either mode.
#[track_caller]
fn check(body: &str, xs: &str, seed: &str, expected: &str) {
    for mode in ["jvp", "vjp"] {
        let text = format!(
            "fn root(x: f64) -> (f64) {{ sqrt x }}
             fn main() {{ ys, slopes = {mode} structural [(literal [{xs}])] [(literal [{seed}])] {{ xs => {body} }}; slopes }}"
        );
        let program = ir::parse(&text).unwrap();
        let bare = super::differentiate(program.clone()).unwrap();
        for program in [bare, crate::optimise(program).unwrap()] {
            ir::verify(&program).unwrap();
            let slopes = &ir::interpret(&program, &[]).unwrap()[0];
            assert_eq!(itertools::join(slopes.scalars(), ", "), expected, "{mode} of {body}");
        }
    }
}

#[test]
fn other_elements_have_no_share_in_an_infinite_slope() {
    for element in [
        "sqrt (index xs [i])",
        "call root [(index xs [i])]",
        "for 1 [(index xs [i])] { s, k => sqrt s }",
    ] {
        let body = format!("build 2 {{ i => {element} }}");
        check(&body, "0.0, 16.0", "0.0, 1.0", "0.0, 0.125");
        check(&body, "0.0, 16.0", "1.0, 0.0", "inf, 0.0");
    }
}

#[test]
fn what_a_maximum_discards_has_no_slope() {
    for element in ["max 2.0 (sqrt (index xs [i]))", "sqrt (max 0.0 (sub (index xs [i]) 0.5))"] {
        check(&format!("build 2 {{ i => {element} }}"), "0.0, 0.0", "1.0, 1.0", "0.0, 0.0");
    }
}

#[test]
fn a_computed_zero_times_infinity_is_nan() {
    for element in ["sqrt (mul x x)", "r = sqrt x; mul r r", "sqrt (sub (exp x) (add x 1.0))"] {
        let body = format!("build 2 {{ i => x = index xs [i]; {element} }}");
        check(&body, "0.0, 0.0", "1.0, 0.0", "NaN, 0.0");
    }
}

#[test]
fn a_matrix_product_keeps_zeros_too() {
    let body = "m = literal [(literal [(div 1.0 0.0), 2.0]), (literal [2.0, 3.0])];
                index (contract (literal [xs]) m) [0]";
    check(body, "1.0, 1.0", "0.0, 1.0", "2.0, 3.0");
}
