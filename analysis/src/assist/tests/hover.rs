//! What hover says.

use crate::Language::{self, Apple, Futhark};
use crate::assist::{Description, hover};
use crate::fixture::Fixture;

fn describe(language: Language, text: &str) -> Description {
    let Fixture { db, file, range, .. } = Fixture::new(language, text);
    hover(&db, file, range.start()).unwrap()
}

/// The signature and the shape.
#[track_caller]
fn check(language: Language, text: &str, expected: &str) {
    let Description { signature, shape, .. } = describe(language, text);
    assert_eq!(signature + &shape.map(|shape| format!(" ({shape})")).unwrap_or_default(), expected);
}

#[track_caller]
fn check_whole(language: Language, text: &str, expected: &[&str]) {
    assert_eq!(describe(language, text).plain_text(), expected.join("\n\n"));
}

#[test]
fn sizes_survive_a_broken_definition_and_a_broken_line() {
    let text = "def bad = (\ndef f [n] (xs: [n]f32) = let $0ys = xs ++ xs in ys";
    check(Futhark, text, "ys: [n + n]f32 (rank 1, n + n)");
    check(
        Futhark,
        "def f [n] (xs: [n]f32) =\n  let a = map (+ 1) (x$0s\n  in a",
        "xs: [n]f32 (rank 1, n)",
    );
    check(Apple, "{a←(1+; $0b←even.§⟨1⟩; b}", "b: Vec #n int (rank 1, #n)");
}

#[test]
fn an_array_has_its_rank_and_shape() {
    let text = "def f [n] [m] (a: [n][m]f64) = let b = map (++ [1]) a in b$0";
    check(Futhark, text, "b: [n][m + 1]f64 (rank 2, n × (m + 1))");
    check(Apple, "{$0m←⟨⟨𝜋,2⟩⟩; m}", "m: Arr (1 × 2) float (rank 2, 1 × 2)");
    check(Apple, "λv.$0(#t⊲v::Vec n bool)", "Vec (n + 1) bool (rank 1, n + 1)");
    check(Apple, "[~$0x]", "x: Arr (i `Cons` sh) a (rank 1 or more, i × …sh)");
}

#[test]
fn a_name_is_shown_as_used_and_as_declared() {
    let text = "-- | Side by side.\ndef glue 't [n] [m] (a: [n]t) (b: [m]t) = a ++ b\n\
                def y [k] (xs: [k]u8) = gl$0ue [1, 2] xs[1:]";
    let expected = [
        "in   [2]u8            -- rank 1, 2\nin   [k - 1]u8        -- rank 1, k - 1\n\
         out  [2 + (k - 1)]u8  -- rank 1, k + 1",
        "val glue 't [n] [m] : (a: [n]t) -> (b: [m]t) -> *[n + m]t",
        "Side by side.",
    ];
    check_whole(Futhark, text, &expected);
    let arguments = |text| describe(Futhark, text).arguments;
    assert_eq!(arguments("def y = $0iota 7"), [("n".into(), "7".into())]);
    let local = "def y = let f [n] (a: [n]u8) = a in $0f [1]";
    assert_eq!(arguments(local), [("n".into(), "1".into())]);
}

#[test]
fn a_glyph_has_its_name_other_spelling_and_both_types() {
    let expected = [
        "in   Arr (1 × 2) float  -- rank 2, 1 × 2\nout  Arr (2 × 1) float  -- rank 2, 2 × 1",
        "|: : Arr sh a → Arr (rev sh) a",
        "**transpose**, also written `` ⍉ ``",
        "`` ⍉ v ``: Puts the axes in the opposite order, so that a matrix's rows become its columns.",
    ];
    check_whole(Apple, "$0|:⟨⟨1.0,2⟩⟩", &expected);
    assert!(describe(Apple, "~`{1∘[$02]} ⟨⟨#t⟩⟩").documentation.unwrap().contains("**rank**"));
}

#[test]
fn a_polymorphic_binding_has_both_types() {
    let expected = ["in   Vec 2 bool  -- rank 1, 2\nout  bool", "f: Vec i bool → bool"];
    check_whole(Apple, "{f⇐[(∧)/ₒ #t (x::Vec i bool)]; $0f ⟨#t,#f⟩}", &expected);
}

#[test]
fn operators_fields_and_expressions_have_types() {
    check(Futhark, "def f (x: u8) = x $0+ 1", "(+): u8 -> u8 -> u8");
    check(Futhark, "def f (p: {at: [2]f32}) = p.a$0t", "at: [2]f32 (rank 1, 2)");
    check(Futhark, "def f (x: u8) = $0[x, x]", "[2]u8 (rank 1, 2)");
    check(Futhark, "def f (x: u8) = i$0f x > 1 then 1.5f32 else 2", "f32");
}

#[test]
fn applications_are_seen_through_but_not_ascriptions() {
    let modules = "module type s = {type t val x : t}\nmodule F (P: s) = {def y = P.x}\n\
                   module one = {type t = u8 def x = 1u8}\n";
    check(Futhark, &format!("{modules}module m = F one def z = m.$0y"), "m.y: u8");
    let hidden = format!("{modules}module hid : s = one module m = F hid def z = m.$0y");
    check(Futhark, &hidden, "m.y: hid.t");
}

