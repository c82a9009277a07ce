//! Where hints stand, and what they say. Each is between `«` and `»`.

use crate::Language::{self, Apple, Futhark};
use crate::TextRange;
use crate::assist::HintKind::{self, Binding, Parameter, Stage};
use crate::assist::inlay_hints;
use crate::fixture::Fixture;

/// The source is `expected` without its hints.
#[track_caller]
fn check(language: Language, kind: HintKind, expected: &str) {
    let mut text: String = expected.split(['«', '»']).step_by(2).collect();
    let Fixture { db, file, .. } = Fixture::new(language, &text);
    let whole = TextRange::up_to(crate::TextSize::of(&text));
    for hint in inlay_hints(&db, file, whole, &[kind]).iter().rev() {
        text.insert_str(hint.offset.into(), &format!("«{}»", hint.label));
    }
    assert_eq!(text, expected);
}

#[test]
fn bindings_show_what_is_not_written() {
    let text = "def f [n] (xs: [n]f32)« : [n + n]f32» =
                  let (a«: [n + n]f32», k: u8) = (xs ++ xs, 1)
                  let b = a :> [n + n]f32
                  in loop c«: [n + n]f32» = b for x«: f32» in xs do c";
    check(Futhark, Binding, text);
    check(Apple, Binding, "{m«: Arr (1 × 2) float»←⟨⟨1.0,2⟩⟩; k←1::int; m}");
}

#[test]
fn parameters_show_what_is_not_written() {
    let text =
        "def f (m: [2][3]u8) k«: u8» = map (\\row«: [3]u8» -> map (\\(x: u8) -> x + k) row) m";
    check(Futhark, Parameter, text);
    check(Apple, Parameter, "(λrow«: Vec 2 float».[√x]'row)'⟨⟨1,2⟩⟩");
}

#[test]
fn each_stage_of_a_pipeline_shows_its_shape() {
    let text = "def f (m: [2][3]f32) =
                  m« : [2][3]f32»
                  |> transpose« : [3][2]f32»
                  |> map f32.sum« : [3]f32» |> length« : i64»";
    check(Futhark, Stage, text);
    check(Futhark, Stage, "def f (v: [3]bool) = v |> filter id« : [?]bool»");
    check(Futhark, Stage, "def f (v: [3]u8) = «i64 ◂ »length <| «[3]u8 ◂ »reverse <| v");
    check(Apple, Stage, "«float ◂ »(+)/(«Vec 2 float ◂ »♭(«Arr (2 × 1) float ◂ »⍉⟨⟨1.0,2⟩⟩))");
}

#[test]
fn a_broken_line_costs_only_its_own_hint() {
    let text =
        "def f (x: u8) : u8 =\n  let a«: [1]u8» = [x]\n  let b = (a +\n  let c«: u8» = x\n  in c";
    check(Futhark, Binding, text);
    check(Apple, Binding, "{a←(1+; b«: float»←2.0; b}");
}

#[test]
fn a_long_type_is_cut_and_only_the_range_is_read() {
    let text =
        "def a = let b = 1 in b\ndef f (x: [100][200]f32) : u8 = $0let y = (x, x, x, x) in 1$0";
    let Fixture { db, file, range, .. } = Fixture::new(Futhark, text);
    let [hint] = &inlay_hints(&db, file, range, &HintKind::ALL)[..] else { panic!() };
    assert_eq!(hint.label, ": ([100][200]f32, [100][20…100][200]f32)");
    assert_eq!(hint.tooltip.as_ref().unwrap().matches("[100][200]f32").count(), 4);
}

#[test]
fn the_hints_of_a_line_are_made_to_fit() {
    let text = "def f [rows] (m: [rows][3]f32) =
                  m |> transpose«:[3][rows]» |> map reverse«:[3][rows]» |> flatten«:[3 * rows]» |> f32.sum« : f32»";
    check(Futhark, Stage, text);
    let text = "def f (m: [100][200]f32) : u8 =
                  let (a«:[100][200]», k, b«:[100][200]», c«:[100][200]», d«: u8», e«: u8») = (m, (1u8, 2u8), m, m, 1u8, 2u8) in d";
    check(Futhark, Binding, text);
}
