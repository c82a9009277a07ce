//! Tries each fix on a copy of its file, so that none is offered that doesn't mend its fault.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use syntax::{TextRange, TextSize};

use crate::diagnostic::with_syntax_errors;
use crate::{Database, Db, Diagnostic, File, Fix, Span, project, reachable_files, support};

/// These diagnostics, with only the fixes that pass. That takes a check for each, so it's for
/// when fixes are about to be shown.
pub fn with_checked_fixes<'a>(
    db: &dyn Db,
    faults: impl IntoIterator<Item = &'a Diagnostic>,
) -> Vec<Diagnostic> {
    let mut copies = Copies::default();
    let check =
        |fault: &Diagnostic| Diagnostic { fixes: copies.passing(db, fault), ..fault.clone() };
    faults.into_iter().map(check).collect()
}

/// Whether a fix takes its fault away and brings no new error. `before` and `after` are the
/// diagnostics around it.
pub(crate) fn mends(
    db: &dyn Db,
    (fault, fix): (&Diagnostic, &Fix),
    before: &[Diagnostic],
    after: &[Diagnostic],
) -> bool {
    let Span { file, range } = fault.span;
    let is_same = |old: &Diagnostic, new: &Diagnostic| {
        old.code == new.code && fix.moved(old.span.range).contains_range(new.span.range)
    };
    let others = before.iter().filter(|it| (it.code, it.span.range) != (fault.code, range));
    let others = others.collect_vec();
    // A syntax error hides the other mistakes of its definition, and those aren't the fix's doing.
    let hides = file.parse(db).errors.iter().any(|it| (it.code, it.range) == (fault.code, range));
    let lines = fix.moved(whole_lines(file.text(db), range));
    let was_hidden = |new: &Diagnostic| {
        hides && (!new.fixes.is_empty() || !lines.contains(new.span.range.start()))
    };
    after.iter().filter(|new| !others.iter().any(|old| is_same(old, new))).all(|new| {
        let remains = is_same(fault, new) && new.message == fault.message;
        !remains && (!new.is_error() || was_hidden(new))
    })
}

fn whole_lines(text: &str, range: TextRange) -> TextRange {
    let rest = |line: Option<&str>| TextSize::of(line.unwrap_or_default());
    TextRange::new(
        range.start() - rest(text[..range.start().into()].rsplit('\n').next()),
        range.end() + rest(text[range.end().into()..].split('\n').next()),
    )
}

#[derive(Default)]
struct Copies {
    db: Database,
    files: FxHashMap<File, File>,
}

impl Copies {
    fn passing(&mut self, db: &dyn Db, fault: &Diagnostic) -> Vec<Fix> {
        let (file, range) = (fault.span.file, fault.span.range);
        let edits = fault.fixes.iter().flat_map(|fix| &fix.edits);
        let Some(edited) = edits.map(|edit| edit.range).reduce(TextRange::cover) else {
            return Vec::new();
        };
        let (copy, text) = (self.of(db, file), file.text(db));
        let before = self.diagnostics(copy, range);
        // An expression is no program by itself. Its fixes were tried where its scope was known.
        if !before.iter().any(|it| (it.code, it.span.range) == (fault.code, range)) {
            return fault.fixes.clone();
        }
        let passes = |fix: &&Fix| {
            db.unwind_if_revision_cancelled();
            let fixed = fix.apply(text);
            let end = TextSize::of(&fixed) + edited.end() - TextSize::of(text);
            let replaced = TextRange::new(edited.start(), end);
            self.db.edit(copy, edited, &fixed[replaced]);
            let after = self.diagnostics(copy, fix.moved(range));
            self.db.edit(copy, replaced, &text[edited]);
            mends(db, (fault, fix), &before, &after)
        };
        fault.fixes.iter().filter(passes).cloned().collect()
    }

    fn of(&mut self, db: &dyn Db, file: File) -> File {
        if !self.files.contains_key(&file) {
            let files = reachable_files(db, file);
            for it in files
                .iter()
                .flat_map(|&it| project::settings_file(db, it))
                .chain(files.iter().copied())
            {
                let copy = || self.db.set_text(it.path(db), it.language(db), it.text(db));
                self.files.entry(it).or_insert_with(copy);
            }
        }
        self.files[&file]
    }

    fn diagnostics(&self, file: File, range: TextRange) -> Vec<Diagnostic> {
        let found = support(file.language(&self.db)).diagnostics_around(&self.db, file, range);
        with_syntax_errors(&self.db, file, found)
    }
}
