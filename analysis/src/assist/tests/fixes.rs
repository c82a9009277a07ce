//! Fixes that are offered only where they work, and the wording of a size mismatch.

use itertools::Itertools;

use crate::fixture::Fixture;
use crate::{Diagnostic, Language};

fn errors(text: &str) -> Vec<Diagnostic> {
    let Fixture { db, file, .. } = Fixture::new(Language::Futhark, text);
    crate::diagnostics(&db, file).into_iter().filter(Diagnostic::is_error).collect()
}

/// What each fix of the only error makes of the text, which then has none.
#[track_caller]
fn check(text: &str, expected: &[&str]) {
    let [error] = &errors(text)[..] else { panic!("{:#?}", errors(text)) };
    let fixed = error.fixes.iter().map(|fix| fix.apply(text)).collect_vec();
    assert_eq!(fixed.len(), expected.len(), "{fixed:#?}");
    for (fixed, expected) in fixed.iter().zip(expected) {
        assert!(fixed.contains(expected) && errors(fixed).is_empty(), "{fixed}");
    }
}

#[test]
fn a_coercion_is_offered_only_if_it_helps() {
    let header = "def f [n] [m] (a: [n]u8) (b: [m]u8)";
    check(&format!("{header} : [n]u8 = map2 (+) a b"), &["(b :> [n]u8)"]);
    check(&format!("{header} : [m]u8 = map2 (+) a b"), &[]);
}

#[test]
fn a_slice_is_offered_only_if_it_helps() {
    check("def f (a: [3][2]u8) : [2][2]u8 = a", &["a[:2]"]);
    check("def f (a: [3][5]u8) : [2][2]u8 = a", &[]);
}

#[test]
fn a_fix_names_things_as_they_are_known_where_it_stands() {
    check("module m = {def k: i64 = 2 def f [n] (a: [n]u8) : [k]u8 = a}", &["a :> [k]u8"]);
    check(
        "type row [n] = [n]u8 def f [n] [m] (_: row [m]) (a: row [n]) : row [m] = a",
        &[":> row [m]"],
    );
}

#[test]
fn a_size_message_keeps_the_users_abbreviations() {
    let error = &errors("type row [n] = [n]u8 def f (a: row [2]) : row [3] = a")[0];
    assert_eq!(error.label.as_deref(), Some("expected `row [3]`, found `row [2]`"));
}

#[test]
fn a_loops_pattern_keeps_its_name_while_it_is_the_initial_value() {
    let fixes = |text| {
        let Fixture { db, file, .. } = Fixture::new(Language::Futhark, text);
        crate::diagnostics(&db, file).into_iter().map(|it| it.fixes.len()).collect_vec()
    };
    assert_eq!(fixes("def f (a: u8) = loop a for _i < 2 do 1"), [0]);
    assert_eq!(fixes("def f (b: u8) = loop a = b for _i < 2 do 1"), [1]);
}

#[test]
fn a_guess_is_offered_only_if_the_program_then_checks() {
    let offered = |language, text| {
        let Fixture { db, file, .. } = Fixture::new(language, text);
        let faults = crate::with_checked_fixes(&db, &crate::diagnostics(&db, file));
        faults.into_iter().flat_map(|it| it.fixes).map(|it| it.title).collect_vec()
    };
    let futhark = |text| offered(Language::Futhark, text);
    assert_eq!(futhark("def f (z: f32) = 1 + exp z"), ["Change to `f32.exp`"]);
    assert_eq!(futhark("def f (xs: []u8) = revers xs 1"), [""; 0]);
    // Another mistake in the same definition is no reason to hold a fix back.
    assert_eq!(futhark("def f (xs: []u8) = (revers xs, lenght xs)").len(), 2);
    assert_eq!(futhark("def f (x: u8) = if x = 0 || x = 1 then x else 1"), ["Change to `==`"]);
    assert_eq!(offered(Language::Apple, "1+true"), [""; 0]);
}

#[test]
fn a_guess_in_a_typed_expression_is_checked_too() {
    let Fixture { db, file, .. } = Fixture::new(Language::Futhark, "exp 1f32");
    let faults = crate::futhark::definition_diagnostics(
        &db,
        crate::futhark::hir::expression(&db, file, None),
    );
    assert_eq!(faults[0].fixes.iter().map(|it| &it.title).collect_vec(), ["Change to `f32.exp`"]);
}
