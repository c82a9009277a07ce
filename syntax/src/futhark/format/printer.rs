//! The output, its indentation, and the comments, which go back in ahead of the token that they
//! came before.

use rowan::{TextRange, TextSize};

use crate::SyntaxError;
use crate::futhark::{SyntaxKind, SyntaxNode};

const STEP: usize = 2;

pub(super) struct Printer<'t> {
    text: &'t str,
    line_ends: Vec<TextSize>,
    /// Where each syntax error starts, in order.
    errors: Vec<TextSize>,
    /// Those still to be written, the next one last.
    comments: Vec<Comment>,
    out: String,
    column: usize,
    indent: usize,
    pending: Gap,
    /// The end of what was written last, in the source.
    written: TextSize,
}

#[derive(Clone, Copy)]
struct Comment {
    range: TextRange,
    /// A line of a test block counts only at the margin, so it keeps its column.
    is_test: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Gap {
    None,
    Space,
    Line,
    Blank,
}

impl<'t> Printer<'t> {
    pub fn new(text: &'t str, root: &SyntaxNode, errors: &[SyntaxError]) -> Self {
        let line_ends = text.match_indices(['\n', '\r']).map(|(at, _)| TextSize::new(at as u32));
        let mut printer = Printer {
            text,
            line_ends: line_ends.collect(),
            errors: errors.iter().map(|error| error.range.start()).collect(),
            comments: Vec::new(),
            out: String::with_capacity(text.len()),
            column: 0,
            indent: 0,
            pending: Gap::None,
            written: TextSize::default(),
        };
        printer.comments = printer.find_comments(root);
        printer
    }

    fn find_comments(&self, root: &SyntaxNode) -> Vec<Comment> {
        let tokens = root.descendants_with_tokens();
        let ranges = tokens
            .filter(|token| matches!(token.kind(), SyntaxKind::Comment | SyntaxKind::DocComment))
            .map(|token| token.text_range());
        let ranges: Vec<TextRange> = ranges.collect();
        let adjoin = |a: &TextRange, b: &TextRange| {
            self.line_of(b.start()) == self.line_of(a.end()) + 1 && self.starts_line(b.start())
        };
        let runs = ranges.chunk_by(adjoin).flat_map(|run| {
            let mut lines = run.iter().flat_map(|&range| self.text[range].lines());
            let is_test = lines.any(|line| line.trim().trim_start_matches('-').trim() == "==");
            run.iter().map(move |&range| Comment { range, is_test })
        });
        runs.collect::<Vec<_>>().into_iter().rev().collect()
    }

    pub fn finish(mut self) -> String {
        self.line();
        self.comments_before(TextSize::of(self.text));
        if !self.out.is_empty() {
            self.out.push('\n');
        }
        self.out
    }
}

/// Questions about the source.
impl Printer<'_> {
    pub fn line_of(&self, offset: TextSize) -> usize {
        self.line_ends.partition_point(|&end| end < offset)
    }

    pub fn spans_lines(&self, range: TextRange) -> bool {
        self.line_of(range.start()) != self.line_of(range.end())
    }

    /// The white space before an offset, if nothing else is on its line there.
    pub fn margin(&self, offset: TextSize) -> Option<&str> {
        let before = &self.text[..usize::from(offset)];
        let rest = before.trim_end_matches([' ', '\t']);
        (rest.is_empty() || rest.ends_with(['\n', '\r'])).then(|| &before[rest.len()..])
    }

    fn starts_line(&self, offset: TextSize) -> bool {
        self.margin(offset).is_some()
    }

    /// Recovery can leave white space at the end of a node.
    pub fn trimmed(&self, range: TextRange) -> TextRange {
        TextRange::at(range.start(), TextSize::of(self.text[range].trim_end()))
    }

    /// Where the errors start that do so in this range, ends included.
    pub fn errors_in(&self, range: TextRange) -> &[TextSize] {
        let from = self.errors.partition_point(|&start| start < range.start());
        &self.errors[from..self.errors.partition_point(|&start| start <= range.end())]
    }

    /// Whether a blank line, or a line of comment, comes between what was written and an offset.
    pub fn is_set_apart(&self, offset: TextSize) -> bool {
        self.line_of(offset) > self.line_of(self.written) + 1
    }
}

