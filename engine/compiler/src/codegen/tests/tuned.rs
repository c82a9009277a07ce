//! Lanes and chunks. The floats are small integers wherever the interpreter is the judge, so that
//! every order of addition gives the same sum.

use super::{check, compile, program, run};

/// They are in a function, which for all that the compiler knows runs often enough for lanes.
const INPUTS: &str = "
    fn add_to(a: acc[]f64, i: i64) { accumulate a [i] 1.0 }
    fn both(a: acc[]f64, b: acc[]f64, n: i64) { reduce n [] { i => accumulate a [i] 1.0; accumulate b [i] 2.0; BUSY } { } }
    fn work(n: i64) {
      xs = build n { i => convert f64 (sub (mod (mul i 7) 23) 11) }
      fs = build n { i => convert f32 (mod i 5) }
      reversed = view xs [(sub n 1)] [n along 0 by (opaque -1)]
      last = sub n 1";

/// A loop that never runs, but counts as enough work to divide a few hundred iterations.
const BUSY: &str = "if false { for 3000 [] { busy => } } else { }";

#[track_caller]
fn check_all(bodies: &[&str], sizes: &[i64]) {
    for body in bodies {
        check(
            &format!("{INPUTS}\n{body} }} fn main(n: i64) {{ call work [n] }}")
                .replace("BUSY", BUSY),
            sizes,
        );
    }
}

#[test]
fn lanes_give_what_single_iterations_do() {
    let bodies = [
        "build n { i => mul (index xs [i]) (index reversed [i]) }",
        "build n { i => x = index fs [i]; (mul x x), (lt x 2.0f32), (convert i32 x), i }",
        "build n { i => add (index xs [(max 0 (sub i 1))]) (index xs [(min last (add i 1))]) }",
        "build n { i => if (or (eq i 9) (le last i)) { 0.0 } else { index xs [(add i 1)] } }",
        "build n { i => x = index xs [i]; if (lt x 0.0) { (neg x), 1 } else { (mul x 2.0), i } }",
        "build n { i => if (lt (mod i 19) 12) { neg (index xs [i]) } else { index xs [0] } }",
        "build n { i => select (lt (add i 9223372036854775800) 9223372036854775807) (index xs [i]) 0.5 }",
        "build n { i => select (lt (index xs [i]) 0.0) (index fs [i]) (index fs [(sub last i)]) }",
        r#"build n { i => index xs [(add i 2)] after (assert (and (le 0 i) (lt (add i 2) n)) ["at ", i]) }"#,
        "build n { i => x, k = while [(index xs [i]), 0] { x, k => and (lt k 9) (lt x 50.0) } { x, k => (add (mul x 2.0) 3.0), (add k 1) }; x, k }",
        "build n { i => x, k = while [(index fs [i]), 0] { x, k => lt k n } { x, k => (sub 1.0f32 (mul x -1.0f32)), (add k 1) }; x, k }",
        "build n { i => x, k = while [(index xs [i]), i] { x, k => lt k 20 } { x, k => (sub (mul x -1.0) 2.0), (add k 3) }; x }",
        "build n { i => for n [0.0, 1.0, (index xs [i])] { a, b, c, j => b, c, (add a (index xs [j])) } }",
        "build n { i => reduce commutative 3 [0.0] { j => index xs [(min last (add i j))] } { a, b => add a b } }",
        "build n { i => k = if (lt n 17) { index xs [0] } else { 2.0 }; mul k (index xs [i]) }",
        "far = opaque 1000000000000; build n { i => for 2 [1.0] { s, j => if (lt 5 j) { mul s (neg (index xs [(add i far)])) } else { mul s s } } }",
        "reduce commutative n [3.0, -100.0, 7.0f32] { i => x = index xs [i]; x, x, (index fs [i]) }
           { a, b, c, x, y, z => (add a x), (max y b), (min c z) }",
        "reduce commutative n [5.0] { i => index xs [(max 3 i)] after (assert (lt 3 n) []) } { a, b => add a b }",
        "reduce n [1i32, true] { i => x = index fs [i]; (mul 3i32 (convert i32 i)), (lt x 4.0f32) }
           { a, b, x, y => (add a x), (and b y) }",
        "a = open xs; reduce n [] { i => x = index reversed [0]; y = convert f64 (index fs [i])
           accumulate a [i] (mul x y); accumulate a [0] y; accumulate a [(div i 3)] (neg y)
           accumulate a [(min last (add i 1))] (add y y) } { }; close a",
        "a = open xs; reduce n [] { i => x = index xs [(max 0 (sub i 1))]
           y = for (min n 3) [x] { s, j => accumulate a [j] s; mul s x } } { }; close a",
        "a = open xs; reduce n [] { i => x = index xs [i]; y = for (min n 3) [x] { s, j => accumulate a [j] s; mul s x }
           accumulate a [(max 0 (sub i 1))] y } { }; close a",
    ];
    check_all(&bodies, &[0, 1, 7, 8, 16, 17, 53]);
    // A short, constant length is one group.
    for body in bodies {
        let body = body.replace("build n", "build 8").replace("commutative n", "commutative 12");
        check_all(&[&body], &[12, 13]);
    }
}

