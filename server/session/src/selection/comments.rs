//! Comments of the form `-- >>> expression`, and the comment lines below them that hold their results.

use analysis::navigate::embedded::prompted;
use analysis::{Edit, TextRange, TextSize};
use itertools::Itertools;

/// Starts each line of a written result, and so tells it from what the user wrote.
const RESULT: &str = "⇒";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Comment {
    /// From the marker to the end of the expression.
    pub range: TextRange,
    pub expression: TextRange,
}

/// A line without its indentation and its end.
#[derive(Clone, Copy)]
struct Line<'a> {
    start: TextSize,
    content: &'a str,
}

pub fn all(text: &str, marker: &str) -> Vec<Comment> {
    // This runs at every keystroke, and most files have none.
    if !text.contains(">>>") {
        return Vec::new();
    }
    lines(text, TextSize::new(0)).filter_map(|line| line.prompt(marker)).collect()
}

/// Those with nothing but comments and blank lines between them and the line of `offset`.
pub fn above(text: &str, marker: &str, offset: TextSize) -> Vec<Comment> {
    let line_start = text[..offset.into()].rfind('\n').map_or(0, |end| end + 1);
    let before = lines(&text[..line_start], TextSize::new(0)).collect_vec();
    let code = before.iter().rposition(|it| !it.content.is_empty() && it.comment(marker).is_none());
    before[code.map_or(0, |at| at + 1)..].iter().filter_map(|line| line.prompt(marker)).collect()
}

/// Puts `result` in comment lines directly below, in place of an earlier result.
pub fn with_result(text: &str, marker: &str, comment: &Comment, result: &str) -> Edit {
    let (start, rest) = (comment.range.start(), &text[comment.range.end().into()..]);
    let is_result = |line: &Line<'_>| line.comment(marker).is_some_and(|it| it.starts_with(RESULT));
    let old = lines(rest, comment.range.end()).skip(1).take_while(is_result).last();
    let end = old.map_or(comment.range.end(), |line| line.start + TextSize::of(line.content));

    let before = &text[..start.into()];
    let indentation = &before[before.trim_end_matches([' ', '\t']).len()..];
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let line = |line: &str| {
        format!("{line_end}{indentation}{marker} {RESULT} {line}").trim_end().to_owned()
    };
    Edit {
        range: TextRange::new(comment.range.end(), end),
        text: result.lines().flat_map(|it| it.split('\r')).map(line).collect(),
    }
}

fn lines(text: &str, mut offset: TextSize) -> impl Iterator<Item = Line<'_>> {
    text.split_inclusive('\n').map(move |line| {
        let content = line.trim_start_matches([' ', '\t', '\u{feff}']);
        offset += TextSize::of(line);
        Line { start: offset - TextSize::of(content), content: content.trim_end() }
    })
}

impl<'a> Line<'a> {
    /// What follows the marker, if the line is a comment.
    fn comment(self, marker: &str) -> Option<&'a str> {
        Some(self.content.strip_prefix(marker)?.trim_start())
    }

    fn prompt(self, marker: &str) -> Option<Comment> {
        let expression = prompted(self.comment(marker)?)?.trim_start();
        let expression = Some(expression).filter(|it| !it.is_empty())?;
        let range = TextRange::at(self.start, TextSize::of(self.content));
        let expression = TextRange::new(range.end() - TextSize::of(expression), range.end());
        Some(Comment { range, expression })
    }
}

#[cfg(test)]
mod tests {
    use analysis::Fix;

    use super::*;

    fn written(text: &str, result: &str) -> String {
        let edit = with_result(text, "--", &all(text, "--")[0], result);
        Fix { title: String::new(), edits: vec![edit] }.apply(text)
    }

    #[test]
    fn a_result_replaces_an_earlier_one_and_nothing_else() {
        for stop in [
            "-- >>> b\n-- ⇒ 2",
            "-- Prose\n-- ⇒ more",
            "-- 42",
            "-- input { 2 } output { 2 }",
            "-- ==\n-- input {}",
            "-- | Doc",
            "--\n-- Prose",
            "def x = 1",
            "\n-- Prose",
        ] {
            let before = format!("-- >>> a\n-- ⇒ old\n-- ⇒  older\n{stop}");
            assert_eq!(written(&before, "new"), format!("-- >>> a\n-- ⇒ new\n{stop}"));
            let first = written(&format!("-- >>> a\n{stop}"), "new");
            assert_eq!(first, written(&before, "new"));
        }
    }

    #[test]
    fn a_result_keeps_the_indentation_and_the_line_ends() {
        assert_eq!(
            written("\t-- >>> a\r\nx\r\n", "1\n2"),
            "\t-- >>> a\r\n\t-- ⇒ 1\r\n\t-- ⇒ 2\r\nx\r\n"
        );
        assert_eq!(written("\u{feff}-- >>> a", "1"), "\u{feff}-- >>> a\n-- ⇒ 1");
    }

    #[test]
    fn any_result_can_be_replaced_by_the_next() {
        assert_eq!(written(&written("-- >>> a\n", "x\n\n | y\n== z"), "1"), "-- >>> a\n-- ⇒ 1\n");
    }

    #[test]
    fn code_cuts_a_comment_off_from_the_definitions_below() {
        let text = "-- >>> a\ndef a = 1\n-- >>> b\n-- 2\n\n-- >>>>>>\n-- >>> c\ndef b = 2";
        let found = above(text, "--", TextSize::of(text));
        assert_eq!(found.iter().map(|it| &text[it.expression]).collect_vec(), ["b", "c"]);
    }
}
