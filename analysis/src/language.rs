//! The one interface that each language implements, and that every editor feature is written against.

use indexmap::IndexSet;
use syntax::{Language, TextRange};

use crate::assist::Assistance;
use crate::navigate::Navigation;
use crate::{Db, Diagnostic, File};

pub trait LanguageSupport: Assistance + Navigation + Sync {
    /// Every fault in this file that its parser didn't report, in any order.
    fn diagnostics(&self, db: &dyn Db, file: File) -> Vec<Diagnostic>;

    /// The readable files that this one imports directly, leaving out embedded ones.
    fn imports(&self, db: &dyn Db, file: File) -> Vec<File>;

    /// The definitions that can be evaluated on their own, in source order.
    fn definitions(&self, db: &dyn Db, file: File) -> Vec<Definition>;

    /// The selected expression or, for an empty range, the definition or binding under it.
    /// The error tells the user why there is none.
    fn unit(&self, db: &dyn Db, file: File, range: TextRange) -> Result<Unit, String>;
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

pub fn support(language: Language) -> &'static dyn LanguageSupport {
    match language {
        Language::Futhark => &crate::futhark::ide::Futhark,
        Language::Apple => &crate::apple::Apple,
        Language::Heh => &crate::heh::Heh,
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
