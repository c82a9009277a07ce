//! Renames that go ahead.

use super::edited;
use crate::Language::{self, Apple, Futhark, Heh};
use crate::fixture::Fixture;
use crate::navigate::{prepare_rename, rename};

/// In `text`, `«a|b»` is `a` before the rename and `b` after it. `«a»` is short for `«a|name»`.
#[track_caller]
fn check(language: Language, name: &str, text: &str) {
    let (mut before, mut after) = (String::new(), String::new());
    for (index, part) in text.split(['«', '»']).enumerate() {
        let unmarked = (part, if index % 2 == 0 { part } else { name });
        let (old, new) = part.split_once('|').filter(|_| index % 2 == 1).unwrap_or(unmarked);
        before += old;
        after += new;
    }
    let it = Fixture::new(language, &before);
    let range = prepare_rename(&it.db, &it.files, it.file, it.offset()).unwrap();
    assert!(range.contains_inclusive(it.offset()));
    let edits = rename(&it.db, &it.files, it.file, it.offset(), name).unwrap();
    assert_eq!(edited(&it, &edits), after.replace("$0", ""));
}

#[test]
fn variables_sizes_types_and_modules() {
    check(Futhark, "b", "def f («$0a»: u8) = let a = «a» + 1 in a");
    check(Futhark, "m", "def f [«n»] (a: [«n»]u8) : [«$0n»]u8 = replicate «n» a[0]");
    check(Futhark, "u", "def f '«$0t» (t: «t») : «t» = t");
    check(Futhark, "row", "type «$0t» [n] = [n]u8 def t (a: «t» [2]) = a");
    check(Futhark, "k", "module «$0m» = {def x = 1} module n = «m» open «m» def y = «m».x");
    check(Futhark, "Q", "module F («$0P»: {val x : u8}) = {open «P» def y = «P».x}");
    check(Futhark, "u", "module type «s» = {} module type t = {include «$0s»} module m : «s» = {}");
    check(Futhark, "go", "def «f» (n: u8) : u8 = if n == 0 then 0 else «$0f» (n - 1)");
    check(Apple, "b", "{«a» ← 1; a ← «$0a» + «a»; a}");
    check(Apple, "m", "λa. (a :: Arr («$0n» × «n») float)");
    check(Heh, "g", "letrec «f» = \\n. «$0f» n in \\f. f");
}

#[test]
fn a_name_may_be_reused_where_nothing_is_captured() {
    check(Futhark, "a", "def f (a: u8) = let «$0b» = a + 1 in «b»");
    check(Futhark, "length", "module v = {def «$0norm» = 1} def n = v.«norm» + length [1]");
    check(Apple, "a", "{a ← 1; «b» ← a + 1; «$0b»}");
}

#[test]
fn a_variable_that_is_rebound_in_place_is_one() {
    check(Futhark, "b", "def f («a»: *[]u8) = let «a»[0] = 1 let «a»[1] = 2 in «$0a»");
    check(Futhark, "s", "def f («$0a»: u8) (b: u8) = loop («a», b) for i < 3 do («a» + b, b)");
}

#[test]
fn every_file_that_uses_it_changes() {
    let text = "import \"lib/a\" def y = «x»\n--- lib/a.fut\ndef «$0x» = 1\n--- b.fut\nopen import \"lib/a\"\n--- c.fut\nmodule b = import \"b\" def x = b.«x»";
    check(Futhark, "z", text);
}

#[test]
fn a_spec_and_its_implementations_change_together() {
    let text = "module type s = {type «t» val x : «t»}
        module a : s with «t» = u8 = {type «$0t» = u8 def x: «t» = 1}
        module b = {type «t» = bool def x = true}
        module F (P: s) = {def y: P.«t» = P.x}
        module c = F b
        module unrelated = {type t = u8}";
    check(Futhark, "u", text);
    let text = "module type s = {module «m» : {val x : u8}} module a : s = {module «$0m» = {def x = 1u8}} def y = a.«m».x";
    check(Futhark, "inner", text);
}

#[test]
fn a_file_that_only_applies_a_module_ties_two_others() {
    let text = "def «$0x» = 1u8\n--- f.fut\nmodule F (P: {val «x» : u8}) = {def y = P.«x»}\n--- app.fut\nimport \"f\" module m = F (import \"main\")";
    check(Futhark, "z", text);
}

#[test]
fn a_field_changes_wherever_its_type_goes() {
    let text = "type p = {«$0x»: u8, y: u8}
        def make : p = {«x» = 1, y = 2}
        def a (r: p) (rs: []p) = (r.«x», rs[0].«x», map (.«x») rs, r with «x» = 1)
        def b (o: {at: p}) = o with at.«x» = 2
        def c ({«x» = v, y = _}: p) (other: {x: u8}) = v + other.x";
    check(Futhark, "z", text);
}

