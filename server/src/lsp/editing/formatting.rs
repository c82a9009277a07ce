//! The formatter's result as the smallest edits, so that cursors, marks and pinned results stay put.

use std::mem::replace;

use analysis::{Edit, Fix, Language, TextRange, TextSize};
use itertools::Itertools;
use tower_lsp::lsp_types::{Range, TextEdit, Url};

use crate::lsp::positions::difference;
use crate::lsp::workspace::Workspace;

/// The tokens that a formatter may add, drop or exchange.
const OPTIONAL: [&str; 4] = [",", "in", "let", "def"];

/// For the whole document, or for the lines that `range` touches.
pub fn format(workspace: &Workspace, uri: &Url, range: Option<Range>) -> Option<Vec<TextEdit>> {
    let (file, db) = (workspace.open_file(uri)?, &workspace.db);
    let positions = workspace.positions(file);
    let edits = edits(file.language(db), file.text(db), range.map(|it| positions.text_range(it)));
    Some(edits.into_iter().map(|it| TextEdit::new(positions.range(it.range), it.text)).collect())
}

fn edits(language: Language, text: &str, range: Option<TextRange>) -> Vec<Edit> {
    let formatted = language.format(text);
    let (old, new) = (Tokens::of(language, text), Tokens::of(language, &formatted));
    let mut edits = old.edits_to(&new);
    let Some(lines) = range.map(|range| whole_lines(text, range)) else { return edits };
    edits.retain(|edit| lines.contains_range(edit.range) && !joins_next(text, lines, edit));
    // Some edits hold only together, such as the two that move a comment.
    let fix = Fix { title: String::new(), edits };
    if old.means_the_same(&Tokens::of(language, &fix.apply(text))) { fix.edits } else { Vec::new() }
}

/// With their line ends. A range that stops at the start of a line leaves that line out.
fn whole_lines(text: &str, range: TextRange) -> TextRange {
    let start = text[..range.start().into()].rfind('\n').map_or(0, |end| end + 1);
    let last = usize::from(range.end()) - usize::from(text[range].ends_with('\n'));
    let end = text[last..].find('\n').map_or(text.len(), |length| last + length + 1);
    TextRange::new(TextSize::of(&text[..start]), TextSize::of(&text[..end]))
}

/// Whether the edit reaches the start of the line after `lines`.
fn joins_next(text: &str, lines: TextRange, edit: &Edit) -> bool {
    edit.range.end() == lines.end() && text[lines].ends_with('\n')
}

struct Tokens<'a> {
    text: &'a str,
    /// Those that formatting always keeps, in the same order.
    kept: Vec<TextRange>,
    comments: Vec<&'a str>,
    errors: usize,
}

impl<'a> Tokens<'a> {
    fn of(language: Language, text: &'a str) -> Self {
        let (parse, marker) = (language.parse(text), analysis::support(language).comment_marker());
        let (comments, kept): (Vec<_>, Vec<_>) = parse
            .token_ranges()
            .filter(|&range| !text[range].trim().is_empty() && !OPTIONAL.contains(&&text[range]))
            .partition(|&range| text[range].starts_with(marker));
        let comments = comments.into_iter().map(|range| text[range].trim_end()).collect();
        Tokens { text, kept, comments, errors: parse.errors.len() }
    }

    fn means_the_same(&self, other: &Tokens<'_>) -> bool {
        let kept = self.kept.iter().map(|&range| &self.text[range]);
        kept.eq(other.kept.iter().map(|&range| &other.text[range]))
            && (&self.comments, self.errors) == (&other.comments, other.errors)
    }

    /// No edit reaches across a token that is kept.
    fn edits_to(&self, new: &Tokens<'_>) -> Vec<Edit> {
        let same = self.kept.iter().zip(&new.kept).filter(|(a, b)| self.text[**a] == new.text[**b]);
        let [start, old_end, new_end] =
            ["", self.text, new.text].map(|it| TextRange::empty(TextSize::of(it)));
        let posts = itertools::chain!([(&start, &start)], same, [(&old_end, &new_end)]);
        let gaps = posts.tuple_windows().flat_map(|(from, to)| {
            let (old, offset) =
                (&self.text[TextRange::new(from.0.end(), to.0.start())], from.0.end());
            let edits = gap_edits(old, &new.text[TextRange::new(from.1.end(), to.1.start())]);
            edits.into_iter().map(move |edit| Edit { range: edit.range + offset, ..edit })
        });
        gaps.collect()
    }
}

