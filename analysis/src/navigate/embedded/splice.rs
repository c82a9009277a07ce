//! A copy of a file with some of its snippets as ordinary code, and the way back to the file.

use itertools::Itertools;
use syntax::{TextRange, TextSize};

use super::{Snippet, snippet_at};
use crate::navigate::{Occurrence, Symbol, Wanted};
use crate::{Database, Db, File, Span, reachable_files, support};

/// It has a database of its own, since the user's would keep each copy.
pub(crate) struct Splice<'a> {
    pub db: Database,
    pub file: File,
    original_db: &'a dyn Db,
    original: File,
    /// In the order of the text.
    insertions: Vec<Insertion>,
}

struct Insertion {
    /// In the original.
    host: TextSize,
    snippet: TextRange,
    /// In the copy.
    whole: TextRange,
    code: TextRange,
}

impl<'a> Splice<'a> {
    /// That of the snippet at an offset, if there is one.
    pub fn at(db: &'a dyn Db, file: File, offset: TextSize) -> Option<Self> {
        Some(Self::new(db, file, &[snippet_at(db, file, offset)?]))
    }

    pub(super) fn new(original_db: &'a dyn Db, original: File, snippets: &[&Snippet]) -> Self {
        let (language, source) = (original.language(original_db), original.text(original_db));
        let hosted = snippets.iter().flat_map(|snippet| {
            let hosts = support(language).hosts(original_db, original, snippet.range.start());
            hosts.into_iter().map(move |host| (host, snippet))
        });
        let (mut text, mut copied, mut insertions) = (String::new(), TextSize::new(0), Vec::new());
        for (host, snippet) in hosted.sorted_by_key(|(host, _)| host.offset) {
            text += &source[TextRange::new(copied, host.offset)];
            copied = host.offset;
            let start = TextSize::of(&text);
            text.extend([&*host.before, &snippet.code, host.after]);
            insertions.push(Insertion {
                host: host.offset,
                snippet: snippet.range,
                whole: TextRange::new(start, TextSize::of(&text)),
                code: TextRange::at(start + TextSize::of(&host.before), snippet.range.len()),
            });
        }
        text += &source[copied.into()..];
        let mut db = Database::default();
        for import in reachable_files(original_db, original).into_iter().skip(1) {
            db.set_text(import.path(original_db), language, import.text(original_db));
        }
        let file = db.set_text(original.path(original_db), language, &text);
        Self { db, file, original_db, original, insertions }
    }

    /// Where an offset in a snippet is in the copy, innermost scope first.
    pub fn offsets(&self, offset: TextSize) -> impl Iterator<Item = TextSize> {
        let holders =
            self.insertions.iter().filter(move |it| it.snippet.contains_inclusive(offset));
        holders.map(move |it| it.code.start() + (offset - it.snippet.start()))
    }

    /// The first of [`Self::offsets`] at which a name means something, or else the first.
    pub fn best_offset(&self, offset: TextSize) -> Option<TextSize> {
        self.offsets(offset).find_or_first(|&at| !self.names_in(TextRange::empty(at)).is_empty())
    }

    pub fn original_range(&self, range: TextRange) -> TextRange {
        let [start, end] = [range.start(), range.end()].map(|it| self.original_offset(it));
        TextRange::new(start, end.max(start))
    }

    /// Whether a range of the copy is all within one snippet.
    pub fn is_in_code(&self, range: TextRange) -> bool {
        self.snippet_around(range).is_some()
    }

    /// The snippets' names, as they are in the original.
    pub(super) fn occurrences(&self) -> Vec<Occurrence> {
        let runs = self.insertions.chunk_by(|a, b| a.host == b.host);
        let found =
            runs.flat_map(|run| self.names_in(run[0].whole.cover(run[run.len() - 1].whole)));
        let original = found.filter(|it| self.is_in_code(it.span.range)).map(|it| Occurrence {
            span: self.original_span(it.span),
            symbol: self.original_symbol(it.symbol),
            target: self.original_symbol(it.target),
            ..it
        });
        original.unique_by(|it| (it.span, matches!(it.symbol, Symbol::Label(_)))).collect()
    }

    fn names_in(&self, range: TextRange) -> Vec<Occurrence> {
        let (db, wanted) = (&self.db, Wanted::In(range));
        let mut found = support(self.file.language(db)).occurrences(db, self.file, wanted);
        found.retain(|it| wanted.admits(self.file.text(db), it.span.range));
        found
    }

    fn last_insertion(&self, offset: TextSize) -> Option<&Insertion> {
        self.insertions[..self.insertions.partition_point(|it| it.whole.start() <= offset)].last()
    }

    fn snippet_around(&self, range: TextRange) -> Option<TextRange> {
        let insertion = self.last_insertion(range.start())?;
        insertion.code.contains_range(range).then_some(insertion.snippet)
    }

    fn original_offset(&self, offset: TextSize) -> TextSize {
        match self.last_insertion(offset) {
            None => offset,
            Some(it) if it.code.contains_inclusive(offset) => {
                it.snippet.start() + (offset - it.code.start())
            }
            Some(it) => it.host + offset.checked_sub(it.whole.end()).unwrap_or_default(),
        }
    }

    fn original_span(&self, Span { file, range }: Span) -> Span {
        if file == self.file {
            return Span { file: self.original, range: self.original_range(range) };
        }
        let (path, language) = (file.path(&self.db), file.language(&self.db));
        let file = match file.embedded(&self.db) {
            true => self.original_db.embedded_file(
                &path.to_string_lossy(),
                language,
                file.text(&self.db),
            ),
            false => self.original_db.file(path, language),
        };
        Span { file, range }
    }

    fn original_symbol(&self, symbol: Symbol) -> Symbol {
        match symbol {
            Symbol::Local { name, scope } => Symbol::Local {
                name: self.original_span(name),
                scope: self.snippet_around(name.range).unwrap_or(self.original_range(scope)),
            },
            Symbol::Item(name) => Symbol::Item(self.original_span(name)),
            Symbol::Spec(name) => Symbol::Spec(self.original_span(name)),
            Symbol::Label(_) | Symbol::Builtin => symbol,
        }
    }
}
