//! Makes a rename in a database of its own, and checks that every name still means what it did.
//! So each language's own resolver finds the captures, and none repeats its scoping rules here.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use syntax::{TextRange, TextSize};

use super::rename::Replacement;
use super::search::{Search, named};
use super::{FileEdits, Occurrence, Symbol, Wanted, language, line, place};
use crate::language::with_imports;
use crate::{Database, Db, Diagnostic, File, Span, reachable_files};

pub(super) struct Trial<'a> {
    db: &'a dyn Db,
    old: &'a str,
    new: &'a str,
    scope: Option<TextRange>,
    /// The files that change, and those that import them.
    affected: Vec<File>,
    changes: FxHashMap<File, Changes<'a>>,
    after: Database,
    /// Each file's copy in `after`.
    copies: FxHashMap<File, File>,
}

struct Changes<'a> {
    replacements: &'a [Replacement],
    /// How much the text has grown before each replacement, and after the last.
    growth: Vec<i64>,
}

/// Where a name is bound, in a form that two databases share.
type Binder<'a> = Option<(&'a std::path::Path, TextSize)>;

impl<'a> Trial<'a> {
    pub fn new(
        db: &'a dyn Db,
        search: &Search<'_>,
        replacements: &'a [Replacement],
        old: &'a str,
        new: &'a str,
    ) -> Self {
        let file_of = |it: &Replacement| it.occurrence.span.file;
        let by_file = replacements.chunk_by(|a, b| file_of(a) == file_of(b));
        let changes: FxHashMap<_, _> =
            by_file.map(|it| (file_of(&it[0]), Changes::new(it))).collect();
        let mut affected = search.files();
        affected
            .retain(|&file| reachable_files(db, file).iter().any(|it| changes.contains_key(it)));
        let mut after = Database::default();
        let copy = |file: File| {
            let edited = changes.get(&file).map(|it| FileEdits::of(it.replacements).apply(db));
            let text = edited.as_deref().unwrap_or(file.text(db));
            (file, after.set_text(file.path(db), file.language(db), text))
        };
        let copies = with_imports(db, affected.iter().copied()).into_iter().map(copy).collect();
        Self { db, old, new, scope: search.scope(), affected, changes, after, copies }
    }

    pub fn check(&self) -> Result<(), String> {
        for &file in &self.affected {
            self.check_syntax(file)?;
            self.check_names(file)?;
            self.check_ties(file)?;
        }
        self.affected.iter().try_for_each(|&file| self.check_naming_errors(file))
    }

    fn check_syntax(&self, file: File) -> Result<(), String> {
        let errors = |db: &dyn Db, file: File| {
            file.parse(db).errors.iter().map(|it| Diagnostic::from_syntax(file, it)).collect()
        };
        self.no_new_errors(errors(&self.after, self.copies[&file]), || errors(self.db, file))
    }

    fn check_naming_errors(&self, file: File) -> Result<(), String> {
        let (db, language) = (self.db, language(self.db, file));
        let wanted = self.scope_after(file).map_or(Wanted::Named(self.new), Wanted::In);
        let whole = Wanted::In(TextRange::up_to(TextSize::of(file.text(db))));
        let after = language.naming_errors(&self.after, self.copies[&file], wanted);
        self.no_new_errors(after, || language.naming_errors(db, file, whole))
    }

    /// A rename moves nothing to another line, so an error is known by its line and its code.
    fn no_new_errors(
        &self,
        mut after: Vec<Diagnostic>,
        before: impl FnOnce() -> Vec<Diagnostic>,
    ) -> Result<(), String> {
        let key = |db: &dyn Db, it: &Diagnostic| (line(db, it.span), it.code);
        after.retain(Diagnostic::is_error);
        let before = if after.is_empty() { Vec::new() } else { before() };
        let known = before.iter().counts_by(|it| key(self.db, it));
        let found = after.iter().counts_by(|it| key(&self.after, it));
        let is_new = |key| found.get(&key) > known.get(&key);
        after.iter().find(|it| is_new(key(&self.after, it))).map_or(Ok(()), |error| {
            let place = place(&self.after, error.span);
            Err(format!("`{}` would cause an error on {place}: {}", self.new, error.message))
        })
    }

