//! Futhark's units, fixes and incrementality, and its answers in damaged text.

use std::path::Path;
use std::sync::{Arc, Mutex};

use itertools::Itertools;

use super::*;
use crate::assist::Assistance;
use crate::fixture::Fixture;
use crate::navigate::Navigation;
use crate::{Database, Language, TextSize};

fn fixture(text: &str) -> Fixture {
    Fixture::new(Language::Futhark, text)
}

/// `expected` is the file's name, then the text from the target to the end of its line.
#[track_caller]
fn check_definition(text: &str, expected: &str) {
    let Fixture { db, file, range, .. } = fixture(text);
    let target = Futhark.definition(&db, file, range.start()).unwrap();
    let line = target.file.text(&db)[target.range.start().into()..].lines().next().unwrap();
    let found = format!("{}: {line}", target.file.path(&db).file_name().unwrap().display());
    assert!(found.starts_with(expected), "{found}");
}

#[track_caller]
fn check_unit(text: &str, expected: &str) {
    let Fixture { db, file, range, .. } = fixture(text);
    let shown = Futhark.unit(&db, file, range).map(|unit| {
        let inputs =
            unit.inputs.iter().map(|input| format!("{}: {}", input.name, input.ty)).join(", ");
        format!("{} <- {inputs}", &file.text(&db)[unit.range])
    });
    assert_eq!(shown.unwrap_or_else(|error| error).trim_end(), expected);
}

/// Applies the first fix of the only error, after which there must be none.
#[track_caller]
fn check_fix(db: &mut Database, path: &Path, text: &str, expected: &str) {
    let errors = |db: &Database, file| {
        crate::diagnostics(db, file).into_iter().filter(Diagnostic::is_error).collect_vec()
    };
    let file = db.set_text(path, Language::Futhark, text);
    let [error] = &errors(db, file)[..] else { panic!("{:#?}", errors(db, file)) };
    let mended = error.fixes[0].apply(text);
    assert_eq!(mended, expected);
    db.set_text(path, Language::Futhark, &mended);
    assert_eq!(errors(db, file), []);
}

#[test]
fn definition_follows_shadowing() {
    check_definition("def f (x: i32) = let x = x + 1 in $0x", "main.fut: x = x + 1");
    check_definition("def f (x: i32) = let x = $0x + 1 in x", "main.fut: x: i32)");
    check_definition("def f [n] (a: [$0n]i32) = a", "main.fut: n] (a");
    check_definition("module m = {def x = 1} def f (x: i32) = m.($0x)", "main.fut: x = 1}");
}

#[test]
fn definition_finds_each_part_of_a_path() {
    let modules = "module a = {module b = {type t = i32}}\n";
    check_definition(&format!("{modules}type u = $0a.b.t"), "main.fut: a = {");
    check_definition(&format!("{modules}type u = a.b.$0t"), "main.fut: t = i32");
    check_definition(&format!("{modules}open a.$0b"), "main.fut: b = {");
    check_definition(
        "module type s = {type t} module type u = $0s with t = i32",
        "main.fut: s = {",
    );
    check_definition("module type s = {type t} module type u = s with $0t = i32", "main.fut: t}");
}

#[test]
fn definition_prefers_an_implementation_to_its_spec() {
    check_definition(
        "module m : {val x : i32} = {def x = 1i32} def y = m.$0x",
        "main.fut: x = 1i32",
    );
    check_definition("module F (P: {val x : i32}) = {def y = P.$0x}", "main.fut: x : i32");
}

#[test]
fn definition_crosses_files() {
    check_definition("import \"lib/a\" def y = $0x\n--- lib/a.fut\ndef x = 1", "a.fut: x = 1");
    check_definition("import \"li$0b/a\"\n--- lib/a.fut\ndef x = 1", "a.fut: def x");
    check_definition("def y = $0transpose [[1]]", "array.fut: transpose");
}

#[test]
fn definitions_include_those_in_modules() {
    let Fixture { db, file, .. } =
        fixture("def k = 1\nmodule m = {def f (x: f32) = x}\nmodule F (P: {}) = {def g = 2}");
    let listed = Futhark.definitions(&db, file);
    let listed =
        listed.iter().map(|it| (it.name.as_str(), it.has_inputs, it.differentiable)).collect_vec();
    assert_eq!(listed, [("k", false, false), ("m.f", true, true), ("g", false, false)]);
}

