//! Which queries an edit runs, and that the outcome is always that of a fresh start.

use std::path::Path;
use std::sync::{Arc, Mutex};

use itertools::Itertools;

use crate::{Database, Diagnostic, File, Language, TextRange, TextSize};

const PROGRAM: &str = "\
import \"library\"

type pair = {left: f64, right: f64}

def width = 3i64

-- | Uses a constant as a size.
def row (x: f64) : [width]f64 = replicate width (scale x)

module type metric = {
  type t
  val zero : t
  val norm [n] : [n]t -> t
}

module taxicab (R: real) : metric with t = R.t = {
  type t = R.t
  def zero = R.i32 0
  local def size (x: t) = R.abs x
  def norm [n] (xs: [n]t) : t = R.sum (map size xs)
}

module m = taxicab f64
open m

def total (p: pair) =
  let xs = row p.left ++ row p.right
  in norm xs

def clear [n] (xs: *[n]f64) = xs with [0] = zero

entry main (x: f64) = clear (row (total {left = x, right = 2}))
";
const LIBRARY: &str = "def factor = 2f64\ndef scale (x: f64) = factor * x\n";

const APPLE: &str = "λxs.\n  { top ⟜ (⋉)/(xs :: Vec n float)\n  ; [ℯ(x-top)]'xs\n  }\n";
const HEH: &str = "letrec a = imap [ω] { _(iv): iv.[0] * 2 in\n(λn. a.[n]) 1\n";

const INSERTIONS: &[&str] = &[
    "",
    "",
    "",
    " ",
    "\n",
    "x",
    "1",
    "true",
    "(",
    ")",
    "{",
    "}",
    "=",
    "-- ",
    "*",
    ": i32",
    "local ",
    "def ",
    " in ",
    "\ndef zero = 1i8\n",
    "\ndef scale = id\n",
    "\nopen f64\n",
    "\n) size\n",
    "é",
];

fn range(start: usize, end: usize) -> TextRange {
    TextRange::new(TextSize::try_from(start).unwrap(), TextSize::try_from(end).unwrap())
}

/// How often each of some queries runs when `from` becomes `to`.
fn runs<const N: usize>(text: &str, from: &str, to: &str, queries: [&str; N]) -> [usize; N] {
    let log = Arc::new(Mutex::new(Vec::new()));
    let writer = Arc::clone(&log);
    let mut db = Database::observed(move |query| writer.lock().unwrap().push(query));
    db.set_text(Path::new("/fixture/library.fut"), Language::Futhark, LIBRARY);
    let file = db.set_text(Path::new("/fixture/main.fut"), Language::Futhark, text);
    assert_eq!(db.diagnostics(file), []);
    log.lock().unwrap().clear();
    let start = text.find(from).unwrap();
    db.edit(file, range(start, start + from.len()), to);
    db.diagnostics(file);
    let log = log.lock().unwrap();
    queries.map(|name| log.iter().filter(|query| query.starts_with(&format!("{name}("))).count())
}

#[test]
fn an_unknown_name_is_remembered_in_no_unrelated_module() {
    let modules =
        (0..300).map(|n| format!("module unrelated{n} = {{ def x = {n}i32 }}\n")).join("");
    let lookups = |text: &str| runs(text, "scale x)", "scal x)", ["member"]);
    assert_eq!(lookups(&format!("{modules}{PROGRAM}")), lookups(PROGRAM));
}

#[test]
fn an_edit_inside_a_definition_visits_no_unrelated_one() {
    let padding = (0..300).map(|n| format!("def unrelated{n} (x: i32) = x + {n}\n")).join("");
    let padded = format!("{PROGRAM}{padding}");
    let queries = ["outline", "build", "infer", "source"];
    for (from, to) in
        [("R.abs x", "R.(abs x + abs x)"), ("scale x)", "scale true)"), ("size xs)", "size xs +")]
    {
        let counts = runs(PROGRAM, from, to, queries);
        assert_eq!(counts[..3], [0, 1, 1], "{to}");
        assert_eq!(runs(&padded, from, to, queries), counts, "{to}");
    }
}