/// Those of each run of spaces that differs. If anything else differs, one more covers the rest.
fn gap_edits(whole: &str, mut new: &str) -> Vec<Edit> {
    let (mut old, mut edits) = (whole, Vec::new());
    let offset = |rest: &str| TextSize::of(whole) - TextSize::of(rest);
    while old != new {
        let (old_word, new_word) = (old.trim_start(), new.trim_start());
        let spaces = [&old[..old.len() - old_word.len()], &new[..new.len() - new_word.len()]];
        edits.extend(space_edits(offset(old), spaces));
        let pairs = old_word.chars().zip(new_word.chars());
        let same = pairs.take_while(|(a, b)| a == b && !a.is_whitespace());
        let length: usize = same.map(|(it, _)| it.len_utf8()).sum();
        if length == 0 && old_word != new_word {
            let rest = difference(old_word, new_word);
            edits.push(Edit { range: rest.range + offset(old_word), ..rest });
            break;
        }
        (old, new) = (&old_word[length..], &new_word[length..]);
    }
    edits
}

/// Where a line break stays, the line's end, the blank lines and the indentation change separately.
fn space_edits(start: TextSize, [old, new]: [&str; 2]) -> Vec<Edit> {
    fn lines(spaces: &str) -> Option<[&str; 3]> {
        let (first, last) = (spaces.find(['\r', '\n'])?, spaces.rfind('\n')? + 1);
        Some([&spaces[..first], &spaces[first..last], &spaces[last..]])
    }
    let edit = |start, old: &str, new: &str| {
        let range = TextRange::at(start, TextSize::of(old));
        (old != new).then(|| Edit { range, text: new.into() })
    };
    let Some((old, new)) = lines(old).zip(lines(new)) else {
        return edit(start, old, new).into_iter().collect();
    };
    let starts =
        old.iter().scan(start, |next, part| Some(replace(next, *next + TextSize::of(*part))));
    let edits = itertools::izip!(starts, old, new).filter_map(|(at, old, new)| edit(at, old, new));
    edits.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Formats what is between `«` and `»`, or else everything.
    fn formatted(language: Language, marked: &str) -> String {
        let text = marked.replace(['«', '»'], "");
        let range = marked.find('«').zip(marked.replace('«', "").find('»'));
        let range =
            range.map(|(start, end)| TextRange::new((start as u32).into(), (end as u32).into()));
        Fix { title: String::new(), edits: edits(language, &text, range) }.apply(&text)
    }

    #[test]
    fn the_edits_give_the_formatter_s_text() {
        for (language, text) in [
            (
                Language::Futhark,
                "let a=[1,2,] -- 𝜋 \r\n\r\n\r\n  let b =\n let x=1 in\n let y=2 in x",
            ),
            (Language::Apple, "\n𝜋+𝜉 "),
            (Language::Heh, "letrec f=λ x . x+1 in  ; one\n  f 2"),
            (Language::Futhark, ""),
        ] {
            assert_ne!(language.format(text) == text, !text.is_empty());
            assert_eq!(formatted(language, text), language.format(text));
        }
    }

    #[test]
    fn a_range_changes_its_own_lines_alone() {
        for (marked, expected) in [
            ("let a=1\n\nlet «b=»2\n\nlet c=3", "let a=1\n\ndef b = 2\n\nlet c=3"),
            (
                "let a=1  \r\n\r\n«  def b=2  \r\n»\r\n  let c=3",
                "let a=1  \r\n\r\ndef b = 2\r\n\r\n  let c=3",
            ),
        ] {
            assert_eq!(formatted(Language::Futhark, marked), expected);
        }
    }
}
