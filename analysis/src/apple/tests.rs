//! The editor queries. The typing rules are in `tests/prose/apple.md`.

use std::path::Path;

use itertools::Itertools;

use super::Apple;
use crate::assist::Assistance;
use crate::navigate::Navigation;
use crate::{Database, Db, File, Language, LanguageSupport, TextRange, TextSize};

/// A file, and the range between its `$` marks. One mark gives an empty range.
fn fixture(marked: &str) -> (Database, File, TextRange) {
    let db = Database::default();
    let file = db.scratch_file(Path::new("test.apple"), Language::Apple, &marked.replace('$', ""));
    let start = marked.find('$').unwrap_or(0);
    let end = marked.rfind('$').filter(|&end| end > start).map_or(start, |end| end - 1);
    (db, file, TextRange::new(TextSize::new(start as u32), TextSize::new(end as u32)))
}

fn hover(marked: &str) -> String {
    let (db, file, range) = fixture(marked);
    let found = Apple.describe(&db, file, range.start()).unwrap();
    [Some(found.signature), found.shape.map(|shape| shape.to_string()), found.documentation]
        .into_iter()
        .flatten()
        .join(" | ")
}

fn unit(marked: &str) -> String {
    let (db, file, range) = fixture(marked);
    let unit = Apple.unit(&db, file, range).unwrap();
    let inputs = unit.inputs.iter().map(|input| format!(" | {}: {}", input.name, input.ty));
    format!("{}{}", &file.text(&db)[unit.range], inputs.format(""))
}

#[test]
fn hover_gives_rank_and_shape() {
    assert_eq!(hover("{$m←⟨⟨𝜋,2⟩⟩; m}"), "m: Arr (1 × 2) float | rank 2, 1 × 2");
    assert_eq!(hover("λv.$(#t⊲v::Vec n bool)"), "Vec (n + 1) bool | rank 1, n + 1");
    assert_eq!(hover("[~$x]"), "x: Arr (i `Cons` sh) a | rank 1 or more, i × …sh");
    assert_eq!(hover("{a←(1+; $b←even.§⟨1⟩; b}"), "b: Vec #n int | rank 1, #n");
}

#[test]
fn hover_on_a_glyph_gives_its_name_other_spelling_and_type_there() {
    assert_eq!(
        hover("$|:⟨⟨1.0,2⟩⟩"),
        "|: : Arr (1 × 2) float → Arr (2 × 1) float | **transpose**, also written `` ⍉ ``\n\n\
         `` ⍉ v ``: Puts the axes in the opposite order, so that a matrix's rows become its columns."
    );
    assert!(hover("~`{1∘[$2]} ⟨⟨#t⟩⟩").contains("**rank**"));
}

#[test]
fn definition_finds_the_innermost_binding() {
    for (marked, before) in
        [("{a←1; λa.$a}", "{a←1; λ"), ("{a←1; a←a$; a}", "{"), ("[x+[$x] y]", "[x+")]
    {
        let (db, file, range) = fixture(marked);
        assert_eq!(
            Apple.definition(&db, file, range.start()).unwrap().range.start(),
            TextSize::of(before)
        );
    }
}

#[test]
fn completion_finds_glyphs_by_name_and_names_in_scope() {
    let (db, file, range) = fixture("{trace←1.0; b←(λgone.gone) (tr$); later←2; b}");
    let all = crate::assist::completions(&db, file, range.start(), crate::assist::Docs::Omit).items;
    let find = |label| all.iter().find(|completion| completion.label == label);
    let transpose = find("transpose").unwrap();
    assert_eq!((&*transpose.text, &file.text(&db)[transpose.range]), ("⍉", "tr"));
    assert_eq!(transpose.ty, "Arr sh a → Arr (rev sh) a");
    assert_eq!(find("trace").unwrap().ty, "float");
    assert_eq!([find("true"), find("tree")], [None; 2]);
}

#[test]
fn a_unit_lists_the_parameters_that_it_reaches_and_then_its_own() {
    assert_eq!(unit("λa.λb.{c←√a; $c+1$+b}"), "c+1 | a: float");
    assert_eq!(unit("λa.{$f←λ(p,q).λr.p%q%r%a; f}").split(" | ").nth(2), Some("(p,q): {ρ"));
    assert_eq!(unit("[$(%x)$'y]"), "(%x) | x: float | x′: float");
    assert_eq!(unit("{k←1;$ f←[x%y];\n$ f}"), "[x%y] | x: float | y: float");
    assert_eq!(unit("{k←1.0; $k}"), "{k←1.0; k}");
}

#[test]
fn definitions_are_the_program_and_its_top_level() {
    let (db, file, _) = fixture("{n←3; f←[√x]; g←[even.x]; f (ℝn)}");
    let found = Apple.definitions(&db, file);
    let facts = found.iter().map(|it| (&*it.name, it.has_inputs, it.differentiable)).collect_vec();
    assert_eq!(
        facts,
        [("program", false, false), ("n", false, false), ("f", true, true), ("g", true, false)]
    );
}

#[test]
fn no_query_panics_on_half_typed_text() {
    let text = "λv.{f⇐λ(a,b).?a>b,.⟨a⟩,.⟨_1,½⟩; m←[(+)/ₒ 0 x]`{1∘[2]} (v::M ₂,₃ float); (f (1,2)->1, ℯ'(*2)\\`1 m)}";
    let cuts = text.char_indices().map(|(at, _)| at).collect_vec();
    for (&from, &to) in cuts.iter().flat_map(|from| {
        cuts.iter().filter(move |to| *to > from).step_by(13).map(move |to| (from, to))
    }) {
        let edited = format!("{}${}", &text[..from], &text[to..]);
        let (db, file, range) = fixture(&edited);
        let length = TextSize::of(file.text(&db));
        let hovered = Apple.describe(&db, file, range.start()).map(|found| found.range);
        let faults = crate::diagnostics(&db, file).into_iter().map(|fault| fault.span.range);
        let unit = Apple.unit(&db, file, range).ok().map(|unit| unit.range);
        assert!(faults.chain(hovered).chain(unit).all(|range| range.end() <= length), "{edited}");
    }
}
