//! Copies and repeated work that a program doesn't need.

use super::{assert_agree, check, main_outline, rewritten};
use crate::ir::{Op, Order};

const SUM: &str = "{ s, y => add s y }";
const TURNED: &str = "(view a [0, 0] [m along 1, n along 0])";

#[test]
fn a_few_reads_go_through_a_concatenation() {
    let turned = "concat [(view xs [i] [(sub n i) along 0]), (view ys [0] [i along 0])]";
    check(
        &format!("build n {{ i => index ({turned}) [(div n 2)] }}"),
        "build(branch(index)(index))",
    );
    check("build n { i => index (concat [xs, ys]) [i] }", "build(index)");
    check("both = concat [xs, ys]; build n { i => index both [(mul i 2)] }", "concat build(index)");
}

#[test]
fn padding_both_ends_copies_once() {
    check("end = literal [x]; concat [(concat [end, xs]), end]", "literal concat");
}

#[test]
fn a_flattened_transposition_is_read_in_place_or_made_once() {
    let read = format!("index (flatten {TURNED}) [(sub m 1)]");
    check(&format!("if (and (lt 0 n) (lt 0 m)) {{ {read} }} else {{ x }}"), "branch(index)");
    let body = format!("build (mul n m) {{ i => index (flatten {TURNED}) [i] }}");
    check(&body, "branch(view flatten)(build) build(index)");
    let sum =
        format!("flat = flatten {TURNED}; reduce (mul n m) [0.0] {{ i => index flat [i] }} {SUM}");
    check(&sum, "reduce(reduce(index))");
}

#[test]
fn all_fields_of_a_flattened_build_fuse_with_their_sum() {
    let row = "p, q = build m { j => e = index a [i, j]; (mul e e), (sqrt (mul e e)) }; p, q";
    let term = "mul (index ps [i]) (index qs [i])";
    check(
        &format!(
            "u, v = build n of [[m], [m]] {{ i => {row} }}; ps = flatten u; qs = flatten v
             reduce (mul n m) [0.0] {{ i => {term} }} {SUM}"
        ),
        "reduce(reduce(index))",
    );
}

#[test]
fn a_loop_that_makes_the_same_array_each_time_is_hoisted() {
    let grown = "(for m [(literal [x])] { zs, j => concat [zs, zs] })";
    let step = format!("add s (index (opaque {grown}) [0])");
    let hoisted = "branch(literal loop(concat))(build) loop(opaque index)";
    check(&format!("for n [0.0] {{ s, i => {step} }}"), hoisted);
    check(&format!("while [0.0] {{ s => lt s (convert f64 n) }} {{ s => {step} }}"), hoisted);
}

/// Replaces `a[1:, :]` by this element.
fn rows_updated(element: &str) -> String {
    let body = format!(
        "if (lt 1 n) {{ r = sub n 1
           rows = build r of [[m]] {{ i => build m {{ j => {element} }} }}
           update_view a [1, 0] [r along 0, m along 1] rows }} else {{ a }}"
    );
    let after = rewritten(&body);
    // Enough for a second block.
    assert_agree(&super::program(&body), &after, 18, 4000, 0);
    main_outline(&after)
}

#[test]
fn rows_are_updated_a_block_at_a_time() {
    let own = rows_updated("sub (index a [(add i 1), j]) (index a [0, j])");
    assert_eq!(own, "branch(loop(build(build(index index)) updateview))");
    assert_eq!(rows_updated("neg (index a [i, j])"), "branch(build(build(index)) updateview)");
}

#[test]
fn a_vector_is_updated_in_place_unless_it_reads_behind() {
    let shifted = |from: &str, to: &str| {
        format!(
            "r = max (sub n 1) 0
             update_view xs [{to}] [r along 0] (build r {{ i => mul x (index xs [(add i {from})]) }})"
        )
    };
    check(&shifted("1", "1"), "loop(index update)");
    check(&shifted("1", "0"), "loop(index update)");
    check(&shifted("0", "1"), "build(index) updateview");
}

