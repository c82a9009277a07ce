//! `@data.csv`, `@"my data.csv"` and `@data.csv.time`: the mention of a data file, which is one token in
//! every language. Only an expression that is typed for skald alone may hold one.

use std::path::Path;

/// Those at which a path without quotes ends.
pub const ENDINGS: [&str; 7] = ["csv", "tsv", "xlsx", "npz", "txt", "npy", "png"];
/// Those whose files may have named parts. After any other, a dot is the language's own.
const WITH_FIELDS: &[&str] = ENDINGS.split_at(5).0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mention<'t> {
    pub path: &'t str,
    pub field: Option<&'t str>,
    /// Of the whole token, in bytes.
    pub length: usize,
}

impl<'t> Mention<'t> {
    /// The one that `text` starts with.
    pub fn starting(text: &'t str) -> Option<Self> {
        let rest = text.strip_prefix('@')?;
        let (path, after) = match rest.strip_prefix('"') {
            Some(quoted) => {
                let (path, after) = quoted.split_at(quoted.find(['"', '\r', '\n'])?);
                (path, after.strip_prefix('"')?)
            }
            None => rest.split_at(bare_length(rest)?),
        };
        let name = after.strip_prefix('.').filter(|_| has_ending(path, WITH_FIELDS));
        let name = name.filter(|it| it.starts_with(|first: char| first.is_ascii_alphabetic()));
        let field = name.and_then(|it| it.split(|it| !is_in_name(it)).next());
        let length = text.len() - after.len() + field.map_or(0, |it| it.len() + 1);
        Some(Mention { path, field, length })
    }
}

/// Extends a token `@` to its whole mention, and tells whether there is one.
pub(crate) fn lex<'t, T: logos::Logos<'t, Source = str>>(lexer: &mut logos::Lexer<'t, T>) -> bool {
    let mention = Mention::starting(&lexer.source()[lexer.span().start..]);
    mention.map(|it| lexer.bump(it.length - 1)).is_some()
}

/// The shortest way to write a path after the `@`.
pub fn spelling(path: &str) -> String {
    if bare_length(path) == Some(path.len()) { path.into() } else { format!("\"{path}\"") }
}

pub fn has_ending(path: impl AsRef<Path>, endings: &[&str]) -> bool {
    path.as_ref()
        .extension()
        .is_some_and(|own| endings.iter().any(|it| own.eq_ignore_ascii_case(it)))
}

pub fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// Whether a path without quotes may hold it.
pub fn is_in_path(character: char) -> bool {
    character.is_alphanumeric() || "_-+./\\".contains(character)
}

fn bare_length(text: &str) -> Option<usize> {
    // Apple's `@.` is an operator.
    if !["/", "./", "../"].iter().any(|it| text.starts_with(it))
        && !text.starts_with(char::is_alphanumeric)
    {
        return None;
    }
    let run = text.split(|it| !is_in_path(it)).next()?;
    let ends = run.match_indices('.').filter_map(|(dot, _)| {
        let ending = run[dot + 1..].split(|it| !is_in_name(it)).next()?;
        ENDINGS.iter().any(|it| ending.eq_ignore_ascii_case(it)).then_some(dot + 1 + ending.len())
    });
    // A folder may be named as a file is.
    ends.clone().find(|&end| !run[end..].starts_with('/')).or(ends.clone().next())
}

#[cfg(test)]
mod tests {
    use super::Mention;

    #[test]
    fn a_mention_ends_at_the_first_known_ending_and_one_field() {
        for (text, expected) in [
            ("@data.csv)", Some(("data.csv", None, ")"))),
            ("@runs/v1.2.CSV.time.x", Some(("runs/v1.2.CSV", Some("time"), ".x"))),
            ("@../a.csvx.npy/2", Some(("../a.csvx.npy", None, "/2"))),
            ("@\"my data.xlsx\".a[0]", Some(("my data.xlsx", Some("a"), "[0]"))),
            ("@a.csv/b.csv.x", Some(("a.csv/b.csv", Some("x"), ""))),
            ("@m.npy.iv", Some(("m.npy", None, ".iv"))),
            ("@m.csv.[0]", Some(("m.csv", None, ".[0]"))),
            ("@.v", None),
            ("@data .csv", None),
            ("@\"open.csv\n\"", None),
        ] {
            let found = Mention::starting(text).map(|it| (it.path, it.field, &text[it.length..]));
            assert_eq!(found, expected, "{text}");
        }
    }
}
