//! A message as data. One value feeds the terminal, JSON and LSP.

use syntax::{SyntaxError, TextRange, TextSize};

use crate::{Db, File, Span};

#[derive(Clone, Debug, PartialEq, Eq, Hash, salsa::SalsaValue)]
pub struct Diagnostic {
    pub severity: Severity,
    /// In kebab case, and a heading of `docs/errors.md`.
    pub code: &'static str,
    /// One line that makes sense alone.
    pub message: String,
    pub span: Span,
    /// What to say under `span`, such as "expected `i32`, found `bool`".
    pub label: Option<String>,
    /// Other places that explain the fault.
    pub related: Vec<Label>,
    pub hints: Vec<String>,
    pub fixes: Vec<Fix>,
    /// Whether it would go if the project selected Futhark 0.25.
    pub suits_futhark_0_25: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, salsa::SalsaValue)]
pub enum Severity {
    Error,
    Warning,
    /// Neither right nor wrong, such as the type that a hole wants.
    Note,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, salsa::SalsaValue)]
pub struct Label {
    pub span: Span,
    pub message: String,
}

/// Edits to the diagnostic's own file that mend the fault.
#[derive(Clone, Debug, PartialEq, Eq, Hash, salsa::SalsaValue)]
pub struct Fix {
    pub title: String,
    pub edits: Vec<Edit>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, salsa::SalsaValue)]
pub struct Edit {
    pub range: TextRange,
    pub text: String,
}

impl Diagnostic {
    pub fn new(
        severity: Severity,
        code: &'static str,
        span: Span,
        message: impl Into<String>,
    ) -> Self {
        Self {
            severity,
            code,
            message: message.into(),
            span,
            label: None,
            related: Vec::new(),
            hints: Vec::new(),
            fixes: Vec::new(),
            suits_futhark_0_25: false,
        }
    }

    pub fn error(code: &'static str, span: Span, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, code, span, message)
    }

    pub fn warning(code: &'static str, span: Span, message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, code, span, message)
    }

    pub fn from_syntax(file: File, error: &SyntaxError) -> Self {
        let diagnostic = Self::error(error.code, Span { file, range: error.range }, &error.message);
        error.fix.iter().fold(diagnostic, |diagnostic, fix| {
            let edit = Edit { range: fix.range, text: fix.replacement.clone() };
            diagnostic.with_fix(&fix.title, vec![edit])
        })
    }

    pub fn with_label(mut self, label: impl Into<String>) -> Self {
        self.label = Some(label.into());
        self
    }

    pub fn with_related(mut self, span: Span, message: impl Into<String>) -> Self {
        self.related.push(Label { span, message: message.into() });
        self
    }

    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.hints.push(hint.into());
        self
    }

    pub fn with_fix(mut self, title: impl Into<String>, edits: Vec<Edit>) -> Self {
        self.fixes.push(Fix { title: title.into(), edits });
        self
    }

    pub(crate) fn suiting_futhark_0_25(self) -> Self {
        let hint = "if this code is for an older Futhark, put `futhark = \"0.25\"` in your project's `skald.toml`";
        Self { suits_futhark_0_25: true, ..self.with_hint(hint) }
    }

    /// Whether it's shown even for a file that is only imported. Old code that checks, but now means
    /// something else, is as much its importer's concern as an error is.
    pub fn concerns_importers(&self) -> bool {
        self.is_error() || self.suits_futhark_0_25
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

/// A file's syntax errors together with what later passes found, in source order.
pub(crate) fn with_syntax_errors(
    db: &dyn Db,
    file: File,
    found: Vec<Diagnostic>,
) -> Vec<Diagnostic> {
    let errors = file.parse(db).errors.iter().map(|error| Diagnostic::from_syntax(file, error));
    let mut all: Vec<Diagnostic> = errors.chain(found).collect();
    all.sort_by_key(|diagnostic| diagnostic.span.range.start());
    all
}

impl Edit {
    pub fn insertion(at: TextSize, text: impl Into<String>) -> Self {
        Self { range: TextRange::empty(at), text: text.into() }
    }
}

impl Fix {
    /// What a range becomes. It takes in the edits that touch it.
    pub(crate) fn moved(&self, range: TextRange) -> TextRange {
        let touching = self.edits.iter().filter(|edit| edit.range.intersect(range).is_some());
        let range = touching.fold(range, |range, edit| range.cover(edit.range));
        let shifted = |offset: TextSize, is_before: &dyn Fn(TextRange) -> bool| {
            let earlier = self.edits.iter().filter(|edit| is_before(edit.range));
            let (added, removed) = earlier.fold((offset, TextSize::new(0)), |sums, edit| {
                (sums.0 + TextSize::of(&edit.text), sums.1 + edit.range.len())
            });
            added.checked_sub(removed).unwrap_or_default()
        };
        let start = shifted(range.start(), &|edit| edit.end() < range.start());
        TextRange::empty(start)
            .cover_offset(shifted(range.end(), &|edit| edit.end() <= range.end()))
    }

    /// The text with every edit made.
    pub fn apply(&self, text: &str) -> String {
        let mut edits: Vec<&Edit> = self.edits.iter().collect();
        edits.sort_by_key(|edit| edit.range.start());
        let (mut edited, mut done) = (String::new(), 0);
        for edit in edits {
            edited.extend([&text[done..done.max(edit.range.start().into())], &edit.text]);
            done = done.max(edit.range.end().into());
        }
        edited + &text[done..]
    }
}
