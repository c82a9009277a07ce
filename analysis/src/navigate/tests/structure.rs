//! The outline, workspace symbols, semantic tokens, folds and selection ranges.

use std::sync::{Arc, Mutex};

use expect_test::{Expect, expect};
use itertools::Itertools;

use crate::Language::{self, Apple, Futhark, Heh};
use crate::fixture::Fixture;
use crate::navigate::{self, OutlineItem};
use crate::{Database, TextRange};

fn check_outline(language: Language, text: &str, expected: Expect) {
    fn lines(items: &[OutlineItem], indent: &str) -> String {
        let line = |item: &OutlineItem| {
            assert!(item.range.contains_range(item.name_range));
            let detail = item.detail.as_ref().map(|it| format!(" `{it}`")).unwrap_or_default();
            let children = lines(&item.children, &format!("{indent}  "));
            format!("{indent}{:?} {}{detail}\n{children}", item.kind, item.name)
        };
        items.iter().map(line).collect()
    }
    let it = Fixture::new(language, text);
    expected.assert_eq(&lines(navigate::outline(&it.db, it.file), ""));
}

fn check_tokens(language: Language, text: &str, expected: Expect) {
    let it = Fixture::new(language, text);
    let range = Some(it.range).filter(|range| !range.is_empty());
    let tokens = navigate::semantic_tokens(&it.db, it.file, range).into_iter().map(|token| {
        let flags = [(token.is_definition, "="), (token.is_consumed, "*"), (token.is_library, "/")];
        let flags: String = flags.iter().filter(|it| it.0).map(|it| it.1).collect();
        format!("{}:{:?}{flags}", &it.text()[token.range], token.kind)
    });
    expected.assert_eq(&tokens.format(" ").to_string());
}

#[track_caller]
fn check_folds(language: Language, lines: &[&str], expected: &str) {
    for line_end in ["\n", "\r\n"] {
        let it = Fixture::new(language, &lines.join(line_end));
        let folds = navigate::folds(&it.db, it.file).into_iter();
        let mut shown = folds.map(|it| format!("{:?} {}-{}", it.kind, it.first_line, it.last_line));
        assert_eq!(shown.join(", "), expected);
    }
}

#[track_caller]
fn check_selections(language: Language, text: &str, expected: &[&str]) {
    let it = Fixture::new(language, text);
    let ranges = navigate::selection_ranges(&it.db, it.file, it.offset());
    let (whole, inner) = ranges.split_last().unwrap();
    assert_eq!(&it.text()[*whole], it.text());
    assert_eq!(inner.iter().map(|&range| &it.text()[range]).collect_vec(), expected);
}

