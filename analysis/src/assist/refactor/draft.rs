//! Edits that remember which text they copied from where, so that a trial can follow each name.

use rustc_hash::FxHashSet;
use syntax::{TextRange, TextSize};

use crate::Edit;
use crate::assist::layout::{indentation, line_end};

pub struct Draft<'a> {
    source: &'a str,
    /// The expressions that go in parentheses, by number.
    grouped: &'a FxHashSet<usize>,
    expressions: usize,
    changes: Vec<Change>,
    /// Whether the names that copied text leaves free are meant to get new binders.
    pub rebinds: bool,
    /// Whether copied text is meant to take its types from where it lands.
    pub retypes: bool,
}

/// Ranges in the new text count from the start of `edit.text`.
#[derive(Default)]
struct Change {
    range: TextRange,
    text: String,
    /// Each line that was copied, and where it now starts.
    copies: Vec<(TextRange, TextSize)>,
    /// What has to parse as one expression, with its number.
    expressions: Vec<(usize, TextRange)>,
}

pub struct Writer<'d, 'a> {
    draft: &'d mut Draft<'a>,
    change: Change,
}

/// A finished draft. Ranges in the new text count from the start of the file.
pub struct Rewrite {
    pub edits: Vec<Edit>,
    pub expressions: Vec<(usize, TextRange)>,
    pub rebinds: bool,
    pub retypes: bool,
    /// Where each edit's text stands.
    landed: Vec<TextRange>,
    /// Sorted by source.
    copies: Vec<(TextRange, TextSize)>,
}

impl<'a> Draft<'a> {
    pub fn new(source: &'a str, grouped: &'a FxHashSet<usize>) -> Self {
        let changes = Vec::new();
        Self { source, grouped, expressions: 0, changes, rebinds: false, retypes: false }
    }

    pub fn replace(&mut self, range: TextRange, write: impl FnOnce(&mut Writer<'_, 'a>)) {
        let mut writer = Writer { draft: self, change: Change { range, ..Change::default() } };
        write(&mut writer);
        let change = writer.change;
        self.changes.push(change);
    }

    pub fn delete(&mut self, range: TextRange) {
        self.replace(range, |_| {});
    }

    /// `None` if two changes overlap.
    pub fn finish(mut self) -> Option<Rewrite> {
        self.changes.sort_by_key(|change| (change.range.start(), change.range.end()));
        let (mut expressions, mut landed, mut copies) = (Vec::new(), Vec::new(), Vec::new());
        let (mut old_end, mut new_end) = (TextSize::default(), TextSize::default());
        for change in &self.changes {
            let start = new_end + change.range.start().checked_sub(old_end)?;
            expressions.extend(change.expressions.iter().map(|&(id, range)| (id, range + start)));
            copies.extend(change.copies.iter().map(|&(from, to)| (from, to + start)));
            (old_end, new_end) = (change.range.end(), start + TextSize::of(&change.text));
            landed.push(TextRange::new(start, new_end));
        }
        copies.sort_by_key(|(from, _)| from.start());
        let edits = self.changes.into_iter().map(|it| Edit { range: it.range, text: it.text });
        let Self { rebinds, retypes, .. } = self;
        Some(Rewrite { edits: edits.collect(), expressions, rebinds, retypes, landed, copies })
    }
}

impl Writer<'_, '_> {
    pub fn text(&mut self, text: &str) {
        self.change.text += text;
    }

    pub fn new_line(&mut self, indentation: &str) {
        self.text(line_end(self.draft.source, self.change.range.start()));
        self.text(indentation);
    }

    /// Copies text. Its later lines are indented from `indent` as they were from its first.
    pub fn copy(&mut self, range: TextRange, indent: &str) {
        self.copy_lines(range, indentation(self.draft.source, range.start()), indent);
    }

    /// Copies text, whose later lines get the indentation `new` in place of `old`.
    pub fn copy_lines(&mut self, range: TextRange, old: &str, new: &str) {
        let mut start = range.start();
        for line in self.draft.source[range].split_inclusive('\n') {
            let end = start + TextSize::of(line);
            let is_blank = line.ends_with('\n') && line.trim().is_empty();
            if start != range.start() && !is_blank {
                let shared = line.bytes().zip(old.bytes()).take_while(|(a, b)| a == b).count();
                start += TextSize::of(&line[..shared]);
                self.text(new);
            }
            let kept = TextRange::new(start, end);
            self.change.copies.push((kept, self.offset()));
            self.text(&self.draft.source[kept]);
            start = end;
        }
    }

    /// Writes what has to parse as one expression. A second draft puts it in parentheses if it doesn't.
    pub fn expression(&mut self, write: impl FnOnce(&mut Self)) {
        let id = self.draft.expressions;
        self.draft.expressions += 1;
        let (open, close) = if self.draft.grouped.contains(&id) { ("(", ")") } else { ("", "") };
        self.text(open);
        let start = self.offset();
        write(self);
        self.change.expressions.push((id, TextRange::new(start, self.offset())));
        self.text(close);
    }

    fn offset(&self) -> TextSize {
        TextSize::of(&self.change.text)
    }
}

impl Rewrite {
    /// Where a token of the old text now stands, unless an edit replaced it.
    pub fn kept(&self, token: TextRange) -> Option<TextRange> {
        let earlier = self.edits.partition_point(|edit| edit.range.end() <= token.start());
        if self.edits.get(earlier).is_some_and(|next| next.range.start() < token.end()) {
            return None;
        }
        let Some(last) = earlier.checked_sub(1) else { return Some(token) };
        Some(token - self.edits[last].range.end() + self.landed[last].end())
    }

    /// Where each copy of a token stands.
    pub fn copied(&self, token: TextRange) -> impl Iterator<Item = TextRange> {
        let earlier = self.copies.partition_point(|(from, _)| from.start() <= token.start());
        let lines = self.copies[..earlier].iter().rev();
        let lines = lines.take_while(move |(from, _)| from.contains_range(token));
        lines.map(move |&(from, to)| token - from.start() + to)
    }

    /// The new text of the edit that wrote this part of it.
    pub fn writer_of(&self, new: TextRange) -> Option<TextRange> {
        self.landed.iter().copied().find(|landed| landed.contains_range(new))
    }

    /// What, in the new text, covers every edit and this part of the old text.
    pub fn extent(&self, old: TextRange) -> TextRange {
        let ends = [old.start(), old.end()].map(|offset| self.kept(TextRange::empty(offset)));
        let parts = self.landed.iter().copied().chain(ends.into_iter().flatten());
        parts.reduce(TextRange::cover).unwrap_or(old)
    }
}
