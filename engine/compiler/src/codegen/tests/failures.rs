//! A run that can't go on says why and where, and never traps.

use super::{check, compile, integer, program, run, run_compiled};
use crate::ir::{Body, Location, Site, interpret};

#[track_caller]
fn message(text: &str, n: i64) -> String {
    run(text, n).0.unwrap_err().message
}

#[test]
fn a_message_holds_its_values() {
    let text = r#"fn main(n: i64) {
        copy n after (assert (lt n 0) ["n ", n, ", ", (convert i8 (neg n)), ", ", (convert f32 n), ", ", (lt 0 n)]) }"#;
    assert_eq!(message(text, 3), "n 3, -3, 3.0, true");
}

#[test]
fn the_lowest_index_fails_first_in_lanes_and_on_threads() {
    let element = r#"{ i => x = convert f64 (mod i 70001); y = exp (mul x 0.0)
        late = assert (lt x 30003.0) ["late ", i]
        early = assert (ne (mod i 30002) 30001) ["early ", i]
        copy y after late }"#;
    for form in ["build n ELEMENT", "reduce commutative n [0.0] ELEMENT { a, b => add a b }"] {
        check(&format!("fn main(n: i64) {{ {} }}", form.replace("ELEMENT", element)), &[200_000]);
    }
}

/// Gives each statement a place of its own.
fn locate(body: &mut Body, count: &mut u32) {
    for stmt in &mut body.stmts {
        *count += 1;
        stmt.site = Site::new(Location((*count).into()), &Site::default());
        stmt.op.bodies_mut().for_each(|body| locate(body, count));
    }
}

#[test]
fn a_failure_has_its_place_and_its_calls() {
    let mut program = program(
        r#"fn down(n: i64) -> (i64) { ok = assert (ne n 0) ["zero"]; call down [(sub n 1)] }
           fn main(n: i64) { if (lt n 9) { build n { i => call down [2] } } else { build n { i => i } } }"#,
    );
    let mut count = 0;
    program.functions.iter_mut().for_each(|function| locate(&mut function.body, &mut count));
    let compiled = compile(&program).unwrap();
    let failure = |n| run_compiled(&compiled, &[integer(n)]).0.unwrap_err();
    assert_eq!(failure(5), interpret(&program, &[integer(5)]).unwrap_err());
    assert_eq!((failure(5).stack.len(), failure(i64::MAX).stack.len()), (4, 1));
}

#[test]
fn absurd_arrays_are_refused() {
    for (body, shape) in [
        ("build n { i => i }", "[4611686018427387904]"),
        ("build 8 of [[n]] { i => build n { j => j } }", "[8][4611686018427387904]"),
        ("build (shr n 16) { i => true }", "[70368744177664]"),
        ("view (literal [1]) [0] [n]", "[4611686018427387904]"),
        (
            "update (view (literal [1]) [0] [n, n]) [0, 0] 1",
            "[4611686018427387904][4611686018427387904]",
        ),
        ("v = view (literal [1]) [0] [n]; concat [v, v, v, v]", "[9223372036854775807]"),
    ] {
        let expected = format!("not enough memory for an array of shape {shape}");
        assert_eq!(message(&format!("fn main(n: i64) {{ {body} }}"), 1 << 62), expected);
    }
}

#[test]
fn rows_of_the_wrong_shape_are_never_written() {
    for row in ["build n { j => j }", "opaque (build n { j => j })"] {
        let text = format!("fn main(n: i64) {{ build 2 of [[3]] {{ i => {row} }} }}");
        assert_eq!(message(&text, 1000), "expected an array of shape [3], found [1000]");
    }
}

#[test]
fn recursion_goes_deep_but_not_forever() {
    let text =
        "fn depth(n: i64) -> (i64) { if (eq n 0) { 0 } else { add 1 (call depth [(sub n 1)]) } }
                fn main(n: i64) { call depth [n] }";
    assert_eq!(run(text, 1_000_000).0, Ok(vec![integer(1_000_000)]));
    assert!(message(text, -1).starts_with("recursion is too deep"));
}
