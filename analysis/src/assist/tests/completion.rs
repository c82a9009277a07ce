//! What completion offers, and in which order.

use std::path::Path;

use itertools::Itertools;

use crate::Language::{self, Apple, Futhark};
use crate::assist::{Completion, Docs, completion_documentation, completions};
use crate::fixture::Fixture;
use crate::{Database, TextSize};

fn offered(language: Language, text: &str) -> Vec<Completion> {
    let Fixture { db, file, range, .. } = Fixture::new(language, text);
    completions(&db, file, range.start(), Docs::Omit).items
}

fn labels(language: Language, text: &str) -> Vec<String> {
    offered(language, text).into_iter().map(|it| it.label).collect()
}

/// The whole list, with types.
#[track_caller]
fn check(text: &str, expected: &[&str]) {
    let shown = offered(Futhark, text).into_iter().map(|it| format!("{}: {}", it.label, it.ty));
    assert_eq!(shown.collect_vec(), expected, "{text}");
}

#[track_caller]
fn check_first(language: Language, text: &str, expected: &[&str]) {
    assert_eq!(
        labels(language, text).iter().take(expected.len()).collect_vec(),
        expected,
        "{text}"
    );
}

#[test]
fn names_in_scope_come_nearest_first() {
    let text = "def early = true\ndef f (rate: f32) = let a = 1u8 in $0\ndef late = 1";
    check_first(Futhark, text, &["a", "rate", "early"]);
    assert!(!labels(Futhark, text).contains(&"late".into()));
    check(
        "def zq = 1u8 def f (zq: bool) (zqs: f32) = (\\zqr -> zqr, zq$0",
        &["zq: bool", "zqs: f32"],
    );
    check_first(Futhark, "def f (x: u8) =\n  let y = $0\n  in y", &["x"]);
    check("module m = {def zq = true} def x = m.(zq$0)", &["zq: bool"]);
}

#[test]
fn a_dot_leads_to_members_and_fields() {
    check("module m = {local def a = 1 def b = true type t = u8} def x = m.$0", &["b: bool"]);
    check("module m = {def b = true type t = u8} def f (x: m.$0", &["t: type t = u8"]);
    let header = "def f (p: {q: {x: u8, y: bool}}) (ps: [2]{z: f32}) =";
    check(&format!("{header} p.q.$0"), &["x: u8", "y: bool"]);
    for body in
        ["ps[0].$0", "(head ps).$0", "map (\\e -> e.$0) ps", "map (.$0) ps", "ps[1] with $0"]
    {
        check(&format!("{header} {body}"), &["z: f32"]);
    }
    check_first(Futhark, "def f : {left: u8, right: u8} = {left = 1, $0}", &["right"]);
}

#[test]
fn a_record_of_unknown_type_is_offered_the_fields_at_hand() {
    let header = "def g (x: u8) = x def f (ps: [2]{up: u8, down: u8}) =";
    for body in ["map (\\p -> g p.$0", "map (\\p -> p with $0", "map (.$0"] {
        check(&format!("{header} {body}"), &["down: u8", "up: u8"]);
    }
    check_first(Futhark, &format!("{header} map (\\p -> g p.d$0"), &["down"]);
}

#[test]
fn constructors_come_from_the_wanted_type_or_else_from_any() {
    let types = "type other = #other type opt = #none | #some f32\n";
    check(&format!("{types}def x : opt = #$0"), &["#none: opt", "#some: f32 -> opt"]);
    check(
        &format!("{types}def f (o: opt) = match o case #none -> 1 case #s$0"),
        &["#some: f32 -> opt"],
    );
    check_first(Futhark, &format!("{types}def f (o: opt) = match o case $0"), &["#none", "#some"]);
    check_first(Futhark, &format!("{types}def f (a: f32) (b: u8) : opt = #some $0"), &["a"]);
    check_first(Futhark, &format!("{types}def x = #$0"), &["#none", "#some", "#other"]);
}

