use expect_test::expect;

use crate::ir::{parse, verify};

#[test]
fn shorthands_print_as_plain_statements() {
    let text = "fn main(xs: []f64) { # The sum of squares.
        reduce (extent xs 0) [0.0] { i => x = index xs [i]; mul x x } { s, x => add s x } }";
    expect![[r#"
        fn main(a0: []f64) -> (f64) {
          x1 = extent a0 0
          x2 = reduce sequential x1 [0.0] { x3 =>
            x4 = index a0 [x3]
            x5 = mul x4 x4
            x5
          } { x6, x7 =>
            x8 = add x6 x7
            x8
          }
          x2
        }
    "#]]
    .assert_eq(&parse(text).unwrap().to_string());
}

#[test]
fn every_operation_reads_back() {
    let program = parse(
        r#"fn main(n: i64, xs: []f64, m: [][]f64) {
          ok = assert (lt 0 n) ["n is \"", n, "\"\n"]
          x = fma (index xs [0] after ok) (opaque -inf) (select true NaN 1e-7)
          bits = bitcast u32 (add (convert f32 (sqrt x)) 0.1f32)
          v = view m [0, 1] [n along 0 along 1 by -1, 2]
          u = update_view (update xs [0] x) [0] [1 along 0] (literal [x])
          c = concat [(flatten (contract m v)), u, (constant f64 [2] [1.5, -0.0])]
          rows, is = build n of [[n], []] { i => xs, i }
          s = scan associative n [255u8] { i => convert u8 i } { a, b => max a b }
          h = histogram n [(scatter n [xs] { i => i, x })] { i => i, x } { a, b => add a b }
          w = while [(for n [0] { s, i => i })] { s => false } { s => if true { s } else { n } }
          a = open xs
          reduce commutative n [] { i => call write [a, i] } { }
          y, dy = jvp [x] [1.0] { x => custom 0 [x] { x => x } { d => neg d } }
          z, dz = vjp [x] [1.0] { x => x }
          (close a), inff16
        }
        fn write(a: acc[]f64, i: i64) -> () { accumulate a [i] 1.0 }"#,
    )
    .unwrap();
    verify(&program).unwrap();
    assert_eq!(parse(&program.to_string()).unwrap(), program);
}

#[test]
fn errors_name_the_line_and_the_cause() {
    for (text, error) in [
        (
            "fn main() {\n add x 1 }",
            "line 2: expected a variable in scope or a constant, found `x`",
        ),
        (
            "fn main() { copy 256u8 }",
            "line 1: expected a variable in scope or a constant, found `256u8`",
        ),
        ("fn main() { build 1 { 0 } }", "line 1: this body takes 1 parameters"),
        ("fn main() { 1 } }", "line 1: expected `fn`, found `}`"),
        (
            "fn main() { call main [] }",
            "line 1: the function must come first or declare its results",
        ),
        ("fn f() { }", "there is no function `main`"),
    ] {
        assert_eq!(parse(text).unwrap_err(), error);
    }
}
