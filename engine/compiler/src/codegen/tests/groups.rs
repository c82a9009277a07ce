//! Where groups of lanes meet the scalar loop around them.

use super::{check, eagerly, integer, program};

/// The first iteration is left to the scalar loop, whose inner loop has more lanes and so needs more room.
#[test]
fn a_group_keeps_its_workspace_when_an_inner_loop_asks_for_a_larger_one() {
    check(
        "fn main(n: i64) {
            xs = build n { i => convert f64 i }
            build n { i =>
                m = select (lt 0 i) n (add n 1)
                x = index xs [i]
                y = sqrt (div (sqrt (div x 3.0)) 7.0)
                b = convert i8 y
                bytes = build m { j =>
                    c = convert i8 j
                    own = build m { k => add (mul c (convert i8 k)) b }
                    index own [(mod (mul i 3) m)]
                }
                y, (index bytes [(mod i m)])
            }
        }",
        &[9, 50],
    );
}

/// A group adds to an iteration's own accumulator in another order than the scalar loop's inner lanes do.
#[test]
fn threads_do_not_decide_which_iterations_are_in_groups() {
    let compiled = eagerly(&program(
        "fn main(n: i64) {
            build n { i =>
                sums = open (literal [0.0])
                reduce (add n 60) [] { j => accumulate sums [0] (sqrt (convert f64 (add i j))) } { }
                index (close sums) [0]
            }
        }",
    ));
    let [alone, together] = [1, 4].map(|threads| compiled.run_divided(threads, &[integer(20)]).0);
    assert!(alone.is_ok() && alone == together);
}

/// The second size is past a buffer's capacity, so the scalar loop has every iteration.
#[test]
fn a_recurrence_over_a_long_array_of_its_own_has_lanes() {
    let text = |length: &str| {
        format!(
            "fn main(n: i64) {{
                build 9 {{ i =>
                    own = for {length} [(build {length} {{ j => convert f64 (add i j) }})] {{ xs, t =>
                        update xs [t] (sqrt (add 1.0 (index xs [(div t 2)])))
                    }}
                    index own [(mul i 300)]
                }}
            }}"
        )
    };
    check(&text("n"), &[3000, 33_000]);
    let compiled = check(&text("3000"), &[0]);
    assert!(compiled.remarks().values().any(|remark| remark.in_outer_lanes));
}
