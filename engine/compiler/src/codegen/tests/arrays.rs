//! Each array operation and control form.

use super::check;

const PRELUDE: &str = "
    fn fib(n: i64) -> (i64) {
      if (lt n 2) { n } else { add (call fib [(sub n 1)]) (call fib [(sub n 2)]) } }
    fn bump(a: acc[]i64, i: i64) { accumulate a [i] 10 }
    fn swap(a: []i64, b: []i64) { b, a }
    fn first(a: []i64) { index (update a [0] 5) [0] }
    fn main(n: i64) {
      xs = build n { i => add (mul i i) 1 }
      m = build n of [[3]] { i => build 3 { j => add (mul i 10) j } }
      t = view m [0, 0] [3 along 1, n along 0]
      reversed = view xs [(sub n 1)] [n along 0 by -1]";

#[track_caller]
fn check_all(bodies: &[&str], sizes: &[i64]) {
    bodies.iter().for_each(|body| _ = check(&format!("{PRELUDE}\n{body} }}"), sizes));
}

#[test]
fn views_and_whole_arrays() {
    let bodies = [
        "xs, m, t, reversed, xs",
        "(flatten m), (flatten t), (flatten (view xs [0] [2, n along 0]))",
        "flatten (view m [0, 0] [2, n along 0, 2 along 1 by 2])",
        "concat [xs, reversed, (constant i64 [2] [7, 8])]",
        "(concat [m, m]), (literal [xs, reversed]), (literal [n, 1])",
        "build n of [[n], [2]] { i => reversed, (literal [i, n]) }",
        "build 2 of [[n], [n]] { i => row = build n { j => add i j }; row, row }",
        "build 2 of [[n], []] { i => r = scan n [i] { j => j } { a, b => add a b }; (copy r), (extent r 0) }",
        "build n of [[2, 3]] { i => build 2 of [[3]] { j => index m [i] } }",
        "build 2 of [[n]] { i => ys = update_view xs [0] [n along 0] reversed; zs = build 2 of [[n]] { j => ys }; ys }",
        "f = build n of [[3]] { i => build 3 { j => convert f32 (index m [i, j]) } }
         g = view f [0, 0] [3 along 1, n along 0]
         (contract f g), (contract g f)",
    ];
    check_all(&bodies, &[0, 1, 2, 9]);
}

#[test]
fn updates_leave_other_names_as_they_were() {
    let bodies = [
        "(update xs [0] 99), xs, reversed",
        "update reversed [1] 99",
        "update m [0] (index m [1])",
        "update_view xs [0] [n along 0] reversed",
        "update (view xs [0] [n]) [1] 99",
        "update (constant i64 [2] [1, 2]) [0] n",
        "update t [1] xs",
        "for 3 [xs, xs] { a, b, i => (update b [0] i), a }",
        "build 2 of [[n]] { i => update xs [i] 0 }",
        "ys = if (lt n 3) { update xs [0] 0 } else { xs }; ys, (update ys [1] 0)",
        "(call first [xs]), xs, (call first [(index m [0])])",
        "a, b = call swap [xs, xs]; (update a [0] 7), b",
    ];
    check_all(&bodies, &[2, 5]);
}

#[test]
fn folds_scatters_and_loops() {
    let add_rows = "{ a, b => build 3 { j => add (index a [j]) (index b [j]) } }";
    let bodies = [
        "reduce n [10] { i => index xs [i] } { s, x => sub s x }",
        "reduce n [xs] { i => i } { s, i => update s [i] i }",
        "reduce associative n [xs] { i => index t [(mod i 3)] } { a, b => b }",
        &format!("reduce commutative n [(literal [1, 2, 3])] {{ i => index m [i] }} {add_rows}"),
        &format!("scan associative n [(literal [1, 2, 3])] {{ i => index m [i] }} {add_rows}"),
        &format!("histogram n [m] {{ i => (mod i 2), (index m [i]) }} {add_rows}"),
        "scan n [1, 0.5] { i => i } { a, b, x => (sub x a), (mul b 2.0) }",
        "scatter n [xs, reversed] { i => (sub (mul i 2) 1), i, (index xs [i]) }",
        "scatter 9 [m] { i => (sub i 1), (sub (mod i 5) 1), i }",
        "histogram 20 [xs] { i => (mod i 4), i } { a, b => max a b }",
        "for n [(literal [1])] { s, i => concat [s, (literal [i])] }",
        "for (neg n) [xs] { s, i => reversed }",
        "while [xs] { s => lt 1 (extent s 0) } { s => view s [1] [(sub (extent s 0) 1) along 0] }",
        "call fib [n]",
    ];
    check_all(&bodies, &[0, 1, 11]);
}

#[test]
fn accumulators() {
    let bodies = [
        "a = open m; call bump [(index a [1]), 2]; accumulate a [0] (index m [1]); (close a), m",
        "a = open xs; accumulate (view a [1] [n]) [] reversed; close a",
        "a = open t; reduce n [] { i => accumulate a [1, i] i; accumulate a [0, 0] 1 } { }; close a",
        "a = open (build n { i => false }); accumulate a [1] true; accumulate a [1] true; close a",
        "a = open (build n { i => 1.0f16 }); accumulate a [1] 2.0f16; accumulate a [] (build n { i => 0.5f16 }); close a",
    ];
    check_all(&bodies, &[2, 19]);
}

#[test]
fn a_long_body_keeps_its_values() {
    let rows = (0..300)
        .map(|k| format!("k{k} = add n {k}; r{k} = index (literal [xs, reversed]) [{}]\n", k % 2));
    let list = |name: &str| (0..300).map(|k| format!("{name}{k}")).collect::<Vec<_>>().join(", ");
    let body = format!(
        "fs = build n {{ i => convert f64 i }}; gs = opaque (if (lt n 5) {{ fs }} else {{ update fs [0] 9.0 }})
         {} (literal [{}]), (concat [{}]), (build n {{ i => mul (index gs [i]) (convert f64 k0) }})",
        rows.collect::<String>(),
        list("k"),
        list("r"),
    );
    let in_branch = format!("if (lt n 5) {{ {body} }} else {{ xs, xs, (literal [1.0]) }}");
    check_all(&[&body, &in_branch], &[2, 20]);
}
