//! Completion: from all that could stand at the cursor to a short list, best first.
//!
//! A file may have thousands of names, so they are sifted by their spelling alone, and only the
//! survivors are asked for their types.

use itertools::Itertools;
use smol_str::SmolStr;
use syntax::{TextRange, TextSize};

use crate::navigate::embedded::{HOST_NAME, Splice};
use crate::{Db, File};

/// How many candidates are asked for their types.
const MAX_EXAMINED: usize = 250;
/// How many are listed. An editor asks again as the word grows.
const MAX_LISTED: usize = 120;

/// What a language offers at the cursor.
pub struct Candidates<'db> {
    /// The word that a choice replaces. What of it precedes the cursor filters the list.
    pub range: TextRange,
    /// Innermost scope first, with nothing that is shadowed.
    pub items: Vec<Candidate<'db>>,
}

pub struct Candidate<'db> {
    /// What the user types to find it, such as `transpose`.
    pub label: SmolStr,
    /// Whatever is costly to find out.
    pub details: Box<dyn Fn(Docs) -> Details + 'db>,
}

/// Whether documentation is wanted now, or will be asked for item by item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Docs {
    Include,
    Omit,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Details {
    pub kind: CompletionKind,
    /// What is written, where that isn't the label: `⍉`.
    pub text: Option<String>,
    /// Empty for what has no type.
    pub ty: String,
    pub fit: Fit,
    /// Markdown.
    pub documentation: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CompletionKind {
    #[default]
    Variable,
    Function,
    Operator,
    Field,
    Constructor,
    Type,
    Module,
    ModuleType,
    File,
    Keyword,
}

/// How well a type suits the place, best first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    Exact,
    /// But for its sizes.
    Form,
    /// Once it's given arguments, or a part is picked from it.
    Result,
    /// It doesn't, or nothing is known of the place.
    #[default]
    Unknown,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Completions {
    /// Best first.
    pub items: Vec<Completion>,
    /// Whether some that match were left out.
    pub is_incomplete: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Completion {
    /// What the user types to find it, such as `transpose`.
    pub label: String,
    /// What takes the place of `range`, such as `⍉`.
    pub text: String,
    pub range: TextRange,
    pub kind: CompletionKind,
    /// Empty for what has no type.
    pub ty: String,
    pub fit: Fit,
    /// Markdown.
    pub documentation: Option<String>,
}

/// How a label answers what has been typed, best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Likeness {
    Whole,
    Prefix,
    /// From the start of a later word: `sort` in `radix_sort`.
    Word,
    /// The same letters in the same order, from the start of some word.
    Letters,
}

pub fn completions(db: &dyn Db, file: File, offset: TextSize, docs: Docs) -> Completions {
    let offset = super::clamp(db, file, offset);
    let Some(splice) = Splice::at(db, file, offset) else { return ranked(db, file, offset, docs) };
    let lists = splice.offsets(offset).map(|at| ranked(&splice.db, splice.file, at, docs));
    let lists = lists.collect_vec();
    let is_incomplete = lists.iter().any(|list| list.is_incomplete);
    let items = lists.into_iter().flat_map(|list| list.items).unique_by(|it| it.label.clone());
    let items = items.filter(|it| it.label != HOST_NAME && splice.is_in_code(it.range));
    let items = items.map(|it| Completion { range: splice.original_range(it.range), ..it });
    Completions { items: items.collect(), is_incomplete }
}

/// Whether the character before an offset selects a member or a path, and so may open a list unasked.
pub fn selects(db: &dyn Db, file: File, offset: TextSize) -> bool {
    super::assistance(db, file).selects(db, file, super::clamp(db, file, offset))
}

fn ranked(db: &dyn Db, file: File, offset: TextSize, docs: Docs) -> Completions {
    let Some(Candidates { range, items }) =
        super::assistance(db, file).candidates(db, file, offset)
    else {
        return Completions::default();
    };
    let typed = file.text(db).get(range.start().into()..offset.into()).unwrap_or_default();
    let mut alike: Vec<_> =
        items.iter().filter_map(|item| Some((likeness(&item.label, typed)?, item))).collect();
    let is_incomplete = alike.len() > MAX_LISTED;
    alike.sort_by_key(|(likeness, _)| *likeness);
    let examined = alike.into_iter().take(MAX_EXAMINED);
    let mut ranked: Vec<_> =
        examined.map(|(likeness, item)| (likeness, item, (item.details)(docs))).collect();
    // The type decides only among names that the word plausibly begins.
    ranked.sort_by_key(|(likeness, _, it)| {
        (*likeness != Likeness::Whole, *likeness == Likeness::Letters, it.fit, *likeness)
    });
    let listed = ranked.into_iter().take(MAX_LISTED).map(|(_, item, details)| {
        let Details { kind, text, ty, fit, documentation } = details;
        let label = item.label.to_string();
        let text = text.unwrap_or_else(|| label.clone());
        Completion { label, text, range, kind, ty, fit, documentation }
    });
    Completions { items: listed.collect(), is_incomplete }
}

/// The documentation of one item that [`completions`] listed at this offset.
pub fn completion_documentation(
    db: &dyn Db,
    file: File,
    offset: TextSize,
    label: &str,
) -> Option<String> {
    let find = |db: &dyn Db, file, offset| {
        let all = super::assistance(db, file).candidates(db, file, offset)?;
        let mut named = all.items.iter().filter(|item| item.label == label);
        named.find_map(|item| (item.details)(Docs::Include).documentation)
    };
    let offset = super::clamp(db, file, offset);
    let Some(splice) = Splice::at(db, file, offset) else { return find(db, file, offset) };
    splice.offsets(offset).find_map(|at| find(&splice.db, splice.file, at))
}

impl<'db> Candidate<'db> {
    pub fn new(label: impl Into<SmolStr>, details: impl Fn(Docs) -> Details + 'db) -> Self {
        Self { label: label.into(), details: Box::new(details) }
    }

    /// One that has neither type nor documentation.
    pub fn plain(label: impl Into<SmolStr>, kind: CompletionKind) -> Self {
        Self::new(label, move |_| Details { kind, ..Details::default() })
    }
}

impl Docs {
    /// The documentation, if it's wanted.
    pub fn then(self, find: impl FnOnce() -> Option<String>) -> Option<String> {
        (self == Self::Include).then(find).flatten()
    }
}

fn likeness(label: &str, typed: &str) -> Option<Likeness> {
    let (label, typed) = (label.as_bytes(), typed.as_bytes());
    let starts = |at: usize| {
        label[at..].get(..typed.len()).is_some_and(|start| start.eq_ignore_ascii_case(typed))
    };
    if starts(0) {
        return Some(if label == typed { Likeness::Whole } else { Likeness::Prefix });
    }
    let mut words = (0..label.len()).filter(|&at| at == 0 || b"_ /#".contains(&label[at - 1]));
    if words.clone().any(starts) {
        return Some(Likeness::Word);
    }
    let mut rest = label[words.find(|&at| label[at].eq_ignore_ascii_case(&typed[0]))?..].iter();
    let has_all = typed.iter().all(|wanted| rest.any(|byte| byte.eq_ignore_ascii_case(wanted)));
    has_all.then_some(Likeness::Letters)
}
