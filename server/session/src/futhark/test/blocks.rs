//! Reads the `-- ==` comment blocks in which a Futhark file states its tests.

use std::ops::Range;

use analysis::with_line_feeds;

use crate::formats::futhark::{BadValue, Reader};

#[derive(Debug, Default, PartialEq)]
pub struct Spec {
    pub tags: Vec<String>,
    /// The program must not check.
    pub rejected: bool,
    pub cases: Vec<Case>,
    /// Expectations that only the reference compiler can meet.
    pub unjudged: Vec<&'static str>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Case {
    /// Where it starts in the file.
    pub position: usize,
    pub entry: String,
    pub name: Option<String>,
    pub tags: Vec<String>,
    pub input: Source,
    pub expected: Expected,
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
    /// Whether the case states the message too.
    Failure {
        worded: bool,
    },
}

/// The file with each line's leading `--` blanked, so that positions in the two agree.
pub fn uncommented(text: &str) -> String {
    let blank =
        |line: &str| line.strip_prefix("--").map_or(line.to_owned(), |rest| format!("  {rest}"));
    with_line_feeds(text).split_inclusive('\n').map(blank).collect()
}

/// `plain` is the [`uncommented`] `text`.
pub fn parse(text: &str, plain: &str) -> Result<Spec, BadValue> {
    let mut spec = Spec::default();
    let (mut offset, mut start) = (0, None);
    for line in with_line_feeds(text).split_inclusive('\n').chain([""]) {
        match line.strip_prefix("--") {
            Some(comment) if comment.trim() == "==" => start = start.or(Some(offset + line.len())),
            Some(_) => {}
            None => {
                if let Some(position) = start.take() {
                    Block { text: &plain[..offset], position }.parse(&mut spec)?;
                }
            }
        }
        offset += line.len();
    }
    Ok(spec)
}

struct Block<'a> {
    /// Ends where the block does.
    text: &'a str,
    position: usize,
}

impl<'a> Block<'a> {
    fn parse(&mut self, spec: &mut Spec) -> Result<(), BadValue> {
        let mut entries = vec!["main"];
        while !self.rest().is_empty() {
            if self.eat("==") {
                entries = vec!["main"];
            } else if self.eat("entry:") {
                entries = self.line().split_whitespace().collect();
            } else if self.eat("error:") {
                self.line();
                spec.rejected = true;
            } else if self.eat("warning:") {
                self.line();
                spec.unjudged.push("the wording of a warning");
            } else if self.eat("property:") {
                spec.unjudged.extend(self.line().split_whitespace().map(|_| "a property"));
            } else if self.eat_word("structure") {
                self.word();
                self.braces()?;
                spec.unjudged.push("the structure of the reference compiler's IR");
            } else if self.eat_word("tags") {
                spec.tags.extend(self.tags()?);
            } else {
                let case = self.case()?;
                spec.cases.extend(
                    entries.iter().map(|&entry| Case { entry: entry.into(), ..case.clone() }),
                );
            }
        }
        Ok(())
    }

    fn case(&mut self) -> Result<Case, BadValue> {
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
        let input = self.source()?;
        let expected = if self.eat_word("auto") {
            self.eat_word("output");
            Expected::Auto
        } else if self.eat_word("output") {
            Expected::Output(self.source()?)
        } else if self.eat("error:") {
            Expected::Failure { worded: !self.line().trim().is_empty() }
        } else {
            Expected::Success
        };
        Ok(Case { position, entry: String::new(), name, tags, input, expected })
    }

    fn tags(&mut self) -> Result<Vec<String>, BadValue> {
        Ok(self.text[self.braces()?].split_whitespace().map(String::from).collect())
    }

    fn source(&mut self) -> Result<Source, BadValue> {
        if !self.eat("@") {
            return self.braces().map(Source::Inline);
        }
        self.rest();
        Ok(Source::File(self.until(char::is_whitespace).into()))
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
            let mut string = Reader::for_tests(&self.text.as_bytes()[self.position..]);
            match self.text[self.position..].chars().next() {
                Some('"') if string.value(None).is_ok() => self.position += string.position() - 1,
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
            (&Expected::Failure { worded: true }, &Expected::Auto)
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
