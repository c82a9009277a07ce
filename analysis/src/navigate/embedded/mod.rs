//! Code that is run though the parser passes over it, such as the expression of a `>>>` comment.
//!
//! To answer a question about it, a [`Splice`] copies it into the program, at a place that sees
//! the same names. So no language resolves or types such code in a second way.

mod splice;
#[cfg(test)]
mod tests;

use syntax::{TextRange, TextSize};

use crate::navigate::Occurrence;
use crate::{Db, File, Span, support};
pub(crate) use splice::Splice;

/// The name to which a [`Host`] binds the code.
pub(crate) const HOST_NAME: &str = "skaldembedded";

pub const PROMPT: &str = ">>>";

/// One embedded expression, which may be empty or broken.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Snippet {
    pub range: TextRange,
    /// As long as `range`, with spaces for whatever there isn't code.
    pub code: String,
}

/// A place where a snippet can stand as ordinary code, and what must surround it there.
pub struct Host {
    pub offset: TextSize,
    pub before: String,
    pub after: &'static str,
}

/// What follows the `>>>` that starts a comment's text. A row of arrows is only an ornament.
pub fn prompted(comment: &str) -> Option<&str> {
    let code = comment.trim_start().strip_prefix(PROMPT)?;
    (!code.trim_start().starts_with('>')).then_some(code)
}

impl Snippet {
    pub(crate) fn new(start: TextSize, code: &str) -> Self {
        Self { range: TextRange::at(start, TextSize::of(code)), code: code.into() }
    }
}

/// What follows the marker on each line that is all comment, and where that line ends.
pub(crate) fn comment_lines<'t>(
    text: &'t str,
    marker: &'t str,
) -> impl Iterator<Item = (&'t str, TextSize)> {
    let mut end = TextSize::new(0);
    text.split_inclusive(['\n', '\r']).filter_map(move |line| {
        let content = line.trim_end_matches(['\n', '\r']);
        let content_end = end + TextSize::of(content);
        end += TextSize::of(line);
        let comment = content.trim_start_matches([' ', '\t', File::BYTE_ORDER_MARK]);
        Some((comment.strip_prefix(marker)?, content_end))
    })
}

#[salsa::tracked(returns(deref))]
fn snippets(db: &dyn Db, file: File) -> Vec<Snippet> {
    let language = support(file.language(db));
    let prompts =
        comment_lines(file.text(db), language.comment_marker()).filter_map(|(it, end)| {
            prompted(it).map(|code| Snippet::new(end - TextSize::of(code), code))
        });
    prompts.chain(language.test_code(db, file)).collect()
}

pub fn snippet_at(db: &dyn Db, file: File, offset: TextSize) -> Option<&Snippet> {
    snippets(db, file).iter().find(|it| it.range.contains_inclusive(offset))
}

/// The names in the snippets that are `wanted`.
pub(crate) fn occurrences(
    db: &dyn Db,
    file: File,
    wanted: impl Fn(&Snippet) -> bool,
) -> Vec<Occurrence> {
    let snippets: Vec<_> = snippets(db, file).iter().filter(|it| wanted(it)).collect();
    if snippets.is_empty() { Vec::new() } else { Splice::new(db, file, &snippets).occurrences() }
}

/// The snippet around a span with only spaces before it, so that its tree has the file's offsets.
pub(crate) fn isolated(db: &dyn Db, span: Span) -> Option<String> {
    let Snippet { range, code } = snippet_at(db, span.file, span.range.start())?;
    Some(" ".repeat(range.start().into()) + code)
}
