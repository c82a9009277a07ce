//! Additions at neighbouring places, as sums that read from the neighbours.

use itertools::Itertools;

use super::{assert_agree, check, main_outline, program, rewritten};

/// The ways to reach a neighbour of index `I` on an axis of length `N`, at a distance `D`.
const NEIGHBOURS: [&str; 6] = [
    "I",
    "(max 0 (min (sub N 1) (add I D)))",
    "(mod (add I D) N)",
    "(rem (add I 7) N)",
    "(select (eq I 0) (sub N 1) (sub I 1))",
    "(select (lt (add I 1) N) (add I 1) (sub (add I 1) N))",
];

#[test]
fn a_ring_s_additions_become_a_build_and_a_border() {
    check(
        "sum = open (build n { i => 0.0 })
         reduce commutative n [] { i => y = index xs [i]
           accumulate sum [(mod (add i 1) n)] y; accumulate sum [i] (mul y x) } { }
         close sum",
        "build(branch(index index)) open loop(index accumulate accumulate) close",
    );
}

#[test]
fn a_costly_value_that_terms_share_is_computed_once() {
    let after = rewritten(
        "sum = open ys
         reduce commutative (max 0 (sub n 3)) [] { i => y = floor (exp (index xs [i]))
           accumulate sum [i] y; accumulate sum [(add i 1)] (mul y x)
           accumulate sum [(add i 2)] y; accumulate sum [(add i 3)] y } { }
         close sum",
    );
    assert_eq!(after.to_string().matches("exp").count(), 2, "once in the border, in\n{after}");
}

#[test]
fn a_place_that_depends_on_the_data_stays_an_addition() {
    check(
        "sum = open ys
         reduce commutative n [] { i => y = index xs [i]
           accumulate sum [(mod (convert i64 y) n)] y; accumulate sum [i] y } { }
         close sum",
        "open reduce(index accumulate accumulate) close",
    );
}

#[test]
fn generated_stencils_keep_their_sums_and_their_failures() {
    let mut turned = 0;
    for seed in 0..60 {
        let body = stencil(&mut fastrand::Rng::with_seed(seed));
        let (before, after) = (program(&body), rewritten(&body));
        for (n, m, k) in [(14, 13, 1), (13, 12, -2), (15, 9, 40)] {
            assert_agree(&before, &after, n, m, k);
        }
        turned += usize::from(main_outline(&after).contains("loop"));
    }
    assert!(turned >= 40, "{turned}");
}

fn stencil(rng: &mut fastrand::Rng) -> String {
    let axes = &[("i", "n"), ("j", "m")][..rng.usize(1..3)];
    let array = ["xs", "a"][axes.len() - 1];
    let place = |rng: &mut fastrand::Rng| {
        let indices = axes.iter().map(|&(index, length)| {
            let form = NEIGHBOURS[rng.usize(..NEIGHBOURS.len())];
            let distance = ["1", "-1", "2", "k"][rng.usize(..4)];
            form.replace('I', index).replace('N', length).replace('D', distance)
        });
        format!("[{}]", indices.format(", "))
    };
    let own = format!("index {array} {}", place(rng));
    let own = if rng.bool() { own } else { format!("floor (exp ({own}))") };
    let terms = (0..rng.usize(2..6))
        .map(|_| format!("accumulate sum {} (mul y (index {array} {}))", place(rng), place(rng)));
    let terms = terms.collect_vec().join("\n");
    let (index, length) = axes[rng.usize(..axes.len())];
    let element = match rng.u8(..4) {
        0 => format!(
            "y = {own}; if (or (eq {index} 0) (le (sub {length} 2) {index})) \
             {{ accumulate sum {} y }} else {{ {terms} }}",
            place(rng)
        ),
        1 => format!(
            "ok = assert (lt (add {index} k) (add {length} 1)) [\"at \", {index}]
             y = copy ({own}) after ok; {terms}"
        ),
        _ => format!("y = {own}; {terms}"),
    };
    let nest = axes.iter().rev().fold(element, |inner, (index, length)| {
        format!("reduce commutative {length} [] {{ {index} => {inner} }} {{ }}")
    });
    let zeros = ["build n { p => 0.0 }", "build n of [[m]] { p => build m { q => 0.0 } }"];
    let start = if rng.bool() { zeros[axes.len() - 1].into() } else { format!("copy {array}") };
    format!("sum = open ({start}); {nest}; close sum")
}
