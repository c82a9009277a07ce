use itertools::Itertools;

use super::*;
use crate::assist::{Docs, completions, hover};
use crate::{Database, TextSize};

use Language::{Apple, Futhark, Heh};

#[test]
fn an_entry_is_told_by_its_form() {
    use EntryKind::*;
    for (language, text, kind, names) in [
        (Futhark, "let x = 1 in x", Expression, "it"),
        (Futhark, "let [n] ({a, b = c}, xs: [n]i32, _) = f 1 -- why", Binding, "n a c xs"),
        (Futhark, "let f x = x", Definition, "f"),
        (Futhark, "#[inline] def x +^ y = x", Definition, "+^"),
        (Futhark, "#some 1", Expression, "it"),
        (Futhark, "type t = i32", Declaration, "t"),
        (Futhark, "import \"lib\"", Declaration, ""),
        (Apple, "xs ← ⟨1, 2⟩", Binding, "xs"),
        (Apple, "f ⇐ [x * 2]", Definition, "f"),
        (Apple, "{a ← 1; a}", Expression, "it"),
        (Heh, "letrec x = letrec y = 1 in y", Binding, "x"),
        (Heh, "letrec x = 1 in x", Expression, "it"),
    ] {
        let entry = classify(language, text).unwrap();
        assert_eq!((entry.kind, &*entry.names.join(" ")), (kind, names), "{text}");
    }
    assert_eq!(classify(Futhark, " -- nothing"), None);
}

#[test]
fn an_unfinished_entry_is_one_that_more_text_could_mend() {
    for (language, unfinished, finished) in [
        (
            Futhark,
            "1 +; let x =; (1, f (2); if a then f (1); module m = {; def f x =",
            "1 + ); let x = 1; f 1",
        ),
        (Apple, "1 +; x ←; ⟨1, 2; x ← (1", "x ← 1; 1 + 2"),
        (Heh, "letrec x =; [1, 2; imap [3] {_(i):", "letrec x = imap [3] {_(i): 1; 2"),
    ] {
        unfinished.split("; ").for_each(|text| assert!(is_unfinished(language, text), "{text}"));
        finished.split("; ").for_each(|text| assert!(!is_unfinished(language, text), "{text}"));
    }
}

#[test]
fn a_cell_is_split_at_unindented_lines() {
    let cell = "-- first\nlet a = 1 +\n2\n\nmodule m = {\n  def b = 2\n}\na\n  + m.b\n";
    let entries = split(Futhark, cell).into_iter().map(|range| &cell[range]).collect_vec();
    assert_eq!(entries, ["let a = 1 +\n2", "module m = {\n  def b = 2\n}", "a\n  + m.b"]);
}

#[test]
fn a_cell_sees_the_file_and_earlier_cells_and_has_its_own_errors() {
    for (language, loaded, first, second) in [
        (
            Futhark,
            "def base = 1i64",
            "let (total, b) = (base, 2)\ntotal",
            "let b = it\ntotal + nope",
        ),
        (Apple, "{base ← 1; base}", "total ← base + 1\ntotal", "b ← it\ntotal + nope"),
        (Heh, "letrec base = 1 in 0", "letrec total = base\ntotal", "letrec b = it\ntotal + nope"),
    ] {
        let db = &Database::default();
        let [loaded, first, cell] =
            [loaded, first, second].map(|text| db.scratch_file("a".as_ref(), language, text));
        let mut transcript = Transcript::new(db, language, Some(loaded));
        [first, cell].into_iter().for_each(|it| transcript.add_cell(db, it, |_| Vec::new()));
        let file = db.scratch_file("all".as_ref(), language, &transcript.text());

        let faults = transcript.diagnostics(db, file);
        let places = faults.iter().map(|it| (it.span.file, &it.span.file.text(db)[it.span.range]));
        assert_eq!(places.collect_vec(), [(cell, "nope")], "{faults:?}");
        let offset = TextSize::of(&second[..second.find("total").unwrap() + 3]);
        let offset = transcript.place(cell, offset).unwrap();
        let described = transcript.origin(hover(db, file, offset).unwrap().range).unwrap();
        assert_eq!(&second[described.range], "total");
        assert_eq!(completions(db, file, offset, Docs::Omit).items[0].label, "total");
    }
}
