//! What is allocated and copied, by counting.

use super::{check, compile, integer, program, run, run_compiled};
use crate::ir::{Prim, Scalar, Value};
use crate::plan::{InPlace, Roots};
use crate::runtime::Usage;

#[track_caller]
fn usage(body: &str, n: i64) -> Usage {
    let text = format!(
        "fn set(a: []i64, i: i64) {{ update a [i] i }}
         fn main(n: i64) {{ xs = build n {{ i => 0 }}; {body} }}"
    );
    let (result, usage) = run(&text, n);
    result.unwrap();
    usage
}

#[test]
fn an_update_at_a_last_use_is_in_place() {
    for body in [
        "for n [xs] { s, i => update s [i] (index s [0]) }",
        "for n [xs] { s, i => if (lt i 5) { update s [i] i } else { s } }",
        "for n [xs] { s, i => call set [s, i] }",
        "for 3 [xs] { s, i => for n [s] { t, j => update (copy t) [j] i } }",
        "while [xs] { s => lt (index s [0]) n } { s => update s [0] (add (index s [0]) 1) }",
        "reduce n [xs] { i => i } { s, i => update s [i] i }",
        "ys = update xs [0] 1; (extent xs 0), (scatter n [ys] { i => i, i })",
        "for n [(view xs [0] [2 along 0 by 5, 5 along 0])] { m, i => update m [0] (index m [1]) }",
        "for n [xs] { s, i => update s [i] (extent xs 0) }",
        "a = open xs; accumulate a [0] 1; update (close a) [1] 1",
    ] {
        assert_eq!(usage(body, 10).copies, 0, "{body}");
    }
}

#[test]
fn a_shared_array_is_copied_once() {
    assert_eq!(usage("(for n [xs] { s, i => update s [i] i }), xs", 10).copies, 1);
}

#[test]
fn a_loop_skips_the_count_only_of_an_array_that_it_never_shares() {
    for (body, is_settled) in [
        ("(update a [i] (index a [0])), b", true),
        ("(if (lt i 2) { update a [i] 7 } else { a }), b", true),
        ("(for n [a] { c, j => update c [j] (add i (index c [i])) }), b", true),
        ("(update a [i] 7), a", false),
        ("c = update a [i] 7; c, c", false),
        ("c = update a [i] 7; c, (literal [(index a [i])])", false),
        ("b, (update a [i] 7)", false),
        ("c, d = if (lt i 2) { a, a } else { a, b }; (update c [i] 7), d", false),
        ("c = view a [0] [n along 0]; (update a [i] 7), c", false),
    ] {
        let text = format!(
            "fn main(n: i64) {{ xs = build n {{ i => i }}; ys, zs = for n [xs, xs] {{ a, b, i => {body} }}; xs, ys, zs }}"
        );
        check(&text, &[0, 4]);
        let program = program(&text);
        let state = program.functions[0].body.stmts[1].op.bodies().next().unwrap().params[0];
        assert_eq!(
            InPlace::of(&program, &Roots::of(&program)).contains(state),
            is_settled,
            "{body}"
        );
    }
}

#[test]
fn rows_are_built_where_they_belong() {
    let cube = "build n of [[n, 2]] { i => copy (build n of [[2]] { j => literal [i, j] }) }";
    assert_eq!(usage(cube, 10).allocations, 2);
}

#[test]
fn a_loop_runs_in_constant_memory() {
    let peak = |rounds: i64| {
        let body = format!(
            "for {rounds} [xs] {{ s, i => ys = concat [s, s]; build n {{ j => add i (index ys [j]) }} }}"
        );
        usage(&body, 20_000).peak_bytes
    };
    assert_eq!(peak(3), peak(50));
}

#[test]
fn arguments_are_neither_copied_nor_changed() {
    let numbers = |first| [first, 2].map(|n| Scalar::from_i64(Prim::I64, n));
    let array = |first| Value::from_scalars(Prim::I64, vec![2], numbers(first));
    let run = |body: &str| {
        let compiled = compile(&program(&format!("fn main(xs: []i64) {{ {body} }}"))).unwrap();
        let args = [array(1)];
        let (results, usage) = run_compiled(&compiled, &args);
        assert_eq!(args, [array(1)]);
        (results.unwrap(), usage.allocations)
    };
    assert_eq!(run("index xs [1]"), (vec![integer(2)], 0));
    assert_eq!(run("update xs [0] 7"), (vec![array(7)], 1));
}

#[test]
fn a_small_array_that_is_updated_and_dropped_lives_on_the_stack() {
    let filled = "for 8 [own] { a, j => update a [j] (add i (index a [(mod (add j 7) 8)])) }";
    let nested = "for 3 [own] { b, k => if (lt k i) { for 8 [b] { a, j => update a [j] (add k (index a [0])) } } else { b } }";
    for (made, allocations) in [
        (format!("index ({filled}) [5]"), 0),
        (format!("index ({nested}) [5]"), 0),
        ("index (update (update own [1] i) [2] 9) [(mod i 8)]".into(), 0),
        // The old elements are read again, so the loop needs a copy.
        (format!("add (index ({filled}) [5]) (index own [5])"), 6),
        ("for 2 [0] { s, k => add s (index (update own [k] 40) [0]) }".into(), 12),
        ("index (update (view own [1] [4 along 0 by 2]) [0] i) [(mod i 4)]".into(), 6),
    ] {
        let text = format!(
            "fn main(n: i64) {{ for n [0] {{ t, i => own = build 8 {{ j => mul i j }}; x = {made}; add (mul t 3) x }} }}"
        );
        check(&text, &[0, 6]);
        assert_eq!(run(&text, 6).1.allocations, allocations, "{made}");
    }
}

#[test]
fn an_updated_array_that_outlives_its_round_is_not_overwritten_by_the_next() {
    check(
        "fn main(n: i64) { for n [(literal [1, 2])] { old, i =>
            own = literal [i, i]
            for 2 [own] { a, j => update a [j] (add (index a [j]) (index old [(sub 1 j)])) } } }",
        &[1, 5],
    );
}