#[test]
fn only_bodies_that_gain_run_in_lanes() {
    let lanes = |element: &str| {
        let program = program(&format!(
            "fn main(xs: []f64, fs: []f32, is: []i64, n: i64) {{
               reduce commutative n [(convert {0} 0)] {{ i => {element} }} {{ a, b => add a b }} }}",
            ["f32", "i64", "f64"][[" fs ", " is ", ""].iter().position(|it| element.contains(it)).unwrap()]
        ));
        let element = program.functions[0].body.stmts[1].op.bodies().next().unwrap();
        compile(&program).unwrap().remarks()[&element.params[0]].lanes.unwrap().ok()
    };
    assert_eq!(lanes("mul (index xs [i]) 2.0"), Some(16));
    assert_eq!(lanes("mul (index fs [i]) 2.0f32"), Some(16));
    assert_eq!(lanes("exp (index xs [i])"), Some(16));
    assert_eq!(
        lanes("while [(index xs [i])] { x => lt x 9.0 } { x => fma x x (fma x 0.5 (mul x 0.25)) }"),
        Some(16)
    );
    assert_eq!(lanes("tan (index xs [i])"), Some(16));
    assert_eq!(lanes("gamma (index xs [i])"), None);
    assert_eq!(lanes("xor (index is [i]) 5"), Some(8));
}

#[test]
fn chunks_give_what_one_loop_does() {
    let bodies = [
        "build n of [[2]] { i => BUSY; literal [(index xs [i]), 1.0] }",
        "reduce commutative n [100.0] { i => BUSY; index xs [i] } { a, b => add a b }",
        "reduce associative n [3, 5] { i => BUSY; (or i 1), i } { a, b, c, d => (mul a c), (add (mul b c) d) }",
        "reduce associative n [xs] { i => BUSY; literal [(index xs [i])] } { a, b => concat [a, b] }",
        "scan associative n [100.0] { i => BUSY; index xs [i] } { a, b => add a b }",
        "scan associative n [3, 5] { i => BUSY; (or i 1), i } { a, b, c, d => (mul a c), (add (mul b c) d) }",
        "histogram n [(literal [1.0, 2.0]), (literal [0i8, 99i8])] { i => BUSY; (mod i 3), (index xs [i]), (convert i8 i) }
           { a, b, x, y => (add a x), (max b y) }",
        "histogram n [(literal [1.0, 2.0, 3.0]), (literal [7, 8, 9])] { i => BUSY; (sub (mod i 3) 1), (index xs [i]), i }
           { a, j, x, k => c = lt a x; (select c x a), (select c k j) }",
        "scan associative n [1.0, 2.0] { i => BUSY; -1.0, (index xs [i]) } { a, b, c, d => (mul a c), (add (mul b c) d) }",
        "scan associative n [false, 5] { i => BUSY; (eq (mod i 47) 3), i } { f, a, g, b => (or f g), (select g b (add a b)) }",
        "scan n [7, 1] { i => BUSY; (mod (mul i 7) 90), i } { a, b, x, y => (max a x), (add b y) }",
        "a = open xs; reduce n [] { i => BUSY; accumulate a [i] 1.0 } { }; close a",
        "a = open (literal [1.0, 2.0]); ys = build n { i => BUSY; call add_to [a, (mod i 2)]; i }; (close a), ys",
        "a = open xs; v = view a [0] [n]; reduce n [] { i => BUSY; accumulate v [i] 1.0 } { }; close a",
        "a = open (concat [xs, xs]); call both [a, (view a [1] [n along 0]), n]; close a",
        "a = open xs; ys = scan associative n [0] { i => BUSY; accumulate a [i] 1.0; i } { a, b => max a b }; (close a), ys",
    ];
    check_all(&bodies, &[0, 3, 301]);
}

