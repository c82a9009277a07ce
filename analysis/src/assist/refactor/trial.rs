//! Makes an edit in a database of its own, and checks that the program still means what it did. So
//! each language's own parser finds a lack of parentheses, its resolver a capture, and its checker
//! a use after consumption.

use rustc_hash::{FxHashMap, FxHashSet};
use syntax::{TextRange, TextSize};

use super::draft::{Draft, Rewrite};
use super::{Site, names};
use crate::assist::{Code, assistance};
use crate::navigate::Occurrence;
use crate::{Database, File, Fix, Span, reachable_files};

pub struct Trial<'a> {
    site: &'a Site<'a>,
    /// Made when first needed, and edited from one attempt to the next.
    copy: Option<(Database, File)>,
}

/// The program after an edit.
struct Outcome<'a> {
    site: &'a Site<'a>,
    rewrite: &'a Rewrite,
    db: &'a Database,
    file: File,
    code: Code,
}

impl<'a> Trial<'a> {
    pub fn new(site: &'a Site<'a>) -> Self {
        Self { site, copy: None }
    }

    /// The edits that `write` drafts, with any parentheses that they need, if they keep the meaning.
    pub fn attempt(&mut self, title: &str, write: impl Fn(&mut Draft<'_>)) -> Option<Fix> {
        let mut grouped = FxHashSet::default();
        loop {
            self.site.db.unwind_if_revision_cancelled();
            let mut draft = Draft::new(self.site.text, &grouped);
            write(&mut draft);
            let rewrite = draft.finish()?;
            let fix = Fix { title: title.to_owned(), edits: rewrite.edits.clone() };
            let outcome = self.run(&rewrite, &fix.apply(self.site.text));
            let split = outcome.split_expressions();
            if split.is_empty() && outcome.parses() {
                return outcome.means_the_same().then_some(fix);
            }
            // First those that were split. If that isn't enough, all of them.
            let all: FxHashSet<_> = (0..rewrite.expressions.len()).collect();
            if grouped == all {
                return None;
            }
            grouped = if grouped.is_empty() && !split.is_empty() { split } else { all };
        }
    }

    fn run<'t>(&'t mut self, rewrite: &'t Rewrite, text: &str) -> Outcome<'t> {
        let site = self.site;
        let (db, file) = self.copy.get_or_insert_with(|| copy(site, text));
        let (deleted, inserted) = difference(file.text(db), text);
        if !deleted.is_empty() || !inserted.is_empty() {
            db.edit(*file, deleted, inserted);
        }
        let code = assistance(db, *file).code(db, *file, rewrite.extent(site.extent));
        Outcome { site, rewrite, db, file: *file, code }
    }
}

impl Outcome<'_> {
    /// The numbers of those that were written as one expression, and aren't read as one.
    fn split_expressions(&self) -> FxHashSet<usize> {
        let terms: FxHashSet<_> =
            self.code.terms.iter().flat_map(|it| [it.range, it.outer]).collect();
        let split = self.rewrite.expressions.iter().filter(|(_, range)| !terms.contains(range));
        split.map(|(id, _)| *id).collect()
    }

    fn parses(&self) -> bool {
        self.file.parse(self.db).errors.len() <= self.site.file.parse(self.site.db).errors.len()
    }

    fn means_the_same(&self) -> bool {
        self.has_no_new_errors()
            && self.keeps_signatures()
            && self.keeps_literals()
            && self.keeps_names()
    }

    fn has_no_new_errors(&self) -> bool {
        let errors = |code: &Code| code.verdicts.iter().map(|it| it.errors).sum::<usize>();
        errors(&self.code) <= errors(&self.site.code)
    }

    /// Then nothing else in the program has to be checked.
    fn keeps_signatures(&self) -> bool {
        let mut after = self.code.verdicts.iter();
        self.site.code.verdicts.iter().all(|old| after.any(|new| new.signature == old.signature))
    }

    fn keeps_literals(&self) -> bool {
        let typed =
            self.code.terms.iter().filter_map(|it| Some((it.range, it.overloaded.as_ref()?)));
        let after: FxHashMap<_, _> = typed.collect();
        self.site.code.terms.iter().filter(|term| term.overloaded.is_some()).all(|term| {
            let copies = self.rewrite.copied(term.range).filter(|_| !self.rewrite.retypes);
            let mut places = self.rewrite.kept(term.range).into_iter().chain(copies);
            places.all(|place| after.get(&place).copied() == term.overloaded.as_ref())
        })
    }

    fn keeps_names(&self) -> bool {
        let mut after: FxHashMap<TextRange, Vec<Option<Span>>> = FxHashMap::default();
        for name in names(self.db, self.file, self.rewrite.extent(self.site.extent)) {
            after.entry(name.span.range).or_default().push(name.symbol.binder());
        }
        self.site.names.iter().all(|name| {
            self.places(name.span.range).all(|place| {
                let mut binders = after.get(&place).into_iter().flatten();
                binders.any(|&binder| self.binds(binder, name, place))
            })
        })
    }

    /// Whether `binder` is the right one for an old name that now stands at `place`.
    fn binds(&self, binder: Option<Span>, name: &Occurrence, place: TextRange) -> bool {
        let (old, new) = match (name.symbol.binder(), binder) {
            (Some(old), Some(new)) if old.file.path(self.site.db) == new.file.path(self.db) => {
                (old, new)
            }
            (old, new) => return old.is_none() && new.is_none(),
        };
        if old.file != self.site.file {
            return old.range == new.range;
        }
        let is_new_parameter = || {
            let function = self.rewrite.writer_of(place).filter(|_| self.rewrite.rebinds);
            function.is_some_and(|function| function.contains_range(new.range))
                && self.site.extent.contains_range(old.range)
        };
        self.places(old.range).any(|moved| moved == new.range) || is_new_parameter()
    }

    fn places(&self, token: TextRange) -> impl Iterator<Item = TextRange> {
        self.rewrite.kept(token).into_iter().chain(self.rewrite.copied(token))
    }
}

/// The site's file with this text, and all that it imports as the editor has it.
fn copy(site: &Site<'_>, text: &str) -> (Database, File) {
    let mut db = Database::default();
    let mut add = |file: File, text| db.set_text(file.path(site.db), file.language(site.db), text);
    for import in reachable_files(site.db, site.file).into_iter().filter(|&it| it != site.file) {
        add(import, import.text(site.db));
    }
    let file = add(site.file, text);
    (db, file)
}

/// The one replacement that turns `old` into `new`.
fn difference<'t>(old: &str, new: &'t str) -> (TextRange, &'t str) {
    let same = |(a, b): &(u8, u8)| a == b;
    let start = old.floor_char_boundary(old.bytes().zip(new.bytes()).take_while(same).count());
    let (old, new) = (&old[start..], &new[start..]);
    let shared = old.bytes().rev().zip(new.bytes().rev()).take_while(same).count();
    let deleted = &old[..old.ceil_char_boundary(old.len() - shared)];
    let range = TextRange::at(TextSize::new(start as u32), TextSize::of(deleted));
    (range, &new[..new.len() - (old.len() - deleted.len())])
}
