//! Parses a long file on two threads.
//!
//! No rule looks past a `def`. So if the texts on either side of one each parse without error, their
//! declarations together are those of the whole.

use std::thread;

use crate::Parse;

/// A shorter text is parsed in a few milliseconds anyway.
const LEAST_BYTES: usize = 64 << 10;
/// Enough for the nesting limit.
const STACK_BYTES: usize = 64 << 20;

/// `None` if the text is short, broken, or has no blank line and `def` at the top level to be cut at.
pub(super) fn parse(text: &str, parse_whole: fn(&str) -> Parse) -> Option<Parse> {
    let middle =
        Some(text.floor_char_boundary(text.len() / 2)).filter(|_| text.len() > LEAST_BYTES)?;
    let mut starts = text[middle..].match_indices("\ndef ").map(|(at, _)| middle + at + 1);
    let seam = starts.find(|&at| text[..at].ends_with("\n\n") || text[..at].ends_with("\n\r\n"))?;
    let (left, right) = thread::scope(|scope| {
        let helper = thread::Builder::new().stack_size(STACK_BYTES);
        let right = helper.spawn_scoped(scope, || parse_whole(&text[seam..])).ok()?;
        Some((parse_whole(&text[..seam]), right.join().ok()?))
    })?;
    let (end, rest) = (left.green.children().len(), right.green.children().map(|it| it.to_owned()));
    let is_sound = left.errors.is_empty() && right.errors.is_empty();
    is_sound
        .then(|| Parse { green: left.green.splice_children(end..end, rest), errors: Vec::new() })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::futhark::parse_whole;

    #[test]
    fn halves_give_the_tree_of_the_whole_or_nothing() {
        let flat = "-- | One.\ndef a = 1\n\ndef b = [a,\n  2] -- Two.\n\n".repeat(1500);
        for text in [flat.clone(), flat.replace('\n', "\r\n")] {
            assert!(parse(&text, parse_whole) == Some(parse_whole(&text)));
        }
        for text in [format!("module m = {{\n{flat}}}"), format!("{flat}def c = (")] {
            assert!(parse(&text, parse_whole).is_none());
        }
    }
}
