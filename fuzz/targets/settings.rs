//! The readers of `skald.toml` and `futhark.pkg`. A fault points into the text, and selecting
//! Futhark 0.25 in sound settings gives that version.
#![no_main]

use std::ops::Range;
use std::path::Path;

use analysis::project::{self, FutharkVersion};
use analysis::{Database, Language};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut db = Database::default();
    let mut write = |path: &str, text: &str| db.set_text(Path::new(path), Language::Futhark, text);
    write("/fuzz/skald.toml", text);
    write("/fuzz/futhark.pkg", text);
    let file = write("/fuzz/lib/example.org/a/b/b.fut", "");
    project::holder_of_package(&db, file.path(&db));

    let faults = project::faults(&db, file);
    for fault in faults {
        assert!(text.get(Range::<usize>::from(fault.span.range)).is_some(), "{fault:?}");
    }
    if faults.is_empty() {
        let (toml, edit) = project::selecting_futhark_0_25(&db, file, Path::new("/fuzz"));
        db.edit(toml, edit.range, &edit.text);
        assert_eq!(project::settings(&db, file).futhark, FutharkVersion::V0_25);
    }
});
