//! Renames a symbol everywhere, or says why it can't be. An error is a sentence for the user.

use itertools::Itertools;
use syntax::{TextRange, TextSize};

use super::search::{Search, occurrence_at};
use super::trial::Trial;
use super::{Occurrence, Role, Symbol, language, place, text_of};
use crate::{Db, Edit, File};

/// Edits to one file, in source order, none overlapping another.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileEdits {
    pub file: File,
    pub edits: Vec<Edit>,
}

/// The new text of one occurrence.
pub(super) struct Replacement {
    pub occurrence: Occurrence,
    pub text: String,
    /// Where in `text` the name starts.
    pub name_start: TextSize,
}

/// The range of the name at an offset, if it can be renamed.
pub fn prepare_rename(
    db: &dyn Db,
    workspace: &[File],
    file: File,
    offset: TextSize,
) -> Result<TextRange, String> {
    let origin = origin(db, file, offset)?;
    renamable(db, &Search::new(db, workspace, &origin), &origin)?;
    Ok(origin.span.range)
}

pub fn rename(
    db: &dyn Db,
    workspace: &[File],
    file: File,
    offset: TextSize,
    name: &str,
) -> Result<Vec<FileEdits>, String> {
    let (language, origin) = (language(db, file), origin(db, file, offset)?);
    let search = Search::new(db, workspace, &origin);
    let renamed = renamable(db, &search, &origin)?;
    let (old, name) = (text_of(db, origin.span), name.trim());
    if name.is_empty() {
        return Err("the new name is empty".into());
    }
    let new = if name == old { old.into() } else { language.spelling(db, &renamed, name)? };
    if new == old {
        return Ok(Vec::new());
    }
    let replace = |occurrence: Occurrence| {
        let (before, after) = language.affixes(db, &occurrence, &new);
        let (text, name_start) = (format!("{before}{new}{after}"), TextSize::of(&before));
        Replacement { occurrence, text, name_start }
    };
    let replacements = renamed.into_iter().map(replace).collect_vec();
    Trial::new(db, &search, &replacements, old, &new).check()?;
    let by_file = replacements.chunk_by(|a, b| a.occurrence.span.file == b.occurrence.span.file);
    Ok(by_file.map(FileEdits::of).collect())
}

fn origin(db: &dyn Db, file: File, offset: TextSize) -> Result<Occurrence, String> {
    let origin = occurrence_at(db, file, offset).ok_or("there is no known name here to rename")?;
    let name = text_of(db, origin.span);
    match origin.symbol.binder() {
        None if origin.symbol == Symbol::Builtin => {
            Err(format!("`{name}` is built into the language, so it can't be renamed"))
        }
        Some(binder) if binder.file.embedded(db) => {
            Err(format!("`{name}` is defined in the prelude, so it can't be renamed"))
        }
        _ => Ok(origin),
    }
}

/// All the occurrences that would change.
fn renamable(
    db: &dyn Db,
    search: &Search<'_>,
    origin: &Occurrence,
) -> Result<Vec<Occurrence>, String> {
    let name = text_of(db, origin.span);
    let binders = search.tied().into_iter().filter_map(Symbol::binder);
    let fixed = binders.filter(|binder| binder.file.embedded(db));
    if let Some(binder) = fixed.min_by_key(|binder| binder.range.start()) {
        let place = place(db, binder);
        return Err(format!("`{name}` must match the prelude's `{name}`, on {place}"));
    }
    let found = search.everywhere();
    if found.iter().any(|it| it.span.file.embedded(db)) {
        return Err(format!("`{name}` is used in the prelude, so it can't be renamed"));
    }
    if origin.symbol.binder().is_some() && found.iter().all(|it| it.role != Role::Definition) {
        return Err(format!("`{name}` is bound without being written, so its name is fixed"));
    }
    Ok(found)
}

impl FileEdits {
    /// `replacements` are of one file, and there is at least one.
    pub(super) fn of(replacements: &[Replacement]) -> Self {
        let edit =
            |it: &Replacement| Edit { range: it.occurrence.span.range, text: it.text.clone() };
        let file = replacements[0].occurrence.span.file;
        Self { file, edits: replacements.iter().map(edit).collect() }
    }

    /// The file's text with every edit made.
    pub fn apply(&self, db: &dyn Db) -> String {
        let (text, mut edited, mut done) = (self.file.text(db), String::new(), 0);
        for edit in &self.edits {
            edited.extend([&text[done..edit.range.start().into()], &edit.text]);
            done = edit.range.end().into();
        }
        edited + &text[done..]
    }
}
