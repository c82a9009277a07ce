//! Reparsing agrees with a full parse, and leaves distant declarations alone.

use super::*;
use crate::futhark::{parse, reparse};
use crate::{TextRange, TextSize};

const INSERTIONS: &[&str] = &[
    "",
    "",
    " ",
    "\n",
    "\n  ",
    "x",
    "1",
    "(",
    ")",
    "{",
    "}",
    "[",
    "]",
    "=",
    "+",
    ",",
    ".",
    ":",
    "\"",
    "'",
    "--",
    "-- | a\n",
    "#[a]",
    "#[",
    "let ",
    "let a = 1\n",
    " in ",
    "def ",
    "\ndef a = 1\n",
    "local ",
    "module m = {\n",
    "val ",
    "if ",
    "case ",
    "\\",
    "`",
    "é",
    "import ",
    " with ",
];

fn range(start: usize, end: usize) -> TextRange {
    TextRange::new(TextSize::try_from(start).unwrap(), TextSize::try_from(end).unwrap())
}

#[test]
fn random_edits_give_the_tree_of_a_full_parse() {
    for seed in 0..100 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut old = parse(TOUR);
        for _ in 0..8 {
            let text = old.text();
            let start = text.floor_char_boundary(random.usize(..=text.len()));
            let length = *random.choice(&[0, 0, 1, 3, 40]).unwrap();
            let deleted = range(start, text.floor_char_boundary(start + length));
            let inserted = random.choice(INSERTIONS).unwrap();
            let (new, text) =
                (reparse(&old, deleted, inserted), old.edited_text(deleted, inserted));
            let full = parse(&text);
            assert_eq!(full.text(), text);
            assert_eq!(new.errors, full.errors, "{inserted:?} at {deleted:?} gave\n{text}");
            assert!(new.green == full.green, "{inserted:?} at {deleted:?} gave\n{text}");
            old = new;
        }
    }
}

#[test]
fn an_edit_in_a_module_rebuilds_only_its_neighbourhood() {
    let old = parse(TOUR);
    let at = TOUR.find("one + one").unwrap();
    let new = reparse(&old, range(at, at), "2 * ");
    let values = |parse: &Parse| -> Vec<_> {
        let nodes = SyntaxNode::new_root(parse.green.clone()).descendants();
        nodes.filter(|node| node.kind() == SyntaxKind::ValueDecl).collect()
    };
    let rebuilt = std::iter::zip(values(&old), values(&new))
        .filter(|(old, new)| !std::ptr::eq(old.green(), new.green()))
        .map(|(_, new)| new.to_string());
    assert_eq!(rebuilt.collect::<Vec<_>>(), ["def one = 1", "def two = 2 * one + one"]);
}