#[test]
fn keywords_and_kinds_suit_the_place() {
    check_first(Futhark, "$0", &["def", "entry"]);
    assert_eq!(labels(Futhark, "def dense = 1\nde$0"), ["def"]);
    assert_eq!(labels(Futhark, "module type s = {\n  type t\n  v$0\n}"), ["val"]);
    check_first(Futhark, "def f (inner: u8) = let a = 1 in$0", &["in"]);
    assert!(labels(Futhark, "def f = ma$0").contains(&"match".into()));
    check_first(Futhark, "type bowl = u8 def both = 1 def f (x: []bo$0", &["bowl", "bool"]);
    assert!(!labels(Futhark, "def both = 1 def f (x: bo$0").contains(&"both".into()));
    check_first(Futhark, "def zq = 1 module zqm = {} module m = zq$0", &["zqm"]);
    assert_eq!(labels(Apple, "λv.(v::Vec n fl$0)"), ["float"]);
    check_first(Apple, "λv.(v::Arr (n ti$0", &["times"]);
}

#[test]
fn nothing_is_offered_in_comments_numbers_or_new_names() {
    for text in
        ["-- ma$0\ndef x = 1", "def x = \"ma$0\"", "def x = 1.$0", "def ma$0", "def f = let ma$0"]
    {
        check(text, &[]);
    }
    assert_eq!(labels(Apple, "λtr$0"), [""; 0]);
}

#[test]
fn what_fits_comes_first() {
    let header = "def dot [n] (a: [n]f32) (b: [n]f32) = 0f32\n\
                  def f [n] (v1: [n]f32) (v2: [3]f32) (v3: bool) (v4: i64) (v5: f32) : f32 =";
    let first = |body: &str, expected| check_first(Futhark, &format!("{header} {body}"), expected);
    first("dot v1 $0", &["v1", "v2"]);
    first("dot v2 v$0", &["v2", "v1"]);
    first("loop z = 0 for i < $0", &["v4", "n"]);
    first("if v$0", &["v3"]);
    first("v1[v$0]", &["v4"]);
    first("f32.i64 (v4 + $0", &["v4"]);
    first("let a = 1 in $0", &["v5", "v2", "v1", "dot"]);
    first("reduce (+) 0 v$0", &["v2", "v1"]);
    check_first(Futhark, "def f (xs: []f32) : f32 = xs |> f32.s$0", &["sum"]);
    check_first(Apple, "{v1←⟨1.0⟩; v2←#t; v3←2.0; (√)'v$0}", &["v1"]);
    check_first(Apple, "{v1←#t; v2←2.0; ¬ $0}", &["v1"]);
}

#[test]
fn a_glyph_is_found_by_its_name() {
    let fixture = Fixture::new(Apple, "{trace←1.0; b←(λtrue.true) (tr$0); tree←2; b}");
    let all = completions(&fixture.db, fixture.file, fixture.offset(), Docs::Include).items;
    let find = |label| all.iter().find(|completion| completion.label == label);
    let transpose = find("transpose").unwrap();
    assert_eq!((&*transpose.text, &fixture.text()[transpose.range]), ("⍉", "tr"));
    assert_eq!(transpose.ty, "Arr sh a → Arr (rev sh) a");
    assert!(transpose.documentation.as_ref().unwrap().contains("opposite order"));
    assert_eq!(find("trace").unwrap().ty, "float");
    assert_eq!([find("true"), find("tree")], [None; 2]);
}

#[test]
fn a_long_list_is_cut_and_its_documentation_comes_on_request() {
    let many = (0..400).map(|n| format!("-- | Number {n}.\ndef item_{n} = {n}\n")).join("");
    let Fixture { db, file, range, .. } = Fixture::new(Futhark, &format!("{many}def x = it$0"));
    let list = completions(&db, file, range.start(), Docs::Omit);
    assert!(list.is_incomplete && list.items.len() < 200);
    assert_eq!((&*list.items[0].label, &list.items[0].documentation), ("item_399", &None));
    assert_eq!(completion_documentation(&db, file, range.start(), "item_3").unwrap(), "Number 3.");
    check_first(Futhark, &format!("{many}def x = i399$0"), &["item_399"]);
}

#[test]
fn an_import_lists_files_folders_and_packages() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/projects/sorting/new.fut");
    let paths = |text: &str| {
        let mut db = Database::default();
        let file = db.set_text(&path, Futhark, text);
        let items = completions(&db, file, TextSize::of(text), Docs::Omit).items;
        items
            .into_iter()
            .map(|it| format!("{}{}", &text[..it.range.start().into()], it.text))
            .collect_vec()
    };
    assert_eq!(paths("import \"li")[0], "import \"lib/");
    assert_eq!(paths("import \"lib/example.org/s"), ["import \"lib/example.org/sorts/"]);
    assert!(paths("import \"sort").contains(&"import \"lib/example.org/sorts/sort".into()));
}
