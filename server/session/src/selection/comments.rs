//! Comments of the form `-- >>> expression`, and the comment lines below them that hold their results.

use analysis::navigate::embedded::prompted;
use analysis::{Edit, TextRange, TextSize};
use itertools::Itertools;

use crate::protocol::Status;

/// So that a comment shows the same random numbers as it writes, and as it did yesterday.
pub const SEED: u64 = 0;
/// Starts the written result of a run that failed.
pub const ERROR: &str = "error: ";
/// Starts each line of a written result, and so tells it from what the user wrote.
const RESULT: &str = "⇒";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Comment {
    /// From the marker to the end of the expression.
    pub range: TextRange,
    pub expression: TextRange,
}

/// The result that stands directly below a comment.
pub struct Written {
    pub text: String,
    /// Whether the user wrote it as a plain comment.
    pub is_bare: bool,
    end: TextSize,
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

/// The one whose line holds all of `range`.
pub fn at(text: &str, marker: &str, range: TextRange) -> Option<Comment> {
    let is_on_its_line = |comment: &Comment| {
        let between = TextRange::empty(range.start()).cover_offset(comment.range.start());
        let rest = &text[comment.range.end().into()..];
        let end = TextSize::of(rest.split_inclusive('\n').next().unwrap_or_default());
        !text[between].contains('\n') && range.end() <= comment.range.end() + end
    };
    all(text, marker).into_iter().find(is_on_its_line)
}

/// Those with nothing but comments and blank lines between them and the line of `offset`.
pub fn above(text: &str, marker: &str, offset: TextSize) -> Vec<Comment> {
    let line_start = text[..offset.into()].rfind('\n').map_or(0, |end| end + 1);
    let before = lines(&text[..line_start], TextSize::new(0)).collect_vec();
    let code = before.iter().rposition(|it| !it.content.is_empty() && it.comment(marker).is_none());
    before[code.map_or(0, |at| at + 1)..].iter().filter_map(|line| line.prompt(marker)).collect()
}

/// What is written for an answer. An error's lines and columns would soon be out of date there.
pub fn result_of(status: Status, text: &str) -> String {
    let title = text.lines().next().unwrap_or_default();
    let message = title.strip_prefix("error[").and_then(|rest| rest.split_once("]: "));
    match status {
        Status::Ok => text.into(),
        _ => format!("{ERROR}{}", message.map_or(title, |it| it.1)),
    }
}

/// If no line is marked as a result, `bare_lines` tells how many of the comment lines below are one.
pub fn written(
    text: &str,
    marker: &str,
    comment: &Comment,
    bare_lines: fn(&mut dyn Iterator<Item = &str>) -> usize,
) -> Option<Written> {
    let below = || {
        let all = lines(&text[comment.range.end().into()..], comment.range.end()).skip(1);
        all.map_while(|line| Some((line, line.comment(marker)?)))
    };
    let marked =
        below().map_while(|(line, it)| Some((line, it.strip_prefix(RESULT)?.trim_start())));
    let mut own = marked.collect_vec();
    let is_bare = own.is_empty();
    if is_bare {
        own.extend(below().take(bare_lines(&mut below().map(|it| it.1))));
    }
    let (last, _) = own.last()?;
    let end = last.start + TextSize::of(last.content);
    Some(Written { text: own.iter().map(|it| it.1).join("\n"), is_bare, end })
}

/// Puts `result` in comment lines directly below, in place of an earlier result.
pub fn with_result(text: &str, marker: &str, comment: &Comment, result: &str) -> Edit {
    let none = Written { text: String::new(), is_bare: false, end: comment.range.end() };
    let old = written(text, marker, comment, |_| 0).unwrap_or(none);
    in_place_of(text, marker, (comment, &old), result, false)
}

pub fn in_place_of(
    text: &str,
    marker: &str,
    (comment, old): (&Comment, &Written),
    result: &str,
    is_bare: bool,
) -> Edit {
    let (start, end) = (comment.range.start(), old.end);
    let lead = if is_bare { marker.into() } else { format!("{marker} {RESULT}") };
    let before = &text[..start.into()];
    let indentation = &before[before.trim_end_matches([' ', '\t']).len()..];
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let line = |line: &str| format!("{line_end}{indentation}{lead} {line}").trim_end().to_owned();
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

    fn rewritten(text: &str, result: &str) -> String {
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
            assert_eq!(rewritten(&before, "new"), format!("-- >>> a\n-- ⇒ new\n{stop}"));
            let first = rewritten(&format!("-- >>> a\n{stop}"), "new");
            assert_eq!(first, rewritten(&before, "new"));
        }
    }

    #[test]
    fn a_result_keeps_the_indentation_and_the_line_ends() {
        assert_eq!(
            rewritten("\t-- >>> a\r\nx\r\n", "1\n2"),
            "\t-- >>> a\r\n\t-- ⇒ 1\r\n\t-- ⇒ 2\r\nx\r\n"
        );
        assert_eq!(rewritten("\u{feff}-- >>> a", "1"), "\u{feff}-- >>> a\n-- ⇒ 1");
    }

    #[test]
    fn any_result_can_be_replaced_by_the_next() {
        assert_eq!(
            rewritten(&rewritten("-- >>> a\n", "x\n\n | y\n== z"), "1"),
            "-- >>> a\n-- ⇒ 1\n"
        );
    }

    #[test]
    fn code_cuts_a_comment_off_from_the_definitions_below() {
        let text = "-- >>> a\ndef a = 1\n-- >>> b\n-- 2\n\n-- >>>>>>\n-- >>> c\ndef b = 2";
        let found = above(text, "--", TextSize::of(text));
        assert_eq!(found.iter().map(|it| &text[it.expression]).collect_vec(), ["b", "c"]);
    }
}