#[test]
fn comments_and_blank_lines_run_nothing() {
    assert_eq!(runs(PROGRAM, "def width", "-- New.\n\ndef width", ["outline", "source"]), [0, 0]);
}

#[test]
fn a_changed_signature_reaches_its_users_and_stops() {
    assert_eq!(runs(PROGRAM, "in norm xs", "in norm xs > 0", ["build", "infer"]), [1, 2]);
    assert_eq!(runs(PROGRAM, "size (x: t) =", "size (x: t) (_: t) =", ["build", "infer"]), [1, 2]);
}

#[test]
fn a_new_name_rebuilds_only_the_definitions_that_spell_it() {
    let queries = ["build", "infer"];
    assert_eq!(runs(PROGRAM, "def clear", "def new = 1i32\ndef clear", queries), [1, 1]);
    assert_eq!(
        runs(PROGRAM, "def total", "def norm (_: []f64) = 0f64\ndef total", queries),
        [2, 2]
    );
}

/// A database's `File`s mean nothing to another.
fn portable(db: &Database, diagnostics: Vec<Diagnostic>) -> Vec<String> {
    let text = |it: Diagnostic| {
        let related =
            it.related.iter().map(|it| (it.span.file.path(db), it.span.range, &it.message));
        let related = related.collect_vec();
        format!(
            "{:?}",
            (it.span.range, it.code, &it.message, &it.label, related, &it.hints, &it.fixes)
        )
    };
    diagnostics.into_iter().map(text).collect()
}

fn assert_as_fresh(db: &Database, files: &[File], seed: u64) {
    let mut fresh = Database::default();
    let copy = |file: &File| fresh.set_text(file.path(db), file.language(db), file.text(db));
    let copies = files.iter().map(copy).collect_vec();
    for (&file, copy) in files.iter().zip(copies) {
        assert!(file.parse(db) == copy.parse(&fresh), "seed {seed}:\n{}", file.text(db));
        let expected = portable(&fresh, crate::diagnostics(&fresh, copy));
        assert_eq!(portable(db, db.diagnostics(file)), expected, "seed {seed}:\n{}", file.text(db));
    }
}

/// Most edits are undone soon, so that the program stays close to a right one.
fn edit_at_random(sources: &[(&str, &str)], seed: u64, steps: usize) {
    let (mut random, mut db) = (fastrand::Rng::with_seed(seed), Database::default());
    let open = |&(path, text): &(&str, &str)| {
        db.set_text(Path::new(path), Language::from_path(Path::new(path)).unwrap(), text)
    };
    let (files, mut undo) = (sources.iter().map(open).collect_vec(), Vec::new());
    for _ in 0..steps {
        if random.usize(..3) < undo.len() {
            let (file, range, text): (File, TextRange, String) = undo.pop().unwrap();
            db.edit(file, range, &text);
        } else {
            let file = files[random.usize(..5).saturating_sub(3) % files.len()];
            let text = file.text(&db);
            let start = text.floor_char_boundary(random.usize(..=text.len()));
            let end = text.floor_char_boundary(start + random.choice([0, 0, 1, 3, 30]).unwrap());
            let inserted = random.choice(INSERTIONS).unwrap();
            undo.push((file, range(start, start + inserted.len()), text[start..end].to_owned()));
            db.edit(file, range(start, end), inserted);
        }
        // A check is often cancelled by the next edit.
        if random.usize(..4) > 0 {
            assert_as_fresh(&db, &files, seed);
        }
    }
}

#[test]
fn random_edits_give_the_trees_and_diagnostics_of_a_fresh_start() {
    for seed in 0..4 {
        edit_at_random(
            &[("/fixture/main.fut", PROGRAM), ("/fixture/library.fut", LIBRARY)],
            seed,
            30,
        );
        edit_at_random(&[("/fixture/main.apple", APPLE)], seed, 30);
        edit_at_random(&[("/fixture/main.heh", HEH)], seed, 30);
    }
}
