//! Where one entry ends and the next starts.

use super::words::{tokens, words};
use super::{Entry, EntryKind, classify, code_length, dialect};
use crate::{Language, TextRange, TextSize};

const CLOSERS: [&str; 4] = [")", "]", "}", "⟩"];
/// No entry starts with one of these.
const CONNECTIVES: [&str; 7] = ["in", "then", "else", "do", "case", "|>", ","];

/// Whether a line belongs to the entry before it, whatever that is.
pub fn continues(language: Language, line: &str) -> bool {
    let is_connective = |word: &&str| CLOSERS.contains(word) || CONNECTIVES.contains(word);
    line.starts_with([' ', '\t']) || words(language, line).first().is_none_or(is_connective)
}

/// Whether an entry plainly needs more, as it does with a bracket open or an operator last.
pub fn is_unfinished(language: Language, text: &str) -> bool {
    let (Some(entry), Some(&last)) = (classify(language, text), tokens(language, text).last())
    else {
        return false;
    };
    let errors = syntax_errors(language, &text[..code_length(language, text).into()], &entry);
    let words = words(language, text);
    let count = |word: &str| words.iter().filter(|it| **it == word).count();
    let is_open = |(start, end): (&str, &str)| count(start) > count(end);
    let stops_short = !CLOSERS.contains(&&text[last])
        && errors.last().is_some_and(|error| error.end() >= last.end());
    !errors.is_empty()
        && (stops_short
            || words.iter().map(|word| nesting(language, word)).sum::<isize>() > 0
            || [("if", "else"), ("loop", "do")].into_iter().any(is_open))
}

/// The entries of a cell. Each unindented line starts one, unless the one before is unfinished.
pub fn split(language: Language, text: &str) -> Vec<TextRange> {
    let (mut entries, mut end) = (Vec::<TextRange>::new(), TextSize::new(0));
    for line in text.split_inclusive('\n') {
        let range = TextRange::at(end, TextSize::of(line.trim_end()));
        end += TextSize::of(line);
        match entries.last_mut() {
            _ if tokens(language, line).is_empty() => {}
            Some(last) if continues(language, line) || is_unfinished(language, &text[*last]) => {
                *last = last.cover(range)
            }
            _ => entries.push(range),
        }
    }
    entries
}

/// The parts of a text that white space divides, outside any brackets: a function and its arguments.
pub fn terms(language: Language, text: &str) -> Vec<TextRange> {
    let (mut terms, mut depth) = (Vec::<TextRange>::new(), 0);
    for token in tokens(language, text) {
        match terms.last_mut() {
            Some(last) if depth > 0 || last.end() == token.start() => *last = last.cover(token),
            _ => terms.push(token),
        }
        depth += nesting(language, &text[token]);
    }
    terms
}

fn syntax_errors(language: Language, text: &str, entry: &Entry) -> Vec<TextRange> {
    let (before, after) = match (language, entry.kind) {
        (_, EntryKind::Expression) | (Language::Futhark, _) => Default::default(),
        _ => dialect(language).around_binding(&entry.names),
    };
    let parse = match (language, entry.kind) {
        (Language::Futhark, EntryKind::Binding) => return Vec::new(),
        (Language::Futhark, EntryKind::Expression) => syntax::futhark::parse_expression(text),
        _ => language.parse(&format!("{before}{text}{after}")),
    };
    parse.errors.iter().filter_map(|it| it.range.checked_sub(TextSize::of(before))).collect()
}

fn nesting(language: Language, word: &str) -> isize {
    // Heh's brace has no partner.
    let opens = word.ends_with(['(', '[', '⟨']) || word.ends_with('{') && language != Language::Heh;
    isize::from(opens) - isize::from(CLOSERS.contains(&word))
}
