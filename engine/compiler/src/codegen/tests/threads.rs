//! Scatters, filters and inner loops are shared among threads, and give what one thread does.

use super::{check, integer, program};
use crate::codegen::{Compiled, compile};
use crate::ir::interpret;
use crate::optimise;

/// How many loops of a run on four threads are divided, with the usual size of a chunk.
fn divided(compiled: &Compiled, n: i64) -> usize {
    let ((alone, _), (together, usage)) =
        (compiled.run_on(1, &[integer(n)]), compiled.run_on(4, &[integer(n)]));
    assert!(alone.is_ok() && alone == together);
    usage.divided_loops
}

#[test]
fn the_last_write_wins_on_any_number_of_threads() {
    let text =
        "fn main(n: i64) { scatter (mul n 2) [(build n { i => -1 }), (build n { i => 0u8 })] { i =>
                  (sub (mod (mul i 7919) (add n 6)) 3), i, (convert u8 i) } }";
    let compiled = check(text, &[0, 1, 100]);
    for n in [0, 2, 3, 100, 1001] {
        let (actual, usage) = compiled.run_divided(3, &[integer(n)]);
        assert!(actual == interpret(&program(text), &[integer(n)]), "at {n}");
        // Each build is one of them.
        assert!(n < 1000 || usage.divided_loops == 3, "{usage:?}");
    }
}

/// A scatter of `0..n` to where `place` says, given `i`, a `flag`, the count `seen` of those, and their `total`.
fn compaction(place: &str) -> String {
    format!(
        "fn main(n: i64) {{
           flags = opaque (build n {{ i => lt (mod (mul i i) 7) 2 }})
           counts = scan n [0] {{ i => convert i64 (index flags [i]) }} {{ a, b => add a b }}
           total = if (eq n 0) {{ 0 }} else {{ index counts [(sub n 1)] }}
           total, (scatter n [(build n {{ i => -1 }})] {{ i =>
             flag = index flags [i]; seen = index counts [i]; ({place}), i }}) }}"
    )
}

#[test]
fn a_filter_is_shared_only_if_no_place_is_written_twice() {
    for (place, is_disjoint) in [
        ("select flag (sub seen 1) -1", true),
        ("select flag (sub seen 1) (sub (add total i) seen)", true),
        // These two runs overlap, which only their lengths show.
        ("select flag (sub seen 1) (sub (add 5 i) seen)", true),
        ("sub seen 1", false),
        ("select flag (sub seen 1) 0", false),
    ] {
        let before = program(&compaction(place));
        let after = optimise(before.clone()).unwrap();
        assert_eq!(after.to_string().contains("disjoint"), is_disjoint, "{after}");
        let compiled = compile(&after).unwrap();
        for n in [0, 1, 63, 64, 65, 256, 1000] {
            let (actual, usage) = compiled.run_divided(3, &[integer(n)]);
            assert!(actual == interpret(&before, &[integer(n)]), "{place} at {n}");
            assert_eq!((usage.copies, usage.allocations), (0, usage.releases), "{place} at {n}");
        }
    }
}

#[test]
fn a_long_filter_counts_and_writes_on_threads() {
    let text = compaction("select flag (sub seen 1) -1");
    let compiled = compile(&optimise(program(&text)).unwrap()).unwrap();
    // The two builds, both passes of the scan of blocks, and the writes.
    assert_eq!(divided(&compiled, 500_000), 5);
}

#[test]
fn a_light_scan_starts_each_chunk_from_the_totals_before_it() {
    let text = "fn main(n: i64) { scan commutative n [7, 1u8] { i => (mul i i), (convert u8 i) }
                  { a, b, c, d => (add a c), (xor b d) } }";
    let compiled = check(text, &[0, 1, 100]);
    for (n, threads) in itertools::iproduct!([1, 70, 5000], [1, 3]) {
        let actual = compiled.run_divided(threads, &[integer(n)]).0;
        assert!(actual == interpret(&program(text), &[integer(n)]), "{n} on {threads}");
    }
}

#[test]
fn a_loop_that_turns_out_short_leaves_the_threads_to_those_inside() {
    let sum =
        "reduce commutative m [0.0] { j => sqrt (convert f64 (add i j)) } { a, b => add a b }";
    for outer in
        ["build n { i => INNER }", "reduce commutative n [0.0] { i => INNER } { a, b => add a b }"]
    {
        let text =
            format!("fn main(n: i64) {{ m = opaque 100000; {} }}", outer.replace("INNER", sum));
        let compiled = compile(&program(&text)).unwrap();
        assert_eq!([1, 3, 8].map(|n| divided(&compiled, n)), [1, 3, 1], "{outer}");
    }
}

#[test]
fn a_few_iterations_of_unknown_work_are_shared() {
    let text = "fn main(n: i64) { build n { i => while [i] { x => lt x 1000 } { x => add x 3 } } }";
    assert_eq!(divided(&compile(&program(text)).unwrap(), 6), 1);
}
