//! A program made of a file's definitions and of entries, and the way back from its places to theirs.

use super::{Entry, EntryKind, classify, code_length, dialect, split, tokens, whole};
use crate::{Db, Diagnostic, File, Language, Span, TextRange, TextSize};

/// Give its [`text`](Self::text) to a file in the folder from which its imports start. Every feature
/// then works on that file, at the offsets that [`place`](Self::place) gives.
#[derive(Clone)]
pub struct Transcript {
    language: Language,
    text: String,
    /// What ends the program.
    pub(super) closing: String,
    /// Whether an Apple program has the block that entries go in.
    pub(super) has_block: bool,
    /// Where each copy starts, in order, and what it's a copy of.
    copies: Vec<(TextSize, Span)>,
    /// Where the entries stand, with what is written around them.
    entries: Vec<TextRange>,
}

/// A name's type, in its language's notation.
#[derive(Clone)]
pub struct Known {
    pub name: String,
    pub ty: String,
    pub shape: Vec<usize>,
}

impl Transcript {
    pub fn new(db: &dyn Db, language: Language, loaded: Option<File>) -> Transcript {
        let mut this = Transcript::empty(language);
        this.closing = if language == Language::Futhark { "" } else { "0" }.into();
        if let Some(file) = loaded {
            dialect(language).load(db, file, &mut this);
        }
        this
    }

    /// An expression or a binding, as an expression for the values of its names: a tuple, unless
    /// there is one.
    pub fn of_values(db: &dyn Db, at: Span, entry: &Entry) -> Transcript {
        let mut this = Transcript::empty(at.file.language(db));
        let (before, after) = match entry.kind {
            EntryKind::Binding => dialect(this.language).around_binding(&entry.names),
            _ => Default::default(),
        };
        this.enclose(db, before, code_of(db, at), &after);
        this
    }

    fn empty(language: Language) -> Transcript {
        let (text, closing, copies, entries) = Default::default();
        Transcript { language, text, closing, has_block: false, copies, entries }
    }

    /// Adds each entry in a cell, or a new one if it has none, so that there is a place to complete at.
    /// `known` gives, for an entry's text, the types of those of its names that only data can tell.
    pub fn add_cell(&mut self, db: &dyn Db, cell: File, known: impl Fn(&str) -> Vec<Known>) {
        let (text, language) = (cell.text(db), self.language);
        let starts = split(language, text).into_iter().skip(1).map(|it| it.start());
        starts.chain([TextSize::of(text)]).fold(TextSize::new(0), |start, end| {
            let entry = &text[TextRange::new(start, end)];
            self.add(db, Span { range: TextRange::new(start, end), ..whole(db, cell) }, None);
            for Known { name, ty, shape } in known(entry) {
                let declared = self.add_kept(&name, &ty, &shape).start();
                // It stands for the entry's own binder, which is where a use of it leads.
                let binder = tokens(language, entry).into_iter().find(|&it| entry[it] == *name);
                let binder = binder.map(|range| Span { file: cell, range: range + start });
                self.copies.extend(binder.map(|binder| (declared, binder)));
            }
            end
        });
    }

    /// Defines an entry's names by its text: all of them, or `only` some of a binding's.
    pub fn add(&mut self, db: &dyn Db, at: Span, only: Option<&[String]>) {
        let blank = || Entry { kind: EntryKind::Expression, names: Vec::new() };
        let mut entry = classify(self.language, &at.file.text(db)[at.range]).unwrap_or_else(blank);
        entry.names.retain(|name| only.is_none_or(|only| only.contains(name)));
        let start = self.end();
        dialect(self.language).define(db, code_of(db, at), &entry, self);
        if !entry.names.is_empty() || entry.kind != EntryKind::Expression {
            self.entries.push(TextRange::new(start, self.end()));
        }
    }

    /// Adds a name whose value the engine will be given, and returns the name's range.
    pub fn add_kept(&mut self, name: &str, ty: &str, shape: &[usize]) -> TextRange {
        dialect(self.language).declare(name, ty, shape, self)
    }

    pub fn text(&self) -> String {
        format!("{}{}", self.text, self.closing)
    }

