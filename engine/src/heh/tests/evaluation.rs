//! The rules of evaluation: laziness, recursion, filters, failures, depth and printing.

use std::rc::Rc;

use analysis::Database;

use super::super::value::Value;
use super::{Compiling, Machine, Outcome, assembled, check, evaluate, file, request, run};
use crate::request::Position;

const NATURALS: &str = "letrec upto = λn. imap [n] {_(i): i.[0] in ";

#[test]
fn an_element_is_harmless_until_it_is_read() {
    check("(imap [4] {_(i): 12 / i.[0]).[3]", "4");
    check("letrec spin = λx. spin x in |imap [ω, 2] {_(i): spin 0|", "[ω, 2]");
    check("letrec unused = imap [] {_(i): 1 / 0 in (imap [] {_(i): 7) + 1", "8");
    check("(λx. 1) (2 - 3)", "`2 - 3`: 2 - 3 subtracts a larger ordinal from a smaller");
}

#[test]
fn cells_may_be_lazy_long_or_short() {
    check("(imap [2] | [ω] {_(i): imap [ω] {_(j): i.[0] + j.[0]).[1, 40]", "41");
    check("imap [2] | [1] {_(i): [i.[0], 9]", "[[0], [1]]");
    let short = "(imap [1] | [3] {_(i): [1, 2])";
    check(&format!("{short}.[0, 1]"), "2");
    let message = "the index [2] is out of bounds for an imap's cell of shape [2]";
    check(&format!("{short}.[0, 2]"), &format!("`{short}.[0, 2]`: {message}"));
}

#[test]
fn parts_must_tile_the_frame() {
    check(
        "imap [2, 2] {[0, 0] <= i < [2, 1]: 1, [0, 1] <= i < [2, 2]: 2, [7, 7] <= i < [9, 7]: 3",
        "[[1, 2], [1, 2]]",
    );
    check("imap [ω + 1] {[0] <= i < [ω]: 0", "`imap [ω + 1]`: no part covers [ω] <= i < [ω+1]");
    check(
        "imap [5] {_(i): 0, [3] <= j < [4]: 1",
        "`[3] <= j < [4]`: two parts cover [3] <= i < [4]",
    );
    check(
        "imap [1] {[0] <= i < [2]: 0",
        "`[0] <= i < [2]`: the part [0] <= i < [2] reaches outside the frame [1]",
    );
}

#[test]
fn a_name_may_be_captured_or_passed_while_it_is_defined() {
    check(
        "letrec fs = [λn. if n = 0 then true else fs.[1] (n - 1), λn. if n = 0 then false else fs.[0] (n - 1)] in fs.[0] 9",
        "false",
    );
    check(
        "letrec cons = λx.λs. imap [ω] {[0] <= i < [1]: x, [1] <= i < [ω]: s.[i.[0] - 1] in letrec ones = cons 1 ones in ones.[50]",
        "1",
    );
    check(
        "letrec x = 1 in letrec x = x + 1 in x",
        "`x + 1`: the value of `x` is needed while it is being defined",
    );
    check(
        "letrec x = (λy. y) x in 0",
        "`(λy. y) x`: the value of `x` is needed while it is being defined",
    );
}

#[test]
fn an_element_that_needs_itself_is_a_cycle() {
    check(
        "letrec a = imap [2] {_(i): a.[1 - i.[0]] in a.[0]",
        "`a.[1 - i.[0]]`: a cycle: the element at [0] needs itself",
    );
    let filtered = format!("{NATURALS} letrec f = filter (λx. f.[0] = x) (upto ω) in f.[0]");
    check(&filtered, "`f.[0]`: a cycle: the filter's test of the element at [0] needs itself");
}

#[test]
fn each_stretch_is_filtered_on_its_own() {
    let odd = format!("{NATURALS} letrec odd = filter (λx. x % 2 = 1) (upto (ω * 2 + 5)) in ");
    check(
        &format!("{odd} [|odd|.[0], odd.[2], odd.[3], odd.[ω], odd.[ω * 2 + 1]]"),
        "[ω*2+2, 5, 7, ω+1, ω*2+3]",
    );
    check(&format!("{odd} |filter (λx. x > ω * 2 + 1) odd|"), "[ω*2+1]");
    check(&format!("{NATURALS} |filter (λx. 1 / 0) (upto ω)|"), "[ω]");
    check("filter (λx. x <> 2) [1, 2, 3]", "[1, 3]");
}

#[test]
fn reduce_is_a_left_fold_in_row_major_order() {
    check("reduce (λa.λx. a * 10 + x) 0 (imap [2] | [3] {_(i): [1, 2, i.[0]])", "120121");
    check("reduce (λa.λx. [a, a]) 1 [0, 0]", "[[1, 1], [1, 1]]");
    check("reduce (λa.λx. 1 / 0) 7 (imap [0, ω] {_(i): 1)", "7");
    check(
        "reduce (λa.λx. a) 7 (imap [ω] {_(i): 1)",
        "`reduce (λa.λx. a) 7 (imap [ω] {_(i): 1)`: `reduce` would never end on an array of shape [ω]",
    );
    check("(reduce (λf.λx.λy. f y + x)) (λy. y) [1, 2] 10", "13");
}