#[test]
fn a_build_waits_only_for_updates_that_miss_what_it_reads() {
    let halves = |read: &str| {
        format!(
            "h = div n 2; zs = build h {{ i => neg (index xs [{read}]) }}
             early = update_view xs [0] [h along 0] (view ys [0] [h along 0])
             update_view early [h] [h along 0] zs"
        )
    };
    check(&halves("(add h i)"), "view updateview loop(index update)");
    check(&halves("i"), "build(index) view updateview updateview");
}

#[test]
fn a_recurrence_computes_no_product_that_nothing_reads() {
    let scan = "ps, zs = scan associative n [1.0, 0.0] { i => x, (index xs [i]) }
        { p, z, q, y => (mul p q), (add (mul z q) y) }";
    let fields = |results: &str| {
        let after = rewritten(&format!("{scan}; {results}"));
        let stmts = &after.function(after.main).body.stmts;
        stmts.iter().find_map(|stmt| match &stmt.op {
            Op::Scan { start, order, .. } => Some((start.len(), *order)),
            _ => None,
        })
    };
    assert_eq!(fields("zs"), Some((1, Order::Sequential)));
    assert_eq!(fields("ps, zs"), Some((2, Order::Associative)));
}

#[test]
fn scans_and_all_their_readers_are_one_pass() {
    check(
        &format!(
            "sums = scan n [0.0] {{ i => index xs [i] }} {SUM}
             peaks = scan n [x] {{ i => index sums [i] }} {{ s, y => max s y }}
             p = reduce n [0.0] {{ i => sub (index peaks [i]) (index sums [i]) }} {SUM}
             q = reduce n [0.0] {{ i => index sums [i] }} {{ s, y => sub y s }}
             p, q"
        ),
        "reduce(index)",
    );
}

#[test]
fn a_read_of_a_choice_makes_neither_array() {
    check(
        "build n { i => index (if (lt x (index xs [i])) { ys } else { build n { j => convert f64 (mul i j) } }) [i] }",
        "build(index branch(index))",
    );
}

#[test]
fn a_read_of_a_repeated_zero_or_an_array_chooses_between_scalars() {
    check(
        "build n { i => index (if (eq (rem i 2) 0) { ys } else { view (constant f64 [1] [0.0]) [0] [n] }) [i] }",
        "build(branch(index))",
    );
}

#[test]
fn a_sequential_loop_reads_through_a_concatenation() {
    check(
        "zs = concat [xs, ys]; for (min (add n n) k) [x] { s, i => mul s (index zs [i]) }",
        "loop(branch(index)(index))",
    );
}

#[test]
fn a_while_loop_s_test_does_its_invariant_work_once() {
    check(
        &format!(
            "while [0.0] {{ s => lt s (reduce n [0.0] {{ i => index xs [i] }} {SUM}) }} {{ s => add s 1.0 }}"
        ),
        "reduce(index) loop",
    );
}

#[test]
fn a_filter_counts_and_then_writes() {
    check(
        &format!(
            "seen = scan n [0] {{ i => convert i64 (lt x (index xs [i])) }} {SUM}
             count = if (eq n 0) {{ 0 }} else {{ index seen [(sub n 1)] }}
             scatter n [(build count {{ i => 0.0 }})] {{ i =>
               y = index xs [i]; (select (lt x y) (sub (index seen [i]) 1) -1), y }}"
        ),
        "scan(reduce(index)) index build reduce(index loop(index branch(update)))",
    );
}

#[test]
fn elements_with_loops_stay_out_of_a_loop_that_runs_in_order() {
    let heavy = "zs = build n { i => for i [x] { s, j => add s (index xs [j]) } }";
    check(
        &format!("{heavy}; scatter n [ys] {{ i => 0, (index zs [i]) }}"),
        "build(loop(index)) scatter(index)",
    );
    check(
        &format!("{heavy}; for n [x] {{ s, i => sub (index zs [i]) s }}"),
        "build(loop(index)) loop(index)",
    );
}

#[test]
fn additions_at_one_place_are_summed_first() {
    let adding = |each: &str| format!("sum = open xs; {each}; close sum");
    let step = "accumulate sum [0] (index ys [i])";
    let expected = |each| format!("open branch({each}(index) accumulate) close");
    check(&adding(&format!("reduce n [] {{ i => {step}; {step} }} {{ }}")), &expected("reduce"));
    check(&adding(&format!("for n [] {{ i => {step} }}")), &expected("loop"));
}