#[test]
fn a_unit_asks_only_for_what_it_depends_on() {
    let header = "def f [n] (a: f64) (b: f64) (xs: [n]f64) =";
    check_unit(&format!("{header} let c = a * 2 let d = b in $0c + 1$0 + d"), "c + 1 <- a: f64");
    check_unit(&format!("{header} let $0c = (b * 2) in c"), "c = (b * 2) <- b: f64");
    check_unit(&format!("{header} $0 n + 1 $0"), "n + 1 <- xs: [n]f64");
    check_unit(&format!("{header} map (\\x -> $0x * a$0) xs"), "x * a <- a: f64, x: f64");
    check_unit("def f (a: *[2]u8) = let a[0] = 1 in $0a$0", "a <- a: [2]u8");
}

#[test]
fn a_selected_function_asks_for_its_parameters() {
    check_unit("def $0f (a: u8, b: u8) = a", "def f (a: u8, b: u8) = a <- a: u8, b: u8");
    check_unit("def f (a: u8) = let $0g y = a + y in g 1", "g y = a + y <- a: u8, y: u8");
    check_unit("def g (rate: f32) = rate\ndef h = $0g$0 1", "g <- rate: f32");
    check_unit("def $0h = (+ 1u8)", "def h = (+ 1u8) <- x: u8");
}

#[test]
fn some_places_have_no_unit() {
    check_unit("type $0t = i32", "select an expression, or put the cursor in a definition");
    let expected = "this is inside a parametric module: apply that somewhere in this file, to evaluate it there";
    check_unit("module F (P: {}) = {def $0x = 1}", expected);
}

#[test]
fn a_misspelt_name_has_a_fix() {
    let check = |text, expected| {
        check_fix(&mut Database::default(), Path::new("/fixture/a.fut"), text, expected)
    };
    check("def f (total: i32) = totl", "def f (total: i32) = total");
    check("def x = tranpsose [[1u8]]", "def x = transpose [[1u8]]");
    check("def x = f32.sqr 2", "def x = f32.sqrt 2");
    check("def x = sqrt 2f64", "def x = f64.sqrt 2f64");
    check("type t = boool", "type t = bool");
    check("open import \"/prelude/math.fut\"", "open import \"/prelude/math\"");
}

#[test]
fn a_missing_import_has_a_fix() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR"))
        .with_file_name("tests")
        .join("projects/sorting/new.fut");
    let check =
        |text: &str, expected: &str| check_fix(&mut Database::default(), &path, text, expected);
    let (import, user) = ("import \"lib/example.org/sorts/sort\"\n", "module m = merge_sort i32");
    check(user, &format!("{import}{user}"));
    check(&format!("{}{user}", import.replace("sorts", "sort")), &format!("{import}{user}"));
}

/// The bodies that are built, and those that are inferred, when `from` becomes `to`.
fn reruns(text: &str, from: &str, to: &str) -> (usize, usize) {
    let log = Arc::new(Mutex::new(Vec::new()));
    let writer = log.clone();
    let mut db = Database::observed(move |query| writer.lock().unwrap().push(query));
    let file = db.set_text(Path::new("/fixture/main.fut"), Language::Futhark, text);
    assert!(!crate::diagnostics(&db, file).iter().any(Diagnostic::is_error));
    log.lock().unwrap().clear();
    let start = TextSize::try_from(text.find(from).unwrap()).unwrap();
    db.edit(file, TextRange::at(start, TextSize::of(from)), to);
    salsa::attach(&db, || crate::diagnostics(&db, file));
    let count = |name| log.lock().unwrap().iter().filter(|query| query.starts_with(name)).count();
    (count("build("), count("infer("))
}

const CHAIN: &str = "def a = 1i32\nmodule F (P: {val x : i32}) = {def b = P.x + a}\nmodule m = F {def x = 2i32}\ndef c = m.b\ndef d = [a]";