#[test]
fn a_failure_names_the_offending_values() {
    check("(ω + 1) / 0", "`(ω + 1) / 0`: (ω+1) / 0 divides by zero");
    check(
        "[1] = 1",
        "`[1] = 1`: the left operand of `=` must be an ordinal, but is an array of shape [1]",
    );
    check("if 1 then 2 else 3", "`1`: a condition must be a boolean, but is 1");
    check("[[1], [2, 3]]", "`[[1], [2, 3]]`: the items of a literal differ in shape: [1] and [2]");
    check(
        "[1, 2].[0, 0]",
        "`[1, 2].[0, 0]`: the index [0, 0] has the wrong length for an array of shape [2]",
    );
    check("1.5", "`1.5`: an index must be a finite vector of ordinals, but is 5");
    check(
        "filter (λx. x) [1]",
        "`filter (λx. x) [1]`: the verdict of a filter's function must be a boolean, but is 1",
    );
}

#[test]
fn depth_costs_no_native_stack() {
    let lazily = |text: &str| run(text, Compiling::Never).0;
    assert_eq!(
        lazily(
            "letrec s = imap [ω] {[0] <= i < [1]: 0, [1] <= i < [ω]: s.[i.[0] - 1] + 2 in s.[1000000]"
        ),
        "2000000"
    );
    let chain = "letrec go = λn.λa. if n = 0 then a else go (n - 1)";
    assert_eq!(
        lazily(&format!(
            "{chain} (imap [1] {{_(i): reduce (λx.λy. x + y) 1 a) in (go 30000 [0]).[0]"
        )),
        "30000"
    );
    assert_eq!(
        lazily(&format!(
            "{NATURALS} {chain} (filter (λx. true) a) in (go 30000 (upto (ω + 1))).[ω]"
        )),
        "ω"
    );
    assert_eq!(lazily(&format!("{chain} (λx. a x + 1) in go 30000 (λx. x) 0")), "30000");
    assert_eq!(
        lazily(&format!(
            "letrec x = 0 in {} x{}",
            "letrec y = x + 1 in letrec x = y in ".repeat(2500),
            " + 1".repeat(5000)
        )),
        "7500"
    );
}

#[test]
fn endless_recursion_is_refused_but_tail_calls_are_free() {
    assert_eq!(
        run("letrec f = λx. 1 + f x in f 0", Compiling::Never).0,
        "`f x`: the recursion is too deep: 5000000 calls and elements are waiting"
    );
    let db = Database::default();
    let looping =
        file(&db, "letrec f = λn. if n = 0 then 0 else letrec m = n - 1 in f m in f 10000");
    let mut machine =
        Machine::new(assembled(&db, &request(looping)).unwrap(), &[], Compiling::Never);
    assert!(machine.start(Vec::new()).is_ok());
    assert!(machine.frames.capacity() < 10 && machine.stack.capacity() < 20);
}

#[test]
fn values_that_refer_to_themselves_are_freed() {
    let db = Database::default();
    for text in [
        "letrec a = (λx. x) (imap [1] {_(i): a.i) in a",
        "letrec a = imap [1] {_(i): λx. a in letrec f = a.[0] in a",
    ] {
        let mut machine =
            Machine::new(assembled(&db, &request(file(&db, text))).unwrap(), &[], Compiling::Never);
        let Ok(Value::Imap(imap)) = machine.start(Vec::new()) else { panic!("{text}") };
        let weak = Rc::downgrade(&imap);
        drop(imap);
        assert!(weak.strong_count() > 0);
        drop(machine);
        assert_eq!(weak.strong_count(), 0, "{text}");
    }
}

#[test]
fn an_infinite_result_shows_its_start() {
    check("imap [ω + 2] {_(i): i.[0]", "shape [ω+2]: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, …]");
    check("imap [2, ω] {_(i): i.[0]", "shape [2, ω]: [[0, 0, 0, 0, 0, …], [1, 1, 1, 1, 1, …]]");
    check(
        "imap [ω] {_(i): 2 / i.[0]",
        "shape [ω]: [?, 2, 1, 0, 0, 0, 0, 0, 0, 0, …]\nthe element at [0] fails on line 1: 2 / 0 divides by zero",
    );
    check("[1, ω, true, λx. x]", "[1, ω, true, <function>]");
    check("imap [2, 0] {_(i): 1", "[[], []]");
    check(
        "imap [99999999999] {_(i): 1",
        "`imap [99999999999] {_(i): 1`: an array of shape [99999999999] has more than 33554432 elements, too many to compute in full",
    );
}

#[test]
fn a_lazy_result_is_read_past_its_limits_and_after_a_failure() {
    let db = Database::default();
    let source = file(&db, "imap [ω * 2 + 3] {_(i): if i.[0] = 20 then 1 / 0 else i.[0] + 1");
    let Ok(Outcome::Lazy(value)) = evaluate(&db, &request(source), Compiling::Never) else {
        panic!()
    };
    assert_eq!(value.ty(), "[ω*2+3]ord");
    let segments = value.axes().remove(0).segments.into_iter().map(|it| (it.base, it.length));
    assert_eq!(
        segments.collect::<Vec<_>>(),
        [("0".into(), None), ("ω".into(), None), ("ω*2".into(), Some(3))]
    );
    let read = |segment, offset| match value.element(&db, &[Position { segment, offset }]) {
        Ok(element) => element.text,
        Err(error) => super::described(&db, Err(error)),
    };
    for _ in 0..2 {
        assert_eq!(read(0, 20), "`1 / 0`: 1 / 0 divides by zero");
    }
    assert_eq!([read(0, 21), read(1, 0), read(2, 2)], ["22", "ω+1", "ω*2+3"]);
}