#[test]
fn a_module_lists_its_members() {
    let text = "module one = {type t = u8 def x = 1u8 local def y = 2} def z = $0one.x";
    check(Futhark, text, "module one : {\n  type t = u8\n  val x: u8\n}");
    let parametric = "module $0F (P: real) = {def y = P.pi}";
    check(Futhark, parametric, "module F (P: real) : {\n  val y: P.t\n}");
    check(Futhark, "import \"$0a\"\n--- a.fut\ndef x = true", "module a.fut : {\n  val x: bool\n}");
}

#[test]
fn types_are_explained() {
    let row = "type row [n] = [n]f32\n";
    check(Futhark, &format!("{row}def f (x: r$0ow [3]) = x"), "type row [n] = [n]f32 (rank 1, n)");
    check(Futhark, &format!("{row}type $0pair = (row [2], u8)"), "type pair = (row [2], u8)");
    check(Futhark, "def f '^a (x: $0a) = x", "'^a");
}

#[test]
fn abbreviations_stay_as_the_user_wrote_them() {
    let types =
        "type vec [n] = [n]f32 type body = {at: vec [3]} type metres = f64 type secs = f64\n";
    let check = |text: &str, expected| check(Futhark, &format!("{types}{text}"), expected);
    check("def f (v: vec [3]) = $0v", "v: vec [3] (rank 1, 3)");
    check("def f (v: vec [3]) = let $0w = v ++ v in w", "w: vec [3 + 3] (rank 1, 6)");
    check("def $0f (d: metres) (t: secs) = d / t", "f: (d: metres) -> (t: secs) -> f64");
    check("def g [n] (v: vec [n]) = 1u8 def y = $0g [1]", "g: (v: vec [1]) -> u8");
    check(
        "def new: body = {at = [1, 2, 3]} def y = let $0bs = [new] in bs",
        "bs: [1]body (rank 1, 1)",
    );
    check("def f (v: [3]f32) = $0v", "v: [3]f32 (rank 1, 3)");
    check("def y = f64.$0sqrt 2", "f64.sqrt: f64 -> f64");
}

#[test]
fn documentation_comes_from_the_spec() {
    let text = "module m : {\n-- | The answer.\nval x : i32} = {def x = 42i32}\ndef y = m.x$0";
    assert_eq!(describe(Futhark, text).documentation.as_deref(), Some("The answer."));
    assert!(describe(Futhark, "def y = f64.$0sum [1]").documentation.is_some());
}

#[test]
fn a_doc_comment_keeps_its_code_and_cannot_link() {
    let text = "-- | `[n]t` ![a](b) <i>\n-- ` [c]\n-- ```futhark\n-- x[0]\ndef $0x = 1";
    let expected = "`[n]t` !\\[a\\](b) \\<i\\>\n\\` \\[c\\]\n```\nx[0]\n```";
    assert_eq!(describe(Futhark, text).documentation.as_deref(), Some(expected));
}

#[test]
fn a_stage_leads_with_what_goes_in_and_what_comes_out() {
    let lead = |pipeline: &str| {
        let text =
            describe(Futhark, &format!("def f [n] [m] (a: [n][m]f32) = {pipeline}")).plain_text();
        assert!(!text.contains("with n ="), "{text}");
        text.split("\n\n").next().unwrap().to_owned()
    };
    let turned = "in   [n][m]f32  -- rank 2, n × m\nout  [m][n]f32  -- rank 2, m × n";
    for pipeline in [
        "a |> $0transpose",
        "a $0|> transpose",
        "$0transpose a",
        "$0transpose <| a",
        "map $0transpose [a]",
    ] {
        assert_eq!(lead(pipeline), turned, "{pipeline}");
    }
    let flat = "in   [m][n]f32   -- rank 2, m × n\nout  [m * n]f32  -- rank 1, m * n";
    assert_eq!(lead("a |> transpose |> $0flatten"), flat);
    assert_eq!(lead("a[0] |> $0reduce (+) 0"), "in   [m]f32  -- rank 1, m\nout  f32");
    assert_eq!(lead("a[0, 0] |> f32.$0sqrt"), "in   f32\nout  f32");
}

#[test]
fn a_size_is_shown_simplified_too() {
    let text = "def f [n] (xs: [n]f32) = let $0ys = [0] ++ xs[3:][1:] in ys";
    check_whole(
        Futhark,
        text,
        &["ys: [1 + (n - 3 - 1)]f32\n-- that is [n - 3]f32", "rank 1, n - 3"],
    );
    let simplified = |size: &str| {
        describe(Futhark, &format!("def f (n: i64) (m: i64) = let $0ys = iota ({size}) in ys"))
            .simplified
    };
    assert_eq!(simplified("1 - (n - 4)").unwrap(), "[5 - n]i64");
    assert_eq!(simplified("(n + 1) * m - m").unwrap(), "[n * m]i64");
    assert_eq!(simplified("(n + 2 - 2) / 2 + 7 / 2").unwrap(), "[n / 2 + 3]i64");
    assert_eq!(simplified("(n + 1) * (m + 1)"), None);
}

#[test]
fn each_unknown_length_has_its_own_name_throughout_a_file() {
    let program = "{a←even.§⟨1⟩; b←odd.§⟨1⟩; (b,a)}";
    for (name, length) in [("a←", "#n"), ("b←", "#m"), ("b,", "#m"), ("a)", "#n")] {
        let marked = program.replace(name, &format!("$0{name}"));
        assert_eq!(describe(Apple, &marked).shape.unwrap().extents, [length]);
    }
}