#[test]
fn an_edit_that_keeps_a_signature_rechecks_one_body() {
    assert_eq!(reruns(CHAIN, "1i32", "10 + 1i32"), (1, 1));
    assert_eq!(reruns(CHAIN, "P.x + a", "P.x * a"), (1, 1));
}

#[test]
fn a_changed_signature_rechecks_only_its_users() {
    assert_eq!(reruns(CHAIN, "P.x + a", "P.x > a"), (1, 2));
}

#[test]
fn moving_definitions_rechecks_nothing() {
    assert_eq!(reruns(CHAIN, "def a", "-- A comment.\n\ndef a"), (0, 0));
    assert_eq!(reruns(CHAIN, "def a", "def new = true\ndef a").1, 1);
}

#[test]
fn an_import_is_found_once_its_file_appears() {
    let Fixture { mut db, file, .. } = fixture("import \"late\" def y : bool = x");
    assert_eq!(
        crate::diagnostics(&db, file).iter().map(|it| it.code).collect_vec(),
        ["import-not-found"]
    );
    db.set_text(Path::new("/fixture/late.fut"), Language::Futhark, "def x = true");
    assert_eq!(crate::diagnostics(&db, file), []);
}

#[test]
fn the_prelude_has_no_errors() {
    let db = Database::default();
    for file in names::prelude_files(&db) {
        let errors = crate::diagnostics(&db, file).into_iter().filter(Diagnostic::is_error);
        assert_eq!(
            errors
                .map(|it| format!("{}: {}", &file.text(&db)[it.span.range], it.message))
                .join("\n"),
            ""
        );
    }
}

#[test]
fn long_chains_of_modules_cost_no_stack() {
    let links = (1..3000).map(|n| format!("module m{n} = F m{}\n", n - 1)).join("");
    let start = "module type s = {type t val x : t}\nmodule F (P: s) = {open P}\nmodule m0 = {type t = u8 def x = 1u8}";
    let Fixture { db, file, range, .. } = fixture(&format!("{start}\n{links}def $0y = m2999.x"));
    assert_eq!(Futhark.describe(&db, file, range.start()).unwrap().signature, "y: u8");
}

#[test]
fn every_question_has_an_answer_in_damaged_text() {
    const ROUNDS: usize = 8;
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("tests").join("projects");
    let paths = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
    let (mut db, mut random) = (Database::default(), fastrand::Rng::with_seed(1));
    let mut described = 0;
    for entry in paths.filter(|entry| entry.file_type().is_file()) {
        let whole = std::fs::read_to_string(entry.path()).unwrap();
        for _ in 0..ROUNDS {
            let words = whole.split_inclusive([' ', '.', '(', ')', '[', ']']);
            let text: String = words.filter(|_| random.u8(..40) != 0).collect();
            let file = db.set_text(entry.path(), Language::Futhark, &text);
            let holds = |span: Span| {
                span.file
                    .text(&db)
                    .get(span.range.start().into()..span.range.end().into())
                    .is_some()
            };
            assert!(crate::diagnostics(&db, file).iter().all(|it| holds(it.span)), "{text}");
            assert!(
                Futhark
                    .definitions(&db, file)
                    .iter()
                    .all(|it| it.range.contains_range(it.name_range))
            );
            let mut offset = || TextSize::from(random.u32(..=text.len() as u32));
            assert!(
                crate::assist::completions(&db, file, offset(), crate::assist::Docs::Omit)
                    .items
                    .iter()
                    .all(|it| holds(Span { file, range: it.range }))
            );
            for _ in 0..30 {
                let at = offset();
                let description = Futhark.describe(&db, file, at);
                described += usize::from(description.is_some());
                assert!(description.is_none_or(|it| it.range.contains_inclusive(at)), "{text}");
                assert!(Futhark.definition(&db, file, at).is_none_or(holds), "{text}");
                for range in [TextRange::empty(at), TextRange::empty(at).cover_offset(offset())] {
                    let unit = Futhark.unit(&db, file, range);
                    assert!(
                        unit.ok().is_none_or(|it| holds(Span { file, range: it.range })),
                        "{text}"
                    );
                }
            }
        }
        db.set_text(entry.path(), Language::Futhark, &whole);
    }
    assert!(described > 100 * ROUNDS);
}
