//! The calls of a definition that its file already holds: in a comment above it, or in a test block.

use analysis::focus::{Enclosing, Example};
use analysis::{Db, File, Language, Span};
use engine::ir::Value;

use super::comments;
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
pub fn test_input(db: &dyn Db, file: File, enclosing: &Enclosing) -> Result<Vec<Value>, String> {
    match file.language(db) {
        Language::Futhark => editor::first_input(db, file, &enclosing.name),
        _ => Ok(Vec::new()),
    }
}
