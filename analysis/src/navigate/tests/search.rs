//! Definitions, type definitions, references and highlights.

use super::check_spans;
use crate::Language::{self, Apple, Futhark, Heh};
use crate::fixture::Fixture;
use crate::navigate::{self, Role};

#[track_caller]
fn definition(language: Language, text: &str) {
    check_spans(language, text, |it| {
        Vec::from_iter(navigate::definition(&it.db, it.file, it.offset()))
    });
}

#[track_caller]
fn type_definitions(language: Language, text: &str) {
    check_spans(language, text, |it| navigate::type_definitions(&it.db, it.file, it.offset()));
}

#[track_caller]
fn references(language: Language, text: &str) {
    check_spans(language, text, |it| {
        let found = navigate::references(&it.db, &it.files, it.file, it.offset());
        found.iter().map(|it| it.span).collect()
    });
}

#[test]
fn definition_finds_the_latest_binding() {
    definition(Futhark, "def f (a: *[]i32) = let «a»[0] = 1 in $0a");
    definition(Futhark, "def f (a: i32) = loop «a» for i < 3 do $0a + i");
    definition(Futhark, "def f («a»: i32) = a$0+1");
    definition(Apple, "{a ← 1; «a» ← a+1; $0a}");
    definition(Apple, "«[»$0x+1]");
    definition(Heh, "letrec a = 1 in \\«a». $0a");
}

#[test]
fn definition_sees_a_module_behind_its_spec() {
    let text =
        "module a : {module m : {val x : u8}} = {module «m» = {def x = 1u8}} def y = a.$0m.x";
    definition(Futhark, text);
}

#[test]
fn definition_of_a_label_is_in_the_type_that_has_it() {
    definition(Futhark, "type p = {«x»: u8, y: u8} type q = {x: u8} def f (a: p) = a.$0x");
    definition(Futhark, "import \"t\" def v: t = $0#on\n--- t.fut\ntype t = «#on» | #off");
    definition(Futhark, "def p = {«x» = 1} def y = p.$0x");
}

#[test]
fn definition_works_on_the_line_being_typed() {
    definition(Futhark, "def bad = (\ndef «g» x = x\ndef f x = let y = $0g (x +\n  in y");
    definition(Apple, "{«f» ← [x]; g ← ($0f +; g}");
    definition(Heh, "letrec «f» = 1 in ($0f +");
}

#[test]
fn type_definition_prefers_what_is_written() {
    type_definitions(Futhark, "type «m» = f32 type s = f32 def f (a: []m) = $0a");
    type_definitions(
        Futhark,
        "type «a» = u8 type «b» = u8 def f (x: u8) : (a, b) = (x, x) def g = $0f",
    );
    type_definitions(Futhark, "def f '«t» (a: t) = let b = [a] in $0b");
}

#[test]
fn type_definition_finds_the_abbreviation_that_fits() {
    let types = "type «v» = {x: f32} type w = {x: u8} type z = {y: f32}";
    type_definitions(Futhark, &format!("{types} def f = let $0p = [{{x = 1f32}}] in p"));
    type_definitions(Futhark, "type «opt» 't = #no | #some t def f (a: opt u8) = let $0b = a in b");
    type_definitions(Futhark, "type «v» = (f32, f32) def f (a: {at: v}) = a.$0at");
    type_definitions(
        Futhark,
        "module m : {type t val x : t} = {type «t» = u8 def x = 1u8} def y = m.$0x",
    );
}

#[test]
fn a_type_without_a_name_has_no_definition() {
    type_definitions(Futhark, "type m = f32 def f (a: f32) = $0a");
    type_definitions(Apple, "{a ← 1; $0a}");
}

