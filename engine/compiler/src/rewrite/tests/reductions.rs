//! Reductions by operators of the program's own: side by side, and in runs.

use super::{assert_agree, check, program, rewritten};

const SMOOTHED: &str = "s = reduce n [0.0] { i => index xs [i] } { a, b => add (mul a 0.5) b }";
/// The composition of `x => a * x + b`, which doesn't commute.
const COMPOSED: &str = "p, q = reduce associative n [1, 5] { i => (convert i64 (index xs [i])), i }
    { a, b, c, d => (mul a c), (add (mul b c) d) }";

#[test]
fn a_light_reduction_joins_one_that_runs_in_order() {
    check(&format!("{SMOOTHED}; {COMPOSED}; s, p, q"), "reduce(index)");
    check(&format!("{COMPOSED}; {SMOOTHED}; s, p, q"), "reduce(index)");
}

#[test]
fn reductions_stay_apart_if_one_needs_the_other_or_has_lanes() {
    let needs = "t = reduce n [0.0] { i => index xs [i] } { a, b => add (mul a s) b }";
    check(&format!("{SMOOTHED}; {needs}; t"), "reduce(index) reduce(index)");
    let sum = "t = reduce commutative n [0.0] { i => index xs [i] } { a, b => add a b }";
    check(&format!("{SMOOTHED}; {sum}; s, t"), "reduce(index) reduce(index)");
    let other = "t = reduce n [0.0] { i => index ys [i] } { a, b => add (mul a 0.5) b }";
    check(&format!("{SMOOTHED}; {other}; s, t"), "reduce(index) reduce(index)");
}

#[test]
fn runs_keep_the_order_of_elements_and_take_the_start_once() {
    let body = format!("{COMPOSED}; p, q");
    check(&body, "reduce(index reduce(index)) reduce(index)");
    for n in [15, 16, 17, 32, 100] {
        assert_agree(&program(&body), &rewritten(&body), n, 1, 0);
    }
}

#[test]
fn a_search_and_an_inner_reduction_are_not_cut() {
    let search = "reduce associative n [inf, 0] { i => (index xs [i]), i }
        { a, i, b, j => c = lt b a; (select c b a), (select c j i) }";
    check(search, "reduce(index)");
    let inner = COMPOSED.replace("), i }", "), (add i j) }");
    check(&format!("build m {{ j => {inner}; q }}"), "build(reduce(index))");
}
