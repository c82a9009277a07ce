//! Which call is shown, with what filled in. The active parameter is between `«` and `»`.

use crate::Language::{self, Apple, Futhark};
use crate::assist::signature_help;
use crate::fixture::Fixture;

#[track_caller]
fn check(language: Language, text: &str, expected: &str) {
    let Fixture { db, file, range, .. } = Fixture::new(language, text);
    let shown = signature_help(&db, file, range.start()).map(|mut it| {
        it.label.insert(it.parameters[it.active].end, '»');
        it.label.insert(it.parameters[it.active].start, '«');
        it.label
    });
    assert_eq!(shown.unwrap_or_default(), expected, "{text}");
}

#[track_caller]
fn check_body(body: &str, expected: &str) {
    let header = "def dot [n] (a: [n]f32) (b: [n]f32) = 0f32\ndef f [k] (xs: [k]f32) =";
    check(Futhark, &format!("{header} {body}\ndef later = 1"), expected);
}

#[test]
fn the_arguments_so_far_fill_in_the_sizes() {
    check_body("dot $0", "dot: «(a: [n]f32)» -> (b: [n]f32) -> f32");
    check_body("dot (xs ++ xs) $0", "dot: (a: [k + k]f32) -> «(b: [k + k]f32)» -> f32");
    check_body("dot [1]$0 xs", "dot: «(a: [k]f32)» -> (b: [k]f32) -> f32");
    check_body("replicate 3 $0", "replicate: (n: i64) -> «(x: t)» -> *[3]t");
    check_body("xs |> map $0", "map: «(f: f32 -> x)» -> (as: [k]f32) -> *[k]x");
    check(Apple, "{v←⟨1.0,2⟩; v⧺$0}", "⧺ : Vec 2 float → «Vec i float» → Vec (i + 2) float");
}

#[test]
fn a_number_that_is_only_defaulted_decides_nothing() {
    check_body("map (+ 1) $0", "map: (f: a -> x) -> «(as: [n]a)» -> *[n]x");
    check_body("reduce (+) 0 $0", "reduce: (op: a -> a -> a) -> (ne: a) -> «(as: [n]a)» -> a");
}

#[test]
fn the_innermost_unfinished_call_is_shown() {
    check_body("dot (iota $0", "iota: «(n: i64)» -> *[n]i64");
    check_body("dot (reverse xs) $0", "dot: (a: [k]f32) -> «(b: [k]f32)» -> f32");
    check_body("dot xs (xs $0", "dot: (a: [k]f32) -> «(b: [k]f32)» -> f32");
    check_body("let g (a: u8) (b: u8) = a in g 1 $0", "g: (a: u8) -> «(b: u8)» -> u8");
    check_body("dot xs xs $0", "");
    check_body("dot -- $0", "");
}

#[test]
fn glyphs_have_signatures_wherever_they_stand() {
    check(Apple, "{a←⍳ 0 $0; a}", "⍳ : int → «int» → int → Vec #n int");
    check(
        Apple,
        "(+)/ₒ 1.0 $0",
        "/ₒ : (float → float → float) → float → «Arr (i `Cons` sh) float» → Arr sh float",
    );
    check(Apple, "{f←λa.λb.a%b; f (√ 2) $0}", "f : float → «float» → float");
    check(Apple, "√$0", "√ : «float» → float");
}
