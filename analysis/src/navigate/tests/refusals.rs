//! Renames that are refused, with the reason.

use crate::Language::{self, Apple, Futhark, Heh};
use crate::fixture::Fixture;
use crate::navigate::{prepare_rename, rename};

#[track_caller]
fn check(language: Language, text: &str, name: &str, reason: &str) {
    let it = Fixture::new(language, text);
    let refusal = rename(&it.db, &it.files, it.file, it.offset(), name).unwrap_err();
    assert!(refusal.starts_with(reason), "{refusal}");
}

/// Refused before a name is asked for.
#[track_caller]
fn check_early(language: Language, text: &str, reason: &str) {
    let it = Fixture::new(language, text);
    let refusal = prepare_rename(&it.db, &it.files, it.file, it.offset()).unwrap_err();
    assert!(refusal.starts_with(reason), "{refusal}");
    check(language, text, "fresh", reason);
}

#[test]
fn a_use_would_be_captured_by_another_binding() {
    let reason = "the `a` on line 3 of main.fut would then mean the `b` of line 2 of main.fut";
    check(Futhark, "def f ($0a: u8) =\n  let b = 1\n  in a + b", "b", reason);
    let text = "module m = {def b = 1}\ndef $0a = 2\ndef c = m.(a)";
    check(Futhark, text, "b", "the `a` on line 3 of main.fut would then mean the `b` of line 1");
    check(Apple, "{$0a ← 1; λb. a}", "b", "the `a` on line 1");
    check(Apple, "{$0a ← 1; [a]}", "y", "the `a` on line 1");
    check(Heh, "\\$0a. \\b. a", "b", "the `a` on line 1");
}

#[test]
fn the_renamed_binding_would_capture_another_use() {
    let reason = "the renamed `b` would capture the `a` on line 3 of main.fut";
    check(Futhark, "def a = 1\ndef f ($0b: i32) =\n  a + b", "a", reason);
    let text =
        "def $0b = 1\n--- a.fut\ndef a = 2\n--- user.fut\nimport \"a\" import \"main\" def c = a";
    check(Futhark, text, "a", "the renamed `b` would capture the `a` on line 1 of user.fut");
    let text = "module m = {def $0size = 1 def n = length [1]}";
    check(Futhark, text, "length", "the renamed `size` would capture the `length`");
    let text = "module m = {def (a: u8) $0+^ b = a def n = 1u8 + 2}";
    check(Futhark, text, "+", "the renamed `+^` would capture the `+`");
    check(Apple, "{a ← 1; λ$0b. a}", "a", "the renamed `b` would capture the `a`");
    check(Heh, "\\a. \\$0b. a", "a", "the renamed `b` would capture the `a`");
}

#[test]
fn a_spec_would_get_another_implementation() {
    let text = "module a = {def x = 1u8}\nmodule m : {val x : u8} = {open a open {def $0y = 2u8}}";
    check(Futhark, text, "x", "another `x` would then implement the spec on line 2");
}

#[test]
fn a_name_would_be_there_twice() {
    let reason = "`b` would cause an error on line 1 of main.fut: ";
    check(Futhark, "def $0a = 1 def b = 2", "b", reason);
    check(Futhark, "def f ($0a: u8) (b: u8) = 1", "b", reason);
    check(Futhark, "type p = {$0a: u8, b: u8}", "b", reason);
    check(Futhark, "module type s = {val $0a : u8 val b : u8}", "b", reason);
    check(
        Futhark,
        "def c = 1 def c = 2\nmodule m = {def $0a = 1 def b = 2}",
        "b",
        "`b` would cause an error on line 2",
    );
    check(Futhark, "type p = $0#a | #b", "b", "`#b` would cause an error");
}

#[test]
fn what_the_user_did_not_write_keeps_its_name() {
    check_early(Futhark, "def x = $0map id [1]", "`map` is defined in the prelude");
    check_early(Futhark, "def x = f32.$0sqrt 1", "`sqrt` is defined in the prelude");
    check_early(Futhark, "def x = 1 $0+ 1", "`+` is built into the language");
    check_early(Futhark, "def x: $0u8 = 1", "`u8` is built into the language");
    let text = "module m : from_prim = {open u8 def $0bool (b: bool) = 0u8}";
    check_early(Futhark, text, "`bool` must match the prelude's `bool`");
    check_early(Futhark, "def x = $01", "there is no known name here");
    check_early(Futhark, "def x = (1, 2).$00", "there is no known name here");
    check_early(Apple, "[$0x+1]", "`x` is bound without being written");
    check_early(Heh, "$0filter (\\a. true) [1]", "`filter` is built into the language");
    check_early(Apple, "1 $0+ 1", "`+` is built into the language");
}

#[test]
fn a_name_of_the_prelude_is_not_hidden() {
    check(Futhark, "def $0f = 1", "map", "`map` is a name of the prelude");
    check(Futhark, "def f $0x = x", "iota", "`iota` is a name of the prelude");
    check(Futhark, "type $0t = u8", "f32", "`f32` is built into the language");
}

#[test]
fn the_new_name_must_be_one() {
    for name in ["1a", "a b", "a.b", "é", "+", "#a", "--", "_"] {
        check(Futhark, "def $0f = 1", name, &format!("`{name}` is not a name"));
    }
    check(Futhark, "def $0f = 1", " ", "the new name is empty");
    check(Futhark, "def $0f = 1", "loop", "`loop` is a keyword");
    check(Futhark, "def f $0x = x", "_x", "`_x` would cause an error");
    for name in ["plus", "=", "->", "--"] {
        check(Futhark, "def a $0+++ b = a", name, "`+++` is an operator");
    }
    check(Futhark, "module m = {def a $0+++ b = a}", "&&", "`&&` would cause an error");
    check(Apple, "λ$0a. a", "a b", "`a b` is not a name");
    check(Apple, "λ$0a. a", "frange", "`frange` is built into the language");
    check(Apple, "[{$0a ← 1; a}]", "x", "`x` would cause an error");
}

#[test]
fn an_operator_must_keep_its_operands() {
    let definition = "def (a: u8) $0+++ (b: u8) = a";
    for uses in ["1 * 2 +++ 3", "1 - 2 +++ 3", "(1 * 2 +++)"] {
        check(Futhark, &format!("{definition} def x = {uses}"), "**^", "`**^` doesn't bind as");
    }
    check(Futhark, &format!("{definition} def x = 1 +++ 2 +++ 3"), "<||", "`<||` doesn't bind as");
}
