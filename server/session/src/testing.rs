//! All the tests of one file, in any language: its test blocks, and its comments that state a result.

use std::path::Path;

use analysis::{Db, Language};
use engine::Engine;

use crate::data::Store;
use crate::futhark::test::{Choice, Judged, Suite, Verdict};
use crate::selection::{Surroundings, doctests};

/// A Futhark file that states no test must check. So must any other that `is_named` by the user.
pub fn judge(
    db: &dyn Db,
    (path, language, is_named): (&Path, Language, bool),
    choice: &Choice<'_>,
) -> Vec<Judged> {
    let file = db.file(path, language);
    let suite = match Suite::of(db, file, path) {
        Ok(suite) => suite,
        Err(reason) => {
            return vec![Verdict::Failed(format!("{}: {reason}", path.display())).into()];
        }
    };
    let comments = if choice.entry.is_none() { doctests::list(db, file) } else { Vec::new() };
    let must_check = choice.entry.is_none() && (is_named || language == Language::Futhark);
    let (mut engine, store) = (Engine::default(), Store::default());
    let comment = |test: &doctests::Doctest| {
        doctests::judge(&mut engine, db, &Surroundings::local(&store), (file, path), test)
    };
    let all = suite.judge(choice, must_check, comments.iter().map(comment));
    all.into_iter().map(Judged::introduced).collect()
}
