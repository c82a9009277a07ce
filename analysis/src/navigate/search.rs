//! From a name to its definition and to its other occurrences.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use syntax::{TextRange, TextSize};

use super::embedded;
use super::{Family, Occurrence, Role, Symbol, Wanted, language, text_of};
use crate::language::with_imports;
use crate::{Db, File, Span, reachable_files};

/// Where the name at an offset is bound, or the start of the file that an import there names.
/// Through an interface, this is the implementation where one is known.
pub fn definition(db: &dyn Db, file: File, offset: TextSize) -> Option<Span> {
    let Some(occurrence) = occurrence_at(db, file, offset) else {
        let mut imports = super::links(db, file).into_iter();
        let import = imports.find(|import| import.whole.contains_inclusive(offset))?;
        return Some(Span { file: import.target, range: TextRange::default() });
    };
    match occurrence.target {
        Symbol::Label(_) => label_definition(db, &occurrence),
        target => target.binder(),
    }
}

/// The declarations of the named types in the type of what stands at an offset.
pub fn type_definitions(db: &dyn Db, file: File, offset: TextSize) -> Vec<Span> {
    language(db, file).type_definitions(db, file, offset)
}

/// The definitions that answer to the spec at an offset, or to a use through a module's parameter.
pub fn implementations(db: &dyn Db, workspace: &[File], file: File, offset: TextSize) -> Vec<Span> {
    let others = workspace.iter().copied().filter(|it| it.language(db) == file.language(db));
    let files = with_imports(db, [file].into_iter().chain(others));
    language(db, file).implementations(db, &files, file, offset).into_iter().unique().collect()
}

/// Every occurrence of the name at an offset, its definitions too, by file and in source order.
pub fn references(
    db: &dyn Db,
    workspace: &[File],
    file: File,
    offset: TextSize,
) -> Vec<Occurrence> {
    let Some(origin) = occurrence_at(db, file, offset) else { return Vec::new() };
    let mut found = Search::new(db, workspace, &origin).everywhere();
    found.retain(|other| may_mean_the_same(&origin, other));
    found
}

/// The references that are in this file.
pub fn highlights(db: &dyn Db, file: File, offset: TextSize) -> Vec<Occurrence> {
    let Some(origin) = occurrence_at(db, file, offset) else { return Vec::new() };
    let search = Search::new(db, &[], &origin);
    let mut found = search.within(file, &search.tied());
    found.retain(|other| may_mean_the_same(&origin, other));
    found
}

/// Two implementations of one spec share a name, but not their uses.
fn may_mean_the_same(a: &Occurrence, b: &Occurrence) -> bool {
    !matches!((a.target, b.target), (Symbol::Item(a), Symbol::Item(b)) if a != b)
}

/// Exactly the wanted ones outside embedded code, in source order.
pub(super) fn occurrences(db: &dyn Db, file: File, wanted: Wanted<'_>) -> Vec<Occurrence> {
    occurrences_with(db, file, wanted, Vec::new())
}

/// Of a token that is a label and more, the label is last.
fn occurrences_with(
    db: &dyn Db,
    file: File,
    wanted: Wanted<'_>,
    embedded: Vec<Occurrence>,
) -> Vec<Occurrence> {
    let text = file.text(db);
    if matches!(wanted, Wanted::Named(name) if !text.contains(name)) {
        return Vec::new();
    }
    let mut found = language(db, file).occurrences(db, file, wanted);
    found.extend(embedded);
    found.retain(|it| wanted.admits(text, it.span.range));
    found.sort_by_key(|it| (it.span.range.start(), matches!(it.symbol, Symbol::Label(_))));
    found
}

/// A cursor just after a name is still on it, unless another name of the user's starts there.
pub(super) fn occurrence_at(db: &dyn Db, file: File, offset: TextSize) -> Option<Occurrence> {
    let embedded = embedded::occurrences(db, file, |it| it.range.contains_inclusive(offset));
    let wanted = Wanted::In(TextRange::empty(offset));
    let touching = occurrences_with(db, file, wanted, embedded).into_iter();
    touching.min_by_key(|it| (it.symbol == Symbol::Builtin, it.span.range.end() == offset))
}

/// Those spelt `name` in a file, and within `scope` if there is one.
pub(super) fn named(
    db: &dyn Db,
    file: File,
    name: &str,
    scope: Option<TextRange>,
) -> Vec<Occurrence> {
    let embedded = embedded::occurrences(db, file, |it| {
        it.code.contains(name) && scope.is_none_or(|scope| scope.intersect(it.range).is_some())
    });
    let wanted = scope.map_or(Wanted::Named(name), Wanted::In);
    let mut found = occurrences_with(db, file, wanted, embedded);
    found.retain(|it| text_of(db, it.span) == name);
    found
}