    /// Where the latest copy of an offset in a cell, an entry or the loaded file is.
    pub fn place(&self, file: File, offset: TextSize) -> Option<TextSize> {
        let holds = |it: &&(_, Span)| it.1.file == file && it.1.range.contains_inclusive(offset);
        self.copies.iter().rfind(holds).map(|(start, from)| start + (offset - from.range.start()))
    }

    /// What a range is a copy of, if anything.
    pub fn origin(&self, range: TextRange) -> Option<Span> {
        self.nearest(range).filter(|origin| origin.range.len() == range.len())
    }

    /// That of the part of a range that is a copy.
    pub fn nearest(&self, range: TextRange) -> Option<Span> {
        let shared = self.copies.iter().filter_map(|&(start, Span { file, range: from })| {
            let shared = TextRange::at(start, from.len()).intersect(range)?;
            Some(Span { file, range: shared - start + from.start() })
        });
        shared.max_by_key(|span| span.range.len())
    }

    /// The entries' diagnostics, at their own places. `file` has this text.
    pub fn diagnostics(&self, db: &dyn Db, file: File) -> Vec<Diagnostic> {
        let all = self.entries.iter().flat_map(|&range| self.diagnostics_in(db, file, range));
        // An entry may name a data file, as the program that it's copied into may not.
        let all = all.filter(|it| *it != crate::data::misplaced(it.span));
        // An entry's value is computed at once, so its numbers are meant to take their default types.
        let all = all.filter(|it| it.code != "defaulted-type");
        all.map(|it| self.relocated(file, it)).collect()
    }

    /// The errors of the entry that was added last.
    pub fn last_errors(&self, db: &dyn Db, file: File) -> Vec<Diagnostic> {
        let all = self.entries.last().map(|&range| self.diagnostics_in(db, file, range));
        let errors = all.into_iter().flatten().filter(Diagnostic::is_error);
        errors.map(|it| self.relocated(file, it)).collect()
    }

    /// Whether the type that [`add_kept`](Self::add_kept) gave this name can be written there.
    pub fn is_well_declared(&self, db: &dyn Db, name: Span) -> bool {
        !dialect(self.language).diagnostics(db, name).iter().any(Diagnostic::is_error)
    }

    fn diagnostics_in(&self, db: &dyn Db, file: File, range: TextRange) -> Vec<Diagnostic> {
        let mut all = dialect(self.language).diagnostics(db, Span { file, range });
        all.retain(|it| it.span.file != file || range.contains(it.span.range.start()));
        all
    }

    /// With its places in `file`, which has this text, changed to those that they came from.
    pub fn relocated(&self, file: File, mut diagnostic: Diagnostic) -> Diagnostic {
        diagnostic.related.retain_mut(|label| {
            label.span.file != file
                || self.nearest(label.span.range).map(|span| label.span = span).is_some()
        });
        if diagnostic.span.file != file {
            return diagnostic;
        }
        // What is written after an entry is blamed when the entry stops short.
        let before = self.copies.iter().rfind(|it| it.0 <= diagnostic.span.range.start());
        let end = before.map(|(_, it)| Span { range: TextRange::empty(it.range.end()), ..*it });
        diagnostic.span = self.nearest(diagnostic.span.range).or(end).unwrap_or(diagnostic.span);
        diagnostic.fixes.retain_mut(|fix| {
            fix.edits.iter_mut().all(|edit| {
                let origin = self.origin(edit.range).filter(|it| it.file == diagnostic.span.file);
                origin.map(|span| edit.range = span.range).is_some()
            })
        });
        diagnostic
    }

    fn end(&self) -> TextSize {
        TextSize::of(&self.text)
    }

    pub(super) fn write(&mut self, text: &str) -> TextRange {
        let start = self.end();
        self.text += text;
        TextRange::new(start, self.end())
    }

    pub(super) fn enclose(&mut self, db: &dyn Db, before: &str, at: Span, after: &str) {
        self.write(before);
        self.copies.push((self.end(), at));
        self.write(&at.file.text(db)[at.range]);
        self.write(after);
    }
}

fn code_of(db: &dyn Db, Span { file, range }: Span) -> Span {
    let length = code_length(file.language(db), &file.text(db)[range]);
    Span { file, range: TextRange::at(range.start(), length) }
}
