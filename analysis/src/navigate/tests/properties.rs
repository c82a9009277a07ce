//! What must hold for any program, tried on the project's own and on `SKALD_EXTRA_SOURCES`.

use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;
use itertools::Itertools;

use crate::navigate::search::occurrences;
use crate::navigate::{self, Occurrence, Symbol, SymbolKind, Wanted, text_of};
use crate::{
    Database, Db, File, Language, TextRange, TextSize, diagnostics, reachable_files, samples,
};

/// How many files to take from each folder, in place of `FILES_PER_FOLDER`.
const SAMPLE: &str = "SKALD_SAMPLE";
const FILES_PER_FOLDER: usize = 40;
const RENAMES_PER_FILE: usize = 6;
/// Faults of a name itself, which a fresh one mends.
const NAMING_FAULTS: [&str; 3] = ["duplicate-name", "duplicate-definition", "may-not-be-redefined"];
const CUTS_PER_FILE: usize = 2;
/// Every offset is tried in so many bytes before a cut, and a few others.
const WINDOW: usize = 40;

/// Tries every file before it fails, and names all that did. `check` says how much it tried.
fn for_sources(check: impl Fn(&mut Database, File, &mut Rng) -> usize) {
    let count = std::env::var(SAMPLE).map_or(FILES_PER_FOLDER, |count| count.parse().unwrap());
    let sample = |folder| Rng::with_seed(1).choose_multiple(folder, count);
    let sampled = samples::by_folder(&["examples", "tests"]).into_iter().flat_map(sample);
    let mut paths = sampled.map(|(path, ..)| path).collect_vec();
    let (mut db, mut tried) = (Database::default(), 0);
    let total = paths.len();
    paths.retain(|path| {
        let file = db.file(path, Language::from_path(path).unwrap());
        let mut rng = Rng::with_seed(file.text(&db).len() as u64);
        let outcome = catch_unwind(AssertUnwindSafe(|| tried += check(&mut db, file, &mut rng)));
        if outcome.is_err() {
            eprintln!("in {}", path.display());
            db = Database::default();
        }
        outcome.is_err()
    });
    println!("{tried} cases in {total} files");
    assert!(paths.is_empty() && tried > total, "{tried} cases, and failures in {paths:#?}");
}

#[test]
fn a_fresh_name_leaves_the_diagnostics_as_they_were() {
    for_sources(|db, file, rng| {
        let all = occurrences(db, file, Wanted::In(TextRange::up_to(TextSize::of(file.text(db)))));
        let own = all.into_iter().filter(|it| is_free(db, it));
        let symbols = own.unique_by(|it| (it.symbol, text_of(db, it.span))).collect_vec();
        // The rarer kinds of symbol are the harder ones, so each kind gets its turn.
        let kinds = symbols.into_iter().into_group_map_by(|it| it.kind as u8).into_iter();
        let mut groups =
            kinds.sorted_by_key(|(kind, _)| *kind).map(|(_, group)| group).collect_vec();
        groups.iter_mut().for_each(|group| rng.shuffle(group));
        rng.shuffle(&mut groups);
        let turns =
            (0..RENAMES_PER_FILE).flat_map(|turn| groups.iter().filter_map(move |it| it.get(turn)));
        turns.take(RENAMES_PER_FILE).filter(|it| check_rename(db, file, it)).count()
    });
}

/// `main` is an entry point by its name, and a leading `_` forbids use.
fn is_free(db: &dyn Db, occurrence: &Occurrence) -> bool {
    let name = text_of(db, occurrence.span);
    let is_library = occurrence.symbol.binder().is_some_and(|span| span.file.embedded(db));
    name != "main" && !name.starts_with('_') && occurrence.symbol != Symbol::Builtin && !is_library
}

