//! The languages, and the way in to each one's parser.

use std::path::Path;

use rowan::TextRange;

use crate::{Parse, apple, futhark, heh};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Language {
    Futhark,
    Apple,
    Heh,
}

impl Language {
    pub const ALL: [Language; 3] = [Language::Futhark, Language::Apple, Language::Heh];

    /// The language that a file's ending stands for.
    pub fn from_path(path: &Path) -> Option<Language> {
        let extension = path.extension()?.to_str()?.to_ascii_lowercase();
        Self::ALL.into_iter().find(|language| language.extensions().contains(&extension.as_str()))
    }

    pub fn from_name(name: &str) -> Option<Language> {
        Self::ALL.into_iter().find(|language| language.name() == name)
    }

    /// The name on the command line, which is also LSP's language identifier.
    pub fn name(self) -> &'static str {
        match self {
            Language::Futhark => "futhark",
            Language::Apple => "apple",
            Language::Heh => "heh",
        }
    }

    /// File endings, without the dot.
    pub fn extensions(self) -> &'static [&'static str] {
        match self {
            Language::Futhark => &["fut"],
            Language::Apple => &["🍎", "🍏", "apple"],
            Language::Heh => &["heh"],
        }
    }

    pub fn parse(self, text: &str) -> Parse {
        match self {
            Language::Futhark => futhark::parse(text),
            Language::Apple => apple::parse(text),
            Language::Heh => heh::parse(text),
        }
    }

    /// What [`Language::parse`] gives for `old`'s text with `inserted` in the place of `deleted`,
    /// which must lie on character boundaries within that text.
    pub fn reparse(self, old: &Parse, deleted: TextRange, inserted: &str) -> Parse {
        self.reparse_to(old, deleted, &old.edited_text(deleted, inserted))
    }

    /// As [`Language::reparse`], for one who has the whole of the new text at hand.
    pub fn reparse_to(self, old: &Parse, deleted: TextRange, text: &str) -> Parse {
        match self {
            Language::Futhark => futhark::reparse_to(old, deleted, text),
            // A program is one expression, so there is no boundary to stop at.
            Language::Apple | Language::Heh => self.parse(text),
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn any_file_comes_back_from_its_tree_unchanged() {
        for (_, language, text) in crate::samples::by_folder(&["."]).concat() {
            assert_eq!(language.parse(&text).text(), text);
        }
    }
}
