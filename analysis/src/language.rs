//! The one interface that each language implements, and that every editor feature is written against.

use indexmap::IndexSet;
use syntax::{Language, TextRange, TextSize};

use crate::{Db, Diagnostic, File, Span};

pub trait LanguageSupport: Sync {
    /// Every fault in this file that its parser didn't report, in any order.
    fn diagnostics(&self, db: &dyn Db, file: File) -> Vec<Diagnostic>;

    /// The readable files that this one imports directly, leaving out embedded ones.
    fn imports(&self, db: &dyn Db, file: File) -> Vec<File>;

    /// The name or smallest expression at an offset.
    fn describe(&self, db: &dyn Db, file: File, offset: TextSize) -> Option<Description>;

    /// Where the name at an offset is bound.
    fn definition(&self, db: &dyn Db, file: File, offset: TextSize) -> Option<Span>;

    /// The definitions that can be evaluated on their own, in source order.
    fn definitions(&self, db: &dyn Db, file: File) -> Vec<Definition>;

    /// The selected expression or, for an empty range, the definition or binding under it.
    /// The error tells the user why there is none.
    fn unit(&self, db: &dyn Db, file: File, range: TextRange) -> Result<Unit, String>;

    fn completions(&self, db: &dyn Db, file: File, offset: TextSize) -> Vec<Completion>;
}

/// What hover shows. Types are in the language's own notation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Description {
    pub range: TextRange,
    /// Source-like text: `ys: [n + n]f32`, or a bare type. Types are as instantiated here.
    pub signature: String,
    /// Present for arrays.
    pub shape: Option<Shape>,
    /// Markdown.
    pub documentation: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shape {
    /// The known leading extents, such as `n` and `m + 1`.
    pub extents: Vec<String>,
    /// The name of any further axes, for a shape-polymorphic array.
    pub rest: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Definition {
    pub name: String,
    /// An empty range at its start selects this definition.
    pub name_range: TextRange,
    pub range: TextRange,
    pub ty: String,
    /// Whether it's a function.
    pub has_inputs: bool,
    /// Whether it's a function with floating-point parts in its inputs and its result.
    pub differentiable: bool,
}

/// Something that the engine can evaluate, given a value for each input.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unit {
    /// The whole expression or definition. Its result is shown at the end of its last line.
    pub range: TextRange,
    /// A selected function's parameters, and the enclosing parameters that the selection needs.
    pub inputs: Vec<Input>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Input {
    pub name: String,
    pub ty: String,
}

/// What becomes of a number in an input when nothing decides its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, salsa::SalsaValue)]
pub enum OpenNumbers {
    /// The language's own default.
    Integers,
    /// For derivatives, which integers lack.
    Floats,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Completion {
    /// What the user types to find it, such as `transpose`.
    pub label: String,
    /// What takes the place of `range`, such as `⍉`.
    pub text: String,
    pub range: TextRange,
    pub ty: String,
    pub documentation: Option<String>,
}

impl std::fmt::Display for Shape {
    /// `rank 2, n × (m + 1)`.
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let alone = self.extents.len() == 1 && self.rest.is_none();
        let extents = self.extents.iter().map(|extent| match extent.contains(' ') && !alone {
            true => format!("({extent})"),
            false => extent.clone(),
        });
        let axes: Vec<String> =
            extents.chain(self.rest.iter().map(|rest| format!("…{rest}"))).collect();
        let bound = if self.rest.is_some() { " or more" } else { "" };
        write!(f, "rank {}{bound}, {}", self.extents.len(), axes.join(" × "))
    }
}

pub fn support(language: Language) -> &'static dyn LanguageSupport {
    match language {
        Language::Futhark => &crate::futhark::ide::Futhark,
        Language::Apple => &crate::apple::Apple,
    }
}

/// Everything to report for one file, in source order.
pub fn diagnostics(db: &dyn Db, file: File) -> Vec<Diagnostic> {
    let syntax_errors =
        file.parse(db).errors.iter().map(|error| Diagnostic::from_syntax(file, error));
    let mut all: Vec<Diagnostic> = syntax_errors.collect();
    all.extend(support(file.language(db)).diagnostics(db, file));
    all.sort_by_key(|diagnostic| diagnostic.span.range.start());
    all
}

/// The errors in a file and in all that it imports.
pub fn reachable_errors(db: &dyn Db, file: File) -> Vec<Diagnostic> {
    let all = reachable_files(db, file).into_iter().flat_map(|file| diagnostics(db, file));
    all.filter(Diagnostic::is_error).collect()
}

/// A file and all that it imports, directly or not.
pub fn reachable_files(db: &dyn Db, file: File) -> Vec<File> {
    let mut files = IndexSet::from([file]);
    let mut visited = 0;
    while let Some(&next) = files.get_index(visited) {
        files.extend(support(next.language(db)).imports(db, next));
        visited += 1;
    }
    files.into_iter().collect()
}