    fn scope_after(&self, file: File) -> Option<TextRange> {
        let end = self.moved(Span { file, range: TextRange::empty(self.scope?.end()) });
        Some(TextRange::new(self.scope?.start().min(end), end))
    }

    fn check_names(&self, file: File) -> Result<(), String> {
        let (db, old, new) = (self.db, self.old, self.new);
        let after = named(&self.after, self.copies[&file], new, self.scope_after(file)).into_iter();
        let after: FxHashMap<_, _> =
            after.filter(is_scoped).map(|it| (it.span.range.start(), it.symbol)).collect();
        let changed = |it: &Occurrence| {
            let now = after.get(&self.moved(it.span)).copied();
            (now.map(|now| self.binder_after(now)) != Some(self.binder(it.symbol))).then_some(now)
        };
        let renamed = self.changes.get(&file).into_iter().flat_map(|it| it.replacements);
        for it in renamed.map(|it| it.occurrence).filter(is_scoped) {
            let Some(now) = changed(&it) else { continue };
            let binder = now.and_then(Symbol::binder).map(|binder| place(&self.after, binder));
            let rival = binder.map_or("something else".into(), |at| format!("the `{new}` of {at}"));
            return Err(format!("the `{old}` on {} would then mean {rival}", place(db, it.span)));
        }
        match named(db, file, new, self.scope)
            .into_iter()
            .filter(is_scoped)
            .find(|it| changed(it).is_some())
        {
            Some(it) => Err(format!(
                "the renamed `{old}` would capture the `{new}` on {}",
                place(db, it.span)
            )),
            None => Ok(()),
        }
    }

    /// A spec must keep its implementation, though no name in the text leads from one to the other.
    fn check_ties(&self, file: File) -> Result<(), String> {
        if self.scope.is_some() {
            return Ok(());
        }
        let (db, language, new) = (self.db, language(self.db, file), self.new);
        let after = language.ties(&self.after, self.copies[&file], new).into_iter();
        let after: FxHashSet<_> =
            after.map(|(a, b)| (self.binder_after(a), self.binder_after(b))).collect();
        let mut before = language.ties(db, file, self.old);
        before.retain(|(spec, _)| spec.binder().is_some_and(|span| self.is_renamed(span)));
        before.extend(language.ties(db, file, new));
        let lost =
            before.iter().find(|(a, b)| !after.contains(&(self.binder(*a), self.binder(*b))));
        lost.and_then(|(spec, _)| spec.binder()).map_or(Ok(()), |spec| {
            Err(format!("another `{new}` would then implement the spec on {}", place(db, spec)))
        })
    }

    fn is_renamed(&self, span: Span) -> bool {
        self.changes.get(&span.file).is_some_and(|it| it.find(span.range.start()).is_ok())
    }

    /// Where the name that starts a span stands after the rename.
    fn moved(&self, span: Span) -> TextSize {
        let start = span.range.start();
        self.changes.get(&span.file).map_or(start, |changes| changes.moved(start))
    }

    fn binder(&self, symbol: Symbol) -> Binder<'_> {
        symbol.binder().map(|span| (span.file.path(self.db), self.moved(span)))
    }

    fn binder_after(&self, symbol: Symbol) -> Binder<'_> {
        symbol.binder().map(|span| (span.file.path(&self.after), span.range.start()))
    }
}

/// No scope decides what a label means.
fn is_scoped(occurrence: &Occurrence) -> bool {
    !matches!(occurrence.symbol, Symbol::Label(_))
}

impl<'a> Changes<'a> {
    fn new(replacements: &'a [Replacement]) -> Self {
        let mut growth = vec![0];
        for (index, it) in replacements.iter().enumerate() {
            let lost = i64::from(u32::from(it.occurrence.span.range.len()));
            growth.push(growth[index] + it.text.len() as i64 - lost);
        }
        Self { replacements, growth }
    }

    fn find(&self, offset: TextSize) -> Result<usize, usize> {
        self.replacements.binary_search_by_key(&offset, |it| it.occurrence.span.range.start())
    }

    fn moved(&self, offset: TextSize) -> TextSize {
        let (index, within) = match self.find(offset) {
            Ok(index) => (index, self.replacements[index].name_start),
            Err(index) => (index, 0.into()),
        };
        TextSize::new((i64::from(u32::from(offset)) + self.growth[index]).max(0) as u32) + within
    }
}
