//! Edits that keep a program's meaning: insert a type, extract a `let` or a function, inline a `let`.
//!
//! Each is drafted from the language's [`Code`], and offered only if it passes a [`Trial`].

mod draft;
mod extract;
mod inline;
mod trial;

use std::cmp::Reverse;

use itertools::Itertools;
use syntax::{TextRange, TextSize};

use super::{Code, Effect, Region, Runs};
use crate::navigate::{Occurrence, Symbol, Wanted};
use crate::{Db, File, Fix};
use trial::Trial;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refactoring {
    pub kind: RefactoringKind,
    /// Its title, and its edits to the file.
    pub fix: Fix,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RefactoringKind {
    InsertType,
    ExtractLet,
    ExtractFunction,
    Inline,
}

/// The definitions at the cursor, before any edit.
struct Site<'db> {
    db: &'db dyn Db,
    file: File,
    text: &'db str,
    /// What the definitions cover.
    extent: TextRange,
    code: Code,
    /// Those that scope gives their meaning, in source order.
    names: Vec<Occurrence>,
}

/// Ranges in order, none inside another.
struct Stretches(Vec<TextRange>);

/// Those that apply at a cursor or to a selection. A diagnostic carries its own fixes.
pub fn refactorings(db: &dyn Db, file: File, range: TextRange) -> Vec<Refactoring> {
    let [start, end] = [range.start(), range.end()].map(|offset| super::clamp(db, file, offset));
    let range = trimmed(file.text(db), TextRange::new(start, end));
    let Some(site) = Site::new(db, file, range).filter(|_| !file.embedded(db)) else {
        return Vec::new();
    };
    let trial = &mut Trial::new(&site);
    let offered = [
        (RefactoringKind::InsertType, insert_type(&site, trial, range)),
        (RefactoringKind::ExtractLet, extract::binding(&site, trial, range)),
        (RefactoringKind::ExtractFunction, extract::function(&site, trial, range)),
        (RefactoringKind::Inline, inline::binding(&site, trial, range)),
    ];
    offered.into_iter().filter_map(|(kind, fix)| Some(Refactoring { kind, fix: fix? })).collect()
}

fn insert_type(site: &Site<'_>, trial: &mut Trial<'_>, range: TextRange) -> Option<Fix> {
    let Site { db, file, .. } = *site;
    if site.text[range].contains(char::is_whitespace) {
        return None;
    }
    let annotations = super::assistance(db, file).annotations(db, file, range.start());
    annotations.into_iter().find_map(|fix| {
        trial.attempt(&fix.title, |draft| {
            for edit in &fix.edits {
                draft.replace(edit.range, |writer| writer.text(&edit.text));
            }
        })
    })
}

impl<'db> Site<'db> {
    fn new(db: &'db dyn Db, file: File, range: TextRange) -> Option<Self> {
        let code = super::assistance(db, file).code(db, file, range);
        let extent = code.verdicts.iter().map(|it| it.range).reduce(TextRange::cover)?;
        Some(Self { db, file, text: file.text(db), extent, code, names: names(db, file, extent) })
    }

    fn names_in(&self, range: TextRange) -> impl Iterator<Item = &Occurrence> {
        self.names.iter().filter(move |it| range.contains_range(it.span.range))
    }

    fn regions(&self, is_wanted: impl Fn(&Region) -> bool) -> Stretches {
        let wanted = self.code.regions.iter().filter(|it| is_wanted(it)).map(|it| it.range);
        let mut ranges = wanted.sorted_by_key(|it| (it.start(), Reverse(it.end()))).collect_vec();
        ranges.dedup_by(|inner, outer| outer.contains_range(*inner));
        Stretches(ranges)
    }

    /// The worst that evaluating an expression may do. A function's body fails only once it's called.
    fn effect(&self, range: TextRange) -> Effect {
        let bodies =
            self.regions(|it| it.runs == Runs::AnyNumber && strictly_contains(range, it.range));
        let terms = self.code.terms.iter().filter(|term| range.contains_range(term.range));
        let counted = terms.filter(|term| match term.effect {
            Effect::MayFail => !bodies.hold(term.range),
            effect => effect == Effect::Varies,
        });
        counted.map(|term| term.effect).max().unwrap_or_default()
    }

    /// Whether an expression is whole, and gives the same wherever and whenever it's evaluated.
    fn can_move(&self, range: TextRange) -> bool {
        let errors = &self.file.parse(self.db).errors;
        !errors.iter().any(|error| range.contains_range(error.range))
            && self.effect(range) != Effect::Varies
    }
}

impl Stretches {
    fn hold(&self, range: TextRange) -> bool {
        let next = self.0.partition_point(|it| it.end() < range.end());
        self.0.get(next).is_some_and(|it| it.contains_range(range))
    }
}

fn names(db: &dyn Db, file: File, range: TextRange) -> Vec<Occurrence> {
    let mut names = crate::support(file.language(db)).occurrences(db, file, Wanted::In(range));
    names
        .retain(|it| !matches!(it.symbol, Symbol::Label(_)) && range.contains_range(it.span.range));
    names.sort_by_key(|it| it.span.range.start());
    names
}

fn strictly_contains(outer: TextRange, inner: TextRange) -> bool {
    outer != inner && outer.contains_range(inner)
}

fn trimmed(text: &str, range: TextRange) -> TextRange {
    let start = range.end() - TextSize::of(text[range].trim_start());
    TextRange::at(start, TextSize::of(text[range].trim()))
}
