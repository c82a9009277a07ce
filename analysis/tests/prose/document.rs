//! Reads the cases out of a Markdown file. `README.md` has the format.

use analysis::{Language, Severity};

use crate::repeats;

/// A program to check, with the files that it may import.
pub struct Case {
    pub heading: String,
    pub main: Source,
    pub others: Vec<Source>,
    pub checks_warnings: bool,
}

#[derive(Clone)]
pub struct Source {
    pub language: Language,
    pub path: String,
    /// The line of the document, from 1, on which the text starts.
    pub first_line: usize,
    pub text: String,
}

pub struct Expectation {
    /// Within the source, from 0.
    pub line: usize,
    pub claim: Claim,
    pub texts: Vec<String>,
}

#[derive(Debug, PartialEq)]
pub enum Claim {
    Diagnostic(Severity, String),
    Fix,
    Hover,
}

pub fn cases(document: &str) -> Vec<Case> {
    let (mut cases, mut heading, mut others) = (Vec::new(), "", Vec::new());
    let mut lines = document.lines().zip(1..);
    while let Some((line, number)) = lines.next() {
        if line.starts_with('#') {
            heading = line.trim_start_matches(['#', ' ']);
            others.clear();
        }
        let Some(fence) = line.strip_prefix("```") else { continue };
        let body = lines.by_ref().map(|(line, _)| line).take_while(|&line| line != "```");
        let text: String = body.map(|line| repeats::expand(line) + "\n").collect();
        let words: Vec<_> = fence.split(' ').collect();
        let is_settings = words[0] == "toml";
        let name = if is_settings { "futhark" } else { words[0] };
        let Some(language) = Language::from_name(name) else { continue };
        let file = words.iter().find_map(|word| word.strip_prefix("file="));
        let path = file.or(is_settings.then_some("skald.toml"));
        let path = path.map_or(format!("main.{}", language.extensions()[0]), str::to_owned);
        let source = Source { language, path, first_line: number + 1, text };
        if file.is_some() {
            others.push(source);
            continue;
        }
        let checks_warnings = words.contains(&"warnings")
            || source.expectations().iter().any(|expectation| {
                matches!(
                    expectation.claim,
                    Claim::Diagnostic(Severity::Warning | Severity::Note, _)
                )
            });
        let (heading, others) = (heading.to_owned(), others.clone());
        cases.push(Case { heading, main: source, others, checks_warnings });
    }
    cases
}

impl Source {
    pub fn is_settings(&self) -> bool {
        self.path.ends_with(".toml")
    }

    pub fn expectations(&self) -> Vec<Expectation> {
        let mut expectations = Vec::new();
        let marker = analysis::support(self.language).comment_marker();
        let marker = format!("{} ", if self.is_settings() { "#" } else { marker });
        let mut line = 0;
        for (number, text) in self.text.lines().enumerate() {
            let mut parts = text.split(&marker);
            if parts.next().is_some_and(|code| !code.trim().is_empty()) {
                line = number;
            }
            expectations.extend(parts.filter_map(|comment| expectation(comment, line)));
        }
        expectations
    }
}

fn expectation(comment: &str, line: usize) -> Option<Expectation> {
    let (kind, rest) = comment.split_once(": ")?;
    let code = || rest.split(' ').next().unwrap_or_default().to_owned();
    let claim = match kind {
        "error" => Claim::Diagnostic(Severity::Error, code()),
        "warning" => Claim::Diagnostic(Severity::Warning, code()),
        "note" => Claim::Diagnostic(Severity::Note, code()),
        "fix" => Claim::Fix,
        "hover" => Claim::Hover,
        _ => return None,
    };
    let texts = rest.split('"').skip(1).step_by(2).map(str::to_owned).collect();
    Some(Expectation { line, claim, texts })
}
