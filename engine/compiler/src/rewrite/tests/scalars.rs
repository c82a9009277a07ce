//! Folding, sharing, and the removal of checks.

use super::{check, check_becomes, rewritten};

#[test]
fn arithmetic_folds() {
    for (body, expected) in [
        ("add (mul 2 3) (copy 1)", "7"),
        ("add 1 k", "add k 1"),
        ("add (mul x 1.0) -0.0", "x"),
        ("add (add x 0.0) 0.0", "add x 0.0"),
        ("mul k 0", "0"),
        ("sub k k", "0"),
        ("sub (add k 5) 2", "add k 3"),
        ("(sub (add k n) k), (add (sub k n) n)", "n, k"),
        ("pow x 2.0", "mul x x"),
        ("div x 4.0", "mul x 0.25"),
        ("neg (mul x -1.0)", "x"),
        ("not (lt k n)", "le n k"),
        ("convert f32 (convert f64 (convert f32 x))", "convert f32 x"),
        ("select (lt k n) k n", "min k n"),
        ("select (not (eq k 0)) false true", "eq k 0"),
        ("(add k k), (add k k)", "y = add k k; y, y"),
        ("mod n 3", "rem n 3"),
        ("max n 0", "n"),
    ] {
        check_becomes(body, expected);
    }
}

#[test]
fn what_nan_rounding_or_wrapping_could_change_stays() {
    for body in [
        "mul x 0.0",
        "add x 0.0",
        "sub x x",
        "eq x x",
        "min x inf",
        "div x 3.0",
        "not (lt x 1.0)",
        "add (add x 1.0) 2.0",
        "convert i64 (convert i32 k)",
        "lt k (add k 1)",
        "le (add k -1) k",
        "mod k 3",
        "add (opaque 1) 1",
    ] {
        check_becomes(body, body);
    }
}

/// A read of `xs` with the check that lowering gives it.
fn read(index: &str) -> String {
    format!(
        r#"at = copy {index}; index xs [at] after (assert (and (le 0 at) (lt at n)) ["index ", at])"#
    )
}

#[test]
fn checks_that_ranges_prove_are_removed() {
    for (count, index) in [
        ("n", "(sub (sub n 1) i)"),
        ("(sub n 1)", "(add i 1)"),
        ("n", "(max 0 (sub i 1))"),
        ("n", "(min (sub n 1) (add i 1))"),
        ("n", "(mod (add i k) n)"),
        ("(div n 2)", "(add (mul i 2) 1)"),
        ("n", "(shr i 1)"),
    ] {
        check(
            &format!(
                "for {count} [x] {{ s, i => y = if true {{ {} }} else {{ x }}; sub y s }}",
                read(index)
            ),
            "loop(index)",
        );
    }
    let window = read("(add i j)");
    check(
        &format!(
            "build (max 0 (add (sub n m) 1)) {{ i => reduce m [0.0] {{ j => {window} }} {{ s, y => add s y }} }}"
        ),
        "build(reduce(index))",
    );
}

#[test]
fn checks_that_conditions_prove_are_removed() {
    for condition in ["ne i 0", "lt 0 i", "not (le i 0)"] {
        let previous = read("(sub i 1)");
        check(
            &format!("build n {{ i => if ({condition}) {{ {previous} }} else {{ x }} }}"),
            "build(branch(index))",
        );
    }
}

#[test]
fn checks_that_may_fail_stay() {
    for index in ["(add i 1)", "(sub i 1)", "(add i k)", "(mul i 2)", "(rem (sub i 1) n)"] {
        check(&format!("build n {{ i => {} }}", read(index)), "build(assert index)");
    }
}

#[test]
fn a_check_that_another_implies_hands_its_reads_to_that_one() {
    check(
        r#"first = assert (lt 1 n) ["two"]; second = assert (lt 0 n) ["two"]
           (index xs [0] after second), (index xs [1] after first)"#,
        "assert index index",
    );
}

#[test]
fn a_guard_outlives_the_folding_of_its_value() {
    let guarded = r#"size = copy k after (assert (and (le 0 k) (lt k 99)) ["size"])"#;
    for usage in
        ["sub size size", "extent (build size { i => x }) 0", "if (eq size size) { 1 } else { 2 }"]
    {
        check(&format!("{guarded}; {usage}"), "assert");
    }
}

#[test]
fn a_guarded_size_is_still_the_same_size() {
    check(
        r#"size = copy n after (assert (lt k 5) ["size"])
           zs = build size { i => exp (index xs [i]) after (assert (lt (index xs [i]) 4.0) ["big"]) }
           reduce n [0.0] { i => index zs [i] } { s, z => max s z }"#,
        "assert reduce(index assert)",
    );
}

#[test]
fn a_long_chain_of_guards_is_joined() {
    let steps = (0..200)
        .map(|step| format!("y = add y k after (assert (ne (xor k {step}) 7) [\"{step}\"]);"));
    let after = rewritten(&format!("y = copy k; {} y", steps.collect::<String>()));
    let mut guards = 0;
    after.functions[0].body.for_each_stmt(&mut |stmt| guards += stmt.after.len());
    assert!((200..400).contains(&guards), "{guards}");
}

#[test]
fn an_unused_check_goes() {
    check(r#"ok = assert (ne k 12345) ["never"]; y = copy k after ok; x"#, "");
}