/// Rounding hides the last bit, in which the interpreter's functions may differ.
#[test]
fn stages_give_what_one_loop_does() {
    let bodies = [
        "build n { i => x = mul 0.5 (index xs [i]); round (add x (exp x)) }",
        "build n { i => x = index fs [i]; y = exp (sin x); (round (mul y (log (add y x)))), (lt x y), i }",
        "reduce commutative n [1.0] { i => BUSY; round (mul 9.0 (cos (index reversed [i]))) } { a, b => add a b }",
        "scan n [1.0] { i => round (mul 9.0 (tanh (index xs [i]))) } { a, b => sub b a }",
        "histogram n [xs] { i => (convert i64 (exp (add 0.5 (index xs [i])))), 1.0 } { a, b => add a b }",
        "a = open xs; reduce n [] { i => accumulate a [i] (round (exp (index xs [i]))) } { }; close a",
        "a = open xs; reduce n [] { i => x = mul (index xs [i]) 3.0; accumulate a [(max 0 (sub i 1))] x
           accumulate a [i] (neg x); accumulate a [(min last (add i 1))] (round (exp (mul x 0.1))) } { }; close a",
        r#"a = open xs; ys = build n { i => x = index xs [i]; next = add i 1; y = mul x x
           accumulate a [(select (lt next n) next 0)] y; accumulate a [i] (neg y)
           copy y after (assert (lt i 400) ["at ", i]) }; (close a), ys"#,
        "build 10 { i => round (exp (reduce commutative n [0.0] { j => convert f64 (eq i j) } { a, b => add a b })) }",
        r#"build n { i => round (exp (index xs [(add i 9)] after (assert (lt (add i 9) n) ["at ", i]))) }"#,
        r#"build n { i => x = exp (index xs [i]) after (assert (lt i 20) ["early ", i])
           copy 1 after (assert (lt x 9.0) ["late ", i]) }"#,
    ];
    check_all(&bodies, &[0, 3, 17, 256, 600]);
}

#[test]
fn rounding_is_the_same_on_any_number_of_threads() {
    let text = "fn main(n: i64) {
        xs = build n { i => log (convert f64 (add i 2)) }
        m = view xs [0] [400 along 0 by 100, 100 along 0]
        a = open (build 10 { i => 0.0 })
        sum = reduce commutative n [0.0] { i => x = tanh (index xs [i]); accumulate a [(mod i 10)] x; x } { a, b => add a b }
        sums = scan associative n [0.0] { i => index xs [i] } { a, b => add a b }
        bins = histogram n [(close a)] { i => (mod i 7), (index xs [i]) } { a, b => add a b }
        plain = reduce n [0.0] { i => index xs [i] } { a, b => add a b }
        plain, (index sums [(sub n 1)]), sum, sums, bins, (contract m (view m [0, 0] [100 along 1, 100 along 0])) }";
    let results = run(text, 300_000).0.unwrap();
    let [in_order, in_chunks] = [0, 1].map(|at| results[at].get(0).to_f64());
    assert!(in_order != in_chunks, "the scan is divided, so its rounding differs");
    assert!((in_order / in_chunks - 1.0).abs() < 1e-12);
}

#[test]
fn a_search_in_lanes_finds_what_single_steps_do() {
    let least = "{ a, i, b, j => c = lt b a; (select c b a), (select c j i) }";
    let latest = "{ a, i, b, j => c = le b a; (select c b a), (select c j i) }";
    let falling = "convert f64 (neg (div i 37))";
    let bodies = [
        format!("reduce associative n [inf, -1] {{ i => (index xs [i]), i }} {least}"),
        format!("reduce associative n [inf, -1] {{ i => (index xs [i]), i }} {latest}"),
        format!("reduce n [inf, -1] {{ i => ({falling}), i }} {least}"),
        // Only the sign of a zero changes, and then a NaN comes in.
        "reduce n [0.0] { i => select (eq i 70) -0.0 0.0 } { a, b => select (lt (div 1.0 b) 0.0) b a }".into(),
        "reduce n [1.0] { i => select (eq i 40) nan 2.0 } { a, b => select (le a b) a b }".into(),
        "reduce n [false, 0i8] { i => (eq i 90), (convert i8 i) } { a, i, b, j => (select a a b), (select a i j) }".into(),
    ];
    check_all(&bodies.each_ref().map(String::as_str), &[0, 3, 45, 75, 200]);
}

#[test]
fn an_index_that_meets_a_power_of_two_finds_the_same_partner_in_lanes() {
    let places = [
        "xor i d",
        "or d i",
        "and i d",
        "and i (sub d 1)",
        "shr i k",
        "xor (add i 3) d",
        "and i 63",
        "xor i 64",
        "and i -32",
    ];
    let bodies = places.map(|place| {
        format!(
            "for 8 [xs] {{ s, k => d = shl 1 k; build n {{ i => j = {place}
               x = index s [(max 0 (min last j))]
               select (lt i j) (add x 1.0) (select (eq j i) (index s [i]) (neg x)) }} }}"
        )
    });
    check_all(&bodies.each_ref().map(String::as_str), &[5, 128, 203]);
    let wrapping =
        "build n { i => lt (add i 9223372036854775800) (add i (opaque 9223372036854775790)) }";
    check_all(&[wrapping], &[64]);
}
