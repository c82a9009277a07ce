//! Links on imports, and imports after a move.

use std::path::Path;

use super::{check_spans, edited};
use crate::Language::Futhark;
use crate::Span;
use crate::fixture::Fixture;
use crate::navigate::{Move, edits_for_moves, links};

/// `expected` has the files under their old names.
#[track_caller]
fn check(text: &str, moves: &[(&str, &str)], expected: &str) {
    let (fixture, root) = (Fixture::new(Futhark, text), Path::new("/fixture"));
    let moves = moves.iter().map(|(from, to)| Move { from: root.join(from), to: root.join(to) });
    let edits = edits_for_moves(&fixture.db, &fixture.files, &moves.collect::<Vec<_>>());
    assert_eq!(edited(&fixture, &edits), expected);
}

#[test]
fn imports_that_lead_somewhere_are_links() {
    let text = "import \"«a»\" import \"gone\" module m = {open import \"«/prelude/math»\"} import \"\n--- a.fut\n";
    check_spans(Futhark, text, |it| {
        links(&it.db, it.file).iter().map(|link| Span { file: it.file, range: link.path }).collect()
    });
}

#[test]
fn importers_follow_a_file() {
    check(
        "import \"a\" def bad = (\n--- a.fut\n\n--- sub/b.fut\nmodule a = import \"../a\"",
        &[("a.fut", "sub/my lib.fut")],
        "import \"sub/my lib\" def bad = (\n--- a.fut\n\n--- sub/b.fut\nmodule a = import \"my lib\"",
    );
}

#[test]
fn a_moved_file_keeps_what_it_imports() {
    check(
        "import \"a\" import \"/prelude/math\" import \"/fixture/a\"\n--- a.fut\n",
        &[("main.fut", "x/y/main.fut")],
        "import \"../../a\" import \"/prelude/math\" import \"/fixture/a\"\n--- a.fut\n",
    );
}

#[test]
fn imports_within_a_moved_folder_stay() {
    check(
        "import \"lib/a\" import \"library\"\n--- lib/a.fut\nimport \"./b\" import \"../library\"\n--- lib/b.fut\n\n--- library.fut\n",
        &[("lib", "src/core")],
        "import \"src/core/a\" import \"library\"\n--- lib/a.fut\nimport \"./b\" import \"../../library\"\n--- lib/b.fut\n\n--- library.fut\n",
    );
}

#[test]
fn a_file_that_can_no_longer_be_imported_changes_nothing() {
    let text = "import \"a\"\n--- a.fut\n";
    check(text, &[("a.fut", "a.bak")], text);
}
