//! Code as its tokens, which tell cheaply what it may use and whether it has changed.

use std::hash::{DefaultHasher, Hash, Hasher};

use itertools::Itertools;
use rowan::{NodeOrToken, SyntaxKind};
use syntax::Parse;

use crate::navigate::Layout;
use crate::{Db, File, Language, TextRange, TextSize, support};

/// A top-level definition of a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Item {
    /// Its own, and those of its members.
    pub names: Vec<String>,
    pub words: Vec<String>,
    /// Comments and layout don't change it.
    pub digest: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenClass {
    Space,
    Comment,
    /// In Apple, a builtin.
    Keyword,
    Number,
    Text,
    Other,
}

/// The text of each token but white space and comments.
pub fn words(language: Language, text: &str) -> Vec<&str> {
    tokens(language, text).into_iter().map(|range| &text[range]).collect()
}

#[salsa::tracked(returns(deref))]
pub fn items(db: &dyn Db, file: File) -> Vec<Item> {
    let (language, text) = (file.language(db), file.text(db));
    let tokens = significant(language, file.parse(db));
    let item = |(names, range): (Vec<String>, TextRange)| {
        let later = &tokens[tokens.partition_point(|it| it.start() < range.start())..];
        let inside = later.iter().take_while(|it| it.end() <= range.end());
        let words = inside.map(|&it| &text[it]).collect_vec();
        Item::new(names, &words)
    };
    super::dialect(language).items(file.parse(db)).into_iter().map(item).collect()
}

impl Item {
    pub fn new(names: Vec<String>, words: &[&str]) -> Item {
        let mut hasher = DefaultHasher::new();
        words.hash(&mut hasher);
        let words = words.iter().unique().map(|&word| word.into()).collect();
        Item { names, words, digest: hasher.finish() }
    }
}

/// The range of each token but white space and comments.
pub fn tokens(language: Language, text: &str) -> Vec<TextRange> {
    significant(language, &language.parse(text))
}

/// Every token, as far as colours tell them apart.
pub fn classified(language: Language, text: &str) -> Vec<(TextRange, TokenClass)> {
    let class = |kind, word: &str| match support(language).layout(kind) {
        Layout::Space => TokenClass::Space,
        Layout::Comment => TokenClass::Comment,
        _ if super::dialect(language).is_keyword(kind) => TokenClass::Keyword,
        _ if word.starts_with(|it: char| it.is_ascii_digit()) => TokenClass::Number,
        _ if word.starts_with('"') => TokenClass::Text,
        _ => TokenClass::Other,
    };
    let all = kinds(&language.parse(text)).into_iter();
    all.map(|(range, kind)| (range, class(kind, &text[range]))).collect()
}

fn significant(language: Language, parse: &Parse) -> Vec<TextRange> {
    let is_code = |kind| !matches!(support(language).layout(kind), Layout::Space | Layout::Comment);
    kinds(parse).into_iter().filter(|&(_, kind)| is_code(kind)).map(|(range, _)| range).collect()
}

fn kinds(parse: &Parse) -> Vec<(TextRange, SyntaxKind)> {
    let (mut open, mut end, mut all) = (vec![parse.green.children()], TextSize::new(0), Vec::new());
    while let Some(children) = open.last_mut() {
        match children.next() {
            Some(NodeOrToken::Node(node)) => open.push(node.children()),
            Some(NodeOrToken::Token(token)) if !token.text().is_empty() => {
                all.push((TextRange::at(end, token.text_len()), token.kind()));
                end += token.text_len();
            }
            Some(NodeOrToken::Token(_)) => {}
            None => drop(open.pop()),
        }
    }
    all
}
