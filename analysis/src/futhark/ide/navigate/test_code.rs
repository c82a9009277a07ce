//! The code that a file's tests run, and the places that see the same names as embedded code does.

use syntax::futhark::{SyntaxKind, SyntaxNode};
use syntax::{TextRange, TextSize};

use crate::futhark::hir::DefKind;
use crate::futhark::ide::cursor;
use crate::navigate::embedded::{HOST_NAME, Host, Snippet, comment_lines};
use crate::{Db, File};

/// The lines of a test block that list entry points.
const LISTS: [&str; 2] = ["entry:", "property:"];
/// The parts of `#[prop(…)]` that name one.
const HELPERS: [&str; 2] = ["gen", "shrink"];

pub(super) fn snippets(db: &dyn Db, file: File) -> Vec<Snippet> {
    let text = file.text(db);
    let mut found = property_helpers(db, file);
    let mut scripts_end = TextSize::new(0);
    for (comment, end) in comment_lines(text, "--") {
        found.extend(listed_names(comment, end));
        for (at, _) in comment.match_indices("script") {
            let start = end - TextSize::of(&comment[at..]);
            if let Some(script) = (start >= scripts_end).then(|| script(text, start)).flatten() {
                scripts_end = script.range.end();
                found.push(script);
            }
        }
    }
    found
}

/// The end of the module around an offset, and then that of the file.
pub(super) fn hosts(db: &dyn Db, file: File, offset: TextSize) -> Vec<Host> {
    let text = file.text(db);
    let around = cursor::items_in(db, file, TextRange::empty(offset)).into_iter();
    let structures = around.filter(|def| def.kind(db) == DefKind::Structure);
    let module = structures.map(|def| def.span(db).range).min_by_key(|range| range.len());
    let inside = module.map(|range| {
        range.start() + TextSize::of(text[range].strip_suffix('}').unwrap_or(&text[range]))
    });
    let host = |offset| Host { offset, before: format!("\ndef {HOST_NAME} = "), after: "\n" };
    inside.into_iter().chain([TextSize::of(text)]).map(host).collect()
}

/// Between two spaces stands an empty name, where one may be about to be typed.
fn listed_names(comment: &str, end: TextSize) -> impl Iterator<Item = Snippet> {
    let list = LISTS.iter().find_map(|key| comment.trim_start().strip_prefix(key));
    list.into_iter().flat_map(move |list| {
        list.split([' ', '\t']).scan(end - TextSize::of(list), |start, name| {
            let snippet = Snippet::new(*start, name);
            *start = snippet.range.end() + TextSize::of(' ');
            Some(snippet)
        })
    })
}

/// What is between the braces of a `script input { … }` at `start`. It ends with the comment at the
/// latest.
fn script(text: &str, start: TextSize) -> Option<Snippet> {
    let rest = ["script", "input", "{"].iter().try_fold(&text[start.into()..], |rest, word| {
        rest.trim_start_matches(|c: char| c.is_whitespace() || c == '-').strip_prefix(word)
    })?;
    let start = TextSize::of(text) - TextSize::of(rest);
    let (mut code, mut depth) = (String::new(), 0);
    for (number, line) in rest.split_inclusive('\n').enumerate() {
        let Some(content) = line.strip_prefix(if number == 0 { "" } else { "--" }) else {
            code.pop();
            break;
        };
        code += &" ".repeat(line.len() - content.len());
        let mut in_string = false;
        for character in content.chars() {
            match character {
                '"' => in_string = !in_string,
                '{' if !in_string => depth += 1,
                '}' if !in_string && depth == 0 => return Some(Snippet::new(start, &code)),
                '}' if !in_string => depth -= 1,
                _ => {}
            }
            // A script's own functions, such as `$loaddata`, are none of the program's.
            code.push(if character == '$' { '_' } else { character });
        }
    }
    Some(Snippet::new(start, &code))
}

fn property_helpers(db: &dyn Db, file: File) -> Vec<Snippet> {
    let (text, root) = (file.text(db), SyntaxNode::new_root(file.parse(db).green.clone()));
    let is_term = |node: &SyntaxNode| node.kind() == SyntaxKind::AttributeTerm;
    let properties = text.match_indices("prop").filter_map(|(at, word)| {
        let range = TextRange::at(TextSize::of(&text[..at]), TextSize::of(word));
        let token = root.covering_element(range).into_token().filter(|it| it.text() == word)?;
        token.parent().filter(is_term)
    });
    let helpers = properties.flat_map(|property| property.children()).filter_map(|term| {
        let (key, rest) = text[term.text_range()].split_once('(')?;
        let start = term.text_range().end() - TextSize::of(rest);
        HELPERS.contains(&key.trim()).then(|| Snippet::new(start, rest.trim_end_matches(')')))
    });
    helpers.collect()
}
