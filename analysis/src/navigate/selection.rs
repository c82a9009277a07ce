//! The ranges through which a selection grows, read from the syntax tree alone.

use rowan::{GreenNodeData, NodeOrToken};
use syntax::{TextRange, TextSize};

use super::{Layout, language};
use crate::{Db, File};

const BRACKETS: [(char, char); 5] = [('(', ')'), ('[', ']'), ('{', '}'), ('⟨', '⟩'), ('"', '"')];

/// Innermost first, and the whole file last. Each holds the offset, and more than the one before.
pub fn selection_ranges(db: &dyn Db, file: File, offset: TextSize) -> Vec<TextRange> {
    let (language, text) = (language(db, file), file.text(db));
    let offset = offset.min(TextSize::of(text));
    let mut ranges = vec![TextRange::up_to(TextSize::of(text))];
    let mut around: Option<(&GreenNodeData, _)> = Some((&file.parse(db).green, TextSize::new(0)));
    while let Some((node, start)) = around.take() {
        let children = node.children().scan(start, |start, child| {
            let range = TextRange::at(*start, child.text_len());
            *start = range.end();
            Some((child, range))
        });
        let children: Vec<_> =
            children.filter(|(child, _)| language.layout(child.kind()) != Layout::Space).collect();
        if let [(NodeOrToken::Token(_), first), .., (NodeOrToken::Token(_), last)] = children[..] {
            ranges.extend(inside_brackets(text, first.cover(last)));
        }
        let touching = children.into_iter().filter(|(_, range)| range.contains_inclusive(offset));
        let Some((child, range)) =
            touching.max_by_key(|(_, range)| has_word_at(text, *range, offset))
        else {
            break;
        };
        ranges.push(range);
        match child {
            NodeOrToken::Node(node) => around = Some((node, range.start())),
            NodeOrToken::Token(_) => ranges.extend(inside_brackets(text, range)),
        }
    }
    growing(ranges, offset)
}

/// Between two tokens, a word wins over punctuation, and otherwise the later one.
fn has_word_at(text: &str, range: TextRange, offset: TextSize) -> bool {
    let (before, after) = text[range].split_at((offset - range.start()).into());
    after.chars().next().or(before.chars().next_back()).is_some_and(char::is_alphanumeric)
}

fn inside_brackets(text: &str, range: TextRange) -> Option<TextRange> {
    let strip = |(open, close)| Some((open, text[range].strip_prefix(open)?.strip_suffix(close)?));
    let (open, inside): (char, _) = BRACKETS.into_iter().find_map(strip)?;
    let indent = TextSize::of(inside) - TextSize::of(inside.trim_start());
    Some(TextRange::at(range.start() + TextSize::of(open) + indent, TextSize::of(inside.trim())))
}

/// Keeps, from the innermost outward, the ranges that add something.
fn growing(mut ranges: Vec<TextRange>, offset: TextSize) -> Vec<TextRange> {
    let whole = ranges[0];
    ranges.reverse();
    ranges
        .retain(|&range| range.contains_inclusive(offset) && (range == whole || !range.is_empty()));
    ranges.dedup_by(|outer, inner| outer == inner || !outer.contains_range(*inner));
    ranges
}
