//! What must hold of any text, in any language: it parses to itself, it can be checked, every
//! diagnostic points into it, and formatting it twice is formatting it once.

use std::cell::RefCell;
use std::path::Path;

use analysis::{Database, Language};

/// A database is kept for this many texts, since checking the prelude costs more than any of them.
const TEXTS_PER_DATABASE: usize = 500;

thread_local! {
    static DATABASE: RefCell<(Database, usize)> = RefCell::default();
}

pub fn check(language: Language, text: &str) {
    assert_eq!(language.parse(text).text(), text);
    let formatted = language.format(text);
    assert_eq!(language.format(&formatted), formatted);
    DATABASE.with_borrow_mut(|(db, uses)| {
        *uses += 1;
        if *uses % TEXTS_PER_DATABASE == 0 {
            *db = Database::default();
        }
        let file = db.set_text(Path::new("/fuzz/input"), language, text);
        for diagnostic in analysis::diagnostics(db, file) {
            let range: std::ops::Range<usize> = diagnostic.span.range.into();
            assert!(diagnostic.span.file.text(db).get(range).is_some(), "{diagnostic:?}");
        }
    });
}
