//! Fixture tests of each feature in each language, and properties that hold on real programs.

mod calls;
mod moves;
mod properties;
mod refusals;
mod renames;
mod search;
mod structure;

use itertools::Itertools;

use super::FileEdits;
use crate::fixture::Fixture;
use crate::{Edit, Span};

/// The fixture's text with these edits, in the form that it was given in.
fn edited(fixture: &Fixture, all: &[FileEdits]) -> String {
    let texts = fixture.files.iter().enumerate().map(|(index, &file)| {
        let edits = all.iter().find(|it| it.file == file);
        let text = edits.map_or(file.text(&fixture.db).into(), |it| it.apply(&fixture.db));
        if index == 0 { text } else { format!("--- {}\n{text}", fixture.name(file)) }
    });
    texts.format("\n").to_string()
}

/// The fixture's text with `«` and `»` around these spans.
fn marked(fixture: &Fixture, spans: impl IntoIterator<Item = Span>) -> String {
    let mark = |span: Span| {
        let text = format!("«{}»", super::text_of(&fixture.db, span));
        (span.file, Edit { range: span.range, text })
    };
    let sorted = spans.into_iter().sorted_by_key(|span| span.range.start());
    let by_file = sorted.map(mark).into_group_map().into_iter();
    edited(fixture, &by_file.map(|(file, edits)| FileEdits { file, edits }).collect_vec())
}

/// `text` is a fixture in which `«` and `»` surround what `find` must find.
#[track_caller]
fn check_spans(language: crate::Language, text: &str, find: impl Fn(&Fixture) -> Vec<Span>) {
    let fixture = Fixture::new(language, &text.replace(['«', '»'], ""));
    assert_eq!(marked(&fixture, find(&fixture)), text.replace("$0", ""));
}
