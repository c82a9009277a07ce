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

fn unit(marked: &str) -> String {
    let (db, file, range) = fixture(marked);
    let unit = Apple.unit(&db, file, range).unwrap();
    let inputs = unit.inputs.iter().map(|input| format!(" | {}: {}", input.name, input.ty));
    format!("{}{}", &file.text(&db)[unit.range], inputs.format(""))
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

#[test]
fn a_literal_with_no_items_is_only_a_syntax_error() {
    for text in ["⟨⟩", "⟨", ":⟨ f ← λz. z", "(+)/⟨⟩"] {
        let (db, file, _) = fixture(text);
        let codes = crate::diagnostics(&db, file).into_iter().map(|it| it.code).dedup();
        assert_eq!(codes.collect_vec(), ["syntax"], "{text}");
    }
}
