//! Reads the `-- ==` comment blocks in which a Futhark file states its tests.

use std::ops::Range;

use analysis::with_line_feeds;

use crate::formats::futhark::{BadValue, Reader};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Spec {
    pub tags: Vec<String>,
    /// The program must not check, with an error that matches this pattern.
    pub rejected: Option<String>,
    pub cases: Vec<Case>,
    pub properties: Vec<Property>,
    /// Expectations that skald has no way to judge.
    pub unjudged: Vec<&'static str>,
    /// Where the path of each data file stands.
    pub paths: Vec<Range<usize>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Case {
    /// Where it starts in the file.
    pub position: usize,
    /// Among those of its block, from 0.
    pub number: usize,
    pub entry: String,
    pub name: Option<String>,
    pub tags: Vec<String>,
    pub input: Source,
    pub expected: Expected,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Property {
    /// Where its line starts in the file.
    pub position: usize,
    pub entry: String,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    /// What stands between braces, as a range of [`uncommented`] text.
    Inline(Range<usize>),
    File(String),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Expected {
    Success,
    /// Whatever the reference compiler gives.
    Auto,
    Output(Source),
    /// With a pattern for its message, which may be empty.
    Failure(String),
}

impl Case {
    pub fn has_tag(&self, tag: &str) -> bool {
        self.tags.iter().any(|it| it == tag)
    }
}

/// The file with each line's leading `--` blanked, so that positions in the two agree.
pub fn uncommented(text: &str) -> String {
    let blank =
        |line: &str| line.strip_prefix("--").map_or(line.to_owned(), |rest| format!("  {rest}"));
    with_line_feeds(text).split_inclusive('\n').map(blank).collect()
}

/// `plain` is the [`uncommented`] `text`.
pub fn parse(text: &str, plain: &str) -> Result<Spec, BadValue> {
    let (mut spec, mut is_first) = (Spec::default(), true);
    for (header, end) in headers(&with_line_feeds(text)) {
        let mut block = Block { text: &plain[..end], position: header.start, paths: Vec::new() };
        match header.kind {
            HeaderKind::Exact => block.parse(&mut spec, std::mem::take(&mut is_first))?,
            _ if !block.states_tests() => {}
            HeaderKind::Misspelt => {
                spec.unjudged.push("a block that doesn't start with exactly `-- ==`")
            }
            HeaderKind::Rule => {
                return Err(block.fail("a test block starts with `-- ==`, with two signs"));
            }
        }
        spec.paths.extend(block.paths);
    }
    Ok(spec)
}

/// Where a file's test blocks name data files.
pub fn data_paths(text: &str) -> Vec<Range<usize>> {
    parse(text, &uncommented(text)).map(|spec| spec.paths).unwrap_or_default()
}

struct Header {
    kind: HeaderKind,
    /// Just after its signs.
    start: usize,
}

/// Only the first starts a block. The others are ornaments, unless tests follow them.
#[derive(Clone, Copy, PartialEq)]
enum HeaderKind {
    Exact,
    /// With no space or several, which the reference takes for a plain comment.
    Misspelt,
    /// With more than two signs.
    Rule,
}

/// The header that counts in each run of comment lines, and where that run ends.
fn headers(text: &str) -> Vec<(Header, usize)> {
    let (mut found, mut open, mut offset) = (Vec::new(), None::<Header>, 0);
    for line in text.split_inclusive('\n').chain([""]) {
        if !line.starts_with("--") {
            found.extend(open.take().map(|header| (header, offset)));
        } else if open.as_ref().is_none_or(|header| header.kind != HeaderKind::Exact) {
            let signs = line[2..].trim_start();
            let rest = signs.trim_start_matches('=');
            let kind = match (line.starts_with("-- =="), signs.len() - rest.len()) {
                (true, 2) => Some(HeaderKind::Exact),
                (true, _) => Some(HeaderKind::Rule),
                (false, 2..) => Some(HeaderKind::Misspelt),
                (false, _) => None,
            };
            open =
                kind.map(|kind| Header { kind, start: offset + line.len() - rest.len() }).or(open);
        }
        offset += line.len();
    }
    found
}

#[derive(Clone)]
struct Block<'a> {
    /// Ends where the block does.
    text: &'a str,
    position: usize,
    paths: Vec<Range<usize>>,
}

impl<'a> Block<'a> {
    /// What concerns the whole file stands in its first block, before any case.
    fn parse(&mut self, spec: &mut Spec, mut is_first: bool) -> Result<(), BadValue> {
        let (mut entries, mut number) = (vec!["main"], 0);
        while !self.rest().is_empty() {
            let start = self.clone();
            let at_top = |what: &str| match is_first && spec.cases.is_empty() {
                true => Ok(()),
                false => Err(start.fail(format!(
                    "{what} concerns the whole file, so it belongs at the top of the first block"
                ))),
            };
            if spec.rejected.is_some() {
                return Err(self.fail("nothing can be tested in a file that must not check"));
            } else if self.eat("==") {
                (entries, number, is_first) = (vec!["main"], 0, false);
            } else if self.eat("entry:") {
                entries = self.entry_points(&start)?;
            } else if self.eat("error:") {
                at_top("an `error:` without an input")?;
                spec.rejected = Some(self.pattern());
            } else if self.eat("warning:") {
                self.pattern();
                spec.unjudged.push("the wording of a warning");
            } else if self.eat("property:") {
                let property =
                    |entry: &str| Property { position: start.position, entry: entry.into() };
                spec.properties.extend(self.entry_points(&start)?.into_iter().map(property));
            } else if self.eat_word("structure") {
                self.word();
                self.braces()?;
                spec.unjudged.push("the structure of the reference compiler's IR");
            } else if self.eat_word("tags") {
                at_top("`tags`")?;
                spec.tags.extend(self.tags()?);
            } else {
                let case = Case { number, ..self.case()? };
                number += 1;
                spec.cases.extend(
                    entries.iter().map(|&entry| Case { entry: entry.into(), ..case.clone() }),
                );
            }
        }
        Ok(())
    }

    fn entry_points(&mut self, start: &Self) -> Result<Vec<&'a str>, BadValue> {
        let names: Vec<_> = self.line().split_whitespace().collect();
        match names.is_empty() {
            true => Err(start.fail("expected the names of entry points on this line")),
            false => Ok(names),
        }
    }

    /// Whether a case or another part of a block comes next.
    fn states_tests(&self) -> bool {
        let starts = ["entry:", "error:", "warning:", "property:", "structure ", "tags "];
        let mut ahead = self.clone();
        let line = self.clone().rest().lines().next().unwrap_or_default();
        // Any words can be a case's tags, so prose above a case would pass for its start.
        let opens_case = line.starts_with('"') || line.contains("input");
        starts.iter().any(|start| line.starts_with(start))
            || opens_case && ahead.case_head().is_ok()
    }

    /// The rest of the line or, if that is empty, the next one, unless the block goes on there.
    fn pattern(&mut self) -> String {
        let own = self.line().trim();
        if !own.is_empty() || self.states_tests() || self.rest().starts_with("==") {
            return own.into();
        }
        self.line().trim().into()
    }

    fn fail(&self, message: impl Into<String>) -> BadValue {
        BadValue { position: self.position, message: message.into() }
    }

    /// A case, but for what it expects.
    fn case_head(&mut self) -> Result<Case, BadValue> {
        self.rest();
        let position = self.position;
        let name =
            self.eat("\"").then(|| self.until(|next| next == '"' || next == '\n').to_owned());
        self.eat("\"");
        let mut tags = Vec::new();
        while !self.eat_word("input") {
            match self.word() {
                "" => {
                    return Err(BadValue {
                        position,
                        message: "expected a test case, such as `input { 1 } output { 2 }`".into(),
                    });
                }
                "tags" => tags.extend(self.tags()?),
                tag => tags.push(tag.into()),
            }
        }
        let (input, expected) = (self.source()?, Expected::Success);
        Ok(Case { position, number: 0, entry: String::new(), name, tags, input, expected })
    }

    fn case(&mut self) -> Result<Case, BadValue> {
        let head = self.case_head()?;
        let expected = if self.eat_word("auto") {
            self.eat_word("output");
            Expected::Auto
        } else if self.eat_word("output") {
            Expected::Output(self.source()?)
        } else if self.eat("error:") {
            Expected::Failure(self.pattern())
        } else {
            Expected::Success
        };
        Ok(Case { expected, ..head })
    }

    fn tags(&mut self) -> Result<Vec<String>, BadValue> {
        Ok(self.text[self.braces()?].split_whitespace().map(String::from).collect())
    }

    fn source(&mut self) -> Result<Source, BadValue> {
        if !self.eat("@") {
            return self.braces().map(Source::Inline);
        }
        self.rest();
        let (start, path) = (self.position, self.until(char::is_whitespace).to_owned());
        self.paths.push(start..self.position);
        Ok(Source::File(path))
    }

    /// What is between a pair of braces. Scripts may nest them, and strings may hold them.
    fn braces(&mut self) -> Result<Range<usize>, BadValue> {
        if !self.eat("{") {
            return Err(BadValue { position: self.position, message: "expected `{`".into() });
        }
        let start = self.position;
        let mut depth = 1;
        while depth > 0 {
            self.until(|next| "{}\"".contains(next));
            match self.text[self.position..].chars().next() {
                Some('"') if self.skip_to_closing_quote() => {}
                Some('{') => depth += 1,
                Some('}') => depth -= 1,
                _ => {
                    return Err(BadValue {
                        position: start - 1,
                        message: "this `{` is never closed".into(),
                    });
                }
            }
            self.position += 1;
        }
        Ok(start..self.position - 1)
    }

    /// From an opening one. Tells whether there is any.
    fn skip_to_closing_quote(&mut self) -> bool {
        let mut is_escaped = true;
        let closing = self.text[self.position..].find(|next| {
            let closes = next == '"' && !is_escaped;
            is_escaped = next == '\\' && !is_escaped;
            closes
        });
        self.position += closing.unwrap_or(0);
        closing.is_some()
    }

    fn line(&mut self) -> &'a str {
        self.until(|next| next == '\n')
    }

    fn word(&mut self) -> &'a str {
        self.rest();
        self.until(|next| !next.is_alphanumeric() && next != '_' && next != '-')
    }

    fn eat_word(&mut self, word: &str) -> bool {
        let start = self.position;
        let found = self.word() == word;
        self.position = if found { self.position } else { start };
        found
    }

    fn eat(&mut self, token: &str) -> bool {
        let found = self.rest().starts_with(token);
        self.position += if found { token.len() } else { 0 };
        found
    }

    fn until(&mut self, stop: impl Fn(char) -> bool) -> &'a str {
        let rest = &self.text[self.position..];
        let taken = &rest[..rest.find(stop).unwrap_or(rest.len())];
        self.position += taken.len();
        taken
    }

    /// Skips space and comments, and gives what is left.
    fn rest(&mut self) -> &'a str {
        let mut reader = Reader::new(&self.text.as_bytes()[self.position..]);
        self.position += reader.position();
        &self.text[self.position..]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spec(text: &str) -> Result<Spec, String> {
        parse(text, &uncommented(text)).map_err(|bad| bad.located(text.as_bytes()))
    }

    #[test]
    fn each_entry_gets_each_case_of_its_own_block() {
        let text = "-- Words.\r\n-- ==\r\n-- tags { slow }\r\n-- entry: a b\r\n-- \"x y\" compiled input @ d.in\r\n\
                    -- error: bad\r\n\r\n-- ==\n-- input { \"}\"\n-- 1 } -- a remark\n-- auto output\n-- structure gpu { A 1 }";
        let spec = spec(text).unwrap();
        let entries: Vec<&str> = spec.cases.iter().map(|case| case.entry.as_str()).collect();
        assert_eq!(
            (entries, spec.tags, spec.unjudged.len()),
            (vec!["a", "b", "main"], vec!["slow".into()], 1)
        );
        let [named, _, last] = &spec.cases[..] else { unreachable!() };
        assert_eq!(
            (named.name.as_deref(), &named.input),
            (Some("x y"), &Source::File("d.in".into()))
        );
        assert_eq!(
            (&named.expected, &last.expected),
            (&Expected::Failure("bad".into()), &Expected::Auto)
        );
        let Source::Inline(range) = last.input.clone() else { unreachable!() };
        assert_eq!(&uncommented(text)[range], " \"}\"\n   1 ");
    }

    #[test]
    fn a_broken_block_is_located() {
        assert_eq!(
            spec("-- ==\n-- input { 1\ndef x = 1 }"),
            Err("line 2, column 10: this `{` is never closed".into())
        );
        assert!(
            spec("-- ==\n-- inptu { 1 }")
                .unwrap_err()
                .starts_with("line 2, column 4: expected a test case")
        );
    }
}