/// Whether it could be renamed at all. The files are left as they were.
fn check_rename(db: &mut Database, file: File, occurrence: &Occurrence) -> bool {
    let offset = occurrence.span.range.start();
    let Ok(range) = navigate::prepare_rename(db, &[], file, offset) else { return false };
    let name = match occurrence.kind {
        SymbolKind::Operator => format!("{}%^%", &file.text(db)[range]),
        _ => "zq9fresh".into(),
    };
    let reported = |db: &Database| {
        let all = reachable_files(db, file).into_iter().flat_map(|file| diagnostics(db, file));
        all.map(|it| (it.span.file.path(db).to_owned(), navigate::line(db, it.span), it.code))
            .sorted()
            .collect_vec()
    };
    let (before, place) = (reported(db), navigate::place(db, occurrence.span));
    let what = format!("`{}` on {place}", &file.text(db)[range]);
    let edits = navigate::rename(db, &[], file, offset, &name)
        .unwrap_or_else(|why| panic!("{what}: {why}"));
    let texts = edits.iter().map(|it| (it.file, it.apply(db))).collect_vec();
    for (file, text) in &texts {
        set_text(db, *file, text);
    }
    let after = reported(db);
    let mut expected = before;
    expected.retain(|it| !NAMING_FAULTS.contains(&it.2) || after.contains(it));
    assert_eq!(expected, after, "renaming {what}");
    texts.iter().for_each(|(file, _)| _ = db.reload(*file));
    true
}

fn set_text(db: &mut Database, file: File, text: &str) {
    let (path, language) = (file.path(db).to_owned(), file.language(db));
    db.set_text(&path, language, text);
}

#[test]
fn every_question_has_an_answer_in_a_truncated_file() {
    for_sources(|db, file, rng| {
        let (text, mut tried) = (file.text(db).to_owned(), 0);
        for _ in 0..CUTS_PER_FILE {
            let cut = &text[..text.floor_char_boundary(rng.usize(..=text.len()))];
            set_text(db, file, cut);
            check_file(db, file);
            let elsewhere = [(); 4].map(|()| rng.usize(..=cut.len()));
            let offsets = (cut.len().saturating_sub(WINDOW)..=cut.len()).chain(elsewhere);
            for offset in offsets.filter(|&offset| cut.is_char_boundary(offset)) {
                check_offset(db, file, TextSize::of(&cut[..offset]));
                tried += 1;
            }
            let _ = navigate::rename(db, &[], file, TextSize::of(cut.trim_end()), "x");
        }
        db.reload(file);
        tried
    });
}

fn check_file(db: &dyn Db, file: File) {
    let tokens = navigate::semantic_tokens(db, file, None);
    let mut texts = tokens.iter().map(|token| &file.text(db)[token.range]);
    assert_eq!(texts.find(|it| it.is_empty() || it.contains(char::is_whitespace)), None);
    assert!(tokens.iter().tuple_windows().all(|(a, b)| a.range.end() <= b.range.start()));
    for (outer, inner) in navigate::folds(db, file).into_iter().tuple_windows() {
        assert!(inner.first_line > outer.last_line || inner.last_line <= outer.last_line);
    }
    for it in navigate::workspace_symbols(db, &[file], "") {
        assert!(it.range.contains_range(it.name_range) && file.text(db)[it.name_range] == it.name);
    }
    navigate::links(db, file);
}

fn check_offset(db: &dyn Db, file: File, offset: TextSize) {
    let definitions = navigate::definition(db, file, offset).into_iter();
    for span in definitions.chain(navigate::type_definitions(db, file, offset)) {
        assert!(span.file.text(db).get(std::ops::Range::<usize>::from(span.range)).is_some());
    }
    let (references, highlights) =
        (navigate::references(db, &[], file, offset), navigate::highlights(db, file, offset));
    assert_eq!(references.into_iter().filter(|it| it.span.file == file).collect_vec(), highlights);
    assert!(
        highlights.is_empty()
            || highlights.iter().any(|it| it.span.range.contains_inclusive(offset))
    );
    let ranges = navigate::selection_ranges(db, file, offset);
    assert!(ranges.iter().tuple_windows().all(|(inner, outer)| outer.contains_range(*inner)));
    let _ = navigate::prepare_rename(db, &[], file, offset);
    if let Some(item) = navigate::callable(db, file, offset) {
        navigate::incoming_calls(db, &[], item.file, item.name_range.start());
        navigate::outgoing_calls(db, item.file, item.name_range.start());
    }
}
