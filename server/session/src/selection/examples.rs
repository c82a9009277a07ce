//! The calls of a definition that its file already holds: in a comment above it, or in a test block.

use analysis::focus::{Enclosing, Example};
use analysis::{Db, File, Language, Span};
use engine::Data;

use super::{Invocation, comments};
use crate::data::Contents;
use crate::futhark::test::editor;

/// The first call of the definition around `span` in the comments above it.
pub fn commented_call(db: &dyn Db, span: Span) -> Option<Example> {
    let (language, text) = (span.file.language(db), span.file.text(db));
    let support = analysis::support(language);
    let definition = support.definition_around(db, span)?;
    comments::above(text, support.comment_marker(), definition.start()).iter().find_map(|comment| {
        let source = db.scratch_file("<expression>".as_ref(), language, &text[comment.expression]);
        support.example(db, span, source)
    })
}

/// The arguments of the definition's first test that is meant to run; none if there is no such test.
pub fn test_input(cx: &Invocation<'_>, enclosing: &Enclosing) -> Result<Vec<Data>, String> {
    if cx.language() != Language::Futhark {
        return Ok(Vec::new());
    }
    let tests = editor::list(cx.db, cx.span.file).unwrap_or_default().into_iter();
    let own = tests.filter(|test| test.entry == enclosing.name && test.has_input());
    let first = own.min_by_key(editor::Test::is_meant_to_fail);
    first.map_or(Ok(Vec::new()), |test| input_of(cx, cx.span.file, &test))
}

pub fn input_of(cx: &Invocation<'_>, file: File, test: &editor::Test) -> Result<Vec<Data>, String> {
    editor::input(cx.db, file, test, |path, types, read| {
        let contents = cx
            .surroundings
            .data(path, &format!("test {types:?}"), || read().map(Contents::Values))?;
        Ok(contents.values().to_vec())
    })
}
