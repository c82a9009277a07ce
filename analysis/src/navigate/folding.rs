//! The runs of lines that an editor can fold, read from the syntax tree alone.

use std::cmp::Reverse;

use line_index::LineIndex;
use rowan::NodeOrToken;
use syntax::{TextRange, TextSize};

use super::{Layout, language};
use crate::{Db, File};

/// Lines count from 0. The first stays in view, and the last is hidden.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fold {
    pub first_line: u32,
    pub last_line: u32,
    pub kind: FoldKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FoldKind {
    Code,
    Comment,
    Imports,
}

/// In source order. No two start on one line, and two that share a line are nested.
pub fn folds(db: &dyn Db, file: File) -> Vec<Fold> {
    let lines = Lines { text: file.text(db), index: crate::line_index(db, file) };
    let (blocks, mut comments) = blocks_and_comments(db, file);
    comments.retain(|&comment| lines.before(comment.start()).is_empty());
    let imports = language(db, file).written_imports(db, file).into_iter().map(|it| it.whole);
    let mut all = lines.runs(imports, FoldKind::Imports);
    all.extend(lines.runs(comments, FoldKind::Comment));
    all.extend(blocks.into_iter().map(|range| lines.block(range)));
    all.retain(|fold| fold.first_line < fold.last_line);
    all.sort_by_key(|fold| (fold.first_line, Reverse(fold.last_line)));
    all.dedup_by_key(|fold| fold.first_line);
    nested(all)
}

/// Enters only the nodes that take several lines.
fn blocks_and_comments(db: &dyn Db, file: File) -> (Vec<TextRange>, Vec<TextRange>) {
    let (language, text) = (language(db, file), file.text(db));
    let (mut blocks, mut comments) = (Vec::new(), Vec::new());
    let mut pending = vec![(&*file.parse(db).green, TextSize::new(0))];
    while let Some((node, mut start)) = pending.pop() {
        for child in node.children() {
            let (range, layout) =
                (TextRange::at(start, child.text_len()), language.layout(child.kind()));
            match child {
                NodeOrToken::Node(node) if text[range].contains('\n') => {
                    pending.push((node, start));
                    blocks.extend((layout == Layout::Block).then_some(range));
                }
                _ => comments.extend((layout == Layout::Comment).then_some(range)),
            }
            start = range.end();
        }
    }
    comments.sort_by_key(|range| range.start());
    (blocks, comments)
}

/// Where one fold ends on the line that starts the next, it gives that line up.
fn nested(mut folds: Vec<Fold>) -> Vec<Fold> {
    let mut open = Vec::<usize>::new();
    for index in 0..folds.len() {
        let Fold { first_line, last_line, .. } = folds[index];
        while let Some(ended) = open.pop_if(|outer| folds[*outer].last_line < last_line) {
            let ended = &mut folds[ended];
            ended.last_line = ended.last_line.min(first_line - 1);
        }
        open.push(index);
    }
    folds.retain(|fold| fold.first_line < fold.last_line);
    folds
}

struct Lines<'a> {
    text: &'a str,
    index: &'a LineIndex,
}

impl Lines<'_> {
    fn fold(&self, range: TextRange, kind: FoldKind) -> Fold {
        let line = |offset| self.index.line_col(offset).line;
        Fold { first_line: line(range.start()), last_line: line(self.trimmed_end(range)), kind }
    }

    /// A last line that starts by closing a bracket stays in view.
    fn block(&self, range: TextRange) -> Fold {
        let fold = self.fold(range, FoldKind::Code);
        let closes = self.before(self.trimmed_end(range)).starts_with([')', ']', '}', '⟩']);
        Fold { last_line: fold.last_line.saturating_sub(closes.into()), ..fold }
    }

    /// Joins the ranges that are on consecutive lines.
    fn runs(&self, ranges: impl IntoIterator<Item = TextRange>, kind: FoldKind) -> Vec<Fold> {
        let mut runs = Vec::<Fold>::new();
        for fold in ranges.into_iter().map(|range| self.fold(range, kind)) {
            match runs.last_mut() {
                Some(run) if fold.first_line <= run.last_line + 1 => run.last_line = fold.last_line,
                _ => runs.push(fold),
            }
        }
        runs
    }

    fn trimmed_end(&self, range: TextRange) -> TextSize {
        range.start() + TextSize::of(self.text[range].trim_end())
    }

    /// What its line holds before an offset, without the indentation.
    fn before(&self, offset: TextSize) -> &str {
        let start = offset - TextSize::new(self.index.line_col(offset).col);
        self.text[TextRange::new(start, offset)].trim_start()
    }
}
