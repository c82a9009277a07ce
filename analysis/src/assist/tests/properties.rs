//! What must hold of any real program: the project's own, and those of `SKALD_EXTRA_SOURCES`.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::assist::{self, Docs, HintKind, RefactoringKind};
use crate::{Database, File, TextRange, TextSize, samples};

/// How many places of each file are tried.
const SAMPLES: usize = 4;
/// In bytes. Before a cut, every offset this near is asked about.
const REACH: usize = 12;

fn sources() -> Vec<samples::Sample> {
    samples::by_folder(&["examples", "tests/projects"]).concat()
}

fn errors(db: &Database, file: File) -> Vec<String> {
    let all = crate::diagnostics(db, file).into_iter();
    all.filter(crate::Diagnostic::is_error).map(|error| error.message).collect()
}

/// Cursors on the names of definitions and bindings, and selections of expressions.
fn places(db: &Database, file: File, random: &mut fastrand::Rng) -> Vec<TextRange> {
    let (language, whole) =
        (crate::support(file.language(db)), TextRange::up_to(TextSize::of(file.text(db))));
    let code = language.code(db, file, whole);
    let definitions = language.definitions(db, file).into_iter().map(|it| it.name_range);
    let names = code.lets.iter().map(|it| it.name).chain(definitions).collect_vec();
    let cursors =
        random.choose_multiple(names, SAMPLES).into_iter().map(|it| TextRange::empty(it.start()));
    let terms =
        code.terms.iter().map(|it| it.outer).filter(|it| file.text(db)[*it].chars().count() > 4);
    cursors.chain(random.choose_multiple(terms.collect_vec(), SAMPLES / 2)).collect()
}

#[test]
fn an_action_leaves_a_clean_file_clean() {
    let (mut random, mut failures) = (fastrand::Rng::with_seed(1), Vec::new());
    let (mut db, mut counts) =
        (Database::default(), FxHashMap::<RefactoringKind, usize>::default());
    for (path, language, text) in sources() {
        let file = db.set_text(&path, language, &text);
        if !errors(&db, file).is_empty() {
            continue;
        }
        let places = places(&db, file, &mut random).into_iter();
        let refactorings =
            places.flat_map(|range| assist::refactorings(&db, file, range)).collect_vec();
        refactorings.iter().for_each(|it| *counts.entry(it.kind).or_default() += 1);
        let fixes = crate::diagnostics(&db, file).into_iter().flat_map(|warning| warning.fixes);
        for fix in refactorings.into_iter().map(|it| it.fix).chain(fixes.take(SAMPLES)) {
            let edited = fix.apply(&text);
            db.set_text(&path, language, &edited);
            let errors = errors(&db, file).into_iter();
            failures.extend(errors.map(|error| format!("{}: {fix:?}: {error}", path.display())));
        }
        db.set_text(&path, language, &text);
    }
    println!("{counts:?}");
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(counts.len() == 4 && counts.values().all(|&count| count >= 5), "{counts:?}");
}

#[test]
fn every_question_has_an_answer_in_a_truncated_file() {
    let (mut db, mut random, mut answers) = (Database::default(), fastrand::Rng::with_seed(1), 0);
    for (path, language, whole) in sources() {
        for _ in 0..SAMPLES / 2 {
            let cut = whole.floor_char_boundary(random.usize(..=whole.len()));
            // Either the file ends there, or only the line does.
            let rest = whole[cut..]
                .find('\n')
                .filter(|_| random.bool())
                .map_or("", |at| &whole[cut + at..]);
            let text = format!("{}{rest}", &whole[..cut]);
            let file = db.set_text(&path, language, &text);
            let asking = std::panic::AssertUnwindSafe(|| ask_near(&db, file, cut));
            answers += std::panic::catch_unwind(asking)
                .unwrap_or_else(|_| panic!("{} at {cut}", path.display()));
        }
        db.set_text(&path, language, &whole);
    }
    assert!(answers > 200, "{answers}");
}

/// Says how many hovers and signatures there were.
fn ask_near(db: &Database, file: File, cut: usize) -> usize {
    let holds =
        |range: TextRange| file.text(db).get(std::ops::Range::<usize>::from(range)).is_some();
    let offsets =
        (cut.saturating_sub(REACH)..=cut + 1).map(|at| TextSize::new(at as u32)).collect_vec();
    let near = TextRange::new(offsets[0], offsets[offsets.len() - 1]);
    let hints = assist::inlay_hints(db, file, near, &HintKind::ALL);
    assert!(hints.iter().all(|hint| holds(TextRange::empty(hint.offset))));
    for range in [near, TextRange::empty(near.start())] {
        let edits = assist::refactorings(db, file, range).into_iter().flat_map(|it| it.fix.edits);
        assert!(edits.map(|edit| edit.range).all(holds));
    }
    let answers = offsets.iter().map(|&offset| {
        assert!(
            assist::completions(db, file, offset, Docs::Omit)
                .items
                .iter()
                .all(|it| holds(it.range))
        );
        let hover = assist::hover(db, file, offset).inspect(|it| assert!(holds(it.range)));
        usize::from(hover.is_some())
            + usize::from(assist::signature_help(db, file, offset).is_some())
    });
    answers.sum()
}
