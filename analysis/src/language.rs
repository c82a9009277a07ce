//! The one interface that each language implements, and that every editor feature is written against.

use indexmap::IndexSet;
use syntax::{Language, TextRange};

use crate::assist::Assistance;
use crate::focus::{Applied, Enclosing, Example, Focus, InstanceSources, Reach};
use crate::navigate::Navigation;
use crate::{Db, Diagnostic, File, Span};

pub trait LanguageSupport: Assistance + Navigation + Sync {
    /// Every fault in this file that its parser didn't report, in any order.
    fn diagnostics(&self, db: &dyn Db, file: File) -> Vec<Diagnostic>;

    /// At least those of the definitions that touch a range.
    fn diagnostics_around(&self, db: &dyn Db, file: File, _range: TextRange) -> Vec<Diagnostic> {
        self.diagnostics(db, file)
    }

    /// The readable files that this one imports directly, leaving out embedded ones.
    fn imports(&self, db: &dyn Db, file: File) -> Vec<File>;

    /// The definitions that can be evaluated on their own, in source order.
    fn definitions(&self, db: &dyn Db, file: File) -> Vec<Definition>;

    /// The selected expression or, for an empty range, the definition or binding under it.
    /// The error tells the user why there is none.
    fn unit(&self, db: &dyn Db, file: File, range: TextRange) -> Result<Unit, String>;

    /// The [`unit`](Self::unit) with more of the code around it in force, and so with other inputs.
    fn unit_in(&self, db: &dyn Db, focus: Focus) -> Result<Unit, String> {
        let Span { file, range } = focus.span;
        let whole = (focus.reach == Reach::Call).then(|| around(self, db, focus.span)).flatten();
        self.unit(db, file, whole.map_or(range, |it| TextRange::empty(it.name_range.start())))
    }

    /// The range of what [`enclosing`](Self::enclosing) describes.
    fn definition_around(&self, db: &dyn Db, span: Span) -> Option<TextRange> {
        Some(self.enclosing(db, span.into())?.range)
    }

    fn enclosing(&self, db: &dyn Db, focus: Focus) -> Option<Enclosing> {
        let Definition { name, range, .. } = around(self, db, focus.span)?;
        Some(Enclosing { name, range, parameters: Vec::new() })
    }

    /// The call of the definition around `span` that the expression in `source` makes, if any.
    fn example(&self, _db: &dyn Db, _span: Span, _source: File) -> Option<Example> {
        None
    }

    /// Whether a place sees more names than the end of its file does, locals apart.
    fn is_in_module(&self, _db: &dyn Db, _span: Span) -> bool {
        false
    }

    /// Inside a parametric module, the application of it to evaluate in.
    fn instance(
        &self,
        _db: &dyn Db,
        _span: Span,
        _sources: &InstanceSources<'_>,
    ) -> Result<Option<Applied>, String> {
        Ok(None)
    }

    /// What starts a line comment.
    fn comment_marker(&self) -> &'static str {
        "--"
    }
}

fn around(support: &(impl LanguageSupport + ?Sized), db: &dyn Db, at: Span) -> Option<Definition> {
    let all = support.definitions(db, at.file).into_iter();
    all.filter(|it| it.range.contains_range(at.range)).min_by_key(|it| it.range.len())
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
    crate::diagnostic::with_syntax_errors(
        db,
        file,
        support(file.language(db)).diagnostics(db, file),
    )
}

/// The errors in a file, in its settings, and in all that it imports.
pub fn reachable_errors(db: &dyn Db, file: File) -> Vec<Diagnostic> {
    let all = reachable_files(db, file).into_iter().flat_map(|file| diagnostics(db, file));
    let settings = crate::project::faults(db, file).iter().cloned();
    settings.chain(all.filter(Diagnostic::is_error)).collect()
}

/// A file and all that it imports, directly or not.
pub fn reachable_files(db: &dyn Db, file: File) -> Vec<File> {
    with_imports(db, [file])
}

/// These files, then all that they import, directly or not.
pub(crate) fn with_imports(db: &dyn Db, files: impl IntoIterator<Item = File>) -> Vec<File> {
    let mut files = IndexSet::<File>::from_iter(files);
    let mut visited = 0;
    while let Some(&next) = files.get_index(visited) {
        files.extend(support(next.language(db)).imports(db, next));
        visited += 1;
    }
    files.into_iter().collect()
}
