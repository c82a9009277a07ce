//! What is inferred, what is warned of, and what it costs.

use super::{FILE_STEPS, Printer, STEPS_AN_EXPRESSION, shapes};
use crate::fixture::Fixture;
use crate::heh::resolve;
use crate::{Language, diagnostics};

const LIBRARY: &str = "letrec s = imap [ω] {_(i): i.[0] in
letrec sum = λa. reduce (λx.λy. x + y) 0 a in
letrec take = λn.λa. imap [n] {_(i): a.i in
letrec cat = λa.λb. letrec n = |a|.[0] in imap [n + |b|.[0]] {
  [0] <= i < [n]: a.i, [n] <= i < [n + |b|.[0]]: b.[i.[0] - n] in
";

#[track_caller]
fn check(text: &str, expected: &str) {
    let Fixture { db, file, .. } = Fixture::new(Language::Heh, &format!("{LIBRARY}{text}"));
    let (resolved, shapes) = (resolve(&db, file), shapes(&db, file));
    assert_eq!(
        Printer::new(&resolved.hir, shapes).signature(&shapes.exprs[resolved.root]),
        expected
    );
    assert_eq!(diagnostics(&db, file), []);
}

#[track_caller]
fn check_warnings(text: &str, expected: &[&str]) {
    let text = format!("{LIBRARY}{text}");
    let Fixture { db, file, .. } = Fixture::new(Language::Heh, &text);
    let warnings = diagnostics(&db, file).into_iter().filter(|it| !it.is_error());
    let warnings =
        warnings.map(|it| format!("{} `{}`: {}", it.code, &text[it.span.range], it.message));
    assert_eq!(warnings.collect::<Vec<_>>(), expected);
}

#[test]
fn constants_and_shapes() {
    check("(ω + 1) * 2", "ord = ω*2+1");
    check("[[1, 2, 3], [4, 5, 6]]", "[2, 3]ord");
    check("imap [ω] | [2] {_(i): [true, false]", "[ω, 2]bool");
    check("[1, true]", "[2](ord | bool) = [1, true]");
    check("|imap (cat [2] [ω]) {_(i): 0|", "[2]ord = [2, ω]");
}

#[test]
fn a_function_is_looked_at_afresh_for_each_call() {
    check("cat s [7, 8]", "[ω+2]ord");
    check("cat [7, 8] s", "[ω]ord");
    check("(cat s [7, 8]).[ω + 1]", "ord = 8");
    check("(λx. x x) (λx. 3)", "ord = 3");
}

#[test]
fn a_signature_follows_from_the_uses_of_the_parameters() {
    check("λa. imap |a| {_(i): a.i + 1", "[..t]ord -> [..t]ord");
    check("cat", "[m]? -> [k]? -> [m + k]?");
    check("λk. imap [1 + k, k + 1 + 1] {_(i): true", "(k: ord) -> [1 + k, k + 2]bool");
    check("λa. imap [|a|.[1], |a|.[0]] {_(i): a.[i.[1], i.[0]] * 2", "[m, k]ord -> [k, m]ord");
    check("sum", "[..t]ord -> ord");
}

#[test]
fn a_filter_bounds_its_length() {
    check("filter (λx. x > 1) [1, 2, 3]", "[2]ord = [2, 3]");
    check("λp. filter p [1, 2, 3]", "fn -> [m]ord, m <= 3");
    check("filter (λx. x % 2 = 1) (imap [ω * 2 + 5] {_(i): i.[0])", "[ω*2+m]ord, m <= 5");
}

#[test]
fn recursion_is_followed_and_then_widened() {
    let factorial = "letrec f = λn. if n = 0 then 1 else n * f (n - 1) in";
    check(&format!("{factorial} f 5"), "ord = 120");
    check(&format!("{factorial} f"), "ord -> ord");
    check(
        "letrec go = λn.λa. if n = 0 then a else go (n - 1) (imap |a| {_(i): a.i + 1) in go 1000 (take 9 s)",
        "[9]ord",
    );
    check("letrec f = λn. if n < 2 then n else f (n - 1) + f (n - 2) in f 30", "ord");
    check(
        "letrec q = imap [ω] {[0] <= i < [2]: 1, [2] <= i < [ω]: q.[i.[0] - 1] + q.[i.[0] - 2] in q",
        "[ω]ord",
    );
}

#[test]
fn certain_faults_are_warnings() {
    check_warnings(
        "imap [ω + 1] {[0] <= i < [ω]: 0",
        &["partition-gap `imap [ω + 1]`: no part covers [ω] <= i < [ω+1]"],
    );
    check_warnings(
        "imap [3] {_(i): 0, [1] <= i < [2]: 1",
        &["partition-overlap `[1] <= i < [2]`: two parts cover [1] <= i < [2]"],
    );
    check_warnings(
        "λx. s.[x, 0]",
        &["wrong-rank `s.[x, 0]`: the index [x, 0] has the wrong length for an array of shape [ω]"],
    );
    check_warnings(
        "imap [ω] {_(i): [1].[i.[0] + 1]",
        &[
            "out-of-bounds `[1].[i.[0] + 1]`: the index [i.[0] + 1] is out of bounds for an array of shape [1]",
        ],
    );
    check_warnings(
        "λx. x / 0 + true",
        &[
            "undefined-arithmetic `x / 0`: x / 0 divides by zero",
            "wrong-kind `x / 0 + true`: an operand must be an ordinal, but is true",
        ],
    );
    check_warnings(
        "imap [2] {_(i): [1, 2]",
        &[
            "wrong-rank `[1, 2]`: a cell of this imap must have shape [], but is an array of shape [2]",
        ],
    );
}

#[test]
fn a_fault_that_depends_on_the_arguments_is_the_calls() {
    check_warnings(
        "sum [1] + sum s",
        &["infinite-array `sum s`: `reduce` would never end on an array of shape [ω]"],
    );
    check_warnings(
        "sum (take 9 [1, 2])",
        &[
            "out-of-bounds `sum (take 9 [1, 2])`: the index [8] is out of bounds for an array of shape [2]",
        ],
    );
    check_warnings(
        "letrec f = λx. 1 / 0 in f 1 + f 2",
        &["undefined-arithmetic `1 / 0`: 1 / 0 divides by zero"],
    );
}

#[test]
fn what_may_never_run_is_left_alone() {
    check_warnings("(take 9 [1, 2]).[1] + (imap [3] {_(i): 6 / i.[0]).[2]", &[]);
    check_warnings("if |s|.[0] < ω then sum s else 0", &[]);
    check_warnings("λn. if n > 0 then n - 1 else sum (imap [n, ω] {_(i): 1)", &[]);
    check_warnings("imap [1] {_(i): 0, [1] <= i < [1]: 1 / 0", &[]);
    check_warnings("imap [2] {[0] <= i < [1]: 0, ", &[]);
}

#[test]
fn the_work_is_bounded() {
    let doubling = (1..60).map(|n| format!("letrec f{n} = λx. f{0} (f{0} x) in\n", n - 1));
    let chain = (1..5000).map(|n| format!("letrec g{n} = λx. g{} x + 1 in\n", n - 1));
    let text = format!(
        "letrec f0 = λx. x + 1 in {} letrec g0 = f59 in {} g4999 0",
        String::from_iter(doubling),
        String::from_iter(chain)
    );
    let Fixture { db, file, .. } = Fixture::new(Language::Heh, &text);
    assert_eq!(diagnostics(&db, file), []);
    let budget = FILE_STEPS + STEPS_AN_EXPRESSION * resolve(&db, file).hir.nodes.len();
    assert!((FILE_STEPS..=budget).contains(&shapes(&db, file).steps));
}