#[test]
fn a_field_stays_apart_from_that_of_an_unrelated_program() {
    let text = "import \"lib\" def p = {«$0x» = 1}\n--- lib.fut\ndef k = 1\n--- user.fut\nimport \"main\" def y = p.«x»\n--- other.fut\nimport \"lib\" def p = {x = 1}";
    check(Futhark, "z", text);
}

#[test]
fn a_pun_is_spelt_out() {
    check(Futhark, "z", "def f («$0x»: u8) = {«x|x = z», y = 1}");
    check(Futhark, "z", "def f {«x|x = z»: u8} = «$0x»");
    check(Futhark, "z", "type p = {«$0x»: u8} def f ({«x|z = x»}: p) : p = {«x|z = x»}");
    check(Futhark, "z", "def f («$0x»: u8) = loop {«x|x = z»} for i < 2 do {«x|x = z»}");
}

#[test]
fn a_constructor_takes_its_hash_or_not() {
    let text = "type t = «#a|#c» u8 | #b def f (x: t) : t = match x case «#$0a|#c» n -> «#a|#c» n case #b -> #b def g: #a = #a";
    check(Futhark, "c", text);
    check(Futhark, "#c", text);
}

#[test]
fn an_operator_changes_in_every_form() {
    let text = "module m = {def (a: u8) «+++» b = a + b} open m def x = (1 «$0+++» 2, (m.«+++»), («+++» 1), 1 m.«+++» 2)";
    check(Futhark, "<+>", text);
    check(Futhark, "+^", "def («$0+++») (a: u8) b = a + b def x = 1 * 2 «+++» 3 + 4");
    check(Futhark, "add", "def «$0plus» (a: u8) b = a + b def x = 1 `«plus»` 2");
}

#[test]
fn an_entry_point_changes_in_its_test_block() {
    check(
        Futhark,
        "g",
        "-- ==\r\n-- entry: h «f»\r\n-- input { 1 }\r\nentry «$0f» (x: i32) = x -- f\r\nentry h = 1",
    );
}

#[test]
fn the_code_that_tests_run_follows() {
    let text = "-- f >>> f\n-- >>> «f» 3 + (\\f -> f) 1\nentry «$0f» (n: i64) = n
-- ==
-- entry: g
-- script input { let a = {f = «f» 4} in
--   $g \"f}\" («f» a.f) } output { f }
-- property: g «f»
#[prop(gen(«f»), shrink( «f» ))] #[gen(f)]
entry g (n: i64) = true";
    check(Futhark, "ramp", text);
    check(Futhark, "ramp", &text.replace("$0", "").replace("gen(«f", "gen(«$0f"));
}

#[test]
fn the_code_in_comments_follows() {
    check(Futhark, "g", "module m = {\n-- >>> «f» + m.«f»\ndef «$0f» = 1\n}\n-- >>> f\ndef f = 2");
    check(Futhark, "g", "def «$0f» = 1\n--- b.fut\nimport \"main\"\n-- >>> {«f|f = g»}");
    check(Futhark, "z", "-- >>> (f {«x» = 1}).«x»\ndef f (p: {«$0x»: u8}) = p");
    check(Futhark, "b", "-- >>> let «a» = a in «$0a»\n-- >>> a\ndef a = 1");
    check(Futhark, "row", "-- >>> ([1] : «t»)\r-- >>> (\rtype «$0t» = [1]u8");
    check(Apple, "g", "-- >>> «f» ((λf.f) 1)\n{«$0f» ← [x]; «f» 1}\n-- >>> «f» 2");
    check(Apple, "v", "-- >>> f«𝑎| v»\n{f ← [x]; «$0𝑎» ← 1; 2}");
    check(Heh, "g", "; >>> «$0f» ((λf.f) 1)\nletrec «f» = λn. n in\n; >>> «f» 2\n«f» 1");
    check(Heh, "g", "; >>> f\nletrec f = 1 in (λ«$0f».\n; >>> f\n«f») 1");
}

#[test]
fn a_capture_in_a_comment_is_refused() {
    let it = Fixture::new(Futhark, "-- >>> let g = 1 in f + g\ndef $0f = 1");
    let refusal = rename(&it.db, &it.files, it.file, it.offset(), "g").unwrap_err();
    assert!(refusal.starts_with("the `f` on line 1"), "{refusal}");
}

#[test]
fn errors_elsewhere_and_on_the_line_are_no_obstacle() {
    check(Futhark, "h", "def bad = (\ndef «$0g» x = x\ndef f x = let y = «g» (x +\n  in «g» y");
    check(Futhark, "z", "type p = {«$0x»: u8} def f = (unknown 1).«x»");
    check(Apple, "h", "{«f» ← [x]; g ← («$0f» +; «f» 1}");
    check(Heh, "h", "letrec «f» = 1 in («$0f» +");
}

#[test]
fn a_new_name_is_kept_from_running_into_its_neighbour() {
    check(Apple, "abs", "λ«$0a|abs ». «a» + 1");
    check(Apple, "v", "{f ← [x]; «𝑎» ← 1; f«$0𝑎| v»}");
}
