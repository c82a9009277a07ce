//! Calls, branches, loops, dead code and hoisting.

use super::{check, check_becomes, main_outline, nature, program, rewrite, rewritten};
use crate::ir::{Location, Op, Site};

#[test]
fn calls_are_inlined_and_dead_functions_dropped() {
    check_becomes(
        "fn square(y: f64) { mul y y } fn unused() { 1 } --- call square [(call square [x])]",
        "y = mul x x; mul y y",
    );
}

#[test]
fn inlining_is_not_exponential() {
    let levels =
        (1..60).map(|n| format!("fn f{n}(y: f64) {{ call f{0} [(call f{0} [y])] }}", n - 1));
    let after = rewrite(program(&format!(
        "fn f0(y: f64) {{ sin y }} {} --- call f59 [x]",
        levels.collect::<String>()
    )));
    let size: usize = after.functions.iter().map(|function| nature::size(&function.body)).sum();
    assert!(size < 60 * 200, "{size}");
}

#[test]
fn a_recursive_function_loses_its_unused_parameters_and_results() {
    let after = rewritten(
        "fn count(n: i64, idle: f64) -> (i64, f64) {
           if (le n 0) { 0, idle } else { c, y = call count [(sub n 1), (exp idle)]; (add c 2), y } }
         --- c, y = call count [n, x]; c",
    );
    assert!(after.to_string().starts_with("fn count(x0: i64) -> (i64) {"), "{after}");
}

#[test]
fn an_inlined_check_keeps_its_call_stack() {
    let mut before = program(
        r#"fn inner(c: bool) { copy 1 after (assert c ["no"]) } fn outer(c: bool) { call inner [c] } --- call outer [(lt k 0)]"#,
    );
    for (function, at) in before.functions.iter_mut().zip(0..) {
        function
            .body
            .stmts
            .iter_mut()
            .for_each(|stmt| stmt.site = Site::new(Location(at), &Site::default()));
    }
    let after = rewrite(before);
    let check =
        after.functions[0].body.stmts.iter().find(|stmt| matches!(stmt.op, Op::Assert { .. }));
    assert_eq!(check.unwrap().site.locations().collect::<Vec<_>>(), [0, 1, 2].map(Location));
}

#[test]
fn cheap_branches_become_selects() {
    check_becomes("if (lt k 0) { neg x } else { x }", "c = lt k 0; select c (neg x) x");
    check_becomes("if (lt k 0) { lt x 1.0 } else { false }", "and (lt k 0) (lt x 1.0)");
    check("if (lt k 0) { exp x } else { x }", "branch");
    check("if (lt 0 n) { index xs [0] } else { x }", "branch(index)");
}

#[test]
fn a_branch_that_guards_a_slope_stays_until_it_is_differentiated() {
    let before = program("vjp [x] [1.0] { y => if (lt 0.0 y) { sqrt y } else { 0.0 } }");
    assert_eq!(main_outline(&rewrite(before)), "vjp(branch)");
}

#[test]
fn the_operands_of_a_maximum_keep_their_order_until_it_is_differentiated() {
    let after = rewrite(program("jvp [x] [1.0] { y => max 1.0 y }"));
    assert!(after.to_string().contains("max 1.0 x"), "{after}");
}

#[test]
fn a_custom_derivative_is_not_opened() {
    let before = program("custom 1 [x] { y => (exp y), y } { saved, d => mul saved d }");
    assert_eq!(rewrite(before).to_string().matches("exp").count(), 1);
}

#[test]
fn dead_and_invariant_state_goes() {
    check_becomes(
        "s, idle, same = for m [x, x, k] { s, idle, same, i => (sin s), (add idle s), same }; s, same",
        "(for m [x] { s, i => sin s }), k",
    );
    check_becomes("for (neg n) [x] { s, i => sin s }", "x");
    check(
        "p, q = reduce n [x, x] { i => (index xs [i]), (index ys [i]) } { p, q, y, z => (sub p y), (sub q z) }; p",
        "reduce(index)",
    );
}

#[test]
fn simple_folds_are_commutative() {
    let order = |combine: &str| {
        let after = rewritten(&format!(
            "reduce n [x, x] {{ i => y = index xs [i]; y, y }} {{ p, q, y, z => {combine} }}"
        ));
        after.to_string().contains("commutative")
    };
    assert!(order("(add y p), (max q z)"));
    assert!(!order("(add p y), (sub q z)"));
    assert!(!order("(add p z), (add q y)"));
}

#[test]
fn equal_folds_are_computed_once() {
    let sum = "(reduce n [0.0] { i => index xs [i] } { s, y => add s y })";
    check(&format!("div {sum} (add {sum} 1.0)"), "reduce(index)");
}

#[test]
fn arithmetic_leaves_loops() {
    check_becomes(
        "for m [x] { s, i => sub s (exp x) }",
        "y = exp x; for m [x] { s, i => sub s y }",
    );
}

#[test]
fn checks_reads_and_work_leave_a_loop_only_if_it_runs() {
    check(
        r#"build m { i => add (convert f64 i) (index xs [k] after (assert (and (le 0 k) (lt k n)) ["k"])) }"#,
        "assert branch(index) build",
    );
    check(
        "build n { i => div (index xs [i]) (reduce n [0.0] { j => index xs [j] } { s, y => add s y }) }",
        "branch(reduce(index)) build(index)",
    );
    check("build m { i => if (lt i n) { index xs [0] } else { x } }", "build(branch(index))");
}

#[test]
fn an_array_that_is_updated_leaves_its_loop_only_if_it_costs_more_than_a_copy() {
    let rows = |op: &str| {
        format!("build n of [[n]] {{ i => update (build n {{ j => {op} (index xs [j]) }}) [i] x }}")
    };
    check(&rows("neg"), "build(build(index) update)");
    check(&rows("exp"), "branch(build(index))(build) build(update)");
}

#[test]
fn short_inner_loops_are_written_out() {
    check(
        "build (max 0 (sub n 2)) { i =>
           window = build 3 { j => exp (index xs [(add i j)]) }
           top = reduce 3 [0.0] { j => index window [j] } { s, y => max s y }
           for 3 [top] { s, j => sub s (index window [j]) } }",
        "build(index index index)",
    );
}
