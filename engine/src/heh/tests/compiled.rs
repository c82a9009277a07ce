//! What goes to compiled code, and that laziness and strictness survive it.

use super::{Compiling, check, run};

const SUM: &str = "letrec sum = λa. reduce (λx.λy. x + y) 0 a in ";

/// The whole of the work is one job for compiled code.
#[track_caller]
fn check_compiled(text: &str, expected: &str) {
    assert_eq!(run(&format!("{SUM}{text}"), Compiling::WhenWorthwhile), (expected.into(), 1));
}

#[test]
fn large_work_is_compiled_and_small_work_is_not() {
    check_compiled("sum (imap [1000, 1000] {_(i): i.[0] * i.[1])", "249500250000");
    assert_eq!(
        run(&format!("{SUM} sum (imap [100] {{_(i): i.[0])"), Compiling::WhenWorthwhile),
        ("4950".into(), 0)
    );
}

#[test]
fn a_product_of_products_is_one_job() {
    let text = "letrec times = λa.λb. imap [|a|.[0], |b|.[1]] {_(p):
          sum (imap [|a|.[1]] {_(k): a.[p.[0], k.[0]] * b.[k.[0], p.[1]]) in
        letrec twos = imap [50, 50] {_(p): 2 in sum (times (times twos twos) twos)";
    check_compiled(text, "50000000");
}

#[test]
fn a_chain_of_stencils_costs_no_more_than_its_length() {
    let text = "letrec step = λa. imap |a| {_(i): (a.i + a.[(i.[0] + 1) % 2000]) / 2 in
        letrec go = λn.λa. if n = 0 then a else go (n - 1) (step a) in
        sum (go 100 (imap [2000] {_(i): 3))";
    check_compiled(text, "6000");
}

#[test]
fn a_failing_element_that_nobody_reads_does_no_harm() {
    let text =
        "letrec a = imap [10] {_(i): 2520 / i.[0] in sum (imap [900000] {_(i): a.[i.[0] % 9 + 1])";
    check_compiled(text, "712900000");
}

#[test]
fn an_endless_element_that_nobody_reads_does_no_harm() {
    for endless in [
        "letrec spin = λx. spin x in spin 0",
        "reduce (λa.λx. (a + x) % 7) 0 (imap [999999999999999] {_(j): j.[0])",
    ] {
        let a = format!("letrec a = imap [2] {{[0] <= i < [1]: 1, [1] <= i < [2]: {endless} in");
        check(&format!("{SUM} {a} sum (imap [20] {{_(i): a.[i.[0] * i.[0] % 4 / 2])"), "20");
    }
}

#[test]
fn a_failure_is_met_even_if_its_value_is_unused() {
    let failure = "`9 / (7 - i.[0])`: 9 / 0 divides by zero";
    for text in [
        "reduce (λa.λx. a) 0 (imap [8] {_(i): FAILS)",
        "reduce (λa.λx. x) 0 (imap [8, 1] {_(j): letrec i = [7 - j.[0]] in FAILS)",
        "reduce (λa.λx. 3) 0 (imap [5] {_(j): letrec i = [j.[0] + 4] in FAILS)",
        "sum (imap [8] {_(i): 0 * (FAILS))",
        "imap [8] {_(i): letrec unused = if i.[0] > 2 then FAILS else 0 in 1",
        "imap [8] {_(j): letrec unused = sum (imap [j.[0] + 1] {_(i): FAILS) in 1",
    ] {
        check(&format!("{SUM}{}", text.replace("FAILS", "9 / (7 - i.[0])")), failure);
    }
}

#[test]
fn compiled_arithmetic_does_not_wrap() {
    let overflows = |text: &str| {
        let (lazy, compiled) = (run(text, Compiling::Never), run(text, Compiling::Always));
        assert!(lazy.0.contains("overflows") && lazy == compiled, "{lazy:?} {compiled:?}");
    };
    overflows("imap [9] {_(i): i.[0] * 1073741824 * 2147483648");
    overflows("imap [2] {_(i): (i.[0] * 4294967296) * (i.[0] * 4294967296)");
    overflows(&format!("{SUM} sum (imap [8] {{_(i): 2305843009213693952)"));
}
