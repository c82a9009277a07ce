//! Small arrays of a fixed shape, which become scalars, and the checks that ranges decide.

use super::check;

/// `body` runs for each `y` of `ys`.
#[track_caller]
fn check_element(body: &str, expected: &str) {
    let expected = format!("build(index {expected})").replace(" )", ")");
    check(&format!("build n {{ i => y = index ys [i]; {body} }}"), &expected);
}

#[test]
fn updates_at_constant_places_make_no_array() {
    let filled =
        "for 12 [(build 12 { j => 0.0 })] { zs, j => update zs [j] (mul y (convert f64 j)) }";
    check_element(&format!("zs = {filled}; add (index zs [3]) (index zs [11])"), "");
    let matrix = "(constant f64 [2, 2] [1.0, 2.0, 3.0, 4.0])";
    check_element(
        &format!("zs = update {matrix} [1, 0] y; mul (index zs [1, 0]) (index zs [1, 1])"),
        "",
    );
}

#[test]
fn small_arrays_are_joined_scanned_and_sliced_as_scalars() {
    let joined =
        "zs = concat [(literal [x, y]), (flatten (view (literal [y, x]) [0] [2, 2 along 0]))]";
    let sums = "sums = scan 6 [0.0] { j => index zs [j] } { s, z => add s z }";
    let new = "new = update_view sums [1] [2 along 0] (view zs [3] [2 along 0])";
    check_element(&format!("{joined}; {sums}; {new}; mul (index new [2]) (index new [5])"), "");
}

#[test]
fn a_read_looks_past_updates_elsewhere() {
    let both = "update (update xs [0] x) [1] 5.0";
    check(&format!("if (lt 1 n) {{ index ({both}) [0] }} else {{ 0.0 }}"), "");
}

#[test]
fn a_long_loop_is_written_out_only_to_dissolve_an_array() {
    let table = format!("(constant f64 [15] [{}])", ["2.0", "3.0", "5.0"].repeat(5).join(", "));
    let sum = |term: &str| format!("reduce 15 [0.0] {{ j => mul y {term} }} {{ s, z => add s z }}");
    check_element(&sum(&format!("(index {table} [j])")), "");
    check_element(&sum("(convert f64 j)"), "reduce");
}

#[test]
fn a_triangle_of_loops_is_written_out() {
    let inner = "for j [zs] { ws, l => update ws [j] (add (index ws [j]) (index ws [l])) }";
    check_element(
        &format!("index (for 4 [(literal [y, x, y, x])] {{ zs, j => {inner} }}) [3]"),
        "",
    );
}

#[test]
fn state_and_branches_hold_scalars() {
    let step =
        "if (lt (index v [0]) 9.0) { update v [0] (add (index v [0]) (index v [1])) } else { v }";
    check_element(&format!("index (for m [(literal [y, x])] {{ v, j => {step} }}) [0]"), "loop");
    let either = "if (lt y 3.0) { literal [y, x] } else { literal [x, (neg y)] }";
    check_element(&format!("index ({either}) [(mod i 2)]"), "");
}

#[test]
fn a_stack_stays_an_array() {
    let pushed = "for m [(literal [y, x, x, x, x])] { v, j => update v [(mod j 5)] y }";
    check_element(&format!("index ({pushed}) [1]"), "literal loop(update) index");
}

#[test]
fn ranges_decide_checks() {
    let checked = |at: &str, limit: &str| {
        format!("at = {at}; copy y after (assert (and (le 0 at) (lt at {limit})) [\"out\"])")
    };
    for (at, limit) in [
        ("mod (add i 1) n", "n"),
        ("xor (and k 255) (and 15 i)", "256"),
        ("shr i (and k 3)", "n"),
        ("div i (max k 1)", "n"),
        ("popcount k", "65"),
        ("index (constant i64 [3] [2, 0, 7]) [(mod i 3)]", "8"),
    ] {
        let after = super::rewritten(&format!(
            "build n {{ i => y = index ys [i]; {} }}",
            checked(at, limit)
        ));
        assert!(!after.to_string().contains("assert"), "{after}");
    }
    check_element(&checked("or (and i 3) 4", "7"), "assert");
}
