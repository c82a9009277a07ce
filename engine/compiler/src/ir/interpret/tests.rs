use itertools::Itertools;

use crate::ir::{interpret, parse, verify};

/// `m` is `[[1, 2, 3], [4, 5, 6]]` and `xs` is `[1, 2, 3]`.
#[track_caller]
fn run(body: &str) -> String {
    let text = format!(
        "fn factorial(n: i64) -> (i64) {{ if (le n 0) {{ 1 }} else {{ mul n (call factorial [(sub n 1)]) }} }}
         fn bump(a: acc[]i64) {{ accumulate a [1] 10 }}
         fn main() {{ m = constant i64 [2, 3] [1, 2, 3, 4, 5, 6]; xs = index m [0]; {body} }}"
    );
    let program = parse(&text).unwrap();
    verify(&program).unwrap();
    match interpret(&program, &[]) {
        Ok(values) => {
            values.iter().map(|x| format!("{:?} {}", x.shape(), x.scalars().join(" "))).join("; ")
        }
        Err(failure) => failure.message,
    }
}

#[test]
fn each_operation_has_its_meaning() {
    for (body, expected) in [
        ("view m [0, 2] [3 along 1 by -1, 2 along 0]", "[3, 2] 3 6 2 5 1 4"),
        ("view m [0, 0] [2 along 0 along 1, 2]", "[2, 2] 1 1 5 5"),
        ("view xs [7] [0 along 0]", "[0] "),
        ("concat [(flatten m), xs]", "[9] 1 2 3 4 5 6 1 2 3"),
        ("(update m [1] xs), m", "[2, 3] 1 2 3 1 2 3; [2, 3] 1 2 3 4 5 6"),
        ("update_view xs [0] [2 along 0 by 2] (literal [8, 9])", "[3] 8 2 9"),
        (
            "contract (constant f64 [1, 2] [1, 2]) (constant f64 [2, 2] [3, 4, 5, 6])",
            "[1, 2] 13.0 16.0",
        ),
        ("build 0 of [[3]] { i => xs }", "[0, 3] "),
        ("reduce 3 [10] { i => index xs [i] } { s, x => sub s x }", "[] 4"),
        ("scan 3 [10] { i => index xs [i] } { s, x => add s x }", "[3] 11 13 16"),
        ("scatter 3 [xs] { i => (sub i 1), 7 }", "[3] 7 7 3"),
        ("histogram 4 [xs] { i => (mod i 2), 10 } { a, b => add a b }", "[3] 21 22 3"),
        ("(for 4 [0] { s, i => add s i }), (for -1 [5] { s, i => i })", "[] 6; [] 5"),
        ("while [1] { s => lt s 9 } { s => mul s 2 }", "[] 16"),
        ("call factorial [5]", "[] 120"),
        (
            "a = open m; call bump [(index a [1])]; accumulate a [0] xs; close a",
            "[2, 3] 2 4 6 4 15 6",
        ),
        ("a = open xs; accumulate (view a [1] [3]) [] xs; close a", "[3] 1 8 3"),
        ("custom 1 [2] { x => x, (mul x x) } { x, d => d }", "[] 4"),
        (r#"build 3 { i => copy i after (assert (lt i 1) ["at ", i]) }"#, "at 1"),
    ] {
        assert_eq!(run(body), expected, "{body}");
    }
}

#[test]
#[should_panic(expected = "unguarded access at [0, 3]")]
fn an_unguarded_read_is_a_fault() {
    run("index m [0, 3]");
}

#[test]
#[should_panic(expected = "wrong shape")]
fn a_wrong_shape_is_a_fault() {
    run("build 1 of [[2]] { i => xs }");
}
