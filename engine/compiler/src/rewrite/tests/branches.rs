//! Work that moves into the arms of branches.

use super::{check, check_becomes};

#[test]
fn a_tag_chosen_from_constants_is_its_condition() {
    check_becomes("eq (select (lt k 0) 1u8 2u8) 1u8", "lt k 0");
    check_becomes("c = lt k 0; select c (select c x 1.0) 2.0", "select (lt k 0) x 2.0");
}

#[test]
fn a_match_joins_the_branch_that_made_its_sum() {
    let found = "if (lt 1 n) { y = index xs [1]; (convert u8 (lt y x)), y } else { 1u8, 0.0 }";
    check(
        &format!("tag, y = {found}; if (eq tag 0u8) {{ tan y }} else {{ x }}"),
        "branch(index branch)",
    );
    let twice = "c = lt 0 n; y = if c { index xs [0] } else { x }";
    check(
        &format!("{twice}; if c {{ add y (index ys [0]) }} else {{ tan y }}"),
        "branch(index index)",
    );
}

#[test]
fn what_one_arm_needs_is_computed_there() {
    let total = "total = reduce n [0.0] { i => index own [i] } { s, y => add s y }";
    let arm = "if (lt k 0) { tan total } else { x }";
    check(&format!("own = opaque xs; {total}; {arm}"), "opaque branch(reduce(index))");
    check(
        &format!("own = opaque xs; {total}; new = scatter n [own] {{ i => i, x }}; new, ({arm})"),
        "opaque reduce(index) scatter branch",
    );
}
