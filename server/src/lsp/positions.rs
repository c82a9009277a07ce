//! Byte offsets to and from LSP's lines and columns, in whichever encoding the client counts.

use analysis::{Db, Edit, File, TextRange, TextSize};
use line_index::{LineIndex, WideEncoding, WideLineCol};
use tower_lsp::lsp_types::{Position, PositionEncodingKind, Range};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    #[default]
    Utf16,
    Utf32,
}

impl Encoding {
    /// The client's favourite among those that it offers.
    pub fn negotiate<'a>(mut offered: impl Iterator<Item = &'a str>) -> Encoding {
        let known = [Encoding::Utf8, Encoding::Utf16, Encoding::Utf32];
        let matching = |kind| known.into_iter().find(|encoding| encoding.kind().as_str() == kind);
        offered.find_map(matching).unwrap_or_default()
    }

    pub fn kind(self) -> PositionEncodingKind {
        match self {
            Encoding::Utf8 => PositionEncodingKind::UTF8,
            Encoding::Utf16 => PositionEncodingKind::UTF16,
            Encoding::Utf32 => PositionEncodingKind::UTF32,
        }
    }

    /// How many units the client counts in a text.
    pub fn width(self, text: &str) -> u32 {
        self.wide().map_or(text.len(), |wide| wide.measure(text)) as u32
    }

    fn wide(self) -> Option<WideEncoding> {
        match self {
            Encoding::Utf8 => None,
            Encoding::Utf16 => Some(WideEncoding::Utf16),
            Encoding::Utf32 => Some(WideEncoding::Utf32),
        }
    }
}

pub struct Positions<'a> {
    text: &'a str,
    index: &'a LineIndex,
    encoding: Encoding,
}

impl<'a> Positions<'a> {
    pub fn of(db: &'a dyn Db, file: File, encoding: Encoding) -> Self {
        Self::new(file.text(db), analysis::line_index(db, file), encoding)
    }

    pub fn new(text: &'a str, index: &'a LineIndex, encoding: Encoding) -> Self {
        Self { text, index, encoding }
    }

    /// A position past the end of its line, or of the text, means that end, as LSP says.
    pub fn offset(&self, position: Position) -> TextSize {
        let Some(line) = self.index.line(position.line) else {
            return self.index.len();
        };
        let content = self.text[line].trim_end_matches(['\r', '\n']);
        // No encoding has more units than UTF-8, and the bound keeps the sums below from overflowing.
        let at =
            WideLineCol { line: position.line, col: position.character.min(line.len().into()) };
        let narrowed = self.encoding.wide().and_then(|wide| self.index.to_utf8(wide, at));
        let column = narrowed.map_or(at.col, |at| at.col);
        let before = &content[..content.floor_char_boundary(column as usize)];
        line.start() + TextSize::of(before)
    }

    pub fn text_range(&self, range: Range) -> TextRange {
        TextRange::empty(self.offset(range.start)).cover_offset(self.offset(range.end))
    }

    /// The client's own edit. Where it cuts a surrogate pair, the half that stays becomes U+FFFD,
    /// which is as wide, so that later columns still agree.
    pub fn edit(&self, range: Range, mut text: String) -> Edit {
        let cut = |position: Position| {
            let start = self.offset(position);
            let pair = self.text[start.into()..].chars().next().filter(|it| it.len_utf16() == 2)?;
            let is_inside = self.position(start).character + 1 == position.character;
            (self.encoding == Encoding::Utf16 && is_inside).then(|| start + TextSize::of(pair))
        };
        let mut replaced = self.text_range(range);
        if cut(range.start).is_some() {
            text.insert(0, char::REPLACEMENT_CHARACTER);
        }
        if let Some(end) = cut(range.end) {
            text.push(char::REPLACEMENT_CHARACTER);
            replaced = replaced.cover_offset(end);
        }
        Edit { range: replaced, text }
    }

    pub fn position(&self, offset: TextSize) -> Position {
        let at = self.index.line_col(offset);
        let widened = self.encoding.wide().and_then(|wide| self.index.to_wide(wide, at));
        Position::new(at.line, widened.map_or(at.col, |at| at.col))
    }

    pub fn range(&self, range: TextRange) -> Range {
        Range::new(self.position(range.start()), self.position(range.end()))
    }
}

/// The one edit that turns `old` into `new`, without their common start and end.
pub fn difference(old: &str, new: &str) -> Edit {
    let same = |pair: &(char, char)| pair.0 == pair.1;
    let width = |pair: (char, char)| pair.0.len_utf8();
    let start: usize = old.chars().zip(new.chars()).take_while(same).map(width).sum();
    let (before, old, new) = (&old[..start], &old[start..], &new[start..]);
    let end: usize = old.chars().rev().zip(new.chars().rev()).take_while(same).map(width).sum();
    let range = TextRange::at(TextSize::of(before), TextSize::of(&old[..old.len() - end]));
    Edit { range, text: new[..new.len() - end].into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "a\r\n𝜋⍉x\r\n";

    fn offset(encoding: Encoding, line: u32, column: u32) -> u32 {
        Positions::new(TEXT, &LineIndex::new(TEXT), encoding)
            .offset(Position::new(line, column))
            .into()
    }

    #[test]
    fn each_encoding_counts_its_own_units() {
        let index = LineIndex::new(TEXT);
        for (encoding, column) in [(Encoding::Utf8, 7), (Encoding::Utf16, 3), (Encoding::Utf32, 2)]
        {
            assert_eq!(offset(encoding, 1, column), 10);
            let position = Positions::new(TEXT, &index, encoding).position(10.into());
            assert_eq!(position, Position::new(1, column));
        }
    }

    #[test]
    fn positions_outside_the_text_are_clamped() {
        assert_eq!(offset(Encoding::Utf16, 0, 2), 1);
        assert_eq!(offset(Encoding::Utf16, 1, u32::MAX), 11);
        assert_eq!(offset(Encoding::Utf16, 2, 5), 13);
        assert_eq!(offset(Encoding::Utf16, u32::MAX, 0), 13);
    }

    #[test]
    fn a_position_inside_a_character_means_its_start() {
        assert_eq!(offset(Encoding::Utf8, 1, 2), 3);
        assert_eq!(offset(Encoding::Utf16, 1, 1), 3);
    }
}
