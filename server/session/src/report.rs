//! Diagnostics for people, with the source quoted, and for programs, as JSON.

use std::ops::Range;

use ::line_index::WideEncoding;
use analysis::{Db, Diagnostic, File, Severity, Span, TextRange, line_index};
use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Patch, Renderer, Snippet};
use itertools::Itertools;
use serde_json::{Value, json};

/// People are shown no more diagnostics than this. `--json` gives them all.
pub const MOST_SHOWN: usize = 100;

/// A fix is shown with its whole lines, so one in more bytes than this gets only its title.
const LONGEST_PATCHED: usize = 1000;

/// The message for a fault of our own.
pub fn internal(reason: &str) -> String {
    format!("skald is at fault, not your program: {reason}")
}

/// A message with no place, in colour.
pub fn styled_error(message: &str) -> String {
    Renderer::styled().render(&[Group::with_title(Level::ERROR.primary_title(message))])
}

pub fn styled(db: &dyn Db, diagnostic: &Diagnostic) -> String {
    Renderer::styled().render(&groups(db, diagnostic))
}

/// As [`styled`], without colour, and with only the fixes that pass a check.
pub fn plain(db: &dyn Db, diagnostic: &Diagnostic) -> String {
    Renderer::plain().render(&groups(db, &analysis::with_checked_fixes(db, [diagnostic])[0]))
}

pub fn json(db: &dyn Db, diagnostic: &Diagnostic) -> Value {
    let located = |span: Span, message: &str| {
        let index = line_index(db, span.file);
        let at = index.to_wide(WideEncoding::Utf32, index.line_col(span.range.start()));
        let (line, column) = at.map_or((1, 1), |at| (at.line + 1, at.col + 1));
        json!({ "file": name(db, span.file), "line": line, "column": column, "message": message })
    };
    let mut object = located(diagnostic.span, &diagnostic.message);
    object["severity"] = json!(match diagnostic.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "note",
    });
    object["code"] = json!(diagnostic.code);
    object["label"] = json!(diagnostic.label);
    object["hints"] = json!(diagnostic.hints);
    object["related"] =
        diagnostic.related.iter().map(|label| located(label.span, &label.message)).collect();
    object
}

fn groups<'a>(db: &'a dyn Db, diagnostic: &'a Diagnostic) -> Vec<Group<'a>> {
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let related = diagnostic.related.iter().map(|label| label.span.file);
    let files = std::iter::once(diagnostic.span.file).chain(related).unique();
    let hints = diagnostic.hints.iter().map(|hint| Level::HELP.with_name("hint").message(hint));
    let fault = level
        .primary_title(&diagnostic.message)
        .id(diagnostic.code)
        .elements(files.map(|file| labelled(db, diagnostic, file)))
        .elements(hints);

    let fixes = diagnostic.fixes.iter().filter_map(|fix| {
        let covered = fix.edits.iter().map(|edit| edit.range).reduce(TextRange::cover)?;
        let title = Level::HELP.with_name("fix").secondary_title(&fix.title);
        if lines_around(db, diagnostic.span.file, covered).len() > LONGEST_PATCHED {
            return Some(Group::with_title(title));
        }
        let (snippet, local) = excerpt(db, diagnostic.span.file, covered);
        let patches = fix.edits.iter().map(|edit| Patch::new(local(edit.range), &edit.text));
        Some(title.element(snippet.patches(patches)))
    });
    std::iter::once(fault).chain(fixes).collect()
}

/// The part of a diagnostic that lies in one file.
fn labelled<'a>(
    db: &'a dyn Db,
    diagnostic: &'a Diagnostic,
    file: File,
) -> Snippet<'a, Annotation<'a>> {
    let primary = (AnnotationKind::Primary, diagnostic.span, diagnostic.label.as_deref());
    let related = diagnostic.related.iter();
    let related = related.map(|label| (AnnotationKind::Context, label.span, Some(&*label.message)));
    let marks: Vec<_> =
        std::iter::once(primary).chain(related).filter(|m| m.1.file == file).collect();
    let covered =
        marks.iter().map(|mark| mark.1.range).reduce(TextRange::cover).unwrap_or_default();
    let (snippet, local) = excerpt(db, file, covered);
    snippet.annotations(
        marks.into_iter().map(|(kind, span, text)| kind.span(local(span.range)).label(text)),
    )
}

/// The whole lines around `range`, and a map from the file's ranges to theirs. Rendering costs as
/// much as the text that it's given.
fn excerpt<T: Clone>(
    db: &dyn Db,
    file: File,
    range: TextRange,
) -> (Snippet<'_, T>, impl Fn(TextRange) -> Range<usize>) {
    let Range { start, end } = lines_around(db, file, range);
    let first = line_index(db, file).line_col(range.start()).line as usize;
    let snippet =
        Snippet::source(&file.text(db)[start..end]).line_start(first + 1).path(name(db, file));
    (snippet, move |range: TextRange| {
        usize::from(range.start()) - start..usize::from(range.end()) - start
    })
}

fn lines_around(db: &dyn Db, file: File, range: TextRange) -> Range<usize> {
    let index = line_index(db, file);
    let start = usize::from(range.start()) - index.line_col(range.start()).col as usize;
    let last = index.line(index.line_col(range.end()).line);
    start..last.map_or(index.len(), |line| line.end()).into()
}

fn name(db: &dyn Db, file: File) -> String {
    file.path(db).display().to_string()
}