#[test]
fn references_respect_scope_and_namespace() {
    references(
        Futhark,
        "def «$0x» = 1 type x = u8 def f (x: x) = x def g = «x» + (let x = «x» in x)",
    );
    references(Futhark, "def f [«n»] (a: [«$0n»]u8) : [«n» + 1]u8 = a ++ [u8.i64 «n»]");
    references(Futhark, "module «m» = {type t = u8 def x = 1} open «$0m» def y: «m».t = «m».(x)");
    references(Apple, "{«a» ← 1; f ← λa. a; f «$0a» + «a»}");
    references(Apple, "[«$0x» + «x» * [x] y]");
    references(
        Apple,
        "λa.λb. ((a :: M float), (b :: Arr («$0n» × «n») float), (a :: Arr (n × m) float))",
    );
    references(Heh, "letrec «$0f» = \\n. «f» n in (\\f. f) «f»");
}

#[test]
fn references_cross_files_in_both_directions() {
    references(
        Futhark,
        "import \"lib/a\" def y = «$0x»\n--- lib/a.fut\ndef «x» = 1\n--- b.fut\nmodule a = import \"lib/a\" def z = a.«x»\n--- c.fut\ndef x = 2",
    );
}

#[test]
fn references_to_an_implementation_leave_out_the_others() {
    references(
        Futhark,
        "module type s = {val «x» : u8}
        module a : s = {def «$0x» = 1u8}
        module b : s = {def x = 2u8}
        module F (P: s) = {def y = P.«x»}
        def z = a.«x» + b.x",
    );
    references(
        Futhark,
        "module type s = {val «$0x» : u8}
        module a : s = {def «x» = 1u8}
        module b : s = {def «x» = 2u8}
        def z = a.«x» + b.«x»",
    );
}

#[test]
fn references_reach_the_prelude() {
    references(
        Futhark,
        "def a = f32.«$0sqrt» 1 def b = let sqrt = 1 in sqrt def c = f32.(«sqrt» 2)",
    );
}

#[test]
fn references_to_a_label_keep_to_its_type() {
    references(
        Futhark,
        "type p = {«x»: u8, y: u8} def f (a: p) (b: {x: u8}) = {«x» = a.«$0x» + b.x, y = 1u8}",
    );
}

#[test]
fn highlights_stay_in_the_file_and_tell_writes_from_reads() {
    let roles = |language, text| {
        let it = Fixture::new(language, text);
        let found = navigate::highlights(&it.db, it.file, it.offset());
        found.iter().map(|it| it.role).collect::<Vec<_>>()
    };
    use Role::{Definition, Read, Write};
    assert_eq!(roles(Futhark, "def f (a: *[]u8) = let a[0] = 1 in $0a"), [Definition, Write, Read]);
    assert_eq!(roles(Futhark, "import \"a\" def y = $0x + x\n--- a.fut\ndef x = 1"), [Read, Read]);
    assert_eq!(roles(Apple, "{a ← 1; $0a + a}"), [Definition, Read, Read]);
    assert_eq!(roles(Heh, "\\a. $0a + a"), [Definition, Read, Read]);
}

#[test]
fn implementations_are_those_of_every_instance() {
    let check = |text: &str| {
        check_spans(Futhark, text, |it| {
            navigate::implementations(&it.db, &it.files, it.file, it.offset())
        });
    };
    let program = "module type s = {val x: u8}
                   module F (P: s) = {def y = P.x}
                   module G (Q: s) = F Q
                   module one = {def x = 1u8} module two = {def x = 2u8}
                   module sealed : s = {def x = 3u8}
                   module a = F one module b = G two";
    let with = |changes: &[(&str, &str)]| {
        changes.iter().fold(program.to_owned(), |text, (a, b)| text.replace(a, b))
    };
    let [first, second] = [("x = 1", "«x» = 1"), ("x = 2", "«x» = 2")];
    check(&with(&[("val x", "val $0x"), first, second, ("x = 3", "«x» = 3")]));
    check(&with(&[("P.x", "P.$0x"), first, second]));
    check(&with(&[("(Q:", "($0Q:"), ("two =", "«two» =")]));
    check(
        "module F (P: {type t}) = {type u = P.$0t}\n--- b.fut\nimport \"main\" module m = F {type «t» = u8}",
    );
    check("module type $0s = {} module «m» : s = {} module other = {}");
}
