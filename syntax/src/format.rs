//! What formatting does in every language: it keeps the file's line ends, and gives a text that
//! means the same and that it would leave alone.

use rowan::{GreenNode, NodeOrToken};

use crate::{Language, Parse};

/// A layout follows the line breaks that it finds, and its own first pass may join some.
const MOST_PASSES: usize = 8;

/// One pass over a text whose lines end in `\n`.
type Pass = fn(&str) -> String;

impl Language {
    /// The text, laid out. Whatever has a syntax error stays as it is.
    pub fn format(self, text: &str) -> String {
        let (mark, rest) = text.split_at(text.len() - text.trim_start_matches('\u{feff}').len());
        let pass: Pass = match self {
            Language::Futhark => crate::futhark::format,
            Language::Apple => |text| tidy(Language::Apple, text, Parse::text),
            Language::Heh => |text| tidy(Language::Heh, text, crate::heh::respace),
        };
        let mut current =
            rest.split('\n').map(|line| line.trim_end_matches('\r')).collect::<Vec<_>>().join("\n");
        for _ in 0..MOST_PASSES {
            let next = pass(&current);
            if next == std::mem::replace(&mut current, next.clone()) {
                break;
            }
        }
        let uses_crlf = rest.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
        mark.to_owned() + &if uses_crlf { current.replace('\n', "\r\n") } else { current }
    }
}

/// For a language whose users lay it out by hand: no space at a line's end, no run of blank lines,
/// and one final line end. A program is one expression, so any error leaves all of it alone.
fn tidy(language: Language, text: &str, respace: fn(&Parse) -> String) -> String {
    let before = language.parse(text);
    let mut tidied = String::new();
    for line in respace(&before).trim_end().lines().map(str::trim_end) {
        if !line.is_empty() || !(tidied.is_empty() || tidied.ends_with("\n\n")) {
            tidied.extend([line, "\n"]);
        }
    }
    let is_safe = before.errors.is_empty()
        && outline(&before.green, |_| true) == outline(&language.parse(&tidied).green, |_| true);
    if is_safe { tidied } else { text.to_owned() }
}

/// A tree's nodes and its `wanted` tokens, in order, without white space.
pub(crate) fn outline(root: &GreenNode, wanted: impl Fn(rowan::SyntaxKind) -> bool) -> String {
    let (mut outline, mut open) = (String::new(), vec![root.children()]);
    while let Some(children) = open.last_mut() {
        match children.next() {
            Some(NodeOrToken::Node(node)) => {
                outline.extend(["(", &node.kind().0.to_string(), ":"]);
                open.push(node.children());
            }
            Some(NodeOrToken::Token(token)) if wanted(token.kind()) => {
                outline.extend(token.text().split_whitespace().flat_map(|word| [word, " "]));
            }
            Some(NodeOrToken::Token(_)) => {}
            None => {
                outline.push(')');
                open.pop();
            }
        }
    }
    outline
}

#[cfg(test)]
mod tests {
    use crate::Language::{Apple, Futhark, Heh};

    #[test]
    fn line_ends_and_a_byte_order_mark_are_kept() {
        assert_eq!(Futhark.format("\u{feff}def  a=\r\n1"), "\u{feff}def a =\r\n  1\r\n");
        assert_eq!(Futhark.format("def (\r\r\n  x"), "def (\r\n  x\r\n");
        assert_eq!(Apple.format("1 + \r\n 2"), "1 +\r\n 2\r\n");
    }

    #[test]
    fn an_empty_file_stays_empty() {
        for language in crate::Language::ALL {
            assert_eq!(language.format(""), "");
        }
    }

    #[test]
    fn heh_is_spaced_within_its_lines() {
        assert_eq!(
            Heh.format("letrec f=λ x . x+1 in  ; one\n   imap[2,3]{_ ( i ) :f i . [0]"),
            "letrec f = λx. x + 1 in  ; one\n   imap[2, 3] {_(i): f i.[0]\n"
        );
    }

    #[test]
    fn apple_keeps_its_own_layout() {
        assert_eq!(
            Apple.format("\n{ a ← 1;  -- one \n\n\n  a+a }\t"),
            "{ a ← 1;  -- one\n\n  a+a }\n"
        );
        assert_eq!(Apple.format("(1 + \n\n\n"), "(1 + \n\n\n");
    }
}
