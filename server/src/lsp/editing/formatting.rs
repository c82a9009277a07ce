//! The formatter's result as the smallest edits, so that cursors, marks and pinned results stay put.

use analysis::{Edit, TextRange, TextSize};
use tower_lsp::lsp_types::{Range, TextEdit, Url};

use crate::lsp::positions::difference;
use crate::lsp::workspace::Workspace;

/// For the whole document, or for the part of it that `range` touches.
pub fn format(workspace: &Workspace, uri: &Url, range: Option<Range>) -> Option<Vec<TextEdit>> {
    let (file, db) = (workspace.open_file(uri)?, &workspace.db);
    let (text, positions) = (file.text(db), workspace.positions(file));
    let mut edits = edits(text, &file.language(db).format(text));
    if let Some(range) = range.map(|range| positions.text_range(range)) {
        edits.retain(|edit| range.intersect(edit.range).is_some());
    }
    Some(edits.into_iter().map(|it| TextEdit::new(positions.range(it.range), it.text)).collect())
}

/// One for each run of spaces that differs. If anything else differs, one more covers the rest.
fn edits(whole: &str, mut new: &str) -> Vec<Edit> {
    let (mut old, mut edits) = (whole, Vec::new());
    let offset = |rest: &str| TextSize::of(whole) - TextSize::of(rest);
    while !(old.is_empty() && new.is_empty()) {
        let (old_word, new_word) = (old.trim_start(), new.trim_start());
        let spaces = [&old[..old.len() - old_word.len()], &new[..new.len() - new_word.len()]];
        if spaces[0] != spaces[1] {
            let range = TextRange::new(offset(old), offset(old_word));
            edits.push(Edit { range, text: spaces[1].into() });
        }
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

#[cfg(test)]
mod tests {
    use analysis::Fix;

    use super::*;

    #[test]
    fn edits_touch_only_what_differs() {
        for (old, new, count) in [
            ("a  b\r\nc", "a b\r\nc\r\n", 2),
            ("𝜋+𝜉 ", "𝜋 + 𝜉", 3),
            ("a  (b) c", "a b c", 2),
            ("", "\n", 1),
            ("same", "same", 0),
        ] {
            let fix = Fix { title: String::new(), edits: edits(old, new) };
            assert_eq!((&*fix.apply(old), fix.edits.len()), (new, count));
        }
    }
}