/// Writing.
impl Printer<'_> {
    pub fn space(&mut self) {
        self.pending = self.pending.max(Gap::Space);
    }

    pub fn line(&mut self) {
        self.pending = self.pending.max(Gap::Line);
    }

    pub fn blank_line(&mut self) {
        self.pending = Gap::Blank;
    }

    pub fn gap(&mut self, spread: bool) {
        if spread { self.line() } else { self.space() }
    }

    pub fn indented(&mut self, write: impl FnOnce(&mut Self)) {
        self.with_indent(self.indent + STEP, write);
    }

    /// Further lines start in the column of the next token.
    pub fn aligned(&mut self, write: impl FnOnce(&mut Self)) {
        let column = match self.pending {
            Gap::None => self.column,
            Gap::Space => self.column + 1,
            Gap::Line | Gap::Blank => self.indent,
        };
        self.with_indent(column, write);
    }

    fn with_indent(&mut self, indent: usize, write: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.indent, indent);
        write(self);
        self.indent = outer;
    }

    /// Writes `text` for the token in this range.
    pub fn write(&mut self, range: TextRange, text: &str) {
        self.comments_before(range.start());
        let is_symbol = |c: char| "+-*/%=!><|&^".contains(c);
        // `- -x` would become a comment.
        if self.written < range.start()
            && text.starts_with(is_symbol)
            && self.out.ends_with(is_symbol)
            && !self.out[..self.out.len() - 1].ends_with("..")
        {
            self.space();
        }
        self.put(text);
        self.written = range.end();
    }

    /// Copies source text as it is, from its own column if it starts a line.
    pub fn copy(&mut self, range: TextRange) {
        self.comments_before(range.start());
        let text = self.text;
        match self.margin(range.start()).map(str::len) {
            Some(margin) => {
                self.line();
                let with_margin = &text[usize::from(range.start()) - margin..range.end().into()];
                self.with_indent(0, |p| p.put(with_margin));
            }
            None => self.put(&text[range]),
        }
        while self.comments.pop_if(|comment| comment.range.start() < range.end()).is_some() {}
        self.written = range.end();
    }

    /// A remark after `item,` is about that item, and stays with it when the comma moves down.
    pub fn hoist_remark(&mut self, comma: TextRange, next: Option<TextRange>) {
        let Some(remark) = self.comments.last().map(|comment| comment.range) else { return };
        if !self.starts_line(comma.start())
            && self.line_of(remark.start()) == self.line_of(comma.start())
            && next.is_some_and(|next| remark.start() < next.start())
        {
            self.comments_before(remark.end());
        }
    }

    pub fn comments_before(&mut self, offset: TextSize) {
        while let Some(comment) = self.comments.pop_if(|comment| comment.range.start() < offset) {
            let after = self.comment(comment);
            let next = self.comments.last().map_or(offset, |next| next.range.start().min(offset));
            self.pending = after.max(if self.is_set_apart(next) { Gap::Blank } else { Gap::Line });
        }
    }

    /// Gives the gap that is still owed after it.
    fn comment(&mut self, Comment { range, is_test }: Comment) -> Gap {
        let mut owed = Gap::None;
        if self.is_set_apart(range.start()) && self.indent == 0 {
            self.blank_line();
        }
        if is_test && self.starts_line(range.start()) {
            self.copy(range);
            return owed;
        }
        if !self.starts_line(range.start()) || self.pending < Gap::Line && !self.out.is_empty() {
            let hugs = self.pending == Gap::None && self.out.ends_with('(');
            owed = std::mem::replace(&mut self.pending, if hugs { Gap::None } else { Gap::Space });
        }
        for line in self.text[range].lines() {
            self.put(line.trim());
            self.line();
        }
        self.written = range.end();
        owed
    }

    fn put(&mut self, text: &str) {
        let gap = match std::mem::replace(&mut self.pending, Gap::None) {
            _ if self.out.is_empty() => String::new(),
            Gap::None => String::new(),
            Gap::Space => " ".into(),
            Gap::Line => format!("\n{:1$}", "", self.indent),
            Gap::Blank => format!("\n\n{:1$}", "", self.indent),
        };
        for piece in [&gap[..], text] {
            self.column = match piece.rsplit_once('\n') {
                Some((_, last)) => last.chars().count(),
                None => self.column + piece.chars().count(),
            };
            self.out.push_str(piece);
        }
    }
}
