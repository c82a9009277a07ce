//! Data in an expression that is typed for skald alone: the files that it mentions, the types that the code
//! around them asks for, and the other inputs that it uses.

use itertools::Itertools;
use rowan::cursor::{SyntaxNode, SyntaxToken};
use syntax::data::Mention;

use crate::{Db, Diagnostic, File, Language, Span};

/// As much as the code around some data says about its type, in no language's terms.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Wanted {
    #[default]
    Any,
    /// One of these machine types. The first is the one to convert to.
    Scalar(Vec<&'static str>),
    Array(Box<Wanted>),
    /// An array of any rank with these elements, or one of them alone.
    Elements(Box<Wanted>),
    Tuple(Vec<Wanted>),
    /// One that `is_open` may have other fields too.
    Record {
        fields: Vec<(String, Wanted)>,
        is_open: bool,
    },
}

/// Each mention of a data file, or else the first `@` that fails to be one.
pub fn mentions(db: &dyn Db, file: File) -> Result<Vec<(Span, Mention<'_>)>, Box<Diagnostic>> {
    let text = file.text(db);
    if !text.contains('@') {
        return Ok(Vec::new());
    }
    let found = tokens(db, file).filter(|it| it.text().starts_with('@') && it.text() != "@.");
    let mention = |token: SyntaxToken| {
        let span = Span { file, range: token.text_range() };
        Mention::starting(&text[span.range]).map(|it| (span, it)).ok_or_else(|| {
            let endings = syntax::data::ENDINGS.iter().join(", .");
            Diagnostic::error("syntax", span, "expected the path of a data file after `@`")
                .with_hint(format!(
                    "it ends in .{endings}; put any other in quotes, as in `@\"my data.in\"`"
                ))
                .into()
        })
    };
    found.map(mention).collect()
}

/// The error for a mention that nothing gives a value.
pub(crate) fn misplaced(span: Span) -> Diagnostic {
    Diagnostic::error("syntax", span, "a program can't name a data file")
        .with_hint("make the data a parameter, and name the file in an argument or a `>>>` comment")
}

/// The inputs that the expressions of others use, each after those that it uses itself. An input's own
/// name, and those of inputs that would need each other, keep the meaning that they have in the file.
pub(crate) fn shared(db: &dyn Db, inputs: &[(&str, Option<File>)]) -> Vec<usize> {
    let uses = |(user, &(_, source)): (usize, &(&str, Option<File>))| -> Vec<usize> {
        let words =
            source.filter(|_| inputs.len() > 1).map(|file| words(db, file)).unwrap_or_default();
        let named = inputs.iter().positions(|(name, _)| words.iter().any(|it| it.text() == *name));
        named.filter(|&used| used != user).collect()
    };
    let uses = inputs.iter().enumerate().map(uses).collect_vec();
    let (mut waiting, mut ordered) = (uses.concat().into_iter().unique().collect_vec(), Vec::new());
    while let Some(at) =
        waiting.iter().position(|&it| uses[it].iter().all(|it| ordered.contains(it)))
    {
        ordered.push(waiting.remove(at));
    }
    ordered
}

/// The tokens that may be variables, which Futhark's fields aren't.
fn words(db: &dyn Db, file: File) -> Vec<SyntaxToken> {
    let is_field = |token: &SyntaxToken| {
        let before = &file.text(db)[..token.text_range().start().into()];
        file.language(db) == Language::Futhark && before.ends_with('.') && !before.ends_with("..")
    };
    tokens(db, file)
        .filter(|it| it.text().starts_with(char::is_alphabetic) && !is_field(it))
        .collect()
}

fn tokens(db: &dyn Db, file: File) -> impl Iterator<Item = SyntaxToken> {
    let root = SyntaxNode::new_root(file.parse(db).green.clone());
    root.descendants_with_tokens().filter_map(rowan::NodeOrToken::into_token)
}