#[test]
fn the_outline_nests_and_survives_errors() {
    let text = "type shape = #dot | #box {w: f32}
        def bad = (
        module type s = {type t val f : t -> t}
        module m (P: s) : {val k : u8} = {
          def k = 1u8
          def (a: u8) +++ b = let twice x = x let id = \\y -> y in a
        }
        open {def hidden [n] (xs: [n]u8) -- why
                : u8 = xs[0]}";
    check_outline(
        Futhark,
        text,
        expect![[r#"
        Type shape
          Constructor #dot
          Constructor #box `{w: f32}`
            Field w `f32`
        Constant bad
        ModuleType s
          Type t
          Function f `t -> t`
        Module m `(P: s) : {…}`
          Constant k `u8`
          Constant k
          Operator +++ `(a: u8) b`
            Function twice `x`
            Function id
        Function hidden `[n] (xs: [n]u8) : u8`
    "#]],
    );
    check_outline(
        Apple,
        "{n ← 1.0; f ← λa. {b ← a+n; b}; g ← (; f n}",
        expect![[r#"
        Variable n `float`
        Function f `float → float`
          Variable b `float`
        Variable g `?`
    "#]],
    );
}

#[test]
fn workspace_symbols_put_the_closest_first() {
    let it = Fixture::new(
        Futhark,
        "def quicksort = 1 def sorted = 2 def other = 3\n--- b.fut\nmodule m = {def sort = 1 def short = 2}\n--- c.apple\n{Sort ← 1; Sort}",
    );
    let search = |query| {
        let found = navigate::workspace_symbols(&it.db, &it.files, query).into_iter();
        found.map(|it| it.container.into_iter().chain([it.name]).join(".")).join(" ")
    };
    assert_eq!(search("sort"), "m.sort Sort sorted quicksort m.short");
    assert_eq!(search("m.so"), "m.sort m.short");
    assert_eq!(search("").split(' ').count(), 7);
}

#[test]
fn sizes_modules_and_consumed_variables_stand_out() {
    check_tokens(
        Futhark,
        "def f [n] 't (a: *[n]t) (b: [n]t) = a with [0] = b[f32.(0)]",
        expect![
            "f:Function= n:Size= t:TypeParameter= a:Parameter=* n:Size t:TypeParameter b:Parameter= n:Size t:TypeParameter a:Parameter* b:Parameter f32:Module/"
        ],
    );
    check_tokens(
        Futhark,
        "def f (k: i64) : [k]i64 = let a = iota k in scatter a [0] [1]",
        expect![
            "f:Function= k:Size= i64:Type/ k:Size i64:Type/ a:Variable=* iota:Function/ k:Size scatter:Function/ a:Variable*"
        ],
    );
    check_tokens(
        Futhark,
        "module type s = {val g : #a -> {x: u8}} def sum = (+) 1u8 def k = sum 1",
        expect![
            "s:ModuleType= g:Function= #a:Constructor x:Field u8:Type/ sum:Function= +:Operator/ k:Constant= sum:Function"
        ],
    );
    check_tokens(
        Apple,
        "{f ← λa. (a :: Vec n float); k ← 𝔯 0 1; [x+k]'f ⟨1⟩}",
        expect![
            "f:Function= a:Parameter= a:Parameter n:Size= k:Variable= 𝔯:Function/ x:Parameter +:Operator/ k:Variable ':Operator/ f:Function"
        ],
    );
}

#[test]
fn tokens_can_be_had_for_a_range_of_a_broken_file() {
    check_tokens(
        Futhark,
        "def a = 1\ndef $0f x = a + (x$0\ndef b = 2",
        expect!["f:Function= x:Parameter= a:Constant +:Operator/ x:Parameter"],
    );
}

#[test]
fn an_edit_reads_the_names_of_one_definition_again() {
    let ran = Arc::new(Mutex::new(Vec::new()));
    let log = Arc::clone(&ran);
    let mut db = Database::observed(move |query| log.lock().unwrap().push(query));
    let text = "def a: u8 = 1\ndef b = {x = a}\ndef c = b.x";
    let file = db.set_text("/fixture/main.fut".as_ref(), Futhark, text);
    let ask = |db: &Database| {
        navigate::semantic_tokens(db, file, None);
        navigate::outline(db, file);
        let ran = std::mem::take(&mut *ran.lock().unwrap());
        ["of_body", "in_definition"].map(|name| ran.iter().filter(|it| it.contains(name)).count())
    };
    assert!(ask(&db).iter().all(|&count| count >= 3));
    db.edit(file, TextRange::empty(13.into()), "0");
    assert_eq!(ask(&db), [1, 1]);
}

#[test]
fn folds_leave_closing_brackets_in_view() {
    let lines = [
        "-- One,",
        "-- two.",
        "import \"a\"",
        "import \"b\"",
        "module m = {",
        "  def f x = -- not this",
        "    -- nor this",
        "    g (1 +",
        "       2) (3 +",
        "           4)",
        "}",
        "def bad = (1 +",
        "  2",
        "",
        "def k = 1",
    ];
    check_folds(
        Futhark,
        &lines,
        "Comment 0-1, Imports 2-3, Code 4-9, Code 5-9, Code 8-9, Code 11-12",
    );
    let lines = ["-- One,", "-- two.", "{", "  f ← λa.", "    a;", "  f 1", "}"];
    check_folds(Apple, &lines, "Comment 0-1, Code 2-5, Code 3-4");
    let lines = ["; One,", "; two.", "letrec a = [1,", "  2", "] in", "(a +", "  1"];
    check_folds(Heh, &lines, "Comment 0-1, Code 2-3, Code 5-6");
}

#[test]
fn a_selection_grows_through_brackets() {
    let expected = [
        "ab",
        "ab * 2",
        "1, ab * 2",
        "( 1, ab * 2 )",
        "g ( 1, ab * 2 )",
        "def f = g ( 1, ab * 2 )",
    ];
    check_selections(Futhark, "def f = g ( 1, ab$0 * 2 )\ndef bad = (", &expected);
    check_selections(Futhark, "import \"l$0ib\"\n", &["lib", "\"lib\"", "import \"lib\""]);
    check_selections(Apple, "1 + ⟨$0a, 2⟩", &["a", "a, 2", "⟨a, 2⟩"]);
    check_selections(Apple, "", &[]);
    check_selections(Heh, "1 + [$0a, 2]", &["a", "a, 2", "[a, 2]"]);
}