/// The latest named type before it that has the label, or else one that is imported, or else
/// wherever the label is first written.
fn label_definition(db: &dyn Db, label: &Occurrence) -> Option<Span> {
    let (search, file) = (Search::new(db, &[], label), label.span.file);
    let tied = search.tied();
    let here = search.within(file, &tied);
    let imported = || search.files().into_iter().skip(1).flat_map(|it| search.within(it, &tied));
    let defines = |it: &Occurrence| it.role == Role::Definition;
    let earlier =
        here.iter().copied().filter(|it| it.span.range.start() <= label.span.range.start());
    let declared = earlier.rev().find(defines).or_else(|| imported().find(defines));
    declared.or(here.first().copied()).map(|it| it.span)
}

/// A search for all that must be renamed along with one occurrence.
pub(super) struct Search<'a> {
    db: &'a dyn Db,
    workspace: &'a [File],
    origin: &'a Occurrence,
    name: &'a str,
}

impl<'a> Search<'a> {
    pub fn new(db: &'a dyn Db, workspace: &'a [File], origin: &'a Occurrence) -> Self {
        Self { db, workspace, origin, name: text_of(db, origin.span) }
    }

    pub fn everywhere(&self) -> Vec<Occurrence> {
        let tied = self.tied();
        match self.origin.symbol {
            Symbol::Label(_) => self.along_imports(&tied),
            _ => self.files().into_iter().flat_map(|file| self.within(file, &tied)).collect(),
        }
    }

    /// Where the symbol may occur, starting with the origin's file.
    pub fn files(&self) -> Vec<File> {
        let (db, Occurrence { span, symbol, target, .. }) = (self.db, *self.origin);
        if self.scope().is_some() {
            return vec![span.file];
        }
        let binders = [symbol, target].into_iter().filter_map(|it| Some(it.binder()?.file));
        let is_alike = |file: &File| file.language(db) == span.file.language(db);
        let others = self.workspace.iter().copied().filter(is_alike);
        with_imports(db, [span.file].into_iter().chain(binders).chain(others))
    }

    pub fn scope(&self) -> Option<TextRange> {
        match self.origin.symbol {
            Symbol::Local { scope, .. } => Some(scope),
            _ => None,
        }
    }

    /// The origin's symbol, and those that must be called alike.
    pub fn tied(&self) -> FxHashSet<Symbol> {
        let start = match self.origin.symbol {
            Symbol::Label(None) => Symbol::Label(self.only_family()),
            symbol => symbol,
        };
        let mut tied = FxHashSet::from_iter([start]);
        if !matches!(start, Symbol::Item(_) | Symbol::Spec(_)) {
            return tied;
        }
        let ties = |file| language(self.db, file).ties(self.db, file, self.name);
        let pairs = self.files().into_iter().flat_map(ties).flat_map(|(a, b)| [(a, b), (b, a)]);
        let neighbours = pairs.into_group_map();
        let mut pending = vec![start];
        while let Some(next) = pending.pop() {
            pending
                .extend(neighbours.get(&next).into_iter().flatten().filter(|&&it| tied.insert(it)));
        }
        tied
    }

    /// A label whose type an error hides counts too, unless the file has another that it could be.
    fn within(&self, file: File, tied: &FxHashSet<Symbol>) -> Vec<Occurrence> {
        let mut found = named(self.db, file, self.name, self.scope());
        let is_rival = |it: &Occurrence| family(it).is_some() && !tied.contains(&it.symbol);
        let adopts = matches!(self.origin.symbol, Symbol::Label(_)) && !found.iter().any(is_rival);
        found.retain(|it| tied.contains(&it.symbol) || adopts && it.symbol == Symbol::Label(None));
        found
    }

    /// The family of all the labels of this name that the origin's file can see, if they have one.
    fn only_family(&self) -> Option<Family> {
        let files = reachable_files(self.db, self.origin.span.file).into_iter();
        let namesakes = files.flat_map(|file| named(self.db, file, self.name, None));
        namesakes.filter_map(|it| family(&it)).all_equal_value().ok()
    }

    /// Two files' labels meet only in a program that holds both, so unrelated programs stay apart.
    fn along_imports(&self, tied: &FxHashSet<Symbol>) -> Vec<Occurrence> {
        let files = self.files();
        let mut programs = files.iter().map(|&file| reachable_files(self.db, file)).collect_vec();
        let mut found = FxHashMap::default();
        let mut pending = vec![self.origin.span.file];
        while let Some(file) = pending.pop() {
            if found.contains_key(&file) {
                continue;
            }
            let here = self.within(file, tied);
            if !here.is_empty() {
                pending
                    .extend(programs.extract_if(.., |program| program.contains(&file)).flatten());
            }
            found.insert(file, here);
        }
        files.iter().filter_map(|file| found.remove(file)).flatten().collect()
    }
}

fn family(occurrence: &Occurrence) -> Option<Family> {
    match occurrence.symbol {
        Symbol::Label(family) => family,
        _ => None,
    }
}
